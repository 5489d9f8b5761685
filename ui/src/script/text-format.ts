/** What a file has around its text that the editor hides, and gives back when it saves. */
export type TextFormat = { bom: string; lineEnd: string };

/** A file with mixed line ends keeps its carriage returns in the text, so that no line is changed unasked. */
export function decode(content: string): { text: string; format: TextFormat } {
  const bom = content.startsWith("\ufeff") ? "\ufeff" : "";
  const lineEnd = content.includes("\n") && !/(^|[^\r])\n/.test(content) ? "\r\n" : "\n";
  return { text: content.slice(bom.length).split(lineEnd).join("\n"), format: { bom, lineEnd } };
}

export const encode = (text: string, { bom, lineEnd }: TextFormat) => bom + text.split("\n").join(lineEnd);

/** One level of the text's own indentation. */
export const indentOf = (text: string) => /^(\t| {2}| {4})(?=\S)/m.exec(text)?.[1] ?? "    ";
