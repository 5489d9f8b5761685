"""Runs a project, closes the window to the tray, and reads the kernel's accounts. Started by scripts/benchmark-tray."""

import os
import time
from contextlib import closing
from pathlib import Path

from harness.app import SCRATCH, App, windows
from harness.tray import Tray
from harness.waiting import until

SETTLING_S = 10
MEASURING_S = 60


def threads(pid: str) -> list[Path]:
    """Those of a process and of all below it, which are the web view's."""
    own = list(Path("/proc", pid, "task").iterdir())
    return own + [below for thread in own for child in (thread / "children").read_text().split() for below in threads(child)]


def accounts(pid: str) -> tuple[float, dict[Path, int]]:
    """Seconds of CPU time, ended threads included, and how often each thread has woken."""
    found = threads(pid)
    stats = [(process / "stat").read_text() for process in {thread.parents[1] for thread in found}]
    assert any("(WebKitWebProces" in stat for stat in stats), "The page's process was not found."
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:15])
    wakings = lambda thread: int((thread / "status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])
    return ticks / os.sysconf("SC_CLK_TCK"), {thread: wakings(thread) for thread in found}


def measure(app: App, title: str) -> None:
    app.key("alt+F4")
    until(lambda: not windows("Belljar", listed=True), "the window to go")
    time.sleep(SETTLING_S)
    cpu_before, before = accounts(app.pid)
    time.sleep(MEASURING_S)
    cpu_after, after = accounts(app.pid)
    wakings = sum(count - before.get(thread, 0) for thread, count in after.items())
    print(f"| {title} | {(cpu_after - cpu_before) / MEASURING_S:.2%} | {wakings / MEASURING_S:.1f} |", flush=True)


def main() -> None:
    with closing(App(SCRATCH / "honest", home=SCRATCH / "home")) as app, closing(Tray()) as tray:
        app.run("true")
        app.reaches("done")
        print("| Closed on | Of one core | Wake-ups a second |\n| --- | --- | --- |")
        measure(app, "A finished run")
        tray.choose("Open")
        until(lambda: windows("Belljar"), "the window to come back")
        app.press("History")
        app.reaches("history")
        measure(app, "History")


main()
