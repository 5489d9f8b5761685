import { expect, test } from "vitest";
import { revealHidden } from "./hidden-text";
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
