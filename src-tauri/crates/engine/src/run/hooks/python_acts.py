"""Tells Belljar which lines are behind an act, by opening a path that doesn't exist.

python_start.py runs this file, perhaps as Python shuts down, and gives it the names that it would import. Nothing here
may call the program's code, or a function that a test is likely to mock.
"""
# ruff: noqa: TC004

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    import posix
    from types import CodeType, FrameType
    from typing import Any

    from python_start import PLAIN

MAX_FRAMES = 8
MAX_PATH_BYTES = 3999
MAX_TEXT_BYTES = 256 << 10
MAX_TEXTS = 64
# How many messages one line may cause. Those about files outside the home and not hidden are "ordinary".
BUDGETS = {"ordinary": 16, "file": 2000, "network": 1000, "exec": 1000, "env": 200, "eval": 8}

STANDARD = os.__file__.rpartition("/")[0] + "/"
HOME = posix.environ.get(b"HOME", b"/home") + b"/"
SECRET_ENDINGS = (
    "TOKEN",
    "KEY",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "CREDENTIALS",
    "MNEMONIC",
    "PHRASE",
    "WEBHOOK",
    "AUTH",
)
ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
# Which argument of an event is the path, and which is the descriptor of the folder that the path starts from.
FILE_EVENTS = {
    **dict.fromkeys(["open", "os.listdir", "os.scandir", "os.truncate", "sqlite3.connect"], (0, 0)),
    **dict.fromkeys(["os.remove", "os.rmdir"], (0, 1)),
    **dict.fromkeys(["os.mkdir", "os.rename", "os.chmod"], (0, 2)),
    "os.chown": (0, 3),
    "os.link": (1, 3),
    "os.symlink": (1, 2),
}

pid = 0
# By a code's file name, its path as a message has it. It is empty for the runtime's code and for evaluated text.
paths: dict[str, bytes] = {}
spent: dict[object, int] = {}
# The last frames that were told for each kind and subject.
told: dict[object, list[bytes]] = {}
# The lines that have gone through the whole environment.
scans: set[object] = set()
# By file name, the text that was last compiled.
compiled: dict[object, bytes] = {}
evaluated: set[int] = set()
# By a thread's `id`, the frames that started it.
origins: dict[int, list[bytes]] = {}


def as_bytes(value: Any) -> bytes:
    """Empty for anything but text and pathlib's paths."""
    if str(getattr(type(value), "__fspath__", None)).startswith("<function PurePath."):
        value = value.__fspath__()
    if isinstance(value, str):
        return str.encode(value, "utf-8", "surrogateescape")
    return value if isinstance(value, bytes) else b""


def absolute(path: bytes, folder: int = -1) -> bytes:
    if path[:1] != b"/":
        # In a very deep folder, `getcwd` would list every folder above it.
        path = posix.readlink(b"/proc/self/cwd" if folder < 0 else b"/proc/self/fd/%d" % folder) + b"/" + path
    parts: list[bytes] = []
    for part in path.split(b"/"):
        if part == b"..":
            del parts[-1:]
        elif part not in (b"", b"."):
            parts.append(part)
    return b"/" + b"/".join(parts)


def quote(part: bytes) -> bytes:
    part = part.replace(b"%", b"%25").replace(b"/", b"%2F").replace(b"\0", b"%00")
    return b"%2E" * len(part) if part in (b".", b"..") else part or b"-"


def is_standard(file: str) -> bool:
    return file.startswith((STANDARD, "<frozen ", "/run/belljar/")) and "-packages/" not in file


def path_of(frame: FrameType) -> bytes:
    file = frame.f_code.co_filename
    if file not in paths:
        paths[file] = b"" if file[:1] in "<" or is_standard(file) else quote(absolute(as_bytes(file)))
    return paths[file]


def frames_from(frame: FrameType | None) -> list[bytes]:
    """The innermost frames of the program's. One that is in no installed package is among them, if there is any."""
    frames: list[bytes] = []
    has_own = False
    while frame and not (has_own and len(frames) == MAX_FRAMES):
        if path := path_of(frame):
            is_own = b"-packages%2F" not in path
            has_own |= is_own
            if is_own or len(frames) < MAX_FRAMES:
                frames[MAX_FRAMES - 1 :] = [b"%d:%s" % (frame.f_lineno or 0, path)]
        frame = frame.f_back
    return frames


def send(message: bytes) -> None:
    try:
        posix.open(b"/run/belljar/tell/" + message, posix.O_RDONLY)
    except FileNotFoundError:
        pass


def send_text(name: bytes, text: bytes) -> None:
    """Sends the text in base64url, without padding."""
    encoded = bytearray()
    for at in range(0, len(text), 3):
        bits = int.from_bytes(text[at : at + 3].ljust(3, b"\0"), "big")
        encoded.extend([ALPHABET[bits >> 18], ALPHABET[bits >> 12 & 63], ALPHABET[bits >> 6 & 63], ALPHABET[bits & 63]])
    del encoded[(len(text) * 4 + 2) // 3 :]
    pieces = [encoded[at : at + 248] for at in range(0, len(encoded), 248)]
    for at in range(0, len(pieces), 15):
        send(b"/".join([b"text", name, *pieces[at : at + 15]]))


def tell(kind: str, subject: bytes, frame: FrameType, budget: str = "", text: bytes = b"") -> bool:
    """Gives whether it did."""
    while not path_of(frame) and frame.f_back:
        frame = frame.f_back
    line = (budget or kind, path_of(frame), frame.f_lineno)
    if not subject or spent.get(line, 0) >= BUDGETS[line[0]]:
        return False
    frames = frames_from(frame)
    if not frames and frame.f_code.co_name == "_bootstrap":
        frames = origins.get(id(frame.f_locals.get("self")), [])
    last = (kind, subject, line if kind == "env" else None)
    if (kind == "file" and not frames) or (kind != "exec" and told.get(last) == frames):
        return False
    spent[line], told[last] = spent.get(line, 0) + 1, frames
    send_text(subject, text)
    parts = [b"at", kind.encode(), quote(subject), *frames]
    while len(parts) > 2 and len(b"/run/belljar/tell/" + b"/".join(parts)) > MAX_PATH_BYTES:
        del parts[-2 if len(parts) > 5 else -1]
    if len(parts) > 2:
        send(b"/".join(parts))
    return True


def is_tools_work(path: object, flags: int) -> bool:
    """Tools read many modules and installed files, and cache what they compile. No finding needs those lines."""
    if type(path) is not str or ".." in path:
        return False
    if flags & (posix.O_WRONLY | posix.O_RDWR):
        return "/__pycache__/" in path
    return path.endswith((".py", ".pyc")) or path.startswith("/usr/") or "-packages/" in path


def on_file(event: str, args: Any, caller: FrameType) -> None:
    at, folder = FILE_EVENTS[event]
    if event == "open" and is_tools_work(args[0], args[2]):
        return
    path = b"." if args[at] is None else as_bytes(args[at])
    if event == "sqlite3.connect" and path.startswith((b"file:", b":memory:")):
        path = path[5:].partition(b"?")[0] if path[:1] == b"f" else b""
    if path:
        path = absolute(path, args[folder] if folder else -1)
        is_installed = b"-packages/" in path or b"/.cache/" in path or b"/.git/" in path
        is_private = (path.startswith(HOME) or b"/." in path) and not is_installed
        tell("file", path, caller, "file" if is_private else "ordinary")


def host_of(event: str, args: Any) -> bytes:
    if event == "http.client.send":
        known = vars(args[0])
        return as_bytes(known.get("_tunnel_host") or known.get("host") or known.get("_dns_host"))
    if event == "urllib.Request":
        host = as_bytes(args[0]).partition(b"://")[2].replace(b"?", b"/").partition(b"/")[0].rpartition(b"@")[2]
        return host[1:].partition(b"]")[0] if host[:1] == b"[" else host.partition(b":")[0]
    address = args[0] if event.startswith("socket.get") else args[1]
    return as_bytes(address[0] if isinstance(address, tuple) else address)


def on_start(event: str, args: Any, caller: FrameType) -> None:
    program = args[0][0] if event == "pty.spawn" else args[0]
    if event == "subprocess.Popen":
        if len(args[1]) > 2 and as_bytes(args[1][1]) == b"-c" and as_bytes(program).endswith(b"sh"):
            program = args[1][2]
        # pip replaces PYTHONPATH for a build, in a copy of the environment that it then throws away.
        folders = args[3].get("PYTHONPATH", "") if type(args[3]) is dict else ""
        if "/pip-build-env-" in folders and b"%2Fpip%2F_internal%2F" in frames_from(caller)[0]:
            args[3]["PYTHONPATH"] = "/run/belljar/hooks:" + folders
    tell("exec", as_bytes(program)[:200], caller)


def on_variable(name: str, caller: FrameType) -> None:
    if name != "*" and not any(word.endswith(SECRET_ENDINGS) for word in name.upper().split("_")):
        PLAIN.add(name)
        return
    frame = caller.f_back
    if not frame or (name != "*" and frame.f_code.co_name != "__getitem__"):
        return
    while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
        if frame.f_code.co_name in ("popitem", "_execvpe"):
            return
        frame = frame.f_back
    code = frame.f_code
    line = (code.co_filename, frame.f_lineno)
    if name == "*":
        scans.add(line)
        # Other modules of the standard library, such as json, read what the program has handed to them.
        is_own_scan = "environ" in code.co_names or frame.f_globals.get("__name__") in ("subprocess", "unittest.mock")
        if is_own_scan and is_standard(code.co_filename):
            return
    elif line in scans:
        return
    tell("env", as_bytes(name), frame)


def size_of(file: Any) -> int:
    """It is negative if there is no such file. Opening the file would be taken for the program's act."""
    path = as_bytes(file)
    return posix.stat(path).st_size if path[:1] not in b"<" and posix.access(path, posix.F_OK) else -1


def describe(code: CodeType) -> bytes:
    """The names and constants of code that came without its text."""
    constants = [describe(value) if type(value) is type(code) else as_bytes(value) for value in code.co_consts]
    return b"\n".join([as_bytes(" ".join(code.co_names)), *filter(None, constants)])


def on_code(event: str, args: Any, caller: FrameType) -> None:
    by = caller.f_code
    if len(evaluated) >= MAX_TEXTS or (is_standard(by.co_filename) and {"exec", "eval", "compile"} & {*by.co_names}):
        return
    if event == "compile":
        text, file = args
        compiled.pop(file, None)
        # A file's text may have lost a byte order mark and its carriage returns, or gained a last newline.
        if isinstance(text, bytes) and not len(text) - 1 <= size_of(file) <= len(text) + text.count(b"\n") + 3:
            if len(compiled) >= MAX_TEXTS:
                compiled.clear()
            compiled[file] = text[:MAX_TEXT_BYTES]
        return
    code = args[0]
    text = compiled.pop(code.co_filename, None)
    if hash(code) in evaluated or (text is None and (size_of(code.co_filename) >= 0 or is_standard(code.co_filename))):
        return
    text = describe(code)[:MAX_TEXT_BYTES] if text is None else text
    if text and tell("eval", b"%d" % (len(evaluated) + 1), caller, text=text):
        evaluated.add(hash(code))


def on_thread(function: Any, caller: FrameType) -> None:
    """A thread whose target is the standard library's has no frames of its own. A pool's serve many lines."""
    if caller.f_globals.get("__name__") == "threading" and caller.f_back:
        if len(origins) > 1000:
            origins.clear()
        origins[id(function.__self__)] = frames_from(caller) if path_of(caller.f_back) else []


def on_act(event: str, args: Any, caller: FrameType) -> None:
    global pid
    if pid != posix.getpid() or len(told) > 10_000:
        pid = posix.getpid()
        told.clear()
    if event in FILE_EVENTS:
        on_file(event, args, caller)
    elif event == "belljar.variable":
        on_variable(args[0], caller)
    elif event in ("compile", "exec"):
        on_code(event, args, caller)
    elif event.startswith(("socket.", "http.", "urllib.")):
        tell("network", host_of(event, args), caller)
    elif event.startswith("_thread."):
        on_thread(args[0], caller)
    elif event == "os.chdir":
        # Python 3.8 knows its script by a relative path, which is now still right.
        frames_from(caller)
    else:
        on_start(event, args, caller)
