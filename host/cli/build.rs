fn main() {
    // The cases are embedded in the binary.
    println!("cargo::rerun-if-changed=../../cases");
}
