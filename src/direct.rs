//! One cell per item: the batch kernels of the bitmap and the tally.

use std::convert::identity;

use crate::batch::{Intent, no_answers, pipeline};
use crate::error::{Cause, Result, rarely, require};
use crate::hash::{mix, reduce};
use crate::keys::Keys;
use crate::simd::{dispatch, inlined};
use crate::store::Store;
use crate::words::{Word, Words, read_words, with_words};

/// Finds the `BITS`-bit cell of an item: an index is its own, and a digest is hashed to one if `HASHED`.
#[derive(Clone, Copy)]
pub(crate) struct Direct<const BITS: u32, const HASHED: bool> {
    cells: u64,
    salt: u64,
}

/// The word of a cell, and the cell's shift within it.
#[inline(always)]
pub(crate) fn place<const BITS: u32>(cell: u64) -> (usize, u32) {
    ((cell / u64::from(64 / BITS)) as usize, (cell as u32).wrapping_mul(BITS) % 64)
}

#[inline(always)]
pub(crate) fn value<const BITS: u32>(word: u64, shift: u32) -> u8 {
    (word >> shift) as u8 & ((1 << BITS) - 1)
}

/// `word` with one more in the cell at `shift`, unless that is full.
#[inline(always)]
pub(crate) fn incremented<const BITS: u32>(word: u64, shift: u32) -> u64 {
    if BITS == 1 { word | 1 << shift } else { word + (!(word & word >> 1) & 1 << shift) }
}

impl<const BITS: u32, const HASHED: bool> Direct<BITS, HASHED> {
    #[inline(always)]
    pub fn new(store: &Store) -> Self {
        Self { cells: store.spec.cells, salt: store.spec.hasher.salt(0) }
    }

    #[inline(always)]
    pub fn cell(self, item: u64) -> u64 {
        if HASHED { reduce(mix(item, self.salt), self.cells) } else { item }
    }

    /// Answers each item with `answer` of its cell's value, or of `None` if it is out of range.
    pub fn read<A>(self, words: &Words, items: &[u64], answers: &mut [A], answer: impl Fn(Option<u8>) -> A) {
        read_words!(words, |_simd, words| {
            let Some(any) = words.first() else { return answers.fill_with(|| answer(None)) };
            let locate = identity(inlined!(|item| {
                let cell = self.cell(item);
                let (word, shift) = place::<BITS>(cell);
                if HASHED || cell < self.cells {
                    return (&words[word], Some(shift));
                }
                rarely();
                (any, None)
            }));
            let visit = identity(inlined!(|(word, shift): (_, Option<u32>)| {
                answer(shift.map(inlined!(|shift| value::<BITS>(Word::get(word), shift))))
            }));
            pipeline((words, Intent::Read), items, answers, locate, visit)
        });
    }

    /// Adds one to the cell of each item, which must be in range.
    #[inline(always)]
    pub fn increment(store: &Store, items: &dyn Keys) -> Result<()> {
        let direct = Self::new(store);
        store.batch(items).write(&store.words, |share, items| {
            share.write(
                items,
                move |item| place::<BITS>(direct.cell(item)).0,
                |words, items| direct.increment_each(words, items),
            );
        })
    }

    fn increment_each(self, words: &Words, items: &[u64]) {
        with_words!(narrow: words, |_simd, words| {
            let locate = identity(inlined!(|item| {
                let (word, shift) = place::<BITS>(self.cell(item));
                (&words[word], shift)
            }));
            let visit = identity(inlined!(|(word, shift)| {
                Word::change(word, inlined!(|word| incremented::<BITS>(word, shift)));
            }));
            pipeline((words, Intent::Write), items, &mut no_answers(items.len()), locate, visit)
        });
    }
}

impl<const BITS: u32> Direct<BITS, false> {
    /// Adds one to the cell at each index, or to none if any is out of range.
    pub fn increment_all(store: &Store, indices: &[u64]) -> Result<()> {
        // The top bit of this is set if the index has it, or if the subtraction wraps. Unlike a comparison of
        // unsigned numbers, every level can do that on vectors.
        let last = store.spec.cells.wrapping_sub(1);
        let outside = dispatch!(narrow: store.words.level, |_simd| {
            indices.iter().fold(0, |outside, &index| outside | index | last.wrapping_sub(index))
        });
        require(outside >> 63 == 0, Cause::OutOfRange)?;
        Self::increment(store, &indices)
    }
}
