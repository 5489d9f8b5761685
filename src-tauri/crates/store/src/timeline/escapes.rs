//! Output as lines of text. Sequences that only draw are left out, and any other is named, with the text inside it.
//!
//! A terminal's parser would not do here: it discards the inside of a sequence, where a program could hide any text.

/// A longer control sequence is not taken for one.
const MAX_SEQUENCE_BYTES: usize = 64;
const ESCAPE: char = '\x1b';

/// What was printed between two line ends or moves of the cursor.
#[derive(Default)]
pub struct PrintedLine {
    pub text: String,
    /// Whether it is drawn over other text, or other text over it.
    pub is_redrawn: bool,
}

enum Effect {
    None,
    Text(String),
    NewLine,
    /// The cursor goes to another place, which is `up` if it can be on an earlier line.
    Move {
        up: bool,
    },
}

pub fn lines(mut rest: &str) -> Vec<PrintedLine> {
    let (mut lines, mut line, mut has_gone_up) = (Vec::new(), PrintedLine::default(), false);
    while let Some((at, control)) = rest.char_indices().find(|(_, letter)| letter.is_control()) {
        line.text.push_str(&rest[..at]);
        rest = &rest[at + control.len_utf8()..];
        match effect(control, &mut rest) {
            Effect::None => {}
            Effect::Text(text) => line.text.push_str(&text),
            Effect::NewLine => {
                lines.push(PrintedLine { text: std::mem::take(&mut line.text), is_redrawn: has_gone_up });
                line.is_redrawn = has_gone_up;
            }
            Effect::Move { up } => {
                let text = std::mem::take(&mut line.text);
                if !text.trim().is_empty() {
                    lines.push(PrintedLine { text, is_redrawn: true });
                }
                has_gone_up |= up;
                line.is_redrawn = true;
            }
        }
    }
    line.text.push_str(rest);
    if !line.text.is_empty() {
        lines.push(line);
    }
    lines
}

/// What `control` does. The remainder of its sequence is taken from `rest`.
fn effect(control: char, rest: &mut &str) -> Effect {
    let introducer = match control {
        '\n' => return Effect::NewLine,
        '\r' => {
            *rest = rest.trim_start_matches('\r');
            return if rest.starts_with('\n') { Effect::None } else { Effect::Move { up: false } };
        }
        '\x08' => return Effect::Move { up: false },
        '\x07' | '\x0e' | '\x0f' => return Effect::None,
        ESCAPE => match rest.chars().next().filter(char::is_ascii_graphic) {
            Some(next) => {
                *rest = &rest[1..];
                next
            }
            None => return named("unknown sequence", ""),
        },
        // Each of these is short for an escape and one character.
        '\u{90}' | '\u{98}' | '\u{9b}'..='\u{9f}' => char::from(control as u8 - 0x40),
        _ => return Effect::Text(control.into()),
    };
    match introducer {
        '[' => control_sequence(rest),
        ']' => system_command(take_string(rest)),
        'P' | 'X' | '^' | '_' => named("message to the terminal", take_string(rest)),
        '(' | ')' if rest.starts_with(['B', '0']) => {
            *rest = &rest[1..];
            Effect::None
        }
        '7' | '=' | '>' | '\\' => Effect::None,
        '8' | 'M' => Effect::Move { up: true },
        'D' | 'E' => Effect::NewLine,
        'c' => named("reset the terminal", ""),
        other => named("unknown sequence", &other.to_string()),
    }
}

fn is_parameter(byte: &u8) -> bool {
    (0x20..0x40).contains(byte)
}

fn control_sequence(rest: &mut &str) -> Effect {
    let text = *rest;
    let length = text.bytes().take(MAX_SEQUENCE_BYTES).take_while(is_parameter).count();
    let Some(&last @ 0x40..=0x7e) = text.as_bytes().get(length) else { return named("unknown sequence", "") };
    *rest = &text[length + 1..];
    match (last, &text[..length]) {
        (b'J', "3") => named("erase the scrollback", ""),
        (b'm' | b'K' | b'J' | b'X' | b'P' | b'@' | b'h' | b'l' | b'q' | b'r' | b's', _) => Effect::None,
        (b'C', _) => Effect::Text(" ".into()),
        (b'A' | b'F' | b'H' | b'f' | b'd' | b'u', _) => Effect::Move { up: true },
        (b'B' | b'D' | b'E' | b'G' | b'L' | b'M' | b'S' | b'T', _) => Effect::Move { up: false },
        (b'n' | b'c' | b'p', _) => named("query the terminal", ""),
        (b't', parameters) => named("control the window", parameters),
        _ => named("unknown sequence", &text[..=length]),
    }
}

/// Takes the text up to a string's terminator. An escape ends it too, and begins a sequence of its own.
fn take_string<'a>(rest: &mut &'a str) -> &'a str {
    let text = *rest;
    let (string, after) = text.split_at(text.find(['\x07', ESCAPE, '\u{9c}']).unwrap_or(text.len()));
    *rest = after;
    string
}

fn system_command(command: &str) -> Effect {
    let (code, argument) = command.split_once(';').unwrap_or((command, ""));
    match (code, argument) {
        // The end of a link, and the progress that a task bar shows.
        ("8", ";") => Effect::None,
        ("9", _)
            if argument.starts_with("4;")
                && argument.len() <= "4;1;100".len()
                && argument.bytes().all(|byte| is_parameter(&byte)) =>
        {
            Effect::None
        }
        ("0" | "1" | "2", _) => named("set the window's title", argument),
        ("8", _) => named("link", argument.trim_start_matches(';')),
        ("52", _) if argument.ends_with(";?") => named("read the clipboard", argument),
        ("52", _) => named("set the clipboard", argument),
        _ => named("command to the terminal", command),
    }
}

fn named(what: &str, text: &str) -> Effect {
    Effect::Text(if text.is_empty() { format!("⟨{what}⟩") } else { format!("⟨{what}: {text}⟩") })
}

/// The length of the end of `bytes` that is only the start of a character or a sequence. It holds no text.
pub fn unfinished(bytes: &[u8]) -> usize {
    let tail = &bytes[bytes.len().saturating_sub(MAX_SEQUENCE_BYTES)..];
    if let Some(at) = memchr::memrchr(ESCAPE as u8, tail) {
        let is_open = match &tail[at + 1..] {
            [] | [b'(' | b')'] => true,
            [b'[', parameters @ ..] => parameters.iter().all(is_parameter),
            [b']', code @ ..] => code.len() <= 4 && code.iter().all(u8::is_ascii_digit),
            _ => false,
        };
        if is_open {
            return tail.len() - at;
        }
    }
    let invalid = tail.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    if str::from_utf8(invalid).is_err_and(|error| error.error_len().is_none()) { invalid.len() } else { 0 }
}
