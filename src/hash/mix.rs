//! From a digest to a position, for one digest or for a line of them.

use std::ops::BitXor;

use crate::simd::{Line, Simd, SimdBase};

pub(super) const STIR: u64 = 0xd6e8_feb8_6659_fd93;

/// A word, or a line of words that are hashed side by side.
pub(crate) trait Lanes: Copy + BitXor<Output = Self> + BitXor<u64, Output = Self> {
    /// `word` in every lane.
    fn same(self, word: u64) -> Self;
    fn low_product(self, other: Self) -> Self;
    fn high_product(self, other: Self) -> Self;

    /// Both halves of a product, XORed, so that every bit of each factor reaches every bit of the result.
    #[inline(always)]
    fn fold(self, other: Self) -> Self {
        self.high_product(other) ^ self.low_product(other)
    }
}

impl Lanes for u64 {
    #[inline(always)]
    fn same(self, word: u64) -> Self {
        word
    }

    #[inline(always)]
    fn low_product(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    #[inline(always)]
    fn high_product(self, other: Self) -> Self {
        ((u128::from(self) * u128::from(other)) >> 64) as u64
    }
}

impl<S: Simd> Lanes for Line<S> {
    #[inline(always)]
    fn same(self, word: u64) -> Self {
        Line::splat(self.simd, word)
    }

    #[inline(always)]
    fn low_product(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn high_product(self, other: Self) -> Self {
        let ((a, a_high), (b, b_high)) = (halves(self), halves(other));
        let (first, first_carry) = halves(a_high * b + ((a * b) >> 32));
        a_high * b_high + first_carry + ((a * b_high + first) >> 32)
    }
}

#[inline(always)]
fn halves<S: Simd>(line: Line<S>) -> (Line<S>, Line<S>) {
    (line & u64::from(u32::MAX), line >> 32)
}

/// Spreads a digest, however regular, over 64 bits. Products that keep only their low half are not enough:
/// they leave keys that differ only in their high bits on a lattice.
#[inline(always)]
pub(crate) fn mix<L: Lanes>(digest: L, salt: u64) -> L {
    let stir = digest.same(STIR);
    (digest ^ salt).fold(stir).low_product(stir)
}

/// Scales a hash to `0..count`, by its high bits.
#[inline(always)]
pub(crate) fn reduce<L: Lanes>(hash: L, count: u64) -> L {
    hash.high_product(hash.same(count))
}
