//! Cargo, rustc, rustfmt and nextest.

use crate::evidence::summary::row::Says::{Absent, Begin, Fail, Pass, Totals};
use crate::evidence::summary::row::{
    EMPTY, FAILED, Format, PASSED, build, lint, row, tasks, tests,
};

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    tests("cargo", &[
        row("^running ", r"running \d+ tests?$", Begin).flush(),
        row(" ... FAILED", r"test (?<name>.+) \.\.\. FAILED$", Fail).flush(),
        row(" ... ok", "test ", Pass).flush().repeats(),
        row("^---- ", r"---- (?<name>.+) stdout ----$", Fail).flush(),
        row("^test result: ", r"test result: (?:ok|FAILED)\. (?<list>\d+ passed; \d+ failed[^.]*)", Totals).flush(),
        row("^error: test failed, to rerun", "", Fail).trails(),
        row("^error: doctest failed, to rerun", "", Fail).trails(),
        row("^error: ", r"error: \d+ targets? failed", Fail).trails(),
    ]).summed(),
    tests("nextest", &[
        row("^Starting ", r"Starting \d+ tests? across \d+ binar", Begin),
        row("^PASS [", "", Pass),
        row("^FAIL [", r"FAIL \[ *[\d.]+s\] (?:\([ \d/─]+\) )?\S+ (?<name>\S+)", Fail).trails(),
        row("^Summary [", r"Summary \[.*?\] [\d/]+ tests? run: (?<list>.*)", Totals),
        row("^error: test run failed", "", Fail).trails(),
        row("^error: no tests to run", "", EMPTY).trails(),
    ]),
    build("cargo", &[
        row("^error[E", r"error\[E\d+\]", Fail).flush(),
        row("^--> ", r"--> \S+\.rs:\d", Fail).below("error"),
        row(": error", r"\S+\.rs:\d+:\d+: error", Fail).flush(),
        row("^error: could not compile ", "", FAILED).trails(),
        row("^error: could not document ", "", FAILED).trails(),
        row("^error: aborting due to ", "", FAILED).trails(),
        row("^error: linking with ", "", Fail),
        row("^error: failed to ", "error: failed to (?:run custom build command|parse manifest|load manifest|select a version)", FAILED),
        row("^Finished ", r"Finished .* target\(s\) in ", PASSED),
    ]),
    lint("rustfmt", &[
        row("^Diff in ", r"Diff in .+\.rs(?::| at line )\d+", Fail).flush(),
    ]),
    tasks("cargo", &[
        row("^error: could not find `Cargo.toml`", "", Absent),
        row("^error: no ", "error: no (?:such (?:sub)?command|(?:test|bin|example|bench) target named|library targets found)", Absent),
        row("^error: package ID specification ", "", Absent),
        row("^error: manifest path ", "", Absent),
        row("is not installed for the toolchain", "error: ", Absent),
    ]),
];
