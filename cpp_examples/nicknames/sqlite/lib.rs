//! Cargo needs a target, even to fetch.
