/** Puts into words what a picture or a table is, and what of it is not shown. */
import type { TableExcerpt } from "../model";
import { count, number } from "../text";
import type { Picture } from "./picture";

export const isNumber = (cell: string) => /^\s*[-+−]?([.,]?\d)+(e[-+]?\d+)?\s?%?\s*$/i.test(cell);

/** The first row is taken for a heading if it has words and no number, and is not the only row. */
export function splitHeading({ rows }: TableExcerpt): { heading: string[] | null; body: string[][] } {
  const [first = [], ...rest] = rows;
  const isHeading = rest.length > 0 && first.some(Boolean) && !first.some(isNumber);
  return isHeading ? { heading: first, body: rest } : { heading: null, body: rows };
}

export const shownColumns = ({ rows }: TableExcerpt) => Math.max(0, ...rows.map((row) => row.length));

export type Description = { extent: string; notes: string[] };

export function describeTable(table: TableExcerpt): Description {
  const { heading, body } = splitHeading(table);
  const rows = table.row_count - (heading ? 1 : 0);
  const columns = shownColumns(table);
  const parts = [
    body.length < rows && count(body.length, "row"),
    columns < table.column_count && count(columns, "column"),
  ].filter(Boolean);
  const notes = [
    parts.length > 0 && `Showing the first ${parts.join(" and ")}.`,
    table.has_unread_part && "Only the start of the file was read.",
    table.has_cut_cell && "Long cells are cut short.",
    table.is_encoding_guessed && "It is not UTF-8, so it was read as Windows-1252.",
  ];
  return {
    extent: `${table.has_unread_part ? "at least " : ""}${count(rows, "row")}, ${count(table.column_count, "column")}`,
    notes: notes.filter((note) => note !== false),
  };
}

export function describePicture(path: string, { width, height, isPartial, pixels }: Picture): Description {
  const notes = [
    pixels.width * pixels.height < width * height &&
      `Scaled down to ${number(pixels.width)} × ${number(pixels.height)}.`,
    /\.gif$/i.test(path) && "Only a GIF's first frame is shown.",
    isPartial && "A part is not drawn, because it is in another file or needs a font.",
  ];
  return {
    extent: `${number(width)} × ${number(height)} pixels`,
    notes: notes.filter((note) => note !== false),
  };
}
