//! A backend from outside the library, held to the suite by one call.
//!
//! ```sh
//! cargo run -p ogive-conformance --example scalar_backend
//! ```

mod backend;

use ogive_conformance::Suite;

fn main() {
    Suite::cpu(&backend::Scalar).quick(true).assert();
}

#[test]
fn the_scalar_backend_conforms() {
    main();
}
