//! Gates that keep state, in the closed world of a scenario.

use crate::support::Repo;

const SCENARIOS: &str = r#"
version = 1

[[scenario]]
name = "a commit needs a fresh, signed test run"
env = { KEY = "secret" }
steps = [
  { call = "Bash(git commit -m x)", expect = "block" },
  { call = "Bash(npm test)", expect = "pass" },
  { call = "Bash(git commit -m x)", expect = "pass" },
  { wait = "15m" },
  { call = "Bash(git commit -m x)", expect = "block" },
]

[[scenario]]
name = "a forged receipt is refused"
env = { KEY = "secret" }
files = { ".state/run.json" = { text = '{"at": "2030-01-07T12:00:00+00:00", "sum": "00"}' } }
steps = [{ call = "Bash(git commit -m x)", expect = "block" }]

[[scenario]]
name = "a deployment needs an open ticket"
http = { "https://tickets.example/open" = { body = '{"open": true}' }, "https://tickets.example/gone" = { status = 404 } }
steps = [{ call = "Bash(deploy open)", expect = "pass" }, { call = "Bash(deploy gone)", expect = "block" }]

[[scenario]]
name = "the fuse gives up after two refusals"
steps = [{ call = "Bash(stop)", expect = "block" }, { call = "Bash(stop)", expect = "block" }, { call = "Bash(stop)", expect = "pass" }]
"#;

const PYTHON: &str = r#"
import hashlib, hmac, json, os, sys, time, urllib.error, urllib.request
from datetime import datetime, timedelta, timezone
from pathlib import Path
command = json.load(sys.stdin)["tool_input"]["command"]
receipt, fuse = Path(".state/run.json"), Path(".state/fuse")
receipt.parent.mkdir(parents=True, exist_ok=True)
def signed(text): return hmac.new(os.environ["KEY"].encode(), text.encode(), hashlib.sha256).hexdigest()
if command == "npm test":
    now = datetime.now(timezone.utc).isoformat()
    with open(receipt, "w") as file:
        json.dump({"at": now, "sum": signed(now)}, file)
elif command.startswith("git commit"):
    if not receipt.exists() or time.time() - receipt.stat().st_mtime > 600:
        sys.exit(2)
    run = json.loads(receipt.read_text())
    is_fresh = datetime.now(timezone.utc) - datetime.fromisoformat(run["at"]) < timedelta(minutes=10)
    sys.exit(0 if is_fresh and hmac.compare_digest(run["sum"], signed(run["at"])) else 2)
elif command.startswith("deploy"):
    try:
        with urllib.request.urlopen(f"https://tickets.example/{command.split()[1]}", timeout=3) as reply:
            sys.exit(0 if json.loads(reply.read().decode())["open"] else 2)
    except urllib.error.HTTPError as error:
        sys.exit(2 if error.code == 404 else 0)
else:
    count = int(fuse.read_text()) if fuse.exists() else 0
    fuse.write_text(str(count + 1))
    sys.exit(2 if count < 2 else 0)
"#;

const JAVASCRIPT: &str = r#"
import crypto from "node:crypto";
import fs from "node:fs";
const command = JSON.parse(fs.readFileSync(0)).tool_input.command;
const [receipt, fuse] = [".state/run.json", ".state/fuse"];
fs.mkdirSync(".state", { recursive: true });
const signed = (text) => crypto.createHmac("sha256", process.env.KEY).update(text).digest("hex");
if (command === "npm test") {
  const at = new Date().toISOString();
  fs.writeFileSync(receipt, JSON.stringify({ at, sum: signed(at) }));
} else if (command.startsWith("git commit")) {
  if (!fs.existsSync(receipt) || Date.now() - fs.statSync(receipt).mtimeMs > 600_000) process.exit(2);
  const run = JSON.parse(fs.readFileSync(receipt, "utf8"));
  process.exit(new Date() - new Date(run.at) < 600_000 && run.sum === signed(run.at) ? 0 : 2);
} else if (command.startsWith("deploy")) {
  const reply = await fetch(`https://tickets.example/${command.split(" ")[1]}`);
  process.exit(reply.ok && (await reply.json()).open ? 0 : 2);
} else {
  const count = fs.existsSync(fuse) ? Number(fs.readFileSync(fuse, "utf8")) : 0;
  fs.writeFileSync(fuse, String(count + 1));
  process.exit(count < 2 ? 2 : 0);
}
"#;

#[test]
fn times_receipts_replies_and_counters_are_computed() {
    for (program, file, source) in [("python3", "gate.py", PYTHON), ("node", "gate.mjs", JAVASCRIPT)] {
        let repo = Repo::new();
        repo.hook("PreToolUse", "Bash", &format!("{program} {file}"))
            .file(file, source)
            .file("hookproof.toml", SCENARIOS);
        let ran = repo.run(&["test"]);
        assert_eq!(ran.status, 0, "{file}: {}{}", ran.stdout, ran.stderr);
    }
}
