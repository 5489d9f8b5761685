use super::{assert_keeps_calls, assert_trees, read, syntax_gap};

#[test]
fn expressions_are_lowered() {
    assert_trees(
        "a.py",
        &[
            (r"ｅｖａｌ.ⅽ('\x61' 'b', b'\xff', 0x10, True, None)", "eval.c('ab' 'ÿ' 16 true _)"),
            ("f(a, *b, c=d, **e)", "f(a *b c=d *e)"),
            ("x = a[::-1] + b[c] + f'd{e!r}' 'f' % g", "(= x (+ (slice a _ _ -1) b[c] (% (+ 'd' e 'f') g)))"),
            ("x = a if b() else c or (d := e)", "(= x (do (test b()) (or a (or c (= d e)))))"),
            ("x = {a: (1, {2}), **b}", "(= x {a [1 [2]] _ *b})"),
            ("x = [a for b in c if d() for a in b]", "(= x (each b c (do (test d()) (each a b a))))"),
            ("x = {a: b for a, b in c}", "(= x dict((each [a b] c [a b])))"),
            ("x = lambda a, b=1, *c, d, **e: a", "(= x (fn/5 a (= b 1) *c d *e (return a)))"),
        ],
    );
}

#[test]
fn statements_are_lowered() {
    assert_trees(
        "a.py",
        &[
            ("a = b, *c = d; e += f; g: List[T] = h", "(= a (= [b *c] d)) (= e (+ e f)) (= g h)"),
            ("import a, b.c, d.e as f", "(= a @a) @b.c (= b @b) (= f @d.e)"),
            ("from ..a import b as c; from . import d; from e import *", "(= c @..a.b) (= d @..d) @e*"),
            (
                "@d\ndef f(a: T) -> T:\n 'Text.'\n global g\n yield a",
                "(= f (fn/1 a (outer g) (return a))) d(f)",
            ),
            ("class A(B):\n c = 1", "(= A (class/1 B (= c 1)))"),
            (
                "if a(): b()\nelif c(): d()\nelse: e()",
                "(test a()) (maybe b()) (maybe (test c()) d()) (maybe e())",
            ),
            ("with a() as b, c(): d()", "(= b a()) c() d()"),
            ("for a in b: c(); d()", "(each a b (do c() d()))"),
            ("match a:\n case [B(c=d)]: e()", "(let <7> a) (maybe (= d <7>) e())"),
        ],
    );
}

#[test]
fn no_construct_hides_a_call() {
    assert_keeps_calls(
        "a.py",
        &[
            "assert §, §; del §.a, b[§]; §[§] += §; §.a: § = §; §.b: §; raise § from §",
            "@§\nasync def f[T: § = §](a: § = §, /, *b: §, c=§, **d: §) -> §:\n await §; yield from §; return §",
            "@§\nclass A[*T = §](§, *§, metaclass=§, **§): §\ntype B[T: §] = §",
            "try: §\nexcept* § as e: §\nelse: §\nfinally: §",
            "while §: §\nelse: §\nfor §.a in §: §\nelse: §\nwith § as §.a, §: §",
            "match §:\n case {'a': b, **c} if §: §\n case _: §",
            "f'{§:{§}.{§}}' f'{§=}'; t'{§}'; a[§:§:§, §]; lambda a=§: §; not §, -§, +§, ~§, § < § < §",
            "{§: § for §.a in § if § for b in §}; {§ for a in §}; (§ for a in §); § if § else §",
        ],
    );
}

#[test]
fn python_2_is_read() {
    assert_trees(
        "a.py",
        &[
            ("print 'a' % b()\nprint >>c, d()", "(% 'a' b()) [(> print c) d()]"),
            ("exec a()\nexec 'b' in c", "exec(a()) exec('b' c)"),
        ],
    );
    assert_keeps_calls("a.py", &["try: f(0777, §)\nexcept E, e: raise E, §\n§"]);
}

#[test]
fn a_syntax_error_is_a_gap_when_it_loses_code() {
    for code in ["a()\nb = 'open + c()\nd()", "a()\nb = f'open + c()\nd()", "a()\nexec('\\u')\nd()"] {
        let read = read("a.py", code);
        assert_eq!(read.gap, syntax_gap(2), "{code}");
        assert!(read.tree.starts_with("a()") && read.tree.ends_with("d()"), "{}", read.tree);
    }
    assert_trees("a.py", &[("a()\n  b()\nif c()\n  d()", "a() b() (test c()) (maybe d())")]);
}

#[test]
fn a_declared_encoding_is_heeded_or_said() {
    let latin = read("a.py", b"#!/bin/python\n# -*- coding: latin-1 -*-\n\xe9('\xe8')");
    assert_eq!((latin.tree.as_str(), latin.gap), ("é('è')", None));
    assert_trees("a.py", &[("# coding: cp936\na()", "a()")]);
    let hidden = read("a.py", "# coding: utf_7\n#+AAo-a()").gap;
    assert_eq!(hidden.unwrap(), "declares the encoding `utf_7`, which Belljar can't read");
    assert_trees("a.py", &[("# coding=utf-8-unix\na()", "a()"), ("a()\n# coding: utf_7", "a()")]);
}
