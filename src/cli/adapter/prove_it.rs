//! `dsh-gate adapter prove-it`.

use crate::cli::Status;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: &Args) -> anyhow::Result<Status> {
    anyhow::bail!("this adapter is not built yet")
}
