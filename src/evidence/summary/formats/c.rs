//! Compilers, build systems and test frameworks for C and C++.

use crate::evidence::summary::row::Says::{Begin, Extra, Fail, Failures, Pass, Size, Totals};
use crate::evidence::summary::row::{EMPTY, FAILED, Format, NOT_RUN, PASSED, build, row, tests};

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    build("gcc", &[
        row(" error: ", r"\S+\.(?:c|cc|cpp|cxx|cu|h|hh|hpp|hxx|m|mm|S):\d+(?::\d+)?: (?:fatal )?error: ", Fail).flush(),
        row(" error: ", r"(?:\S*[/-])?(?:gcc|g\+\+|cc|c\+\+|cc1|cc1plus|clang|clang\+\+|collect2|ld|ld\.lld)(?:-\d+)?(?:\.exe)?: (?:fatal )?error: ", Fail).flush(),
        row(": undefined reference to ", r"\S+(?: \S+)?: undefined reference to ", Fail).flush(),
        row(" generated.", r"(?:\d+ warnings? and )?\d+ errors? generated\.$", Fail),
    ]),
    build("msvc", &[
        row("error C", r"\S.*\(\d+(?:,\d+)?\) ?: (?:fatal )?error C\d{4}: ", Fail),
        row("error LNK", r"\S.* : (?:fatal )?error LNK\d{4}: ", Fail),
    ]),
    build("ninja", &[
        row("^ninja: build stopped: ", "", FAILED),
        row("^ninja: no work to do", "", PASSED),
        row("^ninja: error: ", "ninja: error: (?:loading|unknown target)", NOT_RUN),
        row("^ninja: error: ", "", FAILED),
    ]),
    build("cmake", &[
        row("^CMake Error", "", Fail).flush(),
        row("^-- Configuring incomplete, errors occurred", "", FAILED),
        row("^[100%] Built target ", "", Pass),
    ]),
    tests("ctest", &[
        row("^Test project ", "", Begin).flush(),
        row(" Test ", r"\d+/\d+ Test +#\d+: (?<name>\S+) \.* *\*\*\*(?:Failed|Exception|Timeout)", Fail),
        row(" Test ", r"\d+/\d+ Test +#\d+: .* Passed ", Pass),
        row("% tests passed", r"\d+% tests passed(?:, (?<failed>\d+) tests? failed)? out of (?<total>\d+)", Totals),
        row(" - ", r"\d+ - (?<name>\S+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted|Not Run)\)", Fail).within().trails(),
        row("^The following tests FAILED:", "", Fail).trails(),
        row("^Errors while running CTest", "", Fail).trails(),
        row("^No tests were found!!!", "", EMPTY),
    ]),
    tests("gtest", &[
        row("^[==========] Running ", "", Begin),
        row("^[       OK ] ", "", Pass),
        row("^[  PASSED  ] ", r"\[  PASSED  \] (?<passed>\d+) tests?", Totals),
        row("^[  SKIPPED ] ", r"\[  SKIPPED \] (?<skipped>\d+) tests?,", Extra).trails(),
        row("^[  FAILED  ] ", r"\[  FAILED  \] (?<failed>\d+) tests?,", Failures).trails(),
        row("^[  FAILED  ] ", r"\[  FAILED  \] (?<name>[^\s,]+)", Fail).trails(),
        row(" FAILED TEST", r"[1-9]\d* FAILED TESTS?$", Fail).trails(),
    ]),
    tests("catch2", &[
        row("^All tests passed (", r"All tests passed \(\d+ assertions? in (?<passed>\d+) test cases?\)", Totals),
        row("test cases: ", r"(?:\[doctest\] )?test cases: +\d+ \|(?<list>.*?)(?:\| +\d+ failed as expected)?$", Totals),
        row("^No tests ran", "No tests ran$", EMPTY),
    ]),
    tests("meson", &[
        row("^Ok: ", r"Ok: {2,}(?<passed>\d+)$", Size),
        row("^Fail: ", r"Fail: {2,}(?<failed>\d+)$", Failures),
        row("^Unexpected Pass: ", r"Unexpected Pass: +(?<failed>\d+)$", Extra).within().trails(),
        row("^Skipped: ", r"Skipped: +(?<skipped>\d+)$", Extra).within().trails(),
        row("^Timeout: ", r"Timeout: +(?<failed>\d+)$", Extra).within().trails(),
        row("^No tests defined.", "", EMPTY),
    ]),
];
