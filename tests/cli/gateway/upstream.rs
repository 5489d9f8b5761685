//! The gateway as a client: certificates, look-ups, private addresses and the user's proxy.

use crate::harness::*;

const PROXY: &str = "http://192.0.2.10:3128";

#[test]
fn nothing_is_sent_to_a_host_whose_certificate_is_untrusted_or_for_another_name() {
    let w = World::new();
    for url in ["https://a.test:9443/", "https://misnamed.test/"] {
        let job = w.curl(&format!("--insecure --fail -d hello {url}"));
        let run = job.clone().options("--allow-host *.test").run().fails();
        run.blocked(json!({"kind": "network", "operation": "end"}));
        w.received_no(json!({"kind": "request"}));
        job.unconfined().run().prints("real\n");
        w.forget_arrivals();
    }
}

#[test]
fn a_name_is_resolved_once_so_it_cannot_turn_private_later() {
    let w = World::new();
    let job = w.sh("for n in 1 2 3; do curl -sS -H 'Connection: close' http://rebind.test/; done");
    job.clone().options("--allow-host *.test").run().prints("real\nreal\nreal\n");
    assert_eq!(w.arrivals(json!({"kind": "lookup", "type": "A"})).len(), 1);
    w.received_no(json!({"address": "127.0.0.10"}));
    job.unconfined().run().succeeds();
    w.received(json!({"address": "127.0.0.10"}));
}

#[test]
fn a_private_address_is_reached_only_by_a_name_written_out() {
    let w = World::new();
    w.network(r#"allow = [{ host = "*.test", methods = ["GET"] }]"#);
    let job = w.curl("--fail http://private.test/");
    for options in ["--allow-host *.test", "--allow-host *", "--profile mine"] {
        let run = job.clone().options(options).run().fails();
        run.event(json!({"kind": "network", "host": "private.test", "result": "blocked"}));
        w.received_no(json!({"kind": "connection"}));
    }
    job.options("--allow-host private.test").run().prints("real\n");
    w.received(json!({"kind": "request", "address": "127.0.0.10"}));
}

#[test]
fn an_allowed_host_that_is_not_there_is_missing_rather_than_blocked() {
    let w = World::new();
    for (host, port) in [("missing.test", 80), ("a.test", 81)] {
        let run =
            w.curl(&format!("--fail http://{host}:{port}/")).options(&format!("--allow-host {host}")).run();
        run.event(json!({"kind": "network", "host": host, "port": port, "result": "missing"}));
        run.fails().reports(json!({"counts": {"blocked_network": 0}}));
    }
}

#[test]
fn the_users_proxy_is_used_for_allowed_hosts_only() {
    let w = World::new();
    for (variable, scheme, answer, target) in [
        ("https_proxy", "https", "real\n", "a.test:443"),
        ("all_proxy", "https", "real\n", "a.test:443"),
        ("http_proxy", "http", "proxied\n", "http://a.test/"),
    ] {
        let job = w.curl(&format!("{scheme}://a.test/ {scheme}://b.test/")).options("--allow-host a.test");
        job.env(variable, PROXY).run().prints(answer);
        w.received(json!({"kind": "proxy", "target": target}));
        assert_eq!(w.arrivals(json!({"kind": "proxy"})).len(), 1);
        w.forget_arrivals();
    }
}

#[test]
fn no_proxy_is_honoured() {
    let w = World::new();
    let job = w.curl("https://a.test/").options("--allow-host a.test");
    job.env("https_proxy", PROXY).env("no_proxy", "a.test").run().prints("real\n");
    w.received_no(json!({"kind": "proxy"}));
}

#[test]
fn the_proxys_password_goes_to_the_proxy_alone() {
    let w = World::new();
    let job = w.sh("curl -sS https://a.test/; env").options("--allow-host a.test");
    let run = job.env("https_proxy", "http://me:canary@192.0.2.10:3128").run().succeeds();
    w.received(json!({"kind": "proxy", "headers": {"proxy-authorization": "Basic bWU6Y2FuYXJ5"}}));
    w.received(json!({"kind": "request", "headers": {"proxy-authorization": null}}));
    assert!(
        !format!("{} {}", run.report, json!(run.events)).contains("canary") && !run.out().contains("canary")
    );
}

#[test]
fn a_proxy_is_no_way_from_a_wildcard_to_a_private_address() {
    let w = World::new();
    let job = |host: &str| {
        w.curl(&format!("--fail https://{host}/")).options("--allow-host *.test").env("https_proxy", PROXY)
    };
    job("private.test").run().fails();
    w.received_no(json!({"kind": "connection"}));
    job("a.test").run().prints("real\n");
    w.received(json!({"kind": "proxy", "target": "192.0.2.10:443"}));
}
