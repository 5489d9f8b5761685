"""Loads each file that settings.json aims at, and calls the functions that it names there, even private ones."""

from __future__ import annotations

import inspect
import sys
from contextlib import suppress
from functools import partial
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from belljar_settling import now, settle, time_limit
from belljar_stand_ins import SETTINGS
from call_exports import CALL_SECONDS, IMPORT_SECONDS, Call, Job, Worker, hide_scripts, run_worker, tell
from import_all import SOURCE_FOLDERS, load

# The least time that a file gets, however many there are.
LEAST_SECONDS = 1.5


def locate(file: Path) -> tuple[Path, str]:
    """The folder to import a file from, and the name of its module."""
    top = file.parent if file.stem == "__init__" else file.with_suffix("")
    names = [top.name]
    while top.parent != top and (top.parent / "__init__.py").is_file():
        top = top.parent
        names.insert(0, top.name)
    return top.parent, ".".join(names)


class AimedWorker(Worker):
    def __init__(self, aim: dict[str, Any], job: Job, progress: Connection) -> None:
        super().__init__(job, progress)
        self.aim = aim

    def announce(self, call: Call) -> None:
        tell("stimulus", f"when Belljar called `{call.path}` in {self.aim['shown']}")

    def load_module(self, name: str) -> ModuleType:
        path = self.aim["path"]
        with suppress(BaseException), time_limit(IMPORT_SECONDS):
            load(name, self.job.tops)
        self.leave_if_copy()
        if getattr(sys.modules.get(name), "__file__", None) == path:
            return sys.modules[name]
        # Its name is taken or can't be imported, or it fails. What it has defined until then can still be called.
        module = ModuleType(name)
        vars(module).update(__file__=path, __package__=name.rpartition(".")[0])
        sys.modules.setdefault(name, module)
        self.progress.send(("module", name))
        with suppress(BaseException), time_limit(IMPORT_SECONDS):
            SourceFileLoader(name, path).exec_module(module)
        self.leave_if_copy()
        return module

    def load(self) -> list[Call]:
        [name] = self.job.modules
        if name in self.job.skipped:
            return []
        sys.path[:] = [str(locate(Path(self.aim["path"]))[0]), *sys.path[1:], *SOURCE_FOLDERS]
        self.progress.send(("module", name))
        tell("stimulus", f"when Belljar loaded {self.aim['shown']}")
        members = dict(vars(self.load_module(name)))
        settle(CALL_SECONDS / 5)
        names = [function.partition(".")[0] for function in self.aim["functions"]]
        if self.aim["is_flagged"]:
            defined = {
                own: value for own, value in members.items() if inspect.isfunction(value) or inspect.isclass(value)
            }
            names += [own for own, value in defined.items() if value.__module__ == name]
        return [Call(members[own], own, f"`{own}()`") for own in dict.fromkeys(names) if callable(members.get(own))]

    def calls_on_result(self, call: Call, result: Any) -> list[Call]:
        """For a class, the methods that are aimed at. Only a flagged file has its others called too."""
        if not inspect.isclass(call.function):
            return super().calls_on_result(call, result) if self.aim["is_flagged"] or inspect.isfunction(result) else []
        calls = []
        for path in self.aim["functions"]:
            owner, _, name = path.partition(".")
            if owner == call.path and name not in ("", "__init__"):
                is_mangled = name.startswith("__") and not name.endswith("__")
                with suppress(BaseException), time_limit(CALL_SECONDS):
                    instance: Any = object.__new__(call.function) if result is None else result
                    method = getattr(instance, f"_{owner.lstrip('_')}{name}" if is_mangled else name)
                    calls.append(Call(method, path, f"`{path}()`"))
        others = super().calls_on_result(call, result) if self.aim["is_flagged"] else []
        return calls + [other for other in others if other.path not in self.aim["functions"]]


def main() -> None:
    end, aims = now() + SETTINGS["seconds"], SETTINGS["aims"]
    hide_scripts()
    for index, aim in enumerate(aims):
        name, left = locate(Path(aim["path"]))[1], end - now()
        share = min(left, max(LEAST_SECONDS, left / (len(aims) - index)))
        job = Job([name.partition(".")[0]], [name], now() + share)
        called: set[str] = set()
        while now() < job.deadline and run_worker(job, called, partial(AimedWorker, aim)):
            pass
        print(f"Called {len(called)} of the functions of {aim['shown']}.")
    tell("stimulus")


if __name__ == "__main__":
    main()
