# A month does not fit on one runner's disk, so each sorts a range of its addresses.
name: THC monthly

on:
  schedule:
    - cron: "30 6 * * *"
  workflow_dispatch:

permissions: {}

concurrency: thc-monthly

env:
  DPK_STORE: ${{ vars.DPK_STORE }}
  GITHUB_TOKEN: ${{ github.token }}
  DPK_CONTACT: ${{ vars.DPK_CONTACT }}
  DPK_SKIP: ${{ vars.DPK_SKIP }}
  DPK_URLS: ${{ vars.DPK_URLS }}
  SCRATCH: ${{ vars.DPK_SCRATCH }}
  EXTEND: ${{ vars.DPK_ALLOW_EXTENSION }}

jobs:
  range:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    strategy:
      max-parallel: 4
      matrix:
        range: [0, 1, 2, 3, 4, 5, 6, 7]
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - run: dpk fetch --source thc-rdns --ranges 8 --range "$RANGE" ${SCRATCH:+--scratch "$SCRATCH"} ${EXTEND:+--allow-extension}
        env:
          RANGE: ${{ matrix.range }}

  assemble:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    needs: range
    concurrency: { group: root-writer, queue: max }
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - run: dpk fetch --source thc-rdns --ranges 8 --assemble ${SCRATCH:+--scratch "$SCRATCH"} ${EXTEND:+--allow-extension}
