#!/usr/bin/env python3
"""Prints the licences of the third-party code in Belljar's two programs, or fails if one is not known.

It needs cargo, and a build of the window's page: npm --prefix ui run build
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ["--package=belljar", "--package=belljar-app"]
LICENCE_FILE = re.compile(r"(\w+-)?(un)?(licen[cs]e|copying|copyright|notice)(?!.*\.(rs|spdx)$)", re.IGNORECASE)
# No crate is under this licence, so deny.toml does not list it.
FONT_LICENCE = "OFL-1.1"
# These npm packages have a licence file, but their manifests do not name the licence.
UNDECLARED_LICENCES = {"runed": "MIT", "svelte-toolbelt": "MIT"}
RULE = "=" * 79
HEADING = """Third-party notices for Belljar

Belljar's programs contain the packages below. Each part of this file is one licence text, after the packages that it
comes from. The source of each package, which Belljar uses unchanged, is published under its name and version in the
public registry for Rust crates or npm packages. System libraries, such as WebKitGTK, are not part of Belljar.
"""


@dataclass
class Package:
    name: str
    version: str
    # An SPDX expression.
    licence: str
    texts: list[str]


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()


def allowed_licences() -> set[str]:
    # Not tomllib, since packages are built on the oldest system that they serve, whose Python may lack it.
    listed = read(ROOT / "deny.toml").split("\nallow = [")[1].split("\n]")[0]
    return {FONT_LICENCE, *re.findall(r'^ *"(.+)",', listed, re.MULTILINE)}


def is_satisfied(expression: str, allowed: set[str]) -> bool:
    """Whether an SPDX expression can be met with the allowed licences alone. Old crates write OR as a slash."""
    if group := re.search(r"\(([^()]*)\)", expression):
        value = "yes" if is_satisfied(group[1], allowed) else "no"
        return is_satisfied(expression.replace(group[0], value), allowed | {"yes"})
    choices = re.split(" OR |/", expression)
    return any(all(licence.strip() in allowed for licence in choice.split(" AND ")) for choice in choices)


def mit_text(holders: str) -> str:
    return read(ROOT / "LICENSE-MIT").replace("the Belljar contributors", holders)


def licence_texts(folder: Path, features: list[str]) -> list[str]:
    """A crate's licence files, with those of the code that it bundles."""
    files = [path for path in sorted(folder.rglob("*")) if LICENCE_FILE.match(path.name) and path.is_file()]
    if "vendored" not in features:
        # Without that feature, such a crate links the system's library and not its own copy.
        files = [path for path in files if not path.is_relative_to(folder / "vendor")]
    return [read(path) for path in files]


def sqlite(folder: Path) -> Package:
    """SQLite has no licence file. Its authors disclaim copyright at the top of its header."""
    header = read(folder / "sqlite3/sqlite3.h")
    [version] = re.findall(r'#define SQLITE_VERSION +"(.+)"', header)
    [blessing] = re.findall(r"The author disclaims copyright.*?than you give\.", header, re.DOTALL)[:1]
    return Package("SQLite", version, "blessing", [re.sub(r"(?m)^\*\* ?", "", blessing)])


def crates() -> list[Package]:
    # The metadata's own graph also has what only tests, macros and build scripts use, so cargo tree says what is linked.
    tree = output_of(
        "cargo", "tree", "--locked", *PROGRAMS, "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}|{f}|"
    )
    rows = [line.split("|") for line in tree.splitlines() if line]
    linked = {tuple(row[0].split()[:2]): row[1].split(",") for row in rows}
    metadata = output_of("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple")
    packages = []
    texts_of_repository: dict[tuple[str, str], list[str]] = {}
    without_files = []
    for crate in json.loads(metadata)["packages"]:
        features = linked.pop((crate["name"], f"v{crate['version']}"), None)
        if features is None or crate["source"] is None:
            continue
        folder = Path(crate["manifest_path"]).parent
        package = Package(crate["name"], crate["version"], crate["license"] or "", licence_texts(folder, features))
        packages.append(package)
        if not package.texts:
            without_files.append((package, crate))
        elif crate["repository"]:
            texts_of_repository[crate["repository"], package.licence] = package.texts
        if package.name == "libsqlite3-sys":
            packages.append(sqlite(folder))
    if linked:
        sys.exit(f"cargo metadata does not describe these linked crates: {sorted(linked)}")

    # Some crates are published without the licence file that lies at the top of their repository.
    for package, crate in without_files:
        package.texts = texts_of_repository.get((crate["repository"], package.licence), [])
        if not package.texts and is_satisfied(package.licence, {"MIT"}):
            package.texts = [mit_text(", ".join(crate["authors"]) or f"the authors of {package.name}")]
    return packages


def standard_library() -> Package:
    version = output_of("rustc", "--version").split()[1]
    text = mit_text("The Rust Project Contributors")
    return Package("The Rust standard library", version, "MIT OR Apache-2.0", [text])


def npm_packages() -> list[Package]:
    listing = ROOT / "ui/dist/licenses.json"
    if not listing.is_file():
        sys.exit(f"{listing} is missing. Build the page first: npm --prefix ui run build")
    return [
        Package(
            item["name"],
            item["version"],
            item.get("identifier", UNDECLARED_LICENCES.get(item["name"], "")),
            [item["text"]] if item.get("text") else [],
        )
        for item in json.loads(read(listing))
    ]


def notices(packages: list[Package]) -> str:
    """Gives each different text once, after the packages that have it."""
    allowed = allowed_licences() | {"blessing"}
    problems = []
    owners: dict[str, list[str]] = defaultdict(list)
    for package in packages:
        label = f"{package.name} {package.version} ({package.licence or 'no licence'})"
        if not is_satisfied(package.licence, allowed):
            problems.append(f"{label}: deny.toml does not allow this. Review the licence, or remove the package.")
        elif not package.texts:
            problems.append(f"{label}: it has no licence text. Use a release that has one.")
        for text in dict.fromkeys(package.texts):
            owners[text].append(label)
    if problems:
        sys.exit("\n".join(["Could not write the third-party notices.", *problems]))
    return "\n".join([HEADING, *("\n".join([RULE, *labels, RULE, "", text, ""]) for text, labels in owners.items())])


if __name__ == "__main__":
    sys.stdout.buffer.write(notices([*npm_packages(), standard_library(), *crates()]).encode())
