"""Refuses a commit until the tests have passed on the files as they are. The handler turns a crash into a refusal."""

import json
import re
import sys

from evidence import current_files, is_tested

PREFIXES = r"((\w+=\S*|sudo|env|time|timeout\s+\S+)\s+)*"
GIT = r"(\S*/)?git(\s+-\S+(\s+[^-]\S*)?)*"
COMMIT = re.compile(rf"(^|[;&|(\n])\s*{PREFIXES}{GIT}\s+(commit|cherry-pick|revert)(\s|$)")
STAGING = re.compile(r"\s*(git add [^;&|<>`$\n]*&?)?")

command = json.load(sys.stdin)["tool_input"]["command"]
commit = COMMIT.search(command)
if commit is None:
    sys.exit(0)
# What runs first could change the files, or the folder, after this check.
if not STAGING.fullmatch(command[: commit.start()]):
    print("Blocked: make the commit in a call of its own.", file=sys.stderr)
    sys.exit(2)
if not is_tested(current_files()):
    print("Blocked: these files are untested. Run `npm test` first.", file=sys.stderr)
    sys.exit(2)
