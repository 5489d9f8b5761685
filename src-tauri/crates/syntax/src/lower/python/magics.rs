//! Lowers what IPython adds to Python: `!command`, `%magic` and `%%magic`.

use oxc_span::Span;
use ruff_python_parser::Mode;

use super::Lowering;
use crate::{
    Language,
    lower::nodes,
    tree::{MAX_DEPTH, Node},
};

/// Magics that run the Python which follows them.
const PYTHON: [&str; 5] = ["time", "timeit", "capture", "prun", "debug"];
/// Magics that give what follows them to a shell.
const SHELL: [&str; 3] = ["sx", "system", "!"];
/// Magics that give their whole line to a shell.
const COMMANDS: [&str; 9] = ["pip", "conda", "cat", "cp", "ls", "mkdir", "mv", "rm", "rmdir"];
/// The Python in a magic is parsed anew, so each magic counts as this many levels.
const MAGIC_DEPTH: usize = MAX_DEPTH / 10;

impl<'a> Lowering<'a> {
    /// Lowers a part of the text that is one cell.
    pub(super) fn cell(&mut self, mut cell: &'a str, out: &mut Vec<Node>) {
        while let Some(magic) = cell.strip_prefix("%%") {
            let (line, body) = magic.split_at(magic.find('\n').unwrap_or(magic.len()));
            let (mut program, arguments) = first_word(line);
            if program == "script" {
                let is_language = |word: &&str| language_of(word).is_some();
                program = arguments.split_whitespace().find(is_language).unwrap_or(program);
            }
            cell = body.trim_start();
            if PYTHON.contains(&program) {
                // `%%timeit` has its set-up code here.
                self.python(arguments, out);
                continue;
            }
            nodes::push(out, nodes::test(self.span_of(line), self.expanded(arguments)));
            match language_of(program) {
                Some(Language::Python) => {}
                Some(Language::Shell) => return out.push(self.system(cell, vec![self.literal(cell)])),
                _ if SHELL.contains(&program) => return out.push(self.command(cell)),
                _ => return,
            }
        }
        self.python(cell, out);
    }

    pub(super) fn line_magic(&mut self, span: Span) -> Node {
        let line = span.source_text(self.text).trim();
        if line.starts_with('!') {
            return self.command(line.trim_start_matches('!'));
        }
        if line.starts_with(['/', ',', ';']) {
            // These call a function without brackets, which the parser does not take apart.
            self.gaps.syntax_error.get_or_insert(span.start);
        }
        let line = line.trim_start_matches('%');
        match first_word(line) {
            (name, command) if SHELL.contains(&name) => self.command(command),
            (name, _) if COMMANDS.contains(&name) => self.command(line),
            (name, code) if PYTHON.contains(&name) => {
                let mut statements = Vec::new();
                self.python(code, &mut statements);
                let last = statements.pop().unwrap_or(nodes::nothing(span));
                nodes::after(span, statements, last)
            }
            (_, arguments) => nodes::test(span, self.expanded(arguments)),
        }
    }

    fn python(&mut self, code: &'a str, out: &mut Vec<Node>) {
        let span = self.span_of(code);
        self.depth += MAGIC_DEPTH;
        self.nested(span.start, |this| this.parse(span, Mode::Ipython, out));
        self.depth -= MAGIC_DEPTH;
    }

    fn command(&mut self, command: &'a str) -> Node {
        let parts = self.expanded(command);
        self.system(command, parts)
    }

    /// A call of `os.system`.
    fn system(&self, command: &str, parts: Vec<Node>) -> Node {
        let span = self.span_of(command);
        let callee = nodes::member(span, nodes::import(span, "os"), "system");
        nodes::call(span, callee, vec![nodes::template(span, parts)])
    }

    /// The parts of a magic's line, in which IPython evaluates `{expression}`.
    fn expanded(&mut self, line: &'a str) -> Vec<Node> {
        let (mut parts, mut done, mut open, mut level) = (Vec::new(), 0, 0, 0_usize);
        for (at, brace) in line.match_indices(['{', '}']) {
            if brace == "{" {
                open = if level == 0 { at } else { open };
                level += 1;
                continue;
            }
            let is_outermost = level == 1;
            level = level.saturating_sub(1);
            if !is_outermost {
                continue;
            }
            let code = line[open + 1..at].trim();
            // `${HOME}` and `{{a}}` are meant for the shell.
            let is_for_shell = code.starts_with('{') || line[..open].ends_with('$') && !code.contains('(');
            if !is_for_shell && let Ok(parsed) = ruff_python_parser::parse_expression(code) {
                parts.push(self.literal(&line[done..open]));
                let base = self.span_of(code).start;
                let outer = std::mem::replace(&mut self.base, base);
                parts.push(self.expression(parsed.expr()));
                (self.base, done) = (outer, at + 1);
            }
        }
        parts.push(self.literal(&line[done..]));
        parts
    }

    fn literal(&self, part: &str) -> Node {
        nodes::text(self.span_of(part), part)
    }

    /// The span of a slice of the text.
    fn span_of(&self, part: &str) -> Span {
        Span::sized((part.as_ptr().addr() - self.text.as_ptr().addr()) as u32, part.len() as u32)
    }
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    let (word, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    (word, rest.trim_start())
}

fn language_of(program: &str) -> Option<Language> {
    Language::of_start(format!("#!{program}").as_bytes())
}
