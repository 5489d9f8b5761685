"""The desktop's selections, as another program finds them."""

import subprocess
import sys

from .waiting import PATIENCE

PASTE = """
import sys, gi
gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk
print(Gtk.Clipboard.get(Gdk.Atom.intern(sys.argv[1], False)).wait_for_text() or "")
"""


def paste(selection="CLIPBOARD"):
    return subprocess.check_output([sys.executable, "-c", PASTE, selection], text=True, timeout=PATIENCE).strip()
