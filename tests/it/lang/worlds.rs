//! Gates made at random from a fixed seed, run for real in every world of marker files and stubbed programs.

use std::collections::BTreeSet;
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::support::{Repo, bash, feed};

/// Pieces of a language, apart by `¦`. `?` stands for a test and `§` for a statement.
struct Grammar {
    program: &'static str,
    extension: &'static str,
    start: &'static str,
    tests: &'static str,
    steps: &'static str,
    shapes: &'static str,
    /// Each loop's statement may test `line`.
    loops: &'static str,
    line_tests: &'static str,
    ends: &'static str,
    /// The function `gate` from its statements and its last test.
    gate: fn(&[String], &str) -> String,
    /// Ends the hook as `gate` says.
    hook: &'static str,
    /// Prints what each function in `GATES` says.
    driver: &'static str,
}

const PYTHON: Grammar = Grammar {
    program: "python3",
    extension: "py",
    start: "import functools, json, os, subprocess, sys\nGATES = []\n@functools.cache\n\
            def git(verb): return subprocess.run(['git', verb], capture_output=True, text=True).stdout\n",
    tests: "os.path.exists('a') ¦ os.path.exists('b') ¦ not os.path.exists('c') ¦ git('branch').strip() == 'main' ¦ x ¦ notes ¦ n > 1 ¦ state['on']",
    steps: "x = True ¦ y = x ¦ y = not y ¦ n += 1 ¦ notes.append('no a') ¦ notes.append('no b') ¦ text += 'one more ' ¦ \
            text = ', '.join(notes) ¦ state['on'] = True ¦ mark(state) ¦ notes = [] ¦ other = notes ¦ other.append('no c') ¦ \
            print(text, file=sys.stderr)",
    shapes: "if ?:\n>§ ¦ if ?:\n>§\nelse:\n>§ ¦ for i in (1, 2):\n>§ ¦ §\n§ ¦ try:\n>open('b').close()\n>§\nexcept OSError:\n>§",
    loops: "for line in git('diff').splitlines():\n>if ?:\n>>§\n>elif ?:\n>>§ ¦ for line in git('diff').split():\n>§",
    line_tests: "line.startswith('src/') ¦ line == 'db/x' ¦ line.endswith('.md')",
    ends: "x and y ¦ y and state['on'] ¦ n >= 3 ¦ len(notes) == 2 ¦ 'no b' in notes ¦ 'no b' in text ¦ text.count('more') == 2 ¦ \
           notes and not x ¦ ' '.join(other).endswith('a no c') ¦ f'{text}!' == 'no a!'",
    gate: |lines, end| {
        let body = lines.join("\n").replace('\n', "\n    ");
        format!(
            "def gate():\n    x = y = False; n = 0; notes = []; other = []; text = ''; state = {{'on': False}}\n    \
             def mark(state): state['on'] = os.path.exists('c')\n    {body}\n    return 2 if {end} else 0\nGATES.append(gate)\n"
        )
    },
    hook: "sys.exit(gate())",
    driver: "for gate in GATES: print(gate())",
};

const JAVASCRIPT: Grammar = Grammar {
    program: "node",
    extension: "js",
    start: "const fs = require('fs'), GATES = [], said = {};\n\
            const git = (verb) => (said[verb] ??= require('child_process').spawnSync('git', [verb], { encoding: 'utf8' })).stdout;\n",
    tests: "fs.existsSync('a') ¦ fs.existsSync('b') ¦ !fs.existsSync('c') ¦ git('branch').trim() === 'main' ¦ x ¦ notes.length > 0 ¦ n > 1 ¦ state.on",
    steps: "x = true; ¦ y = await x; ¦ y = !y; ¦ n++; ¦ notes.push('no a'); ¦ notes.push('no b'); ¦ text += 'one more '; ¦ \
            text = notes.join(', '); ¦ state.on = true; ¦ await mark(state); ¦ notes = []; ¦ other = notes; ¦ other.push('no c'); ¦ \
            console.error(text);",
    shapes: "if (?) { § } ¦ if (?) { § } else { § } ¦ for (let i = 0; i < 2; i++) { § } ¦ § § ¦ try { fs.statSync('b'); § } catch { § }",
    loops: "for (const line of git('diff').split('\\n').filter(Boolean)) { if (?) { § } else if (?) { § } } ¦ \
            { const all = git('diff').split('\\n'); for (let i = 0; i < all.length; i++) { const line = all[i]; if (?) { § } else if (?) { § } } }",
    line_tests: "line.startsWith('src/') ¦ line === 'db/x' ¦ line.endsWith('.md')",
    ends: "x && y ¦ y && state.on ¦ n >= 3 ¦ notes.length === 2 ¦ notes.includes('no b') ¦ text.includes('no b') ¦ text.length === 18 ¦ \
           notes.length && !x ¦ other.join(' ').endsWith('a no c') ¦ `${text}!` === 'no a!'",
    gate: |lines, end| {
        format!(
            "GATES.push(async () => {{ let x = false, y = false, n = 0, notes = [], other = [], text = ''; const state = {{ on: false }};\n\
             const mark = async (state) => {{ state.on = fs.existsSync('c'); }};\n{}\nreturn {end} ? 2 : 0; }});\n",
            lines.join("\n")
        )
    },
    hook: "GATES[0]().then((status) => process.exit(status));",
    driver: "(async () => { for (const gate of GATES) console.log(await gate()); })();",
};

fn one_of(pieces: &'static str) -> BoxedStrategy<String> {
    select(pieces.split(" ¦ ").collect::<Vec<_>>()).prop_map(str::to_owned).boxed()
}

/// A shape with its tests and statements filled in. Each `>` at the start of a line indents it.
fn filled(
    shapes: &'static str,
    test: BoxedStrategy<String>,
    inner: BoxedStrategy<String>,
) -> BoxedStrategy<String> {
    (one_of(shapes), vec(test, 2), vec(inner, 2))
        .prop_map(|(shape, mut tests, mut inner)| {
            let line = |line: &str| {
                let (bare, mut text) = (line.trim_start_matches('>'), String::new());
                for c in bare.chars() {
                    match c {
                        '?' => text += &tests.remove(0),
                        '§' => text += &inner.remove(0),
                        c => text.push(c),
                    }
                }
                let indent = "    ".repeat(line.len() - bare.len());
                format!("{indent}{}", text.replace('\n', &format!("\n{indent}")))
            };
            shape.lines().map(line).collect::<Vec<_>>().join("\n")
        })
        .boxed()
}

fn gates(grammar: &'static Grammar, with_loop: bool) -> Vec<String> {
    let step = one_of(grammar.steps);
    let line =
        step.clone().prop_recursive(2, 6, 2, |inner| filled(grammar.shapes, one_of(grammar.tests), inner));
    let open = filled(grammar.loops, one_of(grammar.line_tests), step);
    let gate = (vec(line, if with_loop { 2 } else { 5 }), open, one_of(grammar.ends)).prop_map(
        move |(mut lines, open, end)| {
            if with_loop {
                lines.insert(1, open);
            }
            (grammar.gate)(&lines, &end)
        },
    );
    let mut runner = TestRunner::deterministic();
    (0..if with_loop { 40 } else { 100 }).map(|_| gate.new_tree(&mut runner).unwrap().current()).collect()
}

/// For each gate, the verdicts that it really gives in some world.
fn real_verdicts(grammar: &Grammar, gates: &[String], diffs: &[&str]) -> Vec<BTreeSet<&'static str>> {
    let mut verdicts = vec![BTreeSet::new(); gates.len()];
    for (bits, diff) in (0..16).flat_map(|bits| diffs.iter().map(move |diff| (bits, diff))) {
        let world = Repo::new();
        for (_, marker) in ["a", "b", "c"].into_iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1) {
            world.file(marker, "");
        }
        let branch = if bits & 8 == 0 { "main" } else { "topic" };
        world.script(
            "bin/git",
            &format!("#!/bin/sh\nif [ $1 = branch ]; then echo {branch}; else printf '{diff}'; fi\n"),
        );
        world.file("all", format!("{}{}{}", grammar.start, gates.concat(), grammar.driver));
        let path = format!("{}/bin:{}", world.root.display(), std::env::var("PATH").unwrap());
        let ran =
            feed(Command::new(grammar.program).arg("all").current_dir(&world.root).env("PATH", path), "");
        assert_eq!(ran.stdout.lines().count(), gates.len(), "{}", ran.stderr);
        for (seen, status) in verdicts.iter_mut().zip(ran.stdout.lines()) {
            seen.insert(if status == "2" { "block" } else { "pass" });
        }
    }
    verdicts
}

/// With marker files alone the prediction is exact. With a loop over a program's output it holds every real outcome.
fn assert_predicted(grammar: &'static Grammar, with_loop: bool) {
    let (gates, repo) = (gates(grammar, with_loop), Repo::new());
    let hook = |(index, gate): (usize, &String)| {
        let file = format!("gate{index}.{}", grammar.extension);
        repo.file(&file, format!("{}{gate}{}", grammar.start, grammar.hook));
        json!({"type": "command", "command": format!("{} {file}", grammar.program)})
    };
    let hooks: Vec<_> = gates.iter().enumerate().map(hook).collect();
    repo.settings(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]}}));
    let answer = repo.explain(&[bash("ls")]).remove(0);
    let diffs: &[&str] =
        if with_loop { &["", "db/x\\nsrc/a\\n", "src/a\\nb.md\\nsrc/c\\ndb/x\\nd.md\\n"] } else { &[""] };
    let (mut misses, mut unknown) = (Vec::new(), 0);
    for ((gate, real), hook) in
        gates.iter().zip(real_verdicts(grammar, &gates, diffs)).zip(answer["hooks"].as_array().unwrap())
    {
        let predicted: BTreeSet<&str> = match hook["verdict"].as_str().unwrap() {
            "depends" => {
                hook["possible"].as_array().unwrap().iter().map(|one| one.as_str().unwrap()).collect()
            }
            verdict => [verdict].into(),
        };
        if with_loop && predicted.contains("unknown") {
            unknown += 1;
        } else if !real.is_subset(&predicted) || (!with_loop && real != predicted) {
            misses.push(format!("really {real:?}, predicted {predicted:?}:\n{gate}"));
        }
    }
    assert!(misses.is_empty(), "{} misses\n{}", misses.len(), misses.join("\n"));
    assert!(unknown * 10 <= gates.len(), "{unknown} are unknown");
}

#[test]
fn merging_python_paths_loses_no_outcome() {
    assert_predicted(&PYTHON, false);
}

#[test]
fn merging_javascript_paths_loses_no_outcome() {
    assert_predicted(&JAVASCRIPT, false);
}

#[test]
fn a_python_loop_over_an_unknown_list_loses_no_outcome() {
    assert_predicted(&PYTHON, true);
}

#[test]
fn a_javascript_loop_over_an_unknown_list_loses_no_outcome() {
    assert_predicted(&JAVASCRIPT, true);
}
