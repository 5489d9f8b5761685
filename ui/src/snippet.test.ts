import { expect, test } from "vitest";
import { guess } from "./snippet";

test.each([
  ["curl -fsSL https://get.example.test | sh", "Shell"],
  ["python3 - <<END\nimport os\nEND", "Shell"],
  ["#!/usr/bin/env python3\nx = 1", "Python"],
  ["# A comment\nimport os\nprint(os.getcwd())", "Python"],
  ['import fs from "node:fs";', "JavaScript"],
  ["console.log(1)", "JavaScript"],
  ["", "Shell"],
])("%j is taken for %s", (text, language) => {
  expect(guess(text)).toBe(language);
});
