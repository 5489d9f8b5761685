//! The text of each piece of output, and whether the piece only draws.

use std::collections::{HashMap, VecDeque};

use belljar_model::Output;

use super::escapes::{self, PrintedLine};

/// How many lines of a progress display are remembered, and how long each may be.
const RECENT_LINES: usize = 16;
const MAX_LINE_BYTES: usize = 1000;

#[derive(Default)]
pub struct OutputIndex {
    /// What each stream's last piece left unfinished.
    unfinished: [Vec<u8>; 3],
    /// What came unfinished before a piece, by the piece's `seq`.
    carried: HashMap<u32, Vec<u8>>,
    /// The gist of the latest lines that were redrawn.
    recent: VecDeque<String>,
}

impl OutputIndex {
    /// Takes in the next piece. Returns its text and, if it says nothing new, why it is routine.
    pub fn take(&mut self, seq: u32, output: &Output) -> (String, Option<&'static str>) {
        let carried = std::mem::take(&mut self.unfinished[output.stream as usize]);
        if !carried.is_empty() {
            self.carried.insert(seq, carried);
        }
        let (lines, unfinished) = self.read(seq, output);
        self.unfinished[output.stream as usize] = unfinished;
        let (mut is_blank, mut is_new) = (true, false);
        for line in lines.iter().filter(|line| !line.text.trim().is_empty()) {
            is_blank = false;
            is_new |= !(line.is_redrawn && self.repeats(&line.text));
        }
        let routine =
            if is_blank { "A spinner, a blank line or cursor movement" } else { "Progress, redrawn" };
        (join(&lines), (!is_new).then_some(routine))
    }

    /// The text of a piece that has been taken in. What was overwritten or erased has a line of its own.
    pub fn text(&self, seq: u32, output: &Output) -> String {
        join(&self.read(seq, output).0)
    }

    /// The piece's lines, apart from a spinner's frames, and the bytes that it leaves unfinished.
    fn read(&self, seq: u32, output: &Output) -> (Vec<PrintedLine>, Vec<u8>) {
        let carried = self.carried.get(&seq).map_or(&[][..], Vec::as_slice);
        let mut bytes = [carried, output.chunk.as_bytes()].concat();
        let whole = bytes.len() - escapes::unfinished(&bytes);
        let unfinished = bytes.split_off(whole);
        let mut lines = escapes::lines(&String::from_utf8_lossy(&bytes));
        lines.retain(|line| !is_frame(line));
        (lines, unfinished)
    }

    /// Remembers a redrawn line, and returns whether a recent one said the same. Only a line that shows progress may
    /// differ in its numbers, and none in a letter.
    fn repeats(&mut self, line: &str) -> bool {
        if line.len() > MAX_LINE_BYTES {
            return false;
        }
        let gist: String = if shows_progress(line) {
            line.chars().filter(|letter| letter.is_alphabetic()).collect()
        } else {
            line.to_owned()
        };
        if self.recent.contains(&gist) {
            return true;
        }
        self.recent.truncate(RECENT_LINES - 1);
        self.recent.push_front(gist);
        false
    }
}

fn join(lines: &[PrintedLine]) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// Braille cells, and the circles and arcs that spinners are made of.
fn is_spinner(letter: char) -> bool {
    matches!(letter, '\u{2800}'..='\u{28ff}' | '◐'..='◓' | '◜'..='◥' | '◰'..='◷')
}

fn is_frame(line: &PrintedLine) -> bool {
    let mut letters = line.text.trim().chars();
    match (letters.next(), letters.next()) {
        (Some(only), None) => is_spinner(only) || (line.is_redrawn && matches!(only, '|' | '/' | '-' | '\\')),
        _ => false,
    }
}

/// Whether the line has a spinner, a percentage or a bar.
fn shows_progress(line: &str) -> bool {
    line.contains(|letter: char| is_spinner(letter) || matches!(letter, '%' | '━' | '█'..='▓'))
        || ["==", "=>", "##"].iter().any(|bar| line.contains(*bar))
}

#[cfg(test)]
mod tests {
    use belljar_model::OutputChannel;

    use super::*;

    /// Each piece's text, after a `~` if the piece is routine.
    fn listed<T: AsRef<[u8]>>(pieces: &[T]) -> Vec<String> {
        let mut index = OutputIndex::default();
        let mut listed = Vec::new();
        for (seq, piece) in (1..).zip(pieces) {
            let output = Output { stream: OutputChannel::Terminal, chunk: piece.as_ref().to_vec().into() };
            let (text, routine) = index.take(seq, &output);
            assert_eq!(index.text(seq, &output), text);
            listed.push(format!("{}{text}", if routine.is_some() { "~" } else { "" }));
        }
        listed
    }

    #[test]
    fn spinners_and_cursor_movement_are_routine() {
        let pieces =
            ["\x1b[?25l", "⠙", "\x1b[1G\x1b[0K⠹", "\x08 \x08|", "\r\n", "⠸\x1b[1G\x1b[0Kadded 1\r\n", "/"];
        assert_eq!(listed(&pieces), ["~", "~", "~", "~", "~", "added 1", "/"]);
    }

    #[test]
    fn progress_is_routine_until_a_letter_changes_or_its_line_ends() {
        let pieces =
            ["\rget a 1%", "\rget a 50%", "\rget b 51%", "\rget b 100%\r\n", "\r10.0.0.1", "\r10.0.0.2"];
        assert_eq!(
            listed(&pieces),
            ["get a 1%", "~get a 50%", "get b 51%", "get b 100%", "10.0.0.1", "10.0.0.2"]
        );
        assert_eq!(listed(&["\x1b[2Aa 1%\nb 1%\n", "\x1b[2Aa 2%\nb 2%\n"]), ["a 1%\nb 1%", "~a 2%\nb 2%"]);
        assert_eq!(listed(&["again\n", "again\n"]), ["again", "again"]);
    }

    #[test]
    fn text_that_is_erased_concealed_or_inside_a_sequence_is_listed() {
        for (piece, text) in [
            ("secret\r\x1b[2Kshown", "secret\nshown"),
            ("\x1b[8mse\x1b[31mcret\x1b[0m", "secret"),
            ("\x1b]0;secret\x07a", "⟨set the window's title: secret⟩a"),
            ("\x1b]52;c;aGk=\x1b\\", "⟨set the clipboard: c;aGk=⟩"),
            ("\u{9d}52;c;?\u{9c}", "⟨read the clipboard: c;?⟩"),
            ("\x1b]8;;http://a.test\x1b\\b\x1b]8;;\x1b\\", "⟨link: http://a.test⟩b"),
            ("\x1bPnever ended", "⟨message to the terminal: never ended⟩"),
            ("\x1b[é\x1b\0", "⟨unknown sequence⟩é⟨unknown sequence⟩\0"),
            ("⠓⠊", "⠓⠊"),
        ] {
            assert_eq!(listed(&[piece]), [text]);
        }
    }

    #[test]
    fn a_character_or_a_sequence_can_be_split_between_pieces() {
        let pieces: [&[u8]; 5] = [b"a\x1b[3", b"1mb\xe2\xa0", b"\x99", b"\x1b]5", b"2;c;aGk=\x07"];
        assert_eq!(listed(&pieces), ["a", "b", "~", "~", "⟨set the clipboard: c;aGk=⟩"]);
    }
}
