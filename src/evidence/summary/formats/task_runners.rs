//! Programs that run other checks and report how those ended.

use crate::evidence::summary::row::Says::{Absent, Busy, Fail, Pass, Suites};
use crate::evidence::summary::row::{EMPTY, FAILED, Format, NOT_RUN, PASSED, Says, row, tasks};

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    tasks("make", &[
        row(": *** No ", r"\S*make(?:\[\d+\])?: \*\*\* No (?:rule to make target|targets)", NOT_RUN),
        row(": *** [", r"\S*make(?:\[\d+\])?: \*\*\* \[.*\] Error 127$", Absent),
        row(": *** [", r"\S*make(?:\[\d+\])?: \*\*\* \[.*\] (?:Error \d+$|Segmentation|Abort)", Fail),
    ]),
    tasks("just", &[
        row("ecipe `", r"error: [Rr]ecipe `.*` failed .*exit code 127$", NOT_RUN),
        row("ecipe `", r"error: [Rr]ecipe `.*` failed ", FAILED),
        row("ustfile ", "error: (?:[Jj]ustfile does not contain|[Nn]o justfile found)", NOT_RUN),
    ]),
    tasks("task", &[
        row("^task: Failed to run task ", "", FAILED),
        row("^task: ", r#"task: (?:Task ".*" does not exist|No Taskfile found)"#, NOT_RUN),
    ]),
    tasks("mise", &[
        row("ERROR task failed", r"(?:\[.*\] |mise )?ERROR task failed", FAILED),
        row("^mise ERROR no task", "", NOT_RUN),
    ]),
    tasks("npm", &[
        row("^npm ", "npm (?:error|ERR!) (?:[Mm]issing script|could not determine executable|enoent Could not read package.json|code 127$)", Absent),
        row("^npm ", "npm (?:error|ERR!) (?:Lifecycle script .* failed|code ELIFECYCLE|Test failed)", Fail),
        row("^Error: no test specified", "", Absent),
    ]),
    tasks("pnpm", &[
        row("ERR_PNPM_", r#"(?:\[|Error: )?ERR_PNPM_(?:NO_SCRIPT|NO_IMPORTER_MANIFEST|NO_PKG_MANIFEST|RECURSIVE_RUN_NO_SCRIPT|\w+\W+Command ".*" not found)"#, Absent),
        row("ERR_PNPM_RECURSIVE_", r"(?:\[|Error: )?ERR_PNPM_RECURSIVE_(?:RUN_FIRST_|EXEC_FIRST_)?FAIL", Fail),
        row("ELIFECYCLE", r"\[?ELIFECYCLE\W+(?:Test failed|Command failed with exit code (?:[1-9]|\d\d)\.)", Fail),
        row("^No projects matched the filters", "", Absent),
    ]),
    tasks("yarn", &[
        row("^error Command ", r#"error Command (?:".*" not found|failed with exit code 127)"#, NOT_RUN),
        row("^error Command failed with exit code ", "", FAILED),
        row("^Usage Error: Couldn't find a script named", "", NOT_RUN),
    ]),
    tasks("bun", &[
        row("^error: script \"", r#"error: script ".*" exited with code 127$"#, Absent),
        row("^error: script \"", r#"error: script ".*" exited with code "#, Fail),
        row("^Exited with code ", r"Exited with code [1-9]\d?$", Fail),
        row("^error: Script not found ", "", Absent),
    ]),
    tasks("turbo", &[
        row("^Tasks: ", r"Tasks: +0 successful, 0 total", EMPTY),
        row("^Tasks: ", r"Tasks: +(?<passed>\d+) successful, (?<total>\d+) total", Suites),
        row("^Failed: ", r"Failed: +\S+#\S", FAILED).trails(),
        row("run failed: command ", r"ERROR +run failed: command ", FAILED).trails(),
        row("Could not find task ", r"(?:\S+ +){1,2}Could not find task `", NOT_RUN),
    ]),
    tasks("nx", &[
        row("Successfully ran target", r"(?:> +)?NX +Successfully ran target", PASSED),
        row("NX  ", r"(?:> +)?NX +(?:Running targets? .* failed$|Ran targets? .*\bfailed)", FAILED),
        row("^Failed tasks:", "Failed tasks:$", FAILED).trails(),
        row("NX  ", r"(?:> +)?NX +No tasks were run", EMPTY),
        row("NX  ", r"(?:> +)?NX +Cannot find (?:project|configuration for task)", NOT_RUN),
    ]),
    tasks("pre-commit", &[
        row("..Passed", r"\w.*\.\.Passed$", Pass),
        row("..Failed", r"\w.*\.\.Failed$", Busy),
        row("^- exit code: ", "- exit code: [1-9]", Fail).within(),
        row("^- files were modified by this hook", "", Says::Fixed).within(),
    ]),
];
