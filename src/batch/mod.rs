//! What serves every batch: keys to items, past nulls and over threads, and then items to answers.
//!
//! An item is whatever a structure turns into a position: a digest, or an index.

mod pipeline;
mod share;
mod slab;

use std::ops::Range;

use crate::error::{Cause, Result, require};
use crate::hash::Hasher;
use crate::keys::{Keys, Validity};
use crate::words::{Words, spread};
pub(crate) use pipeline::{Intent, is_near, pipeline};
pub(crate) use share::Share;
use slab::among;
pub(crate) use slab::{SLAB, ask_again, with_slab};

/// Starting a thread costs about as much as a quarter of this many items.
const ITEMS_PER_THREAD: usize = 1 << 16;
/// Up to this many keys are hashed and worked with no slab.
const FEW: usize = 32;

/// Answers for work that has none. They take no memory.
pub(crate) fn no_answers(count: usize) -> Vec<()> {
    vec![(); count]
}

type Reader<'a, A> = dyn Fn(&[&Words], &[u64], &mut [A]) + Sync + 'a;

/// Keys that a structure has agreed to take.
pub(crate) struct Batch<'a> {
    keys: &'a dyn Keys,
    hasher: &'a Hasher,
    count: usize,
    threads: usize,
    /// The digests, if the keys are their own.
    digests: Option<&'a [u64]>,
    validity: Option<Validity<'a>>,
}

impl<'a> Batch<'a> {
    /// A batch to be worked by up to `threads` threads.
    #[inline(always)]
    pub fn new(keys: &'a dyn Keys, hasher: &'a Hasher, threads: u32) -> Result<Self> {
        let (count, digests, validity) = keys.survey(hasher)?;
        let threads = (count / ITEMS_PER_THREAD).min(threads as usize).max(1);
        Ok(Self { keys, hasher, count, threads, digests, validity })
    }

    /// Fails unless there is one of `answers` for each key.
    #[inline(always)]
    pub fn answered_by(self, answers: usize) -> Result<Self> {
        require(self.count == answers, Cause::SizeMismatch).map(|()| self)
    }

    /// Gives `work` the items of the keys from `first` on, in order. Nulls get the default answer.
    #[inline(never)]
    fn run_from<A: Copy + Default>(
        &self,
        first: usize,
        answers: &mut [A],
        work: &mut dyn FnMut(&[u64], &mut [A]),
    ) {
        if let Some(items) = self.digests {
            return self.skip_nulls(first, &items[first..][..answers.len()], answers, work);
        }
        with_slab(answers.len(), |slab| {
            for (step, answers) in answers.chunks_mut(SLAB).enumerate() {
                let items = &mut slab[..answers.len()];
                self.keys.digest(first + step * SLAB, self.hasher, items);
                self.skip_nulls(first + step * SLAB, items, answers, work);
            }
        });
    }

    fn skip_nulls<A: Copy + Default>(
        &self,
        first: usize,
        items: &[u64],
        answers: &mut [A],
        work: &mut dyn FnMut(&[u64], &mut [A]),
    ) {
        let Some(validity) = self.validity else { return work(items, answers) };
        answers.fill(A::default());
        among(items, answers, |index, _| validity.has(first + index), work);
    }

    /// For work whose answers depend on the order of the keys. It stays on this thread.
    #[inline(always)]
    pub fn in_order<A: Copy + Default>(&self, answers: &mut [A], mut work: impl FnMut(&[u64], &mut [A])) {
        // The plainest batches make no indirect call, each of which costs a small one as much as a key does.
        let mut few;
        let items = match (self.digests, self.validity) {
            (Some(digests), None) => digests,
            (None, None) if answers.len() <= FEW => {
                few = [0; FEW];
                self.keys.digest(0, self.hasher, &mut few[..answers.len()]);
                &few[..answers.len()]
            }
            _ => return self.run_from(0, answers, &mut work),
        };
        work(items, answers);
    }

    /// For work that only reads `words`. Each thread takes a share of the keys.
    #[inline(always)]
    pub fn read<A: Copy + Default + Send>(
        &self,
        words: &[&Words],
        answers: &mut [A],
        work: impl Fn(&[&Words], &[u64], &mut [A]) + Sync,
    ) {
        if self.threads == 1 {
            return self.in_order(answers, |items, answers| work(words, items, answers));
        }
        self.read_in_parallel(words, answers, &work);
    }

    fn read_in_parallel<A: Copy + Default + Send>(
        &self,
        words: &[&Words],
        answers: &mut [A],
        work: &Reader<A>,
    ) {
        let share = answers.len().div_ceil(self.threads);
        Words::in_parallel(words, answers.chunks_mut(share).enumerate(), |words, (job, answers)| {
            self.run_from(job * share, answers, &mut |items, answers| work(words, items, answers));
        });
    }

    /// For writes whose order does not matter. Each thread has a [`Share`], and is offered every item.
    #[inline(always)]
    pub fn write(&self, words: &Words, write: impl Fn(Share, &[u64]) + Sync) {
        // Without memory to stage digests for more threads, one still does the job.
        if self.threads == 1 || self.write_in_parallel(words, &write).is_err() {
            self.in_order(&mut no_answers(self.count), |items, _| write(Share::new(words, 0, 1), items));
        }
    }

    fn write_in_parallel(&self, words: &Words, write: &(dyn Fn(Share, &[u64]) + Sync)) -> Result<()> {
        let write_from = |first: usize, items: &[u64]| {
            Words::in_parallel(&[words], 0..self.threads, |words, index| {
                let share = Share::new(words[0], index, self.threads);
                self.skip_nulls(first, items, &mut no_answers(items.len()), &mut |items, _| {
                    write(share, items)
                });
            });
        };
        if let Some(items) = self.digests {
            write_from(0, items);
            return Ok(());
        }
        let (count, mut staged) = (self.count, Vec::new());
        let stage = count.min(4 * ITEMS_PER_THREAD * self.threads);
        staged.try_reserve_exact(stage)?;
        for first in (0..count).step_by(stage) {
            staged.resize(stage.min(count - first), 0);
            self.digest_in_parallel(first..first + staged.len(), &mut staged);
            write_from(first, &staged);
        }
        Ok(())
    }

    fn digest_in_parallel(&self, keys: Range<usize>, digests: &mut [u64]) {
        let share = keys.len().div_ceil(self.threads);
        let jobs = keys.step_by(share).zip(digests.chunks_mut(share));
        spread(jobs, &|(first, digests)| self.keys.digest(first, self.hasher, digests));
    }
}
