//! Finding logs below a folder. The harnesses' homes are tested through the binary.

use serde_json::json;

use super::{dsh, jsonl};
use crate::log::locate::logs_under;

#[test]
fn only_current_root_logs_are_listed() {
    let root = jsonl(&[dsh::header()]);
    let child =
        jsonl(&[json!({"type": "session", "version": 4, "createdAt": 0, "origin": "subagent"})]);
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("a/session.jsonl", root.as_str()),
        ("a/session.v10.jsonl", &root),
        ("a/session.v4.jsonl", &root),
        ("b/session.v4.jsonl", &child),
        ("c/subagents/agent-1.jsonl", &root),
        ("c/broken.jsonl", "no log"),
        ("c/package.json", "{}"),
    ] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let expected = ["a/session.v10.jsonl", "c/broken.jsonl"].map(|name| folder.path().join(name));
    assert_eq!(logs_under(folder.path()).logs, expected);
}
