//! The throwaway system folders of a run that pretends to be root.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::area::{Area, Base, Filling};
use crate::view::{Mount, View, root};

/// Each folder lies under `folder` at its own path.
pub fn build(folder: PathBuf, view: &View) -> io::Result<Area> {
    let mut area = Area::new("/", folder)?;
    let (tree, mut filling) = (&area.written, Filling::default());
    let inner = |path: &Path| path.strip_prefix("/").unwrap_or(path).to_owned();

    let usual = root::usual_folders().iter().filter(|folder| view.is_throwaway(folder));
    let folders: Vec<&PathBuf> = view.throwaway.iter().chain(usual).collect();
    for folder in &folders {
        filling.make_folder(tree, &inner(folder))?;
    }
    for (path, mount) in view.mounts.iter().filter(|(path, _)| view.is_throwaway(path)) {
        match mount {
            Mount::Generated(bytes) => filling.plant(tree, &inner(path), bytes, 0o644)?,
            Mount::Program(bytes) => filling.plant(tree, &inner(path), bytes, 0o755)?,
            _ if path.starts_with(root::MIRRORED) => {}
            _ => area.mount_points.push(inner(path)),
        }
    }
    for folder in folders.iter().filter(|folder| folder.starts_with(root::MIRRORED)) {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            filling.link(tree, &inner(&path), &root::mirror_of(&path))?;
        }
    }
    area.base = Base::Own(filling);
    Ok(area)
}
