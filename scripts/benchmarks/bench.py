"""A scratch folder, an unprivileged user, and a way to time commands there."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
USER = 61000 if os.geteuid() == 0 else None

Line = Sequence[str | Path]


@dataclass
class Timing:
    output: str
    first_output_ms: float
    exit_ms: float
    peak_mib: float


@dataclass
class Bench:
    folder: Path

    def project(self, name: str, files: int = 1) -> Path:
        project = self.folder / name
        for number in range(files):
            file = project / f"folder{number // 100}" / f"file{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("x" * 1000)
        return self.own(project)

    def own(self, path: Path) -> Path:
        """Files with several names may be someone's real toolchain, and keep their owner."""
        if USER is not None:
            mine = ["(", "-type", "d", "-o", "-links", "1", ")"]
            subprocess.run(["find", path, *mine, "-exec", "chown", "-h", f"{USER}:{USER}", "{}", "+"], check=True)
        return path

    def belljar(self, project: Path, *options: str) -> Line:
        return [self.folder / "belljar", "run", "--quiet", "--report", self.folder / "report.json", *options, project, "--"]

    def report(self) -> dict[str, Any]:
        """Of the last run, which must have had every layer and lost no event."""
        report: dict[str, Any] = json.loads((self.folder / "report.json").read_text())
        assert all(layer["state"] != "off" for layer in report["layers"].values()), report["layers"]
        assert report["dropped_events"] == 0, report["dropped_events"]
        return report

    def stored_bytes(self) -> int:
        run = self.folder / "data/belljar/runs" / self.report()["id"]
        return sum(file.stat().st_size for file in run.glob("run.db*"))

    def start(self, line: Line, folder: Path, home: str = "home", stdin: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        env = {
            "HOME": str(self.folder / home),
            "XDG_DATA_HOME": str(self.folder / "data"),
            "PATH": f"{self.folder / home}/.cargo/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        if USER is None and "XDG_RUNTIME_DIR" in os.environ:
            env["XDG_RUNTIME_DIR"] = os.environ["XDG_RUNTIME_DIR"]
        return subprocess.Popen(line, stdin=stdin, stdout=subprocess.PIPE, cwd=folder, env=env)

    def time(self, line: Line, folder: Path, home: str = "home") -> Timing:
        """From before the fork until the process has been waited for."""
        with as_user():
            started = time.perf_counter()
            process = self.start(line, folder, home)
        assert process.stdout is not None
        output = process.stdout.read(1)
        first = time.perf_counter()
        output += process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        ended = time.perf_counter()
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, (line, process.returncode, output[-500:])
        return Timing(output.decode(), (first - started) * 1000, (ended - started) * 1000, usage.ru_maxrss / 1024)


@contextlib.contextmanager
def as_user() -> Iterator[None]:
    """Lets Python use vfork, which it won't for a change of user. A fork would add milliseconds to every figure."""
    if USER is None:
        yield
        return
    os.setgroups([])
    os.setresgid(USER, USER, 0)
    os.setresuid(USER, USER, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)


def table(*heads: str) -> None:
    row(*heads)
    row(*["---"] * len(heads))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


@contextlib.contextmanager
def opened() -> Iterator[Bench]:
    if USER is not None and "BENCHMARK_HAS_MOUNTS" not in os.environ:
        os.environ["BENCHMARK_HAS_MOUNTS"] = "1"
        os.execvp("unshare", ["unshare", "--mount", sys.executable, *sys.argv])
    if "BELLJAR" not in os.environ:
        subprocess.run(["cargo", "build", "--quiet", "--locked", "--release", "-p", "belljar"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name))
        shutil.copy(os.environ.get("BELLJAR", TARGET / "release/belljar"), bench.folder / "belljar")
        (bench.folder / "home").mkdir()
        if USER is not None:
            # Firejail needs the user to have a name. Only this process's own mounts change.
            passwd = bench.folder / "passwd"
            passwd.write_text(f"{Path('/etc/passwd').read_text()}bench:x:{USER}:{USER}::{name}/home:/bin/sh\n")
            bench.own(bench.folder)
            os.chown(passwd, 0, 0)
            subprocess.run(["mount", "--bind", passwd, "/etc/passwd"], check=True)
        yield bench
