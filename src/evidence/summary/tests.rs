use super::index::INDEX;
use super::*;

#[test]
fn every_row_is_indexed_and_compiles() {
    let formats = formats::ECOSYSTEMS.iter().copied().flatten();
    let rows: usize = formats.map(|format| format.rows.len()).sum();
    assert_eq!(INDEX.entries.len(), rows, "a needle is too short");
    for entry in &INDEX.entries {
        assert!(entry.regex().is_some(), "{}", entry.row.pattern);
    }
}
