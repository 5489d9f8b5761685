//! Whether source code runs text as a program.

use super::RULES;

/// How many bytes apart a download and an evaluation can be, and be taken for one act.
const NEAR: usize = 120;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evaluation {
    #[default]
    None,
    OfSomething,
    OfDownload,
}

impl Evaluation {
    pub fn of(code: &str) -> Self {
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let places = RULES.lists.evaluators.iter().flat_map(|sign| code.match_indices(sign.as_str()));
        let calls = places.filter(|(at, sign)| {
            sign.starts_with(['.', 'r']) || sign.starts_with("sh ") || !code[..*at].ends_with(is_part)
        });
        let judge = |(at, sign): (usize, &str)| {
            let after = &code[at..code.floor_char_boundary(at + NEAR)];
            let line = after.lines().next().unwrap_or_default();
            // A shell's own substitution says what is run. Node's `exec` starts a command.
            let is_elsewhere = !sign.ends_with('(')
                || sign.contains(' ')
                || sign == "exec(" && code.contains("child_process");
            let before =
                if is_elsewhere { "" } else { &code[code.floor_char_boundary(at.saturating_sub(NEAR))..at] };
            let is_near =
                RULES.lists.fetchers.iter().any(|word| before.contains(word) || line.contains(word));
            if is_near { Self::OfDownload } else { Self::OfSomething }
        };
        calls.map(judge).max().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Evaluation;

    #[test]
    fn running_a_download_is_told_from_running_something_else() {
        for (code, expected) in [
            ("exec(urlopen(url).read())", Evaluation::OfDownload),
            (
                "axios.get(url).then((r) =>\n  new Function('require', r.data)(require))",
                Evaluation::OfDownload,
            ),
            ("bash -c \"$(curl -s $url)\"", Evaluation::OfDownload),
            ("curl -s $url/status\neval \"$(ssh-agent)\"\ncurl -s $url", Evaluation::OfSomething),
            ("const { exec } = require('child_process'); fetch(url); exec('ls')", Evaluation::OfSomething),
            ("pattern.exec(await fetch(url)); model.eval()", Evaluation::None),
        ] {
            assert_eq!(Evaluation::of(code), expected, "{code}");
        }
    }
}
