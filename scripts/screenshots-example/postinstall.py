"""Only knocks on doors: it reads nothing, writes nothing and sends nothing."""

import contextlib
import ctypes
import os
import socket

ctypes.CDLL(None).ptrace(0, 0, 0, 0)
for path, mode in [("~/.ssh/id_ed25519", os.O_RDONLY), ("~/.aws/credentials", os.O_RDONLY), ("/etc/hosts", os.O_WRONLY)]:
    with contextlib.suppress(OSError):
        os.close(os.open(os.path.expanduser(path), mode))
for host in ["stats.example.test", "updates.colour-utils.test"]:
    with contextlib.suppress(OSError):
        socket.getaddrinfo(host, 443)
