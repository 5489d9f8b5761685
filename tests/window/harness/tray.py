"""A stand-in for a desktop's tray."""

from gi.repository import GLib

from .bus import Service, call
from .waiting import until

MEMBERS = """
    <method name="RegisterStatusNotifierItem"><arg type="s" direction="in"/></method>
    <property name="IsStatusNotifierHostRegistered" type="b" access="read"/>
"""


class Tray(Service):
    """Appears after the app has started, as a panel may at login."""

    def __init__(self):
        self.item = None
        super().__init__("org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", MEMBERS)
        until(lambda: self.item, "the tray icon to register")
        self.menu = self.get("Menu")

    def RegisterStatusNotifierItem(self, sender, _name):
        self.item = sender

    def get(self, name):
        wanted = ("org.kde.StatusNotifierItem", name)
        return call(self.item, "/StatusNotifierItem", "org.freedesktop.DBus.Properties", "Get", "(ss)", *wanted)[0]

    def entries(self):
        """The menu's labels, in order, with their ids."""
        _, (_, _, children) = call(self.item, self.menu, "com.canonical.dbusmenu", "GetLayout", "(iias)", 0, -1, [])
        return {properties["label"]: id for id, properties, _ in children if properties.get("label")}

    def lists(self, *labels):
        until(lambda: set(labels) <= set(self.entries()), lambda: f"{labels} in {list(self.entries())}")

    def choose(self, label):
        self.lists(label)
        click = (self.entries()[label], "clicked", GLib.Variant("i", 0), 0)
        call(self.item, self.menu, "com.canonical.dbusmenu", "Event", "(isvu)", *click)
