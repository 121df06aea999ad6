//! Every bound on work, each set well above real use. Work is counted, never timed.

/// Bytes in one file.
pub const FILE_BYTES: u64 = 4 << 20;
/// Files in one walk of a repository.
pub const FILES: usize = 500_000;
/// Symbolic links followed in one path.
pub const LINKS: usize = 40;
/// Bytes in git's index, or in one allocation that git's data asks for.
pub const GIT_BYTES: usize = 256 << 20;
/// Patterns in one `.gitignore`.
pub const IGNORE_PATTERNS: usize = 5_000;
/// Nesting in any parser.
pub const NESTING: usize = 200;
/// Files that include or source one another, and wrappers that call one another.
pub const INCLUDE_DEPTH: usize = 32;
/// Function calls in progress.
pub const CALL_DEPTH: usize = 100;
/// Bytes in one string that a script or a variable expansion builds.
pub const STRING_BYTES: usize = 2 << 20;
/// Items in one list that a script builds.
pub const LIST_ITEMS: usize = 100_000;
/// Nodes in one YAML document once aliases are expanded.
pub const YAML_NODES: usize = 200_000;
/// Backtracking steps in one regex match.
pub const REGEX_STEPS: usize = 200_000;
/// Bytes in one pattern.
pub const PATTERN_BYTES: usize = 16 << 10;
/// Interpreter steps on one path through a hook.
pub const PATH_STEPS: u32 = 200_000;
/// The longest path for which the next two are stated. They grow in step with a longer one.
pub const USUAL_PATH_STEPS: u32 = 3_000;
/// Interpreter steps over all paths of one hook on one call.
pub const RUN_STEPS: u32 = 600_000;
/// The same while probing, which makes many calls.
pub const PROBE_STEPS: u32 = 8_000;
/// Interpreter steps in one search for a guard's rules, beside those that each rule adds when it is found.
pub const SEARCH_STEPS: usize = 30_000_000;
/// The same for a hook that is slow on any call.
pub const SLOW_SEARCH_STEPS: usize = 1_500_000;
/// The same for a hook in a template, which is not in force.
pub const TEMPLATE_SEARCH_STEPS: usize = 600_000;
/// Paths through one hook on one call.
pub const PATHS: usize = 256;
/// Stack for each analysis thread, enough for `NESTING` times `CALL_DEPTH`.
pub const STACK_BYTES: usize = 256 << 20;
