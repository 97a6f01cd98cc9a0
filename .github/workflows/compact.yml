# Builds every pack that is due, from hours to years. A large pack is split into ranges of keys, which
# separate jobs build.
name: Compact

on:
  schedule:
    - cron: "35 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: compact

env:
  DPK_STORE: ${{ vars.DPK_STORE }}
  GITHUB_TOKEN: ${{ github.token }}
  SCRATCH: ${{ vars.DPK_SCRATCH }}

jobs:
  split:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    outputs:
      matrix: ${{ steps.split.outputs.matrix }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions: { contents: read, packages: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - id: split
        run: matrix=$(dpk compact --split plan.json) && echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with: { name: plan, path: plan.json, overwrite: true, retention-days: 7 }

  range:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' && fromJSON(needs.split.outputs.matrix).include[0] }}
    needs: split
    strategy:
      max-parallel: 6
      matrix: ${{ fromJSON(needs.split.outputs.matrix) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - uses: actions/download-artifact@v4
        with: { name: plan }
      - run: dpk compact --plan plan.json --range "$RANGE" ${SCRATCH:+--scratch "$SCRATCH"}
        env:
          RANGE: ${{ matrix.range }}

  assemble:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' && !failure() && !cancelled() }}
    needs: [split, range]
    concurrency: { group: root-writer, queue: max }
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - uses: actions/download-artifact@v4
        with: { name: plan }
      - id: assemble
        run: dpk compact --plan plan.json --assemble ${SCRATCH:+--scratch "$SCRATCH"}
