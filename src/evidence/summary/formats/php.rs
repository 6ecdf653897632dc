//! PHP's test runners and static analysers.

use crate::evidence::summary::row::Says::{Begin, Fail, Name, Totals};
use crate::evidence::summary::row::{EMPTY, FAILED, Format, PASSED, build, row, tests, types};

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    tests("phpunit", &[
        row("^PHPUnit ", r"PHPUnit \d+\.\d+", Begin),
        row("::test", r"\d+\) (?<name>[\w\\]+::\w+)", Name).within(),
        row("^OK (", r"OK \((?<passed>\d+) tests?, \d+ assertions?\)", Totals),
        row("^FAILURES!", "FAILURES!$", Fail).within(),
        row("^ERRORS!", "ERRORS!$", Fail).within(),
        row("^Tests: ", r"(?<pairs>Tests: \d+, Assertions: \d+.*)\.$", Totals),
        row("^No tests executed!", "", EMPTY),
    ]),
    tests("pest", &[
        row("^Tests: ", r"Tests: +(?<list>\d+ [a-z]+(?:, \d+ [a-z]+)*)(?: \(\d+ assertions?\))?$", Totals),
    ]),
    types("phpstan", &[
        row("^[OK] No errors", "", PASSED),
        row("^[ERROR] Found ", r"\[ERROR\] Found \d+ errors?$", FAILED),
    ]),
    build("php", &[
        row("^PHP Parse error: ", "", Fail).flush(),
    ]),
];
