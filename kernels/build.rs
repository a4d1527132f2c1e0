//! With the `ptx` feature, compiles this crate once more for each GPU module.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const MODULES: [&str; 4] = ["flow", "gas", "search", "wave"];
const TARGET: &str = "nvptx64-nvidia-cuda";

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!(r#"cargo::rustc-check-cfg=cfg(module, values("{}"))"#, MODULES.join(r#"", ""#));
    if env::var_os("CARGO_FEATURE_PTX").is_some() {
        MODULES.into_iter().for_each(compile);
    }
}

fn compile(module: &str) {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let status = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["rustc", "--release", "--lib", "--crate-type=cdylib", "--target", TARGET, "-Zbuild-std=core"])
        .args(["--config=profile.release.lto='fat'", "--config=profile.release.panic='abort'", "--target-dir"])
        .arg(&out)
        .args(["--", "--cfg", &format!(r#"module="{module}""#)])
        // The GPU target is unstable; nothing else in Rheon is.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=sm_70")
        .env_remove("CARGO_FEATURE_PTX")
        .status()
        .expect("cargo can be run");
    assert!(
        status.success(),
        "the GPU kernels did not compile. They need Rust's components `rust-src`, `llvm-tools` and \
         `llvm-bitcode-linker`, which `./x build` provides"
    );
    let ptx = fs::read_to_string(out.join(TARGET).join("release/rheon_kernels.ptx")).expect("the build leaves PTX");
    // CPUs flush subnormal `f32` to zero for speed, so GPUs must too. rustc has no switch for it.
    let ptx = ptx.replace(".rn.f32", ".rn.ftz.f32");
    let ptx: String = ptx.split_inclusive(".entry ").map(with_launch_bounds).collect();
    fs::write(out.join(format!("{module}.ptx")), ptx).expect("OUT_DIR is writable");
}

/// rustc cannot state a kernel's largest block, and without it ptxas may take too many registers to launch one.
/// `March::MOST_WARPS` has the same numbers.
fn with_launch_bounds(entry: &str) -> String {
    match entry.split_once('(').filter(|(name, _)| name.starts_with("march_")) {
        Some((name, _)) => {
            let warps = if name.ends_with("f64") {
                8
            } else if name.contains("general") {
                12
            } else {
                16
            };
            entry.replacen("\n{", &format!("\n.maxntid 32, {warps}, 1\n{{"), 1)
        }
        None => entry.into(),
    }
}
