//! Opening the database: the one in `DATABASE_URL`, or else Plenum's own.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use directories::ProjectDirs;
use plenum_persistence::{
    Database, Error,
    embedded::{DataFolder, Embedded},
    secret::Vault,
};
use tokio::time::{Instant, sleep};

use crate::settings::{self, Settings};

/// How long to wait for a Postgres that is starting, or for another Plenum to let go of the data folder.
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);

pub struct Storage {
    pub database: Database,
    embedded: Option<Embedded>,
}

/// Whether the embedded Postgres of a Plenum that is already running will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Alone,
    Shared,
}

pub fn data_folder(settings: &Settings) -> Result<DataFolder> {
    let platforms = || Some(ProjectDirs::from("", "", "plenum")?.data_dir().into());
    let path = settings.data.clone().or_else(DataFolder::of_root).or_else(platforms);
    Ok(DataFolder::open(&path.context("this user has no home folder. Set PLENUM_DATA")?)?)
}

/// `PLENUM_SECRET`, or else the one in the data folder.
pub fn secret(settings: &Settings) -> Result<String> {
    if let Some(secret) = &settings.secret {
        return Ok(secret.clone());
    }
    let folder = data_folder(settings).context("PLENUM_SECRET is not set, and there is nowhere to keep one")?;
    settings::secret(&folder.secret()?)
        .map_err(|why| anyhow!("the secret in {} is not valid: {why}", folder.path().display()))
}

impl Storage {
    /// Also brings the schema up to date.
    pub async fn open(settings: &Settings, vault: Vault, usage: Use) -> Result<Self> {
        let (address, embedded) = match &settings.database {
            Some(address) => (address.clone(), None),
            None => {
                let folder = data_folder(settings)?;
                (folder.address(), start_embedded(settings, &folder, usage).await?)
            }
        };
        let storage = Self { database: Database::new(address, vault)?, embedded };
        let deadline = Instant::now() + PATIENCE;
        loop {
            match storage.database.migrate().await {
                Ok(()) => return Ok(storage),
                Err(Error::Unavailable(_)) if Instant::now() < deadline => sleep(POLL).await,
                Err(error) => {
                    storage.close().await;
                    let which =
                        if settings.database.is_some() { "DATABASE_URL" } else { "the data folder (PLENUM_DATA)" };
                    bail!("cannot use the database in {which}: {error}");
                }
            }
        }
    }

    pub async fn close(self) {
        if let Some(embedded) = self.embedded {
            embedded.stop().await;
        }
    }
}

async fn start_embedded(settings: &Settings, folder: &DataFolder, usage: Use) -> Result<Option<Embedded>> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match Embedded::start(folder, settings.postgres_archive.as_deref()).await? {
            None if usage == Use::Alone && Instant::now() < deadline => sleep(POLL).await,
            None if usage == Use::Alone => {
                bail!(
                    "another Plenum is already using {}. Stop it, or set PLENUM_DATA to another folder",
                    folder.path().display()
                )
            }
            embedded => return Ok(embedded),
        }
    }
}
