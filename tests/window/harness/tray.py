"""A stand-in for a desktop's tray, on the tests' own session bus."""

from gi.repository import Gio, GLib

from .waiting import until

WATCHER = "org.kde.StatusNotifierWatcher"
INTERFACE = f"""<node><interface name="{WATCHER}">
  <method name="RegisterStatusNotifierItem"><arg type="s" direction="in"/></method>
  <property name="IsStatusNotifierHostRegistered" type="b" access="read"/>
</interface></node>"""


class Tray:
    """Appears after the app has started, as a panel may at login."""

    def __init__(self):
        self.bus = Gio.bus_get_sync(Gio.BusType.SESSION)
        self.item = None
        (interface,) = Gio.DBusNodeInfo.new_for_xml(INTERFACE).interfaces
        self.object = self.bus.register_object(
            "/StatusNotifierWatcher", interface, self._register, lambda *_: GLib.Variant("b", True)
        )
        self.name = Gio.bus_own_name_on_connection(self.bus, WATCHER, Gio.BusNameOwnerFlags.NONE)
        until(self._registered, "the tray icon to register")
        wanted = GLib.Variant("(ss)", ("org.kde.StatusNotifierItem", "Menu"))
        (self.menu,) = self._call("/StatusNotifierItem", "org.freedesktop.DBus.Properties", "Get", wanted)

    def close(self):
        Gio.bus_unown_name(self.name)
        self.bus.unregister_object(self.object)

    def entries(self):
        """The menu's labels, in order, with their ids."""
        everything = GLib.Variant("(iias)", (0, -1, []))
        _, (_, _, children) = self._call(self.menu, "com.canonical.dbusmenu", "GetLayout", everything)
        return {properties["label"]: id for id, properties, _ in children if properties.get("label")}

    def choose(self, label):
        click = GLib.Variant("(isvu)", (self.entries()[label], "clicked", GLib.Variant("i", 0), 0))
        self._call(self.menu, "com.canonical.dbusmenu", "Event", click)

    def _register(self, _bus, sender, _path, _interface, _method, _arguments, invocation):
        self.item = sender
        invocation.return_value(None)

    def _registered(self):
        while GLib.MainContext.default().iteration(False):
            pass
        return self.item

    def _call(self, path, interface, method, arguments):
        flags = Gio.DBusCallFlags.NONE
        return self.bus.call_sync(self.item, path, interface, method, arguments, None, flags, 30_000).unpack()
