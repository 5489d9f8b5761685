"""Python imports this as `sitecustomize`. It starts the hook, and gives way to the module that it displaced.

Python 2 reads this file too.
"""

import os
import sys

FOLDER = os.path.dirname(__file__)
later = sys.path[sys.path.index(FOLDER) + 1 :]
sys.path.remove(FOLDER)
sys.path_importer_cache.pop(FOLDER, None)

if hasattr(sys, "addaudithook"):
    exec(globals()["__loader__"].get_data(FOLDER + "/python_start.py"), {})  # noqa: S102

if getattr(sys.modules.get(__name__), "__file__", None) == __file__:
    # If there is no other, the ImportError is the one that Python expects.
    itself = sys.modules.pop(__name__)
    __import__(__name__)
else:
    # An earlier module of this name has loaded this one, and must not be loaded again.
    displaced = sys.modules["_frozen_importlib_external"].PathFinder.find_spec(__name__, later)
    if displaced and displaced.loader:
        displaced.loader.exec_module(sys.modules["_frozen_importlib"].module_from_spec(displaced))
