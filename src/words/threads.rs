//! The ways in which words may reach more than one thread.

use std::ops::Deref;

use super::{Owner, Words, os};
use crate::simd::LINE_WORDS;

/// Runs `work` on each job, each on a thread of its own that is gone when this returns.
pub(crate) fn spread<J: Send>(mut jobs: impl Iterator<Item = J>, work: &(impl Fn(J) + Sync)) {
    fn from<J: Send>(job: J, later: &mut impl Iterator<Item = J>, work: &(impl Fn(J) + Sync)) {
        match later.next() {
            Some(next) => os::join(|| work(job), || from(next, later, work)),
            None => work(job),
        }
    }
    if let Some(first) = jobs.next() {
        from(first, &mut jobs, work);
    }
}

impl Words {
    /// Runs `read` on each job, on a thread each, with `all`, which it must not write.
    pub fn read_in_parallel<J: Send>(
        all: &[&Words],
        jobs: impl Iterator<Item = J> + Send,
        read: impl Fn(&[&Words], J) + Sync,
    ) {
        struct Readers<'a>(&'a [&'a Words]);
        // SAFETY: `read` must only read. It and `jobs` cannot hold the words in any other way, since those
        // are not `Sync`, so nothing writes plain words meanwhile.
        unsafe impl Sync for Readers<'_> {}
        let readers = &Readers(all);
        spread(jobs, &move |job| read({ readers }.0, job));
    }

    /// Gives each of `threads` threads whole lines of its own, and the index of their first word.
    pub fn write_in_parallel(&self, threads: usize, write: impl Fn(&Words, usize) + Sync) {
        let share = self.len.div_ceil(threads).next_multiple_of(LINE_WORDS).max(1);
        let parts = (0..self.len).step_by(share).map(|first| {
            // SAFETY: `first` lies within the words. The parts are disjoint and end with this call, and
            // `write` cannot hold `self`, which is not `Sync`.
            let start = unsafe { self.start.add(first) }.cast();
            (
                Words::new(
                    start,
                    share.min(self.len - first),
                    Owner::Caller,
                    self.atomic,
                    self.writable,
                    self.level,
                ),
                first,
            )
        });
        spread(parts, &|(part, first)| write(&part, first));
    }

    /// Makes plain words read-only, or undoes that. Either way, frozen words are safe to share.
    pub fn freeze(&mut self, frozen: bool) {
        self.frozen = frozen && !self.atomic;
        self.set_len(self.len);
    }
}

/// A structure in which only `Words` are not `Sync`. Other crates cannot name this, so cannot implement it.
pub trait Freeze: Send {
    /// Calls `Words::freeze` on all of them.
    fn freeze(&mut self, frozen: bool);
}

/// A structure that threads may share. A concurrent or mapped one stays writable; any other is read-only
/// until [`Shared::into_inner`].
pub struct Shared<T: Freeze>(T);

// SAFETY: frozen words are atomic, or refuse every write.
unsafe impl<T: Freeze> Sync for Shared<T> {}

impl<T: Freeze> Shared<T> {
    /// Makes `structure` shareable.
    pub fn new(mut structure: T) -> Self {
        structure.freeze(true);
        Self(structure)
    }

    /// Takes the structure back for one thread.
    pub fn into_inner(mut self) -> T {
        self.0.freeze(false);
        self.0
    }
}

impl<T: Freeze> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
