//! The host drops a file or an entry.

use super::losses;
use crate::policy::Severity;
use crate::rules::{Finding, Project, Rule};
use crate::settings::{Defect, DefectKind, Extent};

pub const RULE: Rule = rule!("invalid-settings", check);

fn check(project: &Project) -> Vec<Finding> {
    project.settings.defects.iter().filter(|defect| defect.kind == DefectKind::Invalid).map(report).collect()
}

fn report(defect: &Defect) -> Finding {
    let tally = losses::tally(defect);
    let with = if tally.is_empty() { String::new() } else { format!(", with {tally}") };
    let is_hookless = defect.extent == Extent::Hooks
        && tally.is_empty()
        && defect.loc.path().ends_with("plugin.json")
        && !defect.loc.file.text.contains("\"hooks\"");
    let effect = match defect.extent {
        Extent::Startup => format!("{} refuses to start", defect.origin.host),
        Extent::File => format!("the host drops the whole file{with}"),
        Extent::Hooks if is_hookless => "the host drops the plugin, which has no hooks".to_owned(),
        Extent::Hooks if defect.origin.plugin.is_some() => {
            format!("the host drops the plugin's hooks ({})", defect.lost.len())
        }
        Extent::Hooks => format!("the host drops every hook of the file ({})", defect.lost.len()),
        Extent::Entry if defect.lost.is_empty() => "the host drops that entry".to_owned(),
        Extent::Entry => losses::never_run(defect),
    };
    let costly = defect.extent >= Extent::File || !tally.is_empty();
    let severity = match defect.certain && costly {
        true => Severity::Error,
        false if is_hookless => Severity::Note,
        false => Severity::Warning,
    };
    losses::finding(severity, defect, format!("{}, so {}", defect.what, effect.trim_end_matches(" (0)")))
}
