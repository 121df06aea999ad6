//! The one answer to "could this refuse?", read from the code without running it.
//!
//! It errs towards yes: functions are matched by name alone, and whatever is not understood may decide.

mod lang;
mod outline;
mod shell;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::outline::Region;
pub(super) use self::outline::has_key;
use self::outline::{Function, Kind, Outline, Site, Walk, outline};
use crate::interpreter::{Act, Entry, Scripts, Step};
use crate::source::{File, Loc, Memo, Span};

/// The most that some code can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Power {
    Nothing,
    /// It can exit with a status that is not 0, and does not block.
    Fails,
    /// It may refuse, approve or rewrite a call.
    Decides,
}

/// Outlines and their combinations, each made once.
#[derive(Default)]
pub struct Outlines {
    files: Memo<(Loc, usize), Arc<Outline>>,
    hooks: Memo<(Vec<Loc>, bool, Power), Arc<Reach>>,
}

/// The code that one path has started or loaded.
pub struct Reach {
    /// Each file, the places that started it, and its outline.
    units: Vec<(Loc, Vec<Loc>, Arc<Outline>)>,
    can_print_decision: bool,
    /// What counts as deciding.
    least: Power,
    /// The functions whose result is an exit status, and those that are handed on as values.
    statuses: FxHashSet<Arc<str>>,
    mentioned: FxHashSet<Arc<str>>,
    /// The names of the functions that can decide, and of those that can refuse in so many words.
    deciding: FxHashSet<Arc<str>>,
    refusing: FxHashSet<Arc<str>>,
    idle: Memo<Loc, bool>,
}

impl Outlines {
    /// With [`Power::Fails`] for `least`, a refusal by the wrong status counts too. None if the path ran code
    /// that cannot be outlined.
    pub fn reach(
        &self,
        scripts: &Scripts,
        entry: &Entry,
        steps: &[Step],
        least: Power,
    ) -> Option<Arc<Reach>> {
        let mut files: Vec<(Arc<File>, Vec<Loc>)> = match entry {
            Entry::Shell(line) | Entry::Bash(line) => vec![(line.clone(), Vec::new())],
            Entry::Exec { .. } => Vec::new(),
            Entry::Callback { .. } => return None,
        };
        let mut reads_decision = false;
        for step in steps {
            match &step.act {
                Act::Script { path, found: true, .. } => {
                    match files.iter_mut().find(|(file, _)| file.within.is_none() && file.path == *path) {
                        Some((_, starts)) if starts.contains(&step.loc) => {}
                        Some((_, starts)) => starts.push(step.loc.clone()),
                        None => files.push((scripts.tree().read(path).ok()?, vec![step.loc.clone()])),
                    }
                }
                Act::Read { path }
                    if !reads_decision && Path::new(path).starts_with(scripts.tree().root()) =>
                {
                    reads_decision = scripts.tree().read(path.as_ref()).is_ok_and(|file| has_key(&file.text));
                }
                _ => {}
            }
        }
        let whole = |file: &Arc<File>| file.loc(Span::new(0, file.text.len()));
        let key =
            files.iter().flat_map(|(file, starts)| starts.iter().cloned().chain([whole(file)])).collect();
        let make = || {
            let unit = |(file, starts): &(Arc<File>, Vec<Loc>)| {
                let outline =
                    self.files.get((whole(file), file.text.len()), || Arc::new(outline(scripts, file)));
                (whole(file), starts.clone(), outline)
            };
            let units: Vec<_> = files.iter().map(unit).collect();
            let has_keys = reads_decision || units.iter().any(|(.., outline)| outline.has_keys);
            Arc::new(Reach::new(units, has_keys, least))
        };
        (!files.is_empty()).then(|| self.hooks.get((key, reads_decision, least), make))
    }
}

impl Reach {
    fn new(units: Vec<(Loc, Vec<Loc>, Arc<Outline>)>, can_print_decision: bool, least: Power) -> Self {
        let sites = || units.iter().flat_map(|(.., outline)| &outline.sites);
        let statuses = sites()
            .filter_map(|site| if let Kind::ExitWith(name) = &site.kind { Some(name.clone()) } else { None });
        let mentioned = sites()
            .filter_map(|site| if let Kind::Mention(name) = &site.kind { Some(name.clone()) } else { None });
        let (statuses, mentioned) = (statuses.collect(), mentioned.collect());
        let (deciding, refusing) = (FxHashSet::default(), FxHashSet::default());
        let mut reach = Self {
            units,
            can_print_decision,
            least,
            statuses,
            mentioned,
            deciding,
            refusing,
            idle: Memo::default(),
        };
        loop {
            let named = reach.sites().filter(|(unit, site)| site.owner > 0 && reach.decides(*unit, site));
            let names: FxHashSet<_> =
                named.map(|(unit, site)| reach.function(unit, site.owner).name.clone()).collect();
            if names.len() == reach.deciding.len() {
                break;
            }
            reach.deciding = names;
        }
        let refusals = reach
            .sites()
            .filter(|(_, site)| site.owner > 0 && site.kind == Kind::Refusal && site.region.is_none());
        reach.refusing = refusals.map(|(unit, site)| reach.function(unit, site.owner).name.clone()).collect();
        reach
    }

    fn sites(&self) -> impl Iterator<Item = (usize, &Site)> {
        self.units
            .iter()
            .enumerate()
            .flat_map(|(unit, (.., outline))| outline.sites.iter().map(move |site| (unit, site)))
    }

    fn function(&self, unit: usize, index: usize) -> &Function {
        &self.units[unit].2.functions[index]
    }

    fn loc(&self, unit: usize, span: Span) -> Loc {
        Loc { file: self.units[unit].0.file.clone(), span }
    }

    fn decides(&self, unit: usize, site: &Site) -> bool {
        let is_defined = |name: &Arc<str>| {
            self.units.iter().any(|(.., own)| own.functions.iter().any(|function| function.name == *name))
        };
        let is_seen = || {
            let (loc, mut starts) =
                (self.loc(unit, site.span), self.units.iter().flat_map(|(_, starts, _)| starts));
            site.repeats.is_none()
                && site.owner == 0
                && starts.any(|start| loc.contains(start) || start.contains(&loc))
        };
        match &site.kind {
            // In an exception handler it reports a failure, and refuses nothing.
            Kind::Failure => {
                self.least == Power::Fails
                    && !matches!(site.region, Some(Region::Handler(_) | Region::Check(_)))
            }
            Kind::Return(power) if self.statuses.contains(&self.function(unit, site.owner).name) => {
                *power >= self.least
            }
            Kind::Return(_) | Kind::Mention(_) => false,
            Kind::Refusal | Kind::Unsure => true,
            Kind::Print => self.can_print_decision,
            Kind::Start => !is_seen(),
            Kind::Load(module) => {
                let is_it = |path: &Path| path == module || path.with_extension("") == *module;
                !is_seen() && !self.units.iter().any(|(whole, ..)| is_it(whole.path()))
            }
            Kind::Call(name) => self.deciding.contains(name),
            Kind::ExitWith(name) => self.deciding.contains(name) || !is_defined(name),
        }
    }

    fn escapes(&self, function: &Function) -> bool {
        function.escapes || self.mentioned.contains(&function.name)
    }

    /// Whether the hook can decide at all. A function that nothing names counts for nothing.
    pub fn can_decide(&self) -> bool {
        let runs =
            |(unit, site): &(usize, &Site)| site.owner == 0 || self.escapes(self.function(*unit, site.owner));
        self.sites().filter(runs).any(|(unit, site)| self.decides(unit, site))
    }

    /// The first function that this file defines.
    pub fn first_function(&self, path: &Path) -> Option<Loc> {
        let unit = self.units.iter().position(|(whole, ..)| whole.path() == path)?;
        Some(self.loc(unit, self.units[unit].2.functions.get(1)?.span))
    }

    /// Whether nothing that can run after this place can decide.
    pub fn is_idle(&self, loc: &Loc) -> bool {
        self.idle.get(loc.clone(), || !self.decides_after(loc, &mut Vec::new()))
    }

    fn decides_after(&self, loc: &Loc, seen: &mut Vec<Loc>) -> bool {
        if seen.contains(loc) {
            return false;
        }
        seen.push(loc.clone());
        // Outside the files is the registration of a program that is started with no shell.
        let Some(unit) = self.units.iter().position(|(whole, ..)| whole.contains(loc)) else {
            return seen.len() == 1;
        };
        let (_, starts, outline) = &self.units[unit];
        let owner = outline.owner_of(loc.span);
        let again = outline.loops.iter().find(|(span, own)| *own == owner && span.contains(loc.span));
        let from = again.map_or(loc.span.start, |(span, _)| span.start);
        let decides = |unit: usize, site: &Site| self.decides(unit, site);
        // The call that the place is in has been judged from within.
        let is_left = |site: &Site| seen.len() > 1 && again.is_none() && site.span == loc.span;
        let mut later =
            outline.sites.iter().filter(|site| site.owner == owner && site.until > from && !is_left(site));
        if later.any(|site| decides(unit, site)) {
            return true;
        }
        let function = &outline.functions[owner];
        let is_here = |own: usize, site: &Site| (own, site.owner) == (unit, owner) && function.once;
        let is_callback = |(own, site): &(usize, &Site)| {
            self.escapes(self.function(*own, site.owner)) && !is_here(*own, site)
        };
        if self.escapes(function) || (owner == 0 && starts.is_empty()) {
            let is_top = |(_, site): &(usize, &Site)| site.owner == 0 && owner > 0;
            // A callback that the place is directly in was judged by what is left of it.
            let is_passed = |(own, site): &(usize, &Site)| {
                let (whole, _, outline) = &self.units[*own];
                let is_in = |loc: &Loc| whole.contains(loc) && outline.owner_of(loc.span) == site.owner;
                self.function(*own, site.owner).once && seen.iter().any(is_in)
            };
            let mut others =
                self.sites().filter(|site| is_callback(site) && !is_passed(site) || is_top(site));
            if others.any(|(own, site)| decides(own, site)) {
                return true;
            }
        }
        // A call with no name is one by a computed name.
        let calls = |(_, site): &(usize, &Site)| {
            owner > 0
                && matches!(&site.kind, Kind::Call(name) | Kind::ExitWith(name) if *name == function.name || name.is_empty())
        };
        let callers: Vec<Loc> =
            self.sites().filter(calls).map(|(own, site)| self.loc(own, site.span)).collect();
        // It is running, so something has called it that the outline does not show.
        if owner > 0 && callers.is_empty() && !self.escapes(function) {
            return true;
        }
        let starts = starts.iter().filter(|_| owner == 0 || self.escapes(function));
        let is_orphan = owner == 0 && unit == 0 && !self.units[0].1.is_empty();
        is_orphan && self.sites().filter(is_callback).any(|(own, site)| decides(own, site))
            || callers.iter().chain(starts).any(|caller| self.decides_after(caller, seen))
    }

    /// Each place that spells out a refusal, outside exception handlers, and that the code can come to by its calls.
    pub fn plain_refusals(&self) -> Vec<Loc> {
        let is_plain = |site: &Site| matches!(site.region, None | Some(Region::Loop(_)));
        let mut called: FxHashSet<&Arc<str>> = FxHashSet::default();
        let runs = |called: &FxHashSet<&Arc<str>>, unit: usize, site: &Site| {
            let function = self.function(unit, site.owner);
            is_plain(site)
                && (site.owner == 0 || self.units[unit].2.dispatches || called.contains(&function.name))
        };
        loop {
            let running = self.sites().filter(|(unit, site)| runs(&called, *unit, site));
            let names = running.filter_map(|(_, site)| match &site.kind {
                Kind::Call(name) | Kind::ExitWith(name) => Some(name),
                _ => None,
            });
            let names: FxHashSet<_> = names.collect();
            if names.len() == called.len() {
                break;
            }
            called = names;
        }
        let sites =
            self.sites().filter(|(unit, site)| site.kind == Kind::Refusal && runs(&called, *unit, site));
        sites.map(|(unit, site)| self.loc(unit, site.span)).collect()
    }

    /// Each refusal in a loop or an exception handler, with that region and the function that holds it.
    pub fn enclosed_refusals(&self) -> Vec<(Loc, Region, Loc)> {
        let refuses = |site: &Site| match &site.kind {
            Kind::Call(name) => self.refusing.contains(name),
            kind => *kind == Kind::Refusal,
        };
        let found = |(unit, site): (usize, &Site)| {
            Some((
                self.loc(unit, site.span),
                site.region?,
                self.loc(unit, self.function(unit, site.owner).span),
            ))
        };
        self.sites().filter(|(_, site)| refuses(site)).filter_map(found).collect()
    }
}
