//! Copies a picture or a table to the file that the user chose.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use belljar_model::{Artifact, Problem, ProblemCode, file_name, text, units};
use belljar_safe_fs::OutputFile;

/// A sparse file can be far larger than any disk, and a copy has no holes.
const MAX_SAVED_BYTES: u64 = 1 << 30;

pub fn check_can_save(artifact: &Artifact, confirmed: bool) -> Result<(), Problem> {
    if artifact.size > MAX_SAVED_BYTES {
        let message = format!("It was not saved, because it is over {}.", units::show_size(MAX_SAVED_BYTES));
        return Err(Problem::new(ProblemCode::Keep, message, "Keep it from the Changes tab."));
    }
    if artifact.needs_confirmation && !confirmed {
        let message = "It was not saved, because the run was dangerous.";
        return Err(Problem::new(ProblemCode::Keep, message, "Confirm that you want it."));
    }
    Ok(())
}

/// The file's own name, with nothing that would hide the file or disguise its extension.
pub fn proposed_name(artifact: &Artifact) -> String {
    let name = file_name(&artifact.path).replace(text::is_unseen, "_");
    if name.starts_with(['.', '~', '-']) { format!("_{name}") } else { name }
}

/// Writes the whole file or none of it, and never as executable. No link in `project` is followed.
pub fn save(artifact: &Artifact, file: File, to: &Path, project: &Path) -> Result<(), Problem> {
    let write = || -> io::Result<()> {
        let mut output = OutputFile::open(to, project)?;
        io::copy(&mut file.take(artifact.size), &mut output)?;
        output.finish()
    };
    write().map_err(|error| OutputFile::problem(to, &error))
}

#[cfg(test)]
mod tests {
    use belljar_model::ArtifactKind;

    use super::*;

    fn named(path: &str) -> Artifact {
        Artifact { path: path.to_owned(), kind: ArtifactKind::Table, size: 1, needs_confirmation: false }
    }

    #[test]
    fn a_proposed_name_has_no_folder_and_hides_nothing() {
        for (path, name) in
            [("~/a/b c.csv", "b c.csv"), (".a.csv", "_.a.csv"), ("a\u{202e}\n.csv", "a__.csv")]
        {
            assert_eq!(proposed_name(&named(path)), name);
        }
    }

    #[test]
    fn a_vast_file_is_refused_and_that_of_a_dangerous_run_needs_confirming() {
        assert!(check_can_save(&named("a.csv"), false).is_ok());
        assert!(check_can_save(&Artifact { size: MAX_SAVED_BYTES + 1, ..named("a.csv") }, true).is_err());
        let dangerous = Artifact { needs_confirmation: true, ..named("a.csv") };
        assert!(check_can_save(&dangerous, false).is_err() && check_can_save(&dangerous, true).is_ok());
    }
}
