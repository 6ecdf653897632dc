//! Lists the logs to audit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use jiff::Timestamp;

use super::time;
use crate::log::{self, locate};

#[derive(Default)]
pub(crate) struct Found {
    pub(crate) logs: Vec<PathBuf>,
    /// What could not be searched, and folders that gave no log.
    pub(super) problems: Vec<String>,
    /// How many logs were left out because nothing has written to them lately.
    pub(super) too_old: usize,
}

/// The files named and the root logs under the folders named, each once.
pub(crate) fn under(paths: &[PathBuf]) -> anyhow::Result<Found> {
    let mut found = Found::default();
    for path in paths {
        let shown = path.display();
        let metadata = (path.metadata()).with_context(|| format!("path not found: {shown}"))?;
        if metadata.is_dir() {
            let logs = locate::logs_under(path);
            found.problems.extend(overlooked(path, &logs));
            if logs.is_empty() {
                found.problems.push(format!(
                    "no session log under {shown}: name a folder of .jsonl logs, or the file itself"
                ));
            }
            found.logs.extend(logs);
        } else {
            found.logs.push(path.clone());
        }
    }
    if found.logs.is_empty() {
        bail!(found.problems.join("\n"));
    }
    let mut seen = HashSet::new();
    (found.logs).retain(|log| seen.insert(log.canonicalize().unwrap_or_else(|_| log.clone())));
    Ok(found)
}

/// What the search for logs passes over, though it may hide a session: a folder that cannot be
/// read, a link to a log that is gone, and a `.json` session too damaged to be recognised.
fn overlooked(folder: &Path, logs: &[PathBuf]) -> Vec<String> {
    let logs: HashSet<&Path> = logs.iter().map(PathBuf::as_path).collect();
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    let problem = |entry: Result<ignore::DirEntry, ignore::Error>| {
        let path = match &entry {
            Ok(entry) => entry.path(),
            Err(error) => return Some(format!("cannot search for logs: {error}")),
        };
        let name = path.file_name()?.to_string_lossy();
        let is_named_a_session = path.extension()? == "json"
            && ["session", "ses_"].iter().any(|it| name.starts_with(it));
        let is_suspect = is_named_a_session || name.contains(".json") && !path.exists();
        let error = (is_suspect && !logs.contains(path)).then(|| log::read(path).err())??;
        Some(format!("{error:#}"))
    };
    walk.build().filter_map(problem).collect()
}

/// The sessions that the harnesses keep for a project, or for every project.
pub(crate) fn stored(project: Option<&Path>, since: Option<Timestamp>) -> anyhow::Result<Found> {
    let mut logs = locate::sessions(project);
    if logs.is_empty() {
        let (whose, wider) = match project {
            Some(project) => (
                format!(" for {}", project.display()),
                ", or pass --all for every project",
            ),
            None => (String::new(), ""),
        };
        bail!(
            "no session log found{whose}; looked in:\n{PLACES}\nname the logs' folder as PATH{wider}"
        );
    }
    // A harness's own file is no older than its last turn. A copy may be, so `under` reads them all.
    let total = logs.len();
    if let Some(since) = since {
        logs.retain(|log| time::modified(log).is_none_or(|modified| modified >= since));
    }
    Ok(Found {
        too_old: total - logs.len(),
        logs,
        problems: Vec::new(),
    })
}

const PLACES: &str =
    "~/.dsh/sessions (or $DSH_HOME/sessions), $DSH_SESSION_ROOT and the project's .sessions
~/.claude/projects (or $CLAUDE_CONFIG_DIR/projects)
~/.codex/sessions (or $CODEX_HOME/sessions)
~/.gemini/tmp (or $GEMINI_CLI_HOME/.gemini/tmp)";
