//! Ruby's test runners and its linter.

use crate::evidence::summary::row::Says::{Begin, Fail, Name, Totals};
use crate::evidence::summary::row::{FAILED, Format, PASSED, lint, row, tests};

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    tests("rspec", &[
        row(" example", r"(?<list>\d+ examples?, \d+ failures?(?:, \d+ pending)?)$", Totals),
        row(" occurred outside of examples", r"\d+ examples?, \d+ failures?", FAILED),
        row("^rspec ", r"rspec '?\./\S+ # (?<name>.+)", Fail).trails(),
        row("^An error occurred while loading ", "", Fail),
    ]),
    tests("minitest", &[
        row("^Run options: ", "Run options: .*--seed ", Begin),
        row("#test_", r"(?<name>[\w:]+#test_.*?)(?: \[.*\])?:$", Name).within(),
        row(" assertions, ", r"(?<list>\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors.*)", Totals),
    ]),
    lint("rubocop", &[
        row(" inspected, no offenses", r"\d+ files? inspected", PASSED),
        // Whether anything is left after corrections takes a comparison, so the exit code decides.
        row(" inspected, ", r"\d+ files? inspected, \d+ offenses? detected(?:, \d+ offenses? auto-?correctable)?$", FAILED),
    ]),
];
