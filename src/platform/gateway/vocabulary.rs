//! The words of `rules/catalog/gateways.toml`, and the reading of a name as words.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Acts;

/// The words of a name, a path or a sentence, in lower case.
#[derive(Default)]
pub struct Words(pub Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = Self::default();
        words.add(text);
        words
    }

    pub fn add(&mut self, text: &str) {
        // The one name of a provider that its capitals would cut in two.
        let spaced = heck::AsSnakeCase(text.replace("OpenAI", "Openai")).to_string();
        self.0.extend(spaced.split('_').filter(|word| !word.is_empty()).map(str::to_owned));
    }

    pub fn fit(&self, phrases: &[Phrase]) -> bool {
        phrases.iter().any(|phrase| phrase.fits(self))
    }
}

/// Parts that must all be there, each a choice of words.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Phrase(Vec<Vec<Choice>>);

enum Choice {
    Word(String),
    Start(String),
    End(String),
}

impl From<String> for Phrase {
    fn from(text: String) -> Self {
        let choice = |choice: &str| match (choice.strip_suffix('*'), choice.strip_prefix('*')) {
            (Some(start), _) => Choice::Start(start.to_owned()),
            (_, Some(end)) => Choice::End(end.to_owned()),
            _ => Choice::Word(choice.to_owned()),
        };
        Self(text.split(' ').map(|part| part.split('|').map(choice).collect()).collect())
    }
}

fn has(part: &[Choice], word: &str) -> bool {
    part.iter().any(|choice| match choice {
        Choice::Word(whole) => word == whole,
        Choice::Start(start) => word.starts_with(start),
        Choice::End(end) => word.ends_with(end),
    })
}

impl Phrase {
    pub fn fits(&self, words: &Words) -> bool {
        self.0.iter().all(|part| words.0.iter().any(|word| has(part, word)))
    }

    /// Whether its parts come in their order, each soon after the last.
    pub fn is_said(&self, words: &Words) -> bool {
        /// Words from one part to the next.
        const GAP: usize = 8;
        let Some((first, rest)) = self.0.split_first() else { return false };
        let next = |at: usize, part: &Vec<Choice>| {
            Some(at + 1 + words.0[at + 1..].iter().take(GAP).position(|word| has(part, word))?)
        };
        let mut starts = words.0.iter().enumerate().filter(|(_, word)| has(first, word));
        starts.any(|(start, _)| rest.iter().try_fold(start, next).is_some())
    }

    /// Whether any part takes this word.
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|part| has(part, word))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ControlKind {
    pub name: String,
    pub acts: Acts,
    pub subjects: Option<Phrase>,
    pub phrases: Vec<Phrase>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub inert: Vec<Phrase>,
    pub makers: Phrase,
    pub layers: Vec<Phrase>,
    pub adapters: Vec<Phrase>,
    pub prompts: Vec<Phrase>,
    pub model_hooks: Vec<Phrase>,
    pub hook_words: Vec<Phrase>,
    pub other_events: Vec<Phrase>,
    pub probes: Vec<Phrase>,
    pub scripts: Vec<Phrase>,
    pub setup_checks: Vec<Phrase>,
    pub proxies: Vec<Phrase>,
    pub checking: Vec<Phrase>,
    pub claims: Vec<Phrase>,
    pub claim_subjects: Vec<Phrase>,
    pub guides: Vec<String>,
    pub lint_files: Vec<String>,
    pub lint_rules: Vec<String>,
    pub guard_tests: Vec<Phrase>,
    pub executor_marks: Vec<String>,
    pub run_verbs: Phrase,
    pub run_words: Phrase,
    pub tools: Vec<Phrase>,
    pub before_tool: Vec<Phrase>,
    pub control: Vec<ControlKind>,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| table!("catalog/gateways"));
