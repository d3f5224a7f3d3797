//! Kernels over a range of bits, a line at a time.
//!
//! They read their input from a closure that gives line `i`, so one kernel serves a bitmap, two bitmaps
//! combined, or the cells of a tally. Bits outside the range are neither trusted nor changed.

mod decode;

use std::ops::Range;

pub(crate) use decode::decode;

use crate::simd::{LINE_BITS, LINE_WORDS, Line, Simd, SimdBase, SimdInt, SimdMask, is_avx512, is_zero};
use crate::words::Word;

/// The eight words from `first` on. Those outside `words` read as zero; `first` may have wrapped below zero.
#[inline(always)]
pub(crate) fn words_at<S: Simd, W: Word>(simd: S, words: &[W], first: usize) -> Line<S> {
    #[cold]
    #[inline(never)]
    fn padded<W: Word>(words: &[W], first: usize) -> [u64; LINE_WORDS] {
        std::array::from_fn(|lane| words.get(first.wrapping_add(lane)).map_or(0, W::get))
    }
    if first < words.len().saturating_sub(LINE_WORDS - 1)
        && let Some(line) = words[first..].first_chunk()
    {
        return W::get_line(simd, line);
    }
    Line::load_array(simd, padded(words, first))
}

/// Line `index`, padded with zeros if the words end within it.
#[inline(always)]
pub(crate) fn line<S: Simd, W: Word>(simd: S, words: &[W], index: usize) -> Line<S> {
    match words.as_chunks().0.get(index) {
        Some(line) => W::get_line(simd, line),
        None => words_at(simd, words, index * LINE_WORDS),
    }
}

/// The closure that gives each [`line`] of `$words`.
macro_rules! lines {
    ($simd:expr, $words:expr) => {
        std::convert::identity(
            #[inline(always)]
            move |index: usize| $crate::bulk::line($simd, $words, index),
        )
    };
}
pub(crate) use lines;

/// The lines that hold any of `bits`, and those among them that hold nothing else.
#[inline(always)]
fn lines_of(bits: &Range<u64>) -> (Range<usize>, Range<usize>) {
    if bits.is_empty() {
        return (0..0, 0..0);
    }
    let touched = (bits.start / LINE_BITS) as usize..bits.end.div_ceil(LINE_BITS) as usize;
    let first_whole = bits.start.div_ceil(LINE_BITS) as usize;
    (touched, first_whole..first_whole.max((bits.end / LINE_BITS) as usize))
}

/// Those of `bits` that lie in line `index`.
#[inline(always)]
fn mask<S: Simd>(simd: S, bits: &Range<u64>, index: usize) -> Line<S> {
    #[inline(always)]
    fn below<S: Simd>(simd: S, bit: u64) -> Line<S> {
        const WORDS: [[u64; LINE_WORDS]; 2] = [[u64::MAX; LINE_WORDS], [0; LINE_WORDS]];
        let whole = (bit / 64) as usize;
        let under = Line::from_slice(simd, &WORDS.as_flattened()[LINE_WORDS - whole..][..LINE_WORDS]);
        let through = (LINE_WORDS - whole).saturating_sub(1);
        under
            | (Line::from_slice(simd, &WORDS.as_flattened()[through..][..LINE_WORDS])
                & ((1 << (bit % 64)) - 1))
    }
    let within = |bit: u64| bit.saturating_sub(index as u64 * LINE_BITS).min(LINE_BITS);
    below(simd, within(bits.end)) & !below(simd, within(bits.start))
}

/// How many of `bits` are set.
#[inline(always)]
pub(crate) fn count<S: Simd>(simd: S, bits: Range<u64>, line: impl Fn(usize) -> Line<S>) -> u64 {
    const BATCH: usize = 8;
    let (touched, whole) = lines_of(&bits);
    let mut total = Line::splat(simd, 0);
    let mut next = whole.start;
    if !is_avx512(simd) && whole.len() >= 2 * BATCH {
        // Harley and Seal's adder tree: with no counting instruction, count only one line in eight.
        #[inline(always)]
        fn carry<S: Simd>(sum: &mut Line<S>, a: Line<S>, b: Line<S>) -> Line<S> {
            let (before, odd) = (*sum, a ^ b);
            *sum = before ^ odd;
            (a & b) | (before & odd)
        }
        let (mut ones, mut twos, mut fours) = (total, total, total);
        while whole.end - next >= BATCH {
            let (a, b) = (
                carry(&mut ones, line(next), line(next + 1)),
                carry(&mut ones, line(next + 2), line(next + 3)),
            );
            let first_fours = carry(&mut twos, a, b);
            let (a, b) = (
                carry(&mut ones, line(next + 4), line(next + 5)),
                carry(&mut ones, line(next + 6), line(next + 7)),
            );
            let second_fours = carry(&mut twos, a, b);
            total += carry(&mut fours, first_fours, second_fours).count_ones();
            next += BATCH;
        }
        total = (total << 3) + (fours.count_ones() << 2) + (twos.count_ones() << 1) + ones.count_ones();
    }
    for index in next..whole.end {
        total += line(index).count_ones();
    }
    for index in (touched.start..whole.start).chain(whole.end..touched.end) {
        total += (line(index) & mask(simd, &bits, index)).count_ones();
    }
    total.reduce_sum()
}

/// The order in which a kernel takes lines.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Up,
    Down,
}

impl Direction {
    #[inline(always)]
    fn take(self, lines: &mut Range<usize>) -> Option<usize> {
        if self == Self::Up { lines.next() } else { lines.next_back() }
    }

    /// The partial line to take first, if any; the whole lines; and the partial line to take last.
    #[inline(always)]
    fn stretches(self, bits: &Range<u64>) -> [Range<usize>; 3] {
        let (touched, whole) = lines_of(bits);
        let (low, high) = (touched.start..whole.start, whole.end..touched.end);
        if self == Self::Up { [low, whole, high] } else { [high, whole, low] }
    }
}

/// The first of `bits` that is set, going in `direction`.
#[inline(always)]
pub(crate) fn find<S: Simd>(
    simd: S,
    bits: Range<u64>,
    direction: Direction,
    line: impl Fn(usize) -> Line<S>,
) -> Option<u64> {
    const BATCH: usize = 4;
    let (mut lines, _) = lines_of(&bits);
    while let Some(index) = direction.take(&mut lines) {
        let found = line(index) & mask(simd, &bits, index);
        let words = found.simd_ne(0).to_bitmask();
        if words != 0 {
            let pick =
                |bits: u64| if direction == Direction::Up { bits.trailing_zeros() } else { bits.ilog2() };
            let word = pick(words) as usize % LINE_WORDS;
            return Some(index as u64 * LINE_BITS + 64 * word as u64 + u64::from(pick(found[word])));
        }
        while lines.len() >= BATCH {
            let at = if direction == Direction::Up { lines.start } else { lines.end - BATCH };
            if !is_zero((line(at) | line(at + 1)) | (line(at + 2) | line(at + 3))) {
                break;
            }
            lines = if direction == Direction::Up { at + BATCH..lines.end } else { lines.start..at };
        }
    }
    None
}

/// Replaces `bits` of `words` by `combine` of them and of `source`.
#[inline(always)]
pub(crate) fn update<S: Simd, W: Word>(
    simd: S,
    words: &[W],
    bits: Range<u64>,
    direction: Direction,
    source: impl Fn(usize) -> Line<S>,
    combine: impl Fn(Line<S>, Line<S>) -> Line<S>,
) {
    for (stretch, mut lines) in direction.stretches(&bits).into_iter().enumerate() {
        if stretch == 1 && !lines.is_empty() {
            let whole = &words.as_chunks().0[..lines.end];
            while let Some(index) = direction.take(&mut lines) {
                let operand = source(index);
                W::change_line(
                    simd,
                    &whole[index],
                    #[inline(always)]
                    |old| combine(old, operand),
                );
            }
        } else if let Some(index) = lines.next() {
            let (operand, mask) = (source(index), mask(simd, &bits, index));
            change_partial_line(
                simd,
                &words[index * LINE_WORDS..],
                #[inline(always)]
                |old| old ^ ((old ^ combine(old, operand)) & mask),
            );
        }
    }
}

/// Changes the first line of `words`, which may end within it.
#[inline(always)]
fn change_partial_line<S: Simd, W: Word>(simd: S, words: &[W], change: impl Fn(Line<S>) -> Line<S>) {
    if let Some(line) = words.first_chunk() {
        W::change_line(simd, line, change);
        return;
    }
    for (lane, word) in words.iter().enumerate() {
        word.change_as_lane(simd, lane, &change);
    }
}

/// Fills `bytes` with `bits`, which start a line, and pads them with zeros. `arrange` may reorder each line.
#[inline(always)]
pub(crate) fn export<S: Simd>(
    simd: S,
    bits: Range<u64>,
    bytes: &mut [u8],
    line: impl Fn(usize) -> Line<S>,
    arrange: impl Fn(Line<S>) -> Line<S>,
) {
    let (touched, whole) = lines_of(&bits);
    let (lines, rest) = bytes.split_at_mut(whole.len() * size_of::<[u64; LINE_WORDS]>());
    for (index, out) in whole.clone().zip(lines.as_chunks_mut::<64>().0) {
        *out = bytemuck::cast(arrange(line(index)).to_array());
    }
    if whole.end < touched.end {
        let last = arrange(line(whole.end) & mask(simd, &bits, whole.end)).to_array();
        rest.copy_from_slice(&bytemuck::bytes_of(&last)[..rest.len()]);
    }
}
