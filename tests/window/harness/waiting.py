"""Waiting for a condition, never for a length of time."""

import time

PATIENCE = 45


def until(condition, what, seconds=PATIENCE):
    """Returns the first true value of `condition()`. `what` is a text, or makes one, for the failure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {seconds} s for {what() if callable(what) else what}")
        time.sleep(0.05)
    return value
