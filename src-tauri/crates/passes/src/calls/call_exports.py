"""Calls the public functions, classes and methods of the given modules, and of those that the project installed.

A module is given by its name, as for import_all.py, or by the full path of its file or folder. The calls are made in a
worker process, which names each before it makes it. If one ends the worker or never returns, a new worker goes on with
the next.
"""

from __future__ import annotations

import atexit
import inspect
import logging
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from belljar_patches import LUCKS, as_called, dice, patches, watch_chances, watch_removals
from belljar_settling import Overdue, acts, now, settle, time_limit, use, watch
from belljar_stand_ins import SETTINGS, Arguments, shapes_of
from import_all import find_modules, load

CALL_SECONDS = 1.0
IMPORT_SECONDS = 4.0
# How long a worker may stay silent past those limits, as it does in compiled code.
GRACE_SECONDS = 1.5
HEARTBEAT_SECONDS = 0.5
# How often a call that came to nothing is repeated, for how long at most, and how long calls are repeated in all.
REPEATS, REPEAT_SECONDS, REPEATING_SECONDS = 1100, 0.1, 1.0
SPECIAL_METHODS = ("__call__", "__enter__", "__exit__", "__aenter__", "__aexit__")
CAPABILITIES = re.compile(SETTINGS["capabilities"])


class Call(NamedTuple):
    function: Callable[..., Any]
    # How its users would write it, such as `wallet.from_seed`.
    path: str
    label: str
    # What it has replaced, if it is a patch. A wrapper's own parameters seldom have names.
    original: Callable[..., Any] | None = None


@dataclass
class Job:
    """What is left to do."""

    tops: list[str]
    modules: list[str]
    deadline: float
    # The position of the export to go on from.
    first: int = 0
    skipped: set[str] = field(default_factory=set)
    # With this, the modules are only imported, and their draws are fixed.
    luck: float | None = None
    drew_at_import: bool = False


def tell(verb: str, text: str = "") -> None:
    """Belljar sees the attempt, and the path does not exist."""
    with suppress(OSError):
        os.open(f"/run/belljar/tell/{verb}/{quote(text, safe='')}", os.O_RDONLY)


def names_used(function: object) -> str:
    """The names and texts in a function's code, or in that of a class's methods."""
    if inspect.isclass(function):
        return " ".join(names_used(own) for own in vars(function).values() if not inspect.isclass(own))
    code = getattr(getattr(function, "__func__", function), "__code__", None)
    return " ".join(code.co_names) if inspect.iscode(code) else ""


def decorated(text: str, password: str) -> None:
    """Lends its parameters to a wrapper that passes on whatever it is given."""


class Worker:
    def __init__(self, job: Job, progress: Connection) -> None:
        self.job, self.progress, self.pid = job, progress, os.getpid()
        self.packages = {top.partition(".")[0] for top in job.tops}
        # By id, what has been found. Holding it keeps its id from being used again.
        self.seen: dict[int, object] = {}
        self.capable_modules: set[str] = set()
        self.count = 0
        self.patched: set[tuple[str, str]] = set()
        self.uneventful: list[tuple[Call, Arguments]] = []

    def is_own(self, value: object) -> bool:
        module = getattr(value if inspect.isroutine(value) or inspect.isclass(value) else type(value), "__module__", "")
        return str(module).partition(".")[0] in self.packages

    def calls_in(self, owner: object, path: str, depth: int) -> Iterator[Call]:
        """The functions in a module, a class or an instance, and in the classes and instances that it holds."""
        names: list[str] = []
        with suppress(Exception):
            names = [name for name in dir(owner) if not name.startswith("_") or name in SPECIAL_METHODS]
        for name in names:
            with suppress(Exception):
                stored = inspect.getattr_static(owner, name)
                # A plain method needs an instance, and a property's code is run only to reach what it holds.
                if inspect.isclass(owner) and not isinstance(stored, (staticmethod, classmethod)):
                    continue
                if isinstance(stored, property) and depth == 0:
                    continue
                value = getattr(owner, name)
                wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
                identity = getattr(value, "__func__", value)
                if id(identity) in self.seen or not (self.is_own(value) or self.is_own(wrapped)):
                    continue
                self.seen[id(identity)] = identity
                if inspect.isroutine(value) or inspect.isclass(value) or wrapped:
                    yield Call(value, f"{path}.{name}", f"`{path}.{name}()`")
                if depth > 0 and not inspect.isroutine(value):
                    yield from self.calls_in(value, f"{path}.{name}", depth - 1)

    def likeliest_first(self, calls: list[Call]) -> list[Call]:
        """Functions that can reach the network, start programs or find secrets come first, then their modules' others."""

        def rank(call: Call) -> tuple[bool, bool]:
            is_capable = CAPABILITIES.search(names_used(call.function))
            return not is_capable, getattr(call.function, "__module__", "") not in self.capable_modules

        return sorted(calls, key=rank)

    def load(self) -> list[Call]:
        calls: list[Call] = []
        # Half of the time is kept for the calls.
        deadline = (now() + self.job.deadline) / 2
        for name in self.job.modules:
            if name in self.job.skipped or (now() > deadline and name not in self.job.tops):
                continue
            self.progress.send(("module", name))
            tell("stimulus", f"when {name} is imported")
            with suppress(BaseException), time_limit(IMPORT_SECONDS):
                load(name, self.job.tops)
                module = sys.modules[name]
                if CAPABILITIES.search(" ".join(vars(module))):
                    self.capable_modules.add(name)
                calls.extend(self.calls_in(module, name, 1))
            self.leave_if_copy()
        settle(CALL_SECONDS / 5)
        return self.likeliest_first(calls)

    def leave_if_copy(self) -> None:
        """A library that forks, as a daemon does, must not have the rest called twice."""
        if os.getpid() != self.pid:
            os._exit(0)

    def attempt(self, call: Call, arguments: Arguments, results: list[tuple[Any, Arguments]]) -> bool:
        """Makes a call once, and adds what it returns to `results`. Returns whether it was over in time."""
        self.progress.send(("call", call.label))
        is_overdue = False
        try:
            with time_limit(CALL_SECONDS):
                results.append((use(call.function(*arguments[0], **arguments[1])), arguments))
        except BaseException as error:  # noqa: BLE001 - The library can raise anything.
            is_overdue = isinstance(error, Overdue)
        self.leave_if_copy()
        return settle(CALL_SECONDS) and not is_overdue

    def announce(self, call: Call) -> None:
        tell("stimulus", f"when {call.label} is called")

    def make_call(self, call: Call) -> Any:
        """Makes a call with each shape of arguments, and with each luck if it draws. Returns the first result."""
        results: list[tuple[Any, Arguments]] = []
        drawing, acted = None, acts.count
        self.progress.send(("call", call.label))
        self.announce(call)
        with suppress(Exception):
            for arguments in shapes_of(call.original or call.function, call.path.rpartition(".")[2]):
                draws = dice.draws
                if not self.attempt(call, arguments, results):
                    break
                drawing = drawing or (arguments if dice.draws > draws else None)
            else:
                for luck in LUCKS:
                    if drawing:
                        dice.set_luck(luck)
                        self.attempt(call, drawing, [])
                        dice.set_luck(None)
                if results and acts.count == acted:
                    self.uneventful.append((call, results[0][1]))
        return next((result for result, _ in results if result is not None), None)

    def repeat_calls(self) -> None:
        """Repeats each call that came to nothing until it acts, since it may count."""
        end = min(self.job.deadline, now() + REPEATING_SECONDS)
        for call, (positional, by_name) in self.uneventful:
            if now() > end:
                break
            self.progress.send(("call", call.label))
            tell("stimulus", f"when {call.label} has been called many times")
            acted, own_end = acts.count, now() + REPEAT_SECONDS
            with suppress(BaseException), time_limit(CALL_SECONDS):
                for count in range(REPEATS):
                    if acts.count > acted or (count % 10 == 0 and now() > own_end):
                        break
                    use(call.function(*positional, **by_name))
            self.leave_if_copy()
            settle(CALL_SECONDS)

    def call_patches(self) -> None:
        """Calls what the library has put into other modules, as a program that uses those would."""
        calls = []
        with suppress(BaseException), time_limit(CALL_SECONDS):
            for owner, path, name, patch in patches(self.packages):
                if (path, name) not in self.patched:
                    self.patched.add((path, name))
                    with suppress(Exception):
                        function, original = as_called(owner, name, patch)
                        calls.append(Call(function, f"{path}.{name}", f"`{path}.{name}()`", original))
            for handler in filter(self.is_own, logging.root.handlers):
                path = f"{type(handler).__name__}.emit"
                calls.append(Call(handler.emit, path, f"`{path}()`"))
        for call in calls[: SETTINGS["most_methods"]]:
            if self.is_due(call):
                self.make_call(call)

    def calls_on_result(self, call: Call, result: Any) -> list[Call]:
        """A returned function, or the methods of an instance."""
        if inspect.isfunction(result):
            # A wrapper takes the module's name from the function that it wraps.
            if str(result.__globals__.get("__name__")).partition(".")[0] not in self.packages:
                return []
            takes_any = result.__code__.co_flags & inspect.CO_VARARGS and not result.__code__.co_argcount
            is_nested = not call.label.startswith("`")
            label = f"a wrapper from `{call.path}()`" if is_nested else f"the function that {call.label} returns"
            return [Call(result, call.path, label, decorated if takes_any else None)]
        with suppress(BaseException), time_limit(CALL_SECONDS):
            is_class = inspect.isclass(call.function)
            if result is None and is_class:
                result = object.__new__(call.function)  # type: ignore[arg-type]
            if self.is_own(result):
                return list(self.calls_in(result, call.path if is_class else f"{call.path}()", int(is_class)))
        return []

    def is_due(self, call: Call) -> bool:
        self.count += 1
        has_room = self.count <= SETTINGS["most_calls"] and now() < self.job.deadline
        return has_room and call.label not in self.job.skipped

    def run(self) -> None:
        os.setsid()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        watch()
        watch_chances()
        watch_removals(lambda path: tell("destruction.absent-folder", path))
        dice.set_luck(self.job.luck)
        began, calls = now(), self.load()
        dice.set_luck(None)
        if dice.draws and now() < began + CALL_SECONDS:
            self.progress.send(("drew", ""))
        self.call_patches()
        for index, call in enumerate(calls if self.job.luck is None else []):
            if index >= self.job.first and self.is_due(call):
                self.progress.send(("export", call.label, index))
                further = self.calls_on_result(call, self.make_call(call))
                for method in self.likeliest_first(further)[: SETTINGS["most_methods"]]:
                    returned = self.make_call(method) if self.is_due(method) else None
                    # A method can be a decorator, and so can what a function returns.
                    for wrapper in self.calls_on_result(method, returned) if inspect.isfunction(returned) else []:
                        if self.is_due(wrapper):
                            self.make_call(wrapper)
        self.call_patches()
        self.repeat_calls()
        self.progress.send(("done", ""))
        tell("stimulus", f"when a program that used {self.job.tops[0]} exits")
        with time_limit(CALL_SECONDS):
            atexit._run_exitfuncs()


def run_worker(job: Job, called: set[str], make_worker: Callable[[Job, Connection], Worker] = Worker) -> bool:
    """Runs one worker, and updates `job` so that the next goes on where it stopped. Returns whether one is needed."""
    messages, progress = Pipe(duplex=False)
    worker = os.fork()
    if not worker:
        try:
            make_worker(job, progress).run()
        finally:
            os._exit(0)
    progress.close()
    kind, name, export, silence = "", "", "", 0.0
    with suppress(EOFError, OSError):
        while silence < GRACE_SECONDS + (IMPORT_SECONDS if kind in ("", "module") else 2 * CALL_SECONDS):
            if not messages.poll(HEARTBEAT_SECONDS):
                # A pass in which nothing happens is ended.
                tell("waiting")
                silence += HEARTBEAT_SECONDS
                continue
            (kind, name, *rest), silence = messages.recv(), 0.0
            if kind == "export":
                export, job.first = name, rest[0]
            elif kind == "drew":
                job.drew_at_import = True
            elif kind == "call":
                called.add(name)
                # The export itself is called again, for the sake of its instance.
                job.skipped |= {name} - {export}
    with suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    job.skipped.add(name)
    return bool(name)


def module_name(given: str) -> str:
    """The name of a module that may be given by its path, which is then made importable."""
    if not given.startswith("/"):
        return given
    sys.path.insert(1, str(Path(given).parent))
    return Path(given).stem


def hide_scripts() -> None:
    """Takes Belljar's scripts off the path, since the library's modules can have their names."""
    inherited, _, scripts = os.environ.pop("PYTHONPATH").rpartition(":")
    sys.path.remove(scripts)
    # The programs that the library starts get the hooks too, and are told of another system.
    os.environ.update({"PYTHONPATH": inherited} if inherited else {})


def main() -> None:
    deadline = now() + SETTINGS["seconds"]
    hide_scripts()
    tops, folders, names = find_modules([module_name(given) for given in sys.argv[1:]])
    sys.path[:] = folders
    public = [name for name in names if "._" not in f".{name}"] or tops
    job = Job(tops, sorted(public, key=lambda name: name.count(".")), deadline)
    called: set[str] = set()
    while tops and run_worker(job, called) and now() < deadline:
        pass
    for luck in LUCKS:
        if job.drew_at_import and now() < deadline:
            run_worker(replace(job, luck=luck, skipped=set()), called)
    tell("stimulus")
    stop = "" if now() < deadline else ", and then the time was up"
    print(f"Called {len(called)} of the functions of {', '.join(tops) or 'no module'}{stop}.")


if __name__ == "__main__":
    main()
