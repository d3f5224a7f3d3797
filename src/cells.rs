//! Arithmetic on a line of `BITS`-bit cells that stick at their largest value.
//!
//! A set of cells is a line with the lowest bit of each such cell set.

use std::ops::Shr;

use crate::simd::{Line, Simd, inlined};

/// The lowest bit of every cell in a word.
#[inline(always)]
pub(crate) const fn lowest_bits<const BITS: u32>() -> u64 {
    u64::MAX / ((1 << BITS) - 1)
}

/// Folds the bits of each cell into its lowest, and leaves its other bits undefined.
#[inline(always)]
pub(crate) fn fold<const BITS: u32, V: Copy + Shr<u32, Output = V>>(cells: V, join: impl Fn(V, V) -> V) -> V {
    let pairs = if BITS > 1 { join(cells, cells >> 1) } else { cells };
    if BITS > 2 { join(pairs, pairs >> 2) } else { pairs }
}

/// The cells that are not zero.
#[inline(always)]
pub(crate) fn occupied<const BITS: u32, S: Simd>(line: Line<S>) -> Line<S> {
    fold::<BITS, _>(line, inlined!(|a, b| a | b)) & lowest_bits::<BITS>()
}

/// The cells that are at their largest value.
#[inline(always)]
pub(crate) fn full<const BITS: u32, S: Simd>(line: Line<S>) -> Line<S> {
    fold::<BITS, _>(line, inlined!(|a, b| a & b)) & lowest_bits::<BITS>()
}

#[inline(always)]
pub(crate) fn increment<const BITS: u32, S: Simd>(line: Line<S>, cells: Line<S>) -> Line<S> {
    line + (cells & !full::<BITS, S>(line))
}

/// A full cell has lost count, so it stays full. An empty one must not borrow from its neighbour.
#[inline(always)]
pub(crate) fn decrement<const BITS: u32, S: Simd>(line: Line<S>, cells: Line<S>) -> Line<S> {
    line - (cells & occupied::<BITS, S>(line) & !full::<BITS, S>(line))
}

#[inline(always)]
pub(crate) fn saturating_add<const BITS: u32, S: Simd>(a: Line<S>, b: Line<S>) -> Line<S> {
    let top = lowest_bits::<BITS>() << (BITS - 1);
    let below_top = (a & !top) + (b & !top);
    let overflowed = ((a & b) | ((a | b) & below_top)) & top;
    (below_top ^ ((a ^ b) & top)) | ((overflowed << 1) - (overflowed >> (BITS - 1)))
}
