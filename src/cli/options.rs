//! The flags that every command shares, and the folder that they apply to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use super::output::{self, Format};
use crate::host::Host;
use crate::policy::{self, Policy};
use crate::rules::{self, Repository};
use crate::settings::{self, HostSite, Options};
use crate::source::{Encoding, File, Tree, paths};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Layers")]
pub struct Layers {
    /// The agent to answer for: claude, codex, copilot, cursor or gemini. `check` and `audit` take several
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = Host::named)]
    pub host: Vec<Host>,
    /// Managed settings in place of this machine's: a file, or a folder with its drop-ins
    #[arg(long, value_name = "PATH")]
    pub managed: Option<PathBuf>,
    /// User settings in place of this machine's: a file, or a folder like ~/.claude
    #[arg(long, value_name = "PATH")]
    pub user: Option<PathBuf>,
    /// A folder that stands for the user's home, with every agent's settings and scripts in it
    #[arg(long, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// A folder that stands for /etc, with every agent's managed settings and scripts in it
    #[arg(long, value_name = "DIR")]
    pub etc: Option<PathBuf>,
    /// Further settings, as the host's flag: a file or JSON text
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// A plugin to load, as the host's flag
    #[arg(long, value_name = "DIR")]
    pub plugin_dir: Vec<PathBuf>,
    /// Read nothing of this machine that was not named
    #[arg(long)]
    pub isolated: bool,
    /// A central policy that the repository's hookproof.toml cannot relax
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
}

// The arguments of a command that lists something of one project.
#[derive(clap::Args)]
pub struct Listing {
    /// The folder in which the agent starts
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub layers: Layers,
}

/// A folder, opened with its policy and layers.
pub struct Opened {
    pub tree: Arc<Tree>,
    pub policy: Policy,
    pub options: Options,
}

impl Opened {
    pub fn repository(&self) -> Repository<'_> {
        Repository::new(&self.tree, &self.policy, &self.options)
    }
}

impl Layers {
    pub fn open(&self, dir: &Path) -> Result<Opened, Error> {
        self.with(tree_at(dir)?)
    }

    /// For a command that answers for one host. Unless that was named, it says which others the folder has hooks for.
    pub fn open_for_one_host(&self, dir: &Path) -> Result<Opened, Error> {
        if self.host.iter().any(|host| *host != self.one_host()) {
            return Err("this command answers for one host; only `check` and `audit` take several".into());
        }
        let opened = self.open(dir)?;
        let sites = settings::other_sites(&opened.tree, opened.tree.root(), false);
        for HostSite { host, .. } in sites.iter().filter(|_| self.host.is_empty()) {
            output::warn(&format!(
                "This answer is for Claude Code. There are hooks for {host} too: add `--host {}`.",
                host.id()
            ));
        }
        if let Some(gap) = settings::unread_rules(&opened.tree, self.one_host(), opened.tree.root()) {
            output::warn(&format!(
                "{}: {}.",
                paths::relative(gap.loc.path(), opened.tree.root()),
                gap.reason
            ));
        }
        Ok(opened)
    }

    pub fn one_host(&self) -> Host {
        self.host.first().copied().unwrap_or_default()
    }

    pub fn with(&self, tree: Tree) -> Result<Opened, Error> {
        Ok(Opened { policy: self.policy(&tree)?, tree: Arc::new(tree), options: self.options()? })
    }

    pub fn policy(&self, tree: &Tree) -> Result<Policy, Error> {
        let central = self.policy.as_deref().map(existing).transpose()?;
        let policy = Policy::load(tree, tree.root(), central.as_deref())?;
        policy.check_rules(&rules::all().map(|(_, rule)| rule.id).collect::<Vec<_>>())?;
        for stated in &policy.hosts {
            Host::named(&stated.text).map_err(|message| policy::Error::new(&stated.loc, message))?;
        }
        Ok(policy)
    }

    pub fn options(&self) -> Result<Options, Error> {
        let named = |path: &Option<PathBuf>| path.as_deref().map(existing).transpose();
        let json = self
            .settings
            .as_ref()
            .and_then(|text| text.to_str())
            .filter(|text| text.trim_start().starts_with('{'));
        Ok(Options {
            hosts: self.host.clone(),
            managed: named(&self.managed)?,
            user: named(&self.user)?,
            home: self.home.as_deref().map(folder).transpose()?,
            etc: self.etc.as_deref().map(folder).transpose()?,
            settings: if json.is_some() { None } else { named(&self.settings)? },
            settings_text: json.map(|text| File::new("--settings".into(), text.into(), Encoding::Utf8)),
            plugin_dirs: self.plugin_dir.iter().map(|dir| existing(dir)).collect::<Result<_, _>>()?,
            isolated: self.isolated,
            without: Vec::new(),
        })
    }
}

/// The folder as it is on disk.
pub fn tree_at(dir: &Path) -> Result<Tree, Error> {
    Ok(Tree::open(&folder(dir)?).map_err(|error| format!("{}: {error}", dir.display()))?)
}

fn folder(dir: &Path) -> Result<PathBuf, Error> {
    Ok(Some(existing(dir)?)
        .filter(|path| path.is_dir())
        .ok_or_else(|| format!("{}: not a folder", dir.display()))?)
}

/// The absolute form of a path that the user gave, or an error that names it.
pub fn existing(path: &Path) -> Result<PathBuf, Error> {
    std::fs::canonicalize(path).map_err(|error| format!("{}: {error}", path.display()).into())
}

/// A folder itself; for a file, the nearest folder above it that holds hooks, a policy or a repository.
pub fn project_of(path: &Path) -> Result<PathBuf, Error> {
    let marks = || Host::folders().chain([policy::FILE_NAME, ".git"]);
    let path = existing(path)?;
    let Some(folder) = path.parent().filter(|_| !path.is_dir()) else { return Ok(path) };
    let home = crate::source::machine::home();
    let is_project =
        |dir: &&Path| marks().any(|mark| dir.join(mark).exists()) && paths::name(dir) != ".claude";
    let mut above = folder.ancestors().take_while(|dir| Some(*dir) != home.as_deref());
    Ok(above.find(is_project).unwrap_or(folder).to_owned())
}
