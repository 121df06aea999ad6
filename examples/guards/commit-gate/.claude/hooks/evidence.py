"""Which files the tests last passed on."""

import os
import subprocess
from pathlib import Path

PROJECT = Path(os.environ["CLAUDE_PROJECT_DIR"])
STATE = PROJECT / ".claude/state"
TESTED = STATE / "tested"


def git(*args: str) -> str:
    # An index of our own leaves what is staged alone.
    env = {**os.environ, "GIT_INDEX_FILE": str(STATE / "index")}
    done = subprocess.run(["git", *args], cwd=PROJECT, env=env, capture_output=True, text=True, check=True, timeout=20)
    return done.stdout.strip()


def current_files() -> str:
    """A hash of every file that git does not ignore, whichever tool wrote it."""
    STATE.mkdir(exist_ok=True)
    git("add", "--all")
    return git("write-tree")


def is_tested(files: str) -> bool:
    return TESTED.exists() and TESTED.read_text() == files
