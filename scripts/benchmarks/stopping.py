"""How long Stop takes while the program floods the machine. Each flood is bounded in itself."""

import os
import select
import signal
import statistics
import threading
import time
from pathlib import Path

from .bench import Bench, as_user, row, table

FLOODS = {
    "Output": "while True: os.write(1, b'y' * 999 + b'\\n')",
    "Events": "while True: os.close(os.open('/dev/null', 0))",
    "Files": "for n in range(20000): open(f'/tmp/{n}', 'w')\nwhile True: pass",
    "Memory": "while True: held = b'x' * (1 << 30)",
    "64 busy processes": "for _ in range(6): os.fork()\nwhile True: pass",
    "Processes that keep ending and starting": "for _ in range(4): os.fork()\nwhile True: os.wait() if os.fork() else os._exit(0)",
}


def descendants(pid: int) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            found += [child, *descendants(child)]
    return found


def stop_ms(bench: Bench, project: Path, flood: str) -> float:
    """From SIGINT until the command has ended. Every other process is killed by the same call."""
    code = f"import os, time\nprint('ready', flush=True)\ntime.sleep(0.1)\n{flood}"
    limits = ["--timeout", "20", "--max-output", "8G"]
    with as_user():
        belljar = bench.start([*bench.belljar(project, *limits), "python3", "-c", code], project)
    output = belljar.stdout
    assert output is not None and output.readline() == b"ready\n"
    # After bubblewrap and init.
    command = os.pidfd_open(descendants(belljar.pid)[2])
    threading.Thread(target=lambda: all(iter(lambda: output.read(1 << 16), b""))).start()
    time.sleep(0.5)

    asked = time.perf_counter()
    belljar.send_signal(signal.SIGINT)
    select.select([command], [], [])
    ended = time.perf_counter()
    os.close(command)
    assert belljar.wait() == 128 + signal.SIGINT and bench.report()["outcome"]["kind"] == "stopped"
    return (ended - asked) * 1000


def under_floods(bench: Bench) -> None:
    project = bench.project("floods")
    table("Flood", "Stop, median of 7", "Slowest")
    for title, flood in FLOODS.items():
        times = [stop_ms(bench, project, flood) for _ in range(7)]
        row(title, f"{statistics.median(times):.0f} ms", f"{max(times):.0f} ms")
