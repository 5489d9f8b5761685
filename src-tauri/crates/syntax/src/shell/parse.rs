//! Parses a script with tree-sitter. What its grammar can't parse, or is known to misread, goes to `scan`.

use std::{
    cell::{Cell, RefCell},
    ops::{ControlFlow, Range},
    rc::Rc,
};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{
    scan::Scanner,
    script::{Chain, Command, Lines, Part, Redirect, Statement, Word},
};

/// How deep statements and words may nest.
pub const MAX_DEPTH: usize = 200;
pub const TOO_DEEP: &str = "nests its commands too deeply";

/// tree-sitter is given the text in pieces of this size, so that going back over it counts as work.
const PIECE_BYTES: usize = 256;

/// A tree can take 500 times the memory of its text.
const MAX_TREE_BYTES: usize = 256 << 10;
/// Recovering from an error takes memory by the square of the pipes before it, in one step that can't be stopped.
const MAX_TREE_PIPES: usize = 1000;

/// Once the scanner has gone over the text this often in pieces, the tree is given up.
const MAX_SCANS: usize = 4;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("tests load the grammar");
        parser
    });
}

/// Which lines a text's commands are on.
#[derive(Clone, Copy)]
pub enum Position {
    From(u32),
    /// The text is evaluated by a command on these lines.
    Within(Lines),
}

pub struct Source<'a> {
    pub text: &'a str,
    position: Position,
    newlines: Vec<usize>,
    /// How often the end of a quote or a here-document was looked for in vain.
    pub unclosed: Cell<u32>,
    /// Why some of the text was not read.
    pub gap: Cell<Option<&'static str>>,
}

impl Source<'_> {
    pub fn lines(&self, bytes: Range<usize>) -> Lines {
        match self.position {
            Position::Within(lines) => lines,
            Position::From(first) => {
                let line = |byte| first + self.newlines.partition_point(|newline| *newline < byte) as u32;
                (line(bytes.start), line(bytes.end.saturating_sub(1).max(bytes.start)))
            }
        }
    }
}

/// A script, and why some of it is missing.
pub fn parse(text: &str, position: Position) -> (Statement, Option<&'static str>) {
    let newlines = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let source = Source { text, position, newlines, unclosed: 0.into(), gap: None.into() };
    let scans_left = MAX_SCANS * text.len();
    let mut lowering = Lowering { source: &source, scanned: 0, scans_left, depth: 0, is_misread: false };
    let script =
        tree(text).filter(|tree| !tree.root_node().is_error()).map(|tree| lowering.block(tree.root_node()));
    let script = script
        .filter(|_| lowering.scans_left > 0)
        .unwrap_or_else(|| Scanner::new(&source, 0..text.len(), 0).statements(text.len(), None));
    (script, source.gap.get())
}

/// None if the text is past the parser's limits, or the work is out of proportion to it.
fn tree(text: &str) -> Option<Tree> {
    if text.len() > MAX_TREE_BYTES
        || text.matches('|').count() - 2 * text.matches("||").count() > MAX_TREE_PIPES
    {
        return None;
    }
    // The grammar's C code passes characters to `isdigit`, which reads out of bounds for those far beyond ASCII.
    let text: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii() { byte } else { b'_' }).collect();
    let work_left = Cell::new(text.len() / 4 + 200);
    let may_work = || work_left.replace(work_left.get().saturating_sub(1)) > 0;
    let mut piece = |at: usize, _| {
        let rest = text.get(at..).filter(|_| may_work()).unwrap_or_default();
        &rest[..rest.len().min(PIECE_BYTES)]
    };
    let mut progress =
        |_: &ParseState| if may_work() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.reset();
        parser.parse_with_options(&mut piece, None, Some(options))
    });
    tree.filter(|_| may_work())
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

struct Lowering<'a> {
    source: &'a Source<'a>,
    /// The scanner has read up to this byte.
    scanned: usize,
    /// How many more bytes it may read.
    scans_left: usize,
    depth: usize,
    /// Whether the tree of the statement in hand is wrong.
    is_misread: bool,
}

impl<'a> Lowering<'a> {
    fn text(&self, bytes: Range<usize>) -> &'a str {
        self.source.text.get(bytes).unwrap_or_default()
    }

    fn scanner(&self, bytes: Range<usize>) -> Scanner<'a> {
        Scanner::new(self.source, bytes, self.depth)
    }

    fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.source.gap.set(Some(TOO_DEEP));
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }

    /// The statements in a node: first those that always run, and then its branches.
    fn block(&mut self, node: Node) -> Statement {
        let was_misread = self.is_misread;
        let mut groups = vec![Vec::new()];
        // The last line on which a statement began, and the first statement that began on it.
        let mut line_start = (usize::MAX, 0);
        for child in children(node) {
            if matches!(child.kind(), "then" | "elif_clause" | "else_clause" | "case_item" | "do_group") {
                groups.push(Vec::new());
            }
            if !child.is_named() || child.kind() == "comment" || child.end_byte() <= self.scanned {
                continue;
            }
            if line_start.0 != child.start_position().row {
                line_start = (child.start_position().row, child.start_byte());
            }
            let scanned = self.scanned;
            self.is_misread = child.start_byte() < scanned;
            let mut statement = self.deeper(|this| this.chain(child));
            if self.is_misread && self.scans_left > 0 {
                let start = line_start.1.max(scanned);
                let mut scanner = self.scanner(start..self.source.text.len());
                statement = Some(scanner.statements(child.end_byte(), None));
                self.scanned = scanner.at;
                self.scans_left = self.scans_left.saturating_sub(scanner.at - start);
                // The rest of the line belongs to what holds this node, so all of that is scanned.
                if self.depth > 0 && !self.text(node.end_byte()..scanner.at).trim().is_empty() {
                    return Statement::Sequence(Vec::new());
                }
            }
            groups.last_mut().expect("there is a first group").extend(statement);
        }
        self.is_misread = was_misread;
        let mut always = groups.remove(0);
        if !groups.is_empty() {
            always.push(Statement::Either(groups.into_iter().map(Statement::Sequence).collect()));
        }
        if always.len() == 1 { always.remove(0) } else { Statement::Sequence(always) }
    }

    /// The grammar binds redirections and pipes more loosely than a shell does, so they are grouped anew.
    fn chain(&mut self, node: Node) -> Statement {
        let mut chain = Chain::default();
        let mut pending = vec![node];
        while let Some(node) = pending.pop().filter(|_| !self.is_misread) {
            let lines = self.source.lines(node.byte_range());
            match node.kind() {
                "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                    pending.extend(children(node).into_iter().rev());
                }
                operator @ ("|" | "|&" | "&&" | "||") => chain.join(operator),
                "!" | "comment" => {}
                "compound_statement"
                | "do_group"
                | "if_statement"
                | "elif_clause"
                | "else_clause"
                | "while_statement"
                | "case_statement"
                | "case_item"
                | "c_style_for_statement" => {
                    chain.push(Statement::Sequence(vec![self.block(node)]));
                }
                "subshell" => chain.push(Statement::Subshell(self.block(node).into())),
                "for_statement" | "function_definition" => chain.push(self.definition(node)),
                _ if node.has_error() => self.is_misread = true,
                "command" | "declaration_command" | "variable_assignments" => {
                    self.words(&children(node), chain.command(lines));
                }
                "variable_assignment" | "file_redirect" | "herestring_redirect" => {
                    self.words(&[node], chain.command(lines));
                }
                "heredoc_redirect" => pending.extend(self.here_document(node, chain.command(lines))),
                // Tests, patterns and arithmetic matter only for the commands that are substituted in them.
                _ => chain.command(lines).words = vec![vec![Part::Bare(":".into())], self.word(node)],
            }
        }
        chain.finish()
    }

    fn definition(&mut self, node: Node) -> Statement {
        self.is_misread |= children(node).iter().any(Node::is_error);
        let field = |name| node.child_by_field_name(name);
        let name = field("variable").or(field("name")).map_or("", |name| self.text(name.byte_range()));
        let values: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
        self.is_misread |= values.iter().any(Node::has_error);
        let mut values: Vec<_> = values.into_iter().map(|value| self.word(value)).collect();
        let body = field("body").and_then(|body| self.deeper(|this| this.chain(body)));
        let body = body.unwrap_or(Statement::Sequence(Vec::new()));
        if node.kind() == "function_definition" {
            return Statement::Function(name.into(), Rc::new(body.into()));
        }
        if values.is_empty() {
            values.push(super::scan::all_arguments());
        }
        Statement::For(name.into(), values, Box::new(body.into()))
    }

    /// Adds words and redirections to their command.
    fn words(&mut self, nodes: &[Node], command: &mut Command) {
        // The grammar splits some words, as at an escaped line break, and may take the next line for more words.
        self.is_misread |= nodes.windows(2).any(|pair| {
            let between = self.text(pair[0].end_byte()..pair[1].start_byte());
            let is_split = between.is_empty() && !pair[1].kind().ends_with("_redirect");
            is_split || between == "\\\n" || between.replace("\\\n", "").contains('\n')
        });
        for node in nodes {
            if !node.kind().ends_with("_redirect") {
                command.words.push(self.word(*node));
                continue;
            }
            // It also takes the descriptor 0 for an argument.
            self.is_misread |= self.text(0..node.start_byte()).ends_with('0');
            let parts = children(*node);
            let descriptor = self.text(parts[0].byte_range()).parse().ok();
            let Some(at) = parts.iter().position(|part| !part.is_named()) else { continue };
            let mut rest = Command::default();
            self.words(&parts[at + 1..], &mut rest);
            let mut words = rest.words.into_iter();
            let target = words.next().unwrap_or_default();
            command.redirects.push(Redirect { descriptor, operator: parts[at].kind().into(), target });
            command.words.extend(words);
        }
    }

    /// Adds a here-document to its command, and gives the rest of its first line, last part first.
    fn here_document<'t>(&mut self, node: Node<'t>, command: &mut Command) -> Vec<Node<'t>> {
        let mut rest = Vec::new();
        let mut is_raw = false;
        for child in children(node) {
            match child.kind() {
                "heredoc_start" => is_raw = self.text(child.byte_range()).contains(['\'', '"', '\\']),
                "heredoc_body" => {
                    let target = self.scanner(child.byte_range()).here_document(is_raw);
                    command.redirects.push(Redirect { descriptor: None, operator: "<<<".into(), target });
                }
                "<<" | "<<-" | "file_descriptor" | "heredoc_end" | "\n" => {}
                "word" | "string" | "raw_string" | "concatenation" | "simple_expansion" | "expansion"
                | "number" => command.words.push(self.word(child)),
                _ => rest.insert(0, child),
            }
        }
        rest
    }

    fn word(&mut self, node: Node) -> Word {
        let mut word = Word::new();
        self.parts(node, false, &mut word);
        word
    }

    fn parts(&mut self, node: Node, is_quoted: bool, word: &mut Word) {
        let text = self.text(node.byte_range());
        match node.kind() {
            "command_substitution" | "subshell" => {
                // Inside quotes, the grammar counts the spaces before a substitution as part of it.
                word.push(Part::Quoted(text[..text.len() - text.trim_start().len()].into()));
                word.push(Part::Output { script: self.block(node), is_quoted });
            }
            "process_substitution" if text.starts_with('<') => word.push(Part::Producer(self.block(node))),
            "process_substitution" => word.push(Part::Consumer(self.block(node).into())),
            "array" => {
                let items = children(node).into_iter().filter(|item| item.is_named() && !item.is_extra());
                let items = self.deeper(|this| items.map(|item| this.word(item)).collect());
                word.extend(items.map(Part::List));
            }
            "variable_assignment" => {
                let value = node.child_by_field_name("value");
                let end = value.map_or(node.end_byte(), |value| value.start_byte());
                let name = self.text(node.start_byte()..end);
                self.is_misread |= name.contains("$(") || name.contains('`');
                word.push(Part::Bare(name.into()));
                self.deeper(|this| value.map(|value| this.parts(value, false, word)));
            }
            // The grammar takes the end of one pair of backticks and the start of the next for an empty pair.
            "``" => self.is_misread = true,
            "string" if text.contains("$(") || text.contains('`') => {
                let mut at = node.start_byte() + text.find('"').map_or(0, |quote| quote + 1);
                for child in children(node).into_iter().filter(|child| child.kind() == "command_substitution")
                {
                    word.extend(self.scanner(at..child.start_byte()).quoted(None));
                    self.deeper(|this| this.parts(child, true, word));
                    at = child.end_byte();
                }
                word.extend(self.scanner(at..node.end_byte() - 1).quoted(None));
            }
            "string" | "expansion" | "simple_expansion" | "arithmetic_expansion" | "translated_string" => {
                word.extend(self.scanner(node.byte_range()).word());
            }
            _ if node.child_count() == 0 => {
                self.is_misread |= node.kind() == "word" && text.starts_with('\n');
                word.extend(self.scanner(node.byte_range()).word());
            }
            _ => {
                self.deeper(|this| {
                    children(node).into_iter().for_each(|child| this.parts(child, false, word))
                });
            }
        }
    }
}
