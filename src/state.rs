//! The user's state folder, and the careful file operations that it and `install` share.

use std::fmt::Write as _;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, bail};
use sha2::{Digest, Sha256};

const SIZE_LIMIT: u64 = 16 << 20;
const LOCK_WAIT: Duration = Duration::from_secs(2);

/// A folder that an environment variable names.
pub(crate) fn setting(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

pub(crate) fn home() -> anyhow::Result<PathBuf> {
    let home = std::env::home_dir().filter(|home| home.is_absolute());
    home.context("cannot find the home folder: set HOME")
}

/// Where approvals, the journal and the record of installs are kept. It may not exist yet.
pub(crate) fn folder() -> anyhow::Result<PathBuf> {
    // A relative one would lie in the workspace.
    let absolute = |variable| setting(variable).filter(|path| path.is_absolute());
    let local = || absolute("LOCALAPPDATA").filter(|_| cfg!(windows));
    let parent = match absolute("XDG_STATE_HOME").or_else(local) {
        Some(parent) => parent,
        None => home()?.join(".local").join("state"),
    };
    Ok(parent.join("dsh-gate"))
}

pub(crate) fn create_private_folder(folder: &Path) -> anyhow::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let created = builder.recursive(true).create(folder);
    created.with_context(|| format!("cannot create {}", folder.display()))
}

/// Keeps other gates out of the state folder until the returned file is dropped.
pub(crate) fn lock() -> anyhow::Result<File> {
    let folder = folder()?;
    create_private_folder(&folder)?;
    let file = if cfg!(windows) { File::create(folder.join("lock")) } else { File::open(&folder) };
    let file = file.with_context(|| format!("cannot open {}", folder.display()))?;
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(2));
            }
            Err(TryLockError::WouldBlock) => {
                bail!("another dsh-gate keeps {} locked", folder.display())
            }
            // Some network file systems have no locks. Writes are still atomic there.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(file),
        }
    }
}

/// A text file's content, or `None` if there is no such file.
pub(crate) fn read(file: &Path) -> anyhow::Result<Option<String>> {
    let shown = file.display();
    match file.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        // Opening a named pipe would wait for ever.
        Ok(about) if !about.is_file() => bail!("{shown} is not a regular file"),
        Ok(about) if about.len() > SIZE_LIMIT => bail!("{shown} is over 16 MiB"),
        _ => {}
    }
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {shown}"))?;
    Ok(Some(text))
}

/// Who may read a file that [`write`] puts in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// This user alone.
    Private,
    /// Whoever could before; for a new file, whoever the umask allows.
    Kept,
}

/// Replaces a file in one step, so that a reader sees all of the old text or all of the new.
pub(crate) fn write(file: &Path, text: &str, access: Access) -> anyhow::Result<()> {
    let attempt = || -> io::Result<()> {
        let old = file.metadata().ok().filter(|_| access == Access::Kept);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if access == Access::Kept && old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let folder = file.parent().unwrap_or(file);
        let mut new = builder.prefix(".dsh-gate-").tempfile_in(folder)?;
        new.write_all(text.as_bytes())?;
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and only root needs to.
                let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
            }
            new.as_file().set_permissions(old.permissions())?;
            new.as_file().sync_all()?;
        }
        new.persist(file)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", file.display()))
}

/// SHA-256, in hexadecimal.
pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub(crate) fn digest_of_file(file: &Path) -> io::Result<String> {
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (mut file, mut hasher) = (File::open(file)?, Sha256::new());
    let mut chunk = vec![0; 64 << 10];
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(hex(&hasher.finalize())),
            filled => hasher.update(chunk.get(..filled).unwrap_or_default()),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// The present moment as RFC 3339 text in UTC.
pub(crate) fn now() -> String {
    let now = SystemTime::now().max(SystemTime::UNIX_EPOCH);
    humantime::format_rfc3339_seconds(now).to_string()
}
