//! The stacks of the latest messages, in a table that no flood can grow.

use std::collections::HashMap;

use super::stack::Stack;

/// At least this many of the latest are kept, and at most twice as many.
const MIN_KEPT: usize = 2048;

/// By the hash of a process and a message's subject.
#[derive(Default)]
pub struct RecentStacks {
    newer: HashMap<u64, Stack>,
    older: HashMap<u64, Stack>,
}

impl RecentStacks {
    pub fn insert(&mut self, key: u64, stack: Stack) {
        if self.newer.len() >= MIN_KEPT {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(key, stack);
    }

    /// A library can go on in the background with what its caller began, and the caller is then on no stack.
    pub fn insert_unless_vaguer(&mut self, key: u64, stack: Stack) {
        let better = self.get(key).filter(|known| known.says_more_than(&stack)).cloned();
        self.insert(key, better.unwrap_or(stack));
    }

    pub fn get(&self, key: u64) -> Option<&Stack> {
        self.newer.get(&key).or_else(|| self.older.get(&key))
    }
}
