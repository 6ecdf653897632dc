//! The command line: a file for each subcommand, and the one place that picks exit codes.

mod adapter;
mod adapters;
mod explain;
mod init;
mod judge;
mod output;
mod scope;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::host::{self, Interrupted};
use crate::text::safe_lines;
use judge::Mode;

/// How a subcommand ended. An error is the third way, and exits 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Passed,
    Failed,
}

#[derive(Parser)]
#[command(name = "dsh-gate", version, about, max_term_width = 100)]
#[command(after_help = "Exit codes:
  0  the turn may close
  1  it may not
  2  a usage error: a bad flag, log, policy or git ref

Example:
  dsh-gate message --latest --format text")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge the last turn of a session log, and print the verdict as JSON
    #[command(after_help = "Example:\n  dsh-gate session --log session.v4.jsonl.zstd")]
    Session(judge::Args),
    /// The same as `session`, plus one line for the human on stderr
    #[command(after_help = "Example:\n  dsh-gate message --latest --testgate --changed")]
    Message(judge::Args),
    /// Run the policy's adapters over the project, with no log
    #[command(after_help = "Example:\n  dsh-gate check --changed origin/main --format github")]
    Check(judge::Args),
    /// Look at the project and write a gate.toml for it
    Init(init::Args),
    /// Show what each adapter would run, or why it would not
    Adapters(adapters::Args),
    /// Show what a rule means and how to satisfy it
    Explain(explain::Args),
    /// Run a bundled adapter on its own
    Adapter(adapter::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(dsh-gate completions bash)")]
    Completions { shell: clap_complete::Shell },
}

pub(crate) fn run() -> ExitCode {
    host::reset_signals();
    let result = match Cli::parse().command {
        Command::Session(args) => judge::run(&args, Mode::Session),
        Command::Message(args) => judge::run(&args, Mode::Message),
        Command::Check(args) => judge::run(&args, Mode::Check),
        Command::Init(args) => init::run(&args),
        Command::Adapters(args) => adapters::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Adapter(args) => adapter::run(&args),
        Command::Completions { shell } => completions(shell),
    };
    match result {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(1),
        Err(error) => {
            if let Some(Interrupted(signal)) = error.downcast_ref() {
                host::die_of(*signal);
            }
            let cause = safe_lines(&format!("{error:#}"), 20, 2000).replace('\n', "\n  ");
            let _ = writeln!(std::io::stderr(), "dsh-gate: error: {cause}");
            ExitCode::from(2)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "dsh-gate", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Passed)
}
