#!/usr/bin/env bash
# `key` names this version of the source for the cache; `install FOLDER` builds it.
set -euo pipefail
# Away from the checked repository, whose toolchain file and cargo settings must not steer the build.
cd "$(dirname "$0")/../.."

case "$1" in
  key) echo "key=$(find Cargo.toml Cargo.lock build.rs src rules -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)" ;;
  install) cargo install --locked --path . --root "$2" ;;
esac
