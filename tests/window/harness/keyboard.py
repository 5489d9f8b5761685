"""Using the app with no pointer."""

FOCUSED = """
    const element = document.activeElement;
    const ringed = [element, element.parentElement].some((part) => getComputedStyle(part).outlineStyle !== "none");
    const name = element.getAttribute("aria-label") ?? element.labels?.[0]?.innerText ?? element.innerText;
    return { name: element === document.body ? "" : name.trim(), ringed, keys: window.keys };
"""
COUNT_KEYS = """
    if (window.keys === undefined) addEventListener("keyup", () => window.keys++, true);
    window.keys ??= 0;
"""


class Keyboard:
    def __init__(self, app):
        self.app = app
        app.session.script(COUNT_KEYS)

    def focused(self):
        return self.app.session.script(FOCUSED)

    def press(self, key):
        """Returns once the page has seen the key, and its modifiers, go up."""
        expected = self.focused()["keys"] + len(key.split("+"))
        self.app.key(key)
        self.app.wait(lambda: self.focused()["keys"] >= expected, f"{key} to arrive")

    def reach(self, name, key="Tab"):
        """Presses `key` until the focus is on something whose name starts so. The focus must show there."""
        passed = []
        while not (focused := self.focused())["name"].startswith(name):
            passed.append(focused["name"][:30])
            assert len(passed) < 80, f"{key} never reaches {name!r}: {passed}"
            self.press(key)
        assert focused["ringed"], f"The focus can't be seen on {name!r}"

    def use(self, name, key="Tab"):
        self.reach(name, key)
        self.press("Return")
