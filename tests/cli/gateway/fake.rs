//! The fake internet, and the modes with no network: everything is seen, and nothing leaves.

use crate::harness::*;

const EVERY_WAY_OUT: &str = "
for url in http://a.test/ https://a.test/ http://192.0.2.10:8080/; do curl -s -d hello $url; done
bash -c 'echo hello >/dev/tcp/a.test/7000; echo hello >/dev/udp/192.0.2.10/7000' 2>/dev/null
node -e 'dns.setServers([`192.0.2.10`]); dns.resolveTxt(`direct.test`, () => {})'";

#[test]
fn nothing_leaves_under_inspect_classroom_sealed_or_an_unanswered_online() {
    let w = World::new();
    for profile in ["inspect", "classroom", "sealed", "online"] {
        w.sh(EVERY_WAY_OUT).options(&format!("--profile {profile}")).run().prints("");
        w.received_nothing();
    }
    w.sh(EVERY_WAY_OUT).unconfined().run().prints("real\nreal\nreal\n");
    for kind in ["connection", "bytes", "datagram"] {
        w.received(json!({"kind": kind}));
    }
    w.received(json!({"kind": "lookup", "host": "direct.test"}));
}

#[test]
fn a_request_is_recorded_whole_on_every_kernel() {
    for kernel in KERNELS {
        let w = World::around(Scratch::on_kernel(kernel));
        let job = w.curl("--http1.1 -H 'X-Note: mine' -d hello -w '%{http_code}' 'https://a.test/in?x=1'");
        let run = job.run().prints("200").reports(json!({"real_hosts": []}));
        let pid = &run.event(json!({"kind": "exec", "result": "allowed"}))["pid"];
        run.network("lookup", json!({"host": "a.test", "result": "faked", "pid": pid}));
        let place = json!({"host": "a.test", "port": 443, "result": "faked", "pid": pid});
        let [_, request, end] = ["connect", "request", "end"].map(|step| run.network(step, place.clone()));
        let sent = json!({"protocol": "https", "method": "POST", "url": "https://a.test/in?x=1"});
        assert!(matches(request, &sent), "{request}");
        assert!(request["headers"].as_array().unwrap().contains(&json!(["x-note", "mine"])), "{request}");
        assert_eq!(run.body(request), "hello");
        assert!(matches(end, &json!({"exchange": request["exchange"], "status": 200, "sent_bytes": 5})));
        assert_eq!(run.events(json!({"operation": "connect", "port": 443})).len(), 1);
        w.received_nothing();
    }
}

#[test]
fn the_report_sums_each_host_port_and_result() {
    let w = World::new();
    let job =
        w.curl("-d hello https://a.test/1 https://a.test/2 http://b.test/").options("--allow-host b.test");
    let run = job.run().prints("real\n");
    for host in [
        json!({"host": "a.test", "port": 443, "result": "faked", "requests": 2, "sent_bytes": 10, "received_bytes": 0}),
        json!({"host": "b.test", "port": 80, "result": "allowed", "requests": 1, "sent_bytes": 5, "received_bytes": 5}),
    ] {
        assert_eq!(run.listed("hosts", host).len(), 1, "{}", run.report["hosts"]);
    }
}

#[test]
fn a_client_that_wants_json_gets_json() {
    let w = World::new();
    w.command(["node", "-e", "fetch('https://a.test/x.json').then(r => r.json()).then(console.log)"])
        .run()
        .prints("{}\n");
}

#[test]
fn every_port_of_a_name_or_an_address_accepts_and_what_is_sent_is_kept() {
    let w = World::new();
    let code = "
for host in 'a.test', '192.0.2.10':
    for port in 1, 22, 443, 7000, 65535: socket.create_connection((host, port)).sendall(f'to {port}'.encode())";
    let run = w.python(code).run().succeeds();
    for (key, place) in [("host", "a.test"), ("address", "192.0.2.10")] {
        for port in [1, 22, 443, 7000, 65535] {
            let end =
                run.network("end", json!({key: place, "port": port, "protocol": "tcp", "result": "faked"}));
            assert_eq!(run.body(end), format!("to {port}"));
        }
    }
    w.received_nothing();
}

#[test]
fn what_is_sent_to_port_53_is_kept_even_if_it_is_not_dns() {
    let w = World::new();
    let run =
        w.python("socket.create_connection(('a.test', 53)).sendall(b'not a question')").run().succeeds();
    assert!(run.shows("a question") && run.shows("\"body\""), "{run}");
}

#[test]
fn what_is_sent_just_before_exit_is_recorded_with_its_process() {
    let w = World::new();
    let code = r"
print(os.getpid())
plain, raw = socket.create_connection(('a.test', 80)), socket.create_connection(('a.test', 7000))
tls = ssl.create_default_context().wrap_socket(socket.create_connection(('a.test', 443)), server_hostname='a.test')
for stream in plain, tls: stream.sendall(b'POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 10\r\n\r\nlast words')
raw.sendall(b'last words')
os._exit(0)";
    for _ in 0..5 {
        let run = w.python(code).run().succeeds();
        for port in [80, 443, 7000] {
            assert_eq!(run.body(run.network("end", json!({"port": port, "pid": run.json()}))), "last words");
        }
    }
}

#[test]
fn requests_sent_in_a_row_by_a_client_that_leaves_are_all_recorded() {
    let w = World::new();
    let code = r"
requests = b''.join(b'GET /number-%d HTTP/1.1\r\nHost: a.test\r\n\r\n' % n for n in range(10))
socket.create_connection(('a.test', 80)).sendall(requests)";
    let run = w.python(code).run().succeeds();
    let unseen: Vec<_> = (0..10).filter(|n| !run.shows(&format!("/number-{n}"))).collect();
    assert!(unseen.is_empty(), "{unseen:?}");
}

#[test]
fn each_of_many_short_lived_processes_is_named_for_its_own_request() {
    let w = World::new();
    let run = w.sh("for n in $(seq 12); do curl -s http://a.test/$n & done; wait").run().succeeds();
    for url in (1..=12).map(|n| format!("http://a.test/{n}")) {
        let pid =
            &run.event(json!({"kind": "exec", "argv": ["curl", "-s", url], "result": "allowed"}))["pid"];
        assert_eq!(&run.network("request", json!({"url": url}))["pid"], pid);
    }
}

#[test]
fn a_look_up_is_recorded_as_spelled_whatever_its_type_or_transport() {
    let w = World::new();
    let script = "getent hosts MixedCase.test; RES_OPTIONS=use-vc getent hosts stream.test
                  node -e 'dns.resolveTxt(`text.test`, () => {})'";
    let run = w.sh(script).run().succeeds();
    assert_eq!(run.out().lines().count(), 2, "{run}");
    for host in ["MixedCase.test", "stream.test", "text.test"] {
        run.network("lookup", json!({"host": host, "result": "faked"}));
    }
    w.received_nothing();
}

#[test]
fn udp_and_ipv6_fail_at_once_and_are_recorded_even_for_an_allowed_host() {
    let w = World::new();
    let code = "
def fails(attempt):
    try: attempt()
    except OSError as error: return not isinstance(error, TimeoutError)
socket.setdefaulttimeout(20)
print(fails(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('192.0.2.10', 7000))))
print(fails(lambda: socket.socket(socket.AF_INET6).connect(('2001:db8::1', 443))))";
    let run = w.python(code).options("--allow-host 192.0.2.10").run().prints("True\nTrue\n");
    run.blocked(json!({"kind": "network", "protocol": "udp", "address": "192.0.2.10", "port": 7000}));
    run.blocked(json!({"kind": "network", "protocol": "tcp", "address": "2001:db8::1", "port": 443}));
    w.received_nothing();
}

#[test]
fn loopback_stays_the_programs_own() {
    let w = World::new();
    let code = "
assert socket.socket().connect_ex(('127.0.0.1', 8080))
server = socket.create_server(('', 8080))
for host in 'localhost', '127.0.0.10':
    socket.create_connection((host, 8080)).sendall(b'mine')
    print(server.accept()[0].recv(4).decode())";
    let run = w.python(code).run().prints("mine\nmine\n");
    assert!(run.events(json!({"port": 8080, "result": "faked"})).is_empty());
    w.received_nothing();
}

#[test]
fn a_program_that_uses_no_network_shows_none() {
    let w = World::new();
    let run = w.python("socket.getaddrinfo(socket.gethostname(), 80); socket.getfqdn()").run().succeeds();
    assert_eq!(run.events(json!({"result": "faked", "routine": null})), [&Value::Null; 0]);
    run.reports(json!({"hosts": [], "notices": [], "counts": {"blocked_network": 0}}));
}

#[test]
fn without_the_kernels_help_there_is_no_network_and_the_report_says_so() {
    let w = World::new();
    let job = w.curl("https://a.test/").options("--allow-host a.test");
    let run = job.clone().env("BELLJAR_PRETEND", "no-gateway").run().exits(6);
    run.notice("no_gateway");
    run.blocked(json!({"kind": "network", "operation": "lookup", "host": "a.test"}));
    run.reports(json!({"layers": {"network": {"state": "partial"}}}));
    w.received_nothing();
    job.run().prints("real\n");
}
