import js from "@eslint/js";
import svelte from "eslint-plugin-svelte";
import globals from "globals";
import ts from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...ts.configs.strict,
  ...svelte.configs.recommended,
  {
    files: ["**/*.svelte", "**/*.svelte.ts"],
    languageOptions: { parserOptions: { parser: ts.parser } },
    // The type checker does this, and knows of generics.
    rules: { "no-undef": "off" },
  },
  {
    languageOptions: { globals: globals.browser },
    rules: {
      "svelte/no-at-html-tags": "error",
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "What a program says is text, never markup." })),
      ],
    },
  },
  {
    ignores: ["src/shell.ts"],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ group: ["@tauri-apps/*"], message: "Only src/shell.ts talks to Tauri." }] },
      ],
    },
  },
];
