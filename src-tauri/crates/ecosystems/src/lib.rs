//! What Belljar knows of each family of package managers. No other crate names one.
//!
//! An ecosystem is a module here that implements [`Ecosystem`], a line in `ALL`, and its tables in
//! `profiles/ecosystems`. `docs/internals/add-an-ecosystem.md` shows how to add one.

mod cargo;
mod cmake;
mod go;
mod java;
mod npm;
mod php;
mod python;
mod ruby;

pub mod document;
mod ecosystem;
pub mod entry_points;
pub mod folders;
pub mod generated;
mod id;
pub mod installed;
mod near_miss;
mod plain_path;
mod project_file;
pub mod registry;
pub mod releases;
pub mod scripts;

pub use ecosystem::{Ecosystem, PackageEnvironment, PathSyntax, Placeholder, StartedScript, ToolDownload};
pub use id::EcosystemId;
pub use npm::exported_files as npm_exported_files;
pub use project_file::read_project_file;

/// Where two ecosystems would answer one question, the earlier one wins.
static ALL: &[&dyn Ecosystem] = &[
    &npm::Npm,
    &python::Python,
    &cargo::Cargo,
    &go::Go,
    &ruby::Ruby,
    &java::Maven,
    &java::Gradle,
    &php::Composer,
    &cmake::CMake,
];

pub fn all() -> impl Iterator<Item = EcosystemId> + Clone {
    ALL.iter().copied().map(EcosystemId)
}
