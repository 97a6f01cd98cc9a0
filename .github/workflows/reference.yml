# Refreshes the Public Suffix List and the list of CT logs, and runs the daily RDAP and coverage checks
# on what has been compacted.
name: References and checks

on:
  schedule:
    - cron: "13 5,17 * * *"
  workflow_dispatch:

permissions: {}

concurrency: reference

jobs:
  fetch:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    permissions: { contents: read, packages: write }
    uses: ./.github/workflows/fetch.yml
    with:
      lanes: '["psl,ct-logs", "rdap,coverage"]'
