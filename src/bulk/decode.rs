//! Set bits to their indices.
//!
//! A loop over each word's bits mispredicts its exit about once a word. This takes bytes through a table
//! instead: it writes a fixed number of entries for each, and lets the next overwrite those not needed.

use std::ops::Range;

use fearless_simd::{u32x8, u64x4};

use super::{At, edge, lines_of, mask};
use crate::simd::{Bytes, LINE_BITS, Line, Simd, SimdBase, SimdInt, SimdMask, SimdWiden, inlined, is_zero};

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
    let mut output = Output { room: indices, spare: &mut [0; 64] };
    let capacity = output.room.len();
    while !lines.is_empty() && !output.room.is_empty() {
        let mut first = lines.start as u64 * LINE_BITS;
        // Bit i is set if line i has a byte with more than four bits.
        let (mut count, mut busy, mut crowded) = (0, 0, 0u32);
        while count < STRETCH_LINES
            && busy < STRETCH_BUSY.min(output.room.len())
            && let Some(index) = lines.next()
        {
            let mut line = line(edge(index));

            if !whole.contains(&index) {
                line &= mask(simd, &bits, index);
            }
            if count == 0 && is_zero(line) {
                first += LINE_BITS;
                continue;
            }

            (stretch[count], busy_masks[count]) =
                (line.to_bytes().to_array(), line.to_bytes().simd_ne(0).to_bitmask());
            busy += busy_masks[count].count_ones() as usize;
            crowded |= u32::from(line.to_bytes().count_ones().simd_gt(4).any_true()) << count;
            count += 1;
        }
        if crowded == 0 && busy <= 20 * count {
            busy_bytes(simd, &stretch, &busy_masks[..count], first, &mut output);
            continue;
        }
        for slot in (0..count).filter(|&slot| busy_masks[slot] != 0) {
            let first = first + slot as u64 * LINE_BITS;
            match crowded >> slot & 1 {
                0 => all_bytes::<4, S>(simd, &stretch[slot], first, &mut output),
                _ => all_bytes::<8, S>(simd, &stretch[slot], first, &mut output),
            }
        }
    }
    capacity - output.room.len()
}

struct Output<'a> {
    room: &'a mut [u64],
    /// Stands in for the last few entries of `room`.
    spare: &'a mut [u64; 64],
}

impl Output<'_> {
    /// Lends `write` `LEN` entries, and keeps as many as it returns, or as fit.
    #[inline(always)]
    fn append<const LEN: usize>(&mut self, write: impl Fn(&mut [u64]) -> usize) {
        let roomy = self.room.len() >= LEN;
        let mut count = write(if roomy { &mut self.room[..LEN] } else { &mut self.spare[..LEN] }).min(LEN);
        if !roomy {
            count = count.min(self.room.len());
            self.room[..count].copy_from_slice(&self.spare[..count]);
        }
        self.room = &mut std::mem::take(&mut self.room)[count..];
    }
}

/// Writes `first` plus the position of each set bit of `byte`, which has at most `MOST`.
#[inline(always)]
fn one_byte<const MOST: usize, S: Simd>(byte: u8, first: u64x4<S>, out: &mut [u64]) -> usize {
    let (low, high) = u32x8::load_array(first.simd, POSITIONS[usize::from(byte)]).widen();
    (low + first).store_slice(&mut out[..4]);
    if MOST > 4 {
        (high + first).store_slice(&mut out[4..8]);
    }
    byte.count_ones() as usize
}

#[inline(always)]
fn all_bytes<const MOST: usize, S: Simd>(simd: S, bytes: &[u8; 64], first: u64, output: &mut Output) {
    let mut first = u64x4::splat(simd, first);
    for word in bytes.as_chunks::<8>().0 {
        if output.room.is_empty() {
            break;
        }
        output.append::<64>(inlined!(|out| {
            let (mut written, mut first) = (0, first);
            for &byte in word {
                written += one_byte::<MOST, S>(byte, first, &mut out[written..]);
                first += 8;
            }
            written
        }));
        first += 64;
    }
}

/// For sparse bits: lists the busy bytes, by the same table, and takes only those.
#[inline(always)]
fn busy_bytes<S: Simd>(
    simd: S,
    stretch: &[[u8; 64]; STRETCH_LINES],
    busy_masks: &[u64],
    first: u64,
    output: &mut Output,
) {
    let (mut list, mut len) = ([0; STRETCH_BUSY + 64], 0);
    for (line, busy_mask) in busy_masks.iter().enumerate() {
        let (out, mut added) = (&mut list[len..][..64], 0);
        let mut first = u32x8::splat(simd, 64 * line as u32);
        for byte in busy_mask.to_le_bytes() {
            (u32x8::load_array(simd, POSITIONS[usize::from(byte)]) + first)
                .store_slice(&mut out[added..][..8]);
            added += byte.count_ones() as usize;
            first += 8;
        }
        len += added;
    }
    for &at in &list[..len.min(output.room.len())] {
        let (byte, first) =
            (stretch.as_flattened()[at as usize], u64x4::splat(simd, first + 8 * u64::from(at)));
        output.append::<8>(inlined!(|out| one_byte::<4, S>(byte, first, out)));
    }
}
