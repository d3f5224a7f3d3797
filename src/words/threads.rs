//! The ways in which words may reach more than one thread.

use std::ops::Deref;

use super::{Words, os};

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
    /// Runs `work` on each job, on a thread each. No job may touch a plain word that another job writes.
    pub fn in_parallel<J: Send>(
        all: &[&Words],
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&[&Words], J) + Sync,
    ) {
        struct Lent<'a>(&'a [&'a Words]);
        // SAFETY: the only caller is `Batch`, whose jobs all read, or each write within a `Share`. Neither `work`
        // nor `jobs` can hold the words in any other way, since those are not `Sync`.
        unsafe impl Sync for Lent<'_> {}
        let lent = &Lent(all);
        spread(jobs, &move |job| work({ lent }.0, job));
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
