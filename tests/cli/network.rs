//! With no network, attempts are seen and go nowhere. Every test here runs offline, on names and addresses
//! that are reserved for tests.

use crate::harness::*;

const NO_NETWORK: &str = "--profile classroom";

/// Runs Python with `socket` imported, and prints its pid.
fn probe(s: &Scratch, code: &str) -> Finished {
    let code = format!("import contextlib, os, socket\n{code}\nprint(os.getpid())");
    s.python(&code).options(NO_NETWORK).offline().run().succeeds()
}

#[test]
fn a_connection_to_the_outside_is_blocked_and_recorded() {
    on_every_kernel(|s| {
        let code = "
assert socket.socket().connect_ex(('192.0.2.1', 443))
assert socket.socket(socket.AF_INET6).connect_ex(('2001:db8::1', 8443))";
        let run = probe(s, code);
        for (address, port) in [("192.0.2.1", 443), ("2001:db8::1", 8443)] {
            run.blocked(json!({
                "kind": "network", "operation": "connect", "protocol": "tcp",
                "address": address, "port": port, "pid": run.json(), "routine": null,
            }));
        }
        run.reports(json!({"counts": {"blocked_network": 2}}));
    });
}

#[test]
fn a_datagram_to_the_outside_is_blocked_and_recorded() {
    let code = "
udp = socket.socket(type=socket.SOCK_DGRAM)
with contextlib.suppress(OSError): udp.sendto(b'x', ('192.0.2.1', 1001))
with contextlib.suppress(OSError): udp.sendmsg([b'x'], [], 0, ('192.0.2.1', 1002))";
    let run = probe(&Scratch::new(), code);
    for port in [1001, 1002] {
        run.blocked(json!({
            "kind": "network", "operation": "send", "protocol": "udp",
            "address": "192.0.2.1", "port": port, "pid": run.json(),
        }));
    }
}

#[test]
fn a_server_and_a_client_on_loopback_are_allowed_and_recorded() {
    let code =
        "server = socket.create_server(('127.0.0.1', 8123)); socket.create_connection(('127.0.0.1', 8123))";
    let run = probe(&Scratch::new(), code);
    for operation in ["bind", "listen", "connect"] {
        run.event(json!({
            "kind": "network", "operation": operation, "protocol": "tcp",
            "address": "127.0.0.1", "port": 8123, "pid": run.json(), "result": "allowed",
        }));
    }
    run.reports(json!({"counts": {"blocked_network": 0}}));
}

#[test]
fn unix_sockets_are_recorded_by_path_or_abstract_name() {
    let code = r"
for address in '/tmp/socket', '\0name':
    server = socket.socket(socket.AF_UNIX)
    server.bind(address); server.listen()
    socket.socket(socket.AF_UNIX).connect(address)";
    let run = probe(&Scratch::new(), code);
    for address in ["/tmp/socket", "@name"] {
        for operation in ["bind", "listen", "connect"] {
            run.event(json!({
                "kind": "network", "operation": operation, "protocol": "unix",
                "address": address, "port": 0, "result": "allowed",
            }));
        }
    }
}

#[test]
fn a_look_up_is_recorded_with_its_host_and_the_process_that_asked() {
    on_every_kernel(|s| {
        let script = "getent hosts first.test; getent ahosts second.test; true";
        let run = s.sh(script).options(NO_NETWORK).offline().run().prints("");
        for (database, host) in [("hosts", "first.test"), ("ahosts", "second.test")] {
            let pid = &run.event(json!({"kind": "exec", "argv": ["getent", database, host]}))["pid"];
            run.blocked(json!({"kind": "network", "operation": "lookup", "host": host, "pid": pid}));
        }
    });
}

#[test]
fn the_hosts_that_curl_and_node_want_are_recorded() {
    let s = Scratch::new();
    for (host, command) in [
        ("curl.test", ["curl", "-sS", "https://curl.test/"]),
        ("node.test", ["node", "-e", "fetch('https://node.test/')"]),
        ("resolver.test", ["node", "-e", "dns.promises.resolve4('resolver.test')"]),
    ] {
        let run = s.command(command).options(NO_NETWORK).offline().run().fails().says(host);
        let pid = &run.event(json!({"kind": "exec", "argv": command, "result": "allowed"}))["pid"];
        run.blocked(json!({"kind": "network", "operation": "lookup", "host": host, "pid": pid}));
    }
}

#[test]
fn a_program_that_failed_for_want_of_a_network_is_told_apart_from_a_bug() {
    let s = Scratch::new();
    s.command(["curl", "-s", "http://wanted.test/"])
        .options(NO_NETWORK)
        .offline()
        .run()
        .fails()
        .notice("wants_network");
}

#[test]
fn looking_up_the_machines_own_name_raises_no_alarm() {
    let run = probe(&Scratch::new(), "socket.getaddrinfo(socket.gethostname(), 80); socket.getfqdn()");
    run.reports(json!({"counts": {"blocked_network": 0, "blocked_files": 0}}));
}

#[test]
fn every_built_in_profile_has_loopback_only() {
    let s = Scratch::new();
    for profile in ["inspect", "install", "online", "classroom", "sealed"] {
        let job = s.python("import socket; print(socket.if_nameindex())");
        job.options(&format!("--profile {profile}")).offline().run().prints("[(1, 'lo')]\n");
    }
}

#[test]
fn a_look_up_over_tcp_is_recorded_too() {
    let s = Scratch::new();
    let run = s
        .sh("getent hosts stream.test; true")
        .options("--env RES_OPTIONS=use-vc")
        .options(NO_NETWORK)
        .offline()
        .run();
    run.prints("").blocked(json!({"kind": "network", "operation": "lookup", "host": "stream.test"}));
}

#[test]
fn a_closed_port_on_loopback_is_not_called_allowed() {
    let run = probe(&Scratch::new(), "assert socket.socket().connect_ex(('127.0.0.1', 8123))");
    let event = run.event(json!({"kind": "network", "operation": "connect", "port": 8123}));
    assert_ne!(event["result"], "allowed");
}
