//! The command line of `belljar-app`.

use std::{ffi::OsString, path::PathBuf};

use belljar_model::text;

const USAGE: &str = "Usage: belljar-app [PATH...]\n\n\
    Opens Belljar's window, with each PATH (a folder, archive or script) ready. Nothing runs until you press Vet or Run.\n\
    If the window is open already, the paths go to it.";

#[derive(Debug, PartialEq)]
pub enum Request {
    Open(Vec<PathBuf>),
    Print(String),
    Wrong(String),
}

pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Request {
    let mut arguments = arguments.into_iter();
    let mut paths = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.as_encoded_bytes() {
            b"--" => paths.extend(arguments.by_ref().map(PathBuf::from)),
            b"-h" | b"--help" => return Request::Print(USAGE.into()),
            b"-V" | b"--version" => {
                return Request::Print(concat!("belljar-app ", env!("CARGO_PKG_VERSION")).into());
            }
            [b'-', ..] => {
                let option = text::inert(&text::from_os(&argument));
                return Request::Wrong(format!("There is no option {option}.\n\n{USAGE}"));
            }
            _ => paths.push(argument.into()),
        }
    }
    Request::Open(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_looks_like_an_option_comes_after_two_dashes() {
        assert!(matches!(parse(["--run".into()]), Request::Wrong(_)));
        assert_eq!(parse(["--".into(), "--run".into()]), Request::Open(vec!["--run".into()]));
    }
}
