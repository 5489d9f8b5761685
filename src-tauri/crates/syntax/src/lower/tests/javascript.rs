use super::{assert_keeps_calls, assert_trees, read, syntax_gap};

#[test]
fn expressions_are_lowered() {
    assert_trees(
        "a.js",
        &[
            (
                r"\u0065val('\x61\u{62}\ud800c', 0x10, -1, !0, null, /a/)",
                "eval('ab\u{fffd}c' 16 -1 true _ _)",
            ),
            ("x = a + 'b' + `c${d}` - e ** f", "(= x (- (+ a 'b' (+ 'c' d)) (* e f)))"),
            ("x = a?.b[c]?.(...d) ?? (await new E(`f`))", "(= x (or a.b[c](*d) E('f')))"),
            ("x = a() ? b : c() ? d : e", "(= x (do (test a() c()) (or b d e)))"),
            ("x = (0, a.b)(c === d(), typeof e.f)", "(= x a.b((test d()) (test e.f)))"),
            ("t`a`; import(m); import.meta.url", "t((+ 'a')) require(m) import.meta.url"),
            (
                "a.b += c; d ||= e; f++; g = h = i",
                "(= a.b (+ a.b c)) (= d (or d e)) (= f (- f _)) (= g (= h i))",
            ),
            (
                "x = {a, [b]: [1, , 'c'], ...d, get e() { return f }}",
                "(= x {'a' a b [1 _ 'c'] _ *d 'e' (fn/0 (return f))()})",
            ),
            ("x = (a, b = 1, ...c) => a", "(= x (fn/3 a (= b 1) *c (return a)))"),
            ("x = <A b='c' d={e}>f{g}</A>", "(= x [e g])"),
        ],
    );
}

#[test]
fn statements_are_lowered() {
    assert_trees(
        "a.js",
        &[
            ("const {a, b: [c = d], ...e} = f", "(let {'a' a 'b' [c] _ *e} f) (maybe (= c d))"),
            ("a = 1; { var a } function f() {}", "(let a _) (let f (fn/0)) (= a 1)"),
            (
                "let B = b; class A extends B { #c = 1; m() {} }",
                "(let B b) (let A (class/1 B (= #c 1) (= m (fn/0))))",
            ),
            (
                "if (a()) b(); else if (c()) d(); else e()",
                "(test a()) (maybe b()) (maybe (test c()) d()) (maybe e())",
            ),
            ("for (const k in a) b(k); for (c of d) {}", "(each k Object.keys(a) b(k)) (each c d _)"),
            ("try { a() } catch (e) { b() } finally { c() }", "a() (maybe (let e _) b()) c()"),
            ("'use strict'; a; 1; if (b) {} debugger", ""),
        ],
    );
}

#[test]
fn imports_and_exports_are_lowered() {
    assert_trees(
        "a.mts",
        &[
            ("f(); import a, {b as c, type T} from 'm'", "(let a @m.default) (let c @m.b) f()"),
            ("import * as a from 'm'; import 'n'; import type T from 'o'", "(let a @m) @n"),
            ("export {a as b}; export const a = 1", "(let a 1) (= exports.a a) (= exports.b a)"),
            ("export default function f() {}", "(let f (fn/0)) (= exports.default f)"),
            (
                "export * from 'm'; export * as a from 'n'; export {b as c} from 'o'",
                "@m* (= exports.a @n) (= exports.c @o.b)",
            ),
            (
                "import a = require('m'); import b = a.c; export = b",
                "(let a @m) (let b a.c) (= module.exports b)",
            ),
            ("namespace N { export let a = 1 }", "(let N (or N {})) (fn/0 (let a 1) (= N.a a))()"),
            ("export type T = 1; interface I {} declare const a: T; function f(): T; <T>b(c! as T)", "b(c)"),
            (
                "class A { constructor(private b) {} }",
                "(let A (class/0 (= constructor (fn/1 b (= this.b b)))))",
            ),
        ],
    );
}

#[test]
fn no_construct_hides_a_call() {
    assert_keeps_calls(
        "a.js",
        &[
            "l: { § } with (§) §; do §; while (§); while (§) §; for (§; §; §) §; for (var a = §;;) throw §",
            "switch (§) { case §: §; default: § } try { § } catch ({a = §, [§]: b}) { § } finally { § }",
            "for (var a = § in §) §; for (§.a of §) §; for await (const [a = §] of §) §; using r = §",
            "[a = §, §.b, ...§.c] = §; ({a = §, [§]: b = §, c: {d} = §, ...§.e} = §); §[§] += §; §[§]++",
            "function* f({a = §, [§]: b} = §, ...[c = §]) { yield §; yield* §; return § }",
            "x = {[§]: §, get [§]() { § }, set a(b = §) { § }, ...§}; y = [...§]; z = async (a = §) => §",
            "@(§) class A extends § { @(§) [§] = §; [§]; static { § } @(§) [§]() { #a in § } accessor b = §; #a }",
            "void §, delete §.a, typeof §, -§, +§, ~§, !§, § in §, § instanceof §, § && §, § ? § : §",
            "§`a${§}`; `${§}`; new (§)(§); import(§, §); §?.[§]?.(§); %Intrinsic(§)",
            "<A {...§} b={§} c=<d e={§}/> f=<>{§}</>>{§}{...§}<g>{§}</g><>{§}</></A>",
            "export default §; export const {a = §} = §; export class B { static c = § }",
        ],
    );
    assert_keeps_calls(
        "a.ts",
        &[
            "enum E { A = § } namespace N.M { §; export const a = § } export = §",
            "abstract class A { constructor(@(§) a = §, @(§) ...b) {} @(§) c: T; abstract d(): T }",
            "(§ as T)(<T>§, § satisfies T, §!, §<T>); (§.a as T) = §; §?.a!.b(§)",
        ],
    );
}

#[test]
fn whatever_node_runs_is_parsed() {
    assert_keeps_calls(
        "a.js",
        &[
            "#!/usr/bin/env node\nif (§) return §; new.target; §",
            "await §; await (§); for await (a of §) {}",
            "<!-- a\n§\n--> b\nvar let, yield, static = 010 + '\\01'; if (§) function f() { § }",
            "if (0) { § = §; §++; for (§ in a); } §",
            "// @flow\nimport type {T} from 't'; function f(a: T): T { § }",
        ],
    );
    assert_eq!(read("a.js", "a() = 1\nb() = 2\nc()\nd()").call_lines, [1, 2, 3, 4]);
}

#[test]
fn code_that_a_script_and_a_module_read_differently_is_read_both_ways() {
    let tree = read("a.js", "await /1; script(); 1/ /*\n*/ +1\nawait /'/; module() //'").tree;
    assert!(tree.contains("script()") && tree.contains("module()"), "{tree}");
}

#[test]
fn a_syntax_error_loses_only_its_lines() {
    for (code, line, tree) in [
        ("a()\nb c d\ne()", 2, "a() e()"),
        ("a()\n{% if é %}\nb()\n{% endif %}\n", 2, "a() b()"),
        ("a();\n'open\nb()", 2, "a() b()"),
        ("// @flow\na()\nfunction f(b: ?{| c: 1 |}) {\nd()\n}", 3, "a() d()"),
        ("a()\n{\nb([\n", 3, "a() b([])"),
        ("a()\nb =\n", 2, "a()"),
    ] {
        let read = read("a.js", code);
        assert_eq!((read.tree.as_str(), read.gap), (tree, syntax_gap(line)), "{code}");
    }
    assert_eq!(read("a.js", "a b\n".repeat(1000)).gap, syntax_gap(1));
    assert_trees("a.js", &[("const a; b()", "(let a _) b()")]);
}
