//! The cases are embedded in the binary. `cases` is a link, which `cargo package` follows.

fn main() {
    println!("cargo::rerun-if-changed=cases");
}
