# shellcheck shell=bash
# Finds or installs what the checks need. Source it from the top of the repository.

tools=${DPK_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/dpk-tools}

# fail MESSAGE...: prints the message and ends the script.
fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# has PROGRAM: succeeds if the program is on PATH.
has() {
    command -v "$1" >/dev/null
}

# run COMMAND...: prints the command with the time since the script started, and runs it.
run() {
    printf '\n[%4d s] %s\n' "$SECONDS" "$*"
    "$@"
}

# conda_install PREFIX [OPTION...] PACKAGE: installs the package from conda-forge.
conda_install() {
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# need_program NAME [PACKAGE]: puts the program on PATH, from conda-forge if it is missing.
need_program() {
    local name=$1
    local package=${2:-$1}
    local prefix=$tools/$package
    has "$name" && return
    if [[ ! -x $prefix/bin/$name ]]; then
        has micromamba || fail "$name is not on PATH: install it, or micromamba to have it fetched"
        echo "Installing $name in $prefix"
        conda_install "$prefix" "$package" || fail "micromamba could not install $name"
    fi
    PATH=$PATH:$prefix/bin
}

# need_debian_program NAME [PACKAGE]: puts the program on PATH, from Debian if it is missing.
# The package and the dependencies that the system lacks are unpacked, not installed.
need_debian_program() {
    local name=$1
    local package=${2:-$1}
    local prefix=$tools/$package
    local file folder
    has "$name" && return
    if [[ ! -x $prefix/usr/bin/$name && ! -x $prefix/usr/sbin/$name ]]; then
        has apt-get || fail "$name is not on PATH: install it"
        echo "Unpacking $package in $prefix"
        # With package lists of its own, apt-get needs no root and leaves the system's lists alone.
        local apt=(apt-get -qq -o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix/cache"
            -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
        mkdir -p "$prefix/lists/partial" "$prefix/cache/archives/partial"
        "${apt[@]}" update || fail "apt-get could not list its packages"
        "${apt[@]}" install --download-only --no-install-recommends "$package" ||
            fail "apt-get could not fetch $package"
        for file in "$prefix"/cache/archives/*.deb; do
            dpkg-deb --extract "$file" "$prefix"
        done
        rm -r "$prefix/lists" "$prefix/cache"
    fi
    # A package may have the program in lib, and in bin a wrapper that only works once installed.
    PATH=$PATH:$prefix/usr/lib/$name:$prefix/usr/bin:$prefix/usr/sbin
    for folder in "$prefix"{/usr,}/lib/*-linux-gnu{,/pulseaudio}; do
        [[ -d $folder ]] || continue
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
    done
}

# need_target TRIPLE: makes `cargo build --target TRIPLE` work.
need_target() {
    local target=$1
    local sysroot variable
    [[ -d $(rustc --print target-libdir --target "$target") ]] && return

    sysroot=$tools/sysroot-$(rustc --version | cksum | cut -d ' ' -f 1)
    if [[ ! -d $sysroot/lib/rustlib/$target ]]; then
        echo "Installing the standard library for $target"
        if RUSTUP_MAX_RETRIES=0 RUSTUP_DOWNLOAD_TIMEOUT=20 rustup target add "$target" &>/dev/null; then
            return
        fi
        has micromamba || fail "\`rustup target add $target\` failed, and building the" \
            "standard library instead needs micromamba"
        scripts/build-std "$target" "$sysroot"
    fi
    # The flag is given to this target alone, since a change of RUSTFLAGS would rebuild the host's crates.
    variable=$(tr 'a-z-' 'A-Z_' <<<"CARGO_TARGET_${target}_RUSTFLAGS")
    export "$variable=--sysroot=$sysroot"
}

# need_rust_source: puts a toolchain first on PATH that has the source of its standard library.
need_rust_source() {
    local copy
    [[ -d $(rustc --print sysroot)/lib/rustlib/src ]] && return

    copy=$tools/toolchain-$(rustc --version | cksum | cut -d ' ' -f 1)
    if [[ ! -f $copy/installed ]]; then
        echo "Installing the source of the standard library"
        if RUSTUP_MAX_RETRIES=0 RUSTUP_DOWNLOAD_TIMEOUT=20 rustup component add rust-src &>/dev/null; then
            return
        fi
        has micromamba || fail "\`rustup component add rust-src\` failed, and there is no micromamba"
        # Cargo looks for the source inside the toolchain. That is not ours to change, so a copy is used.
        conda_install "$copy" --no-deps "rust-src=$(rustc --version | cut -d ' ' -f 2)"
        cp -R "$(rustc --print sysroot)"/{bin,lib} "$copy"
        touch "$copy/installed"
    fi
    PATH=$copy/bin:$PATH
}

# need_crate_program NAME CRATE@VERSION [OPTION...]: puts exactly that version first on PATH.
need_crate_program() {
    local name=$1
    local crate=$2
    local prefix=$tools/$crate
    if [[ ! -x $prefix/bin/$name ]]; then
        echo "Building $crate in $prefix"
        # A debug build is ready several times sooner, and is fast enough.
        env -u CARGO_TARGET_DIR cargo install --quiet --debug --config profile.dev.debug=false \
            --root "$prefix" --bin "$name" "${@:2}" || fail "cargo could not install $crate"
    fi
    PATH=$prefix/bin:$PATH
}

# need_python_program NAME VERSION: puts the program on PATH, from PyPI if it is missing.
need_python_program() {
    local name=$1
    local version=$2
    local prefix=$tools/$name-$version
    has "$name" && return
    if [[ ! -x $prefix/bin/$name ]]; then
        echo "Installing $name in $prefix"
        python3 -m venv "$prefix" || fail "$name is not on PATH, and python3 has no venv"
        "$prefix/bin/pip" install --quiet "$name==$version" || fail "pip could not install $name"
    fi
    PATH=$PATH:$prefix/bin
}

# python_with PACKAGE==VERSION...: prints the path of a Python that has these packages, from PyPI.
python_with() {
    local prefix
    prefix=$tools/python-$(cksum <<<"$*" | cut -d ' ' -f 1)
    if [[ ! -f $prefix/installed ]]; then
        echo "Installing $* in $prefix" >&2
        python3 -m venv "$prefix" || fail "python3 has no venv"
        "$prefix/bin/pip" install --quiet "$@" >&2 || fail "pip could not install $*"
        touch "$prefix/installed"
    fi
    echo "$prefix/bin/python"
}

# need_node: puts Node.js 24 or later on PATH for miniflare, and installs the packages of e2e/.
need_node() {
    if ! node -e 'process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)' 2>/dev/null; then
        if [[ ! -x $tools/nodejs/bin/node ]]; then
            conda_install "$tools/nodejs" nodejs=24 ||
                fail "Node.js 24 is not on PATH: install it, or micromamba to have it fetched"
        fi
        PATH=$tools/nodejs/bin:$PATH
    fi
    if [[ ! e2e/node_modules/.package-lock.json -nt e2e/package-lock.json ]]; then
        npm --prefix e2e ci --silent --ignore-scripts || fail "npm could not install e2e's packages"
    fi
}

# locked_version CRATE: prints its version in Cargo.lock.
locked_version() {
    cargo pkgid "$1" | sed 's/.*[@#]//'
}

# compile_worker FOLDER: compiles the Worker just as worker-build does, and prints the module's path.
compile_worker() {
    (cd "$1" && WASM_BINDGEN_USE_JS_SYS=1 cargo build --lib --profile worker \
        --target wasm32-unknown-unknown --message-format json-render-diagnostics) |
        jq --raw-output '.filenames[]? | select(endswith(".wasm"))' | tail -n 1
}

# build_worker FOLDER: leaves the bundle in FOLDER/build.
build_worker() {
    local folder=$1
    local stamp=$folder/build/inputs.txt
    local module inputs
    need_node
    need_target wasm32-unknown-unknown
    need_program jq
    need_program wasm-opt binaryen
    need_crate_program wasm-bindgen "wasm-bindgen-cli@$(locked_version wasm-bindgen)"
    need_crate_program worker-build "worker-build@$(locked_version worker)" --locked

    # worker-build optimises and bundles the module even if it is unchanged, and that is slow.
    module=$(compile_worker "$folder")
    inputs=$(cksum "$module" "$folder/Cargo.toml" Cargo.lock e2e/package-lock.json scripts/tools.sh)
    inputs+=$'\n'$(wasm-opt --version)
    if [[ -f $stamp && $(<"$stamp") == "$inputs" ]]; then
        return
    fi

    rm -f "$stamp"
    # worker-build would download any of these programs that it is not given.
    WASM_BINDGEN_BIN=$(command -v wasm-bindgen) WASM_OPT_BIN=$(command -v wasm-opt) \
        ESBUILD_BIN=$PWD/e2e/node_modules/.bin/esbuild worker-build --profile worker "$folder"
    echo "$inputs" >"$stamp"
}
