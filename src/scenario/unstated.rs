//! What a scenario has to add when a verdict is not definite.

use crate::decide::{HTTP, Outcome, Ran};
use crate::host::Verdict;
use crate::interpreter::{Act, Choice, Claim, is_hole};
use crate::settings::Handler;

/// The words by which a scenario names a command: those before the first that is not known.
pub(super) fn key_of(line: &str) -> String {
    line.split_whitespace().take_while(|word| !word.contains(is_hole)).collect::<Vec<_>>().join(" ")
}

fn entry(table: &str, key: &str, value: &str) -> String {
    format!("add `{table} = {{ {} = {{ {value} }} }}`", toml::Value::from(key))
}

/// One sentence on why this hook has no definite verdict, and what to do about it.
pub fn to_add(ran: &Ran) -> Option<String> {
    let answer =
        Some(&ran.answer).filter(|answer| matches!(answer.verdict, Verdict::Depends | Verdict::Unknown))?;
    if let Handler::Http(url) = &ran.hook.handler {
        return Some(format!("It turns on a service's response: {}.", entry("http", url, "body = \"{}\"")));
    }
    let conditions = answer.outcomes.iter().flat_map(|outcome| answer.conditions(outcome));
    let choices: Vec<&Choice> = conditions.filter(|choice| choice.unmodelled().is_none()).collect();
    if let Some(choice) = choices.iter().find(|choice| choice.subject.call().is_some()).or(choices.first()) {
        let advice = advice(choice).unwrap_or_else(|| "a scenario cannot state that".into());
        return Some(format!("It turns on whether {}: {advice}.", Outcome::show(&choice.supposition())));
    }
    let gap = answer.gap.as_ref()?;
    let mut acts = answer
        .outcomes
        .iter()
        .flat_map(|outcome| outcome.trace.steps.iter().filter(|step| step.loc == gap.loc));
    let program =
        acts.find_map(|step| if let Act::Call { argv, .. } = &step.act { argv.first() } else { None });
    let advice =
        program.map(|name| format!(": {}", entry("programs", &key_of(name), "stdout = \"\", status = 0")));
    Some(format!("Here {}{}.", gap.reason, advice.unwrap_or_default()))
}

fn advice(choice: &Choice) -> Option<String> {
    let call = choice.subject.call()?;
    let key = key_of(&call.line.text);
    let url = key
        .split(' ')
        .find(|word| word.contains("://"))
        .filter(|_| [HTTP, "curl", "wget"].contains(&&*call.program));
    Some(match (url, &choice.claim) {
        (Some(url), _) => entry("http", url, "status = 200, body = \"…\""),
        (None, Claim::Succeeds | Claim::Exits(_)) => entry("programs", &key, "status = 0"),
        (None, _) => entry("programs", &key, "stdout = \"…\""),
    })
}
