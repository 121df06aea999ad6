//! A switch in some layer turns hooks off.

use super::losses;
use crate::policy::Severity;
use crate::rules::{Finding, Project, Rule};
use crate::settings::{DefectKind, Handler};

pub const RULE: Rule = rule!("hooks-disabled", check);

fn check(project: &Project) -> Vec<Finding> {
    let settings = project.settings;
    let switched = settings.defects.iter().filter(|defect| !defect.lost.is_empty()).filter_map(|defect| {
        let DefectKind::Switch(key) = defect.kind else { return None };
        let help = match key {
            "disableAllHooks"
            | "features.hooks"
            | "hooksConfig.enabled"
            | "hooksConfig.disabled"
            | "hooks" => "Remove the switch, or delete the hooks that should not run.",
            "enabledPlugins" => "Remove the entry if the plugin's hooks should run here.",
            _ => "Move these hooks into managed settings, or into a plugin that managed settings enable.",
        };
        let message = format!("{}, so {}", defect.what, losses::never_run(defect));
        Some(losses::finding(Severity::Warning, defect, message).help(help))
    });
    let http = settings.hooks.iter().filter(|hook| matches!(hook.handler, Handler::Http(_)));
    let unlisted = http.filter_map(|hook| {
        let why = settings.refusal_to_start(hook)?;
        let finding =
            Finding::warning(&hook.loc, format!("{why}, so the host never calls `{}`", hook.label()));
        let lists = settings.values("allowedHttpHookUrls");
        let finding =
            lists.fold(finding, |finding, (_, list)| finding.related(&list.loc(), "the allowed URLs"));
        Some(finding.key(hook.label()).help("Add the URL to `allowedHttpHookUrls`, or delete the hook."))
    });
    switched.chain(unlisted).collect()
}
