//! The layout of a filter: which block a key visits, and which cells it takes there.
//!
//! A block is one cache line, read as sixteen 32-bit words. Lane `i` is words `i` and `i + 8`, and a key takes
//! at most one cell in each lane. A query therefore picks a half for each lane and checks one 256-bit vector.

use std::convert::identity;

use fearless_simd::{f32x8, i32x8, u32x8, u32x16};

use crate::batch::{Intent, Share, no_answers, pipeline};
use crate::cells;
use crate::hash::{mix, reduce};
use crate::simd::{self, Bytes, LINE_WORDS, Line, Select, Simd, SimdBase, SimdCombine, SimdSplit, inlined};
use crate::sizing::LANES;
use crate::words::{Word, Words, pick, with_words};

/// Odd multipliers that draw eight positions from 32 bits of hash. Parquet's filter uses the same.
pub(crate) const SALTS: [u32; 8] =
    [0x47b6_137b, 0x4497_4d91, 0x8824_ad5b, 0xa2b7_289d, 0x7054_95c7, 0x2df1_424b, 0x9efc_4947, 0x5c6b_fb31];

/// Any eight neighbours in row `lanes` have that many ones.
static WINDOWS: [[u32; 16]; 8] = {
    let mut windows = [[0; 16]; 8];
    let mut at = 0;
    while at < 8 * 16 {
        windows[at / 16][at % 16] = (at % 8 < at / 16) as u32;
        at += 1;
    }
    windows
};

pub(super) type Block<W> = [W; LINE_WORDS];

/// One of a key's visits to a filter whose cells have `BITS` bits. Low rates take several.
#[derive(Clone, Copy, Default)]
pub(super) struct Round<const BITS: u32> {
    pub salt: u64,
    pub blocks: u64,
    pub lanes: u32,
}

/// A key's cells within a block. In each lane, the top six bits of the hash times the lane's salt are the position
/// of the cell's lowest bit.
#[derive(Clone, Copy)]
pub(super) struct Pattern<const BITS: u32> {
    pub hash: u32,
    pub lanes: u32,
}

impl<const BITS: u32> Pattern<BITS> {
    /// For each lane, 1 if it is used.
    #[inline(always)]
    fn used<S: Simd>(self, simd: S) -> u32x8<S> {
        match WINDOWS.get(self.lanes as usize) {
            Some(window) => u32x8::from_slice(simd, &window[(self.hash >> 29) as usize..][..LANES as usize]),
            None => u32x8::splat(simd, 1),
        }
    }

    #[inline(always)]
    pub fn cells<S: Simd>(self, simd: S) -> Line<S> {
        simd::shared_on_sse2(
            simd,
            inlined!(move || {
                let (used, salts) = (self.used(simd), u32x8::load_array(simd, SALTS));
                let bits = ((salts.combine(salts) * self.hash) >> 26) & (64 - BITS);
                let halves = u32x8::splat(simd, 0).combine(u32x8::splat(simd, 32));
                simd::shift_or_zero(used.combine(used), bits ^ halves).bitcast()
            }),
        )
    }

    /// Whether none of the cells is zero.
    #[inline(always)]
    pub fn is_in<S: Simd, W: Word>(self, simd: S, block: &Block<W>) -> bool {
        let (used, spread) = (self.used(simd), u32x8::load_array(simd, SALTS) * self.hash);
        let (bits, upper) = (used << ((spread >> 26) & (32 - BITS)), spread.bitcast::<i32x8<S>>().simd_lt(0));
        let (low, high) = W::get_line(simd, block).bitcast::<u32x16<S>>().split();
        // Selecting floats needs only the sign bits, which saves an instruction.
        let picked = upper.select(high.bitcast::<f32x8<S>>(), low.bitcast()).bitcast::<u32x8<S>>();
        simd::covers(cells::fold::<BITS, _>(picked, inlined!(|a, b| a | b)), bits)
    }

    /// Adds one to each cell, and returns whether none of them was zero.
    #[inline(always)]
    pub fn add_to<S: Simd, W: Word>(self, simd: S, block: &Block<W>) -> bool {
        let cells = self.cells(simd);
        let old = match BITS {
            1 => W::set_in_line(simd, block, cells),
            _ => W::change_line(simd, block, inlined!(|line| cells::increment::<BITS, S>(line, cells))),
        };
        simd::is_zero(cells & !cells::occupied::<BITS, S>(old))
    }
}

impl Pattern<4> {
    #[inline(always)]
    pub fn take_from<S: Simd, W: Word>(self, simd: S, block: &Block<W>) {
        let cells = self.cells(simd);
        W::change_line(simd, block, inlined!(|line| cells::decrement::<4, S>(line, cells)));
    }
}

impl<const BITS: u32> Round<BITS> {
    /// The block of `blocks` that a digest picks, by the high bits of its hash, and the cells, by the low ones.
    #[inline(always)]
    pub fn locate<W>(self, blocks: &[Block<W>], digest: u64) -> (Pattern<BITS>, &Block<W>) {
        let hash = mix(digest, self.salt);
        (Pattern { hash: hash as u32, lanes: self.lanes }, pick(blocks, hash))
    }

    /// Runs `visit` on the block of each digest.
    #[inline(always)]
    pub fn each<W: Word, A>(
        self,
        (simd, words, intent): (impl Simd, &[W], Intent),
        digests: &[u64],
        answers: &mut [A],
        visit: impl Fn(Pattern<BITS>, &Block<W>) -> A,
    ) {
        let blocks = words.as_chunks().0;
        assert!(!blocks.is_empty());
        let locate = identity(inlined!(|digest| {
            let (pattern, block) = self.locate(blocks, digest);
            (block, pattern.hash)
        }));
        let mut run = identity(inlined!(|lanes| {
            pipeline(
                (words, intent),
                digests,
                answers,
                locate,
                inlined!(|(block, hash)| visit(Pattern { hash, lanes }, block)),
            )
        }));
        // The commonest case gets a loop of its own, with no lanes to choose.
        if self.lanes == LANES && !W::ATOMIC && !simd::is_sse2(simd) { run(LANES) } else { run(self.lanes) }
    }

    pub fn test_all(self, words: &Words, digests: &[u64], found: &mut [bool]) {
        let done = self.test_eights(words, digests, found);
        let (digests, found) = (&digests[done..], &mut found[done..]);
        with_words!(narrow: words, |simd, words| {
            let setting = (simd, words, Intent::Read);
            self.each(setting, digests, found, inlined!(|pattern, block| pattern.is_in(simd, block)))
        });
    }

    pub fn test_and_set_all(self, words: &Words, digests: &[u64], found: &mut [bool]) {
        let done = self.add_eights(Share::all(words), digests, found, identity);
        let (digests, found) = (&digests[done..], &mut found[done..]);
        with_words!(narrow: words, |simd, words| {
            let setting = (simd, words, Intent::Write);
            self.each(setting, digests, found, inlined!(|pattern, block| pattern.add_to(simd, block)))
        });
    }

    #[inline(never)]
    pub fn set_all(self, share: Share, digests: &[u64]) {
        let digests = &digests[self.add_eights(share, digests, &mut no_answers(digests.len()), drop)..];
        let word = move |digest| reduce(mix(digest, self.salt), self.blocks) as usize * LINE_WORDS;
        share.write(digests, word, |words, digests| {
            with_words!(narrow: words, |simd, words| {
                let (setting, nothing) = ((simd, words, Intent::Write), &mut no_answers(digests.len()));
                self.each(setting, digests, nothing, inlined!(|pattern, block| _ = pattern.add_to(simd, block)))
            })
        });
    }
}
