//! Guards whose verdict turns on how the language really works, against the real interpreters.

use super::Guard;
use crate::support::bash;

const PYTHON_START: &str = "import json, os, sys\ncommand = json.load(sys.stdin)['tool_input']['command']\n";
const DENY: &str = r#"'{"decision": "block", "reason": "no"}'"#;

fn assert_real(guard: &Guard, about: &str) {
    let real = ["rm", "ls"].map(|command| {
        let ran = guard.run_for_real(&bash(command));
        if ran.status == 2 || (ran.status == 0 && ran.stdout.starts_with("{\"decision\"")) {
            "block"
        } else {
            "pass"
        }
    });
    assert_eq!(guard.verdicts(["rm", "ls"]), real, "{about}");
}

#[test]
fn python_ends_and_flushes_as_it_does() {
    for body in [
        "print(DENY)\nos._exit(0)",
        "print(DENY, flush=True)\nos._exit(0)",
        "print(DENY)\nsys.stdout.flush()\nos._exit(0)",
        "print(DENY)\nos.system('echo first')",
        "import atexit\natexit.register(sys.exit, 2)",
        "sys.excepthook = lambda *error: os._exit(2)\nassert command != 'rm'",
        "sys.excepthook = lambda *error: None\nassert command != 'rm'",
        "def main():\n    if command == 'rm': sys.exit(2)\n    import sys\nmain()",
        "async def risky(): return command == 'rm'\nif risky(): sys.exit(2)",
        "async def main(): sys.exit(2)\nmain()",
    ] {
        assert_real(&Guard::new("py", &format!("{PYTHON_START}{}", body.replace("DENY", DENY))), body);
    }
}

#[test]
fn async_code_runs_in_its_real_order() {
    let read = "const read = async () => { let all = ''; for await (const part of process.stdin) all += part; return JSON.parse(all).tool_input.command; };\n\
                const main = async () => { if ((await read()) === 'rm') process.exit(2); };\n";
    for (extension, body) in [
        ("js", "main(); process.exit(0);"),
        ("js", "main().then(() => process.exit(0));"),
        ("js", "main(); Promise.resolve().then(() => process.exit(0));"),
        ("js", "main(); process.nextTick(() => process.exit(0));"),
        ("js", "(async () => { try { return Promise.reject(1); } catch { process.exit(2); } })();"),
        ("mjs", "await (main)(); process.exit(0);"),
        ("mjs", "const command = await (async () => read())(); process.exit(command === 'rm' ? 2 : 0);"),
        ("mjs", "if ((await (read())).length === 2) process.exit(2);"),
        ("mjs", "undeclared = 1; await main();"),
    ] {
        assert_real(&Guard::new(extension, &format!("{read}{body}")), body);
    }
}

#[test]
fn modules_are_found_as_node_finds_them() {
    for (extension, start) in [
        ("mjs", "import { word } from './rules.mjs';"),
        ("mjs", "import { word } from './rules';"),
        ("mjs", "import { word, other } from './rules.mjs';"),
        ("mjs", "import { word } from './folder';"),
        ("mjs", "import rules from './rules.json'; const { word } = rules;"),
        ("mjs", "import { late as word, load } from './rules.mjs'; load();"),
        ("js", "const { word } = require('./folder');"),
        ("js", "const { word } = require('./typed');"),
    ] {
        let guard = Guard::new(extension, &format!("{start}\nprocess.exit(word === 'rm' ? 2 : 0);"));
        guard.repo.file(
            "rules.mjs",
            "export const word = 'rm'; export let late; export function load() { late = 'rm'; }",
        );
        guard.repo.file("folder/index.js", "exports.word = 'rm';").file("typed.ts", "exports.word = 'rm';");
        guard.repo.file("rules.json", r#"{"word": "rm"}"#);
        assert_real(&guard, start);
    }
}

#[test]
fn rule_files_are_decoded_as_each_interpreter_does() {
    let js = |words: &str| {
        format!(
            "const fs = require('fs');\nif ({words}.includes(JSON.parse(fs.readFileSync(0)).tool_input.command)) process.exit(2);"
        )
    };
    let py = |words: &str| format!("{PYTHON_START}sys.exit(2 if command in {words} else 0)");
    let lists = [
        ("py", py("open('rules.txt').read().split('\\n')")),
        ("py", py("open('rules.txt', encoding='utf-8-sig').read().split()")),
        ("py", py("open('rules.txt', errors='ignore').read().split()")),
        ("js", js("fs.readFileSync('rules.txt', 'utf8').split('\\n')")),
    ];
    let utf16: Vec<u8> = "\u{feff}rm\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&b"\xEF\xBB\xBFrm\n"[..], b"rm\r\nx\r\n", b"rm\ncaf\xE9\n", &utf16] {
        for (extension, source) in &lists {
            let guard = Guard::new(extension, source);
            guard.repo.file("rules.txt", bytes);
            assert_real(&guard, &format!("{bytes:?} {source}"));
        }
    }
    for (extension, source) in [
        ("py", py("json.load(open('rules.json'))")),
        ("py", py("json.load(open('rules.json', 'rb'))")),
        ("js", js("JSON.parse(fs.readFileSync('rules.json', 'utf8'))")),
        ("js", js("require('./rules.json')")),
    ] {
        let guard = Guard::new(extension, &source);
        guard.repo.file("rules.json", "\u{feff}[\"rm\"]");
        assert_real(&guard, &source);
    }
}

#[test]
fn scripts_are_decoded_as_each_interpreter_does() {
    for (extension, bytes) in [
        ("py", &b"print('caf\xE9')\nraise SystemExit(2)"[..]),
        ("py", b"# coding: latin-1\nprint('caf\xE9')\nraise SystemExit(2)"),
        ("py", b"\xEF\xBB\xBFraise SystemExit(2)"),
        ("js", b"console.error('caf\xE9'); process.exit(2);"),
    ] {
        let guard = Guard::new(extension, "");
        guard.repo.file(&guard.file, bytes);
        assert_real(&guard, &String::from_utf8_lossy(bytes));
    }
}

#[test]
fn a_package_is_unknown_unless_it_has_a_model() {
    for (extension, source, verdict) in [
        ("mjs", "import 'acme-guard/hook';", "unknown"),
        ("js", "require('acme-guard');", "unknown"),
        ("js", "const acme = require('acme-guard');", "unknown"),
        ("js", "require('acme-log').info(JSON.parse(require('fs').readFileSync(0)));", "unknown"),
        (
            "mjs",
            "import 'dotenv/config'; import chalk from 'chalk'; console.error(chalk.red.bold('no')); process.exit(process.env.MODE === 'strict' ? 2 : 0);",
            "block",
        ),
        (
            "py",
            "import os, dotenv, requests, yaml\ndotenv.load_dotenv()\nraise SystemExit(2 if os.environ['MODE'] == 'strict' and not yaml.safe_load('lax: no')['lax'] else 0)",
            "block",
        ),
        ("py", "from loguru import logger\nlogger.info('refused')\nraise SystemExit(2)", "block"),
        (
            "py",
            "import ast\ntry:\n    ast.parse('x =')\nexcept SyntaxError:\n    raise SystemExit(2)",
            "unknown",
        ),
        ("py", "import json\nraise SystemExit(json.loads('1', parse_int=lambda text: 2))", "unknown"),
    ] {
        let guard = Guard::new(extension, source);
        guard.repo.file(".env", "MODE=strict\n");
        assert_eq!(guard.verdicts(["rm"]), [verdict], "{source}");
    }
}

#[test]
fn complaints_do_not_multiply_the_paths() {
    let checks: String =
        (0..16).map(|n| format!("if not os.path.exists('{n}.ok'): errors.append('no file {n}')\n")).collect();
    for report in [
        "if errors: print(', '.join(errors), file=sys.stderr)",
        "for error in errors: print(f'- {error}', file=sys.stderr)",
        "def tell(text): print(json.dumps({'systemMessage': text}))\nif len(errors) > 0: tell(f'{len(errors)} faults: ' + ' '.join(f'- {one}' for one in errors))",
    ] {
        let guard = Guard::new("py", &format!("{PYTHON_START}errors = []\n{checks}{report}"));
        assert_eq!(guard.verdicts(["rm"]), ["pass"], "{report}");
    }
    let checks: String =
        (0..16).map(|n| format!("if (!fs.existsSync('{n}.ok')) errors.push('no file {n}');\n")).collect();
    let report = "if (errors.length) console.error(errors.map((one) => `- ${one}`).join('\\n'));";
    assert_eq!(
        Guard::new("js", &format!("const fs = require('fs'), errors = [];\n{checks}{report}"))
            .verdicts(["rm"]),
        ["pass"]
    );
}

#[test]
fn a_large_table_is_built_once() {
    let guard = Guard::new(
        "py",
        "import json, os, sys\nTABLE = {}\nfor number in range(6000):\n    TABLE[f'tool{number}'] = number\n\
         command = json.load(sys.stdin)['tool_input']['command']\n\
         for marker in 'abc':\n    if os.path.exists(marker): print(marker, file=sys.stderr)\n\
         if 'terraform apply' in command: sys.exit(2)",
    );
    guard.repo.file("Makefile", "deploy:\n\tterraform apply\n");
    assert_eq!(guard.repo.json(&["check"])["not_analysed"], serde_json::json!([]));
    assert_eq!(guard.repo.findings("uncovered-wrapper").len(), 1);
}

#[test]
fn a_process_does_not_wait_for_a_daemon_thread() {
    let body = "import threading, time\ndef watch():\n    time.sleep(900)\n    os._exit(0)\n\
        threading.Thread(target=watch, daemon=True).start()\nsys.exit(2 if command == 'rm' else 0)";
    assert_real(&Guard::new("py", &format!("{PYTHON_START}{body}\n")), body);
}
