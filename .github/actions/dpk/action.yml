name: Install dpk
description: Puts the dpk of this commit on PATH. It is built once, and then comes from the cache.
runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache@v4
      with:
        path: ~/.cargo/bin/dpk
        key: dpk-${{ runner.arch }}-${{ github.sha }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --profile dist --path frontends/cli
