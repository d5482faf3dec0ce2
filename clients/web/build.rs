//! Builds the web app with npm, and lists its files for `lib.rs` to embed.
//!
//! It works on a copy in `OUT_DIR`, since Cargo may give it a source folder that it must not change.
//! `PLENUM_WEB_DIST` names an app that is built already, for a machine with no Node.

use std::{
    env, fs,
    io::{Error, Result},
    path::{Path, PathBuf},
    process::Command,
};

const NOT_SOURCE: [&str; 5] = ["node_modules", "dist", "Cargo.toml", "build.rs", "lib.rs"];

fn main() {
    if let Err(error) = embed() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn embed() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    println!("cargo::rerun-if-env-changed=PLENUM_WEB_DIST");
    let built = match env::var_os("PLENUM_WEB_DIST") {
        Some(folder) => {
            fs::canonicalize(folder).inspect(|folder| println!("cargo::rerun-if-changed={}", folder.display()))?
        }
        None => build(&out)?,
    };
    let entry =
        |file: &PathBuf| format!("({:?}, include_bytes!({file:?})),\n", file.strip_prefix(&built).unwrap_or(file));
    fs::write(out.join("files.rs"), format!("&[{}]", files_in(&built)?.iter().map(entry).collect::<String>()))
}

fn build(out: &Path) -> Result<PathBuf> {
    let (copy, built, installed) = (out.join("app"), out.join("dist"), out.join("installed-lock.json"));
    fs::create_dir_all(&copy)?;
    for old in sources_in(&copy)? {
        if old.is_dir() { fs::remove_dir_all(old)? } else { fs::remove_file(old)? }
    }
    for source in sources_in(Path::new("."))? {
        println!("cargo::rerun-if-changed={}", source.display());
        for file in files_in(&source)? {
            fs::create_dir_all(copy.join(file.parent().unwrap_or(&file)))?;
            fs::copy(&file, copy.join(&file))?;
        }
    }
    let lock = fs::read("package-lock.json")?;
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(&copy, &["ci", "--include=dev", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    npm(&copy, &["run", "build", "--", "--outDir", "../dist", "--emptyOutDir"])?;
    Ok(built)
}

fn npm(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output = Command::new("npm").args(arguments).current_dir(folder).env_remove("NODE_ENV").output();
    let output = output
        .map_err(|error| Error::other(format!("Building the web app needs Node 20.19 or newer, with npm: {error}")))?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::other(format!("`npm {}` failed:\n{said}", arguments.join(" "))))
    }
}

fn entries_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(entries_in(folder)?.into_iter().filter(|path| !NOT_SOURCE.iter().any(|name| path.ends_with(name))).collect())
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    Ok(entries_in(path)?.iter().map(|entry| files_in(entry)).collect::<Result<Vec<_>>>()?.concat())
}
