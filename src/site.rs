//! Where a run takes place: the path that it judges and the repository around it.

use std::path::{Component, Path, PathBuf};

use anyhow::Context;

use crate::git::Repo;

#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// `--path`, made absolute. It may be a file.
    pub(crate) path: PathBuf,
    pub(crate) repo: Option<Repo>,
    /// The repository's root; without one, the working directory if it holds `path`, else
    /// `path`'s folder. Findings name their files from here.
    pub(crate) root: PathBuf,
}

impl Site {
    /// Starts no process.
    pub(crate) fn at(given: &Path) -> anyhow::Result<Self> {
        let path =
            real_path(given).with_context(|| format!("path not found: {}", given.display()))?;
        let repo = Repo::find(&path);
        let root = match (&repo, real_path(Path::new("."))) {
            (Some(repo), _) => repo.root.clone(),
            (None, Ok(current)) if path.starts_with(&current) => current,
            (None, _) => folder_of(&path).to_owned(),
        };
        Ok(Self { path, repo, root })
    }

    /// The folder that holds the project, and so its siblings' checkouts.
    pub(crate) fn workspace(&self) -> &Path {
        self.root.parent().unwrap_or(&self.root)
    }

    /// How the verdict names an absolute path.
    pub(crate) fn name(&self, path: &Path) -> String {
        slashed(relative_to(path, &self.root))
    }
}

/// The path itself, or its parent if it is a file.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|_| path.is_file()).unwrap_or(path)
}

/// An absolute path to something that exists.
pub(crate) fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    if cfg!(windows) {
        // `canonicalize` gives a `\\?\` path there, which many programs refuse.
        path.metadata()?;
        std::path::absolute(path)
    } else {
        path.canonicalize()
    }
}

/// `path` from `folder` if it lies within, and otherwise unchanged.
pub(crate) fn relative_to<'a>(path: &'a Path, folder: &Path) -> &'a Path {
    match path.strip_prefix(folder) {
        Ok(rest) if rest.as_os_str().is_empty() => Path::new("."),
        Ok(rest) => rest,
        Err(_) => path,
    }
}

/// Joins and resolves `.` and `..` without asking the file system.
pub(crate) fn join(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in folder.join(path).components() {
        match part {
            Component::ParentDir => drop(joined.pop()),
            Component::CurDir => {}
            part => joined.push(part),
        }
    }
    joined
}

/// With `/` between its parts on every system, as git and SARIF have it.
pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A temporary folder that only this user can enter, removed when it is dropped.
pub(crate) fn scratch_folder() -> anyhow::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("dsh-gate-").tempdir();
    folder.context("cannot make a temporary folder (set TMPDIR to one that is writable)")
}
