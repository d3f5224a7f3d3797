//! Set bits to their indices.
//!
//! A loop over each word's bits mispredicts its exit about once a word. This has no such loop: it lists the
//! bytes that are not zero, then the bits of those bytes, each time by the same table.

use std::ops::Range;

use fearless_simd::u32x8;

use super::{At, edge, lines_of, mask};
use crate::simd::{Bytes, LINE_BITS, Line, Simd, SimdBase, SimdMask, SimdWiden};

/// A stretch ends after this many lines, or when the busy bytes of another might not fit their list.
const STRETCH_LINES: usize = 32;
const MOST_BYTES: usize = 512;

/// The positions of the set bits of each byte.
static POSITIONS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 != 0 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        }
        at += 1;
    }
    table
};

/// `first` plus the position of each set bit of `byte`, and then scratch.
#[inline(always)]
fn positions<S: Simd>(byte: u8, first: u32x8<S>) -> u32x8<S> {
    u32x8::load_array(first.simd, POSITIONS[usize::from(byte)]) + first
}

/// Writes the indices of the set ones among `bits`, in order, until `indices` is full, and returns how many.
/// Entries past those may be overwritten.
#[inline(always)]
pub(crate) fn decode<S: Simd>(
    simd: S,
    bits: Range<u64>,
    indices: &mut [u64],
    line: impl Fn(At) -> Line<S>,
) -> usize {
    let (mut lines, whole) = lines_of(&bits);
    let (mut stretch, mut list) = ([[0u8; 64]; STRETCH_LINES], [0; MOST_BYTES + 64]);
    let mut written = 0;
    while !lines.is_empty() && written < indices.len() {
        let (first_line, enough) = (lines.start, (MOST_BYTES - 64).min(indices.len() - written));
        let mut busy = 0;
        for (slot, index) in lines.by_ref().take(STRETCH_LINES).enumerate() {
            let mut line = line(edge(index));
            if !whole.contains(&index) {
                line &= mask(simd, &bits, index);
            }
            let busy_mask = line.to_bytes().simd_ne(0).to_bitmask();
            if busy_mask == 0 {
                continue;
            }
            // The remainders change nothing, but spare bounds checks.
            stretch[slot % STRETCH_LINES] = line.to_bytes().to_array();
            let (out, first) = (&mut list[busy % MOST_BYTES..][..64], u32x8::splat(simd, 64 * slot as u32));
            let mut added = 0;
            for (eighth, byte) in busy_mask.to_le_bytes().into_iter().enumerate() {
                positions(byte, first + 8 * eighth as u32).store_slice(&mut out[added..][..8]);
                added += byte.count_ones() as usize;
            }
            busy += added;
            if busy >= enough {
                break;
            }
        }
        let found =
            Stretch { bytes: &stretch, busy: &list[..busy], first_bit: first_line as u64 * LINE_BITS };
        // Until most bytes are busy, hardly any has more than four bits.
        let sparse = busy <= 52 * (lines.start - first_line);
        let room = &mut indices[written..];
        written += if sparse { found.write::<4, S>(simd, room) } else { found.write::<8, S>(simd, room) };
    }
    written
}

struct Stretch<'a> {
    bytes: &'a [[u8; 64]; STRETCH_LINES],
    /// Which of them are not zero.
    busy: &'a [u32],
    first_bit: u64,
}

impl Stretch<'_> {
    /// Writes `USUAL` entries for each byte whatever it holds. The next overwrites those that were not needed.
    #[inline(always)]
    fn write<const USUAL: usize, S: Simd>(&self, simd: S, indices: &mut [u64]) -> usize {
        let byte_at = |at: u32| self.bytes.as_flattened()[at as usize % (64 * STRETCH_LINES)];
        let (mut written, mut busy) = (0, self.busy);
        while let [at, later @ ..] = busy
            && let Some(out) = indices.get_mut(written..written + 8)
        {
            let (low, high) = positions(byte_at(*at), u32x8::splat(simd, *at) << 3).widen();
            let count = byte_at(*at).count_ones() as usize;
            (low + self.first_bit).store_slice(&mut out[..4]);
            if USUAL > 4 || count > 4 {
                (high + self.first_bit).store_slice(&mut out[4..]);
            }
            (written, busy) = (written + count, later);
        }
        // Fewer than eight entries are left, if any bytes are.
        for &at in busy {
            for &position in &POSITIONS[usize::from(byte_at(at))][..byte_at(at).count_ones() as usize] {
                let Some(index) = indices.get_mut(written) else { return written };
                *index = self.first_bit + u64::from(8 * at + position);
                written += 1;
            }
        }
        written
    }
}
