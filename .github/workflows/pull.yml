# Takes in the segments of outside publishers, which hold no credential.
name: Pull

on:
  schedule:
    - cron: "41 * * * *"
  workflow_dispatch:

permissions: {}

concurrency: pull

jobs:
  pull:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' && vars.DPK_PULLS != '' }}
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        include: ${{ fromJSON(vars.DPK_PULLS) }}
    concurrency: { group: root-writer, queue: max }
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - run: dpk pull --publisher "$PUBLISHER" --source "$SOURCE" --directory "$DIRECTORY"
        env:
          DPK_STORE: ${{ vars.DPK_STORE }}
          GITHUB_TOKEN: ${{ github.token }}
          PUBLISHER: ${{ matrix.publisher }}
          SOURCE: ${{ matrix.source }}
          DIRECTORY: ${{ matrix.directory }}
