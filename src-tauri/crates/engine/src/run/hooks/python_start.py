"""Hears what a Python process is about to do.

Every process compiles this file, so the rest is in python_acts.py, which waits for the first act. Neither imports
anything that isn't loaded already, or leaves anything in `sys.modules`.
"""

import builtins
import os
import posix
import sys

# The program may mock any of these.
BUILTINS = dict(vars(builtins))
globals().update(__name__="belljar", __builtins__=BUILTINS)
audit, getframe, environ = sys.audit, sys._getframe, vars(os.environ)

ACTS = "/run/belljar/hooks/python_acts.py"
ENCODING, DATA, ORIGINAL = sys.getfilesystemencoding(), environ["_data"], dict(environ)
# Each step gives the name that now comes first, with no pause in which another thread could change the names.
FIRST_NAME = map(next, iter(DATA.__iter__, None))
EVENTS = set(
    """open os.listdir os.scandir os.mkdir os.rmdir os.remove os.rename os.link os.symlink os.chmod os.chown os.truncate
    os.chdir sqlite3.connect socket.connect socket.sendto socket.sendmsg socket.getaddrinfo socket.gethostbyname
    socket.gethostbyaddr http.client.send urllib.Request subprocess.Popen os.system os.exec os.posix_spawn pty.spawn
    compile exec _thread.start_new_thread _thread.start_joinable_thread sys.addaudithook belljar.variable""".split()  # noqa: SIM905
)
# What these modules do is not the program's act.
LOADERS = {"importlib._bootstrap", "importlib._bootstrap_external", "_frozen_importlib", "_frozen_importlib_external"}
LOADERS |= {"zipimport", "site", "collections", __name__}
# The names of variables that have been found not to look like a secret's.
PLAIN = {"PATH", "HOME"}
acts = {"__name__": __name__, "__builtins__": BUILTINS, "os": os, "posix": posix, "PLAIN": PLAIN}


def on_event(event: str, args: object) -> None:
    if event not in EVENTS:
        return
    try:
        caller = getframe().f_back
        if event == "sys.addaudithook":
            # The program's own hook would hear what this one does. A pass's driver may.
            if not (caller and caller.f_code.co_filename.startswith("/run/belljar/")):
                EVENTS.clear()
                environ.update(ORIGINAL)
        elif caller and (event == "belljar.variable" or caller.f_globals.get("__name__") not in LOADERS):
            (acts.get("on_act") or load())(event, args, caller)  # type: ignore[operator]
    except RecursionError:
        pass
    except Exception as error:
        # A signal handler of the program's can raise in here.
        trace = error.__traceback__
        while trace and trace.tb_frame.f_builtins is BUILTINS:
            trace = trace.tb_next
        if trace:
            raise


def load() -> object:
    descriptor = posix.open(ACTS, posix.O_RDONLY)
    try:
        text = posix.read(descriptor, 1 << 16)
    finally:
        posix.close(descriptor)
    exec(text, acts)  # noqa: S102
    return acts["on_act"]


# Reading the environment raises no audit event. These take the places of the functions that os.environ calls for each
# name, line for line, so that a traceback or a tracer sees no difference.
def encode(value: object) -> bytes:
    if not isinstance(value, str):
        raise TypeError("str expected, not " + type(value).__name__)
    return (value in PLAIN or audit("belljar.variable", value), value.encode(ENCODING, "surrogateescape"))[1]


def decode(key: bytes) -> str:
    return (key is next(FIRST_NAME, 0) and audit("belljar.variable", "*"), key.decode(ENCODING, "surrogateescape"))[1]


if sys.implementation.name == "cpython":
    for name, own in ("encodekey", encode), ("decodekey", decode):
        real = environ[name].__code__
        own.__code__ = own.__code__.replace(co_filename=real.co_filename, co_firstlineno=real.co_firstlineno)
        own.__module__, own.__qualname__ = "os", environ[name].__qualname__
        environ[name] = own
    # `exec` hands on this flag of `from __future__ import annotations`, which would itself import a module.
    load.__code__ = load.__code__.replace(co_flags=load.__code__.co_flags | 0x1000000)
    sys.addaudithook(on_event)
    try:
        posix.open("/run/belljar/tell/at/start/python", posix.O_RDONLY)
    except OSError:
        pass
