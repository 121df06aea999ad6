//! hookproof says what the hooks of coding agents really enforce, without running them.
//!
//! The stable interface is the command line and its JSON. The library offers only [`run`].

/// The data of `rules/NAME.toml`, as `build.rs` has prepared it. A test of each makes sure that it fits its type.
macro_rules! table {
    ($name:literal) => {
        serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json")))
            .unwrap_or_else(|error| panic!("rules/{}.toml is malformed: {error}", $name))
    };
}

// In pipeline order: a module imports only from those above it.
mod source;

mod syntax;

mod host;

mod policy;

mod platform;

mod settings;

mod registry;

mod interpreter;

mod decide;

mod routes;

mod probe;

mod scenario;

mod rules;

mod triage;

mod replay;

mod audit;

mod report;

mod cli;

#[cfg(any(fuzzing, test))]
pub mod fuzz;

pub use cli::run;
