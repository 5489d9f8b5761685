//! Finds a profile by name or path, and merges it with those that it extends.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use belljar_model::{
    Limits, NetworkPolicy, PretendOptions, Problem, ProblemCode, Profile, ProfileList, ProjectAccess, text,
};

use crate::{
    DEFAULT_PROFILE,
    file::{ProfileFile, ProfileSource, choose_from},
};

const BUILT_IN: [(&str, &str); 5] = [
    (DEFAULT_PROFILE, include_str!("../../../../profiles/inspect.toml")),
    ("install", include_str!("../../../../profiles/install.toml")),
    ("online", include_str!("../../../../profiles/online.toml")),
    ("classroom", include_str!("../../../../profiles/classroom.toml")),
    ("sealed", include_str!("../../../../profiles/sealed.toml")),
];

pub fn list(folder: &Path) -> ProfileList {
    let mut list = ProfileList { profiles: Vec::new(), problems: Vec::new(), broken: Vec::new() };
    for name in names(folder) {
        match check_name(folder, &name).and_then(|()| find(folder, &name)) {
            Ok(profile) => list.profiles.push(profile),
            Err(problem) => {
                list.problems.push(problem);
                list.broken.push(name);
            }
        }
    }
    for shadow in BUILT_IN.iter().map(|(name, _)| file_of(folder, name)).filter(|file| file.exists()) {
        let message =
            format!("{} is not used, because a built-in profile has that name.", text::from_os(shadow));
        list.problems.push(Problem::new(ProblemCode::BadProfile, message, "Rename it."));
    }
    list
}

pub fn find(folder: &Path, name_or_file: &str) -> Result<Profile, Problem> {
    if is_path(name_or_file) {
        return from_file(folder, Path::new(name_or_file), 0);
    }
    by_name(folder, name_or_file, 0).unwrap_or_else(|| Err(no_such(folder, name_or_file)))
}

pub fn check_name(folder: &Path, name: &str) -> Result<(), Problem> {
    if is_path(name) { Err(no_such(folder, name)) } else { Ok(()) }
}

fn is_path(name: &str) -> bool {
    name.contains('/') || name.ends_with(".toml")
}

fn no_such(folder: &Path, name: &str) -> Problem {
    let message = format!("There is no profile named `{name}`.");
    Problem::new(ProblemCode::BadProfile, message, choose_name(folder, name))
}

pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

pub fn file_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.toml"))
}

/// The built-in names, then the user's in order.
pub fn names(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut own: Vec<String> =
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned())).collect();
    own.retain(|name| BUILT_IN.iter().all(|(taken, _)| taken != name));
    own.sort();
    BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).chain(own).collect()
}

fn choose_name(folder: &Path, wrong: &str) -> String {
    choose_from(wrong, &names(folder).iter().map(String::as_str).collect::<Vec<_>>())
}

/// Resolves a profile by name. None when there is no such profile. `depth` counts the profiles that extend this one.
fn by_name(folder: &Path, name: &str, depth: usize) -> Option<Result<Profile, Problem>> {
    if let Some(text) = built_in(name) {
        let source = ProfileSource { label: format!("built-in profile {name}"), text: text.to_owned() };
        return Some(resolve(folder, name, None, &source, depth));
    }
    let file = file_of(folder, name);
    (!name.contains('/') && file.exists()).then(|| from_file(folder, &file, depth))
}

fn from_file(folder: &Path, path: &Path, depth: usize) -> Result<Profile, Problem> {
    let name = text::from_os(path.file_stem().unwrap_or_default());
    resolve(folder, &name, Some(text::from_os(path)), &read(path)?, depth)
}

pub fn read(path: &Path) -> Result<ProfileSource, Problem> {
    const MAX_BYTES: u64 = 1 << 20;
    let shown = text::from_os(path);
    let mut bytes = Vec::new();
    fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(
        |error| Problem {
            code: ProblemCode::BadProfile,
            ..Problem::unreadable(&format!("the profile {shown}"), &error)
        },
    )?;
    if bytes.len() as u64 > MAX_BYTES {
        let message = format!("{shown} is over 1 MiB, which is too large for a profile.");
        return Err(Problem::new(ProblemCode::BadProfile, message, "Check that it is the right file."));
    }
    ProfileSource::decode(shown, bytes)
}

fn resolve(
    folder: &Path,
    name: &str,
    path: Option<String>,
    source: &ProfileSource,
    depth: usize,
) -> Result<Profile, Problem> {
    let file = source.parse()?;
    let base = base_of(folder, path.is_none() && name == DEFAULT_PROFILE, source, &file, depth)?;
    Ok(Profile { name: name.to_owned(), file: path, ..merge(base, file) })
}

pub fn base_of(
    folder: &Path,
    is_default: bool,
    source: &ProfileSource,
    file: &ProfileFile,
    depth: usize,
) -> Result<Profile, Problem> {
    const MAX_DEPTH: usize = 16;
    let (parent, offset) =
        file.extends.as_ref().map_or((DEFAULT_PROFILE, 0), |name| (name.get_ref(), name.span().start));
    if is_default {
        return Ok(empty_profile());
    }
    if depth == MAX_DEPTH {
        let remedy = "End the chain at a built-in profile.".to_owned();
        return Err(source.problem(offset, "profiles extend each other in a circle", remedy));
    }
    by_name(folder, parent, depth + 1).unwrap_or_else(|| {
        let cause = format!("there is no profile named `{parent}`");
        Err(source.problem(offset, cause, choose_name(folder, parent)))
    })
}

/// What the default profile builds on.
fn empty_profile() -> Profile {
    Profile {
        name: String::new(),
        summary: String::new(),
        file: None,
        project: ProjectAccess::ReadOnly,
        toolchains: false,
        decoys: false,
        hooks: false,
        share: Vec::new(),
        pretend: PretendOptions::default(),
        network: NetworkPolicy::default(),
        limits: Limits::default(),
        env: Default::default(),
        sees: String::new(),
        reaches: String::new(),
    }
}

pub fn merge(base: Profile, file: ProfileFile) -> Profile {
    let mut profile = Profile {
        summary: file.summary.unwrap_or_else(|| format!("Your own profile, based on {}.", base.name)),
        project: file.project.unwrap_or(base.project),
        toolchains: file.toolchains.unwrap_or(base.toolchains),
        decoys: file.decoys.unwrap_or(base.decoys),
        hooks: file.hooks.unwrap_or(base.hooks),
        share: file.share.unwrap_or(base.share),
        pretend: PretendOptions {
            ci: file.pretend.ci.unwrap_or(base.pretend.ci),
            root: file.pretend.root.unwrap_or(base.pretend.root),
        },
        network: file.network.over(base.network),
        limits: Limits {
            time_ms: file.limits.time.unwrap_or(base.limits.time_ms),
            cpu_ms: file.limits.cpu.unwrap_or(base.limits.cpu_ms),
            memory_bytes: file.limits.memory.unwrap_or(base.limits.memory_bytes),
            processes: file.limits.processes.unwrap_or(base.limits.processes),
            disk_bytes: file.limits.disk.unwrap_or(base.limits.disk_bytes),
            output_bytes: file.limits.output.unwrap_or(base.limits.output_bytes),
        },
        env: base
            .env
            .into_iter()
            .chain(file.env.into_iter().map(|(name, value)| (name.0, value.0)))
            .collect(),
        ..base
    };
    profile.describe();
    profile
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: impl AsRef<[u8]>) -> Result<Profile, Problem> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("mine.toml"), text).unwrap();
        find(folder.path(), "mine").map(|profile| Profile { file: None, ..profile })
    }

    fn error(text: impl AsRef<[u8]>) -> String {
        load(text).unwrap_err().to_string().split_once("mine.toml").unwrap().1.to_owned()
    }

    #[test]
    fn a_profile_inherits_what_it_leaves_out() {
        let profile = load("extends = 'sealed'\n[limits]\ntime = 90\n[env]\nCI = true\n").unwrap();
        assert_eq!((profile.limits.time_ms, profile.limits.memory_bytes), (90_000, 2 << 30));
        assert_eq!((profile.project, profile.env["CI"].as_str()), (ProjectAccess::ReadOnly, "true"));
    }

    #[test]
    fn hooks_are_on_unless_a_profile_turns_them_off() {
        let hooks = ["", "extends = 'sealed'", "hooks = false"].map(|text| load(text).unwrap().hooks);
        assert_eq!(hooks, [true, true, false]);
    }

    #[test]
    fn a_profile_saved_on_windows_reads_the_same() {
        assert_eq!(
            load("\u{feff}[limits]\r\nmemory = '1G'\r\n").unwrap(),
            load("[limits]\nmemory = '1G'").unwrap()
        );
        assert_eq!(error(b"\xff\xfe[\0"), " is not UTF-8 text. Save it as UTF-8.");
    }

    #[test]
    fn a_typo_gets_its_line_and_the_nearest_word() {
        assert!(
            error("\n[limits]\nmemroy = '1G'")
                .starts_with(", line 3: unknown key `memroy`. Did you mean `memory`?")
        );
        assert!(
            error("project = 'readonly'")
                .starts_with(", line 1: unknown value `readonly`. Did you mean `read-only`?")
        );
        assert!(
            error("\nextends = 'seeled'")
                .starts_with(", line 2: there is no profile named `seeled`. Did you mean `sealed`?")
        );
        assert_eq!(
            error("memory = '1G'"),
            ", line 1: `memory` is in the wrong place. Put it under [limits]."
        );
    }

    #[test]
    fn allow_rules_are_hosts_or_tables_and_their_mistakes_get_a_line() {
        let profile =
            load("[network]\nallow = ['*.a.test', { host = 'b.test', port = 443, methods = ['get'] }]")
                .unwrap();
        assert_eq!(profile.network.allow[1].methods, ["GET"]);
        assert_eq!(profile.reaches, "For real: *.a.test, b.test:443. The rest is fake.");
        assert!(
            error("[[network.allow]]\nhost = 'a.test'\nmethod = ['GET']")
                .starts_with(", line 3: unknown key `method`. Did you mean `methods`?")
        );
        assert!(
            error("[network]\nallow = ['https://a.test']").starts_with(", line 2: `https://a.test` is a URL")
        );
        assert!(error("[[network.allow]]\nhost = 'a.test'\npaths = []").contains("could mean none or all"));
    }

    #[test]
    fn a_bad_value_gets_its_line() {
        assert!(error("[limits]\ndisk = 'lots'").starts_with(", line 2: `lots` is not a size"));
        assert!(error("[limits]\n\nprocesses = 0").starts_with(", line 3: `0` is not a whole number"));
        assert!(error("extends = 'mine'").contains("in a circle"));
    }

    #[test]
    fn a_users_file_cannot_replace_a_built_in_profile() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("sealed.toml"), "project = 'copy-on-write'").unwrap();
        let list = list(folder.path());
        assert_eq!(
            list.profiles.iter().map(|profile| &profile.name).collect::<Vec<_>>(),
            BUILT_IN.map(|(name, _)| name)
        );
        assert_eq!((list.profiles[4].project, list.problems.len()), (ProjectAccess::ReadOnly, 1));
    }
}
