//! Lays out headed paragraphs for a terminal, and counts the lines that they take. Every text is made inert.

use std::os::fd::AsFd;

use belljar_model::text::inert;
use textwrap::{Options, WordSplitter, core::display_width};

use crate::summary::styled;

/// Longer lines are hard to read, however wide the terminal is.
const MAX_WIDTH: usize = 100;
/// The column at which a headed paragraph's text starts.
const INDENT: usize = 19;

/// The width of the terminal that `stream` goes to. None for a pipe or a file.
pub fn columns_of(stream: impl AsFd) -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(stream).ok()?;
    Some(if size.ws_col == 0 { 80 } else { size.ws_col.into() })
}

/// The text made inert, and cut to at most `width` columns.
pub fn clip(text: &str, width: usize) -> String {
    let text = inert(text);
    if display_width(&text) <= width {
        return text;
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += display_width(c.encode_utf8(&mut [0; 4])).max(1);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Cuts a long name in its middle, since the end of a host or a path says the most.
fn clip_middle(name: &str, width: usize) -> String {
    let characters: Vec<char> = inert(name).chars().collect();
    if characters.len() <= width {
        return characters.into_iter().collect();
    }
    let (start, end) = (&characters[..width / 4], &characters[characters.len() + width / 4 + 1 - width..]);
    start.iter().chain(&['…']).chain(end).collect()
}

pub struct Page {
    width: usize,
    /// A pipe or a file gets each paragraph on one line, where it can be searched.
    wraps: bool,
    lines: Vec<String>,
    /// The lines that it takes on a screen.
    pub height: usize,
}

impl Page {
    pub fn new(columns: Option<usize>) -> Self {
        let width = columns.unwrap_or(MAX_WIDTH).clamp(2 * INDENT, MAX_WIDTH);
        Self { width, wraps: columns.is_some(), lines: Vec::new(), height: 0 }
    }

    pub fn text(&self) -> String {
        self.lines.join("\n")
    }

    pub fn gap(&mut self) {
        self.lines.push(String::new());
        self.height += 1;
    }

    /// Adds a paragraph that starts with `lead`, which is Belljar's own and may be styled.
    pub fn paragraph(&mut self, lead: &str, text: &str) {
        self.add(lead, 0, "0", &inert(text));
    }

    /// Adds a paragraph beside its heading, cut to about `most_lines`. The styles are SGR codes.
    pub fn entry(&mut self, heading: (&str, &str), (style, text): (&str, &str), most_lines: usize) {
        let lead = styled(heading.0, &format!("  {:<width$}", heading.1, width = INDENT - 2));
        self.add(&lead, INDENT, style, &clip(text, most_lines.saturating_mul(self.width - INDENT - 5)));
    }

    /// As [`Self::entry`], with a name in brackets after the text, which the cut spares.
    pub fn entry_with_name(&mut self, heading: (&str, &str), text: &str, name: &str, most_lines: usize) {
        let room = self.width - INDENT - 5;
        let text = format!("{} ({})", clip(text, most_lines.saturating_mul(room)), clip_middle(name, room));
        self.entry(heading, ("0", &text), usize::MAX);
    }

    /// Adds a paragraph for each text, beside one heading.
    pub fn entries(&mut self, heading: &str, texts: &[impl AsRef<str>], most_lines: usize) {
        for (index, text) in texts.iter().enumerate() {
            self.entry(("2", if index == 0 { heading } else { "" }), ("0", text.as_ref()), most_lines);
        }
    }

    /// Adds as many short items as fit in `most_lines`, and at least one, with the number of the rest.
    pub fn list(&mut self, heading: &str, items: &[String], most_lines: usize) {
        const MAX_SHOWN: usize = 12;
        let room = self.width - INDENT;
        let shown: Vec<String> = items.iter().take(MAX_SHOWN).map(|item| clip_middle(item, room)).collect();
        let first = |number: usize| match items.len() - number {
            0 => shown.join(", "),
            more => format!("{}, and {more} more", shown[..number].join(", ")),
        };
        let mut texts = (1..=shown.len()).rev().map(first);
        let text = texts.find(|text| wrap(text, Options::new(room)).len() <= most_lines);
        self.entries(heading, &[text.unwrap_or_else(|| first(shown.len().min(1)))], usize::MAX);
    }

    fn add(&mut self, lead: &str, indent: usize, style: &str, text: &str) {
        let (first, rest) = (" ".repeat(display_width(lead)), " ".repeat(indent));
        let wrapped = wrap(text, Options::new(self.width).initial_indent(&first).subsequent_indent(&rest));
        // A terminal breaks what has no space in it, such as an address, in a way that can still be copied whole.
        self.height +=
            wrapped.iter().map(|line| display_width(line).div_ceil(self.width).max(1)).sum::<usize>();
        let paint = |text: &str| if style == "0" { text.to_owned() } else { styled(style, text) };
        if !self.wraps {
            return self.lines.push(format!("{lead}{}", paint(text)));
        }
        for (index, line) in wrapped.iter().enumerate() {
            self.lines.push(format!("{}{}", if index == 0 { lead } else { &rest }, paint(line.trim_start())));
        }
    }
}

fn wrap(text: &str, options: Options) -> Vec<String> {
    let options = options.break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(Into::into).collect()
}
