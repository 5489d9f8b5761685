import os
import textwrap
from contextlib import ExitStack, closing

import pytest
from harness.app import App
from harness.mock import Mock


def pytest_sessionstart():
    assert os.geteuid() != 0, "These tests are about what an unprivileged user gets. Use tests/window/run."


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def launch(home):
    """Starts the app, with a fresh home unless given one."""
    with ExitStack() as apps:
        yield lambda *paths, **options: apps.enter_context(closing(App(*paths, **{"home": home, **options})))


@pytest.fixture
def project(tmp_path):
    """Makes a folder from file names and their contents."""

    def make(files, name="project"):
        folder = tmp_path / name
        folder.mkdir()
        for file, content in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(textwrap.dedent(content).lstrip())
        return folder

    return make


@pytest.fixture
def mock():
    with closing(Mock()) as server:
        yield server
