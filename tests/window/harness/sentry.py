"""Watches every text in the page for markup that took effect, and for characters that hide or reorder."""

from pathlib import Path


class Sentry:
    def __init__(self, app):
        self.app = app
        app.session.script(Path(__file__).with_suffix(".js").read_text())

    def faults(self):
        return self.app.session.script("return sentry.faults()")

    def tour(self, *phrases):
        """Opens every tab, row and fold. What loads slowly gets a slower tour, until each phrase has been shown."""
        script = self.app.session.script
        script("sentry.forget()")
        for pause in (20, 100, 500):
            script("sentry.tour(arguments[0])", pause)
            self.app.wait(lambda: not script("return sentry.touring"), "the tour to end", seconds=240)
            if not (unseen := script("return sentry.unseen(arguments[0])", phrases)):
                break
        assert (unseen, self.faults()) == ([], [])
