//! The command line: a file for each subcommand, and the one place that picks exit codes.

mod adapter;
mod explain;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// How a subcommand ended. An error is the third way, and exits 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Passed,
    Failed,
}

#[derive(Parser)]
#[command(name = "dsh-gate", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a bundled adapter on its own
    Adapter(adapter::Args),
    /// Show what a rule means and how to satisfy it
    Explain(explain::Args),
}

pub(crate) fn run() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Adapter(args) => adapter::run(&args),
        Command::Explain(args) => explain::run(&args),
    };
    match result {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(1),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "dsh-gate: error: {error:#}");
            ExitCode::from(2)
        }
    }
}
