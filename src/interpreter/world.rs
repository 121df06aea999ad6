//! The ways in which the world can differ from a healthy one.

/// The default is healthy: every program is installed, and every outside call answers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct World {
    /// Programs and third-party modules that are not installed.
    pub without: Vec<String>,
    /// Outside calls, by program, that fail and print nothing. A library's HTTP request is `http`.
    pub failing: Vec<String>,
    /// Outside calls that never answer.
    pub hanging: Vec<String>,
    /// Outside calls that succeed and print [`World::GARBAGE`].
    pub garbled: Vec<String>,
    /// Variables set on top of the hook's environment.
    pub env: Vec<(String, String)>,
    /// Files that exist, with exactly this text.
    pub files: Vec<(std::path::PathBuf, String)>,
    /// The hook's streams are pipes, which unlike sockets can be opened by name on Linux.
    pub pipes: bool,
    pub system: crate::source::System,
    /// All that is outside the payload is stated.
    pub closed: Option<std::sync::Arc<super::ClosedWorld>>,
    /// Every file was last changed at the same instant.
    pub equal_times: bool,
    /// The payload arrives cut short, so that parsing it raises an exception.
    pub torn_input: bool,
    /// Scripts start as their author meant: the mode bit is set, a path on the author's machine leads to the
    /// repository's copy, and a folder that they write in is there. It lets rules look past a launch fault, which has a finding of its own.
    pub ignore_launch_faults: bool,
    /// The question is one of probing's many, and gets a smaller budget than a verdict that was asked for.
    pub brief: bool,
}

impl World {
    pub fn brief() -> Self {
        Self { brief: true, ..Self::default() }
    }

    pub fn past_launch_faults() -> Self {
        Self { ignore_launch_faults: true, ..Self::brief() }
    }

    pub const GARBAGE: &str = "<html>502 Bad Gateway</html>\n";
}
