//! The go command and its companions.

use crate::evidence::summary::row::Says::{Absent, Busy, Fail, Fatal, Name, Totals};
use crate::evidence::summary::row::{
    Case, EMPTY, FAILED, Format, NOT_RUN, PASSED, Says, build, lint, row, tasks, tests,
};

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    tests("go", &[
        row("^=== RUN ", "", Says::Case(Case::Started)),
        row("^--- PASS: ", "", Says::Case(Case::Passed)).flush(),
        row("^--- SKIP: ", "", Says::Case(Case::Skipped)).flush(),
        row("^--- FAIL: ", r"--- FAIL: (?<name>\S+)", Says::Case(Case::Failed)).flush(),
        row("^--- FAIL: ", r"--- FAIL: (?<name>\S+/\S+)", Fail),
        row("^panic: test timed out after ", "", Fatal).flush(),
        row("[no test", r"(?:\?|ok)\s+(?<unit>\S+)\s.*\[no test(?: files|s to run)\]", EMPTY),
        row("^ok ", r"ok\s+(?<unit>\S+)\s+(?:[\d.]+s|\(cached\))(?:\s|$)", PASSED),
        row("^FAIL", r"FAIL\s+(?<unit>\S+)\s+(?:[\d.]+s$|\[build failed\])", FAILED),
        row("[setup failed]", r"FAIL\s+(?<unit>\S+)\s", NOT_RUN),
        row("^FAIL", "FAIL$", Fail).flush().trails().shared(),
    ]).summed(),
    tests("gotestsum", &[
        row("^=== FAIL: ", r"=== FAIL: \S+ (?<name>[A-Z]\S+)", Name).trails(),
        row("^DONE ", r"DONE \d+ runs, ", Says::Retried).trails(),
        row("^DONE ", r"DONE (?<list>\d+ tests?(?:, \d+ \w+)*) in \d", Totals),
    ]),
    lint("staticcheck", &[
        row(".go:", r"\S+\.go:\d+:\d+: .* \((?:SA|S|ST|U|QF)\d{4}\)$", Fail).flush(),
    ]),
    lint("golangci-lint", &[
        row(".go:", r"\S+\.go:\d+(?::\d+: .* \([a-z][a-z0-9_]{2,}\)|: .* \((?:gofmt|gofumpt|goimports|gci|lll|dupl)\))$", Fail).flush(),
        row("^0 issues.", r"0 issues\.$", PASSED),
        row(" issues:", r"[1-9]\d* issues:$", FAILED).flush(),
    ]),
    build("go", &[
        row(".go:", r"\S+\.go:\d+:\d+: (?:warning: |note: |can(?:not)? inline |inlining call |moved to heap|leaking param|.*(?:escapes to heap|does not escape)|Found Is)", Busy).flush(),
        row(".go:", r"(?:vet: )?\S+\.go:\d+:\d+: \S", Fail).flush(),
    ]),
    tasks("go", &[
        row("^go: ", r"go: (?:go\.mod file not found|cannot find main module|warning: .* matched no packages)", Absent),
        row("does not contain main module", "(?:go: )?pattern ", Absent),
        row("^no Go files in ", "", Absent),
        row("^flag provided but not defined: ", "", Absent).flush(),
    ]),
];
