//! Whatever the program sends, the gateway stays within its caps and goes on serving.

use crate::harness::*;

const PRELUDE: &str = r"
import contextlib, random, resource, sys, urllib.request
random.seed(1)
socket.setdefaulttimeout(30 * SLOWNESS)
os.environ['RES_OPTIONS'] = f'timeout:{5 * SLOWNESS}'
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
def connect(port, host='b.test'): return socket.create_connection((host, port))
def send(port, data, host='b.test'):
    with contextlib.suppress(OSError), connect(port, host) as s:
        s.sendall(data); s.shutdown(socket.SHUT_WR)
        while s.recv(9999): pass
def query(*labels): return b'\0\1\1\0\0\1\0\0\0\0\0\0' + b''.join(bytes([len(l)]) + l for l in labels) + b'\0\0\1\0\1'
def udp(data): socket.socket(type=socket.SOCK_DGRAM).sendto(data, ('192.0.2.10', 53))
";

/// A place can take a moment to come free after a flood.
const AFTERWARDS: &str = "
while True:
    with contextlib.suppress(OSError): print(urllib.request.urlopen('https://a.test/after').read().decode()); break
sys.stdin.readline()";

/// Runs `code`, after which a real request must work, be the only one to arrive, and find Belljar small.
#[track_caller]
fn survives(code: &str) -> Finished {
    let w = World::new();
    let job = w
        .python(&format!("SLOWNESS = {}{PRELUDE}{code}{AFTERWARDS}", slowness()))
        .options(&format!("--allow-host a.test --timeout {}", 55 * slowness()));
    let mut running = job.bounded().start();
    running.await_output("real\n");
    let tree = running.await_processes(1, "python3");
    let peak = tree.iter().filter(|process| process.name == "belljar").map(Process::peak_mebibytes).max();
    assert!(peak.unwrap() < 150, "Belljar grew to {peak:?} MiB");
    running.send("\n");
    let run = running.finish().succeeds();
    assert_eq!(w.requests(), ["GET a.test/after"]);
    assert!(w.arrivals(json!({"kind": "lookup"})).iter().all(|lookup| lookup["host"] == "a.test"));
    run
}

#[test]
fn malformed_dns_is_recorded() {
    let run = survives(
        r"
good = query(b'b', b'test')
for data in [b'', b'plain words', good[:12] + b'\xc0\x0c\0\1\0\1', good[:4] + b'\xff' * 8, bytes(9000)]: udp(data)
for length in range(len(good)): udp(good[:length]); send(53, bytes([0, length]) + good)
for _ in range(50): udp(random.randbytes(60))",
    );
    assert!(run.shows("plain words"));
}

#[test]
fn malformed_tls_is_recorded() {
    let run = survives(
        r"
for host in 'a.test', 'b.test':
    for data in b'\x16', b'\x16\3\1\xff\xff', b'\x16\3\1\0\5words', b'\x16\3\1\1\0' + random.randbytes(256):
        send(443, data, host)",
    );
    assert_eq!(run.events(json!({"operation": "end", "port": 443, "protocol": "tcp"})).len(), 8);
}

#[test]
fn malformed_http_is_recorded_and_not_forwarded() {
    let run = survives(
        r"
for host in 'a.test', 'b.test':
    for data in [
        b'GET /no-version\r\n\r\n', b'GET /bad-header HTTP/1.1\r\n\0: x\r\n\r\n', b'GET /cut-short HTTP/1.1\r\nHo',
        b'POST /two-lengths HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nxx',
        b'GET /endless-head HTTP/1.1\r\nX: ' + b'x' * 1000000,
        b'POST /bad-chunk HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n',
        b'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n' + random.randbytes(200),
    ]: send(80, data, host)",
    );
    for path in ["no-version", "bad-header", "cut-short", "two-lengths", "endless-head", "bad-chunk"] {
        assert!(run.shows(path), "{path}");
    }
}

#[test]
fn odd_names_are_recorded_and_never_reach_the_terminal_or_a_name_server() {
    let run = survives(
        r"
for labels in [(b'\x1b[2Jclear', b'test'), (b'a.test',), (b'a', b'test\0', b'test'), (b'\xff\n', b'test'), (b'*', b'test'), (b'x' * 63,) * 3]:
    s = socket.socket(type=socket.SOCK_DGRAM); s.sendto(query(*labels), ('192.0.2.10', 53))
    send(80, b'GET / HTTP/1.0\r\n\r\n', socket.inet_ntoa(s.recv(999)[-4:]))",
    );
    assert!(run.shows("clear") && !run.stderr.contains('\x1b'), "{run}");
    assert_eq!(run.events(json!({"operation": "request", "port": 80, "result": "faked"})).len(), 6);
}

#[test]
fn of_a_huge_body_or_stream_the_start_is_kept_and_all_is_counted() {
    let run = survives(
        r"
for port, head in (80, b'POST / HTTP/1.1\r\nHost: b.test\r\nContent-Length: 999999999999\r\n\r\n'), (7000, b''):
    with connect(port) as s:
        s.sendall(head)
        for byte in b'x' + b'\xff' * 199: s.sendall(bytes([byte]) * 1000000)",
    );
    for port in [80, 7000] {
        let end = run.network("end", json!({"port": port, "sent_bytes": 200_000_000}));
        assert_eq!(run.body(end).len(), 65536);
    }
}

#[test]
fn clients_that_stall_hold_up_neither_others_nor_the_end() {
    survives(
        r"
held = []
for start in b'', b'GE', b'GET / HTTP/1.1\r\n', b'\x16\3\1', b'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nx':
    for _ in range(60): held.append(connect(80)); held[-1].sendall(start)",
    );
}

#[test]
fn connections_past_the_cap_are_refused_and_recorded() {
    let run = survives(
        r"
address, held = socket.gethostbyname('b.test'), []
for _ in range(2000):
    with contextlib.suppress(ConnectionError): held.append(connect(7000, address))
with contextlib.suppress(ConnectionError): connect(7001, address).recv(1)
for s in held: s.close()",
    );
    let count = |result| run.events(json!({"operation": "connect", "port": 7000, "result": result})).len();
    assert_eq!((count("faked"), count("blocked")), (512, 1488));
    assert!(run.report["doubts"].to_string().contains("at most 512 connections"), "{run}");
}

#[test]
fn thousands_of_names_and_requests_are_all_recorded() {
    let run = survives(
        r"
for n in range(2000):
    with connect(80, f'host-{n}.test') as s: s.sendall(b'GET / HTTP/1.0\r\n\r\n'); assert s.recv(999)",
    );
    assert_eq!(run.events(json!({"operation": "request", "result": "faked"})).len(), 2000);
}

#[test]
fn the_time_limit_ends_an_endless_upload() {
    let w = World::new();
    let job = w.curl("-T - https://a.test/ </dev/zero").options(&format!("--timeout {}", 2 * slowness()));
    let run = job.bounded().run().exits(124);
    run.network("end", json!({"host": "a.test", "result": "faked"}));
}
