# Publishes the crates of a version tag, and drafts a release with the commands and the packages for
# Python and JavaScript. docs/releasing.md has the steps.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

permissions: {}

concurrency: release-${{ github.ref }}

jobs:
  check:
    if: ${{ !github.event.repository.fork }}
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/check-release --tag "$GITHUB_REF_NAME"
      - run: rm -r target && scripts/check-platforms
      - run: rm -r target && scripts/test

  binaries:
    needs: check
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        # These are older systems than the runners', so that no glibc newer than 2.28 is needed.
        include:
          - { runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults: { run: { shell: bash } }
    timeout-minutes: 120
    permissions: { contents: read }
    steps:
      - name: Install a toolchain in the container
        if: ${{ matrix.container }}
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp313-cp313/bin >> "$GITHUB_PATH"
      - uses: actions/setup-python@v5
        if: ${{ !matrix.container }}
        with: { python-version: '3.13' }
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: python -m pip install --requirement packaging/requirements.txt
      - run: python packaging/pack.py --out dist command python
        env:
          DPK_COMMIT: ${{ github.sha }}
          CARGO_PROFILE_DIST_STRIP: 'true'
          # Otherwise the command would need the Visual C++ runtime, which Windows does not come with.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*
          if-no-files-found: error

  npm:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v2
      # `npm pack` fetches the tools that it lacks.
      - run: python3 packaging/pack.py --out dist npm
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: dist/*
          if-no-files-found: error

  # The files are tried on fresh machines, where nothing that a build left behind can help them.
  try-out:
    needs: [check, binaries, npm]
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      # This Python is not the one that built the wheels, and this Node.js is the oldest that is supported.
      - uses: actions/setup-python@v5
        with: { python-version: '3.12' }
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - uses: actions/download-artifact@v4
        with: { name: '${{ matrix.runner }}', path: dist }
      - uses: actions/download-artifact@v4
        with: { name: npm, path: dist }
      - run: python -m pip install --requirement packaging/requirements.txt
      - run: python packaging/try_out.py --files dist archive pipx python npm

  crates:
    needs: [check, try-out]
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    environment: crates-io
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      # The check built these packages. Here, no dependency's build script runs beside the token.
      - name: Publish what is not there yet
        run: |
          crates=$(cargo metadata --locked --no-deps --format-version 1 | jq -r '.packages[] | select(.publish == null) | .name')
          for _ in 1 2 3 4 5 6; do
            missing=()
            for crate in $crates; do
              cargo info --quiet --registry crates-io "$crate@${GITHUB_REF_NAME#v}" &>/dev/null || missing+=(--package "$crate")
            done
            if ((${#missing[@]} == 0)) || cargo publish --locked --no-verify "${missing[@]}"; then
              exit 0
            fi
            sleep 610 # After a few new crates, crates.io takes one in ten minutes.
          done
          exit 1
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}

  release:
    needs: [check, try-out]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions: { contents: write }
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true, path: dist }
      - name: Attach the files to a draft
        working-directory: dist
        run: |
          files=(*)
          sha256sum "${files[@]}" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes "${files[@]}" SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
