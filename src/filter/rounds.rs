//! All of a key's visits to a filter: one for every eight of its k cells.

use std::sync::atomic::AtomicU64;

use super::round::{Block, Pattern, Round};
use crate::batch::{Intent, ahead, ask_again};
use crate::format::Spec;
use crate::simd::{LINE_BITS, Simd, inlined};
use crate::sizing::{LANES, MAX_ROUNDS};
use crate::words::{Word, Words, read_words};

/// The rounds of a filter, apart from its words so that threads can share them.
#[derive(Clone, Copy)]
pub(super) struct Rounds<const BITS: u32> {
    pub list: [Round<BITS>; MAX_ROUNDS as usize],
    count: usize,
}

impl<const BITS: u32> Rounds<BITS> {
    pub fn new(spec: &Spec) -> Self {
        let (count, blocks) = (spec.k.div_ceil(LANES), spec.bits() / LINE_BITS);
        let round =
            |index: u32| Round { salt: spec.hasher.salt(index), blocks, lanes: (spec.k + index) / count };
        Self { list: std::array::from_fn(|index| round(index as u32)), count: count as usize }
    }

    #[inline(always)]
    pub fn all(&self) -> &[Round<BITS>] {
        &self.list[..self.count]
    }

    #[inline(always)]
    pub fn test_all(&self, words: &Words, digests: &[u64], found: &mut [bool]) {
        match self.count {
            1 => self.list[0].test_all(words, digests, found),
            _ => self.test_in_rounds(words, digests, found),
        }
    }

    /// Later rounds ask only about the keys that are still in doubt, if there are enough to be worth sorting out.
    #[inline(never)]
    fn test_in_rounds(&self, words: &Words, digests: &[u64], found: &mut [bool]) {
        const FEW: usize = 32;
        if digests.len() <= FEW
            && Intent::Read.is_direct::<_, Block<AtomicU64>>(words.atomic(), digests.len())
        {
            return read_words!(words, |simd, words| {
                for (index, round) in self.all().iter().enumerate() {
                    for (&digest, found) in digests.iter().zip(&mut *found) {
                        let (pattern, block) = round.locate(words.as_chunks().0, digest);
                        *found = (index == 0 || *found) & pattern.is_in(simd, block);
                    }
                }
            });
        }
        self.list[0].test_all(words, digests, found);
        for round in &self.all()[1..] {
            ask_again(words.level, digests, found, true, &mut |digests, found| {
                round.test_all(words, digests, found)
            });
        }
    }

    /// For work that needs all the rounds of one key before the next key.
    #[inline(always)]
    pub fn key_by_key<W: Word, A>(
        &self,
        (words, intent): (&[W], Intent),
        digests: &[u64],
        answers: &mut [A],
        work: impl Fn(u64) -> A,
    ) {
        // Simpler than the pipeline, which would have to keep several places for each key.
        let is_direct = intent.is_direct::<W, Block<W>>(words, digests.len());
        let ahead = if is_direct { 0 } else { (ahead(words) / 2).min(digests.len()) };
        for step in 0..digests.len() + ahead {
            if let Some(&coming) = digests.get(step).filter(|_| ahead > 0) {
                visits(self.all(), words, coming)
                    .for_each(inlined!(|(_, block)| intent.prefetch::<W>(block)));
            }
            if let Some(due) = step.checked_sub(ahead) {
                answers[due] = work(digests[due]);
            }
        }
    }
}

/// Each block of a key, with the key's cells in it.
#[inline(always)]
pub(super) fn visits<'a, const BITS: u32, W>(
    rounds: &'a [Round<BITS>],
    words: &'a [W],
    digest: u64,
) -> impl Iterator<Item = (Pattern<BITS>, &'a Block<W>)> {
    rounds.iter().map(inlined!(move |round| round.locate(words.as_chunks().0, digest)))
}

/// Has no early exit: a branch on an answer costs more than the rounds that it would save.
#[inline(always)]
pub(super) fn test<const BITS: u32>(
    simd: impl Simd,
    rounds: &[Round<BITS>],
    words: &[impl Word],
    digest: u64,
) -> bool {
    let mut found = true;
    for (pattern, block) in visits(rounds, words, digest) {
        found &= pattern.is_in(simd, block);
    }
    found
}

#[inline(always)]
pub(super) fn test_and_set<const BITS: u32>(
    simd: impl Simd,
    rounds: &[Round<BITS>],
    words: &[impl Word],
    digest: u64,
) -> bool {
    let mut found = true;
    for (pattern, block) in visits(rounds, words, digest) {
        found &= pattern.add_to(simd, block);
    }
    found
}
