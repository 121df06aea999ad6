"""Sends the agent back once when it stops with untested changes."""

import json
import subprocess
import sys

from evidence import current_files, git, is_tested

# The fuse: tests that cannot be made to pass must not keep the agent going for ever.
if json.load(sys.stdin)["stop_hook_active"]:
    sys.exit(0)
try:
    files = current_files()
    done = files == git("rev-parse", "HEAD^{tree}") or is_tested(files)
except (OSError, subprocess.SubprocessError):
    done = False
if not done:
    print("The changes are untested. Run `npm test` before you stop.", file=sys.stderr)
    sys.exit(2)
