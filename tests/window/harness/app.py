"""The app as a user meets it: things to read, click and type."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

from .waiting import PATIENCE, until
from .webdriver import DriverError, Session

SCRATCH = Path(os.environ["SCRATCH"])
BINARY = SCRATCH / "belljar-app"
TERMINAL = ".xterm-rows"


def panel(title):
    return f'section[aria-label="{title}"]'


def group(title):
    return f'[role=group][aria-label="{title}"]'


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=PATIENCE).stdout.strip()


def windows(title, listed=False):
    """The windows of this title that are on the screen or, with `listed`, in the desktop's list of windows."""
    search = ["xdotool", "search", *([] if listed else ["--onlyvisible"]), "--name", f"^{title}$"]
    found = subprocess.run(search, capture_output=True, text=True, timeout=PATIENCE).stdout.split()
    known = subprocess.run(["xprop", "-root", "_NET_CLIENT_LIST"], capture_output=True, text=True, check=True)
    return [window for window in found if hex(int(window)) in known.stdout.replace(",", "").split()]


class App:
    def __init__(self, *paths, home, program=BINARY, **environment):
        environment = {**os.environ, "HOME": str(home), **environment}
        environment.pop("LD_PRELOAD", None)
        self.session = Session(program, [str(path) for path in paths], environment)
        try:
            until(lambda: self.count("main"), "the page to load")
            self.window = xdotool("search", "--sync", "--onlyvisible", "--name", "^Belljar$")
            self.pid = xdotool("getwindowpid", self.window)
            xdotool("windowmove", self.window, 0, 0, "windowactivate", "--sync", self.window)
        except BaseException:
            self.close()
            raise

    def close(self):
        self.session.close()

    def resize(self, width, height):
        xdotool("windowsize", self.window, width, height)
        size = "return [innerWidth, innerHeight]"
        self.wait(lambda: self.session.script(size) == [width, height], f"a window of {width} by {height}")
        self.settle()

    def settle(self):
        """Waits until what has been laid out is drawn."""
        drawn = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.session.post("execute/async", script=drawn, args=[])

    def texts(self, selector):
        """The visible text of each match, with runs of white space as one space."""
        found = "return [...document.querySelectorAll(arguments[0])].map((element) => element.innerText)"
        return [" ".join(text.split()) for text in self.session.script(found, selector)]

    def text(self, selector="body"):
        return " ".join(self.texts(selector))

    def count(self, selector):
        return self.session.script("return document.querySelectorAll(arguments[0]).length", selector)

    def invoke(self, command, **arguments):
        """Calls the shell as the page would, and returns its answer or its refusal."""
        call = "window.__TAURI_INTERNALS__.invoke(arguments[0], arguments[1]).catch((e) => e).then(arguments[2])"
        return self.session.post("execute/async", script=call, args=[command, arguments])

    def rows(self, title):
        return self.texts(f"{panel(title)} [role=option]")

    def wait(self, condition, what, seconds=PATIENCE):
        return until(condition, lambda: f"{what}. The window says: {self.text()}", seconds)

    def has_run_nothing(self, home):
        # The check of the sandbox at start-up has a run's folder for a moment. A real run's would stay.
        self.wait(lambda: not list(home.glob(".local/share/belljar/runs/[!.]*")), "the store to hold no run")

    def sees(self, words, selector="body", seconds=PATIENCE):
        self.wait(lambda: words in self.text(selector), f"{words!r} in {selector}", seconds)

    def sees_row(self, title, *words):
        self.wait(
            lambda: any(all(word in row for word in words) for row in self.rows(title)),
            f"a row with {words} in {title}",
        )

    def shows(self, screen):
        return self.count(f"[data-screen={screen}]") == 1

    def reaches(self, screen, seconds=PATIENCE):
        self.wait(lambda: self.shows(screen), f"the {screen} screen", seconds)

    def click(self, xpath):
        def clicked():
            try:
                self.session.click(xpath)
            except DriverError:
                return False
            return True

        self.wait(clicked, f"{xpath} to take a click")

    def press(self, label, within=None):
        """Clicks the button with exactly this name, or with a part that has."""
        scope = f'//section[@aria-label="{within}"]' if within else ""
        named = f'@aria-label="{label}" or @title="{label}" or descendant-or-self::*[normalize-space()="{label}"]'
        self.click(f"{scope}//button[not(@disabled)][{named}]")

    def answer(self, host, label):
        """Answers a question. Its card ignores a click that comes just after it has moved."""
        title = f"Question about {host}"
        button = f'//section[@aria-label="{title}"]//button[not(@disabled)][normalize-space()="{label}"]'

        def answered():
            with contextlib.suppress(DriverError):
                self.session.click(button)
            return not self.count(panel(title))

        self.sees(label, panel(title))
        self.wait(answered, f"the question about {host} to take its answer")

    def one_command(self):
        self.reaches("ready")
        if not self.count("#command"):
            self.press("Run one command instead")

    def more(self, action):
        """Picks one of a finished run's lesser actions."""
        self.press("More")
        self.press(action)

    def expert(self, switch):
        """Flips one of Ready's switches that are folded away."""
        self.reaches("ready")
        if not self.count(f"{panel('Options')} details[open]"):
            self.click('//section[@aria-label="Options"]//summary')
        self.press(switch)

    def pick(self, profile):
        self.one_command()
        self.click(f'//label[@data-profile="{profile}"]')

    def type(self, text):
        xdotool("type", "--", text)

    def key(self, *keys):
        xdotool("key", *keys)

    def values(self, selector):
        return self.session.script("return [...document.querySelectorAll(arguments[0])].map((e) => e.value)", selector)

    def fill(self, tag, attribute, name, text):
        field = f'{tag}[{attribute}="{name}"]'
        self.click(f'//{tag}[@{attribute}="{name}"]')
        # It may hold this very text already, and would then seem typed while the keys were still on their way.
        self.key("ctrl+a", "BackSpace")
        self.wait(lambda: self.values(field) == [""], f"{name} to be cleared")
        self.type(text)
        self.wait(lambda: self.values(field) == [text], f"{name} to be typed")

    def choose(self, menu, option):
        self.click(f'//select[@aria-label="{menu}"]/option[normalize-space()="{option}"]')

    def set_command(self, line):
        self.one_command()
        self.fill("input", "id", "command", line)

    def set_step(self, number, line):
        self.fill("textarea", "aria-label", f"Command of step {number}", line)

    def plan(self):
        return self.values(f"{panel('Plan')} textarea")

    def verdict(self, seconds=PATIENCE):
        self.reaches("done", seconds)
        return self.text("[data-verdict] .word")

    def run(self, line=None):
        self.one_command()
        if line:
            self.set_command(line)
        self.press("Run")

    def tick(self, name):
        self.click(f'//*[@data-ticked][@title="Keep {name}"]')

    def row(self, title, words):
        self.click(f'//section[@aria-label="{title}"]//*[@role="option"][contains(., "{words}")]')

    def answer_dialog(self, title, path, done):
        """Without a path, it takes the proposed name, in the home folder."""
        dialog = xdotool("search", "--sync", "--onlyvisible", "--name", f"^{title}$")
        xdotool("windowactivate", "--sync", dialog)
        # Among its recent files, where it starts, the dialog takes no typed folder.
        self.key("alt+Home")
        time.sleep(1)
        self.key("ctrl+l", "ctrl+a")
        if path:
            self.type(str(path))

        def accepted():
            # The dialog ignores Return until it has checked the name, and a spare one must not reach the page.
            if xdotool("getactivewindow") == dialog:
                self.key("Return")
            time.sleep(0.5)
            return done()

        self.wait(accepted, "the dialog to accept the path")

    def drop(self, *paths):
        """Drags `paths`, or URLs given as text, from another program's window onto this one, with the X pointer."""
        uris = [path if isinstance(path, str) else path.as_uri() for path in paths]
        source = subprocess.Popen([sys.executable, Path(__file__).with_name("drag_source.py"), *uris])
        try:
            handle = xdotool("search", "--sync", "--onlyvisible", "--name", "^Drag source$")
            xdotool("windowmove", "--sync", handle, 1350, 300, "windowactivate", "--sync", handle)
            xdotool("mousemove", "--window", handle, 60, 60, "mousedown", 1)
            steps = iter(range(10**6))

            def hovering():
                xdotool("mousemove", max(640, 1390 - 50 * (step := next(steps))) + step % 2, 380)
                return step > 15 and self.count("[data-dragging]")

            self.wait(hovering, "the window to notice the drag")
            xdotool("mouseup", 1)
            self.wait(lambda: not self.count("[data-dragging]"), "the window to take the drop")
        finally:
            xdotool("mouseup", 1)
            source.kill()
            source.wait()
        xdotool("windowactivate", "--sync", self.window)
