//! Lists, reads and searches a project or a run for the source view. Every function blocks.
//!
//! Like a diff, a text has the project's secrets as they are. A hostile project can declare any text to be one of
//! its secrets, so overwriting them would let it hide code.

mod document;
mod search;

use belljar_model::{FolderListing, Problem};
use belljar_store::SourceTree;

pub use self::{document::read_source, search::search_source};

/// The first page is small, so that a large folder opens at once.
const FIRST_PAGE_ENTRIES: usize = 2_000;
const PAGE_ENTRIES: usize = 20_000;

/// One page of a folder's entries, from the one at `offset`.
pub fn list_folder(tree: &SourceTree, folder: &str, offset: usize) -> Result<FolderListing, Problem> {
    let mut rest = tree.list(folder)?.into_iter().skip(offset);
    let entries = rest.by_ref().take(if offset == 0 { FIRST_PAGE_ENTRIES } else { PAGE_ENTRIES }).collect();
    Ok(FolderListing { entries, left_out: rest.count(), note: tree.listing_note().map(str::to_owned) })
}

/// A project with these files, and the folder that holds it.
#[cfg(test)]
fn project_of(files: &[(&str, &[u8])]) -> (SourceTree, tempfile::TempDir) {
    let root = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let source = belljar_safe_fs::ProjectSource { folder: root.path().to_owned(), only: None };
    (SourceTree::of_project(&source).unwrap(), root)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_folder_comes_in_pages_that_leave_nothing_out() {
        let (tree, root) = project_of(&[("z/a", b"")]);
        for number in 0..FIRST_PAGE_ENTRIES {
            std::fs::write(root.path().join(format!("{number:05}")), "").unwrap();
        }
        let [first, second] = [0, FIRST_PAGE_ENTRIES].map(|offset| list_folder(&tree, "", offset).unwrap());
        assert_eq!(
            (first.entries.len(), first.left_out, &*first.entries[0].name),
            (FIRST_PAGE_ENTRIES, 1, "z")
        );
        assert_eq!((second.entries.len(), second.left_out, &*second.entries[0].name), (1, 0, "01999"));
    }
}
