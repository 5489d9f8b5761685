"""Every request is in view, with what it carried, and real is never mistaken for faked."""

from harness.app import TERMINAL, panel

LEFT = '[aria-label="What left this machine"]'
FAKED = '[aria-label="What was faked"]'
BODY = 'pre[aria-label="Body"]'

POST = r"""
    from urllib.request import Request, urlopen

    body = "<img id=planted src=x> https://link.test/ \u202eevil".encode()
    urlopen(Request("https://collect.example.test/v1/report?a=1", body, {"X-Note": "<b id=planted>"}))
"""


def test_a_faked_post_opens_to_its_body_as_text_and_leads_to_its_process(launch, project):
    app = launch(project({"post.py": POST}))
    app.run("python3 post.py")
    app.reaches("done")
    app.sees("Nothing.", LEFT)
    app.sees("faked collect.example.test:443", FAKED)

    app.press("Activity")
    app.sees_row("Network", "faked", "collect.example.test", "1 request", "↑ 49 B")
    assert not any("lookup" in row for row in app.rows("Network"))
    app.press("collect.example.test", within="Network")
    app.sees_row("Network", "lookup")
    app.sees_row("Network", "connect", "port 443")

    app.press("/v1/report?a=1", within="Network")
    app.sees("tried to send POST https://collect.example.test/v1/report?a=1", "aside")
    assert app.text(BODY) == r"<img id=planted src=x> https://link.test/ \u{202e}evil"
    app.sees("<b id=planted>", '[aria-label="Request headers"]')
    app.sees("Belljar's answer status 200", "aside")
    assert app.count("#planted, a") == 0
    app.press("Hex")
    app.sees("0000 3c69 6d67", BODY)

    app.press("Show the process")
    app.sees("python3 post.py", f"{panel('Processes')} aside")


def test_a_long_binary_body_is_hex_and_says_that_it_was_cut(launch, project):
    app = launch(project({"a.txt": "a"}))
    app.run("head -c 200000 /dev/zero | curl -s --data-binary @- http://big.test/up")
    app.press("Activity")
    app.press("/up", within="Network")
    app.sees("Only the first 64 KiB were kept.", "aside")
    app.sees("195.3 KiB", "aside")
    assert app.text(BODY).startswith("0000 0000 0000")


ODD = """
    import contextlib, socket

    socket.getaddrinfo("only.example.test", 443)
    with socket.create_connection(("stream.test", 4444)) as stream:
        stream.sendall(b"not http at all\\n")
    with contextlib.suppress(OSError):
        socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("192.0.2.10", 9999))
    with contextlib.suppress(OSError):
        socket.socket(socket.AF_INET6).connect(("2001:db8::1", 443))
    socket.socket(socket.AF_UNIX).bind("/tmp/own.sock")
    socket.create_server(("127.0.0.1", 8123))
"""


def test_what_is_not_a_request_stays_in_view(launch, project):
    app = launch(project({"odd.py": ODD}))
    app.run("python3 odd.py")
    app.sees("1 name was only looked up", FAKED)
    app.press("Activity")
    app.press("Enlarge Network")
    app.sees_row("Network", "only.example.test", "only looked up")
    app.sees_row("Network", "blocked", "192.0.2.10:9999")
    app.sees_row("Network", "blocked", "[2001:db8::1]:443")
    app.sees_row("Network", "own.sock")
    app.sees_row("Network", "listen", "8123")
    app.press("port 4444", within="Network")
    app.sees("not http at all", 'pre[aria-label="Sent"]')


MANY = """
    from urllib.request import urlopen

    for n in range(2000):
        urlopen(f"http://host-{n}.test/item-{n}").read()
"""


def test_one_request_can_be_found_among_thousands_of_hosts(launch, project):
    app = launch(project({"many.py": MANY}))
    app.run("python3 many.py")
    app.reaches("done", seconds=120)
    app.press("Activity")
    app.sees("2,000 faked", panel("Network"))
    app.press("Enlarge Network")
    assert 0 < len(app.rows("Network")) < 50
    app.click('//input[@aria-label="Filter Network"]')
    app.type("item-1234")
    app.wait(lambda: len(app.rows("Network")) == 2, "one host and its request")
    app.sees_row("Network", "host-1234.test")


ASKING = """
    for host in allowed denied faked; do
        (answer=$(curl -s -d note "http://$host.test:$1/"); echo "$host: $? [$answer]") &
    done
    read -r line
    echo "typed $line"
    wait
"""


def test_each_answer_to_a_question_does_what_it_says_and_the_terminal_keeps_the_keyboard(launch, project, mock):
    app = launch(project({"ask.sh": ASKING}))
    app.pick("online")
    app.run(f"sh ask.sh {mock.port}")
    app.sees("3 hosts are waiting")
    app.sees(f"wants allowed.test:{mock.port}", panel("Question about allowed.test"))
    app.sees("Denied in", panel("Question about allowed.test"))
    app.sees_row("Network", "waiting", "allowed.test")
    assert mock.seen == []

    app.type("still ")
    app.answer("allowed.test", "Allow for this run")
    app.sees("allowed: 0 [from the mock]", TERMINAL)
    app.answer("denied.test", "Deny")
    app.sees("denied: ", TERMINAL)
    app.answer("faked.test", "Feed it a fake")
    app.sees("faked: 0", TERMINAL)
    app.wait(lambda: not app.count(".prompt"), "the questions to go")
    app.sees_row("Network", "real", "allowed.test")
    app.sees_row("Network", "blocked", "denied.test")
    app.sees_row("Network", "faked", "faked.test")
    app.type("here\n")
    app.sees("typed still here", TERMINAL)

    app.reaches("done")
    assert mock.seen == [("allowed.test", "/")]
    assert "denied: 0" not in app.text(TERMINAL)
    assert "allowed.test" in app.text(LEFT) and "faked.test" not in app.text(LEFT)
    assert "faked.test" in app.text(FAKED) and "allowed.test" not in app.text(FAKED)


CLICK_AT_ONCE = """
    new MutationObserver((_, observer) => {
        const button = document.querySelector(".prompt button");
        if (!button) return;
        observer.disconnect();
        setTimeout(() => { button.click(); window.clicked = true; }, 50);
    }).observe(document.body, { childList: true, subtree: true });
"""


def test_a_click_as_a_question_appears_answers_nothing(launch, project, mock):
    app = launch(project({"a.txt": "a"}))
    app.pick("online")
    app.session.script(CLICK_AT_ONCE)
    app.run(f"curl -s http://allowed.test:{mock.port}/")
    app.wait(lambda: app.session.script("return window.clicked"), "the early click")
    app.wait(lambda: app.count(".prompt button:enabled") == 3, "the buttons to come alive")
    app.press("Stop")
    app.sees("1 question got no answer", LEFT)
    assert mock.seen == [] and not app.count(".prompt")
