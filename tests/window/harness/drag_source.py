"""A small window that offers URIs for dragging, as a file manager does."""

import sys

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk  # noqa: E402

handle = Gtk.Button(label="Drag me")
handle.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
handle.drag_source_add_uri_targets()
handle.connect("drag-data-get", lambda _widget, _context, data, *_: data.set_uris(sys.argv[1:]))
window = Gtk.Window(title="Drag source", default_width=140, default_height=140)
window.add(handle)
window.show_all()
Gtk.main()
