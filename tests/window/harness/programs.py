"""What the host says of the programs that a test has started."""

import subprocess


def processes(marker, field="pid"):
    """Asks the host about the Python programs that have `marker` as their argument."""
    listing = subprocess.run(["ps", "-ww", "-eo", f"{field}=,args="], capture_output=True, text=True, check=True)
    rows = [line.split() for line in listing.stdout.splitlines()]
    return [row[0] for row in rows if row[1].endswith("python3") and row[-1] == marker]


def has_ended(pid):
    return subprocess.run(["ps", "-o", "state=", "-p", pid], capture_output=True).stdout.strip() in (b"", b"Z")
