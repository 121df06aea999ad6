//! Turns the TOML tables of `rules/` into JSON, which is several times quicker to read at start-up.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for folder in ["host/claude", "host/codex", "host/copilot", "host/cursor", "host/gemini", "catalog"] {
        println!("cargo::rerun-if-changed=rules/{folder}");
        fs::create_dir_all(out.join(folder))?;
        for entry in fs::read_dir(Path::new("rules").join(folder))? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            if path.extension().is_some_and(|extension| extension == "toml") {
                let table = fs::read_to_string(&path)?.parse::<toml::Table>();
                let table = table.map_err(|error| format!("{}: {error}", path.display()))?;
                fs::write(
                    out.join(folder).join(name).with_extension("json"),
                    serde_json::to_string(&table)?,
                )?;
            }
        }
    }
    Ok(())
}
