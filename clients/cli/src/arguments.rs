//! From the catalogue to command lines, and from a command line to an operation's input.

use std::{fs, io::Read, path::Path};

use clap::{Arg, ArgAction, ArgMatches, Command, builder::PossibleValuesParser};
use plenum_protocol::{
    Code, Problem,
    catalogue::{self, Field, Method, Spec, fields},
};
use serde_json::{Map, Value};

const STANDARD_INPUT: &str = "-";

/// One command for each resource, with its operations beneath it.
pub fn commands() -> Vec<Command> {
    let specs: Vec<(&str, &str, &Spec)> =
        catalogue::all().filter_map(|spec| spec.name.split_once('.').map(|it| (it.0, it.1, spec))).collect();
    let resource = |specs: &[(&'static str, &'static str, &Spec)]| {
        let verbs = specs.iter().map(|(_, verb, _)| *verb).collect::<Vec<_>>().join(", ");
        let operations = specs.iter().map(|(_, verb, spec)| command(verb, spec));
        Command::new(specs[0].0)
            .about(verbs)
            .subcommand_required(true)
            .arg_required_else_help(true)
            .subcommands(operations)
    };
    specs.chunk_by(|a, b| a.0 == b.0).map(resource).collect()
}

fn command(verb: &'static str, spec: &Spec) -> Command {
    let positional: Vec<&str> =
        spec.path_fields().chain(spec.arguments.iter().copied()).chain(spec.file.map(|it| it.0)).collect();
    let argument = |field: Field| {
        let mut argument = Arg::new(field.name.clone())
            .value_name(field.name.to_uppercase())
            .help(field.help)
            .allow_hyphen_values(true);
        if field.required {
            argument = argument.required_unless_present("schema");
        }
        if !field.choices.is_empty() {
            argument = argument.value_parser(PossibleValuesParser::new(field.choices));
        }
        if spec.file.is_some_and(|(content, _)| content == field.name) {
            argument = argument.value_name("FILE");
        }
        match positional.iter().position(|name| *name == field.name) {
            Some(index) => argument.index(index + 1),
            None => argument.long(field.name.replace('_', "-")),
        }
    };
    let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue).help(help);
    let retry = "Give the same id again to retry, and the operation takes effect once";
    Command::new(verb)
        .about(spec.help)
        .after_help("A value of - is read from standard input. PLENUM_URL names the server, and PLENUM_TOKEN is your API token.")
        .args(fields(spec).into_iter().map(argument))
        .arg(flag("json", "Print the result as JSON"))
        .arg(flag("schema", "Print the JSON Schema of the input and the result, and do nothing"))
        .arg(Arg::new("operation-id").long("operation-id").value_name("ID").help(retry).hide(spec.method == Method::Get))
}

pub fn input(spec: &Spec, matches: &ArgMatches) -> Result<Map<String, Value>, Problem> {
    let mut input = Map::new();
    for field in fields(spec) {
        let Some(given) = matches.get_one::<String>(&field.name) else { continue };
        let text = match spec.file.filter(|(content, _)| *content == field.name) {
            Some(_) if given == STANDARD_INPUT => read(given)?,
            Some((_, name)) => {
                input.insert(name.into(), Path::new(given).file_name().map(|name| name.to_string_lossy()).into());
                read(given)?
            }
            None if given == STANDARD_INPUT => read(given)?.trim_end_matches(['\r', '\n']).into(),
            None => given.clone(),
        };
        input.insert(field.name.clone(), field.value_of(text));
    }
    Ok(input)
}

fn read(path: &str) -> Result<String, Problem> {
    let mut piped = Vec::new();
    let (name, bytes) = match path {
        STANDARD_INPUT => ("standard input", std::io::stdin().read_to_end(&mut piped).map(|_| piped)),
        _ => (path, fs::read(path)),
    };
    let bytes = bytes.map_err(|error| Code::Invalid.because(format!("Cannot read {name}: {error}.")))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(Code::Invalid.because(format!("{name} is not UTF-8 text. Save it as UTF-8, and try again."))),
    }
}
