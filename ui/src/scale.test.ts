import { expect, test } from "vitest";

const sources = import.meta.glob<string>("./**/*.svelte", { query: "?raw", import: "default", eager: true });

test.each([
  ["a text size that is not in theme.css", /font(-size)?: [^;]*\dpx/, "font-size: 13px;"],
  ["a weight that is not in theme.css", /font(-weight)?: [5-9]\d\d/, "font-weight: 560;"],
  ["a corner that is not in theme.css", /border-radius: (?!99px)\d+px;/, "border-radius: 9px;"],
  ["an odd gap", /gap: [^;\n]*\b\d*[13579]px/, "gap: 4px 7px;"],
  [
    "an icon that is not 12, 14, 16, 20 or 24",
    /<(?!Logo)\w+\s+size=\{(?!(12|14|16|20|24)\})\d/,
    "<X size={15} />",
  ],
])("no component has %s", (_, stray, example) => {
  expect(example).toMatch(stray);
  expect(Object.keys(sources).length).toBeGreaterThan(50);
  expect(Object.keys(sources).filter((file) => stray.test(sources[file] ?? ""))).toEqual([]);
});
