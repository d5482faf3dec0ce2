//! One command for each operation in the catalogue: `message.post` is `plenum message post`.

mod arguments;
mod print;
mod request;

pub use arguments::commands;
use clap::ArgMatches;
use plenum_protocol::{
    Code, Problem,
    catalogue::{self, input_schema, output_schema},
};
pub use print::write_out;
use serde_json::json;

/// Runs `plenum RESOURCE VERB …`, and prints its result.
pub async fn run(resource: &str, matches: &ArgMatches) -> Result<(), Problem> {
    let (verb, matches) = matches.subcommand().ok_or_else(|| Problem::not_found("command"))?;
    let spec = catalogue::all().find(|spec| spec.name.split_once('.') == Some((resource, verb)));
    let spec = spec.ok_or_else(|| Problem::not_found("command"))?;
    if matches.get_flag("schema") {
        return write_out(&format!("{:#}\n", json!({ "input": input_schema(spec), "output": output_schema(spec) })));
    }
    let output = request::send(spec, arguments::input(spec, matches)?, matches.get_one("operation-id")).await?;
    write_out(&if matches.get_flag("json") { format!("{output}\n") } else { print::for_people(spec, &output) })
}

/// The exit code for a problem, which says what to do next.
pub fn exit_code(problem: &Problem) -> u8 {
    match problem.code {
        Code::Internal | Code::Upstream => 1,
        Code::Invalid | Code::TooLarge => 2,
        Code::Unauthenticated | Code::Forbidden => 3,
        Code::NotFound => 4,
        Code::Conflict => 5,
        Code::RateLimited | Code::Unavailable => 6,
    }
}
