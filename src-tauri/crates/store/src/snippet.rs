//! Pasted code and edited copies of scripts, saved so that they can be opened like any other script.

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use belljar_config::resolve_links;
use belljar_model::{Problem, ProblemCode, SnippetLanguage, text};
use belljar_safe_fs::{OutputFile, hash_file, is_executable, open_regular};
use rustix::fs::OFlags;

use crate::{Store, StoredRun, folder::remove_unused, history::BEFORE};

/// It does not count the last line's end.
const MAX_LENGTH: usize = 1 << 20;
/// A run has a copy of its own.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// One version of a script that is being edited.
#[derive(Debug, Clone)]
pub struct Snippet {
    pub path: PathBuf,
    /// A run may have this path, so an edit goes to a new one, and each run's path keeps the text that it ran.
    pub is_frozen: bool,
    is_executable: bool,
}

impl Snippet {
    pub fn read(&self) -> Result<String, Problem> {
        read_code(&self.path)
    }

    /// Writes `code` to a file that the user picked, with this script's executable bit.
    pub fn export(&self, code: &str, file: &Path) -> Result<(), Problem> {
        let write = || -> io::Result<()> {
            let mut output = OutputFile::open(file, self.path.parent().unwrap_or(&self.path))?;
            output.write_all(code.as_bytes())?;
            output.finish()
        };
        write().map_err(|error| OutputFile::problem(file, &error))?;
        if self.is_executable && file.is_file() {
            // Not every file system has modes.
            let _ = fs::set_permissions(file, Permissions::from_mode(0o700));
        }
        Ok(())
    }
}

impl Store {
    /// Gives the path to open.
    pub fn save_snippet(&self, code: &str, language: SnippetLanguage) -> Result<PathBuf, Problem> {
        let name = match language {
            SnippetLanguage::Shell => "snippet.sh",
            SnippetLanguage::Python => "snippet.py",
            SnippetLanguage::Javascript => "snippet.js",
        };
        check_length(code)?;
        Ok(self.new_snippet(OsStr::new(name), &format!("{}\n", code.trim_end_matches('\n')), false)?.path)
    }

    /// None if `path` is not a snippet's.
    pub fn open_snippet(&self, path: &Path) -> Option<Snippet> {
        self.snippet_folder(path)?;
        Some(Snippet { path: path.to_owned(), is_frozen: true, is_executable: is_executable(path) })
    }

    /// Makes a snippet with a script's name, bytes and executable bit.
    pub fn copy_script(&self, script: &Path) -> Result<Snippet, Problem> {
        self.new_snippet(script.file_name().unwrap_or_default(), &read_code(script)?, is_executable(script))
    }

    /// Gives the version of `snippet` that holds `code`.
    pub fn edit_snippet(&self, snippet: Snippet, code: &str) -> Result<Snippet, Problem> {
        check_length(code)?;
        if snippet.read().is_ok_and(|saved| saved == code) {
            Ok(snippet)
        } else if snippet.is_frozen || !snippet.path.exists() {
            self.new_snippet(snippet.path.file_name().unwrap_or_default(), code, snippet.is_executable)
        } else {
            write_code(&snippet.path, code.as_bytes(), snippet.is_executable)?;
            Ok(snippet)
        }
    }

    /// Removes one sooner, by the path that [`Self::save_snippet`] gave.
    pub fn remove_snippet(&self, path: &Path) {
        if let Some(folder) = self.snippet_folder(path) {
            remove_unused(folder);
        }
    }

    /// Puts back the snippet that `run` was of, if it has been removed.
    pub fn restore_snippet(&self, run: &StoredRun) -> Option<()> {
        let path = Path::new(&run.report.info.path);
        let folder = self.snippet_folder(path).filter(|_| !path.exists())?;
        let sha256 = run.report.input_sha256.as_ref()?;
        let copy = self.open_file(run, path.file_name()?.to_str()?).ok();
        let is_executable = (copy.as_ref().and_then(|copy| copy.metadata().ok()))
            .is_some_and(|meta| meta.permissions().mode() & 0o100 != 0);
        // If the script changed itself, its text is among the run's old versions.
        let old_version = File::open(run.folder.join(BEFORE).join(sha256)).ok();
        let code = (copy.into_iter().chain(old_version))
            .filter_map(|file| read_bounded(file).ok())
            .find(|code| hash_file(&code[..]).is_ok_and(|hash| hash == *sha256))?;
        belljar_config::private_folder(folder).ok()?;
        write_code(path, &code, is_executable).ok()
    }

    /// Each snippet has a folder to itself, and old ones are removed.
    fn new_snippet(&self, name: &OsStr, code: &str, is_executable: bool) -> Result<Snippet, Problem> {
        let snippets = self.folders.data.join("snippets");
        for entry in fs::read_dir(&snippets).into_iter().flatten().flatten() {
            if entry.metadata().ok().and_then(|meta| meta.modified().ok()?.elapsed().ok()) > Some(KEPT_FOR) {
                remove_unused(&entry.path());
            }
        }
        let folder = belljar_config::scratch_folder(&snippets)?;
        write_code(&folder.path().join(name), code.as_bytes(), is_executable)?;
        Ok(Snippet { path: folder.keep().join(name), is_frozen: false, is_executable })
    }

    fn snippet_folder<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.parent().filter(|folder| {
            folder.parent().map(resolve_links) == Some(resolve_links(&self.folders.data.join("snippets")))
        })
    }
}

fn check_length(code: &str) -> Result<(), Problem> {
    if is_too_long(code.as_bytes()) {
        let message = "That snippet is longer than 1 MiB.";
        return Err(Problem::new(ProblemCode::BadOption, message, "Save it to a file and open that."));
    }
    Ok(())
}

fn is_too_long(code: &[u8]) -> bool {
    code.len() - usize::from(code.ends_with(b"\n")) > MAX_LENGTH
}

/// Reads just enough to tell that a file is too long.
fn read_bounded(file: File) -> io::Result<Vec<u8>> {
    let mut code = Vec::new();
    file.take(MAX_LENGTH as u64 + 2).read_to_end(&mut code)?;
    Ok(code)
}

fn read_code(path: &Path) -> Result<String, Problem> {
    let code = open_regular(path, OFlags::RDONLY)
        .and_then(read_bounded)
        .map_err(|error| Problem::unreadable(&text::from_os(path), &error))?;
    let refuse = |cause: &str| {
        let name = text::from_os(path.file_name().unwrap_or_default());
        let message = format!("{name} can't be edited here, because it is {cause}.");
        Problem::new(ProblemCode::BadPath, message, "You can still read it and run it as it is.")
    };
    if is_too_long(&code) {
        return Err(refuse("larger than 1 MiB"));
    }
    // UTF-16 and many binary formats are valid UTF-8 but for their NULs.
    String::from_utf8(code).ok().filter(|code| !code.contains('\0')).ok_or_else(|| refuse("not UTF-8 text"))
}

fn write_code(path: &Path, code: &[u8], is_executable: bool) -> Result<(), Problem> {
    let mode = Permissions::from_mode(if is_executable { 0o755 } else { 0o644 });
    belljar_config::write_atomically(path, code)
        .and_then(|()| fs::set_permissions(path, mode))
        .map_err(|error| Problem::storage("save the snippet", &error))
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_new_snippet_replaces_no_other_and_clears_out_old_ones() {
        let root = tempfile::tempdir().unwrap();
        let save = |code: &str| Store::under(root.path()).save_snippet(code, SnippetLanguage::Shell);
        let [old, recent] = ["old", "recent"].map(|code| save(code).unwrap());
        File::open(old.parent().unwrap()).unwrap().set_modified(SystemTime::now() - 2 * KEPT_FOR).unwrap();
        let new = save("new").unwrap();
        assert_eq!([recent, new].map(|path| fs::read_to_string(path).unwrap()), ["recent\n", "new\n"]);
        assert!(!old.exists());
        assert!(save(&"a".repeat(MAX_LENGTH + 1)).unwrap_err().message.contains("1 MiB"));
    }

    #[test]
    fn an_edit_keeps_the_name_and_mode_and_leaves_the_original_and_what_ran() {
        let root = tempfile::tempdir().unwrap();
        let (store, script) = (Store::under(root.path()), root.path().join("tool"));
        write_code(&script, "\u{feff}one\r\n".as_bytes(), true).unwrap();
        let copy = store.copy_script(&script).unwrap();
        assert_eq!(copy.read().unwrap(), "\u{feff}one\r\n");

        let ran = Snippet { is_frozen: true, ..store.edit_snippet(copy.clone(), "two").unwrap() };
        assert_eq!(ran.path, copy.path);
        assert_eq!(store.edit_snippet(ran.clone(), "two").unwrap().path, ran.path);
        let next = store.edit_snippet(ran.clone(), "three").unwrap();
        assert!(next.path.ends_with("tool") && is_executable(&next.path));
        let texts = [&script, &ran.path, &next.path].map(|path| fs::read_to_string(path).unwrap());
        assert_eq!(texts, ["\u{feff}one\r\n", "two", "three"]);
        assert!(store.open_snippet(&next.path).is_some() && store.open_snippet(&script).is_none());
    }

    #[test]
    fn a_file_that_is_not_text_or_is_too_large_is_not_copied() {
        let root = tempfile::tempdir().unwrap();
        let copy = |bytes: &[u8]| {
            fs::write(root.path().join("script"), bytes).unwrap();
            Store::under(root.path()).copy_script(&root.path().join("script"))
        };
        assert!(copy(b"caf\xe9").unwrap_err().message.contains("not UTF-8"));
        assert!(copy(b"a\0b\0").unwrap_err().message.contains("not UTF-8"));
        assert!(copy(&vec![b'a'; MAX_LENGTH + 1]).unwrap_err().message.contains("1 MiB"));
        assert!(copy(&vec![b'a'; MAX_LENGTH]).is_ok());
    }
}
