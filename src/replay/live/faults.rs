//! Makes programs absent, failing or hanging, by changing only a hook's `PATH`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::system;
use crate::interpreter::World;

/// One hook's `PATH`, and the file that appears when it starts a failing or hanging program.
pub struct Rigged {
    pub path: OsString,
    mark: PathBuf,
}

impl Rigged {
    /// Builds it from the `healthy` one, inside a `folder` of its own.
    pub fn new(world: &World, healthy: &OsStr, folder: &Path) -> io::Result<Self> {
        let (shims, mark) = (folder.join("bin"), folder.join("reached"));
        fs::create_dir_all(&shims)?;
        let quoted = mark.to_string_lossy().replace('\'', r"'\''");
        for (programs, fault) in
            [(&world.failing, "exit 1"), (&world.hanging, "PATH=/usr/bin:/bin exec sleep 86400")]
        {
            for program in programs {
                system::write_script(&shims.join(program), &format!("#!/bin/sh\n: > '{quoted}'\n{fault}\n"))?;
            }
        }
        let mut folders = vec![shims];
        for (index, real) in env::split_paths(healthy).enumerate() {
            let holds = world.without.iter().any(|program| real.join(program).exists());
            folders.push(if holds {
                mirror(&real, &world.without, folder.join(index.to_string()))?
            } else {
                real
            });
        }
        Ok(Self { path: env::join_paths(folders).map_err(io::Error::other)?, mark })
    }

    /// Whether the hook has met a failing or hanging program since this was last asked.
    pub fn reached(&self) -> bool {
        fs::remove_file(&self.mark).is_ok()
    }
}

/// A folder of links to every program in `real` but those `left_out`.
fn mirror(real: &Path, left_out: &[String], mirror: PathBuf) -> io::Result<PathBuf> {
    fs::create_dir(&mirror)?;
    for entry in fs::read_dir(std::path::absolute(real)?)?.flatten() {
        if left_out.iter().all(|program| entry.file_name() != program.as_str()) {
            system::link(&entry.path(), &mirror.join(entry.file_name()))?;
        }
    }
    Ok(mirror)
}
