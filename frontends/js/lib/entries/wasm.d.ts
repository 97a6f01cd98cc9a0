// A Worker's bundler turns the import of a `.wasm` file into a compiled module.
declare module "*.wasm" {
  const module: WebAssembly.Module;
  export default module;
}

// scripts/js.sh makes these of wasm-bindgen's glue.
declare module "*.glue.js" {
  const glue: import("../module.js").Glue;
  export default glue;
}
