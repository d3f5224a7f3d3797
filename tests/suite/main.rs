//! The Rust API against naive oracles, in one binary so that it links once. Every test is seeded.

mod batches;
mod bitmap;
mod files;
mod filters;
mod format;
mod growing;
mod mappings;
mod parquet;
mod races;
mod rates;
mod read_only;
mod reader;
mod support;
mod system;
mod tally;
