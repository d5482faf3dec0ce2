//! The `plenum` command: its settings, its wiring and its subcommands.

mod admin;
mod serve;
mod settings;
mod storage;
mod telemetry;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, Command};
use plenum_protocol::{Problem, catalogue};

fn command() -> Command {
    Command::new("plenum")
        .version(env!("CARGO_PKG_VERSION"))
        .about("A workspace where people and AI agents share channels and edit documents live")
        .after_help("With no command, it serves. The other commands call a server: set PLENUM_URL and PLENUM_TOKEN.")
        .subcommand(serve::command())
        .subcommand(admin::command())
        .subcommand(plenum_load::command())
        .subcommand(Command::new("openapi").about("Print the API's OpenAPI document"))
        .subcommands(plenum_cli::commands())
}

async fn run(matches: &ArgMatches) -> Result<()> {
    match matches.subcommand() {
        None => serve::run(None).await,
        Some(("serve", matches)) => serve::run(matches.get_one("role")).await,
        Some(("load", matches)) => Ok(plenum_cli::write_out(&plenum_load::run(matches).await?)?),
        Some(("admin", matches)) => admin::run(matches).await,
        Some(("openapi", _)) => Ok(plenum_cli::write_out(&format!("{:#}\n", catalogue::openapi()))?),
        Some((resource, matches)) => Ok(plenum_cli::run(resource, matches).await?),
    }
}

fn main() -> ExitCode {
    let matches = command().get_matches();
    // Each client is an open file, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let Err(error) = actix::System::with_tokio_rt(plenum_cluster::live_runtime).block_on(run(&matches)) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("plenum: {error:#}");
    error.downcast_ref::<Problem>().map_or(1, plenum_cli::exit_code).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_well_formed() {
        super::command().debug_assert();
    }
}
