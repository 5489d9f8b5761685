//! Compares trees as text: `a.b` is a member, `f(a)` a call, `[a b]` a list, and other kinds have their names.

mod javascript;
mod notebook;
mod python;

use super::{Lowered, lower, nodes, text_of};
use crate::{
    Language, STACK_BYTES,
    tree::{Kind, MAX_DEPTH, Node},
};

struct Read {
    tree: String,
    gap: Option<String>,
    /// The line of each call, in the order of the tree.
    call_lines: Vec<usize>,
    depth: usize,
}

fn read(path: &str, bytes: impl AsRef<[u8]> + Send) -> Read {
    let language = Language::of_name(path).unwrap();
    let work = move || {
        let text = text_of(language, bytes.as_ref());
        let Lowered { mut body, gap, .. } = lower(language, path, &text);
        let mut starts = Vec::new();
        let depth = body.iter_mut().map(|node| measure(node, &text, &mut starts)).max().unwrap_or(0);
        let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let call_lines = starts.iter().map(|start| ends.partition_point(|end| end < start) + 1).collect();
        Read { tree: show_all(&mut body), gap, call_lines, depth }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

fn measure(node: &mut Node, text: &str, call_starts: &mut Vec<usize>) -> usize {
    assert!(node.start <= node.end && node.end as usize <= text.len(), "{node:?}");
    call_starts.extend(matches!(node.kind, Kind::Call(..)).then_some(node.start as usize));
    let mut below = 0;
    nodes::each_child(node, &mut |child| below = below.max(measure(child, text, call_starts)));
    below + 1
}

fn show_all(nodes: &mut [Node]) -> String {
    nodes.iter_mut().map(show).collect::<Vec<_>>().join(" ")
}

fn show(node: &mut Node) -> String {
    let label = match &mut node.kind {
        Kind::Text(text) => return format!("'{text}'"),
        Kind::Number(number) => return number.to_string(),
        Kind::Boolean(boolean) => return boolean.to_string(),
        Kind::Nothing => return "_".to_owned(),
        Kind::Name(name) => return name.to_string(),
        Kind::Import(module) => return format!("@{module}"),
        Kind::ImportAll(module) => return format!("@{module}*"),
        Kind::Outer(names) => return format!("(outer {})", names.join(" ")),
        Kind::Member(parts) => {
            let [object, key] = parts.each_mut().map(show);
            return key.strip_prefix('\'').map_or(format!("{object}[{key}]"), |key| {
                format!("{object}.{}", key.trim_end_matches('\''))
            });
        }
        Kind::Call(callee, arguments) => return format!("{}({})", show(callee), show_all(arguments)),
        Kind::Keyword(name, value) => return format!("{name}={}", show(value)),
        Kind::Spread(value) => return format!("*{}", show(value)),
        Kind::List(items) => return format!("[{}]", show_all(items)),
        Kind::Object(entries) => return format!("{{{}}}", show_all(entries.as_flattened_mut())),
        Kind::Function(function) => format!("fn/{}", function.parameters.len()),
        Kind::Class(class) => format!("class/{}", class.bases.len()),
        Kind::Binary(symbol, _) => symbol.to_string(),
        Kind::Slice(_) => "slice".into(),
        Kind::Concat(_) => "+".into(),
        Kind::Either(_) => "or".into(),
        Kind::Test(_) => "test".into(),
        Kind::Sequence(_) => "do".into(),
        Kind::Maybe(_) => "maybe".into(),
        Kind::Assign(_) => "=".into(),
        Kind::Declare(_) => "let".into(),
        Kind::Each(_) => "each".into(),
        Kind::Return(_) => "return".into(),
    };
    let mut shown = format!("({label}");
    nodes::each_child(node, &mut |child| shown += &format!(" {}", show(child)));
    shown + ")"
}

#[track_caller]
fn assert_trees(path: &str, cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(code, tree)| (code, tree, read(path, code)));
    let wrong = results.filter(|(_, tree, read)| read.tree != **tree || read.gap.is_some());
    let wrong: Vec<_> =
        wrong.map(|(code, _, read)| format!("{code}\n    {} {:?}", read.tree, read.gap)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each `§` becomes a call of its own, which must be in the tree once.
#[track_caller]
fn assert_keeps_calls(path: &str, samples: &[&str]) {
    for sample in samples {
        let count = sample.matches('§').count();
        let code = (0..count)
            .fold(sample.to_string(), |code, index| code.replacen('§', &format!("call{index}()"), 1));
        let Read { tree, gap, .. } = read(path, &code);
        assert_eq!(gap, None, "{code}");
        for index in 0..count {
            assert_eq!(tree.matches(&format!("call{index}()")).count(), 1, "call{index} of {code} in {tree}");
        }
    }
}

fn syntax_gap(line: usize) -> Option<String> {
    Some(format!("has a syntax error on line {line}, so not all of it was read"))
}

#[test]
fn long_flat_chains_are_read_whole() {
    const LINKS: usize = 3 * MAX_DEPTH;
    let shared = ["f() + ", "f() - ", "f() * 2 + ", "f() < ", "f().", "f()[0].", "f(), ", "a[f()] = "];
    let javascript = ["f() || ", "f()?.", "f() ? 1 : ", "if (f()) {} else "];
    let python = ["f() or ", "f() if a else "];
    for (path, own) in [("a.js", &javascript[..]), ("a.py", &python[..])] {
        for link in shared.iter().chain(own) {
            let read = read(path, link.repeat(LINKS) + "f()");
            assert_eq!((read.gap, read.call_lines.len()), (None, LINKS + 1), "{link} in {path}");
            assert!(read.depth < 100, "{link} in {path}");
        }
    }
}

#[test]
fn a_long_chain_goes_on_from_a_variable() {
    let tree = read("a.js", format!("a{}.c()", ".b".repeat(64))).tree;
    assert_eq!(tree, format!("(let <129> a{}) <129>.c()", ".b".repeat(64)));
}

#[test]
fn what_is_nested_too_deep_is_left_out_and_said() {
    for (path, open, close) in [
        ("a.js", "[", "]"),
        ("a.js", "(() => {", "})()"),
        ("a.js", "<a>", "</a>"),
        ("a.py", "f(", ").a.b"),
        ("a.py", "lambda: ", ""),
    ] {
        let nested =
            |levels| format!("before()\nx = {}inner(){}\nafter()", open.repeat(levels), close.repeat(levels));
        assert_eq!(read(path, nested(100)).gap, None, "{open}");
        let read = read(path, nested(MAX_DEPTH + 1));
        assert_eq!(read.gap.unwrap(), "is nested more than 2000 deep on line 2, so not all of it was read");
        assert!(
            read.depth <= MAX_DEPTH && read.tree.starts_with("before()") && read.tree.ends_with("after()")
        );
    }
}

#[test]
fn more_brackets_than_a_stack_holds_are_left_out_and_said() {
    for path in ["a.js", "a.py"] {
        let read = read(path, format!("{}'é'{}\nafter()", "[".repeat(1_000_000), "]".repeat(1_000_000)));
        assert_eq!(read.gap.unwrap(), "is nested more than 2000 deep on line 1, so not all of it was read");
        assert_eq!(read.call_lines, [2]);
    }
}

#[test]
fn files_are_read_however_they_were_saved() {
    let clean = "a('é')\n\nb()\n";
    let wide =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect();
    let saved: [Vec<u8>; 5] = [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ];
    for language in [Language::JavaScript, Language::Python] {
        saved.iter().for_each(|bytes| assert_eq!(text_of(language, bytes), clean));
        assert_eq!(text_of(language, b"a('\xff')"), "a('\u{fffd}')");
    }
}

#[test]
fn a_script_is_the_text_that_a_shell_sees() {
    for (bytes, text) in [
        (&b"\xef\xbb\xbfa\r\nb\r\n"[..], "a\nb\n"),
        (b"\xff\xfea\0\r\0\n\0b\0", "a\nb"),
        (b"\xff\xfe\nruns", "\nruns"),
        (b"echo a\r#; runs", "echo a\r#; runs"),
    ] {
        assert_eq!(text_of(Language::Shell, bytes), text);
    }
}
