import { expect, test } from "vitest";
import type { TableExcerpt } from "../model";
import { describeTable, isNumber, splitHeading } from "./describe";

const table = (text: string, more: Partial<TableExcerpt> = {}): TableExcerpt => {
  const rows = text.split("/").map((row) => row.split("|"));
  const whole = { has_unread_part: false, has_cut_cell: false, is_encoding_guessed: false };
  return { rows, row_count: rows.length, column_count: 2, ...whole, ...more };
};

test("numbers are known with either decimal mark", () => {
  expect(["1", "-1,5", "1,000.25", ".5", "2e-3", "40 %"].filter((cell) => !isNumber(cell))).toEqual([]);
  expect(["", "-", "e5", "1a", "2027-01-01"].filter(isNumber)).toEqual([]);
});

test("only a first row of words is a heading", () => {
  expect(splitHeading(table("|b/1|2")).heading).toEqual(["", "b"]);
  for (const text of ["a|1/b|2", "a|b", "|/1|2"]) expect(splitHeading(table(text)).heading).toBeNull();
});

test("whatever is left out of a table is told", () => {
  expect(describeTable(table("a|b/1|2"))).toEqual({ extent: "1 row, 2 columns", notes: [] });
  expect(
    describeTable(table("1|2/3|4", { row_count: 5000, column_count: 40, has_unread_part: true })),
  ).toEqual({
    extent: "at least 5,000 rows, 40 columns",
    notes: ["Showing the first 2 rows and 2 columns.", "Only the start of the file was read."],
  });
});
