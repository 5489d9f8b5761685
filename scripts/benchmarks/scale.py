"""How Belljar's costs grow with the project and with the number of events."""

import os
import statistics
import subprocess

from .bench import Bench, row, table

OPENER = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char path[99];
    for (long n = 0, opens = atol(argv[1]), paths = atol(argv[2]); n < opens; n++) {
        sprintf(path, "/project/folder%ld/file%ld.txt", n % paths / 100, n % paths);
        close(open(path, O_RDONLY));
    }
    puts("done");
}
"""


def project_size(bench: Bench) -> None:
    projects = {files: bench.project(f"files-{files}", files) for files in [1, 10_000, 100_000]}
    table("Files in the project", "First output, overlay", "First output, copy")
    for files, project in projects.items():
        cells = []
        for mode, rounds in [("overlay", 15 if files < 100_000 else 5), ("copy", 5 if files < 100_000 else 0)]:
            times = []
            for _ in range(rounds):
                os.sync()
                timing = bench.time([*bench.belljar(project, "--workspace", mode), "echo", "ready"], project)
                assert timing.output == "ready\n" and bench.report()["layers"]["workspace"]["mode"] == mode
                times.append(timing.first_output_ms)
            cells.append(f"{statistics.median(times):.0f} ms" if times else "")
        row(f"{files:,}", *cells)


def events(bench: Bench) -> None:
    project = bench.project("opener", 1000)
    subprocess.run(["gcc", "-O", "-x", "c", "-o", project / "opener", "-"], input=OPENER.encode(), check=True)
    bench.own(project)
    table("Opens", "Different paths", "Time for each", "Belljar's peak memory", "Stored for each")
    for opens, paths in [(1000, 1000), (100_000, 1000), (10**6, 1000), (10**7, 1000), (10**6, 10**6)]:
        timing = bench.time([*bench.belljar(project), "./opener", str(opens), str(paths)], project)
        recorded = bench.report()["counts"]["events"]
        assert timing.output == "done\n" and recorded >= opens, recorded
        each = [f"{timing.exit_ms * 1000 / opens:.1f} µs", f"{bench.stored_bytes() / recorded:.0f} B"]
        row(f"{opens:,}", f"{paths:,}", each[0], f"{timing.peak_mib:.0f} MiB", each[1])
