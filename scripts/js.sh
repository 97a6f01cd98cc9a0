# shellcheck shell=bash
# Builds and checks the npm package. Source it from the top of the repository, after scripts/tools.sh.

js=frontends/js
# A project outside the repository, in which the package is installed as a user would install it.
export DPK_JS_APP=${tools:?}/js-app

# need_js_tools: finds or installs what `npm pack` needs.
need_js_tools() {
    need_rust_source
    need_crate_program wasm-bindgen "wasm-bindgen-cli@$(locked_version wasm-bindgen)"
    if [[ ! $js/node_modules/.package-lock.json -nt $js/package-lock.json ]]; then
        # npm hands its own flags on to a script, and `npm pack --dry-run` still has to build.
        npm --prefix $js ci --silent --ignore-scripts --no-dry-run --include dev ||
            fail "npm could not install the packages of $js"
    fi
}

# need_oldest_node: sets DPK_NODE to a Node.js 20, which is the oldest that the package supports.
need_oldest_node() {
    local candidate
    for candidate in $(type -ap node) "$tools/nodejs-20/bin/node"; do
        if [[ -x $candidate && $("$candidate" --version) == v20.* ]]; then
            export DPK_NODE=$candidate
            return
        fi
    done
    conda_install "$tools/nodejs-20" nodejs=20 ||
        fail "Node.js 20 is not on PATH: install it, or micromamba to have it fetched"
    export DPK_NODE=$tools/nodejs-20/bin/node
}

# build_js_module NAME [CARGO_OPTION...]: leaves a WebAssembly module and its glue in wasm/.
build_js_module() {
    local name=$1
    local module=${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/js/examples/$name.wasm
    local glue=$js/wasm/$name.glue.js
    # A panic can only trap in this module, so its message is never shown. Without such messages, and with
    # the standard library built for size, the module is a quarter smaller. Both need unstable flags.
    RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zunstable-options -Cpanic=immediate-abort -Ctarget-feature=+simd128' \
        cargo build --locked --package dpk-js --example "$name" --profile js "${@:2}" \
        --target wasm32-unknown-unknown -Zbuild-std=std,panic_abort -Zbuild-std-features=optimize_for_size
    [[ $glue -nt $module ]] && return
    wasm-bindgen --target no-modules --no-typescript --omit-default-module-path \
        --remove-name-section --remove-producers-section --out-dir $js/wasm "$module"
    # The glue serves one instance, so it becomes the body of a function: the `Glue` of lib/module.ts.
    # Nobody reads it, so its comments are left out.
    {
        echo 'export default function (queueMicrotask) {'
        grep --invert-match --extended-regexp '^ *(/\*\*$|\* |\*/$|// )' "$js/wasm/$name.js"
        echo 'return wasm_bindgen; }'
    } >"$glue"
}

# build_js: leaves the files of the package in dist/ and wasm/.
build_js() {
    need_js_tools
    build_js_module reader
    build_js_module hunt --features hunt
    rm -rf $js/dist
    # Editors show the comments of the declarations. In the scripts they would only add to a bundle.
    $js/node_modules/.bin/tsc --project $js --emitDeclarationOnly
    $js/node_modules/.bin/tsc --project $js --declaration false --stripInternal false --removeComments
}

# install_js: packs the package, and installs that file in DPK_JS_APP beside its tests.
install_js() {
    need_oldest_node
    rm -rf "$DPK_JS_APP"
    mkdir -p "$DPK_JS_APP"
    (cd $js && npm pack --silent --pack-destination "$DPK_JS_APP")
    cp $js/test/* "$DPK_JS_APP"
    echo '{ "private": true, "type": "module" }' >"$DPK_JS_APP/package.json"
    npm --prefix "$DPK_JS_APP" install --silent --offline --no-audit "$DPK_JS_APP"/dpk-*.tgz
}

# lint_js: checks the sources, and the installed package's types by way of the tests.
lint_js() {
    e2e/node_modules/.bin/oxlint --deny-warnings $js/lib $js/test
    $js/node_modules/.bin/tsc --project "$DPK_JS_APP" --typeRoots $js/node_modules/@types
}
