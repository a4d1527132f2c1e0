//! Compiles an example's library once more, for the GPU.

use std::path::Path;
use std::process::Command;

/// Builds in `folder`, and returns the PTX.
pub fn compile(folder: &Path) -> String {
    let status = Command::new(env!("CARGO"))
        .args([
            "rustc",
            "--release",
            "--lib",
            "--crate-type=cdylib",
            "--target=nvptx64-nvidia-cuda",
            "-Zbuild-std=core",
        ])
        .args(["--config=profile.release.lto='fat'", "--config=profile.release.panic='abort'", "--target-dir"])
        .arg(folder)
        .envs([("RUSTC_BOOTSTRAP", "1"), ("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=sm_70")])
        .env_remove("CARGO_FEATURE_CUDA")
        // Under clippy, its lints would apply to this build too.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status();
    assert!(status.expect("cargo can be run").success(), "the kernels did not compile");
    let name = env!("CARGO_PKG_NAME").replace('-', "_");
    std::fs::read_to_string(folder.join(format!("nvptx64-nvidia-cuda/release/{name}.ptx")))
        .expect("the build leaves PTX")
}
