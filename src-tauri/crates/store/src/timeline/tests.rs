use std::fs;

use belljar_model::{AttemptResult, TimelineLine, TimelinePage};
use serde_json::{Value, json};

use super::*;
use crate::RecordWriter;

/// A run that is being recorded, with one event a millisecond.
struct Recording {
    store: RecordWriter,
    timeline: Timeline,
    seq: u64,
    _held: (Lock, tempfile::TempDir),
}

impl Recording {
    fn of(events: impl IntoIterator<Item = Value>) -> Self {
        let root = tempfile::tempdir().unwrap();
        let runs = Store::under(root.path());
        let folder = runs.run_folder("run");
        fs::create_dir_all(&folder).unwrap();
        let (lock, store) = (Lock::wait_for(&folder).unwrap(), RecordWriter::create(&folder).unwrap());
        let mut recording =
            Self { store, timeline: runs.open_timeline("run").unwrap(), seq: 0, _held: (lock, root) };
        recording.add(events);
        recording
    }

    fn add(&mut self, events: impl IntoIterator<Item = Value>) {
        let number = |mut event: Value| {
            self.seq += 1;
            (event["seq"], event["time_ms"]) = (self.seq.into(), self.seq.into());
            serde_json::from_value(event).unwrap()
        };
        let events: Vec<Event> = events.into_iter().map(number).collect();
        self.store.append(&events).unwrap();
    }

    fn page(&mut self, focus: &TimelineFilter, request: PageRequest) -> TimelinePage {
        self.timeline.query(focus, &[request]).unwrap().pages.remove(0)
    }

    fn lines(&mut self, focus: &TimelineFilter, request: PageRequest) -> Vec<String> {
        self.page(focus, request).lines.iter().map(describe).collect()
    }

    fn all(&mut self, list: TimelineList) -> Vec<String> {
        self.lines(&TimelineFilter::default(), whole(list))
    }
}

fn whole(list: TimelineList) -> PageRequest {
    PageRequest { list, lines: 100, ..PageRequest::default() }
}

fn search(words: &str) -> TimelineFilter {
    TimelineFilter { search: words.to_owned(), ..TimelineFilter::default() }
}

fn describe(line: &TimelineLine) -> String {
    match line {
        TimelineLine::Event(line) => {
            let event = serde_json::to_value(&line.event).unwrap();
            let what =
                ["path", "method", "operation", "name", "kind"].iter().find_map(|key| event[key].as_str());
            let repeats = if line.count > 1 { format!(" x{}", line.count) } else { String::new() };
            format!("{}{}{repeats}", if line.under.is_some() { " " } else { "" }, what.unwrap())
        }
        TimelineLine::Process(it) => {
            format!("{}{}{}", " ".repeat(it.depth as usize), it.name, if it.dimmed { "?" } else { "" })
        }
        TimelineLine::Host(host) => host.name.clone(),
        TimelineLine::Change(change) => change.path.clone(),
        TimelineLine::Call(call) => format!("{} x{}", call.name, call.calls),
    }
}

fn with(mut event: Value, more: Value) -> Value {
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    event
}

fn file(pid: u32, operation: &str, path: &str, result: &str) -> Value {
    json!({"pid": pid, "kind": "file", "operation": operation, "path": path, "result": result})
}

fn read(path: &str) -> Value {
    file(2, "read", path, "allowed")
}

fn exec(pid: u32, parent: u32, path: &str) -> Value {
    json!({"pid": pid, "kind": "exec", "parent": parent, "path": path, "argv": ["disguise"], "result": "allowed"})
}

fn exit(pid: u32) -> Value {
    json!({"pid": pid, "kind": "exit", "code": 0})
}

fn network(operation: &str, host: &str, result: &str) -> Value {
    json!({"pid": 2, "kind": "network", "operation": operation, "protocol": "tcp", "host": host, "port": 443, "result": result})
}

fn exchange(id: u64, host: &str, first: &str, last: &str) -> [Value; 2] {
    let request =
        json!({"exchange": id, "method": "GET", "url": format!("https://{host}/a"), "body": {"text": "one"}});
    let end = json!({"exchange": id, "sent_bytes": 3, "received_bytes": 5});
    [with(network("request", host, first), request), with(network("end", host, last), end)]
}

fn change(path: &str, change: Option<&str>) -> Value {
    json!({"pid": 0, "kind": "change", "path": path, "change": change})
}

#[test]
fn repeats_share_a_line_unless_they_turned_out_differently_and_a_range_counts_only_its_own() {
    let mut run =
        Recording::of([read("/a"), read("/b"), read("/a"), file(2, "read", "/a", "blocked"), read("/a")]);
    assert_eq!(run.all(TimelineList::Files), ["/a x3", "/b", "/a"]);
    assert_eq!(run.all(TimelineList::Events), ["/a", "/b", "/a", "/a", "/a"]);
    let later = TimelineFilter { range: Some((2, 5)), ..TimelineFilter::default() };
    assert_eq!(run.lines(&later, whole(TimelineList::Files)), ["/b", "/a x2", "/a"]);
    let ranks = run.page(&later, whole(TimelineList::Files)).ranks;
    assert_eq!((ranks.others, ranks.blocked, ranks.unfocused), (4, 1, 5));
}

#[test]
fn any_field_can_be_searched_and_nothing_is_discarded() {
    let mut run = Recording::of([
        exec(2, 1, "/bin/sh"),
        exec(3, 2, "/bin/curl"),
        read("/curl/A \"b\".txt"),
        with(file(3, "write", "/ÉTÉ/etc", "blocked"), json!({"reason": "It is read-only."})),
        file(3, "read", "/etc", "missing"),
        with(read("/lib"), json!({"routine": "A library"})),
    ]);
    let [quoted, summer, etc] = ["/curl/A \"b\".txt", "/ÉTÉ/etc", "/etc"];
    for (words, expected) in [
        ("curl", &[quoted, summer, etc][..]),
        ("process:curl", &[summer, etc]),
        ("path:curl", &[quoted]),
        ("host:curl", &[]),
        ("pid:2", &[quoted]),
        ("été", &[summer]),
        ("etc -blocked", &[etc]),
        ("path:^/etc", &[etc]),
        ("path:c$", &[summer, etc]),
        ("path:^/et$", &[]),
        ("process:^cur$", &[]),
        ("process:^curl$ path:^\"/etc\"$", &[etc]),
        ("\"l/a \"", &[quoted]),
        ("operation:write reason:read-only", &[summer]),
        ("result:missing kind:file", &[etc]),
        ("lib", &[]),
        ("path: - ^ \"", &[quoted, summer, etc]),
    ] {
        assert_eq!(run.lines(&search(words), whole(TimelineList::Files)), expected, "{words}");
    }
    let routine = PageRequest { routine: true, text: "reason:library".into(), ..whole(TimelineList::Files) };
    assert_eq!(run.lines(&TimelineFilter::default(), routine), ["/lib"]);
    let blocked = PageRequest { only: Some(AttemptResult::Blocked), ..whole(TimelineList::Files) };
    assert_eq!(run.lines(&TimelineFilter::default(), blocked), [summer]);
}

#[test]
fn a_long_run_is_paged_and_searched_as_it_grows() {
    let path = |number: u32| format!("/{number}/{}", "x".repeat(300));
    let mut run = Recording::of((0..10_000).map(|number| read(&path(number))));
    let mut page = |from, selected| {
        let page = run.page(
            &TimelineFilter::default(),
            PageRequest { from, lines: 2, selected, ..whole(TimelineList::Files) },
        );
        (page.total, page.from, describe(&page.lines[0]), page.selected.map(|(place, _)| place))
    };
    assert_eq!(page(Some(5), Some(LineKey::Seq(9000))), (10_000, 5, path(5), Some(8999)));
    assert_eq!(page(None, None), (10_000, 9998, path(9998), None));
    assert_eq!(page(Some(u32::MAX), Some(LineKey::Seq(0))), (10_000, 9998, path(9998), None));

    let sevens = |count| (0..count).map(|thousand| path(thousand * 1000 + 777)).collect::<Vec<_>>();
    assert_eq!(run.lines(&search("777/"), whole(TimelineList::Files)), sevens(10));
    run.add((10_000..12_000).map(|number| read(&path(number))));
    assert_eq!(run.lines(&search("777/"), whole(TimelineList::Files)), sevens(12));
}

#[test]
fn processes_are_named_by_their_file_and_a_pid_used_again_is_another_process() {
    let mut run = Recording::of([
        exit(9),
        exec(2, 1, "/bin/sh"),
        exec(3, 2, "/bin/make"),
        exec(4, 2, "/bin/ls"),
        json!({"pid": 5, "kind": "fork", "parent": 3}),
        with(exec(6, 2, "/nowhere"), json!({"result": "missing"})),
        exit(4),
        exec(4, 77, "/bin/cat"),
    ]);
    assert_eq!(run.all(TimelineList::Processes), ["sh", " make", "  make", " ls", "cat"]);
    assert_eq!(run.all(TimelineList::Files), ["/nowhere"]);
    let late = TimelineFilter { range: Some((8, 9)), ..TimelineFilter::default() };
    assert_eq!(run.lines(&late, whole(TimelineList::Processes)), ["sh", " make", "  make", "cat"]);
}

#[test]
fn every_list_follows_a_process_with_its_children_a_search_or_some_evidence() {
    let mut run = Recording::of([
        exec(2, 1, "/bin/sh"),
        exec(3, 2, "/bin/make"),
        exec(4, 3, "/bin/cc"),
        file(4, "create", "/project/out", "allowed"),
        change("out", Some("added")),
        file(2, "create", "/project/log", "allowed"),
        change("log", Some("added")),
        network("lookup", "a.test", "faked"),
        with(read("/lib"), json!({"routine": "A library"})),
    ]);
    let mut seen = |focus: TimelineFilter| {
        [TimelineList::Processes, TimelineList::Files, TimelineList::Changes, TimelineList::Network]
            .map(|list| run.lines(&focus, whole(list)).join(","))
    };
    assert_eq!(
        seen(TimelineFilter { process: Some(2), ..TimelineFilter::default() }),
        ["sh?, make,  cc", "/project/out", "out", ""]
    );
    assert_eq!(seen(search("/out")), ["sh?, make?,  cc", "/project/out", "out", ""]);
    assert_eq!(
        seen(TimelineFilter { events: Some(vec![8, 9, 99]), ..TimelineFilter::default() }),
        ["sh", "/lib", "", "a.test, lookup"]
    );
    assert_eq!(
        seen(TimelineFilter { range: Some((7, 8)), ..TimelineFilter::default() }),
        ["sh, make,  cc", "", "log", "a.test"]
    );

    let sight = run.timeline.query(&search("process:cc"), &[]).unwrap();
    assert_eq!(sight.bins.iter().fold((0, 0), |sum, bin| (sum.0 + bin.all, sum.1 + bin.fitting)), (6, 2));
    assert_eq!(run.timeline.locate(5).unwrap().key, LineKey::Name("out".into()));
    assert_eq!(
        run.timeline.locate(9),
        Ok(LineLocation { list: TimelineList::Files, key: LineKey::Seq(9), routine: true })
    );
    assert!(run.timeline.locate(99).is_err());
}

#[test]
fn an_exchange_counts_once_with_its_final_result_and_nothing_masks_a_real_one() {
    let results = [("faked", "faked"), ("allowed", "blocked"), ("allowed", "allowed")];
    let mut run =
        Recording::of((1..).zip(results).flat_map(|(id, (first, last))| exchange(id, "a.test", first, last)));
    let page = run.page(&TimelineFilter::default(), whole(TimelineList::Network));
    assert_eq!((page.ranks.others, page.ranks.real, page.ranks.faked, page.ranks.blocked), (3, 1, 1, 1));
    let TimelineLine::Host(host) = &page.lines[0] else { panic!("{page:?}") };
    assert_eq!(
        host.results,
        [AttemptResult::Allowed, AttemptResult::Faked, AttemptResult::Blocked].map(|it| (it, 1))
    );
    assert_eq!((host.requests, host.sent, host.received), (3, 9, 15));
}

#[test]
fn look_ups_and_downloads_are_folded_away_and_what_has_no_host_is_not() {
    let local = with(network("connect", "", "allowed"), json!({"host": null, "address": "127.0.0.1"}));
    let mut run =
        Recording::of([network("lookup", "a.test", "faked"), local, network("lookup", "c.test", "faked")]);
    run.add(
        exchange(1, "b.test", "faked", "faked")
            .into_iter()
            .chain(exchange(2, "a.test", "allowed", "allowed")),
    );
    assert_eq!(run.all(TimelineList::Network), ["a.test", "connect", "c.test", "b.test", " GET"]);
    let unfolded = PageRequest { unfolded: vec!["a.test".into()], ..whole(TimelineList::Network) };
    assert_eq!(run.lines(&TimelineFilter::default(), unfolded)[..3], ["a.test", " lookup", " GET"]);
    assert_eq!(run.lines(&search("real"), whole(TimelineList::Network)), ["a.test", " GET"]);
    assert_eq!(run.timeline.query(&TimelineFilter::default(), &[]).unwrap().only_looked_up, 1);
}

#[test]
fn a_late_marker_badges_its_request_host_and_process_and_is_in_view_while_the_host_is_folded() {
    let hit = json!({"decoy": "key", "what": "your key", "place": "body", "encodings": [], "marker": "m", "context": "m"});
    let late = json!({"exchange": 1, "body": {"text": "two"}, "markers": [hit, hit]});
    let [request, _] = exchange(1, "a.test", "allowed", "allowed");
    let mut run = Recording::of([exec(2, 1, "/bin/curl"), request]);
    assert_eq!(run.all(TimelineList::Network), ["a.test"]);
    run.add([with(network("data", "a.test", "allowed"), late)]);
    assert_eq!(run.all(TimelineList::Network), ["a.test", " GET"]);

    let page = run.page(
        &search("marker"),
        PageRequest { selected: Some(LineKey::Seq(3)), ..whole(TimelineList::Network) },
    );
    let (TimelineLine::Host(host), Some((1, TimelineLine::Event(line)))) = (&page.lines[0], &page.selected)
    else {
        panic!("{page:?}")
    };
    assert_eq!((host.marked, line.markers.len()), (true, 1));
    assert_eq!(line.body.iter().flat_map(|chunk| chunk.as_bytes()).copied().collect::<Vec<_>>(), b"onetwo");
    assert!(
        matches!(&run.page(&TimelineFilter::default(), whole(TimelineList::Processes)).lines[0], TimelineLine::Process(it) if it.marked)
    );
}

#[test]
fn calls_are_counted_by_name_with_a_refused_one_first() {
    let call =
        |name, result| json!({"pid": 2, "kind": "syscall", "name": name, "args": [], "result": result});
    let mut run =
        Recording::of([call("read", "allowed"), call("read", "allowed"), call("ptrace", "blocked")]);
    assert_eq!(run.all(TimelineList::Calls), ["ptrace x1", "read x2"]);
    assert_eq!(run.all(TimelineList::Syscalls), ["read", "read", "ptrace"]);
}

#[test]
fn a_change_that_is_undone_goes_away() {
    let mut run = Recording::of([change("a", Some("added")), change("b", Some("added")), change("a", None)]);
    assert_eq!(run.all(TimelineList::Changes), ["b"]);
}

#[test]
fn the_story_has_the_end_of_a_long_output_and_the_timeline_all_of_it() {
    let print = |number| json!({"pid": 0, "kind": "output", "stream": "terminal", "text": format!("piece-{number}\n").repeat(1000)});
    let mut run = Recording::of((0..30).map(print).chain([read("/a")]));
    let replay = run.timeline.replay(0).unwrap();
    assert_eq!(replay.iter().map(|event| event.seq).collect::<Vec<_>>(), (20..=30).collect::<Vec<_>>());
    assert_eq!(replay[0], omitted_output(170_000, &replay[0]));
    assert_eq!(run.timeline.replay(30).unwrap(), []);
    assert_eq!(run.lines(&search("output:piece-3"), whole(TimelineList::Events)), ["output"]);
}

#[test]
fn a_piece_of_output_is_shown_from_the_line_that_was_sought() {
    let text = format!("{}the Needle\nlast", "hay\n".repeat(500));
    let mut run = Recording::of([json!({"pid": 0, "kind": "output", "stream": "terminal", "text": text})]);
    let page = run.page(
        &search("needle"),
        PageRequest { selected: Some(LineKey::Seq(1)), ..whole(TimelineList::Events) },
    );
    let shown =
        [&page.lines[0], &page.selected.as_ref().unwrap().1].map(|line| json!(line)["printed"].clone());
    assert_eq!(shown, ["… the Needle\nlast", &text]);
}

#[test]
fn redrawn_progress_is_routine_and_a_search_still_finds_it() {
    let print = |text: &str| json!({"pid": 0, "kind": "output", "stream": "terminal", "text": text});
    let mut run = Recording::of(["\r10%", "\r20%", "\x1b[1G⠙"].map(print));
    let page = run.page(&TimelineFilter::default(), whole(TimelineList::Events));
    assert_eq!((page.shown.items, page.ranks.routine), (1, 2));
    assert_eq!(run.lines(&search("20%"), whole(TimelineList::Events)), ["output"]);
}

#[test]
fn a_list_counts_what_its_lines_stand_for() {
    let mut run = Recording::of([read("/a"), read("/a"), read("/b"), network("lookup", "a.test", "faked")]);
    run.add(exchange(1, "a.test", "faked", "faked"));
    let shown = run.page(&TimelineFilter::default(), whole(TimelineList::Network)).shown;
    assert_eq!((shown.hosts, shown.requests, shown.items), (1, 1, 0));
    let filtered = PageRequest { text: "path:/a".into(), ..whole(TimelineList::Files) };
    assert_eq!(run.page(&TimelineFilter::default(), filtered).shown.items, 2);
}

#[test]
fn a_finding_is_listed_again_only_when_it_gets_worse() {
    let finding = |severity| json!({"pid": 0, "kind": "finding", "id": 1, "rule": "r", "severity": severity, "summary": "", "why": "", "events": [], "chain": []});
    let mut run = Recording::of(["suspicious", "suspicious", "dangerous"].map(finding));
    let page = run.page(&TimelineFilter::default(), whole(TimelineList::Events));
    assert_eq!(page.lines.iter().map(|line| json!(line)["event"]["seq"].clone()).collect::<Vec<_>>(), [1, 3]);
}

#[test]
fn an_attempt_is_never_taken_for_an_earlier_one_that_only_looks_alike() {
    let forged = r#"/c","result":"blocked"#;
    let mut run = Recording::of([
        read("/a"),
        with(read("/b"), json!({"target": "/elsewhere"})),
        read(forged),
        file(2, "read", "/d", "blocked"),
        read("/e\n\\"),
        read("/a"),
        file(2, "write", "/a", "allowed"),
    ]);
    for (words, expected) in [
        ("operation:read result:allowed", &["/a x2", "/b", forged, "/e\n\\"][..]),
        ("result:blocked", &["/d"]),
        ("path:^/b$ path:/elsewhere$", &["/b"]),
        ("path:^\"/e\n\\\"$", &["/e\n\\"]),
        ("operation:write", &["/a"]),
    ] {
        assert_eq!(run.lines(&search(words), whole(TimelineList::Files)), expected, "{words}");
    }
}

#[test]
fn a_line_of_code_leads_to_its_own_events() {
    let at =
        |event: Value, file: &str, line: u32| with(event, json!({"source": {"file": file, "line": line}}));
    let [request, end] = exchange(1, "a.test", "faked", "faked");
    let mut recording = Recording::of([
        at(with(read("/usr/lib/a"), json!({"routine": "Loading."})), "a.py", 3),
        at(read("/etc/one"), "a.py", 3),
        at(read("/etc/one"), "a.py", 30),
        at(read("/etc/one"), "a.py", 3),
        at(request, "a.py", 3),
        at(end, "a.py", 3),
        at(read("/etc/two"), "~/my lib/a.py", 3),
        read("/etc/three"),
    ]);
    let lines = recording.timeline.line_events("a.py").unwrap();
    let outline = |line: &LineEvents| {
        let events: Vec<_> = line.events.iter().map(|event| (event.event.seq, event.count)).collect();
        (line.line, line.total, line.routine, events)
    };
    let expected = [(3, 4, 1, vec![(2, 2), (5, 1), (1, 1)]), (30, 1, 0, vec![(3, 1)])];
    assert_eq!(lines.iter().map(outline).collect::<Vec<_>>(), expected);
    assert!(recording.timeline.line_events("b.py").unwrap().is_empty());

    let mut found = |words: &str| recording.lines(&search(words), whole(TimelineList::Events));
    assert_eq!(found("line:^a.py:3$"), ["/etc/one", "/etc/one", "GET"]);
    assert_eq!(found(r#"line:^"~/my lib/a.py:3"$"#), ["/etc/two"]);
    assert_eq!(found("-line:a.py"), ["/etc/three"]);
}
