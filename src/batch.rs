//! The one pipeline that serves every batch: keys to digests, digests to prefetched lines, lines to answers.
//!
//! An item is whatever a structure turns into a position: a digest, or an index.

use std::convert::identity;
use std::hint::select_unpredictable;
use std::ops::Range;

use arrayvec::ArrayVec;

use crate::error::{Cause, Result, require};
use crate::hash::Hasher;
use crate::keys::{Keys, Validity};
use crate::simd::{Simd, inlined, is_avx512, prefetch, prefetch_to_write};
use crate::words::{Word, Words, spread};

/// How many items are being fetched while one is visited.
const AHEAD: usize = 32;
/// Up to this many words stay so near the core that prefetching costs more than it saves.
const NEAR_WORDS: usize = (256 << 10) / 8;
/// Items are staged this many at a time, within the first-level cache.
pub(crate) const SLAB: usize = 1024;
/// Starting a thread costs about as much as a quarter of this many items.
const ITEMS_PER_THREAD: usize = 1 << 16;

/// Whether a visit only reads its line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intent {
    Read,
    Write,
}

impl Intent {
    /// Starts to fetch `target`. A line that other cores share is claimed now, not while a write waits for it.
    #[inline(always)]
    pub fn prefetch<W: Word>(self, target: *const impl Sized) {
        if W::ATOMIC && self == Self::Write { prefetch_to_write(target) } else { prefetch(target) }
    }
}

/// Answers each item with `visit(locate(hash(item)))`, in order. `locate` gives a part of `words`, with whatever
/// else `visit` needs to know. It runs well ahead of `visit`, and that part is prefetched meanwhile.
#[inline(always)]
pub(crate) fn pipeline<'a, W: Word, Target: 'a, Detail: Copy, A>(
    (simd, words, intent): (impl Simd, &[W], Intent),
    items: &[u64],
    answers: &mut [A],
    hash: impl Fn(u64) -> u64,
    locate: impl Fn(u64) -> (&'a Target, Detail),
    visit: impl Fn((&'a Target, Detail)) -> A,
) {
    if words.len() <= NEAR_WORDS && !W::ATOMIC && !is_avx512(simd) {
        for (&item, answer) in items.iter().zip(answers) {
            *answer = visit(locate(hash(item)));
        }
        return;
    }
    let fetch = identity(inlined!(|hash| {
        let place = locate(hash);
        intent.prefetch::<W>(place.0);
        place
    }));
    let (head, rest) = items.split_at(items.len().min(AHEAD));
    let mut ring = ArrayVec::<_, AHEAD>::new();
    for &item in head {
        ring.push(fetch(hash(item)));
    }
    let (early, late) = answers.split_at_mut(rest.len());
    let mut hashes = [0; AHEAD];
    for (items, answers) in rest.chunks(AHEAD).zip(early.chunks_mut(AHEAD)) {
        // AVX-512 hashes eight items at once. Elsewhere the scalar unit does it while the vector unit visits.
        let items = if is_avx512(simd) {
            for (hashed, &item) in hashes.iter_mut().zip(items) {
                *hashed = hash(item);
            }
            &hashes[..items.len()]
        } else {
            items
        };
        for ((place, &item), answer) in ring.iter_mut().zip(items).zip(answers) {
            *answer = visit(*place);
            *place = fetch(if is_avx512(simd) { item } else { hash(item) });
        }
    }
    for (step, answer) in late.iter_mut().enumerate() {
        *answer = visit(ring[(rest.len() + step) % AHEAD]);
    }
}

/// Answers for work that has none. They take no memory.
pub(crate) fn no_answers(count: usize) -> Vec<()> {
    vec![(); count]
}

/// Lends scratch space for at least `wanted` values, or for a [`SLAB`], and clears little for a small batch.
#[inline(always)]
pub(crate) fn with_slab<T: Copy + Default>(wanted: usize, work: impl FnOnce(&mut [T])) {
    let (mut small, mut large);
    let slab: &mut [T] = if wanted <= SLAB / 8 {
        small = [T::default(); SLAB / 8];
        &mut small
    } else {
        large = [T::default(); SLAB];
        &mut large
    };
    work(slab);
}

/// Runs `work` on only the items that are `chosen`, given their index, value and present answer.
#[inline(never)]
fn among<A: Copy + Default>(
    items: &[u64],
    answers: &mut [A],
    chosen: impl Fn(usize, u64, A) -> bool,
    work: &mut dyn FnMut(&[u64], &mut [A]),
) {
    with_slab(items.len(), |picked: &mut [u64]| {
        with_slab(items.len(), |origins: &mut [u16]| {
            with_slab(items.len(), |replies: &mut [A]| {
                for (slab, (items, answers)) in items.chunks(SLAB).zip(answers.chunks_mut(SLAB)).enumerate() {
                    let mut count = 0;
                    for (index, (&item, &answer)) in items.iter().zip(&*answers).enumerate() {
                        (picked[count], origins[count]) = (item, index as u16);
                        count += usize::from(chosen(slab * SLAB + index, item, answer));
                    }
                    work(&picked[..count], &mut replies[..count]);
                    for (&origin, &reply) in origins[..count].iter().zip(&*replies) {
                        answers[usize::from(origin)] = reply;
                    }
                }
            })
        })
    });
}

/// Asks again about the items whose answer is `doubtful`.
pub(crate) fn ask_again(
    items: &[u64],
    answers: &mut [bool],
    doubtful: bool,
    ask: &mut dyn FnMut(&[u64], &mut [bool]),
) {
    among(items, answers, move |_, _, answer| answer == doubtful, ask);
}

/// Keys that a structure has agreed to take.
pub(crate) struct Batch<'a> {
    keys: &'a dyn Keys,
    hasher: &'a Hasher,
    threads: usize,
    /// The digests, if the keys are their own.
    digests: Option<&'a [u64]>,
    validity: Option<Validity<'a>>,
}

impl<'a> Batch<'a> {
    /// A batch with `answers` answers, to be worked by up to `threads` threads.
    #[inline(always)]
    pub fn new(keys: &'a dyn Keys, answers: usize, hasher: &'a Hasher, threads: u32) -> Result<Self> {
        require(keys.count() == answers, Cause::SizeMismatch)?;
        keys.check(hasher)?;
        let threads = (answers / ITEMS_PER_THREAD).min(threads as usize).max(1);
        Ok(Self { keys, hasher, threads, digests: keys.as_digests(hasher), validity: keys.validity() })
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
        among(items, answers, |index, _, _| validity.has(first + index), work);
    }

    /// For work whose answers depend on the order of the keys. It stays on this thread.
    #[inline(always)]
    pub fn in_order<A: Copy + Default>(&self, answers: &mut [A], mut work: impl FnMut(&[u64], &mut [A])) {
        // The plainest batches make no indirect call, each of which costs a small one as much as a key does.
        let mut few;
        let items = match (self.digests, self.validity) {
            (Some(digests), None) => digests,
            (None, None) if answers.len() <= AHEAD => {
                few = [0; AHEAD];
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
        work: &(dyn Fn(&[&Words], &[u64], &mut [A]) + Sync),
    ) {
        let share = answers.len().div_ceil(self.threads);
        Words::read_in_parallel(words, answers.chunks_mut(share).enumerate(), |words, (job, answers)| {
            self.run_from(job * share, answers, &mut |items, answers| work(words, items, answers));
        });
    }

    /// For writes whose order does not matter. Each thread owns a [`Part`] of the words, so it needs no
    /// atomics, and is offered every item.
    #[inline(always)]
    pub fn write(&self, words: &Words, write: impl Fn(&Words, Part, &[u64]) + Sync) {
        // Without memory to stage digests for more threads, one still does the job.
        if self.threads == 1 || self.write_in_parallel(words, &write).is_err() {
            self.in_order(&mut no_answers(self.keys.count()), |items, _| write(words, Part::Whole, items));
        }
    }

    fn write_in_parallel(&self, words: &Words, write: &(dyn Fn(&Words, Part, &[u64]) + Sync)) -> Result<()> {
        let write_from = |first: usize, items: &[u64]| {
            words.write_in_parallel(self.threads, |words, first_word| {
                let part = Part::From(first_word);
                self.skip_nulls(first, items, &mut no_answers(items.len()), &mut |items, _| {
                    write(words, part, items)
                });
            });
        };
        if let Some(items) = self.digests {
            write_from(0, items);
            return Ok(());
        }
        let (count, mut staged) = (self.keys.count(), Vec::new());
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

/// Which of a structure's words a kernel was given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Whole,
    /// One thread's share, which starts at this word.
    From(usize),
}

/// Takes the writes that fall outside a [`Part`]. Several of them, so that those need not wait for each other.
pub(crate) type Decoys<T> = [T; 4];

impl Part {
    /// Element `index` of the whole, if it is in `own`, or else a decoy. Visiting a decoy costs less than a
    /// mispredicted branch, and happens while the thread's own lines are being fetched.
    #[inline(always)]
    pub fn locate<'a, T>(self, own: &'a [T], index: usize, decoys: &'a Decoys<T>) -> &'a T {
        let Self::From(first_word) = self else { return &own[index] };
        let index = index.wrapping_sub(first_word / (size_of::<T>() / size_of::<u64>()));
        let (mine, decoy) = (&own[index.min(own.len() - 1)], &decoys[index % decoys.len()]);
        select_unpredictable(index < own.len(), mine, decoy)
    }
}
