//! Walks the tree of each JavaScript and Python file once, and follows its values.

use crate::{Facts, SourceFile};

pub fn read(_files: &[SourceFile], _facts: &mut Facts) {
    todo!()
}
