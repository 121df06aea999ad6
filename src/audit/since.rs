//! What changed since an earlier audit. Both are read from their JSON, so that they are read alike.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// As much of an audit's JSON as a comparison needs.
#[derive(Deserialize)]
pub struct Earlier {
    schema: u32,
    date: String,
    hookproof_version: String,
    repositories: Vec<Value>,
    #[serde(default)]
    failed: Vec<Value>,
    fleet: Option<Value>,
}

#[derive(Serialize)]
pub struct Since {
    pub date: String,
    pub hookproof_version: String,
    /// The worse first.
    pub changes: Vec<Change>,
    /// What the earlier audit does not record, and so was not compared.
    pub not_compared: BTreeSet<&'static str>,
}

#[derive(Serialize)]
pub struct Change {
    pub repository: String,
    pub trend: Trend,
    pub topic: &'static str,
    pub subject: String,
    /// `None` when it was not there, or is no longer.
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Worse,
    Better,
    Changed,
}

/// One thing that an audit says, and how good it is. To be absent is worth 0.
struct Fact {
    subject: String,
    state: String,
    worth: i8,
}

/// Each by a key that stays the same when lines move.
type Facts = BTreeMap<String, Fact>;

/// `None` when the audit is older than the topic.
type Reader = fn(&Value) -> Option<Facts>;

const TOPICS: [(&str, Reader); 11] = [
    ("invariant", invariants),
    ("scenario", scenarios),
    ("guard", guards),
    ("guard's rule", guard_rules),
    ("permission rule", |audited| rules(&audited["permission_rules"])),
    ("allow rule", |audited| rules(&audited["posture"]["allow_rules"])),
    ("posture", posture),
    ("finding", findings),
    ("declaration", |audited| {
        listed(&audited["declarations"], |one| fact(text(&one["text"]), "taken on trust", -1))
    }),
    ("not analysed", |audited| {
        listed(&audited["not_analysed"], |one| {
            fact(format!("`{}`: {}", text(&one["path"]), text(&one["text"])), "not analysed", -1)
        })
    }),
    ("file", files),
];

impl Earlier {
    pub fn from_json(text: &str) -> Result<Self, String> {
        match serde_json::from_str::<Self>(text) {
            Ok(earlier) if earlier.schema == 1 => Ok(earlier),
            Ok(earlier) => Err(format!("it has schema {}, and this release reads 1", earlier.schema)),
            Err(error) => Err(format!("it is not the output of `hookproof audit --format json`: {error}")),
        }
    }

    pub fn compare(self, audit: &super::Audit) -> Since {
        let now: Vec<Value> = audit.repositories.iter().map(|audited| serde_json::json!(audited)).collect();
        let mut old: BTreeMap<&str, &Value> =
            self.repositories.iter().map(|one| (text(&one["name"]), one)).collect();
        // A checkout may have another name today.
        if let (None, None, [was], [is]) = (&self.fleet, &audit.fleet, &self.repositories[..], &now[..]) {
            old = BTreeMap::from([(text(&is["name"]), was)]);
        }
        let (mut changes, mut not_compared) = (Vec::new(), BTreeSet::new());
        let whole = |name: &str, trend, before: Option<&str>, after: Option<&str>| Change {
            repository: name.into(),
            trend,
            topic: "repository",
            subject: "The whole repository".into(),
            before: before.map(String::from),
            after: after.map(String::from),
        };
        for new in &now {
            let name = text(&new["name"]);
            let Some(old) = old.remove(name) else {
                let had_failed = self.failed.iter().any(|one| one["name"] == name);
                changes.push(whole(
                    name,
                    Trend::Changed,
                    had_failed.then_some("not audited"),
                    Some("audited"),
                ));
                continue;
            };
            for (topic, read) in TOPICS {
                match read(old).zip(read(new)) {
                    Some((before, after)) => changes.extend(differences(name, topic, before, after)),
                    None => drop(not_compared.insert(topic)),
                }
            }
        }
        for name in old.into_keys().filter(|_| audit.fleet.is_some()) {
            let has_failed = audit.failed.iter().any(|one| one.name == name);
            changes.push(whole(name, Trend::Worse, Some("audited"), has_failed.then_some("not audited")));
        }
        changes.sort_by_key(|change| change.trend);
        Since { date: self.date, hookproof_version: self.hookproof_version, changes, not_compared }
    }
}

fn differences(repository: &str, topic: &'static str, mut before: Facts, after: Facts) -> Vec<Change> {
    let mut pairs: Vec<_> = after.into_iter().map(|(key, now)| (before.remove(&key), Some(now))).collect();
    pairs.extend(before.into_values().map(|was| (Some(was), None)));
    let change = |(was, now): (Option<Fact>, Option<Fact>)| {
        let worth = |fact: &Option<Fact>| fact.as_ref().map_or(0, |fact| fact.worth);
        let trend = match worth(&now).cmp(&worth(&was)) {
            // To drop a claim that was false mends nothing.
            _ if now.is_none() && ["invariant", "scenario", "guard"].contains(&topic) => Trend::Worse,
            std::cmp::Ordering::Less => Trend::Worse,
            std::cmp::Ordering::Equal => Trend::Changed,
            std::cmp::Ordering::Greater => Trend::Better,
        };
        let subject = now.as_ref().or(was.as_ref())?.subject.clone();
        let (before, after) = (was.map(|fact| fact.state), now.map(|fact| fact.state));
        (before != after).then(|| Change {
            repository: repository.into(),
            trend,
            topic,
            subject,
            before,
            after,
        })
    };
    pairs.into_iter().filter_map(change).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn fact(subject: impl Into<String>, state: impl Into<String>, worth: i8) -> (String, Fact) {
    let subject = subject.into();
    (subject.clone(), Fact { subject, state: state.into(), worth })
}

/// Items with one key are told apart by their order.
fn numbered(facts: impl IntoIterator<Item = (String, Fact)>) -> Facts {
    let mut copies: BTreeMap<String, usize> = BTreeMap::new();
    let number = |(key, fact): (String, Fact)| {
        let copy = copies.entry(key.clone()).and_modify(|copy| *copy += 1).or_default();
        (format!("{key}\0{copy}"), fact)
    };
    facts.into_iter().map(number).collect()
}

fn listed(list: &Value, read: impl Fn(&Value) -> (String, Fact)) -> Option<Facts> {
    Some(numbered(list.as_array()?.iter().map(read)))
}

fn standing(subject: String, status: &Value) -> (String, Fact) {
    match text(status) {
        "holds" => fact(subject, "holds", 2),
        "holds-only-while" => fact(subject, "holds on conditions", 1),
        "broken" => fact(subject, "broken", -2),
        _ => fact(subject, "cannot tell", -1),
    }
}

fn invariants(audited: &Value) -> Option<Facts> {
    listed(&audited["invariants"], |claim| {
        let name = format!("“{}”", text(&claim["name"]));
        let (key, mut fact) = match text(&claim["state"]) {
            "exempt" => fact(name, format!("exempt until {}", text(&claim["exemption"]["expires"])), -2),
            "does-not-apply" => fact(name, "does not apply", 0),
            _ => standing(name, &claim["status"]),
        };
        let calls = ["refused", "gated", "passes"]
            .map(|list| items(&claim[list]).map(text).collect::<Vec<_>>().join(", "));
        let about: Vec<&str> = calls.iter().map(String::as_str).filter(|calls| !calls.is_empty()).collect();
        fact.subject += &format!(", about {}", about.join(", "));
        // One that names other calls is another claim.
        (format!("{key}{calls:?}"), fact)
    })
}

fn scenarios(audited: &Value) -> Option<Facts> {
    listed(&audited["scenarios"], |one| {
        let status = text(&one["status"]);
        fact(
            format!("“{}”", text(&one["name"])),
            status,
            i8::from(status == "passed") - i8::from(status == "failed"),
        )
    })
}

fn guard_name(guard: &Value) -> String {
    let matcher = Some(text(&guard["matcher"])).filter(|matcher| !matcher.is_empty());
    let matcher = matcher.map_or(String::new(), |matcher| format!(" on `{}`", matcher.replace('`', "ˋ")));
    format!("`{}` at {}{matcher}", text(&guard["name"]).replace('`', "ˋ"), text(&guard["event"]))
}

fn guards(audited: &Value) -> Option<Facts> {
    listed(&audited["guards"], |guard| standing(guard_name(guard), &guard["status"]))
}

fn guard_rules(audited: &Value) -> Option<Facts> {
    let mut facts = Facts::new();
    for guard in items(&audited["guards"]) {
        for rule in guard["rules"].as_array()? {
            let worth = match text(&rule["action"]) {
                "refuses" => 3,
                "can-refuse" | "asks" => 2,
                "exempts" => -1,
                _ => 0,
            };
            let tests = items(&rule["tests"]).map(text).collect::<Vec<_>>().join(" and ");
            let about = if tests.is_empty() { text(&rule["call"]) } else { &tests };
            let name = text(&guard["name"]).replace('`', "ˋ");
            let (key, fact) =
                fact(format!("{about} in `{name}`"), text(&rule["action"]).replace('-', " "), worth);
            facts.entry(key).or_insert(fact);
        }
    }
    Some(facts)
}

fn rules(list: &Value) -> Option<Facts> {
    listed(list, |rule| {
        let list = text(&rule["list"]);
        let worth = if list == "deny" {
            2
        } else if list == "ask" {
            1
        } else {
            -1
        };
        fact(
            format!("`{}`", text(&rule["rule"]).replace('`', "ˋ")),
            format!("{list}, in the {} layer", text(&rule["layer"])),
            worth,
        )
    })
}

fn posture(audited: &Value) -> Option<Facts> {
    let posture = audited.get("posture")?;
    let mode = text(&posture["mode"]);
    let looseness =
        ["acceptEdits", "auto", "bypassPermissions"].iter().zip(1..).find(|(name, _)| **name == mode);
    let switch = |subject, field: &str, states: [&str; 2]| {
        let is_set = !posture[field].is_null();
        fact(subject, states[usize::from(is_set)], i8::from(is_set))
    };
    let mut facts = Facts::from([
        fact("The permission mode", format!("`{mode}`"), looseness.map_or(0, |(_, rank): (_, i8)| -rank)),
        switch("Bypassing the prompts", "bypass_disabled_at", ["possible", "disabled"]),
        switch("The sandbox", "sandbox_enabled_at", ["off", "on"]),
    ]);
    facts.extend(items(&posture["other_settings"]).map(|one| fact(text(&one["text"]), "set", 0)));
    facts.extend(
        items(&posture["destinations"])
            .map(|one| fact(format!("A hook contacts {}", text(&one["to"])), "yes", -1)),
    );
    Some(facts)
}

fn findings(audited: &Value) -> Option<Facts> {
    listed(&audited["findings"], |finding| {
        let severity = text(&finding["severity"]);
        let worth = if severity == "error" { -2 } else { -i8::from(severity == "warning") };
        let waived = if finding["waiver"].is_null() { "" } else { ", waived" };
        let subject = format!("`{}`: {}", text(&finding["rule"]), text(&finding["message"]));
        (text(&finding["fingerprint"]).into(), fact(subject, format!("{severity}{waived}"), worth).1)
    })
}

fn files(audited: &Value) -> Option<Facts> {
    let short = |hash: &Value| format!("`{}`", text(hash).chars().take(16).collect::<String>());
    let hashed = items(&audited["layers"]).chain(items(&audited["scripts"]));
    let files = hashed.map(|file| fact(format!("`{}`", text(&file["path"])), short(&file["sha256"]), 0));
    let commit = audited.get("commit").filter(|commit| commit.is_string());
    Some(files.chain(commit.map(|commit| fact("The commit", short(commit), 0))).collect())
}
