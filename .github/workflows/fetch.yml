# Each lane fetches its sources and proposes what it got. One job then advances the root with all the
# proposals. Start this workflow by hand to fetch past days.
name: Fetch

on:
  workflow_call:
    inputs:
      lanes: { type: string, required: true, description: A JSON list with the sources of each lane }
  workflow_dispatch:
    inputs:
      sources: { type: string, required: true, description: "Such as thc-ct,whoisds" }
      from: { type: string, required: true, description: "The first day, as YYYY-MM-DD" }
      to: { type: string, description: The last day }
      raw: { type: boolean, description: Read a stream from its stored raw bytes }

permissions: {}

env:
  DPK_STORE: ${{ vars.DPK_STORE }}
  GITHUB_TOKEN: ${{ github.token }}
  DPK_CONTACT: ${{ vars.DPK_CONTACT }}
  DPK_SKIP: ${{ vars.DPK_SKIP }}
  DPK_URLS: ${{ vars.DPK_URLS }}

jobs:
  lane:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' }}
    strategy:
      fail-fast: false
      matrix:
        sources: ${{ fromJSON(inputs.lanes || format('[{0}]', toJSON(inputs.sources))) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - id: propose
        run: dpk fetch --source "$SOURCES" ${FROM:+--from "$FROM"} ${TO:+--to "$TO"} ${RAW:+--from-raw} --propose "lane-$LANE.json"
        env:
          SOURCES: ${{ matrix.sources }}
          LANE: ${{ strategy.job-index }}
          FROM: ${{ inputs.from }}
          TO: ${{ inputs.to }}
          RAW: ${{ inputs.raw && 'yes' || '' }}
      # A lane in which one source failed still has the others to propose.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: { name: "lane-${{ strategy.job-index }}", path: lane-*.json, overwrite: true, retention-days: 7 }

  advance:
    if: ${{ vars.DPK_STORE != '' && github.ref == 'refs/heads/main' && !cancelled() }}
    needs: lane
    concurrency: { group: root-writer, queue: max }
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: ./.github/actions/dpk
      - uses: actions/download-artifact@v4
        with: { pattern: lane-*, path: proposals, merge-multiple: true }
      - id: advance
        run: dpk fetch --advance proposals
