use serde_json::{Value, json};

use super::{read, syntax_gap};

fn notebook(cells: &[&str]) -> Value {
    let cell = |code: &&str| {
        let lines: Vec<_> = code.split_inclusive('\n').collect();
        json!({"cell_type": "code", "outputs": [{"text": ["output()"]}], "source": lines})
    };
    let mut cells: Vec<_> = cells.iter().map(cell).collect();
    cells.insert(0, json!({"cell_type": "markdown", "source": ["prose()"]}));
    json!({"cells": cells})
}

#[test]
fn code_stands_on_its_line_of_the_file() {
    let file = format!("{:#}", notebook(&["a(1)\n\n!b(1)\n", "", "%%time\nc(1)", "%%bash\n\nd(1)\ne"]));
    let lines = file.lines().zip(1..).filter(|(line, _)| line.contains("(1)"));
    let lines: Vec<usize> = lines.map(|(_, number)| number).collect();
    for saved in [file.clone(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
        assert_eq!(read("a.ipynb", saved).call_lines, lines);
    }
}

#[test]
fn magics_are_lowered() {
    for (cell, tree) in [
        ("if a:\n  !b c\nd = !e", "(maybe @os.system('b c')) (= d @os.system('e'))"),
        (
            "%sx a\n%system b\n!!c\n%pip install d",
            "@os.system('a') @os.system('b') @os.system('c') @os.system('pip install d')",
        ),
        ("!a {b()} ${C} {{d}}", "@os.system((+ 'a ' b() ' ${C} {{d}}'))"),
        ("%%bash\na {b}\nc", "@os.system('a {b}\nc')"),
        ("%%script --bg /bin/sh\na", "@os.system('a')"),
        ("%%capture out\n%%time\na()\n!b", "a() @os.system('b')"),
        ("%time a = b()\nc = %timeit -n 1 d()", "(= a b()) (= c d())"),
        ("%matplotlib inline\n%cd {a()}\nb?\nc()", "(test a()) c()"),
        ("%%html\n<a>b()</a>", ""),
        ("a = (b\n% c()\n!= '''\n!d''')", "(= a (test (% b c())))"),
        ("a('\x0c'); b()", "a(' ') b()"),
    ] {
        let read = read("a.ipynb", notebook(&[cell]).to_string());
        assert_eq!((read.tree.as_str(), read.gap), (tree, None), "{cell}");
    }
}

#[test]
fn an_error_in_one_cell_hides_no_other() {
    let read = read("a.ipynb", notebook(&["a = '''open", "b()", "c = '''d'''"]).to_string());
    assert!(read.tree.ends_with("b() (= c 'd')"), "{}", read.tree);
    assert_eq!(read.gap, syntax_gap(1));
}

#[test]
fn other_forms_of_notebook_are_read_or_said() {
    assert_eq!(
        read("a.ipynb", r#"{"worksheets": [{"cells": [{"cell_type": "code", "input": "a()\nb()"}]}]}"#).tree,
        "a() b()"
    );
    assert_eq!(
        read("a.ipynb", r#"{"cells": [{"cell_type": "code", "source": "", "source": "a()"}]}"#).tree,
        "a()"
    );
    assert_eq!(read("a.ipynb", r#"{"cells": ["#).gap.unwrap(), "is not valid JSON, so it was not read");
    assert_eq!(read("a.ipynb", "").gap, None);
}
