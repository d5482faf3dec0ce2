//! `plenum admin`: commands that work straight on the database, whether or not a server is running.

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches, Command};
use plenum_cluster::SHARDS;
use plenum_persistence::{
    Connection,
    secret::{self, Vault},
};
use plenum_protocol::{
    Problem,
    resources::session::{Workspace, email_address},
};
use serde_json::{Value, json};

use crate::{
    settings::Settings,
    storage::{Storage, Use},
};

pub fn command() -> Command {
    let option =
        |name: &'static str, help: &'static str| Arg::new(name).long(name).value_name(name.to_uppercase()).help(help);
    let init = Command::new("init")
        .about("Make a workspace, its owner and #general, and print the owner's API token")
        .arg(option("workspace", "The workspace's name").required(true))
        .arg(option("email", "The owner's email address").required(true))
        .arg(option("name", "The owner's name. The default is the first part of the address"));
    let password_link = Command::new("password-link")
        .about("Print a one-time link with which someone can choose a new password")
        .arg(option("email", "Their email address").required(true));
    Command::new("admin")
        .about("Work straight on the database, with the server's settings")
        .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).global(true).help("Print the result as JSON"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            init,
            password_link,
            Command::new("cluster").about("Show the nodes, and the shards that each holds"),
        ])
}

pub async fn run(matches: &ArgMatches) -> Result<()> {
    let (name, matches) = matches.subcommand().context("name a command")?;
    let settings = Settings::from_environment()?;
    let base_url = settings.base_url(*settings.listen.first().context("PLENUM_LISTEN names no address")?);
    let email = || email_address(text(matches, "email").unwrap_or_default());
    // These commands seal nothing, so they need not know the server's secret.
    let storage = Storage::open(&settings, Vault::new(&secret::generate()), Use::Shared).await?;
    let outcome = async {
        let mut transaction = storage.database.begin().await?;
        let output = match name {
            "init" => init(&mut transaction, &email()?, matches, &base_url).await?,
            "cluster" => cluster(&mut transaction).await?,
            _ => password_link(&mut transaction, &email()?, &base_url).await?,
        };
        transaction.commit().await?;
        Ok::<_, Problem>(output)
    };
    let output = outcome.await;
    storage.close().await;

    let output = output?;
    Ok(plenum_cli::write_out(&if matches.get_flag("json") { format!("{output}\n") } else { for_people(&output) })?)
}

fn text<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a str> {
    matches.get_one::<String>(name).map(|text| text.trim()).filter(|text| !text.is_empty())
}

async fn init(
    transaction: &mut Connection,
    email: &str,
    matches: &ArgMatches,
    base_url: &str,
) -> Result<Value, Problem> {
    let workspace = Workspace::named(text(matches, "workspace").unwrap_or_default())?;
    let name = text(matches, "name").or(email.split('@').next()).unwrap_or(email);
    let (account, has_password) = match transaction.account(email).await? {
        Some(account) => (account.id, account.password_hash.is_some()),
        None => (transaction.create_account(email, None).await?, false),
    };
    let owner = transaction.create_workspace(&workspace, account, name).await?;
    let token = transaction.create_token(&owner, "plenum admin init").await?.token;
    let link = if has_password { None } else { Some(transaction.create_password_link(&owner).await?) };
    Ok(json!({ "token": token, "workspace": workspace.id, "password_link": link.map(|link| link_to(base_url, &link)) }))
}

async fn password_link(transaction: &mut Connection, email: &str, base_url: &str) -> Result<Value, Problem> {
    let account = transaction.account(email).await?.ok_or_else(|| Problem::not_found("account"))?;
    let member = transaction.membership(account.id, None).await?.ok_or_else(|| Problem::not_found("member"))?;
    Ok(json!({ "password_link": link_to(base_url, &transaction.create_password_link(&member).await?) }))
}

async fn cluster(transaction: &mut Connection) -> Result<Value, Problem> {
    let nodes = transaction.nodes().await?;
    Ok(json!({ "unheld": SHARDS - nodes.iter().map(|node| node.shards.len()).sum::<usize>(), "nodes": nodes }))
}

fn for_people(output: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let Some(nodes) = output["nodes"].as_array() else {
        let fields = output.as_object().into_iter().flatten().filter(|(_, value)| value.is_string());
        return fields.map(|(name, value)| format!("{name}: {}\n", text(value))).collect();
    };
    let line = |[node, address, role, shards, state]: [String; 5]| {
        format!("{node:<38}{address:<24}{role:<9}{shards:>6}  {state}\n")
    };
    let row = |node: &Value| {
        let state = if node["draining"] == true {
            "draining".into()
        } else {
            format!("serving since {:.19}Z", text(&node["started_at"]))
        };
        let shards = node["shards"].as_array().map_or(0, Vec::len).to_string();
        line([text(&node["incarnation"]), text(&node["address"]), text(&node["role"]), shards, state])
    };
    let head = line(["NODE", "ADDRESS", "ROLE", "SHARDS", "STATE"].map(String::from));
    format!(
        "{head}{}\n{} of {SHARDS} shards have no holder.\n",
        nodes.iter().map(row).collect::<String>(),
        output["unheld"]
    )
}

fn link_to(base_url: &str, token: &str) -> String {
    format!("{base_url}/password#{token}")
}
