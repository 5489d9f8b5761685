"""Runs an installed tool on the project: `run_tool.py MODULE ARGUMENT...`.

Under `python -m`, a file of the project's with the tool's name would take its place.
"""

import importlib
import os
import runpy
import sys


def main() -> None:
    del sys.argv[0], sys.path[0]
    name = sys.argv[0]
    importlib.import_module(name)
    folders = [os.path.abspath(folder) for folder in (".", "src")]
    sys.path[:0] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), *folders]))
    runpy.run_module(name, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
