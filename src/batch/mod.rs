//! What serves every batch: keys to items, past nulls and over threads, and then items to answers.
//!
//! An item is whatever a structure turns into a position: a digest, or an index.

mod among;
mod pipeline;
mod share;

use crate::error::{Cause, Result, require};
use crate::hash::Hasher;
use crate::keys::Keys;
use crate::slab::{SLAB, Slab};
use crate::words::{Words, spread};
use among::among;
pub(crate) use among::ask_again;
use pipeline::are_far;
pub(crate) use pipeline::{Intent, ahead, pipeline, pipeline_by_eights};
pub(crate) use share::Share;

/// Starting a thread costs about as much as a quarter of this many items.
const ITEMS_PER_THREAD: usize = 1 << 16;

/// Answers for work that has none. They take no memory.
pub(crate) fn no_answers(count: usize) -> Vec<()> {
    vec![(); count]
}

type Reader<'a, A> = dyn Fn(&[&Words], &[u64], &mut [A]) + Sync + 'a;

/// Keys, to be worked by up to `threads` threads. Nothing is written unless `hasher` takes them all, and there is
/// an answer for each.
///
/// Each way of working has a short route, inlined, for the batches whose items are all to be had at once.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub keys: &'a dyn Keys,
    pub hasher: &'a Hasher,
    pub threads: u32,
}

impl Batch<'_> {
    /// For work whose answers depend on the order of the keys. It stays on this thread.
    #[inline(always)]
    pub fn in_order<A: Copy + Default>(
        self,
        answers: &mut [A],
        mut work: impl FnMut(&[u64], &mut [A]),
    ) -> Result<()> {
        match self.keys.all_digests(self.hasher, &mut Slab::default()) {
            Some(items) if items.len() == answers.len() => work(items, answers),
            _ => self.run_in_steps(answers, &mut work)?,
        }
        Ok(())
    }

    /// For work that only reads `words`. Each thread takes a share of the keys.
    #[inline(always)]
    pub fn read<A: Copy + Default + Send>(
        self,
        words: &[&Words],
        answers: &mut [A],
        work: impl Fn(&[&Words], &[u64], &mut [A]) + Sync,
    ) -> Result<()> {
        let is_alone = self.threads_for(answers.len()) <= 1;
        match self.keys.all_digests(self.hasher, &mut Slab::default()) {
            Some(items) if items.len() == answers.len() && is_alone => work(words, items, answers),
            _ => self.read_in_steps(words, answers, &work)?,
        }
        Ok(())
    }

    /// For writes whose order does not matter. Each thread has a [`Share`], and is offered every item.
    #[inline(always)]
    pub fn write(self, words: &Words, write: impl Fn(Share, &[u64]) + Sync) -> Result<()> {
        words.writable()?;
        match self.keys.all_digests(self.hasher, &mut Slab::default()) {
            Some(items) if self.threads_for(items.len()) <= 1 => write(Share::all(words), items),
            _ => self.write_in_steps(words, &write)?,
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn run_in_steps<A: Copy + Default>(
        self,
        answers: &mut [A],
        work: &mut dyn FnMut(&[u64], &mut [A]),
    ) -> Result<()> {
        self.check(answers.len()).map(|()| _ = self.run_from(0, answers, work))
    }

    pub fn check(self, answers: usize) -> Result<()> {
        self.keys.check(self.hasher)?;
        require(self.keys.count() == answers, Cause::SizeMismatch)
    }

    #[inline(always)]
    fn threads_for(self, items: usize) -> usize {
        (items / ITEMS_PER_THREAD).min(self.threads as usize)
    }

    /// Gives `work` the items of the keys from `first` on, in order. True means that the keys pass their check.
    #[inline(never)]
    fn run_from<A: Copy + Default>(
        self,
        first: usize,
        answers: &mut [A],
        work: &mut dyn FnMut(&[u64], &mut [A]),
    ) -> bool {
        if let Some(items) = self.keys.as_digests(self.hasher) {
            self.skip_nulls(first, &items[first..][..answers.len()], answers, work);
            return false;
        }
        let (mut slab, mut passes) = (Slab::default(), true);
        for (first, answers) in (first..).step_by(SLAB).zip(answers.chunks_mut(SLAB)) {
            let items = slab.take(answers.len());
            passes &= self.keys.digest(first, self.hasher, items);
            self.skip_nulls(first, items, answers, work);
        }
        passes
    }

    /// Nulls get the default answer.
    #[inline(never)]
    fn skip_nulls<A: Copy + Default>(
        self,
        first: usize,
        items: &[u64],
        answers: &mut [A],
        work: &mut dyn FnMut(&[u64], &mut [A]),
    ) {
        let Some(validity) = self.keys.validity() else { return work(items, answers) };
        answers.fill(A::default());
        among(items, answers, |index, _, _| validity.has(first + index), work);
    }

    #[cold]
    #[inline(never)]
    fn read_in_steps<A: Copy + Default + Send>(
        self,
        words: &[&Words],
        answers: &mut [A],
        work: &Reader<A>,
    ) -> Result<()> {
        let threads = self.threads_for(answers.len());
        if threads <= 1 && self.keys.count() == answers.len() {
            // A read does no harm, so it can go first and spare good keys a pass of their own.
            let passes = self.run_from(0, answers, &mut |items, answers| work(words, items, answers));
            return if passes { Ok(()) } else { self.keys.check(self.hasher) };
        }
        self.check(answers.len())?;
        let share = answers.len().div_ceil(threads);
        Words::in_parallel(words, answers.chunks_mut(share).enumerate(), |words, (job, answers)| {
            self.run_from(job * share, answers, &mut |items, answers| work(words, items, answers));
        });
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn write_in_steps(self, words: &Words, write: &(dyn Fn(Share, &[u64]) + Sync)) -> Result<()> {
        self.keys.check(self.hasher)?;
        let count = self.keys.count();
        // Without memory to stage digests for more threads, one still does the job.
        if self.threads_for(count) <= 1 || self.write_in_parallel(words, write).is_err() {
            self.run_from(0, &mut no_answers(count), &mut |items, _| write(Share::all(words), items));
        }
        Ok(())
    }

    fn write_in_parallel(self, words: &Words, write: &(dyn Fn(Share, &[u64]) + Sync)) -> Result<()> {
        let count = self.keys.count();
        let threads = self.threads_for(count);
        // Picking out its own items costs a thread as much as writing them all to plain words in a cache.
        let writers = if words.is_atomic() || are_far(words.atomic()) { threads } else { 1 };
        let write_from = |first: usize, items: &[u64]| {
            Words::in_parallel(&[words], 0..writers, |words, index| {
                let share = Share::new(words[0], index, writers);
                self.skip_nulls(first, items, &mut no_answers(items.len()), &mut |items, _| {
                    write(share, items)
                });
            });
        };
        if let Some(items) = self.keys.as_digests(self.hasher) {
            write_from(0, items);
            return Ok(());
        }
        let (stage, mut staged) = (count.min(4 * ITEMS_PER_THREAD * threads), Vec::new());
        staged.try_reserve_exact(stage)?;
        for first in (0..count).step_by(stage) {
            staged.resize(stage.min(count - first), 0);
            let share = staged.len().div_ceil(threads);
            let jobs = (first..count).step_by(share).zip(staged.chunks_mut(share));
            spread(jobs, &|(first, digests)| _ = self.keys.digest(first, self.hasher, digests));
            write_from(first, &staged);
        }
        Ok(())
    }
}
