"""Times the real window, and checks what it shows. Started by scripts/benchmark-window."""

import json
import os
import select
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness.app import SCRATCH, TERMINAL, App, group, panel, windows, xdotool
from harness.programs import processes
from harness.tray import Tray
from harness.waiting import until

MILLION = 1_000_000
ROUNDS = 5
PROBES = 200
IDLE_SECONDS = 30
FILES = panel("File access")
TREE = '[aria-label="Project files"]'

# Ten processes in turn look for files that are not there. No path comes twice, so no event is folded into another.
EVENTS = """
import os, random, sys, time

def seek(path):
    try:
        os.open(path, os.O_RDONLY)
    except OSError:
        pass

events, probes = map(int, sys.argv[1:])
for part in range(10):
    if os.fork() == 0:
        for number in range(part * events // 10, (part + 1) * events // 10):
            seek(f"/project/node_modules/package-{number // 100}/lib/module-{number}.js")
        os._exit(0)
    os.wait()
if probes:
    input("ready? ")
for _ in range(probes):
    time.sleep(random.uniform(0.1, 0.2))
    stamp = f"at-{time.time_ns() // 1_000_000}-"
    seek(f"/project/{stamp}")
    print(stamp)
if probes:
    input("over? ")
"""
CHANGES = """
import pathlib
for n in range(100_000):
    file = pathlib.Path(PATH)
    if n % 10 == 0:
        file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"number {n}")
"""
FLOODS = {
    "output": "import os\nwhile True: os.write(1, b'flood ' * 12 + b'\\n')",
    "file events": "import itertools, os\nprint('flood')\nfor n in itertools.count():\n"
    "    try: os.open(f'/project/{n}', 0)\n    except OSError: pass",
    "traced calls": "import os\nprint('flood')\nwhile True: os.getppid()",
}

# `drawn` calls back after the frame that shows the page as it is now. `when` does so once a test of the page holds.
TOOLS = """
    const $ = (selector) => document.querySelector(selector);
    const drawn = (then) => requestAnimationFrame(() => setTimeout(() => then(Date.now())));
    const changes = (element, then) => {
        const observer = new MutationObserver(() => then(observer));
        observer.observe(element, { subtree: true, childList: true, characterData: true, attributes: true });
    };
    const when = (holds, then) => changes(document.body, (observer) => holds() && (observer.disconnect(), drawn(then)));
"""
NOTE_DELAYS = """
    window.delays = arguments[0].map((selector) => {
        const delays = {};
        changes($(selector), () => {
            for (const [, stamp] of $(selector).textContent.matchAll(/at-(\\d{13})-/g)) {
                if (stamp in delays) continue;
                delays[stamp] = null;
                drawn((now) => (delays[stamp] = now - stamp));
            }
        });
        return delays;
    });
"""
# Clicks an element or types into it, and times how long it is until another's text matches.
TIME = """
    const [target, words, selector, pattern, done] = arguments;
    const began = Date.now();
    when(() => new RegExp(pattern).test($(selector)?.textContent ?? ""), (now) => done(now - began));
    const element = document.evaluate(target, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
    if (words === null) element.click();
    else Object.assign(element, { value: words }).dispatchEvent(new Event("input", { bubbles: true }));
"""
NOTE_STALLS = """
    let last = Date.now();
    window.gaps = [];
    const frame = () => (gaps.push(Date.now() - last), (last = Date.now()), requestAnimationFrame(frame));
    requestAnimationFrame(frame);
    when(() => $("[data-screen=done]"), (now) => (window.ended = now));
    const stop = [...document.querySelectorAll("button")].find((button) => button.textContent.trim() === "Stop");
    return stop.getBoundingClientRect().toJSON();
"""


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def place(program: str) -> tuple[Path, Path]:
    """A fresh home, and a project that holds `program`."""
    home = SCRATCH / uuid.uuid4().hex
    (home / "project").mkdir(parents=True)
    (home / "project/main.py").write_text(program)
    return home, home / "project"


@contextmanager
def window(home: Path, *paths: Path) -> Iterator[App]:
    with closing(App(*paths, home=home)) as app:
        yield app


def own_processes(app: App) -> list[Path]:
    """The app, and WebKit's processes under it."""
    helpers = subprocess.run(["pgrep", "-P", app.pid, "WebKit"], capture_output=True, text=True, check=True)
    return [Path("/proc", pid) for pid in [app.pid, *helpers.stdout.split()]]


def memory_mib(app: App) -> float:
    lines = [line for proc in own_processes(app) for line in (proc / "smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


def cpu_seconds(app: App) -> float:
    fields = [(proc / "stat").read_text().rpartition(")")[2].split() for proc in own_processes(app)]
    return sum(int(stat[11]) + int(stat[12]) for stat in fields) / os.sysconf("SC_CLK_TCK")


def timed(app: App, target: str, words: str | None, selector: str, pattern: str) -> float:
    return float(app.session.post("execute/async", script=TOOLS + TIME, args=[target, words, selector, pattern]))


def live() -> None:
    memory = {}
    for events in (1000, MILLION):
        home, project = place(EVENTS)
        with window(home, project) as app:
            app.run(f"python3 main.py {events} {PROBES}")
            app.sees("ready?", TERMINAL, 590)
            app.sees(f"module-{events - 1}.js", FILES)
            app.session.script(TOOLS + NOTE_DELAYS, [FILES, TERMINAL])
            app.key("Return")
            time.sleep(PROBES * 0.16)
            app.sees("over?", TERMINAL)
            time.sleep(1)
            for what, delays in zip(["A file event", "Output"], app.session.script("return window.delays")):
                assert len(delays) == PROBES, f"{len(delays)} of {PROBES} were shown"
                row(f"{what} on screen, after {events:,} events (p95)", f"{p95(list(delays.values())):.0f} ms")
            memory[events] = memory_mib(app)
    row("Memory, having watched 1,000 and 1,000,000 events", f"{memory[1000]:.0f} and {memory[MILLION]:.0f} MiB")


def record(events: int) -> Path:
    """Makes a run on the command line, so that the window has never seen it. Returns its home."""
    home, project = place(EVENTS)
    line = [SCRATCH / "belljar", "run", "--quiet", "--report", home / "report.json", project]
    subprocess.run(
        [*line, "--", "python3", "main.py", str(events), "0"],
        env={**os.environ, "HOME": str(home)},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    report = json.loads((home / "report.json").read_text())
    assert report["counts"]["events"] > events and report["dropped_events"] == 0
    return home


def explore(app: App, events: int) -> dict[str, float]:
    """Opens the only stored run and narrows its timeline in several ways. Each time ends at the right count."""
    recent = '//section[@aria-label="Recent runs"]//button[contains(., "project")]'
    app.sees("project", panel("Recent runs"))
    time.sleep(2)
    times = {"open": timed(app, recent, None, f"[data-screen=done] {FILES}", rf"module-{events - 1}\.js")}
    app.press("Timeline")
    app.sees_row("Events", "main.py")
    searches = {
        f"module-{events - 7}.js": 1,
        "result:missing path:/lib/module-": events,
        "path:^/project/node_modules -7.js": events * 9 // 10,
        "process:python operation:read 77.js": events // 100,
    }
    box, total = '//input[@aria-label="Search this run"]', f"{panel('Events')} .total"
    for words, count in searches.items():
        times[words] = timed(app, box, words, total, f"^{count:,} of")
    timed(app, box, "node_modules", total, f"^{events:,} of")
    child = '(//section[@aria-label="Process tree"]//*[@role="option"][contains(., "(fork)")])[last()]'
    times["process"] = timed(app, child, None, total, f"^{events // 10:,} of")
    return times


def idle(app: App) -> float:
    """As a percentage of one core."""
    with closing(Tray()):
        app.key("alt+F4")
        until(lambda: not windows("Belljar", listed=True), "the window to go")
        time.sleep(5)
        before = cpu_seconds(app)
        time.sleep(IDLE_SECONDS)
        return (cpu_seconds(app) - before) / IDLE_SECONDS * 100


def stored() -> None:
    memory = {}
    for events in (1000, MILLION):
        home, rounds, sizes = record(events), [], []
        for _ in range(ROUNDS):
            with window(home) as app:
                rounds.append(explore(app, events))
                sizes.append(memory_mib(app))
        medians = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
        row(f"Opening a run of {events:,} events", f"{medians.pop('open'):.0f} ms")
        row("Filtering it, the slowest of five ways", f"{max(medians.values()):.0f} ms")
        memory[events] = statistics.median(sizes)
    row("Memory, with each of those open", f"{memory[1000]:.0f} and {memory[MILLION]:.0f} MiB")
    with window(home) as app:
        explore(app, MILLION)
        row("CPU in the tray, with the larger open", f"{idle(app):.2f}%")


def changes() -> None:
    """Times the Changes tab of a stored run that made many files, and the diff of one of them."""
    shapes = {"in one folder": "f'many/{n}.txt'", "nested": "f'many/{n // 1000}/{n // 10}/{n}.txt'"}
    for shape, path in shapes.items():
        home, project = place(CHANGES.replace("PATH", path))
        line = [SCRATCH / "belljar", "run", "--quiet", project, "--", "python3", "main.py"]
        subprocess.run(line, env={**os.environ, "HOME": str(home)}, stdin=subprocess.DEVNULL, check=True)
        rounds = []
        for _ in range(ROUNDS):
            with window(home) as app:
                app.press("project", within="Recent runs")
                app.reaches("done", 120)
                # The changes are read while the user reads the verdict.
                time.sleep(2)
                tab = '//button[starts-with(normalize-space(), "Changes")]'
                second = '(//section[@aria-label="Changes"]//*[@role="option"][contains(., ".txt")])[2]'
                opened = timed(app, tab, None, panel("Changes"), "100,000")
                app.sees("number 0", panel("Change"))
                rounds.append((opened, timed(app, second, None, panel("Change"), "number 1")))
        opened, picked = (statistics.median(times) for times in zip(*rounds))
        row(f"100,000 changes, {shape}: opening the tree, then a diff", f"{opened:.0f}, {picked:.0f} ms")


def source_project(files: dict[str, str]) -> Path:
    """Runs a project of these files on the command line. Returns its home."""
    home, project = place("")
    (project / "main.py").unlink()
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    line = [SCRATCH / "belljar", "run", "--quiet", project, "--", "true"]
    subprocess.run(line, env={**os.environ, "HOME": str(home)}, stdin=subprocess.DEVNULL, check=True)
    return home


def browse(home: Path, first: str, clicks: list[tuple[str, str, str]]) -> dict[str, list[float]]:
    """Opens the source view of the stored run, and then that of Ready, until the tree has the name `first`. Each
    click is on a name in the tree, and ends when a selector has some text. Gives the median of each time."""
    entries = {"in a stored run": '//button[normalize-space()="Source"]', "on Ready": '//button[contains(., "Run again")]'}
    rounds: dict[str, list[list[float]]] = {where: [] for where in entries}
    for _ in range(ROUNDS):
        with window(home) as app:
            app.press("project", within="Recent runs")
            app.reaches("done", 120)
            time.sleep(2)
            for (where, button), screen in zip(entries.items(), ("done", "ready")):
                view = f"[data-screen={screen}] {panel('Source')}"
                times = [timed(app, button, None, f"{view} {TREE}", first)]
                for name, selector, text in clicks:
                    entry = f'//*[@aria-label="Project files"]//*[@role="option"][.//*[@title="{name}"]]'
                    times.append(timed(app, entry, None, f"{view} {selector}", text))
                rounds[where].append(times)
    return {where: [statistics.median(times) for times in zip(*rounds[where])] for where in rounds}


def source() -> None:
    """Times the source view with large files, and with large trees. On Ready, the scan goes on beside it."""
    statements = [f"const name{n} = call({n}, 'text') + 1;" for n in range(200_000)]
    texts = {"lines": "\n".join(statements), "minified": "".join(statements)}
    files = {f"{name}.js": f"start_of_{name};{text}"[: 5 << 20] for name, text in texts.items()}
    clicks = [(f"{name}.js", ".cm-content", f"start_of_{name}") for name in texts]
    for where, (_, lines, minified) in browse(source_project({"a.txt": "a", **files}), "lines.js", clicks).items():
        row(f"A 5 MiB file {where}: of ordinary lines, of one line", f"{lines:.0f}, {minified:.0f} ms")

    flat = source_project({f"file-{n}.txt": "a" for n in range(100_000)})
    for where, (opened,) in browse(flat, "file-0.txt", []).items():
        row(f"100,000 files in one folder, {where}", f"{opened:.0f} ms")
    nested = source_project({f"top-{n // 1000}/inner-{n // 10}/file-{n}.txt": "a" for n in range(100_000)})
    clicks = [("top-0", TREE, "inner-0"), ("inner-0", TREE, "file-0.txt")]
    for where, (opened, *folders) in browse(nested, "top-0", clicks).items():
        row(f"100,000 files, nested, {where}: the tree, then a folder", f"{opened:.0f}, {max(folders):.0f} ms")


def stop(app: App) -> tuple[float, float, float]:
    """Runs the flood and clicks Stop: the longest frame, and the times to the program's end and to the verdict."""
    marker = uuid.uuid4().hex[:12]
    app.run(f"python3 main.py {marker}")
    app.sees("flood", TERMINAL)
    box = app.session.script(TOOLS + NOTE_STALLS)
    xdotool("mousemove", "--window", app.window, round(box["left"] + 20), round(box["top"] + 10))
    (pid,) = processes(marker)
    program = os.pidfd_open(int(pid))
    time.sleep(4)
    longest = max(app.session.script("return gaps"))
    assert not select.select([program], [], [], 0)[0], "The flood ended by itself."
    clicked = time.time()
    xdotool("click", "--delay", 0, 1)
    assert select.select([program], [], [], 30)[0], "Stop did not end the program."
    gone = time.time()
    os.close(program)
    time.sleep(1)
    app.sees("Stopped by you", group("How it ended"))
    ended = app.wait(lambda: app.session.script("const { ended } = window; delete window.ended; return ended"), "it")
    app.press("Change and run")
    return longest, (gone - clicked) * 1000, ended - clicked * 1000


def floods() -> None:
    for name, program in FLOODS.items():
        with window(*place(program)) as app:
            if name == "traced calls":
                app.expert("Trace every system call")
            rounds = [stop(app) for _ in range(ROUNDS)]
        frame, gone, ended = (max(figures) for figures in zip(*rounds))
        row(f"A flood of {name}: longest frame, Stop to the end, to the verdict", f"{frame:.0f}, {gone:.0f}, {ended:.0f} ms")


def main() -> None:
    parts = {part.__name__: part for part in (live, stored, changes, source, floods)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part named {unknown.pop()}. Choose among: {', '.join(parts)}.")
    print("| In the window | Result |\n| --- | --- |")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
