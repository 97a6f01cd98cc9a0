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
    PATH=$PATH:$prefix/usr/bin
    for file in "$prefix"/usr/lib/*-linux-gnu; do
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
