//! A thread's share of a structure's words. No other thread writes there, so it needs no atomics.

use std::hint::select_unpredictable;

use super::slab::{SLAB, with_slab};
use crate::simd::{LINE_WORDS, prefetch};
use crate::words::Words;

/// All the words, of which this thread may touch only `len` from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Share<'a> {
    words: &'a Words,
    first: usize,
    len: usize,
}

impl<'a> Share<'a> {
    /// The `index`th of `count` shares, each of whole lines.
    #[inline(always)]
    pub(super) fn new(words: &'a Words, index: usize, count: usize) -> Self {
        let len = words.len().div_ceil(count).next_multiple_of(LINE_WORDS);
        Self { words, first: index * len, len }
    }

    /// Lets `write` write those of `items` whose `word` is in this share. It must keep to that word's line.
    #[inline(always)]
    pub fn write(self, items: &[u64], word: impl Fn(u64) -> usize, write: impl Fn(&Words, &[u64])) {
        if self.first == 0 && self.len >= self.words.len() {
            return write(self.words, items);
        }
        self.write_own(items, word, &write);
    }

    #[inline(never)]
    fn write_own(self, items: &[u64], word: impl Fn(u64) -> usize, write: &dyn Fn(&Words, &[u64])) {
        let (start, first, len) = (self.words.atomic().as_ptr(), self.first, self.len);
        with_slab(items.len(), |own| {
            for items in items.chunks(SLAB) {
                let mut count = 0;
                for &item in items {
                    let word = word(item);
                    let is_own = word.wrapping_sub(first) < len;
                    // Fetching now keeps memory busy during this pass too.
                    prefetch(start.wrapping_add(select_unpredictable(is_own, word, first)));
                    own[count] = item;
                    count += usize::from(is_own);
                }
                write(self.words, &own[..count]);
            }
        });
    }
}
