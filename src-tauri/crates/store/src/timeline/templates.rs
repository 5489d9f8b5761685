//! Templates of recent file attempts. Most attempts differ from one of them in their path alone, and need not be
//! parsed.

use memchr::{memchr2, memmem};

const MAX_TEMPLATES: usize = 12;

/// An attempt's JSON before and after its path, and what that says.
struct AttemptTemplate {
    head: Box<[u8]>,
    tail: Box<[u8]>,
    attempt_class: AttemptClass,
}

#[derive(Clone, Copy)]
pub struct AttemptClass {
    pub class: u32,
    /// Whether the attempt changed what is at its path.
    pub writes: bool,
    /// The index of the line of code behind it.
    pub line: u32,
}

#[derive(Default)]
pub struct Templates(Vec<AttemptTemplate>);

impl Templates {
    /// The attempt's class and path, if it fits a template.
    pub fn fit<'a>(&self, json: &'a [u8]) -> Option<(AttemptClass, &'a str)> {
        self.0.iter().rev().find_map(|AttemptTemplate { head, tail, attempt_class }| {
            let path = json.strip_suffix(&**tail)?.strip_prefix(&**head)?;
            // With no quote or backslash in it, the path is one whole JSON string that needs no unescaping.
            memchr2(b'"', b'\\', path).is_none().then_some((*attempt_class, str::from_utf8(path).ok()?))
        })
    }

    /// Makes a template of an attempt that has no target and no mode.
    pub fn learn(&mut self, json: &[u8], path: &str, attempt_class: AttemptClass) {
        const KEY: &[u8] = br#","path":""#;
        let Some((head, rest)) = memmem::find(json, KEY).map(|at| json.split_at(at + KEY.len())) else {
            return;
        };
        let Some(tail) = rest.strip_prefix(path.as_bytes()).filter(|_| !path.contains(['"', '\\'])) else {
            return;
        };
        if self.0.len() == MAX_TEMPLATES {
            self.0.remove(0);
        }
        self.0.push(AttemptTemplate { head: head.into(), tail: tail.into(), attempt_class });
    }
}
