# Copy to .github/workflows/hookproof.yml. Replace OWNER and COMMIT with hookproof's repository and a commit of it.
name: hookproof

# No `paths` filter: a new make target or tool can open a gap as well as a changed hook can.
on:
  pull_request:
  merge_group:
  # This also fills the cache from which pull requests take the binary.
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  hookproof:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the base is read from history
          persist-credentials: false
      - uses: OWNER/hookproof@COMMIT
        with:
          # Each event is judged on what it brings, so an old fault turns nothing red.
          base: ${{ github.base_ref && format('origin/{0}', github.base_ref) || github.event.merge_group.base_sha || github.event.before }}
