//! `plenum load`: a load generator that an operator can point at a deployment.
//!
//! It signs its own tokens with `PLENUM_SECRET`, and writes to documents with fresh names in the
//! workspace `plenum load`, which no real workspace can be called.

mod client;
mod join;
mod typing;

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Value, json};

use self::client::Target;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub fn command() -> Command {
    let number = |name: &'static str, default: &'static str, help: &'static str| {
        Arg::new(name)
            .long(name)
            .value_name("N")
            .value_parser(value_parser!(u32).range(1..))
            .default_value(default)
            .help(help)
    };
    let typing =
        Command::new("typing").about("People type 8 keys a second with a moving caret, and others watch").args([
            number("documents", "100", "How many documents"),
            number("people", "3", "How many people are in each"),
            number("typists", "1", "How many of those type"),
            number("seconds", "10", "How long they type"),
        ]);
    let join = Command::new("join")
        .about("Many people open one large document at the same moment")
        .args([number("people", "150", "How many people"), number("megabytes", "4", "The document's size")]);
    let url = Arg::new("url").long("url").env("PLENUM_URL").value_delimiter(',').global(true);
    Command::new("load")
        .about("Put load on a deployment, and measure it. Needs its PLENUM_SECRET")
        .arg(url.value_name("URL").help("The gateways, with commas between. People are spread over them"))
        .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).global(true).help("Print the figures as JSON"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([typing, join])
}

/// Returns the figures, ready to print. Must run where tasks need not be `Send`.
pub async fn run(matches: &ArgMatches) -> Result<String, Error> {
    let (scenario, matches) = matches.subcommand().ok_or_else(|| Error("name a scenario".into()))?;
    let secret =
        std::env::var("PLENUM_SECRET").map_err(|_| Error("set PLENUM_SECRET to the deployment's secret".into()))?;
    let target = Target::new(matches.get_many::<String>("url").into_iter().flatten(), &secret)?;
    let number = |name| matches.get_one::<u32>(name).map_or(1, |number| *number as usize);
    let figures = match scenario {
        "typing" => {
            typing::run(&target, number("documents"), number("people"), number("typists"), number("seconds")).await?
        }
        _ => join::run(&target, number("people"), number("megabytes")).await?,
    };
    let lines = figures.as_object().into_iter().flatten().map(|(name, value)| format!("{name}: {value}\n"));
    Ok(if matches.get_flag("json") { format!("{figures}\n") } else { lines.collect() })
}

/// In milliseconds.
fn spread(mut times: Vec<Duration>) -> Value {
    times.sort_unstable();
    let at = |share: f64| {
        times.get((share * times.len().saturating_sub(1) as f64) as usize).map(|time| time.as_micros() as f64 / 1000.0)
    };
    json!({ "p50": at(0.5), "p99": at(0.99), "max": at(1.0) })
}
