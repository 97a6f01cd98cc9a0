# Runs every check except the tests on real data.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency: ci-${{ github.event.pull_request.number || github.run_id }}

jobs:
  test:
    if: ${{ vars.DPK_STORE != '' || !github.event.repository.fork }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/dpk-tools
            target
          key: test-${{ hashFiles('Cargo.lock', 'scripts/*') }}
      - run: scripts/test
