//! The data folder: who may enter which part, the lock on it, and the secret kept in it.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError},
    io::{ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, chown},
    path::{Path, PathBuf},
};

use nix::unistd::{Uid, User};

use super::{Context, Error, Result};
use crate::secret;

/// macOS allows 104 bytes for a socket's path with its NUL, and Linux 108.
const LONGEST_SOCKET_PATH: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

/// Held for as long as this process runs the folder's Postgres. The system lets go of it if the process is killed.
pub(super) struct Lock {
    _file: File,
}

/// Who Postgres runs as when Plenum is root, which Postgres refuses to be.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub user: u32,
    pub group: u32,
}

impl DataFolder {
    /// Makes the folder if it is not there.
    pub fn open(path: &Path) -> Result<Self> {
        let made = DirBuilder::new().recursive(true).mode(0o711).create(path).and_then(|()| path.canonicalize());
        made.map(Self).context(format_args!("cannot use {} as the data folder (PLENUM_DATA)", path.display()))
    }

    /// Where root keeps its data, since the user that Postgres runs as cannot enter root's home.
    pub fn of_root() -> Option<PathBuf> {
        Uid::effective().is_root().then(|| "/var/lib/plenum".into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn database(&self) -> PathBuf {
        self.0.join("postgres")
    }

    pub(super) fn sockets(&self) -> PathBuf {
        self.0.join("run")
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.sockets().join(".s.PGSQL.5432")
    }

    fn private_file(&self, name: &str, options: &mut OpenOptions) -> Result<File> {
        let path = self.0.join(name);
        options
            .create(true)
            .mode(0o600)
            .open(&path)
            .context(format_args!("cannot write {} (PLENUM_DATA)", path.display()))
    }

    pub(super) fn open_log(&self) -> Result<File> {
        self.private_file("postgres.log", OpenOptions::new().append(true))
    }

    pub(super) fn log_tail(&self) -> String {
        let log = fs::read(self.0.join("postgres.log")).unwrap_or_default();
        String::from_utf8_lossy(&log[log.len().saturating_sub(800)..]).into()
    }

    pub(super) fn lock(&self) -> Result<Option<Lock>> {
        let file = self.private_file("lock", OpenOptions::new().write(true))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.map(|()| Some(Lock { _file: file })).context("cannot lock the data folder (PLENUM_DATA)"),
        }
    }

    /// Makes the folder ready for Postgres, and returns who that must run as.
    pub(super) fn prepare(&self) -> Result<Option<Owner>> {
        if self.socket().as_os_str().len() > LONGEST_SOCKET_PATH {
            return Err(Error(format!(
                "{} is too long a path for a socket. Set PLENUM_DATA to a shorter one",
                self.0.display()
            )));
        }
        let owner = Uid::effective().is_root().then(|| self.owner()).transpose()?;
        if let Some(Owner { user, .. }) = owner {
            let mode = fs::metadata(&self.0).context("cannot read the data folder")?.mode();
            fs::set_permissions(&self.0, Permissions::from_mode(mode | 0o001))
                .context("cannot open the data folder to Postgres")?;
            let is_closed =
                |folder: &&Path| fs::metadata(folder).is_ok_and(|it| it.uid() != user && it.mode() & 0o001 == 0);
            if let Some(closed) = self.0.ancestors().find(is_closed) {
                return Err(Error(format!(
                    "Postgres cannot run as root, and other users cannot enter {}. Set PLENUM_DATA to a folder outside it",
                    closed.display()
                )));
            }
        }
        self.private_folder("run", owner, false)?;
        Ok(owner)
    }

    /// Whoever owns the database already, or else `nobody`.
    fn owner(&self) -> Result<Owner> {
        if let Some(existing) = fs::metadata(self.database()).ok().filter(|it| it.uid() != 0) {
            return Ok(Owner { user: existing.uid(), group: existing.gid() });
        }
        let nobody = User::from_name("nobody").context("cannot look up the user `nobody`")?;
        let nobody =
            nobody.ok_or_else(|| Error("Postgres cannot run as root, and there is no user `nobody`".into()))?;
        Ok(Owner { user: nobody.uid.as_raw(), group: nobody.gid.as_raw() })
    }

    pub(super) fn private_folder(&self, name: &str, owner: Option<Owner>, emptied: bool) -> Result<PathBuf> {
        let path = self.0.join(name);
        let make = || {
            if emptied && path.exists() {
                fs::remove_dir_all(&path)?;
            }
            fs::create_dir_all(&path)?;
            fs::set_permissions(&path, Permissions::from_mode(0o700))?;
            chown(&path, owner.map(|it| it.user), owner.map(|it| it.group))
        };
        make().context(format_args!("cannot make {}", path.display()))?;
        Ok(path)
    }

    /// The secret kept here, which is made on first use.
    pub fn secret(&self) -> Result<String> {
        let path = self.0.join("secret");
        if !path.exists() {
            // Linked into place whole, so that neither a crash nor a second process leaves half of one.
            let draft = format!("secret.{}", std::process::id());
            let mut file = self.private_file(&draft, OpenOptions::new().write(true).truncate(true))?;
            let mut keep = || {
                writeln!(file, "{}", secret::generate())?;
                file.sync_all()?;
                let linked = fs::hard_link(self.0.join(&draft), &path);
                fs::remove_file(self.0.join(&draft))?;
                linked.or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })?;
                File::open(&self.0)?.sync_all()
            };
            keep().context(format_args!("cannot write {}", path.display()))?;
        }
        Ok(fs::read_to_string(&path).context(format_args!("cannot read {}", path.display()))?.trim().into())
    }
}
