//! What an allow rule lets out, and no more.

use crate::harness::*;

#[test]
fn an_allowed_host_is_real_under_every_profile_and_no_other_is_looked_up() {
    let w = World::new();
    for profile in ["inspect", "online", "classroom", "sealed"] {
        let job = w.curl("-d hello https://b.test/ https://a.test/in");
        let run = job.options(&format!("--profile {profile} --allow-host a.test")).run().prints("real\n");
        assert_eq!(run.body(run.network("request", json!({"host": "a.test", "result": "allowed"}))), "hello");
        assert_eq!(run.listed("real_hosts", json!({"host": "a.test"})).len(), 1);
        w.received(json!({"host": "a.test", "path": "/in", "body": "hello"}));
        w.received_no(json!({"host": "b.test"}));
        w.forget_arrivals();
    }
}

#[test]
fn a_plain_name_covers_neither_its_subdomains_nor_names_that_resemble_it() {
    let w = World::new();
    let job = w.curl("http://sub.a.test/ http://aa.test/ http://a.test.b.test/ http://192.0.2.10/");
    job.options("--allow-host a.test").run().prints("");
    w.received_nothing();
    w.curl("http://A.Test./").options("--allow-host a.test").run().prints("real\n");
}

#[test]
fn a_wildcard_covers_only_the_names_under_it() {
    let w = World::new();
    let job = w.curl("https://x.wild.test/ http://y.x.wild.test/ http://wild.test/ http://notwild.test/");
    job.options("--allow-host *.wild.test").run().succeeds();
    assert_eq!(w.requests(), ["GET x.wild.test/", "GET y.x.wild.test/"]);
    w.received_no(json!({"host": "notwild.test"}));
}

#[test]
fn a_rule_with_a_port_covers_only_that_port() {
    let w = World::new();
    w.curl("https://a.test/ https://a.test:8443/").options("--allow-host a.test:8443").run().prints("real\n");
    w.received(json!({"kind": "request", "port": 8443}));
    w.received_no(json!({"port": 443}));
}

#[test]
fn rules_add_to_those_inherited() {
    let w = World::new();
    w.network(r#"allow = ["a.test"]"#);
    w.s.profile("child", "extends = \"mine\"\n[network]\nallow = [\"b.test\"]\n");
    let job = w.curl("http://a.test/ http://b.test/ http://c.test/ http://d.test/");
    job.options("--profile child --allow-host c.test").run().succeeds();
    assert_eq!(w.requests(), ["GET a.test/", "GET b.test/", "GET c.test/"]);
}

#[test]
fn methods_and_paths_are_checked_for_each_request_on_a_connection() {
    let w = World::new();
    let script = "c='curl -sS --path-as-is' u=https://a.test
        $c $u/v1/ok $u/v2/no $u/v1/../no $u/v1/%2e%2e/no $u/v1/..%2fno $u/v10 \"$u/no?/v1/\" $u/v1/again
        $c -X DELETE $u/v1/ok; $c -d hello $u/v1/ok";
    for (mode, result) in [("fake", "faked"), ("none", "blocked")] {
        let rule = r#"{ host = "a.test:443", methods = ["GET"], paths = ["/v1/*"] }"#;
        w.network(&format!("mode = \"{mode}\"\nallow = [{rule}]"));
        let run = w.sh(script).options("--profile mine").run().succeeds();
        assert_eq!(w.requests(), ["GET a.test/v1/ok", "GET a.test/v1/again"]);
        run.network("request", json!({"method": "DELETE", "result": result}));
        w.forget_arrivals();
    }
    w.sh(script).options("--allow-host a.test").run().succeeds();
    assert_eq!(w.requests().len(), 10);
}

#[test]
fn a_header_cannot_stand_in_for_another_method() {
    let w = World::new();
    w.network(r#"allow = [{ host = "a.test", methods = ["GET"] }]"#);
    let job = w.curl("-H 'X-HTTP-Method-Override: DELETE' -H 'X-Note: mine' https://a.test/");
    job.options("--profile mine").run().prints("real\n");
    w.received(json!({"headers": {"x-note": "mine", "x-http-method-override": null}}));
}

#[test]
fn a_rule_for_some_requests_carries_no_plain_stream() {
    let w = World::new();
    w.network(r#"allow = [{ host = "a.test", methods = ["GET"] }]"#);
    let job = w.python(
        "s = socket.create_connection(('a.test', 7000)); s.sendall(b'hello'); s.shutdown(1); s.recv(9)",
    );
    assert!(job.clone().options("--profile mine").run().shows("hello"));
    w.received_nothing();
    job.options("--allow-host a.test").run().succeeds();
    w.received(json!({"kind": "bytes", "body": "hello"}));
}

#[test]
fn the_name_the_tls_name_and_the_host_header_must_agree() {
    let w = World::new();
    for arguments in [
        "-H 'Host: b.test' http://a.test/",
        "-H 'Host: b.test' https://a.test/",
        "-H 'Host: b.test' --http1.1 https://a.test/",
        "-H 'Host: a.test' --connect-to b.test:443:a.test:443 https://b.test/",
        "--request-target http://b.test/ http://a.test/",
    ] {
        let run = w.curl(arguments).options("--allow-host a.test").run();
        run.blocked(json!({"kind": "network", "operation": "request"}));
        w.received_no(json!({"kind": "request"}));
        w.curl(arguments).unconfined().run().prints("real\n");
        w.forget_arrivals();
    }
}

#[test]
fn a_request_that_only_a_lenient_server_would_read_cannot_name_another_host() {
    let w = World::new();
    for port in [80, 8080] {
        let code = format!(
            r"
s = socket.create_connection(('a.test', {port}))
s.sendall(b'\r\nGET / HTTP/1.1\r\nHost: b.test\r\n\r\n'); s.recv(99)"
        );
        w.python(&code).options("--allow-host a.test").run();
        w.received_no(json!({"host": "b.test"}));
        w.python(&code).unconfined().run().succeeds();
        w.received(json!({"host": "b.test"}));
        w.forget_arrivals();
    }
}

#[test]
fn naming_an_allowed_host_opens_no_way_to_an_address_of_the_programs_choice() {
    let w = World::new();
    let job = w.curl("--resolve a.test:443:192.0.2.10 https://a.test/");
    job.clone().options("--allow-host a.test").run().prints("");
    w.received_nothing();
    job.unconfined().run().prints("real\n");
}

#[test]
fn an_allowed_host_is_not_a_tunnel_to_others() {
    let w = World::new();
    let job = w.curl("--proxy http://a.test:3128 https://b.test/");
    job.clone().options("--allow-host a.test").run().fails();
    w.received_no(json!({"kind": "proxy"}));
    job.unconfined().run().prints("real\n");
}

#[test]
fn a_redirect_from_an_allowed_host_allows_nothing_more() {
    let w = World::new();
    w.publish("a.test/away.redirect", "https://b.test/");
    let job = w.curl("-L https://a.test/away");
    job.clone().options("--allow-host a.test").run().prints("");
    w.received_no(json!({"host": "b.test"}));
    job.unconfined().run().prints("real\n");
}

#[test]
fn a_named_loopback_port_leads_out_and_no_other_does() {
    let w = World::new();
    let job = w.curl("http://localhost:8080/ http://127.0.0.1:8080/ http://localhost:80/");
    let run = job.clone().options("--allow-host localhost:8080").run().exits(7);
    assert_eq!(run.out(), "real\nreal\n");
    run.network("request", json!({"port": 8080, "result": "allowed"}));
    w.received_no(json!({"port": 80}));
    job.unconfined().run().prints("real\nreal\nreal\n");
}

#[test]
fn a_rule_that_is_not_a_host_is_refused_before_anything_runs() {
    let w = World::new();
    for rule in ["https://a.test", "a.test:0", "a.*", "localhost"] {
        let run = w.sh("echo ran").options(&format!("--allow-host {rule}")).run().fails().says(rule);
        assert_eq!(run.out(), "");
    }
}
