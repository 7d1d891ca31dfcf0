//! One test suite that holds every Ogive backend to the same numbers.
