//! Set bits to their indices.
//!
//! A loop over each word's bits mispredicts its exit about once a word. This has no such loop: it lists the
//! bytes that are not zero, then the bits of those bytes, each time by the same table.

use std::ops::Range;

use fearless_simd::{u16x8, u16x16};

use super::{At, edge, lines_of, mask};
use crate::simd::{Bytes, LINE_BITS, Line, Simd, SimdBase, SimdCombine, SimdMask, SimdWiden};

/// A stretch ends after this many lines, or once it has [`ENOUGH_BYTES`] bytes that are not zero.
const STRETCH_LINES: usize = 32;
const ENOUGH_BYTES: usize = 64;
/// One more line may come after almost enough bytes.
const MOST_BYTES: usize = ENOUGH_BYTES + 64;

/// The positions of the set bits of each byte.
static POSITIONS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 != 0 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u16;
        }
        at += 1;
    }
    table
};

/// Appends `first` plus the position of each set bit of `byte` to the `len` entries of `list`. It always writes
/// eight, and the next call overwrites those that were not needed.
#[inline(always)]
fn append<S: Simd>(list: &mut [u16], len: &mut usize, byte: u8, first: u16x8<S>) {
    let positions = u16x8::load_array(first.simd, POSITIONS[usize::from(byte)]) + first;
    // The remainder changes nothing, but spares a bounds check.
    let at = *len % (list.len() - 8);
    positions.store_slice(&mut list[at..at + 8]);
    *len += byte.count_ones() as usize;
}

/// Writes the indices of the set ones among `bits`, in order, until `indices` is full, and returns how many.
#[inline(always)]
pub(crate) fn decode<S: Simd>(
    simd: S,
    bits: Range<u64>,
    indices: &mut [u64],
    line: impl Fn(At) -> Line<S>,
) -> usize {
    let (mut lines, whole) = lines_of(&bits);
    let mut stretch = [[0u8; 64]; STRETCH_LINES];
    let (mut busy_bytes, mut set_bits) = ([0; MOST_BYTES + 8], [0; 8 * MOST_BYTES + 8]);
    let mut written = 0;
    while !lines.is_empty() && written < indices.len() {
        let (first_bit, room) = (lines.start as u64 * LINE_BITS, &mut indices[written..]);
        let (mut busy, mut set) = (0, 0);
        for (slot, index) in lines.by_ref().take(STRETCH_LINES).enumerate() {
            let mut line = line(edge(index));
            if !whole.contains(&index) {
                line &= mask(simd, &bits, index);
            }
            let bytes = line.to_bytes();
            let busy_mask = bytes.simd_ne(0).to_bitmask();
            if busy_mask == 0 {
                continue;
            }
            stretch[slot % STRETCH_LINES] = bytes.to_array();
            let first = u16x8::splat(simd, 64 * slot as u16);
            for (eighth, byte) in busy_mask.to_le_bytes().into_iter().enumerate() {
                append(&mut busy_bytes, &mut busy, byte, first + 8 * eighth as u16);
            }
            if busy >= ENOUGH_BYTES.min(room.len()) {
                break;
            }
        }
        for &at in &busy_bytes[..busy.min(room.len())] {
            let byte = stretch.as_flattened()[usize::from(at) % (64 * STRETCH_LINES)];
            append(&mut set_bits, &mut set, byte, u16x8::splat(simd, at) << 3);
        }
        let count = set.min(room.len());
        widen(simd, &set_bits[..count], first_bit, &mut room[..count]);
        written += count;
    }
    written
}

#[inline(always)]
fn widen<S: Simd>(simd: S, positions: &[u16], first: u64, indices: &mut [u64]) {
    let ((groups, rest), (index_groups, index_rest)) =
        (positions.as_chunks::<8>(), indices.as_chunks_mut::<8>());
    for (&group, out) in groups.iter().zip(index_groups) {
        let group = u16x8::load_array(simd, group);
        let both: u16x16<S> = group.combine(group);
        let (low, high) = both.widen().0.widen();
        (low.combine(high) + first).store_array(out);
    }
    for (&position, index) in rest.iter().zip(index_rest) {
        *index = first + u64::from(position);
    }
}
