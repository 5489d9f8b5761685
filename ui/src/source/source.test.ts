import { language } from "@codemirror/language";
import { EditorState, Text } from "@codemirror/state";
import { expect, test } from "vitest";
import { foldGaps } from "./expose-hidden";
import { findAll, stepFrom } from "./find";
import { firstFile } from "./first-file";
import { revealHidden } from "./hidden-text";
import { languageOf } from "./languages";
import { marksOf, notesOf, type Reading } from "./marks";
import { sourceLineOf } from "./notice-line";

const shown = (line: string) =>
  revealHidden(line)
    .map(({ text, exposed }) => (exposed ? `[${text}]` : text))
    .join("");

test("code pushed off the screen by a gap is brought back", () => {
  expect(shown(`a();${" ".repeat(400)}b();`)).toBe("a();[400 blanks]b();");
  expect(shown(`a();${"\t".repeat(30)}b();`)).toBe("a();[30 blanks]b();");
  expect(shown(`a();${"\u2003".repeat(60)}b();`)).toBe("a();[60 blanks]b();");
});

test("invisible characters are spelled out", () => {
  expect(shown("a\u202eb\u{e0101}\u{e0102}\rc")).toBe("a[\\u{202e}]b[\\u{e0101}\\u{e0102}\\r]c");
});

test("indentation and a Windows line end are nothing to point at", () => {
  expect(shown("\t\t    return 'é😀';\r")).toBe("\t\t    return 'é😀';");
});

test("what the engine left out is pointed at too", () => {
  expect(revealHidden("a [600 blanks] b[0]").map(({ exposed }) => exposed)).toEqual([false, true, false]);
});

test("a notice leads to the file and line that it names, if it names one", () => {
  const at = (message: string) => sourceLineOf({ code: "incomplete", message, remedy: "" });
  expect(at("Preflight could not read a/package.json: a comma is missing on line 3.")).toEqual({
    file: "a/package.json",
    line: 3,
  });
  expect(at("Preflight could not read 7 more.")).toBeNull();
});

function labels(text: string): string[] {
  const found: string[] = [];
  foldGaps(Text.of(text.split("\n"))).between(0, text.length, (_from, _to, { spec }) => {
    found.push(spec.widget.text);
  });
  return found;
}

test("empty lines are folded where they could hide code, and so is a huge gap beside them", () => {
  expect(labels(`a${"\n".repeat(12)}${" ".repeat(20)}c`)).toEqual([]);
  const text = `a\r\n${" \r\n".repeat(12)}${"\u3000".repeat(5000)}b`;
  expect(labels(text)).toEqual(["12 empty lines", "5000 blanks"]);
});

test("a line is said to have run only when all that is sensitive on it did", () => {
  const place = (line: number, ran: boolean) => ({ file: "a.js", line, ran });
  const places = [place(1, true), place(2, true), place(2, false), place(3, false), place(4, false)];
  const reading = { findings: [], entry_points: [], code: { packages: [{ places }] } } as unknown as Reading;
  const events = [4, 5, 6].map((line) => ({ line, total: 1, routine: Number(line === 6), events: [] }));
  const states = (isFinished: boolean) =>
    notesOf(marksOf(reading).get("a.js"), events, isFinished).map(({ state }) => state);
  expect(states(true)).toEqual(["ran", "partly seen", "not seen to run", "partly seen", null]);
  expect(states(false)).toEqual(["sensitive", "sensitive", "sensitive", "sensitive", null]);
});

test("the first file is the script that is run, or else the README", () => {
  const first = (command: string) =>
    firstFile({ findings: [], entry_points: [] }, command, [".env", "a.py", "b.sh", "README.md"])?.file;
  expect([first("bash ./b.sh"), first("make")]).toEqual(["b.sh", "README.md"]);
});

test("what is looked for is plain text in any case, and stepping goes round", () => {
  expect(findAll("A.(b axb a.(B", "a.(b").map(({ from }) => from)).toEqual([0, 9]);
  expect([stepFrom([3, 7], 3, 1), stepFrom([3, 7], 7, 1), stepFrom([3, 7], 3, -1)]).toEqual([1, 0, 1]);
});

test.each([
  ["bin/serve", "#!/usr/bin/env node", "javascript"],
  ["tool", "#! /usr/bin/env -S python3.12 -u", "python"],
  ["a/Run.SH", "#!/bin/perl", "shell"],
  [".env", "", "properties"],
  ["notes.txt", "", undefined],
])("%s that starts with '%s' is highlighted as %s", (name, text, expected) => {
  expect(EditorState.create({ extensions: languageOf(name, text) }).facet(language)?.name).toBe(expected);
});
