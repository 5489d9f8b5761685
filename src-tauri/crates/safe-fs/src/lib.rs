//! Walks and reads trees of untrusted files.
//!
//! A [`SafeTree`] follows no link and opens no special file. A walk returns the folders that it could not read, and
//! a [`ReadBudget`] bounds how much one task reads. [`HostEnv`] and [`expand_glob`] find the user's own files, and
//! do follow links.

mod budget;
mod contents;
mod deep;
mod head;
mod host_env;
mod meta;
mod output_file;
mod source;
mod tree;
mod wildcard;

pub use budget::ReadBudget;
pub use contents::{copy_contents, hash_file, hash_file_with, is_executable, open_regular, same_contents};
pub use deep::{DiskTally, remove_all, size_on_disk};
pub use head::{FileHead, ProgramFormat};
pub use host_env::HostEnv;
pub use meta::{FileMeta, kind_of};
pub use output_file::OutputFile;
pub use source::ProjectSource;
pub use tree::{SafeTree, UnreadPath, is_absent, open_pinned};
pub use wildcard::expand_glob;
