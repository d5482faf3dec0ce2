//! The server's settings, all from the environment. A bad one stops start-up, and is named.

use std::{
    env::{self, VarError},
    fmt::Display,
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use plenum_gateway::Origins;
use plenum_persistence::{Address, bus::Bus};
use plenum_protocol::DEFAULT_ADDRESS;
use plenum_providers::guard::AllowedHosts;
use tracing::level_filters::LevelFilter;

/// Each setting's name and what it is for.
const HELP: &[(&str, &str)] = &[
    ("DATABASE_URL", "The Postgres to use. Without it, Plenum runs its own"),
    ("REDIS_URL", "The Redis that nodes talk through. Without it, this is the only node"),
    ("PLENUM_REDIS_CA", "A PEM file of who signed a rediss:// server's certificate"),
    ("PLENUM_DATA", "The folder for Plenum's own Postgres, and for the secret that Plenum makes"),
    ("PLENUM_POSTGRES_ARCHIVE", "The address of a .tar.gz of Postgres, to use in place of an installed one"),
    ("PLENUM_LISTEN", "The host:port to listen on. The default is 127.0.0.1:7480"),
    ("PLENUM_PUBLIC_URL", "The address that people use, if Plenum is behind a proxy"),
    ("PLENUM_SECRET", "Signs document tokens and seals model keys. At least 32 characters"),
    ("PLENUM_ALLOW_HOSTS", "Private names, addresses and ranges that a model may be at, with commas between"),
    ("PLENUM_ALLOW_ORIGINS", "Other web apps that may open sync sockets, with commas between"),
    ("PLENUM_MODEL_TIMEOUT", "The seconds that a model may stay silent. The default is 120"),
    ("PLENUM_LOG", "error, warn, info (the default) or debug"),
    ("PLENUM_LOG_FORMAT", "text (the default) or json"),
    ("OTEL_EXPORTER_OTLP_ENDPOINT", "Where to send traces, as OTLP over HTTP"),
];

pub fn help() -> String {
    HELP.iter().fold("Settings, from the environment:".into(), |help, (name, purpose)| {
        format!("{help}\n  {name:<29}{purpose}")
    })
}

pub struct Settings {
    pub database: Option<Address>,
    pub redis: Option<Bus>,
    pub data: Option<PathBuf>,
    pub postgres_archive: Option<String>,
    pub listen: Vec<SocketAddr>,
    pub secret: Option<String>,
    pub origins: Origins,
    pub allowed_hosts: AllowedHosts,
    pub model_timeout: Duration,
    pub log: LevelFilter,
    pub json_log: bool,
    pub exports_traces: bool,
}

/// An empty setting is the same as none.
fn read<T, E: Display>(name: &str, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<Option<T>> {
    debug_assert!(HELP.iter().any(|(known, _)| *known == name), "{name} is not in the help");
    match env::var(name) {
        Err(VarError::NotUnicode(_)) => bail!("{name} is not valid: it is not UTF-8"),
        Ok(text) if !text.trim().is_empty() => {
            parse(&text).map(Some).map_err(|why| anyhow!("{name} is not valid: {why}"))
        }
        _ => Ok(None),
    }
}

fn addresses(text: &str) -> Result<Vec<SocketAddr>> {
    Ok(text
        .to_socket_addrs()
        .map_err(|error| anyhow!("`{text}` is not a host:port such as {DEFAULT_ADDRESS} ({error})"))?
        .collect())
}

pub fn secret(text: &str) -> Result<String, &'static str> {
    if text.len() < 32 {
        Err("it needs at least 32 characters. `openssl rand -hex 32` makes one")
    } else {
        Ok(text.into())
    }
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let seconds = |text: &str| {
            text.parse().ok().filter(|it| (1..=3600).contains(it)).ok_or("it must be from 1 to 3600 seconds")
        };
        let origins = |list: &str| list.split(',').filter(|it| !it.trim().is_empty()).map(Origins::parse).collect();
        let is_json =
            |text: &str| ["text", "json"].contains(&text).then_some(text == "json").ok_or("it must be text or json");
        let authority = read("PLENUM_REDIS_CA", |path| std::fs::read(path))?;
        Ok(Self {
            redis: read("REDIS_URL", |url| Bus::new(url, authority))?,
            json_log: read("PLENUM_LOG_FORMAT", is_json)?.unwrap_or(false),
            exports_traces: read("OTEL_EXPORTER_OTLP_ENDPOINT", url::Url::parse)?.is_some(),
            database: read("DATABASE_URL", str::parse)?,
            data: read("PLENUM_DATA", str::parse)?,
            postgres_archive: read("PLENUM_POSTGRES_ARCHIVE", |text| url::Url::parse(text).map(String::from))?,
            listen: read("PLENUM_LISTEN", addresses)?.map_or_else(|| addresses(DEFAULT_ADDRESS), Ok)?,
            secret: read("PLENUM_SECRET", secret)?,
            origins: Origins {
                public: read("PLENUM_PUBLIC_URL", Origins::parse)?,
                others: read("PLENUM_ALLOW_ORIGINS", origins)?.unwrap_or_default(),
            },
            allowed_hosts: read("PLENUM_ALLOW_HOSTS", str::parse)?.unwrap_or_default(),
            model_timeout: Duration::from_secs(read("PLENUM_MODEL_TIMEOUT", seconds)?.unwrap_or(120)),
            log: read("PLENUM_LOG", str::parse)?.unwrap_or(LevelFilter::INFO),
        })
    }

    /// Whether this is one person's own machine: its own Postgres, and no way in from another.
    pub fn is_personal(&self) -> bool {
        self.database.is_none()
            && self.origins.public.is_none()
            && self.listen.iter().all(|address| address.ip().is_loopback())
    }

    /// What links begin with, for a server that listens at `address`.
    pub fn base_url(&self, address: SocketAddr) -> String {
        let direct = if address.ip().is_unspecified() {
            format!("http://localhost:{}", address.port())
        } else {
            format!("http://{address}")
        };
        self.origins.public.clone().unwrap_or(direct)
    }
}
