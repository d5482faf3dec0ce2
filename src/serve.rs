//! `plenum serve`: wiring the server together, and taking it apart again.

use std::{
    io::{self, Write},
    net::TcpListener,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use clap::{Arg, Command};
use plenum_cluster::{Cluster, Role};
use plenum_gateway::{Gateway, Server};
use plenum_persistence::{Database, secret::Vault};
use plenum_providers::{guard::Guard, model::Models};
use plenum_runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    settings::{self, Settings},
    storage::{self, Storage, Use},
    telemetry,
};

pub fn command() -> Command {
    let help = "A gateway serves clients and holds no actors. An actors node does the opposite. Either needs REDIS_URL";
    let role = Arg::new("role").long("role").value_parser(ROLES.map(Role::as_str)).default_value("all").help(help);
    Command::new("serve").about("Run the server").arg(role).after_help(settings::help())
}

const ROLES: [Role; 3] = [Role::All, Role::Gateway, Role::Actors];

pub async fn run(role: Option<&String>) -> Result<()> {
    let settings = Settings::from_environment()?;
    let role = ROLES.into_iter().find(|known| role.is_some_and(|role| role == known.as_str())).unwrap_or(Role::All);
    if settings.redis.is_none() && role != Role::All {
        bail!("--role {} needs REDIS_URL, through which it reaches the other nodes", role.as_str());
    } else if settings.redis.is_some() && (settings.database.is_none() || settings.secret.is_none()) {
        bail!(
            "REDIS_URL makes this one node of several, so it also needs the DATABASE_URL and PLENUM_SECRET that they share"
        );
    }
    let _telemetry = telemetry::start(&settings)?;

    let listener = Server::bind(&settings.listen)
        .with_context(|| format!("cannot listen on {:?} (PLENUM_LISTEN)", settings.listen))?;
    let secret = storage::secret(&settings)?;
    let storage = Storage::open(&settings, Vault::new(&secret), Use::Alone).await?;
    let outcome = serve(&settings, role, listener, &storage.database, &secret).await;
    storage.close().await;
    outcome
}

async fn serve(
    settings: &Settings,
    role: Role,
    listener: TcpListener,
    database: &Database,
    secret: &str,
) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let models = Models { guard: Guard::new(settings.allowed_hosts.clone()), silence: settings.model_timeout };
    let cluster = Cluster::new(database.clone(), settings.redis.clone(), role, listener.local_addr()?.to_string());
    let runtime = Runtime::new(database.clone(), cluster.clone(), models, settings.is_personal());
    let gateway = Gateway::new(
        database.clone(),
        cluster.clone(),
        runtime.clone(),
        secret,
        settings.origins.clone(),
        plenum_web::FILES,
    )?;

    let greeting = greeting(database, &settings.base_url(listener.local_addr()?)).await?;
    cluster.join(runtime.clone()).await?;
    let server = Server::start(gateway.clone(), listener)?;
    runtime.start(gateway);
    tracing::info!(role = role.as_str(), "serving");
    let _ = io::stdout().write_all(greeting.as_bytes());
    actix::spawn(tidy(database.clone()));
    // In a task of its own, since this one is polled whenever the main thread wakes.
    let was_replaced = actix::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => false,
            _ = interrupt.recv() => false,
            () = cluster.replaced() => true,
        }
    })
    .await?;
    server.stop().await;
    if was_replaced {
        bail!("another Plenum has started on this database, and has taken over from this one");
    }
    Ok(())
}

async fn greeting(database: &Database, base_url: &str) -> Result<String> {
    let mut connection = database.connect().await?;
    let mut greeting = format!("Plenum is at {base_url}\n");
    if !connection.has_accounts().await? {
        let token = connection.create_setup_link().await?;
        greeting += &format!(
            "\nOpen this one-time link to make your account and workspace:\n\n    {base_url}/setup#{token}\n\n"
        );
    }
    Ok(greeting)
}

async fn tidy(database: Database) {
    loop {
        tokio::time::sleep(Duration::from_secs(600)).await;
        let _ = database.delete_expired().await;
    }
}
