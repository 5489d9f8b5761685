"""Ready's controls stay where they are while preflight, the outlook and the command's check arrive."""

from harness.app import panel

# Notes every place that each control has been in, from its first frame on.
WATCH = """
    window.places = new Map();
    const look = () => {
        const controls = "[role=switch], [data-mode], [aria-label=Options] summary, [data-profile], #command, footer button";
        for (const control of document.querySelectorAll(controls)) {
            if (!document.querySelector("[data-screen=ready]")) break;
            if (control.closest("details:not([open]) > div")) continue;
            const { x, y, width, height } = control.getBoundingClientRect();
            places.set(control, (places.get(control) ?? new Set()).add([x, y, width, height].join()));
        }
    };
    new MutationObserver(look).observe(document.body, { subtree: true, childList: true, characterData: true });
"""
MOVED = "return [...places].map(([control, seen]) => [control.textContent.trim(), seen.size > 1])"


def test_no_control_moves_by_itself(launch, project, home, mock):
    mock.become_registry(home)
    scripts = '{"scripts": {"postinstall": "true", "start": "true"}}'
    app = launch()
    app.session.script(WATCH)
    app.drop(project({"package.json": scripts, ".npmrc": "//a.test/:_authToken=not-a-real-token\n"}))
    app.sees(".npmrc", panel("Real hosts"))
    app.pick("online")
    app.sees("You are asked about every host.")
    app.set_command("no-such-tool")
    app.sees("no-such-tool", "[role=alert] .message")
    app.expert("Pretend to be root")
    app.sees("You have allowed")
    watched = dict(app.session.script(MOVED))
    assert len(watched) > 10 and [name for name, moved in watched.items() if moved] == []
