"""What reading a large node_modules by its syntax takes, cold and cached."""

import itertools
import json
import os
import re
import shutil
import statistics
import time
from pathlib import Path

from benchmarks.bench import ROOT, Bench, Line, as_user, row, table

SIZES = [20_000, 200_000]
CACHED_TURNS = 5
SCRIPTS = {".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}


def fill(project: Path, source: Path, files: int) -> tuple[int, int]:
    """Copies `source` as often as it takes, and gives the number and the size of the scripts that hold code.

    Each script gets a comment that names its copy, so that no copy is found in the cache on account of another.
    """
    originals = sorted(path for path in source.rglob("*") if path.is_file() and not path.is_symlink())
    assert originals, f"{source} has no files. Set NODE_MODULES to a folder of installed packages."
    copies = ((number, original) for number in itertools.count() for original in originals)
    count = size = 0
    for number, original in itertools.islice(copies, files):
        copy = project / f"node_modules/copy{number}/node_modules" / original.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        contents = original.read_bytes()
        if original.suffix in SCRIPTS:
            contents += f"\n// Copy {number}\n".encode()
            if not original.stem.endswith(".d"):
                count, size = count + 1, size + len(contents)
        copy.write_bytes(contents)
    return count, size


def resident_bytes(process: int) -> int:
    """Of a process and all below it. Pages that they share are counted for each."""
    try:
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return 0
    children = [int(child) for listed in lists for child in listed.split()]
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))


def scan_line(bench: Bench, project: Path) -> Line:
    script = 'exec "$0" --verbose scan --json "$1" >../scan.json 2>../scan.log'
    return ["sh", "-c", script, bench.folder / "belljar", project]


def timed_scan(bench: Bench, project: Path, scripts: int) -> tuple[float, float]:
    """The seconds that the reading took by Belljar's log, and those of the whole scan."""
    whole_ms = bench.time(scan_line(bench, project), project).exit_ms
    scan = json.loads((bench.folder / "scan.json").read_text())
    assert not [notice for notice in scan["notices"] if "parsed" in notice["message"]], scan["notices"]
    read = sum(package["files"] for package in scan["code"]["packages"])
    assert read >= scripts * 0.95, (read, scripts)
    logged = re.search(r"code has been read ms=(\d+)", (bench.folder / "scan.log").read_text())
    assert logged is not None
    return int(logged[1]) / 1000, whole_ms / 1000


def peak_mib(bench: Bench, project: Path) -> float:
    """It has a scan of its own, since sampling takes time from the readers."""
    with as_user():
        process = bench.start(scan_line(bench, project), project)
    peak = 0
    while process.poll() is None:
        peak = max(peak, resident_bytes(process.pid))
        time.sleep(0.01)
    assert process.returncode == 0, process.returncode
    return peak / 2**20


def node_modules(bench: Bench) -> None:
    source = Path(os.environ.get("NODE_MODULES", ROOT / "ui/node_modules"))
    table("Files", "Code", "Cold", "Cached", "Whole scan, cold", "Whole scan, cached", "Peak memory of all processes")
    for files in SIZES:
        project, cache = bench.folder / f"modules-{files}", bench.folder / "data/belljar/code"
        scripts, size = fill(project, source, files)
        bench.own(project)
        os.sync()
        memory = peak_mib(bench, project)
        shutil.rmtree(cache)
        cold = timed_scan(bench, project, scripts)
        turns = [timed_scan(bench, project, scripts) for _ in range(CACHED_TURNS)]
        cached = [statistics.median(times) for times in zip(*turns, strict=True)]
        seconds = (f"{value:.2f} s" for value in (cold[0], cached[0], cold[1], cached[1]))
        row(f"{files:,}", f"{size / 2**20:.0f} MiB in {scripts:,} files", *seconds, f"{memory:.0f} MiB")
        shutil.rmtree(cache)
        shutil.rmtree(project)
