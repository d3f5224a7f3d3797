//! A thread's share of a structure's words. No other thread writes there, so it needs no atomics.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::among::among;
use super::no_answers;
use crate::simd::{LINE_WORDS, prefetch};
use crate::words::Words;

/// All the words, of which this thread may touch only `len` lines from line `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Share<'a> {
    pub words: &'a Words,
    first: usize,
    len: usize,
}

impl<'a> Share<'a> {
    #[inline(always)]
    pub fn all(words: &'a Words) -> Self {
        Self { words, first: 0, len: usize::MAX }
    }

    /// The `index`th of `count` shares.
    pub(super) fn new(words: &'a Words, index: usize, count: usize) -> Self {
        if count == 1 {
            return Self::all(words);
        }
        let len = words.len().div_ceil(LINE_WORDS).div_ceil(count);
        Self { words, first: index * len, len }
    }

    /// The lines that this thread may touch, unless it may touch all.
    #[inline(always)]
    pub fn lines(self) -> Option<Range<usize>> {
        (self.len != usize::MAX).then(|| self.first..self.first + self.len)
    }

    /// Lets `write` write those of `items` whose `word` is in this share. It must keep to that word's line.
    #[inline(always)]
    pub fn write(self, items: &[u64], word: impl Fn(u64) -> usize, write: impl Fn(&Words, &[u64])) {
        if self.lines().is_none() {
            return write(self.words, items);
        }
        self.write_own(items, word, &write);
    }

    #[inline(never)]
    fn write_own(self, items: &[u64], word: impl Fn(u64) -> usize, write: &dyn Fn(&Words, &[u64])) {
        let (start, first, len) =
            (self.words.atomic().as_ptr(), self.first * LINE_WORDS, self.len * LINE_WORDS);
        let is_own = |_, item, ()| {
            let word = word(item);
            let is_own = word.wrapping_sub(first) < len;
            // Fetching now keeps memory busy during this pass too.
            prefetch(start.wrapping_add(select_unpredictable(is_own, word, first)));
            is_own
        };
        among(items, &mut no_answers(items.len()), is_own, |own, _| write(self.words, own));
    }
}
