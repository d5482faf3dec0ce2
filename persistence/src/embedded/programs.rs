//! Finding `initdb` and `postgres` of the right version.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::{DataFolder, Error, Result, download};

const OLDEST_MAJOR: u32 = 14;

/// Folders that hold one folder for each installed version: Debian's, Red Hat's, Homebrew's and Postgres.app's.
const INSTALLED_UNDER: [&str; 5] = [
    "/usr/lib/postgresql",
    "/usr",
    "/opt/homebrew/opt",
    "/usr/local/opt",
    "/Applications/Postgres.app/Contents/Versions",
];

/// The folder of programs for a database of version `major`, or for a new one. A download is the
/// last resort, unless `archive` names one.
pub async fn find(folder: &DataFolder, major: Option<u32>, archive: Option<&str>) -> Result<PathBuf> {
    let suits = |programs: &PathBuf| {
        major_of(programs).is_some_and(|found| major.map_or(found >= OLDEST_MAJOR, |it| it == found))
    };
    let downloaded = folder.path().join("programs");
    let mut candidates = vec![downloaded.join("bin")];
    if archive.is_none() {
        candidates.extend(installed());
    }
    if let Some(found) = candidates.into_iter().find(suits) {
        return Ok(found);
    }
    if archive.is_some() || major.is_none_or(|major| major == download::MAJOR) {
        download::fetch(archive, &downloaded).await?;
    }
    Some(downloaded.join("bin")).filter(suits).ok_or_else(|| {
        Error(match major {
            Some(major) => {
                format!("the database in {} needs Postgres {major}. Install that version", folder.path().display())
            }
            None => format!(
                "the Postgres in {} does not run here. Install Postgres, or set DATABASE_URL",
                downloaded.display()
            ),
        })
    })
}

fn installed() -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    for parent in INSTALLED_UNDER {
        let mut versions: Vec<PathBuf> =
            fs::read_dir(parent).into_iter().flatten().flatten().map(|it| it.path().join("bin")).collect();
        versions.sort_by(|a, b| b.cmp(a));
        found.extend(versions);
    }
    found
}

fn major_of(programs: &Path) -> Option<u32> {
    programs.join("initdb").is_file().then_some(())?;
    // It prints, for example, "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)".
    let output = Command::new(programs.join("postgres")).arg("--version").output().ok()?;
    let version = String::from_utf8(output.stdout).ok()?;
    version.split_whitespace().nth(2)?.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
