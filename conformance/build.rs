//! Rebuilds the crate when a table, which it embeds, is added or changed.

fn main() {
    println!("cargo::rerun-if-changed=tables");
}
