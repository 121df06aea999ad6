//! `rules/catalog/outside.toml`: what is taken to be so of programs and files that are not read.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Names(Vec<String>);

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.any(|own| own == name)
    }

    pub fn any(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|name| fits(name))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outside {
    pub runners: Names,
    pub task_runners: Names,
    pub package_managers: Names,
    pub package_verbs: Names,
    pub file_writers: Names,
    pub silent: Names,
    pub trouble_is_2: Names,
    pub fail_with_2: Names,
    pub senders: Names,
    pub git_reads: Names,
    pub set_up_files: Names,
    pub set_up_commands: Names,
    pub settings_words: Names,
    pub records: Names,
    pub documents: Names,
}

pub static OUTSIDE: LazyLock<Outside> = LazyLock::new(|| table!("catalog/outside"));
