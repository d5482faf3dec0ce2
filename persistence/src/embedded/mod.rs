//! Plenum's own Postgres, for when no `DATABASE_URL` is set: a child process with fsync on, which
//! listens only on a socket in a private folder.
//!
//! The data folder holds `postgres/` (the database), `run/` (the socket), `postgres.log`, `lock`,
//! `secret`, and `programs/` if Postgres had to be downloaded.

mod download;
mod folder;
mod programs;

use std::{fs, path::PathBuf, process::Stdio, time::Duration};

pub use folder::DataFolder;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::{
    process::{Child, Command},
    sync::oneshot,
    task::JoinHandle,
    time::{Instant, sleep},
};
use tokio_postgres::{Config, NoTls};

use self::folder::{Lock, Owner};
use crate::Address;

const USER: &str = "plenum";
const POLL: Duration = Duration::from_millis(10);
/// Recovery after a crash replays the write-ahead log, which can take a while on a slow disk.
const START_TIMEOUT: Duration = Duration::from_secs(300);
/// After a crash, the old server's processes take a moment to go, and a new one refuses until they have.
const LEFTOVER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

trait Context<T> {
    fn context(self, doing: impl std::fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl std::fmt::Display) -> Result<T> {
        self.map_err(|error| {
            let causes = std::iter::successors(error.source(), |cause| cause.source());
            Error(causes.fold(format!("{doing}: {error}"), |text, cause| format!("{text}: {cause}")))
        })
    }
}

/// A running Postgres, which is started again if it dies.
pub struct Embedded {
    stop: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

impl Embedded {
    /// Uses the programs from `archive` if that is given. `None` if another Plenum is using this folder.
    pub async fn start(folder: &DataFolder, archive: Option<&str>) -> Result<Option<Self>> {
        let Some(lock) = folder.lock()? else { return Ok(None) };
        let owner = folder.prepare()?;
        let version = fs::read_to_string(folder.database().join("PG_VERSION")).ok();
        let major = version.and_then(|version| version.trim().parse().ok());
        let server = Server {
            programs: programs::find(folder, major, archive).await?,
            folder: folder.clone(),
            owner,
            _lock: lock,
        };
        if major.is_none() {
            server.initialise().await?;
        }
        server.stop_orphan().await?;
        let child = server.start().await?;
        let (stop, stopped) = oneshot::channel();
        Ok(Some(Self { stop, supervisor: tokio::spawn(server.supervise(child, stopped)) }))
    }

    pub async fn stop(self) {
        let _ = self.stop.send(());
        let _ = self.supervisor.await;
    }
}

impl DataFolder {
    /// Where this folder's Postgres listens, when it runs.
    pub fn address(&self) -> Address {
        let mut config = Config::new();
        config.host_path(self.sockets()).user(USER).dbname("postgres");
        config.into()
    }
}

struct Server {
    folder: DataFolder,
    programs: PathBuf,
    owner: Option<Owner>,
    _lock: Lock,
}

impl Server {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        // A group of its own, so that Ctrl-C reaches Plenum alone, which still has edits to commit.
        command.current_dir("/").process_group(0).stdin(Stdio::null()).env_clear().env("LC_ALL", "C");
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
        if let Some(Owner { user, group }) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }

    /// Makes the database under another name first, so that an interrupted attempt leaves nothing half made.
    async fn initialise(&self) -> Result<()> {
        let fresh = self.folder.private_folder("postgres.new", self.owner, true)?;
        let mut initdb = self.command("initdb");
        initdb.arg("--pgdata").arg(&fresh).args([
            "--username",
            USER,
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--data-checksums",
        ]);
        let output =
            initdb.output().await.context(format_args!("cannot run initdb from {}", self.programs.display()))?;
        if !output.status.success() {
            return Err(Error(format!("initdb failed: {}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        fs::rename(fresh, self.folder.database()).context("cannot move the new database into place")
    }

    /// A Postgres outlives a Plenum that was killed. Its pid is trusted only while its socket answers.
    async fn stop_orphan(&self) -> Result<()> {
        let pid_file = self.folder.database().join("postmaster.pid");
        let pid = fs::read_to_string(&pid_file).ok().and_then(|text| text.lines().next()?.parse().ok());
        if let Some(pid @ 2..) = pid
            && tokio::net::UnixStream::connect(self.folder.socket()).await.is_ok()
        {
            kill(Pid::from_raw(pid), Signal::SIGINT)
                .context("cannot stop the Postgres that an earlier Plenum left running")?;
            let deadline = Instant::now() + LEFTOVER_TIMEOUT;
            while pid_file.exists() && Instant::now() < deadline {
                sleep(POLL).await;
            }
        }
        Ok(())
    }

    fn spawn(&self) -> Result<Child> {
        let log = || self.folder.open_log();
        let mut postgres = self.command("postgres");
        // The directory list is comma-separated, so the path is quoted.
        let sockets =
            format!("unix_socket_directories=\"{}\"", self.folder.sockets().display().to_string().replace('"', "\"\""));
        postgres.arg("-D").arg(self.folder.database()).stdout(log()?).stderr(log()?);
        for setting in
            [&sockets, "listen_addresses=", "fsync=on", "synchronous_commit=on", "full_page_writes=on", "jit=off"]
        {
            postgres.args(["-c", setting]);
        }
        postgres.spawn().context(format_args!("cannot run postgres from {}", self.programs.display()))
    }

    async fn start(&self) -> Result<Child> {
        let began = Instant::now();
        let mut child = self.spawn()?;
        while self.folder.address().config.connect(NoTls).await.is_err() {
            let exited = child.try_wait().context("cannot watch Postgres")?.is_some();
            if began.elapsed() > if exited { LEFTOVER_TIMEOUT } else { START_TIMEOUT } {
                return Err(Error(format!("Postgres did not start. The end of its log:\n{}", self.folder.log_tail())));
            } else if exited {
                sleep(20 * POLL).await;
                child = self.spawn()?;
            }
            sleep(POLL).await;
        }
        Ok(child)
    }

    async fn supervise(self, mut child: Child, mut stop: oneshot::Receiver<()>) {
        loop {
            tokio::select! {
                _ = &mut stop => break,
                _ = child.wait() => {}
            }
            tracing::warn!("Postgres stopped, and is being started again");
            tokio::select! {
                _ = &mut stop => return,
                started = self.start() => match started {
                    Ok(started) => child = started,
                    Err(error) => {
                        tracing::error!("{error}");
                        sleep(LEFTOVER_TIMEOUT).await;
                    }
                },
            }
        }
        // SIGINT is Postgres's fast shutdown, which does not wait for its clients.
        if let Some(pid) = child.id()
            && kill(Pid::from_raw(pid as i32), Signal::SIGINT).is_ok()
        {
            let _ = child.wait().await;
        }
    }
}
