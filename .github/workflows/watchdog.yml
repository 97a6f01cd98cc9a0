# Opens and closes issues, and starts the workflows that have stopped.
name: Watchdog

on:
  schedule:
    - cron: "47 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: watchdog

env:
  DPK_STORE: ${{ vars.DPK_STORE }}
  GITHUB_TOKEN: ${{ github.token }}

jobs:
  watch:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: { contents: read, packages: read, issues: write, actions: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - run: dpk actions watchdog
        env:
          DPK_WORKER_URL: ${{ vars.DPK_WORKER_URL }}
      - if: ${{ !cancelled() }}
        run: dpk actions dispatch --older-than 1h live.yml
      - if: ${{ !cancelled() }}
        run: dpk actions dispatch --older-than 26h thc-monthly.yml
