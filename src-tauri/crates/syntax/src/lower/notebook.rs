//! Lays out the code cells of a Jupyter notebook on the lines that they have in its file.

use jsonc_parser::ast::{StringLit, Value};

use super::encoding::with_line_feeds;

/// Starts each cell. It is a form feed, which is white space to Python.
pub const CELL_MARK: char = '\x0c';
/// Stands for the code of a notebook that can't be parsed.
pub const NOT_JSON: &str = "# This is not JSON.";

pub fn code_of(json: &str) -> String {
    let Ok(parsed) = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default()) else {
        return NOT_JSON.to_owned();
    };
    // Format 3 has its cells in worksheets, and calls their source `input`.
    let sheets = parsed.value.iter().flat_map(|root| items(root, "worksheets").iter().chain([root]));
    let cells = sheets.flat_map(|sheet| items(sheet, "cells"));
    let is_code =
        |cell: &&Value| matches!(items(cell, "cell_type"), [Value::StringLit(kind)] if kind.value == "code");

    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', json.as_bytes()).collect();
    let (mut code, mut lines) = (String::new(), 0);
    for cell in cells.filter(is_code) {
        let pieces = items(cell, "source").iter().chain(items(cell, "input"));
        let pieces: Vec<&StringLit> = pieces.filter_map(Value::as_string_lit).collect();
        let Some(first) = pieces.first() else { continue };
        // Jupyter saves each line of a cell on a line of the file, so it is enough to place the first.
        let padding = line_ends.partition_point(|end| *end < first.range.start).saturating_sub(lines);
        let source: String = pieces.iter().map(|piece| &*piece.value).collect();
        let source = with_line_feeds(source.replace(CELL_MARK, " ").into());
        let source = source.trim_end_matches('\n');
        code.extend([&"\n".repeat(padding), &CELL_MARK.to_string(), source, "\n"]);
        lines += padding + source.split('\n').count();
    }
    code
}

/// The items of a field, or its one value. Of two fields with one name, Jupyter takes the last.
fn items<'a, 'text>(object: &'a Value<'text>, name: &str) -> &'a [Value<'text>] {
    let fields = object.as_object().map_or(&[][..], |object| &object.properties);
    match fields.iter().rfind(|field| field.name.as_str() == name).map(|field| &field.value) {
        Some(Value::Array(array)) => &array.elements,
        Some(value) => std::slice::from_ref(value),
        None => &[],
    }
}
