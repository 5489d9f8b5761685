//! Markdown in which only plain words stand outside code.
//!
//! Backslashes are not enough: sites make links of addresses, `@names` and `#numbers` after they have undone the
//! escapes. Rows are lists, because renderers disagree on where a table's cell ends.

use belljar_model::DiffLineKind;

use super::document::{Block, Document, Span, line, lines, pieces};

pub fn render(document: &Document) -> String {
    let mut parts = vec![format!("# Belljar report on {}, {}", code(&line(&document.name)), document.time)];
    parts.extend(document.ending.as_deref().map(prose));
    parts.push(format!("**{}.** {}", document.verdict, prose(&document.headline)));
    parts.extend(document.opening.iter().map(block));
    for (title, blocks) in &document.sections {
        parts.push(format!("## {title}"));
        parts.extend(blocks.iter().map(block));
    }
    parts.extend(["---".to_owned(), prose(&document.footer)]);
    parts.join("\n\n") + "\n"
}

/// The text, and more backticks than it has in a row.
fn fenced(text: &str, least: usize) -> (String, String) {
    match text.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        // Parsers stop counting somewhere.
        16.. => (text.replace('`', "\\u{60}"), "`".repeat(least)),
        longest => (text.to_owned(), "`".repeat(least.max(longest + 1))),
    }
}

fn code(line: &str) -> String {
    let (line, fence) = fenced(line, 1);
    let pad = if line.contains('`') || line.is_empty() { " " } else { "" };
    format!("{fence}{pad}{line}{pad}{fence}")
}

fn code_block(language: &str, text: &str) -> String {
    let (text, fence) = fenced(&lines(text), 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

fn word(word: &str) -> String {
    let opened = word.trim_start_matches('(');
    let core = opened.trim_end_matches(['.', ',', ';', ':', ')', '?']);
    let (before, after) = (&word[..word.len() - opened.len()], &opened[core.len()..]);
    let is_number =
        core.chars().all(|c| c.is_ascii_digit() || ".:".contains(c)) && core.matches('.').count() < 2;
    let is_plain = core.starts_with(char::is_alphanumeric)
        && core != "www"
        && (is_number || core.chars().all(|c| c.is_alphanumeric() || "'-".contains(c)));
    match core {
        "" => word.to_owned(),
        // It could begin a numbered list.
        _ if is_number && is_plain && after.starts_with(['.', ')']) => format!("{before}{core}\\{after}"),
        _ if is_plain => word.to_owned(),
        _ => format!("{before}{}{after}", code(core)),
    }
}

fn prose(text: &str) -> String {
    let mut written = String::new();
    for (is_code, piece) in pieces(&line(text)) {
        let piece =
            if is_code { code(piece) } else { piece.split(' ').map(word).collect::<Vec<_>>().join(" ") };
        // Two fences that touch would be read as one.
        if written.ends_with('`') && piece.starts_with('`') {
            written.push(' ');
        }
        written.push_str(&piece);
    }
    written.trim_matches(' ').to_owned()
}

fn span(span: &Span) -> String {
    match span {
        Span::Text(words) | Span::Faint(words) => prose(words),
        Span::Code(text) if text.is_empty() => String::new(),
        Span::Code(text) => code(&line(text)),
        Span::Chip(_, label) => format!("**{}**", prose(label)),
    }
}

fn row(spans: &[Span]) -> String {
    spans.iter().map(span).filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" · ")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn under(title: String, blocks: &[Block]) -> String {
    [title].into_iter().chain(blocks.iter().map(block)).collect::<Vec<_>>().join("\n\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Text(words) | Block::Aside(words) => prose(words),
        Block::List(items) => list(items.iter().map(|item| prose(item))),
        Block::Facts(facts) => list(facts.iter().map(|(name, value)| format!("**{name}:** {}", span(value)))),
        Block::Table(heads, rows) => {
            format!("*{}*\n\n{}", heads.join(" · "), list(rows.iter().map(|cells| row(cells))))
        }
        Block::Chain(links) => {
            links.iter().map(|(_, label)| code(&line(label))).collect::<Vec<_>>().join(" → ")
        }
        Block::Lines(text) => code_block("text", text),
        Block::Diff(diff) => {
            let signed = |(kind, text): &(Option<DiffLineKind>, String)| match kind {
                Some(DiffLineKind::Added) => format!("+{text}\n"),
                Some(DiffLineKind::Removed) => format!("-{text}\n"),
                Some(DiffLineKind::Same) => format!(" {text}\n"),
                None => format!("@@ {text} @@\n"),
            };
            code_block("diff", &diff.iter().map(signed).collect::<String>())
        }
        Block::Finding(_, title, inside) => under(format!("### {}", row(title)), inside),
        Block::Item(title, inside) => under(list([row(title)].into_iter()), inside),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_stand_outside_code() {
        for (text, expected) in [
            ("It sent 1.5 KiB (a decoy) to a.test.", "It sent 1.5 KiB (a decoy) to `a.test`."),
            ("It ran `sh -c x`, twice.", "It ran `sh -c x`, twice."),
            ("    1. @me #2 *a*\n# b", "1\\. `@me` `#2` `*a*\\n#` b"),
            ("a `b`<i>", "a `b` `<i>`"),
            ("`<i>", "`` `<i> ``"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }
}
