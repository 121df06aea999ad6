//! The flags of `check`.

use std::path::{Path, PathBuf};

use crate::cli::Error;
use crate::cli::options::{Layers, existing};
use crate::policy::Severity;
use crate::rules;
use crate::triage::Choices;

const EXAMPLES: &str = "\
Examples:
  hookproof check                                       Check this folder and the projects below it
  hookproof check --isolated --staged --base HEAD       Check what the next commit introduces
  hookproof check --base origin/main --format github    Annotate a pull request
  hookproof check --isolated --write-baseline           Accept today's findings, and fail on new ones
  hookproof check --diff                                See what --fix would change

Exit status: 0 passed, 1 findings at or above the gate, 2 could not do the job.";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
    Gitlab,
    Markdown,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders, or files inside a project
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the findings to a file, as in `sarif=hookproof.sarif`. May be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = report, conflicts_with_all = ["diff", "write_baseline"])]
    pub report: Vec<(Format, PathBuf)>,
    /// Show findings of this severity and worse
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    pub min_severity: Severity,
    /// Exit with 1 on findings of this severity and worse
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "error")]
    pub fail_on: Severity,
    /// Also exit with 1 on a guard that could not be analysed and is not marked as reviewed
    #[arg(long)]
    strict: bool,
    /// Report only these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    select: Vec<String>,
    /// Do not report these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Report only what is new since HEAD parted from this git revision
    #[arg(long, value_name = "REF", help_heading = "Changes")]
    pub base: Option<String>,
    /// Let only the base's hookproof.toml, baseline and comments count
    #[arg(long, requires = "base", help_heading = "Changes")]
    pub base_config: bool,
    /// Check what is staged in git, and not the work tree
    #[arg(long, help_heading = "Changes")]
    pub staged: bool,
    /// The findings to accept [default: hookproof-baseline.json in PATH, if it is there]
    #[arg(long, value_name = "FILE", help_heading = "Adopting")]
    pub baseline: Option<PathBuf>,
    /// Record the findings in the baseline, in place of reporting them
    #[arg(long, conflicts_with_all = ["base", "diff", "select", "ignore"], help_heading = "Adopting")]
    pub write_baseline: bool,
    /// Make the fixes that are mechanical and certain, then report what is left
    #[arg(long, conflicts_with_all = ["base", "staged"], help_heading = "Adopting")]
    pub fix: bool,
    /// Print what --fix would change, and write nothing
    #[arg(long, conflicts_with_all = ["base", "staged", "format"], help_heading = "Adopting")]
    pub diff: bool,
    #[command(flatten)]
    pub layers: Layers,
}

fn report(text: &str) -> Result<(Format, PathBuf), String> {
    let (name, path) =
        text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("write it as FORMAT=FILE")?;
    match clap::ValueEnum::from_str(name, false) {
        Ok(Format::Github) => Err("annotations work only on standard output; use `--format github`".into()),
        Ok(format) => Ok((format, path.into())),
        Err(_) => Err(format!("`{name}` is none of text, json, sarif, gitlab and markdown")),
    }
}

impl Args {
    pub fn choices(&self) -> Result<Choices, Error> {
        let ids = |named: &[String]| -> Result<_, String> {
            named.iter().map(|id| Ok(rules::named(id.trim())?.id)).collect()
        };
        Ok(Choices {
            select: ids(&self.select)?,
            ignore: ids(&self.ignore)?,
            baseline: self.baseline.as_deref().map(|path| self.baseline_path(path)).transpose()?,
            no_baseline: self.write_baseline,
            strict: self.strict,
        })
    }

    /// Absolute. If the file is a link it stays one, since the repository may have made it.
    fn baseline_path(&self, path: &Path) -> Result<PathBuf, Error> {
        let name = path.file_name().ok_or("`--baseline` takes a file")?;
        if !self.write_baseline {
            existing(path).map_err(|error| format!("{error}; `--write-baseline` makes it"))?;
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        Ok(existing(folder.unwrap_or(Path::new(".")))?.join(name))
    }
}
