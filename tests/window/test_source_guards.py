"""The source view reads what was opened or run, and nothing else."""

import json
import os
import subprocess

from harness.app import SCRATCH, TERMINAL

CANARY = "canary-6f1d"
SCRIPT = """
    import os, subprocess, sys
    open("edited.txt", "w").write("later")
    os.remove("gone.txt")
    os.symlink(sys.argv[1], "/tmp/door")
    os.mkfifo("/tmp/pipe")
    open("/tmp/job.py", "w").write("open('/etc/hostname-of-job', 'w')")
    subprocess.run([sys.executable, "/tmp/job.py"], stderr=subprocess.DEVNULL)
    os.remove("/tmp/job.py")
    open("added.txt", "w").write("added")
    print("ready")
    input()
"""


class Reader:
    """Asks about one subject, as a page that was taken over could."""

    def __init__(self, app, **subject):
        self.app, self.subject = app, subject

    def ask(self, command, **arguments):
        answer = self.app.invoke(command, subject=self.subject, **arguments)
        assert CANARY not in json.dumps(answer)
        return answer

    def read(self, path):
        return self.ask("read_source", file={"path": str(path)})

    def list(self, folder):
        return self.ask("list_folder", folder=str(folder), offset=0)

    def names(self, folder=""):
        return [entry["name"] for entry in self.list(folder)["entries"]]

    def files_with(self, query):
        return [match["file"] for match in self.ask("search_source", query=query)["matches"]]


def is_refused(answer):
    return "remedy" in answer


def test_the_page_cannot_read_beyond_an_opened_folder_or_script(launch, project):
    outside = project({"secret": f"needle {CANARY}", "lone.py": "print('needle')"}, name="outside")
    folder = project({"sub/own.py": "print('needle')"})
    (folder / "link").symlink_to(outside / "secret")
    (folder / "door").symlink_to(outside)
    (folder / os.fsdecode(b"caf\xe9")).write_text("odd name")
    os.mkfifo(folder / "pipe")
    app = launch(folder, outside / "lone.py")
    whole, lone = (Reader(app, id=number, include_folder=False) for number in (0, 1))
    for reader, name in [(whole, "project"), (lone, "lone.py")]:
        app.press(name, within="Open now")
        app.wait(lambda reader=reader: not is_refused(reader.list("")), f"{name} to be open")

    assert whole.names() == ["sub", r"caf\xe9", "door", "link", "pipe"]
    assert [whole.read(path)["text"] for path in ["sub/own.py", r"caf\xe9"]] == ["print('needle')", "odd name"]
    assert whole.read("link")["link_target"] == str(outside / "secret")
    for path in ["../outside/secret", "sub/../../outside/secret", outside / "secret", "door/secret", "pipe"]:
        assert is_refused(whole.read(path)), path
    for path in ["..", outside, "door", "/"]:
        assert is_refused(whole.list(path)), path
    assert whole.files_with("NEEDLE") == ["sub/own.py"]

    assert lone.names() == lone.files_with("needle") == ["lone.py"]
    assert is_refused(lone.read("secret"))
    with_folder = {"id": 1, "include_folder": True}
    assert CANARY in app.invoke("read_source", subject=with_folder, file={"path": "secret"})["text"]
    assert is_refused(Reader(app, id=2, include_folder=True).list(""))


def test_a_run_shows_its_own_files_as_they_ran_and_no_others(launch, project, home):
    outside = project({"secret": CANARY}, name="outside")
    folder = project({"main.py": SCRIPT, "edited.txt": "at first", "gone.txt": "was here"})
    app = launch(folder)
    app.run(f"python3 main.py {outside}")
    app.sees("ready", TERMINAL)
    (stored,) = home.glob(".local/share/belljar/runs/*/run.db")
    run = Reader(app, run=stored.parent.name)

    def check(reader):
        assert reader.names() == ["added.txt", "edited.txt", "gone.txt", "main.py"]
        for path, text, note in [
            ("edited.txt", "at first", "at the start"),
            ("gone.txt", "was here", "deleted"),
            ("added.txt", "added", "The run"),
            ("/tmp/job.py", "hostname-of-job", "the text that ran"),
        ]:
            document = reader.read(path)
            assert text in document["text"] and note in document["note"], document
        assert reader.read("main.py")["note"] is None and reader.files_with("at first") == ["edited.txt"]
        assert "system's files" in reader.read("/etc/passwd")["message"]
        for path in ["/tmp/door/secret", "/tmp/pipe", "../run.db", "~/../run.db", outside / "secret"]:
            assert is_refused(reader.read(path)), path
        (copy,) = (stored.parent / "dropped").iterdir()
        assert "hostname-of-job" in reader.ask("read_source", file={"dropped": copy.name})["text"]
        for path in ["../run.db", f"../dropped/{copy.name}", str(outside / "secret")]:
            assert is_refused(reader.ask("read_source", file={"dropped": path})), path
        (line,) = app.invoke("line_events", run=stored.parent.name, file="/tmp/job.py")
        assert (line["line"], line["events"][0]["event"]["path"]) == (1, "/etc/hostname-of-job")

    app.wait(lambda: not is_refused(run.read("/tmp/job.py")), "the dropped file to be recorded")
    check(run)
    assert "it is a decoy" in run.read("~/.aws/credentials")["message"]
    app.type("\n")
    app.reaches("done")
    (folder / "main.py").write_text(CANARY)
    check(run)
    assert "aws_access_key_id" in run.read("~/.aws/credentials")["text"]
    for name in [f"../runs/{stored.parent.name}", str(stored.parent), ""]:
        assert is_refused(Reader(app, run=name).list("")), name

    # A run that goes on from that one has a copy of its files, where the first had an overlay.
    report = home / "report.json"
    line = [SCRATCH / "belljar", "run", "--quiet", "--report", report, "--from", stored.parent.name]
    environment = {**os.environ, "HOME": str(home)}
    subprocess.run([*line, "--", "cp", "main.py", "edited.txt"], env=environment, stdin=subprocess.DEVNULL, check=True)
    later = Reader(app, run=json.loads(report.read_text())["id"])
    assert later.names() == ["added.txt", "edited.txt", "main.py"]
    assert later.read("edited.txt")["text"] == "later" and "An earlier run" in later.read("added.txt")["note"]
    assert "mkfifo" in later.read("main.py")["text"]
