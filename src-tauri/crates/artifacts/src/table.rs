//! Reads the first rows and columns of a CSV or TSV file, as programs and spreadsheets write them.

use std::fs::File;

use belljar_model::{Artifact, Problem, TableExcerpt};
use csv::{ReaderBuilder, StringRecord};
use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::{not_shown, read_start};

const MAX_READ_BYTES: u64 = 4 << 20;
/// A heading, and a hundred more.
const MAX_ROWS: usize = 101;
const MAX_COLUMNS: usize = 30;
const MAX_CELL_CHARACTERS: usize = 200;
/// A later one wins a tie, since a table that has semicolons often has decimal commas too.
const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

pub fn read_table(artifact: &Artifact, file: File) -> Result<TableExcerpt, Problem> {
    let is_tsv = artifact.path.to_ascii_lowercase().ends_with(".tsv");
    excerpt(&read_start(file, MAX_READ_BYTES)?, is_tsv, artifact.size > MAX_READ_BYTES)
}

fn excerpt(bytes: &[u8], is_tsv: bool, has_unread_part: bool) -> Result<TableExcerpt, Problem> {
    // The end of what was read may cut a character in two.
    let is_utf8 =
        str::from_utf8(bytes).err().is_none_or(|error| has_unread_part && error.error_len().is_none());
    // A byte order mark overrules this choice.
    let (text, encoding, _) = if is_utf8 { UTF_8 } else { WINDOWS_1252 }.decode(bytes);
    if text.contains('\0') {
        return Err(not_shown("it is not text", "Check how the program writes it."));
    }
    let (delimiter, text) = match declared_delimiter(&text) {
        Some(declared) => declared,
        None if is_tsv => (b'\t', &*text),
        None => (likeliest_delimiter(&text), &*text),
    };

    let is_encoding_guessed = encoding == WINDOWS_1252;
    let mut table = TableExcerpt { has_unread_part, is_encoding_guessed, ..TableExcerpt::default() };
    let mut records = records(text, delimiter).peekable();
    while let Some(record) = records.next() {
        // The last row that was read may be only the start of one.
        if has_unread_part && records.peek().is_none() && table.row_count > 0 {
            break;
        }
        table.row_count += 1;
        table.column_count = table.column_count.max(record.len());
        if table.rows.len() < MAX_ROWS {
            let row =
                record.iter().take(MAX_COLUMNS).map(|cell| shorten(cell, &mut table.has_cut_cell)).collect();
            table.rows.push(row);
        }
    }
    Ok(table)
}

/// No record of valid text in memory can fail to parse, since rows may differ in length.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    // The library's own iterator copies, for each row, a buffer as long as the widest row so far.
    std::iter::from_fn(move || {
        let mut record = StringRecord::new();
        reader.read_record(&mut record).ok()?.then_some(record)
    })
}

/// Spreadsheets take a first line such as `sep=;` as naming the delimiter. Gives that, and the rest of the text.
fn declared_delimiter(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.strip_prefix("sep=")?.split_once('\n')?;
    match line.trim_end_matches('\r').as_bytes() {
        [delimiter] => Some((*delimiter, rest)),
        _ => None,
    }
}

/// The delimiter that splits the most of the first rows.
fn likeliest_delimiter(text: &str) -> u8 {
    let rows_split = |delimiter: &u8| records(text, *delimiter).take(20).filter(|row| row.len() > 1).count();
    DELIMITERS.into_iter().max_by_key(rows_split).unwrap_or(b',')
}

fn shorten(cell: &str, was_cut: &mut bool) -> String {
    let Some((end, _)) = cell.char_indices().nth(MAX_CELL_CHARACTERS) else { return cell.to_owned() };
    *was_cut = true;
    format!("{}…", &cell[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Joins cells with `|`, and rows with `/`.
    fn cells(bytes: &[u8]) -> String {
        let rows = excerpt(bytes, false, false).unwrap().rows;
        rows.iter().map(|row| row.join("|")).collect::<Vec<_>>().join("/")
    }

    #[test]
    fn tables_are_read_as_spreadsheets_save_them() {
        assert_eq!(cells(b"a,b\n1,\"x;\ny \"\"z\"\"\"\n2\n3,4,5"), "a|b/1|x;\ny \"z\"/2/3|4|5");
        assert_eq!(cells(b"\xef\xbb\xbfa;b\r\n1,5;2,5\r\n"), "a|b/1,5|2,5");
        assert_eq!(cells(b"1,5;2,5\r3,5;4,5\r"), "1,5|2,5/3,5|4,5");
        assert_eq!(cells(b"sep=:\r\na:b,c\r\n"), "a|b,c");
        assert_eq!(cells(b"\xff\xfea\0\t\0\xe9\0\r\0\n\0"), "a|é");
        assert_eq!(cells(b"caf\xe9,\x80\n"), "café|€");
        assert_eq!(cells(b""), "");
        assert_eq!(excerpt(b"a,b\n", true, false).unwrap().rows, [["a,b"]]);
        assert!(excerpt(b"PK\x03\x04\0\0", false, false).is_err());
    }

    #[test]
    fn what_is_left_out_is_counted() {
        let text = format!("{}\n{}{}\n", "é".repeat(201), "1,2\n".repeat(200), ",".repeat(49));
        let table = excerpt(text.as_bytes(), false, false).unwrap();
        assert_eq!((table.rows.len(), table.row_count, table.column_count), (MAX_ROWS, 202, 50));
        assert!(table.has_cut_cell && table.rows[0][0].chars().count() == 201 && !table.is_encoding_guessed);
        assert_eq!(excerpt(&[b','; 49], false, false).unwrap().rows[0].len(), MAX_COLUMNS);
    }

    #[test]
    fn one_very_wide_row_does_not_slow_the_rows_after_it() {
        let text = format!("{}\n{}", ",".repeat(1 << 20), "1,2\n".repeat(200_000));
        let table = excerpt(text.as_bytes(), false, false).unwrap();
        assert_eq!((table.row_count, table.column_count), (200_001, (1 << 20) + 1));
    }

    #[test]
    fn a_row_that_was_read_only_in_part_is_not_shown() {
        let table = excerpt(b"a,b\n1,2\n3,\xc3", false, true).unwrap();
        assert_eq!((table.rows.len(), table.row_count, table.is_encoding_guessed), (2, 2, false));
    }
}
