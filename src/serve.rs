//! `plenum serve`: wiring the server together, and taking it apart again.

use std::{
    io::{self, Write},
    net::TcpListener,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use plenum_gateway::{Gateway, Server};
use plenum_persistence::{Database, secret::Vault};
use plenum_providers::{guard::Guard, model::Models};
use plenum_runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{
    settings::Settings,
    storage::{self, Storage, Use},
};

pub async fn run() -> Result<()> {
    let settings = Settings::from_environment()?;
    let filter =
        Targets::new().with_target("plenum", settings.log).with_default(settings.log.min(tracing::Level::ERROR.into()));
    tracing_subscriber::registry().with(tracing_subscriber::fmt::layer().with_writer(io::stderr)).with(filter).init();
    // Each client is an open file, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);

    let listener = Server::bind(&settings.listen)
        .with_context(|| format!("cannot listen on {:?} (PLENUM_LISTEN)", settings.listen))?;
    let secret = storage::secret(&settings)?;
    let storage = Storage::open(&settings, Vault::new(&secret), Use::Alone).await?;
    let outcome = serve(&settings, listener, &storage.database, &secret).await;
    storage.close().await;
    outcome
}

async fn serve(settings: &Settings, listener: TcpListener, database: &Database, secret: &str) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let models = Models { guard: Guard::new(settings.allowed_hosts.clone()), silence: settings.model_timeout };
    let runtime = Runtime::new(database.clone(), models, settings.is_personal()).await?;
    let gateway = Gateway::new(database.clone(), runtime.clone(), secret, settings.origins.clone(), plenum_web::FILES)?;
    runtime.start(gateway.clone());

    let greeting = greeting(database, &settings.base_url(listener.local_addr()?)).await?;
    let server = Server::start(gateway, listener)?;
    let _ = io::stdout().write_all(greeting.as_bytes());
    let was_replaced = tokio::select! {
        _ = terminate.recv() => false,
        _ = interrupt.recv() => false,
        () = runtime.replaced() => true,
        () = tidy(database) => false,
    };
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

async fn tidy(database: &Database) {
    loop {
        tokio::time::sleep(Duration::from_secs(600)).await;
        let _ = database.delete_expired().await;
    }
}
