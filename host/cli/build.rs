//! Rebuilds the binary when a case changes, as the cases are embedded in it.

fn main() {
    println!("cargo::rerun-if-changed=../../cases");
}
