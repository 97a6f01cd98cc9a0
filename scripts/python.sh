# shellcheck shell=bash
# Builds and checks the Python package. Source it from the top of the repository, after scripts/tools.sh.

python_package=frontends/python

# python_tools: prints the path of a Python outside the repository that has all that the checks need.
# It has no pyarrow, because the package must work without.
python_tools() {
    python_with maturin==1.17.3 mypy==2.5.0 ruff==0.17.8 pytest==9.2.0 polars==2.2.0 duckdb==2.0.1
}

# wheel_inputs: prints a checksum of all that goes into the wheel.
wheel_inputs() {
    local folders
    mapfile -t folders < <(cargo tree --locked --package dpk-python --edges normal --prefix none |
        sed -n 's/^[^(]*(\(\/[^)]*\)).*/\1/p' | sort -u)
    ((${#folders[@]} > 0)) || fail "cargo could not list the crates of the Python package"
    {
        rustc --version
        find Cargo.toml Cargo.lock scripts/python.sh "${folders[@]}" \
            \( -name tests -o -name __pycache__ -o -name '.*' \) -prune -o -type f -print0 |
            sort -z | xargs -0 cksum
    } | cksum
}

# install_wheel PYTHON PROFILE: builds the wheel in that profile of cargo's, and installs it for PYTHON.
install_wheel() {
    local python=$1
    local profile=$2
    local prefix=${python%/bin/python}
    local stamp=$prefix/dpk-inputs.txt
    local inputs
    # maturin packs the module and pip unpacks it even if it is unchanged, and that is slow.
    inputs="$profile $(wheel_inputs)"
    if [[ -f $stamp && $(<"$stamp") == "$inputs" ]]; then
        return
    fi

    rm -rf "$stamp" "$prefix/wheels"
    "$prefix/bin/maturin" build --manifest-path $python_package/Cargo.toml --profile "$profile" \
        --interpreter "$python" --compatibility linux --compression-method stored \
        --out "$prefix/wheels" || fail "maturin could not build the wheel"
    "$python" -m pip install --quiet --disable-pip-version-check --no-index --force-reinstall \
        "$prefix"/wheels/*.whl || fail "pip could not install the wheel"
    echo "$inputs" >"$stamp"
}

# build_python: installs the package from its wheel, and sets DPK_PYTHON to the Python that has it.
build_python() {
    DPK_PYTHON=$(python_tools) || fail "the tools for Python could not be installed"
    export DPK_PYTHON
    install_wheel "$DPK_PYTHON" dev
}

# lint_python: checks the package, its tests and every other Python file, and the stubs against the
# installed module.
lint_python() {
    local cache=${CARGO_TARGET_DIR:-$PWD/target}/python
    local config=$python_package/pyproject.toml
    local files=("$python_package/python/dpk" "$python_package/tests" bench/*.py e2e/*.py packaging/*.py)
    build_python
    "$DPK_PYTHON" -m ruff check --no-cache --config $config "${files[@]}" &&
        "$DPK_PYTHON" -m ruff format --no-cache --check --config $config "${files[@]}" &&
        "$DPK_PYTHON" -m mypy --strict --config-file $config --cache-dir "$cache/mypy" "${files[@]}" &&
        (cd "$cache" && "$DPK_PYTHON" -m mypy.stubtest dpk._native)
}

# test_python [PYTEST_OPTION...]: tests the installed package.
test_python() {
    build_python
    PYTHONDONTWRITEBYTECODE=1 "$DPK_PYTHON" -m pytest -p no:cacheprovider --quiet \
        $python_package/tests "$@"
}

# build_python_release: does what build_python does with an optimised wheel, for the benchmarks.
build_python_release() {
    DPK_PYTHON=$(python_with maturin==1.17.3 polars==2.2.0) || fail "polars could not be installed"
    export DPK_PYTHON
    install_wheel "$DPK_PYTHON" release
}
