//! The growing filter: a chain of Bloom filters, each twice the size of the last and a little stricter.

use arrayvec::ArrayVec;

use super::rounds::visits;
use super::{Bloom, Stats};
use crate::batch::{Batch, ask_again, no_answers};
use crate::error::{Cause, Result, require};
use crate::format::Kind;
use crate::keys::{Key, Keys};
use crate::options::{Options, Storage};
use crate::simd::dispatch;
use crate::sizing;
use crate::slab::{SLAB, Slab};
use crate::store::Store;
use crate::structure::{MAX_STORES, Stored};
use crate::words::Words;

/// Each stage has this share of the rate of the one before, so that all the rates sum to the one asked for.
const TIGHTENING: f64 = 0.875;
/// Smaller stages would slow every query down to save a few bytes.
const FEWEST_KEYS: u64 = 256;

/// A Bloom filter for an unknown number of keys. It has no merge: stage by stage, that would break the rate.
pub struct Growing {
    /// Those past `active` are empty spares, allocated so that a batch cannot fail halfway.
    stages: Vec<Bloom>,
    active: usize,
}

impl Stored for Growing {
    const KIND: Kind = Kind::Growing;

    fn from_store(store: Store) -> Result<Self> {
        let mut growing = Self { stages: Vec::new(), active: 1 };
        growing.push_spare(store)?;
        Ok(growing)
    }

    fn push_store(&mut self, store: Store) -> Result<()> {
        let (last, next) = (&self.newest().store.spec, &store.spec);
        let follows = last.keys.checked_mul(2) == Some(next.keys) && last.hasher == next.hasher;
        require(follows && self.room() == 0 && self.active < MAX_STORES, Cause::Corrupt)?;
        self.push_spare(store)?;
        self.active += 1;
        Ok(())
    }

    fn store(&self) -> &Store {
        &self.stages[0].store
    }

    fn stores(&self) -> impl Iterator<Item = &Store> {
        self.stages[..self.active].iter().map(|stage| &stage.store)
    }

    fn stores_mut(&mut self) -> impl Iterator<Item = &mut Store> {
        self.stages.iter_mut().map(|stage| &mut stage.store)
    }
}

fn room(stage: &Bloom) -> u64 {
    stage.store.spec.keys - stage.store.population
}

impl Growing {
    /// A filter whose false-positive rate stays at most `rate`. `keys` is only a first guess, but each
    /// doubling past it adds a stage that queries must visit.
    pub fn new(keys: u64, rate: f64, options: &Options) -> Result<Self> {
        require(keys > 0, Cause::ZeroSize)?;
        sizing::check_rate(rate)?;
        require(!options.concurrent && matches!(options.storage, Storage::Heap), Cause::Unsupported)?;
        let spec = Bloom::plan(Kind::Growing, keys.max(FEWEST_KEYS), rate * (1.0 - TIGHTENING), options)?;
        Self::from_store(Store::create(spec, options)?)
    }

    fn push_spare(&mut self, store: Store) -> Result<()> {
        self.stages.try_reserve(1)?;
        self.stages.push(Bloom::from_store(store)?);
        Ok(())
    }

    fn newest(&self) -> &Bloom {
        &self.stages[self.active - 1]
    }

    fn room(&self) -> u64 {
        room(self.newest())
    }

    /// Makes sure that `keys` new keys fit. A large spare costs no memory until it is touched.
    fn reserve(&mut self, keys: u64) -> Result<()> {
        while self.stages[self.active - 1..].iter().map(room).fold(0, u64::saturating_add) < keys {
            require(self.stages.len() < MAX_STORES, Cause::TooLarge)?;
            let last = &self.stages[self.stages.len() - 1].store;
            let (spec, hasher) = (last.spec, last.spec.hasher);
            let options = Options { seed: hasher.seed(), hash: hasher.function(), ..last.options() };
            let next =
                Bloom::plan(Kind::Growing, spec.keys.saturating_mul(2), spec.rate * TIGHTENING, &options)?;
            self.push_spare(Store::create(next, &options)?)?;
        }
        Ok(())
    }

    /// As [`Bloom::test`].
    #[inline]
    pub fn test(&self, key: impl Key) -> bool {
        self.store().spec.hasher.digest(key.value()).map_or(true, |digest| self.test_digest(digest))
    }

    /// Most stages lack the key, and their first round shows it. So here, unlike in one filter, an early exit pays.
    fn test_digest(&self, digest: u64) -> bool {
        dispatch!(narrow: self.store().words.level, |simd| {
            'stages: for stage in self.stages[..self.active].iter().rev() {
                for (pattern, block) in visits(stage.rounds.all(), stage.store.words.atomic(), digest) {
                    if !pattern.is_in(simd, block) {
                        continue 'stages;
                    }
                }
                return true;
            }
            false
        })
    }

    /// Adds `key`. If there is no memory to grow, it fails and changes nothing.
    #[inline]
    pub fn set(&mut self, key: impl Key) -> Result<()> {
        self.test_and_set(key).map(drop)
    }

    /// Adds `key`, and returns what [`Growing::test`] said before.
    #[inline]
    pub fn test_and_set(&mut self, key: impl Key) -> Result<bool> {
        self.store().words.writable()?;
        self.add_digest(self.store().spec.hasher.digest(key.value())?)
    }

    fn add_digest(&mut self, digest: u64) -> Result<bool> {
        if self.test_digest(digest) {
            return Ok(true);
        }
        if self.room() == 0 {
            self.reserve(1)?;
            self.active += 1;
        }
        self.stages[self.active - 1].store.population += 1;
        self.newest().add_digest(digest)?;
        Ok(false)
    }

    /// [`Growing::test`] for each key.
    pub fn test_many(&self, keys: &dyn Keys, found: &mut [bool]) -> Result<()> {
        let words: ArrayVec<&Words, MAX_STORES> = self.stores().map(|store| &store.words).collect();
        let rounds: ArrayVec<_, MAX_STORES> =
            self.stages[..self.active].iter().map(|stage| &stage.rounds).collect();
        self.store().batch(keys).read(&words, found, |words, digests, found| {
            test_stages(rounds.iter().copied().zip(words.iter().copied()), digests, found);
        })
    }

    /// Adds each key, or none if there is no memory to grow by that many.
    pub fn set_many(&mut self, keys: &dyn Keys) -> Result<()> {
        self.add_many(keys, &mut no_answers(keys.count()), |_| ())
    }

    /// [`Growing::test_and_set`] for each key in turn, or for none if there is no memory to grow by that many.
    pub fn test_and_set_many(&mut self, keys: &dyn Keys, found: &mut [bool]) -> Result<()> {
        self.add_many(keys, found, |found| found)
    }

    fn add_many<A: Copy + Default>(
        &mut self,
        keys: &dyn Keys,
        answers: &mut [A],
        answer: impl Fn(bool) -> A,
    ) -> Result<()> {
        self.store().words.writable()?;
        let hasher = self.store().spec.hasher;
        let batch = Batch { keys, hasher: &hasher, threads: 1 };
        if answers.len() as u64 > self.room() {
            batch.check(answers.len())?;
            self.reserve(answers.len() as u64)?;
        }
        batch.in_order(answers, |digests, answers| {
            let mut slab = Slab::default();
            for (digests, answers) in digests.chunks(SLAB).zip(answers.chunks_mut(SLAB)) {
                let found = slab.take(digests.len());
                self.add_slab(digests, found);
                answers.iter_mut().zip(found).for_each(|(out, found)| *out = answer(*found));
            }
        })
    }

    /// There must be room for all of `digests`, in the newest stage or in spares.
    fn add_slab(&mut self, digests: &[u64], found: &mut [bool]) {
        test_stages(
            self.stages[..self.active].iter().map(|stage| (&stage.rounds, &stage.store.words)),
            digests,
            found,
        );
        ask_again(self.store().words.level, digests, found, false, &mut |digests, found| {
            if digests.len() as u64 <= self.room() {
                self.newest().add_digests(digests, found);
                self.stages[self.active - 1].store.population +=
                    found.iter().filter(|&&found| !found).count() as u64;
                return;
            }
            for (&digest, found) in digests.iter().zip(found) {
                *found = self.add_digest(digest).expect("room was reserved");
            }
        });
    }

    /// Empties the filter, gives back the memory that it grew by, and zeroes the watermark.
    pub fn reset(&mut self) -> Result<()> {
        self.stages[0].reset()?;
        self.stages[0].store.population = 0;
        self.stages.truncate(1);
        self.active = 1;
        Ok(())
    }

    /// The figures of all stages together, with the k of the newest. Reads the whole filter.
    pub fn stats(&self) -> Stats {
        let promised_rate = self.store().spec.rate / (1.0 - TIGHTENING);
        self.stages[..self.active].iter().map(Bloom::stats).fold(Stats::default(), |sum, stage| Stats {
            bits: sum.bits + stage.bits,
            capacity: sum.capacity.saturating_add(stage.capacity),
            promised_rate,
            fill: (sum.fill * sum.bits as f64 + stage.fill * stage.bits as f64)
                / (sum.bits + stage.bits) as f64,
            estimated_keys: sum.estimated_keys + stage.estimated_keys,
            fp_rate: sum.fp_rate + stage.fp_rate * (1.0 - sum.fp_rate),
            k: stage.k,
            past_capacity: false,
            saturated: sum.saturated || stage.saturated,
        })
    }
}

/// Asks the newest stage first, which has the most keys, and older ones only about keys not yet found.
fn test_stages<'a>(
    stages: impl DoubleEndedIterator<Item = (&'a super::Rounds<1>, &'a Words)>,
    digests: &[u64],
    found: &mut [bool],
) {
    for (age, (rounds, words)) in stages.rev().enumerate() {
        if age == 0 {
            rounds.test_all(words, digests, found);
        } else {
            ask_again(words.level, digests, found, false, &mut |digests, found| {
                rounds.test_all(words, digests, found)
            });
        }
    }
}
