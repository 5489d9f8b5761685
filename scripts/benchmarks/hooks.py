"""What the hooks inside Python, Node and bash add to a test suite. Runs with and without them take turns."""

import shutil
import statistics
from pathlib import Path

from benchmarks.bench import Bench, row, table

PAIRS = 21


def added_time(bench: Bench, original: Path, command: list[str]) -> None:
    project = bench.own(Path(shutil.copytree(original, bench.folder / "suite", symlinks=True)))
    control = bench.folder / "no-hooks.toml"
    control.write_text("hooks = false\n")

    def time(*, has_hooks: bool) -> float:
        options = [] if has_hooks else ["--profile", str(control)]
        took = bench.time([*bench.belljar(project, *options), *command], bench.folder).exit_ms
        assert bench.report()["profile"]["hooks"] is has_hooks
        return took

    # The first run fills the caches.
    time(has_hooks=True)
    times: dict[bool, list[float]] = {False: [], True: []}
    for pair in range(PAIRS):
        for has_hooks in (False, True) if pair % 2 else (True, False):
            times[has_hooks].append(time(has_hooks=has_hooks))
    added = sorted(hooked / plain - 1 for plain, hooked in zip(times[False], times[True], strict=True))
    table("Suite", "Without the hooks", "With them", "Added, by pairs", "Least and most")
    medians = [f"{statistics.median(series):.0f} ms" for series in times.values()]
    row(original.name, *medians, f"{statistics.median(added):.1%}", f"{added[0]:.1%} to {added[-1]:.1%}")
