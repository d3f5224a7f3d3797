//! What only the counting filter can do: remove a key, and bound how often it was set.

use arrayvec::ArrayVec;

use super::{Counting, Rounds, rounds};
use crate::batch::Intent;
use crate::error::{Cause, Result, require};
use crate::keys::{Key, Keys};
use crate::simd::{Bytes, Simd, SimdBase, inlined, is_sse2};
use crate::sizing::MAX_ROUNDS;
use crate::words::{Word, read_words, with_words};

impl Rounds<4> {
    #[inline(always)]
    fn remove<S: Simd, W: Word>(&self, simd: S, words: &[W], digest: u64) -> bool {
        let mut visits = ArrayVec::<_, { MAX_ROUNDS as usize }>::new();
        for (pattern, block) in rounds::visits(self.all(), words, digest) {
            if !pattern.is_in(simd, block) {
                return false;
            }
            visits.push((pattern, block));
        }
        for &(pattern, block) in &visits {
            pattern.take_from(simd, block);
        }
        true
    }

    #[inline(always)]
    fn least_count<S: Simd, W: Word>(&self, simd: S, words: &[W], digest: u64) -> u64 {
        const LOW_NIBBLES: u64 = u64::MAX / 17;
        let mut least = 15;
        for (pattern, block) in rounds::visits(self.all(), words, digest) {
            // With every other counter made full, the least of the whole block is the least of the key's.
            let cells = pattern.cells(simd);
            let counters = W::get_line(simd, block) | !((cells << 4) - cells);
            let (even, odd) =
                ((counters & LOW_NIBBLES).to_bytes(), ((counters >> 4) & LOW_NIBBLES).to_bytes());
            least = least.min(even.min(odd).reduce_min());
        }
        if least == 15 { u64::MAX } else { least.into() }
    }
}

impl Counting {
    /// Undoes one [`set`](Counting::set) of `key`, or fails with [`Cause::Absent`] if it certainly had none.
    ///
    /// Remove only keys that were set. Any other that passes for present takes counts from keys that are,
    /// and those may then be reported absent.
    #[inline]
    pub fn remove(&self, key: impl Key) -> Result<()> {
        self.store.words.writable()?;
        require(self.remove_digest(self.store.spec.hasher.digest(key.value())?), Cause::Absent)
    }

    fn remove_digest(&self, digest: u64) -> bool {
        with_words!(narrow: &self.store.words, |simd, words| self.rounds.remove(simd, words, digest))
    }

    /// [`Counting::remove`] for each key in turn. `removed` is false for those that were certainly absent.
    pub fn remove_many(&self, keys: &dyn Keys, removed: &mut [bool]) -> Result<()> {
        self.store.words.writable()?;
        let rounds = &self.rounds;
        self.store.batch(keys).in_order(removed, |digests, removed| {
            with_words!(wide: &self.store.words, |simd, words| {
                // SSE2's long code for one round is not worth a copy of its own.
                if let ([round], false) = (rounds.all(), is_sse2(simd)) {
                    return round.each((simd, words, Intent::Write), digests, removed, inlined!(|pattern, block| {
                        let present = pattern.is_in(simd, block);
                        if present {
                            pattern.take_from(simd, block);
                        }
                        present
                    }));
                }
                rounds.key_by_key(
                    (words, Intent::Write),
                    digests,
                    removed,
                    inlined!(|digest| rounds.remove(simd, words, digest)),
                )
            })
        })
    }

    /// At least how often `key` was set and not removed: `u64::MAX` once its counters are full, or if it
    /// belongs to another hash function.
    #[inline]
    pub fn count(&self, key: impl Key) -> u64 {
        self.store.spec.hasher.digest(key.value()).map_or(u64::MAX, |digest| self.count_digest(digest))
    }

    fn count_digest(&self, digest: u64) -> u64 {
        read_words!(self.store.words, |simd, words| self.rounds.least_count(simd, words, digest))
    }

    /// [`Counting::count`] for each key.
    pub fn count_many(&self, keys: &dyn Keys, counts: &mut [u64]) -> Result<()> {
        let rounds = &self.rounds;
        self.store.batch(keys).read(&[&self.store.words], counts, |words, digests, counts| {
            read_words!(words[0], |simd, words| {
                rounds.key_by_key(
                    (words, Intent::Read),
                    digests,
                    counts,
                    inlined!(|digest| rounds.least_count(simd, words, digest)),
                )
            })
        })
    }
}
