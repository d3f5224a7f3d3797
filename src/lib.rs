//! Bitmaps, two-bit tallies and Bloom filters. The C library is a thin layer over this API.
//!
//! ```
//! use bitsift::{Bloom, Options};
//!
//! let filter = Bloom::new(1_000, 0.01, &Options::default())?;
//! filter.set_many(&["ada", "grace"])?;
//! assert!(filter.test("ada"));
//! assert!(!filter.test("linus"));
//! # Ok::<(), bitsift::Error>(())
//! ```
//!
//! Like a `Cell`, a structure is written through `&self` and stays on one thread at a time. To share one
//! between threads, wrap it in [`Shared`]. [`Structure`] copies, compares, saves and maps all five.

#[cfg(not(all(
    target_os = "linux",
    target_endian = "little",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
compile_error!("bitsift runs on 64-bit little-endian Linux, on x86-64 or AArch64");

mod batch;
mod bitmap;
mod bulk;
mod cells;
mod direct;
mod error;
#[cfg(feature = "capi")]
mod ffi;
mod filter;
mod format;
mod hash;
pub mod keys;
mod options;
mod parquet;
mod simd;
mod sizing;
mod slab;
mod store;
mod structure;
mod tally;
mod words;

pub use bitmap::{BitOrder, Bitmap};
pub use error::{Cause, Error, Result};
pub use filter::{Bloom, Counting, Filter, Growing, Stats};
pub use hash::{HashFunction, Hasher, KeyHash, KeyValue};
pub use keys::{Key, Keys};
pub use options::{MAX_THREADS, Options, Storage};
pub use parquet::Parquet;
pub use simd::Level;
pub use sizing::{Estimate, MAX_BITS, MAX_K, textbook_k, textbook_rate};
pub use store::MapMode;
pub use structure::Structure;
pub use tally::Tally;
pub use words::{ALIGNMENT, Memory, Shared};
