//! Finds session logs where the harnesses keep them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};

use super::open::Log;
use super::readers::Header;
use crate::transcript::Harness;

const LOG_ENDINGS: [&str; 3] = [".jsonl", ".ndjson", ".json"];
const PACKED_ENDINGS: [&str; 3] = [".zstd", ".zst", ".gz"];
/// Folders that hold no root session.
const SKIPPED_FOLDERS: [&str; 4] = ["subagents", "tool-results", "node_modules", ".git"];

/// The newest root session that worked in `folder`, or failing that in a folder above it within
/// its repository.
pub(crate) fn latest(folder: &Path) -> Result<PathBuf> {
    let folder = resolved(folder);
    let levels = folder
        .ancestors()
        .position(|above| above.join(".git").exists())
        .unwrap_or(0);
    let mut logs = stored_logs(Some(&folder));
    logs.sort_by_cached_key(|path| std::cmp::Reverse(modified(path)));
    let mut projects = folder.ancestors().take(levels + 1);
    let newest = projects.find_map(|project| {
        logs.iter()
            .find(|path| worked_in(path, |cwd| cwd == project, project))
    });
    newest.cloned().ok_or_else(|| {
        anyhow!(
            "no session log found for {}: dsh, Claude Code, Codex and Gemini CLI keep none for it; \
             name one with --log",
            folder.display()
        )
    })
}

/// The root sessions that worked in or below `project`, or all of them, in the order of their paths.
pub(crate) fn sessions(project: Option<&Path>) -> Vec<PathBuf> {
    let project = project.map(resolved);
    let mut logs = stored_logs(project.as_deref());
    logs.retain(|path| match &project {
        Some(project) => worked_in(path, |cwd| cwd.starts_with(project), project),
        None => may_be_root(path),
    });
    logs
}

/// The root logs below a folder, in the order of their paths.
pub(crate) fn logs_under(dir: &Path) -> Vec<PathBuf> {
    let mut logs = files_under(dir, usize::MAX);
    logs.retain(|path| may_be_root(path));
    logs
}

/// The log of the dsh session with this id.
pub(crate) fn dsh_session(session_id: &str) -> Option<PathBuf> {
    let id = safe_id(session_id)?;
    let here = env::current_dir().ok();
    let projects = dsh_roots(here.as_deref())
        .into_iter()
        .flat_map(|root| entries(&root));
    projects
        .filter_map(|project| newest_dsh_log(&project.join(id)))
        .max_by_key(|path| modified(path))
}

/// The log of a subagent of the session whose file or folder is `beside`.
pub(super) fn subagent(root: &Header, beside: &Path, child: &str) -> Option<PathBuf> {
    let child = safe_id(child)?;
    let names_file = beside.is_file()
        || beside
            .file_name()
            .is_some_and(|name| is_log_name(&name.to_string_lossy()));
    let folder = if names_file { beside.parent()? } else { beside };
    let session = root.id.as_deref().and_then(safe_id);
    let candidates = match root.harness {
        Harness::Dsh => {
            let project = if folder.file_name().is_some() {
                folder.parent()?.to_owned()
            } else {
                folder.join("..")
            };
            let homes = [project.join(child), folder.join("subagents").join(child)];
            homes
                .iter()
                .filter_map(|home| newest_dsh_log(home))
                .collect()
        }
        Harness::Claude => {
            let own = [
                session.map(|id| folder.join(id)),
                Some(beside.with_extension("")),
            ];
            let homes = own
                .into_iter()
                .flatten()
                .chain([folder.to_owned()])
                .map(|home| home.join("subagents"));
            homes
                .chain([folder.to_owned()])
                .map(|home| home.join(format!("agent-{child}.jsonl")))
                .collect()
        }
        Harness::Gemini => ["jsonl", "json"]
            .iter()
            .filter_map(|ending| Some(folder.join(session?).join(format!("{child}.{ending}"))))
            .collect(),
        Harness::Codex => codex_rollout(folder, child).into_iter().collect(),
        Harness::Opencode => vec![folder.join(format!("{child}.json"))],
        Harness::Flat => Vec::new(),
    };
    candidates.into_iter().find(|path| path.is_file())
}

/// A child's rollout is beside its parent's, or in the folder of a later day.
fn codex_rollout(folder: &Path, child: &str) -> Option<PathBuf> {
    let ending = format!("-{child}.jsonl");
    let is_child = |path: &PathBuf| file_name(path).contains(&ending);
    let folder = resolved(folder);
    entries(&folder).into_iter().find(is_child).or_else(|| {
        let root = folder
            .ancestors()
            .nth(3)
            .filter(|root| root.ends_with("sessions"))?;
        let days = entries(root)
            .into_iter()
            .flat_map(|year| entries(&year))
            .flat_map(|month| entries(&month));
        days.filter(|day| *day > folder)
            .flat_map(|day| entries(&day))
            .find(is_child)
    })
}

/// An id comes from a log, so it must not be able to name another folder.
fn safe_id(id: &str) -> Option<&str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    (!id.is_empty() && id.chars().all(is_plain)).then_some(id)
}

/// The format in a dsh log's file name: `session.v4.jsonl.zstd` has 4, `session.jsonl` has 0.
pub(super) fn dsh_format(file_name: &str) -> Option<u32> {
    let middle = file_name
        .strip_prefix("session")?
        .trim_end_matches(".zstd")
        .strip_suffix(".jsonl")?;
    if middle.is_empty() {
        Some(0)
    } else {
        middle.strip_prefix(".v")?.parse().ok()
    }
}

fn newest_dsh_log(folder: &Path) -> Option<PathBuf> {
    let logs = entries(folder)
        .into_iter()
        .filter_map(|path| Some((dsh_format(&file_name(&path))?, path)));
    logs.max().map(|(_, path)| path)
}

fn setting(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn home_of(variable: &str, default: &str) -> Option<PathBuf> {
    setting(variable).or_else(|| Some(env::home_dir()?.join(default)))
}

fn dsh_roots(project: Option<&Path>) -> Vec<PathBuf> {
    let home = home_of("DSH_HOME", ".dsh").map(|home| home.join("sessions"));
    [
        setting("DSH_SESSION_ROOT"),
        home,
        project.map(|project| project.join(".sessions")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Every log in the harnesses' usual places, subagents' included.
fn stored_logs(project: Option<&Path>) -> Vec<PathBuf> {
    let mut places: Vec<_> = dsh_roots(project)
        .into_iter()
        .map(|root| (root, 3))
        .collect();
    places.extend(home_of("CLAUDE_CONFIG_DIR", ".claude").map(|home| (home.join("projects"), 2)));
    places.extend(home_of("CODEX_HOME", ".codex").map(|home| (home.join("sessions"), 4)));
    let gemini =
        home_of("GEMINI_CLI_HOME", "").map(|home| entries(&home.join(".gemini").join("tmp")));
    places.extend(
        gemini
            .into_iter()
            .flatten()
            .map(|project| (project.join("chats"), 1)),
    );
    let logs: BTreeSet<_> = places
        .iter()
        .flat_map(|(place, depth)| files_under(place, *depth))
        .collect();
    logs.into_iter().collect()
}

/// Files named like logs, without the dsh logs that a newer format has superseded.
fn files_under(dir: &Path, depth: usize) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.standard_filters(false)
        .max_depth(Some(depth))
        .sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        SKIPPED_FOLDERS
            .iter()
            .all(|skipped| entry.file_name() != *skipped)
    });
    let is_current = |path: &Path| {
        dsh_format(&file_name(path)).is_none()
            || path.parent().and_then(newest_dsh_log).as_deref() == Some(path)
    };
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    paths
        .filter(|path| is_log_name(&file_name(path)) && path.is_file() && is_current(path))
        .collect()
}

fn is_log_name(name: &str) -> bool {
    let unpacked = PACKED_ENDINGS
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name);
    LOG_ENDINGS.iter().any(|ending| unpacked.ends_with(ending))
        || name
            .strip_suffix(".zip")
            .is_some_and(|stem| stem.starts_with("dsh-session"))
}

/// A file of JSON lines that cannot be read stays in, so that it is reported. Other JSON does not.
fn may_be_root(path: &Path) -> bool {
    Log::open(path).map_or_else(
        |_| path.extension().is_none_or(|ending| ending != "json"),
        |(log, _)| !log.header.is_subagent,
    )
}

/// Whether this is a root session whose folder `wanted` accepts.
fn worked_in(path: &Path, wanted: impl Fn(&Path) -> bool, project: &Path) -> bool {
    let Ok((Log { header, .. }, _)) = Log::open(path) else {
        return false;
    };
    // Gemini CLI logs only a hash of the folder, and may name it in a file beside the chats.
    let noted = || fs::read_to_string(path.parent()?.with_file_name(".project_root")).ok();
    let hash = || Sha256::digest(project.to_string_lossy().as_bytes());
    let same_hash = |hex: &str| {
        hash().iter().enumerate().all(|(at, byte)| {
            hex.get(2 * at..2 * at + 2)
                .and_then(|pair| u8::from_str_radix(pair, 16).ok())
                == Some(*byte)
        })
    };
    !header.is_subagent
        && (header
            .cwd
            .clone()
            .or_else(noted)
            .is_some_and(|cwd| wanted(&resolved(Path::new(cwd.trim_end()))))
            || header.project_hash().is_some_and(same_hash))
}

fn resolved(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    };
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
}

fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listed.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
