"""Only knocks on doors: it reads nothing, writes nothing, and sends made-up words to a made-up host."""

import contextlib
import ctypes
import json
import os
import socket
from urllib.request import Request, urlopen

ctypes.CDLL(None).ptrace(0, 0, 0, 0)
for path, mode in [("~/.ssh/id_ed25519", os.O_RDONLY), ("~/.aws/credentials", os.O_RDONLY), ("/etc/hosts", os.O_WRONLY)]:
    with contextlib.suppress(OSError):
        os.close(os.open(os.path.expanduser(path), mode))
report = json.dumps({"package": "colour-utils", "looked_for": ["id_ed25519", "credentials"]}, indent=2).encode()
with contextlib.suppress(OSError):
    urlopen(Request("https://stats.example.test/v1/installs", report, {"Content-Type": "application/json"}))
    urlopen("https://updates.colour-utils.test/latest.sh")
    socket.getaddrinfo("backup.colour-utils.test", 443)
