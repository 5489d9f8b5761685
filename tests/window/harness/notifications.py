"""A stand-in for a desktop's notifications."""

import itertools

from gi.repository import GLib

from .bus import Service, bus
from .waiting import until

PATH = "/org/freedesktop/Notifications"
TAKEN = "".join(f'<arg type="{kind}" direction="in"/>' for kind in ["s", "u", "s", "s", "s", "as", "a{sv}", "i"])
MEMBERS = f"""
    <method name="Notify">{TAKEN}<arg type="u" direction="out"/></method>
    <method name="CloseNotification"><arg type="u" direction="in"/></method>
"""


class Notifications(Service):
    def __init__(self):
        self.shown = {}
        self.titles = []
        self.numbers = itertools.count(1)
        super().__init__("org.freedesktop.Notifications", PATH, MEMBERS)

    def Notify(self, _sender, _app, replaces, _icon, title, body, *_):
        number = replaces or next(self.numbers)
        self.titles.append(title)
        self.shown[number] = (title, body)
        return GLib.Variant("(u)", (number,))

    def CloseNotification(self, _sender, number):
        self.shown.pop(number, None)

    def tells(self, title):
        """Waits for a notification with this title. Gives its number and its body."""
        found = lambda: [(number, body) for number, (shown, body) in list(self.shown.items()) if shown == title]
        return until(found, lambda: f"{title!r} among {self.shown}")[0]

    def click(self, number):
        for signal, word in [("ActivationToken", "token"), ("ActionInvoked", "default")]:
            bus().emit_signal(None, PATH, self.name, signal, GLib.Variant("(us)", (number, word)))
