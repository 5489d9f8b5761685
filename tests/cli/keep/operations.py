"""Random file operations in the current folder. Arguments: a seed, how many, and whether modes may lock."""

import os
import random
import shutil
import sys

rng = random.Random(int(sys.argv[1]))
locks = sys.argv[3] == "locks"
NAMES = [b"a", b"b", b"c", b"d", b"-e f", b"caf\xe9", b"g\nh"]
os.umask(0o22)


def listing(folder):
    try:
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            yield path
            if is_folder(path):
                yield from listing(path)
    except OSError:
        pass


def is_folder(path):
    return os.path.isdir(path) and not os.path.islink(path)


def write(path, how):
    with open(path, how) as file:
        file.write(str(rng.randrange(100)) * rng.randrange(3))


def remove(path):
    shutil.rmtree(path) if is_folder(path) and is_open(path) else os.unlink(path)


def is_open(folder):
    return all(os.access(path, 7) for path in [folder, *listing(folder)] if is_folder(path))


def chmod(path):
    modes = [0o755, 0o700, 0o555, 0o775] if is_folder(path) else [0o644, 0o755, 0o600, 0o444]
    if not os.path.islink(path):
        os.chmod(path, rng.choice(modes + [0] * locks))


def flip(path):
    was_folder = is_folder(path)
    remove(path)
    if was_folder:
        write(path, "w")
    else:
        os.mkdir(path)
        write(os.path.join(path, b"a"), "w")


MAKING = {
    "create": lambda old, new: write(new, "w"),
    "mkdir": lambda old, new: os.mkdir(new),
    "symlink": lambda old, new: os.symlink(b"/".join(rng.sample(NAMES, rng.randint(1, 2))), new),
    "chmod": lambda old, new: chmod(old),
}
CHANGING = {
    "append": lambda old, new: write(old, "a"),
    "rewrite": lambda old, new: write(old, "w"),
    "remove": lambda old, new: remove(old),
    "rename": lambda old, new: os.rename(old, new),
    "flip": lambda old, new: flip(old),
    "remake": lambda old, new: (remove(old), os.mkdir(old)),
}
choices = [*MAKING, *CHANGING, "rename"] if locks else [*MAKING, "create", "create", "mkdir"]

for _ in range(int(sys.argv[2])):
    paths = list(listing(b"."))
    old = rng.choice(paths or [b"./a"])
    new = os.path.join(rng.choice([b".", *filter(is_folder, paths)]), rng.choice(NAMES))
    name = rng.choice(choices)
    try:
        (MAKING | CHANGING)[name](old, new)
        print(name, old, new)
    except OSError:
        print(name, old, new, "failed")
