//! The line shapes of each tool, one file for each ecosystem. Of two rows that fit a line, the
//! earlier wins. `tests/runners/README.md` says which formats were recorded from the real tool.

mod c;
mod dotnet;
mod go;
mod java;
mod javascript_checks;
mod javascript_tests;
mod others;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod task_runners;

use super::row::Format;

pub(super) static ECOSYSTEMS: &[&[Format]] = &[
    python::FORMATS,
    rust::FORMATS,
    go::FORMATS,
    javascript_checks::FORMATS,
    javascript_tests::FORMATS,
    java::FORMATS,
    dotnet::FORMATS,
    ruby::FORMATS,
    php::FORMATS,
    c::FORMATS,
    others::FORMATS,
    task_runners::FORMATS,
    shell::FORMATS,
];
