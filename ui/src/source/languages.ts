/** Picks the language to highlight a file in. */
import { javascript } from "@codemirror/lang-javascript";
import { python } from "@codemirror/lang-python";
import { type Language, StreamLanguage, type StreamParser } from "@codemirror/language";
import { c, cpp, csharp, java, kotlin } from "@codemirror/legacy-modes/mode/clike";
import { css } from "@codemirror/legacy-modes/mode/css";
import { dockerFile } from "@codemirror/legacy-modes/mode/dockerfile";
import { go } from "@codemirror/legacy-modes/mode/go";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { perl } from "@codemirror/legacy-modes/mode/perl";
import { powerShell } from "@codemirror/legacy-modes/mode/powershell";
import { properties } from "@codemirror/legacy-modes/mode/properties";
import { ruby } from "@codemirror/legacy-modes/mode/ruby";
import { rust } from "@codemirror/legacy-modes/mode/rust";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { html, xml } from "@codemirror/legacy-modes/mode/xml";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import type { Extension } from "@codemirror/state";
import { baseName } from "../text";

const stream = (parser: StreamParser<unknown>) => () => StreamLanguage.define(parser);

/** Each language, after the extensions, whole file names and interpreters that stand for it. */
const LANGUAGES: [string, () => Language][] = [
  ["js mjs cjs jsx node nodejs bun", () => javascript({ jsx: true }).language],
  ["ts mts cts deno", () => javascript({ typescript: true }).language],
  ["tsx", () => javascript({ typescript: true, jsx: true }).language],
  ["py pyi pyw pth python", () => python().language],
  ["sh bash zsh dash ksh envrc bashrc zshrc profile makefile mk pkgbuild", stream(shell)],
  ["json jsonc json5 ipynb gyp", stream(json)],
  ["yaml yml", stream(yaml)],
  ["toml pipfile", stream(toml)],
  ["ini cfg conf properties env npmrc gitconfig gitmodules service desktop", stream(properties)],
  ["rs", stream(rust)],
  ["go", stream(go)],
  ["c h", stream(c)],
  ["cc cpp cxx hh hpp", stream(cpp)],
  ["cs", stream(csharp)],
  ["java gradle", stream(java)],
  ["kt kts", stream(kotlin)],
  ["rb ruby gemspec gemfile rakefile", stream(ruby)],
  ["pl pm perl", stream(perl)],
  ["lua", stream(lua)],
  ["ps1 pwsh", stream(powerShell)],
  ["dockerfile containerfile", stream(dockerFile)],
  ["html htm vue svelte", stream(html)],
  ["xml svg plist csproj", stream(xml)],
  ["css", stream(css)],
];

const lookUp = (word: string) => LANGUAGES.find(([words]) => words.split(" ").includes(word))?.[1];

/**
 * The language of `name`, which is a file's path or an interpreter, or else of the interpreter that `text` names in its
 * first line. Text in no known language is not highlighted.
 */
export function languageOf(name: string, text = ""): Extension {
  const shebang = /^#!\s*(?:\S*\/env\s)?(.*)/.exec(text.slice(0, 200))?.[1] ?? "";
  const programs = shebang.split(/\s+/).map((word) => baseName(word).replace(/[\d.]+$/, ""));
  const extension = baseName(name).toLowerCase().split(".").at(-1) ?? "";
  return [extension, ...programs].map(lookUp).find(Boolean)?.() ?? [];
}
