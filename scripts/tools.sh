# shellcheck shell=bash
# Finds or installs what the checks need. Source it from the top of the repository.

tools=${DPK_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/dpk-tools}

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# conda_install PREFIX [OPTION...] PACKAGE
conda_install() {
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# need_program NAME [PACKAGE]: puts the program on PATH.
need_program() {
    local name=$1 package=${2:-$1}
    local prefix=$tools/$package
    has "$name" && return
    if [[ ! -x $prefix/bin/$name ]]; then
        has micromamba || fail "$name is not on PATH: install it, or micromamba to have it fetched"
        echo "Installing $name in $prefix"
        conda_install "$prefix" "$package" || fail "micromamba could not install $name"
    fi
    PATH=$PATH:$prefix/bin
}

# need_debian_program NAME [PACKAGE]: puts it on PATH. The package, and what it lacks, is only unpacked.
need_debian_program() {
    local name=$1 package=${2:-$1} file
    local prefix=$tools/$package
    has "$name" && return
    if [[ ! -x $prefix/usr/bin/$name ]]; then
        has apt-get || fail "$name is not on PATH: install it"
        echo "Unpacking $package in $prefix"
        # Lists of its own need no root, and leave the system's alone.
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
    # Where a package has both, the one in bin is a wrapper that expects to be installed.
    PATH=$PATH:$prefix/usr/lib/$name:$prefix/usr/bin
    for file in "$prefix"/usr/lib/*-linux-gnu{,/pulseaudio}; do
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$file
    done
}

# need_target TRIPLE: makes `cargo build --target TRIPLE` work.
need_target() {
    local target=$1 sysroot variable
    [[ -d $(rustc --print target-libdir --target "$target") ]] && return

    sysroot=$tools/sysroot-$(rustc --version | cksum | cut -d ' ' -f 1)
    if [[ ! -d $sysroot/lib/rustlib/$target ]]; then
        echo "Installing the standard library for $target"
        RUSTUP_MAX_RETRIES=0 RUSTUP_DOWNLOAD_TIMEOUT=20 rustup target add "$target" &>/dev/null &&
            return
        has micromamba || fail "\`rustup target add $target\` failed, and building the" \
            "standard library instead needs micromamba"
        scripts/build-std "$target" "$sysroot"
    fi
    # A flag for this target alone leaves the host's builds fresh.
    variable=$(tr 'a-z-' 'A-Z_' <<<"CARGO_TARGET_${target}_RUSTFLAGS")
    export "$variable=--sysroot=$sysroot"
}

# need_crate_program NAME CRATE@VERSION [OPTION...]: puts that very version first on PATH.
need_crate_program() {
    local name=$1 crate=$2
    local prefix=$tools/$crate
    if [[ ! -x $prefix/bin/$name ]]; then
        echo "Building $crate in $prefix"
        # A debug build is ready several times sooner, and fast enough.
        env -u CARGO_TARGET_DIR cargo install --quiet --debug --config profile.dev.debug=false \
            --root "$prefix" --bin "$name" "${@:2}" || fail "cargo could not install $crate"
    fi
    PATH=$prefix/bin:$PATH
}

# need_python_program NAME VERSION: puts it on PATH.
need_python_program() {
    local name=$1 prefix=$tools/$1-$2
    has "$name" && return
    if [[ ! -x $prefix/bin/$name ]]; then
        echo "Installing $name in $prefix"
        python3 -m venv "$prefix" || fail "$name is not on PATH, and python3 has no venv"
        "$prefix/bin/pip" install --quiet "$name==$2" || fail "pip could not install $name"
    fi
    PATH=$PATH:$prefix/bin
}

# need_node: puts a Node.js that miniflare runs on first on PATH, and installs the packages of e2e/.
need_node() {
    if ! node -e 'process.exit(+(parseInt(process.versions.node) < 24))' 2>/dev/null; then
        [[ -x $tools/nodejs/bin/node ]] || conda_install "$tools/nodejs" nodejs=24 ||
            fail "Node.js 24 is not on PATH: install it, or micromamba to have it fetched"
        PATH=$tools/nodejs/bin:$PATH
    fi
    if [[ ! e2e/node_modules/.package-lock.json -nt e2e/package-lock.json ]]; then
        npm --prefix e2e ci --silent --ignore-scripts || fail "npm could not install e2e's packages"
    fi
}

locked_version() {
    cargo pkgid "$1" | sed 's/.*[@#]//'
}

# build_worker FOLDER: leaves the bundle in FOLDER/build.
build_worker() {
    need_node
    need_target wasm32-unknown-unknown
    need_program wasm-opt binaryen
    need_crate_program wasm-bindgen "wasm-bindgen-cli@$(locked_version wasm-bindgen)"
    need_crate_program worker-build "worker-build@$(locked_version worker)" --locked
    # It would download any of these that it is not given.
    WASM_BINDGEN_BIN=$(command -v wasm-bindgen) WASM_OPT_BIN=$(command -v wasm-opt) \
        ESBUILD_BIN=$PWD/e2e/node_modules/.bin/esbuild worker-build --profile worker "$1"
}
