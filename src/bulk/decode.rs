//! Set bits to their indices.
//!
//! A loop over each word's bits mispredicts its exit about once a word. This takes bytes through a table
//! instead: it writes a fixed number of entries for each, and lets the next overwrite those not needed.

use std::ops::Range;

use fearless_simd::{u32x8, u64x4};

use super::{At, edge, lines_of, masked};
use crate::simd::{Bytes, LINE_BITS, Line, Simd, SimdBase, SimdCombine, SimdMask, SimdWiden};

/// The routine is chosen for a stretch of up to this many lines, and of about this many busy bytes: those
/// that are not zero.
const STRETCH_LINES: usize = 32;
const STRETCH_BUSY: usize = 256;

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
    let (mut stretch, mut busy_masks) = ([[0u8; 64]; STRETCH_LINES], [0; STRETCH_LINES]);
    let mut written = 0;
    while !lines.is_empty() && written < indices.len() {
        let (mut first, room) = (lines.start as u64 * LINE_BITS, &mut indices[written..]);
        let (mut count, mut busy) = (0, 0);
        while count < STRETCH_LINES
            && busy < STRETCH_BUSY.min(room.len())
            && let Some(index) = lines.next()
        {
            let line = masked(simd, &bits, &whole, index, line(edge(index)));
            let busy_mask = line.to_bytes().simd_ne(0).to_bitmask();
            if count == 0 && busy_mask == 0 {
                first += LINE_BITS;
                continue;
            }
            (stretch[count], busy_masks[count]) = (line.to_bytes().to_array(), busy_mask);
            (count, busy) = (count + 1, busy + busy_mask.count_ones() as usize);
        }
        let bytes = stretch[..count].as_flattened();
        // Until most bytes are busy, it pays to skip the others, and hardly any has more than four bits.
        let (bulk, resume) = if busy <= 48 * count {
            sparse(simd, bytes, &busy_masks[..count], first, room)
        } else {
            dense(simd, bytes, first, room)
        };
        written += bulk + singly(&bytes[resume..], first + 8 * resume as u64, &mut room[bulk..]);
    }
    written
}

#[inline(always)]
fn positions<S: Simd>(simd: S, byte: u8) -> u32x8<S> {
    u32x8::load_array(simd, POSITIONS[usize::from(byte)])
}

/// Takes every byte. Returns the entries written, and the byte at which it ran short of room.
#[inline(always)]
fn dense<S: Simd>(simd: S, bytes: &[u8], first: u64, room: &mut [u64]) -> (usize, usize) {
    const STEP: usize = 4;
    let (mut first, mut written) = (u64x4::splat(simd, first), 0);
    for (step, group) in bytes.as_chunks::<STEP>().0.iter().enumerate() {
        let Some(out) = room[written..].first_chunk_mut::<{ 8 * STEP }>() else {
            return (written, STEP * step);
        };
        let mut added = 0;
        for &byte in group {
            let (low, high) = positions(simd, byte).widen();
            (low + first).combine(high + first).store_slice(&mut out[added..][..8]);
            added += byte.count_ones() as usize;
            first += 8;
        }
        written += added;
    }
    (written, bytes.len())
}

/// Lists the busy bytes, by the same table, and takes only those. Returns what [`dense`] does.
#[inline(always)]
fn sparse<S: Simd>(
    simd: S,
    bytes: &[u8],
    busy_masks: &[u64],
    first: u64,
    room: &mut [u64],
) -> (usize, usize) {
    let (mut list, mut len) = ([0; STRETCH_BUSY + 64], 0);
    let mut offset = u32x8::splat(simd, 0);
    for busy_mask in busy_masks {
        let (out, mut added) = (&mut list[len..][..64], 0);
        for byte in busy_mask.to_le_bytes() {
            (positions(simd, byte) + offset).store_slice(&mut out[added..][..8]);
            added += byte.count_ones() as usize;
            offset += 8;
        }
        len += added;
    }
    let mut written = 0;
    for &at in &list[..len] {
        let Some(out) = room[written..].first_chunk_mut::<8>() else { return (written, at as usize) };
        let (byte, first) = (bytes[at as usize], first + 8 * u64::from(at));
        let (low, high) = positions(simd, byte).widen();
        (low + first).store_slice(&mut out[..4]);
        if byte.count_ones() > 4 {
            (high + first).store_slice(&mut out[4..]);
        }
        written += byte.count_ones() as usize;
    }
    (written, bytes.len())
}

/// For the last few entries.
fn singly(bytes: &[u8], first: u64, room: &mut [u64]) -> usize {
    let mut written = 0;
    for (&byte, first) in bytes.iter().zip((first..).step_by(8)) {
        for &position in &POSITIONS[usize::from(byte)][..byte.count_ones() as usize] {
            let Some(entry) = room.get_mut(written) else { return written };
            *entry = first + u64::from(position);
            written += 1;
        }
    }
    written
}
