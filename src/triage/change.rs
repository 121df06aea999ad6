//! Two versions side by side: what the change introduces, loses and waives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::comments::Directive;
use super::lines::Lines;
use super::pair::{self, Differences};
use super::waiver::Scope;
use super::{Review, Unread, Version, Waived, Waiver, baseline, loss, posture, relaxed};
use crate::policy::{self, Policy};
use crate::rules::{Analysis, Finding, Project, Rule, meta};
use crate::source::{Edits, Loc, encode};

pub struct Change<'a> {
    base: &'a Version<'a>,
    head: &'a Version<'a>,
    lines: Lines<'a>,
}

impl<'a> Change<'a> {
    pub fn new(base: &'a Version<'a>, head: &'a Version<'a>) -> Self {
        Self { base, head, lines: Lines::new(base.tree, head.tree) }
    }

    /// Leaves in `analysis`, which is the head's, what the change introduces. `waivers` are its own.
    pub fn review(&self, mut before: Analysis, analysis: &mut Analysis, waivers: Vec<Finding>) -> Review {
        let old = self.base.review(&mut before);
        let mut review = self.head.review(analysis);
        // An entry that lists no routes accepts any, but the base shows which of them there were.
        let has_new_route = |waived: &mut Waived| {
            let same = |old: &&Waived| old.finding.fingerprint == waived.finding.fingerprint;
            let is_vague =
                matches!(&waived.waiver.scope, Scope::Baseline { routes, .. } if routes.is_empty());
            is_vague
                && old
                    .waived
                    .iter()
                    .find(same)
                    .is_some_and(|old| self.adds_route(&old.finding, &waived.finding))
        };
        analysis.findings.extend(review.waived.extract_if(.., has_new_route).map(|waived| waived.finding));
        let all = analysis.findings.len();
        let accepted =
            old.waived.iter().filter(|waived| matches!(waived.waiver.scope, Scope::Baseline { .. }));
        before.findings.extend(accepted.map(|waived| waived.finding.clone()));
        self.drop_inherited(before.findings, &mut analysis.findings);
        review.inherited = Some(all - analysis.findings.len());
        review.unread.retain(|new| !old.unread.iter().any(|old| self.is_same_gap(old, new)));
        analysis.findings.extend(self.head.config.sift(self.weakenings(), &mut review.waived));
        // Only what was agreed before the change can hide its waivers.
        analysis.findings.extend(self.base.config.sift(waivers, &mut review.waived));
        analysis.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        for finding in &analysis.findings {
            if let Some(changed) =
                finding.places().filter(|loc| self.is_of_head(loc)).find_map(|loc| self.lines.changed(loc))
            {
                review.anchors.insert((finding.loc.path().to_owned(), finding.fingerprint.clone()), changed);
            }
        }
        review
    }

    /// What the change takes away, though the head alone may show no fault.
    fn weakenings(&self) -> Vec<Finding> {
        let (Self { base, head, lines }, mut findings) = (self, Vec::new());
        let is_on = |rule: &Rule| head.config.choices.selects(rule.id, head.repository.policy);
        let differences = Differences::new(head.tree, base.tree);
        if is_on(&meta::PROTECTION_LOST) || is_on(&meta::UNPROVEN_CHANGE) {
            findings.extend(loss::findings(base, head, lines, &differences));
        }
        if is_on(&meta::PERMISSION_WIDENED) {
            findings.extend(posture::findings(base, head, lines, &differences));
        }
        findings
    }

    /// `new-waiver`
    pub fn waivers(&self) -> Vec<Finding> {
        let root = self.head.tree.root();
        let say = |loc: &Loc, words: &str| Finding::warning(loc, format!("this change {words}")).key(words);
        let mut findings = Vec::new();
        for (base, head) in self.policies().into_values() {
            let none = Policy::default();
            let (added, dropped) = relaxed::between(base.unwrap_or(&none), head.unwrap_or(&none), root);
            findings.extend(added.iter().map(|(words, loc)| say(loc, words)));
            let mut places: Vec<&Loc> = Vec::new();
            for (words, loc) in dropped.iter().filter(|(_, loc)| !self.base.config.is_central(loc)) {
                if !places.contains(&loc) {
                    places.push(loc);
                    findings.push(say(&self.lines.carried(loc), words));
                }
            }
        }
        for comment in self.new_comments() {
            findings.push(say(
                &comment.loc,
                &format!("adds the comment `hookproof: {} {}`", comment.verb, comment.rest),
            ));
        }
        let entries = self.new_baseline_entries();
        if let Some((first, rest)) = entries.split_first() {
            let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
            let finding = say(&first.0.loc, &format!("adds to the baseline {}{more}", first.1));
            findings.push(
                rest.iter().fold(finding, |finding, (entry, words)| finding.related(&entry.loc, words)),
            );
        }
        findings.retain(|finding| !self.head.config.is_central(&finding.loc));
        super::raised(&meta::NEW_WAIVER, findings, root)
    }

    /// What gives the head the base's policies and baseline, and silences its new comments.
    pub fn base_config(&self) -> Edits {
        let mut edits = Edits::default();
        let mut restore = |path: PathBuf, empty: String| {
            let [old, new] = [self.base, self.head].map(|version| version.tree.bytes(&path).ok());
            if old != new {
                edits.content.insert(path, old.unwrap_or_else(|| empty.into_bytes()));
            }
        };
        for dir in self.policies().into_keys() {
            restore(dir.join(policy::FILE_NAME), format!("version = {}\n", policy::VERSION));
        }
        restore(self.head.config.baseline.clone(), baseline::text([].into_iter(), self.head.tree.root()));
        for same_file in self.new_comments().chunk_by(|left, right| left.loc.path() == right.loc.path()) {
            let file = &same_file[0].loc.file;
            let mut text = file.text.clone();
            same_file
                .iter()
                .for_each(|comment| text.replace_range(comment.loc.span.range(), &comment.silenced()));
            let bytes = encode(&text, file.encoding).unwrap_or_else(|| text.into_bytes());
            edits.content.extend(self.head.tree.real(&file.path).ok().map(|real| (real, bytes)));
        }
        edits
    }

    /// Each finding of the base answers for one of the head: the same one, or failing that one that was
    /// reworded in place, whose file was renamed, or that goes round the rewritten guard in the same way.
    fn drop_inherited(&self, mut old: Vec<Finding>, new: &mut Vec<Finding>) {
        type Likeness<'a> = &'a dyn Fn(&Finding, &Finding) -> bool;
        let likenesses: [Likeness; 5] = [
            &|old, new| old.fingerprint == new.fingerprint,
            &|old, new| old.message == new.message && old.loc.path() == new.loc.path(),
            // A pattern that is written anew, or moved to another language, can show the same call.
            &|old, new| {
                old.witness.is_some()
                    && old.witness == new.witness
                    && old.help == new.help
                    && (old.loc.path() == new.loc.path() || !self.head.tree.is_file(old.loc.path()))
            },
            &|old, new| {
                (old.key == new.key || old.loc.line_text() == new.loc.line_text())
                    && !self.head.tree.is_file(old.loc.path())
                    && !self.base.tree.is_file(new.loc.path())
            },
            &|old, new| {
                let is_heir = old.loc.path() == new.loc.path() || !self.head.tree.is_file(old.loc.path());
                is_heir && old.routes.iter().any(|route| new.routes.contains(route))
            },
        ];
        for alike in likenesses {
            new.retain(|new| {
                let same = old.iter().position(|old| {
                    old.rule == new.rule
                        && old.severity >= new.severity
                        && !self.adds_route(old, new)
                        && alike(old, new)
                });
                same.map(|at| old.remove(at)).is_none()
            });
        }
    }

    /// Whether the finding now stands for a way round a guard that it did not. A guard that gains a rule gains that
    /// rule's other spellings, which were open before too; what an edit of a guard really opens is a loss.
    fn adds_route(&self, old: &Finding, new: &Finding) -> bool {
        let is_edit_of_a_guard = || {
            let hooks = self.head.projects.iter().filter(|project| !project.is_skipped());
            let hooks =
                hooks.flat_map(|project| project.settings.hooks.iter().map(move |hook| (project, hook)));
            let own: Vec<PathBuf> = hooks
                .flat_map(|(project, hook)| {
                    pair::inputs(project, hook).into_iter().chain([hook.loc.path().to_owned()])
                })
                .collect();
            let mut changed = new
                .places()
                .map(Loc::path)
                .filter(|path| !self.head.tree.agrees_with(self.base.tree, path))
                .peekable();
            changed.peek().is_some() && changed.all(|path| own.iter().any(|file| file == path))
        };
        new.routes.iter().any(|route| !old.routes.contains(route)) && !is_edit_of_a_guard()
    }

    /// What cannot be read may have changed in any way, so for a guard any edit of it counts.
    fn is_same_gap(&self, old: &Unread, new: &Unread) -> bool {
        let edited = |path: &Path| self.base.tree.bytes(path) != self.head.tree.bytes(path);
        let guard_is_edited = |project: &Project| {
            let mut hooks = project.gaps().filter(|(_, gap)| gap.loc == new.gap.loc).map(|(hook, _)| hook);
            hooks.any(|hook| {
                !self.base.has_hook(hook) || project.scripts_of(hook).iter().any(|script| edited(script))
            })
        };
        (old.gap.loc.path(), &old.gap.reason) == (new.gap.loc.path(), &new.gap.reason)
            && !(new.fails && self.head.projects.iter().any(guard_is_edited))
    }

    /// A hop of `protection-lost` is a line of the base, whose number means nothing in the head.
    fn is_of_head(&self, loc: &Loc) -> bool {
        self.head.tree.read(loc.path()).is_ok_and(|file| file.text == loc.file.text)
    }

    /// The base's and the head's policy for each folder that has one, and still exists.
    fn policies(&self) -> BTreeMap<&Path, (Option<&Policy>, Option<&Policy>)> {
        let mut pairs: BTreeMap<&Path, (Option<&Policy>, Option<&Policy>)> = BTreeMap::new();
        self.base
            .config
            .policies
            .iter()
            .for_each(|(dir, policy)| pairs.entry(dir).or_default().0 = Some(policy));
        self.head
            .config
            .policies
            .iter()
            .for_each(|(dir, policy)| pairs.entry(dir).or_default().1 = Some(policy));
        pairs.retain(|dir, _| self.head.tree.is_folder(dir));
        pairs
    }

    /// A comment that now stands over other code waives something else, so it is new too.
    fn new_comments(&self) -> Vec<&Directive> {
        let mut old: Vec<&Directive> = self.base.config.comments.iter().collect();
        let is_new = |new: &&Directive| {
            let moved =
                |old: &Directive| old.loc.path() == new.loc.path() || !self.head.tree.is_file(old.loc.path());
            let same = old.iter().position(|old| old.says_the_same(new) && moved(old));
            new.loc.path().starts_with(self.head.tree.root()) && same.map(|at| old.remove(at)).is_none()
        };
        self.head.config.comments.iter().filter(is_new).collect()
    }

    /// Each with words for its finding.
    fn new_baseline_entries(&self) -> Vec<(&Waiver, String)> {
        let entry = |waiver: &'a Waiver| match &waiver.scope {
            Scope::Baseline { fingerprint, severity, routes, .. } => Some((fingerprint, (*severity, routes))),
            _ => None,
        };
        let old: BTreeMap<_, _> = self.base.config.waivers.iter().filter_map(entry).collect();
        let is_new = |waiver: &&'a Waiver| {
            entry(waiver).is_some_and(|(print, (level, routes))| {
                let accepts_more = |known: &[String]| {
                    !known.is_empty()
                        && (routes.is_empty() || routes.iter().any(|route| !known.contains(route)))
                };
                old.get(print).is_none_or(|(was, known)| *was < level || accepts_more(known))
            })
        };
        let described = |waiver: &'a Waiver| match &waiver.scope {
            Scope::Baseline { path, .. } => Some((waiver, format!("a `{}` in `{path}`", waiver.rule))),
            _ => None,
        };
        self.head.config.waivers.iter().filter(is_new).filter_map(described).collect()
    }
}
