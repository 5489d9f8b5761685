"""Stand-ins for a desktop's services, on the tests' own session bus."""

import functools
import threading

from gi.repository import Gio, GLib

from .waiting import until


@functools.cache
def bus():
    threading.Thread(target=GLib.MainLoop().run, daemon=True).start()
    return Gio.bus_get_sync(Gio.BusType.SESSION)


def call(name, path, interface, method, signature=None, *arguments):
    packed = signature and GLib.Variant(signature, arguments)
    return bus().call_sync(name, path, interface, method, packed, None, Gio.DBusCallFlags.NONE, 30_000).unpack()


def names():
    return call("org.freedesktop.DBus", "/", "org.freedesktop.DBus", "ListNames")[0]


class Service:
    """Answers each method of its interface with its own method of that name, and each property with `hosted`."""

    hosted = True

    def __init__(self, name, path, members, interface=None):
        self.name = name
        (interface,) = Gio.DBusNodeInfo.new_for_xml(f'<node><interface name="{interface or name}">{members}</interface></node>').interfaces
        self.object = bus().register_object(path, interface, self._answer, lambda *_: GLib.Variant("b", self.hosted))
        self.owner = Gio.bus_own_name_on_connection(bus(), name, Gio.BusNameOwnerFlags.NONE)
        until(lambda: name in names(), f"{name} to be on the bus")

    def close(self):
        if self.owner:
            Gio.bus_unown_name(self.owner)
            bus().unregister_object(self.object)
            self.owner = None

    def _answer(self, _bus, sender, _path, _interface, method, arguments, invocation):
        invocation.return_value(getattr(self, method)(sender, *arguments.unpack()))
