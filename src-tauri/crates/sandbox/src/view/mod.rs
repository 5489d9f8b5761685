//! What a run sees of this machine: the system and the user's toolchains, read-only, and a clean environment.

mod access;
mod environment;
mod generated;
mod nix;
mod packages;
mod real_path;
pub(crate) mod root;
mod toolchains;
mod trust;

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
    net::{Ipv4Addr, SocketAddrV4},
    path::{Path, PathBuf},
    sync::LazyLock,
};

pub use belljar_model::{HOST_NAME, OWN_ADDRESS};
use belljar_model::{Profile, ProjectAccess};
use belljar_safe_fs::{HostEnv, expand_glob};
use belljar_tables::table;
pub(crate) use generated::MACHINE_ID;
use serde::Deserialize;
pub use toolchains::Toolchain;

pub const INIT: &str = "/run/belljar/init";
/// The name server, and where all outward traffic is sent. No program inside can want this port for itself.
pub const GATEWAY: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(127, 0, 0, 53), 53);
/// The user and group id inside, whoever runs Belljar.
pub const ID: u32 = 1000;

static SYSTEM: LazyLock<SystemTable> = LazyLock::new(|| table!("system.toml"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SystemTable {
    path: Vec<PathBuf>,
    /// Names of variables, or prefixes that end in `*`.
    inherit: Vec<String>,
    env: BTreeMap<String, String>,
    ci: BTreeMap<String, String>,
    share: Vec<PathGroup>,
    hide: Vec<PathGroup>,
    packages: packages::PackageSettingsTable,
    trust: trust::TrustTable,
    headers: Vec<environment::HeadersRule>,
    package_script: Vec<ScriptVariables>,
}

/// The names of the variables in which a package manager tells a script which one it is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScriptVariables {
    pub event: String,
    pub package: String,
}

pub(crate) fn script_variables() -> &'static [ScriptVariables] {
    &SYSTEM.package_script
}

#[derive(Deserialize)]
struct PathGroup {
    paths: Vec<String>,
}

fn existing(groups: &[PathGroup]) -> impl Iterator<Item = PathBuf> {
    groups.iter().flat_map(|group| &group.paths).flat_map(|pattern| expand_glob(Path::new("/"), pattern))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Mount {
    /// The host's file or folder at the same path, read-only.
    Shared,
    /// The host's folder at this other path, read-only.
    SharedFrom(PathBuf),
    /// The run's project again, at its real path.
    Project,
    Symlink(PathBuf),
    Generated(Vec<u8>),
    /// Takes the place of a file inside a shared folder.
    Replaced(Vec<u8>),
    Folder,
    /// Covers something inside a shared folder.
    EmptyFolder,
    EmptyFile,
    /// A system folder that a pretended root can write, and that is thrown away afterwards.
    Throwaway,
    /// A second, read-only mount of a system folder, which the links in a throwaway one lead to.
    Mirror,
    /// An executable file with these contents.
    Program(Vec<u8>),
}

/// The mounts and the environment of a sandbox.
#[derive(Debug, Clone)]
pub struct View {
    /// What is mounted where. It is in path order, so that a folder comes before what is mounted in it.
    pub(crate) mounts: BTreeMap<PathBuf, Mount>,
    /// Folders that exist only to hold mounts.
    mount_parents: HashSet<PathBuf>,
    real_home: PathBuf,
    /// The project's path outside and where that leads inside, if it is there too.
    real_project: Vec<PathBuf>,
    pub(crate) project_writable: bool,
    pub(crate) is_root: bool,
    /// System folders that a pretended root can write.
    pub(crate) throwaway: Vec<PathBuf>,
    pub(crate) env: BTreeMap<OsString, OsString>,
    /// The home folder inside. It differs from the real one.
    pub home: PathBuf,
    pub toolchains: Vec<Toolchain>,
    /// The program's standard input, if the engine has made one: a pipe, or a sealed file in memory.
    pub input: Option<std::sync::Arc<std::fs::File>>,
}

impl View {
    /// Builds the view for a profile. `data` is Belljar's own folder, which stays hidden wherever it is.
    pub fn new(host: &HostEnv, profile: &Profile, data: &Path) -> Self {
        let user = if host.home.starts_with("/home/user") { "me" } else { "user" };
        let mut view = Self {
            mounts: generated::mounts(user),
            mount_parents: HashSet::new(),
            real_home: host.home.clone(),
            real_project: Vec::new(),
            project_writable: profile.project == ProjectAccess::CopyOnWrite,
            is_root: false,
            throwaway: Vec::new(),
            env: BTreeMap::new(),
            input: None,
            home: Path::new("/home").join(user),
            toolchains: if profile.toolchains { toolchains::find(host) } else { Vec::new() },
        };

        for path in existing(&SYSTEM.share) {
            // /bin and its kin are links into /usr on most systems. Links cost less than mounts.
            let link = path
                .read_link()
                .ok()
                .filter(|_| path.canonicalize().is_ok_and(|real| real.starts_with("/usr")));
            let link = link.filter(|target| Path::new("/").join(target).starts_with("/usr"));
            view.mounts.insert(path, link.map_or(Mount::Shared, Mount::Symlink));
        }
        let mut private: Vec<PathBuf> =
            [&host.home, data].iter().filter_map(|path| path.canonicalize().ok()).collect();
        // A link in /usr is a link inside too, so a cover that was mounted through one would land elsewhere.
        let hidden = existing(&SYSTEM.hide)
            .map(|path| if path.starts_with("/usr") { path.canonicalize().unwrap_or(path) } else { path });
        private.iter().cloned().chain(hidden).for_each(|path| view.cover(&path));
        private.extend(view.hide_log_folder());
        for toolchain in view.toolchains.clone() {
            toolchain.share.iter().for_each(|path| view.share(path, &private));
            toolchain.hide.iter().for_each(|path| view.cover(path));
            toolchain.folders.into_iter().for_each(|path| view.add(path, Mount::Folder));
        }

        // Only files are shared, since a folder could hold live sockets.
        for file in profile.share.iter().map(Path::new).filter(|path| path.is_absolute() && path.is_file()) {
            view.add(file.to_owned(), Mount::Shared);
        }
        if profile.pretend.root {
            view.pretend_to_be_root();
        }

        view.env = view.environment(host, profile, if view.is_root { "root" } else { user });
        if !profile.env.contains_key("PATH") {
            view.stub_absent_tools();
        }
        view.find_mount_parents();
        view.point_at_headers();
        view
    }

    /// Hides the diagnostic log's folder if it lies in one of the system's, and gives its real path.
    fn hide_log_folder(&mut self) -> Option<PathBuf> {
        let folder = belljar_logging::folder()?;
        let resolve = |above: &Path| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?));
        let real = folder.ancestors().find_map(resolve)?;
        if self.is_shared(&real) || self.is_shared(&folder) {
            // The log is begun only when it is needed, which may be during the run, too late to cover it.
            if belljar_logging::create_folder(&folder).is_ok() {
                self.cover(&folder);
            }
        }
        Some(real)
    }

    /// Shares a path under its own name and, if that leads through a link, its real one.
    fn share(&mut self, path: &Path, private: &[PathBuf]) {
        let Ok(real) = path.canonicalize() else { return };
        if private.iter().any(|private| private.starts_with(&real)) || !(real.is_dir() || real.is_file()) {
            return;
        }
        self.add(real, Mount::Shared);
        self.add(path.to_owned(), Mount::Shared);
    }

    fn add(&mut self, path: PathBuf, mount: Mount) {
        // Older bubblewrap follows links when it makes a mount point, so none may lie in a run's own files.
        if !self.is_shared(&path) && !self.is_runs_own(&path) {
            self.mounts.insert(path, mount);
        }
    }

    /// Hides a path that lies in a shared folder.
    fn cover(&mut self, path: &Path) {
        let real = path.canonicalize().ok();
        // A link is covered where it leads: older bubblewrap would follow it on the host.
        for path in real.into_iter().chain((!path.is_symlink()).then(|| path.to_owned())) {
            // /var/tmp leads to the run's own /tmp, where there is nothing to cover unless toolchains need a folder.
            let is_in_tmp = path.starts_with("/var/tmp")
                && self.toolchains.iter().all(|own| !own.root.starts_with(&path));
            if self.is_shared(&path) && !self.mounts.contains_key(&path) && !is_in_tmp {
                let cover = if path.is_dir() { Mount::EmptyFolder } else { Mount::EmptyFile };
                self.mounts.insert(path, cover);
            }
        }
    }

    fn find_mount_parents(&mut self) {
        // Toolchains of a home under /tmp hang from a read-only folder, not from the run's own /tmp.
        let under_tmp = self
            .mounts
            .keys()
            .filter_map(|path| path.ancestors().find(|top| top.parent() == Some(Path::new("/tmp"))));
        for top in under_tmp.map(Path::to_owned).collect::<Vec<_>>() {
            self.mounts.entry(top).or_insert(Mount::EmptyFolder);
        }
        let points = self.mounts.keys().map(PathBuf::as_path).chain([
            &self.home,
            Path::new(INIT),
            Path::new("/dev/null"),
        ]);
        let above = points.flat_map(|point| point.ancestors().skip(1));
        self.mount_parents = above
            .filter(|dir| !self.is_shared(dir) && *dir != Path::new("/tmp"))
            .map(Path::to_owned)
            .collect();
    }

    /// Leaves out the settings that Belljar's own binary starts without, since each mount makes a launch slower.
    pub fn without_settings(mut self) -> Self {
        let is_in = |path: &Path, folders: [&str; 3]| folders.iter().any(|folder| path.starts_with(folder));
        self.mounts.retain(|path, _| {
            !is_in(path, ["/etc", "/sys", "/var"])
                || is_in(path, ["/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/alternatives"])
        });
        self.find_mount_parents();
        self
    }

    /// Adds a read-only file outside the shared folders.
    pub fn provide(&mut self, path: &Path, contents: Vec<u8>) {
        self.add(path.to_owned(), Mount::Generated(contents));
    }

    /// Shows a file of the host's with more at its end, if the sandbox sees that file.
    pub fn append_to(&mut self, path: &Path, more: &[u8]) {
        if let Ok(real) = path.canonicalize()
            && self.is_shared(&real)
            && let Ok(mut contents) = std::fs::read(&real)
        {
            contents.extend_from_slice(more);
            self.mounts.insert(real, Mount::Replaced(contents));
        }
    }
}
