//! Leaves the kernels' PTX for `main.rs`, or nothing without the feature `cuda`.

#[path = "../ptx.rs"]
mod ptx;

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=src/lib.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let ptx = env::var_os("CARGO_FEATURE_CUDA").map(|_| ptx::compile(&out));
    fs::write(out.join("heat.ptx"), ptx.unwrap_or_default()).expect("OUT_DIR is writable");
}
