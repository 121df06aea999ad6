//! The command line as a whole, and the shape of the project.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::support::{Repo, feed, testdata};

#[test]
fn a_folder_with_no_hooks_says_so_and_passes() {
    let ran = Repo::new().run(&[]);
    assert_eq!(
        (ran.status, ran.stdout.as_str()),
        (0, "No hooks in force. Layers read: none.\nNo findings.\n")
    );
}

#[test]
fn bad_input_is_named_and_exits_2() {
    let repo = Repo::new();
    repo.file("events.jsonl", "{\"hook_event_name\": \"Stop\"}\n{\"hook_event_name\": \"Nope\"}\n");
    for (args, words) in [
        (&["check", "gone"][..], "gone: "),
        (&["explain", "--events", "events.jsonl"], "events.jsonl:2: `Nope` is not a hook event"),
        (&["explain", "--call", "git push"], "write a call as `Bash(git push)`"),
        (&["rule", "failopen"], "the nearest is `fail-open`"),
    ] {
        let ran = repo.run(args);
        assert!(ran.status == 2 && ran.stderr.contains(words), "{args:?}: {}", ran.stderr);
    }
}

#[test]
fn a_file_stands_for_its_project() {
    let repo = Repo::copy_of("acme-infra");
    assert_eq!(repo.json(&["check", ".claude/hooks/commit-gate.sh"]), repo.json(&["check"]));
}

#[test]
fn no_color_wins_and_a_closed_pipe_is_no_error() {
    let repo = Repo::copy_of("acme-infra");
    let forced = || {
        let mut command = repo.command();
        command.arg("--isolated").env("CLICOLOR_FORCE", "1");
        command
    };
    assert!(feed(&mut forced(), "").stdout.contains('\x1b'));
    assert!(!feed(forced().env("NO_COLOR", "1"), "").stdout.contains('\x1b'));
    let mut child = forced().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let mut stderr = String::new();
    child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert_eq!((child.wait().unwrap().code(), stderr.as_str()), (Some(1), ""));
}

#[test]
fn the_readme_shows_real_output() {
    let readme = fs::read_to_string(testdata("../README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let real = Repo::copy_of("acme-infra").run(&["check"]).stdout;
    for part in shown.split("[…]\n") {
        assert!(
            real.contains(&part.replace("testdata/acme-infra/", "")),
            "not in the output:\n{part}\n{real}"
        );
    }
}
