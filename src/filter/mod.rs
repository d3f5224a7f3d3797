//! The Bloom filter and the counting filter: one design, with cells of one bit or of four.

mod counting;
mod eights;
mod growing;
mod round;
mod rounds;
mod single;
mod stats;

use crate::batch::Intent;
use crate::error::{Cause, Result, require};
use crate::format::{Kind, Spec};
use crate::keys::Keys;
use crate::options::Options;
use crate::simd::{LINE_BITS, inlined};
use crate::sizing::{self, MAX_BITS, MAX_K};
use crate::store::Store;
use crate::structure::{Stored, single_store};
use crate::words::with_words;
pub use growing::Growing;
pub(crate) use round::SALTS;
use rounds::Rounds;
use single::Calls;
pub use stats::Stats;

/// Answers "certainly absent" or "maybe present". One key cannot be removed: it shares its bits with others.
pub type Bloom = Filter<1>;

/// A filter that can also remove keys, in about four and a half times the memory.
pub type Counting = Filter<4>;

/// A [`Bloom`] or [`Counting`] filter.
pub struct Filter<const BITS: u32> {
    calls: Calls<BITS>,
    rounds: Rounds<BITS>,
    store: Store,
}

impl<const BITS: u32> Stored for Filter<BITS> {
    const KIND: Kind = match BITS {
        1 => Kind::Bloom,
        4 => Kind::Counting,
        _ => panic!("a filter's cells have one bit or four"),
    };

    fn from_store(store: Store) -> Result<Self> {
        let rounds = Rounds::new(&store.spec);
        Ok(Self { calls: Calls::new(&rounds, &store.words), rounds, store })
    }

    single_store!();
}

impl<const BITS: u32> Filter<BITS> {
    /// A filter whose false-positive rate is at most `rate` while it holds at most `keys` keys.
    pub fn new(keys: u64, rate: f64, options: &Options) -> Result<Self> {
        Self::from_store(Store::create(Self::plan(Self::KIND, keys, rate, options)?, options)?)
    }

    fn plan(kind: Kind, keys: u64, rate: f64, options: &Options) -> Result<Spec> {
        let (cells, k) = sizing::plan_filter(keys, rate, BITS)?;
        Ok(Spec { keys, rate, ..Spec::new(kind, cells, k, options) })
    }

    /// A filter in `bits` bits of memory, rounded up to whole 512-bit blocks, in which a key takes `k` cells.
    pub fn with_bits(bits: u64, k: u32, options: &Options) -> Result<Self> {
        require((1..=MAX_K).contains(&k), Cause::BadK)?;
        require(bits <= MAX_BITS, Cause::TooLarge)?;
        let cells = bits.next_multiple_of(LINE_BITS) / u64::from(BITS);
        Self::from_store(Store::create(Spec::new(Self::KIND, cells, k, options), options)?)
    }

    /// The bytes of memory that [`Filter::new`] takes for its cells.
    pub fn bytes_needed(keys: u64, rate: f64) -> Result<u64> {
        Self::plan(Self::KIND, keys, rate, &Options::default())?.checked_bytes()
    }

    /// How many cells a key takes.
    pub fn k(&self) -> u32 {
        self.store.spec.k
    }

    /// Adds each key.
    #[inline(always)]
    pub fn set_many(&self, keys: &dyn Keys) -> Result<()> {
        let rounds = self.rounds.all();
        self.store.batch(keys).write(&self.store.words, |share, digests| {
            rounds.iter().for_each(|round| round.set_all(share, digests))
        })
    }

    /// [`Filter::test`] for each key.
    #[inline(always)]
    pub fn test_many(&self, keys: &dyn Keys, found: &mut [bool]) -> Result<()> {
        let rounds = &self.rounds;
        self.store.batch(keys).read(&[&self.store.words], found, |words, digests, found| {
            rounds.test_all(words[0], digests, found);
        })
    }

    /// [`Filter::test_and_set`] for each key in turn.
    pub fn test_and_set_many(&self, keys: &dyn Keys, found: &mut [bool]) -> Result<()> {
        self.store.words.writable()?;
        self.store.batch(keys).in_order(found, |digests, found| self.add_digests(digests, found))
    }

    fn add_digests(&self, digests: &[u64], found: &mut [bool]) {
        let rounds = &self.rounds;
        if let [round] = rounds.all() {
            return round.test_and_set_all(&self.store.words, digests, found);
        }
        with_words!(narrow: &self.store.words, |simd, words| {
            rounds.key_by_key(
                (words, Intent::Write),
                digests,
                found,
                inlined!(|digest| rounds::test_and_set(simd, rounds.all(), words, digest)),
            )
        });
    }

    /// Empties the filter, and zeroes the watermark.
    pub fn reset(&self) -> Result<()> {
        self.store.clear()
    }

    /// Adds the keys of `other`, which must have the same size, k and hash. Keeps the lower watermark.
    pub fn merge(&self, other: &Self) -> Result<()> {
        self.store.merge::<BITS>(&other.store)
    }
}

impl Bloom {
    /// Keeps the keys that `other` has too, with more false positives than a filter built from only those.
    pub fn intersect(&self, other: &Self) -> Result<()> {
        self.store.intersect(&other.store)
    }
}
