import { expect, test } from "vitest";
import { decode, encode, indentOf } from "./text-format";

test.each(["", "a", "\na\n", "\ufeffa\r\nb\r\n", "a\r\nb\n", "a\r\r\nb\rc\r\n", "\ufeff\ufeff"])(
  "%j is saved as it was read",
  (content) => {
    const { text, format } = decode(content);
    expect(encode(text, format)).toBe(content);
  },
);

test("a new line gets the file's line end", () => {
  const { text, format } = decode("\ufeffa\r\n");
  expect(encode(`b\n${text}`, format)).toBe("\ufeffb\r\na\r\n");
});

test("the indentation is the text's own", () => {
  const texts = ["if a:\n\tb", "/**\n * a\n */\n{\n  b\n    c", "a"];
  expect(texts.map(indentOf)).toEqual(["\t", "  ", "    "]);
});
