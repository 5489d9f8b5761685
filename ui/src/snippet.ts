/** The languages that a pasted snippet can be in. */
export const LANGUAGES = { Shell: "shell", Python: "python", JavaScript: "javascript" } as const;
export type Language = keyof typeof LANGUAGES;

const SIGNS: [Language, RegExp][] = [
  ["Python", /^#!.*python/],
  ["JavaScript", /^#!.*node/],
  // A command line can hold a whole program in another language.
  ["Shell", /^\s*(#!|(sudo|curl|wget|bash|sh|python3?|node|cat)\s)/],
  ["JavaScript", /^\s*(const \S|let \w+ = |var \w|import .* from ["']|console\.|require\()/m],
  ["Python", /^\s*(import [\w.]+|from [\w.]+ import |def \w+\(|print\()/m],
];

/** Guesses a snippet's language. The user can overrule it. */
export const guess = (text: string): Language => SIGNS.find(([, sign]) => sign.test(text))?.[0] ?? "Shell";

/** Whether a path is that of a snippet or an edited copy, which Belljar keeps in its own folder. */
export const isSnippet = (path: string) => /\/belljar\/snippets\/[^/]+\/[^/]+$/.test(path);
