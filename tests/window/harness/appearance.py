"""A stand-in for the desktop portal that tells programs whether to be light or dark."""

import subprocess

from gi.repository import GLib

from .bus import Service, bus

PATH = "/org/freedesktop/portal/desktop"
INTERFACE = "org.freedesktop.portal.Settings"
SCHEMES = {"dark": 1, "light": 2}
MEMBERS = '<method name="Read"><arg type="s"/><arg type="s"/><arg type="v" direction="out"/></method>'


class Appearance(Service):
    def __init__(self, theme="light"):
        self.theme = theme
        super().__init__("org.freedesktop.portal.Desktop", PATH, MEMBERS, INTERFACE)

    def Read(self, *_):
        return GLib.Variant("(v)", (GLib.Variant("v", GLib.Variant("u", SCHEMES[self.theme])),))

    def announce(self, theme):
        self.theme = theme
        change = ("org.freedesktop.appearance", "color-scheme", GLib.Variant("u", SCHEMES[theme]))
        bus().emit_signal(None, PATH, INTERFACE, "SettingChanged", GLib.Variant("(ssv)", change))

    def switch(self, theme, app):
        """Changes the desktop's theme, and waits for the window to follow."""
        self.announce(theme)
        app.wait(lambda: theme_of(app) == theme, f"the {theme} theme")


def theme_of(app):
    """By the brightness of the page."""
    colour = app.session.script("return getComputedStyle(document.body).backgroundColor.match(/\\d+/g)")
    return "dark" if sum(map(int, colour[:3])) < 384 else "light"


def theme_on_screen(window):
    """By the brightness of a window's real pixels."""
    measure = ["import", "-window", window, "-colorspace", "Gray", "-format", "%[fx:mean]", "info:"]
    return "dark" if float(subprocess.run(measure, capture_output=True, check=True).stdout) < 0.5 else "light"
