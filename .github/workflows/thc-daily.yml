# A day's file takes too long to share a run with the streams.
name: THC daily

on:
  schedule:
    - cron: "20 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: thc-daily

jobs:
  fetch:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    permissions: { contents: read, packages: write }
    uses: ./.github/workflows/fetch.yml
    with:
      lanes: '["thc-ct"]'
