//! The flags by which `explain` is told what world to suppose.

use std::path::Path;

use super::Error;
use crate::policy::{Policy, Scenario, VERSION};
use crate::probe::Prober;
use crate::scenario::Conversation;
use crate::source::{Encoding, File, System};

#[derive(clap::Args)]
pub struct Supposed {
    /// The system that the hooks run on
    #[arg(long, value_enum, default_value_t)]
    pub os: System,
    /// Suppose the closed world in which this scenario of hookproof.toml starts
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// Suppose a closed world with this line of a scenario, such as 'files.".state/green".age = "2h"'
    #[arg(long, value_name = "TOML")]
    given: Vec<String>,
}

impl Supposed {
    /// `None` when the world is left open.
    pub fn conversation<'a>(&self, prober: &'a Prober<'a>) -> Result<Option<Conversation<'a>>, Error> {
        let named = |name: &String| {
            let all = || prober.policy.scenarios.iter();
            let found =
                all().find(|one| one.name == *name).or_else(|| all().find(|one| one.name.contains(name)));
            found.cloned().ok_or_else(|| format!("no scenario's name contains `{name}`"))
        };
        let mut worlds = self.scenario.as_ref().map(named).transpose()?.into_iter().chain(self.given()?);
        let Some(first) = worlds.next() else { return Ok(None) };
        let mut conversation = Conversation::new(prober, first.now, &first.world, self.os);
        worlds.for_each(|more| conversation.state(&more.world));
        conversation.wait(1);
        Ok(Some(conversation))
    }

    fn given(&self) -> Result<Option<Scenario>, Error> {
        if self.given.is_empty() {
            return Ok(None);
        }
        let text = format!("version = {VERSION}\n[[scenario]]\nname = 'given'\n{}\n", self.given.join("\n"));
        let policy =
            Policy::parse(&File::new("--given".into(), text, Encoding::Utf8), Path::new("/"), Path::new("/"));
        Ok(policy.map_err(|error| format!("--given: {}", error.message))?.scenarios.pop())
    }
}
