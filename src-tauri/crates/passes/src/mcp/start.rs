//! Finds the line that starts an MCP server as its users would, where the steps only loaded it.

use std::path::Path;

use belljar_model::{PROJECT, file_name};
use serde_json::Value;

use super::{TABLE, is_server};
use crate::{
    Observed,
    client::{
        own_code::OwnFile,
        signs::{group, holds},
    },
};

/// How many folders above a file its package's top is looked for.
const MAX_DEPTH: usize = 6;
const MAX_PROGRAMS: usize = 8;
const RUN_OBJECT: &str =
    "import importlib, sys; getattr(importlib.import_module(sys.argv[1]), sys.argv[2]).run()";

/// Whether a line loads the server in these files without starting it.
pub(super) fn only_loads(line: &str, files: &[OwnFile]) -> bool {
    TABLE.loaders.iter().any(|loader| line.contains(loader.as_str())) || unstarted_object(files).is_some()
}

/// A Python server that no code starts, because it is written for `mcp run`: its file and its variable.
fn unstarted_object(files: &[OwnFile]) -> Option<(&OwnFile, String)> {
    let (file, name) = files
        .iter()
        .filter(|file| file.path.ends_with(".py"))
        .find_map(|file| Some((file, group(&TABLE.server_object.regex().captures(&file.bytes)?, "name"))))?;
    files.iter().all(|file| !holds(&file.bytes, ".run")).then_some((file, name))
}

/// The lines that start the server among the files that a step loaded.
pub(super) fn lines_for_loaded(observed: &Observed, files: &[OwnFile]) -> Vec<String> {
    let servers: Vec<&OwnFile> = files.iter().filter(|file| is_server(file)).collect();
    let Some(server) = servers.iter().find(|file| holds(&file.bytes, "__main__")).or(servers.first()) else {
        return Vec::new();
    };
    if server.path.ends_with(".py") {
        return python_line(observed, server, files).into_iter().collect();
    }
    let folders = Path::new(&server.path).ancestors().skip(1).take(MAX_DEPTH).filter_map(Path::to_str);
    let declared = folders.filter_map(|folder| programs(observed, folder)).next();
    let main = || files.iter().take(1).map(|file| file.path.clone()).collect::<Vec<_>>();
    let programs = declared.filter(|programs| !programs.is_empty()).unwrap_or_else(main);
    programs.iter().filter_map(|program| node_line(program)).collect()
}

/// The project's declared programs that are servers, each with its line.
pub(super) fn unloaded_servers(observed: &Observed) -> Vec<(String, String)> {
    let read = |path: String| Some(OwnFile { bytes: observed.read(&path)?, path });
    let servers = programs(observed, PROJECT).into_iter().flatten().filter_map(read).filter(is_server);
    servers.filter_map(|file| node_line(&file.path).map(|line| (file.path, line))).collect()
}

/// The paths of the programs that a folder's package.json declares. None if it has no such file.
fn programs(observed: &Observed, folder: &str) -> Option<Vec<String>> {
    let bytes = observed.read(&format!("{folder}/package.json"))?;
    let manifest: Value =
        serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).ok()?;
    let named = manifest["bin"].as_object().into_iter().flat_map(|programs| programs.values());
    let files = named.chain([&manifest["bin"]]).filter_map(Value::as_str).take(MAX_PROGRAMS);
    let mut paths: Vec<String> =
        files.map(|file| format!("{folder}/{}", file.trim_start_matches("./"))).collect();
    paths.dedup();
    Some(paths)
}

fn node_line(path: &str) -> Option<String> {
    shlex::try_join(["node", path]).ok()
}

fn python_line(observed: &Observed, server: &OwnFile, files: &[OwnFile]) -> Option<String> {
    let unstarted = unstarted_object(files);
    let file = unstarted.as_ref().map_or(server, |(file, _)| *file);
    let (mut root, stem) = file.path.strip_suffix(".py")?.rsplit_once('/')?;
    let mut names = vec![stem];
    while names.len() < MAX_DEPTH && observed.read(&format!("{root}/__init__.py")).is_some() {
        names.insert(0, file_name(root));
        root = root.rsplit_once('/')?.0;
    }
    let module = names.join(".");
    let has_main = observed.read(&format!("{root}/{}/__main__.py", names[0])).is_some();
    let arguments: Vec<&str> = match &unstarted {
        Some((_, object)) => vec!["-c", RUN_OBJECT, module.trim_end_matches(".__init__"), object.as_str()],
        None => vec!["-m", if has_main { names[0] } else { module.as_str() }],
    };
    let (root, arguments) = (shlex::try_quote(root).ok()?, shlex::try_join(arguments).ok()?);
    Some(format!("PATH=~/venv/bin:$PATH PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}{root} python3 {arguments}"))
}

#[cfg(test)]
mod tests {
    use belljar_analysis::SandboxFiles;

    use super::*;

    /// The words of the line for a project in which the first file was loaded.
    fn words(files: &'static [(&'static str, &'static str)]) -> Vec<String> {
        let read = move |path: &str, _: u64| {
            files.iter().find(|file| file.0 == path).map(|file| file.1.as_bytes().to_vec())
        };
        let observed = Observed::new(SandboxFiles::new(read), Default::default());
        let loaded = OwnFile { path: files[0].0.to_owned(), bytes: files[0].1.as_bytes().into() };
        shlex::split(&lines_for_loaded(&observed, &[loaded]).concat()).unwrap()
    }

    #[test]
    fn a_server_that_was_only_loaded_is_started_as_its_users_would() {
        const NODE: (&str, &str) = ("/project/lib/server.js", "case 'tools/list':");
        const PYTHON: (&str, &str) =
            ("/project/src/sums/server.py", "app = FastMCP('sums')\ndef main(): app.run()");
        const PACKAGE: (&str, &str) = ("/project/src/sums/__init__.py", "");
        assert_eq!(words(&[NODE]), ["node", NODE.0]);
        assert_eq!(
            words(&[NODE, ("/project/package.json", r#"{"bin": {"a": "./my cli.js"}}"#)]),
            ["node", "/project/my cli.js"]
        );
        assert_eq!(
            words(&[PYTHON, PACKAGE])[1..],
            ["PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}/project/src", "python3", "-m", "sums.server"]
        );
        assert_eq!(words(&[PYTHON, PACKAGE, ("/project/src/sums/__main__.py", "")])[3..], ["-m", "sums"]);
        assert_eq!(
            words(&[("/project/server.py", "app = FastMCP('sums')")])[3..],
            ["-c", RUN_OBJECT, "server", "app"]
        );
    }
}
