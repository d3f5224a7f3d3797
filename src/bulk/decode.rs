//! Set bits to their indices.
//!
//! A loop over each word's bits mispredicts its exit about once a word. These routines write a fixed number
//! of entries whatever the word holds, and let the next word overwrite those that were not needed.

use std::ops::Range;

use fearless_simd::{mask8x64, u8x64};

use super::{At, edge, lines_of, mask};
use crate::simd::{LINE_BITS, LINE_WORDS, Line, Simd, SimdBase, SimdMask, inlined, is_avx512};

/// Room for every bit of a line, and for the scratch entries after them.
const ROOM: usize = LINE_BITS as usize + 64;

/// The positions of the set bits of each byte.
static POSITIONS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 != 0 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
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
    let (touched, whole) = lines_of(&bits);
    let mut written = 0;
    // Sixteen times the recent set bits per line. Following the trend keeps the choice of routine predictable.
    let mut trend = 0;
    for index in touched {
        let mut line = line(edge(index));
        if !whole.contains(&index) {
            line &= mask(simd, &bits, index);
        }
        let (first, words) = (index as u64 * LINE_BITS, line.to_array());
        if let Some(room) = indices[written..].first_chunk_mut::<ROOM>() {
            let count = match trend / 16 {
                _ if trend < 16 && crate::simd::is_zero(line) => 0,
                0..=8 => each_word(&words, first, room, unrolled::<3>),
                _ if is_avx512(simd) => each_word(
                    &words,
                    first,
                    room,
                    inlined!(|word, first, out| compressed(simd, word, first, out)),
                ),
                9..=24 => each_word(&words, first, room, unrolled::<6>),
                25..=96 => each_word(
                    &words,
                    first,
                    room,
                    inlined!(|word, first, out| by_bytes::<4, S>(simd, word, first, out)),
                ),
                _ => each_word(
                    &words,
                    first,
                    room,
                    inlined!(|word, first, out| by_bytes::<8, S>(simd, word, first, out)),
                ),
            };
            trend = trend + count - trend.div_ceil(16);
            written += count;
            continue;
        }
        for (lane, mut word) in words.into_iter().enumerate() {
            while word != 0 {
                let Some(entry) = indices.get_mut(written) else { return written };
                *entry = first + 64 * lane as u64 + u64::from(word.trailing_zeros());
                word &= word - 1;
                written += 1;
            }
        }
        if written == indices.len() {
            break;
        }
    }
    written
}

/// Room for every bit of a word, and for the scratch entries after them.
type WordRoom = [u64; 72];

#[inline(always)]
fn each_word(
    words: &[u64; LINE_WORDS],
    first: u64,
    room: &mut [u64; ROOM],
    routine: impl Fn(u64, u64, &mut WordRoom),
) -> usize {
    let mut written = 0;
    for (lane, &word) in words.iter().enumerate() {
        if let Some(out) = room[written..].first_chunk_mut() {
            routine(word, first + 64 * lane as u64, out);
        }
        written += word.count_ones() as usize;
    }
    written
}

/// For sparse words: `STEP` bits at a time.
#[inline(always)]
fn unrolled<const STEP: usize>(mut word: u64, first: u64, out: &mut WordRoom) {
    for entries in out.as_chunks_mut::<STEP>().0 {
        for entry in entries {
            *entry = first + u64::from(word.trailing_zeros());
            word &= word.wrapping_sub(1);
        }
        if word == 0 {
            break;
        }
    }
}

/// For dense words: a byte at a time, of which `USUAL` bits are written without a branch.
#[inline(always)]
fn by_bytes<const USUAL: usize, S: Simd>(simd: S, word: u64, first: u64, out: &mut WordRoom) {
    let mut written = 0;
    for (offset, byte) in word.to_le_bytes().into_iter().enumerate() {
        let indices = widen(simd, &POSITIONS[usize::from(byte)]) + (first + 8 * offset as u64);
        let count = byte.count_ones() as usize;
        out[written..][..USUAL].copy_from_slice(&indices.as_array()[..USUAL]);
        if count > USUAL {
            indices.store_slice(&mut out[written..][..8]);
        }
        written += count;
    }
}

/// For AVX-512, which gathers the positions of a whole word in one instruction.
#[inline(always)]
fn compressed<S: Simd>(simd: S, word: u64, first: u64, out: &mut WordRoom) {
    let positions =
        u8x64::from_fn(simd, |bit| bit as u8).compress(mask8x64::from_bitmask(simd, word)).to_array();
    for (step, (positions, out)) in
        positions.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<16>().0).enumerate()
    {
        for (positions, out) in positions.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
            (widen(simd, positions) + first).store_array(out);
        }
        if word.count_ones() as usize <= 16 * (step + 1) {
            break;
        }
    }
}

#[inline(always)]
fn widen<S: Simd>(simd: S, bytes: &[u8; 8]) -> Line<S> {
    Line::from_fn(simd, inlined!(|lane| bytes[lane].into()))
}
