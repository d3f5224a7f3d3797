//! The Bloom filter and the counting filter: one design, with cells of one bit or of four.

mod counting;
mod growing;
mod round;
mod stats;

use crate::batch::{among, pipeline};
use crate::error::{Cause, Result, require};
use crate::format::{Kind, Spec};
use crate::hash::HashFunction;
use crate::keys::{Key, Keys};
use crate::options::Options;
use crate::simd::{LINE_BITS, Level, Simd, dispatch, prefetch};
use crate::sizing::{self, LANES, MAX_BITS, MAX_K, MAX_ROUNDS};
use crate::store::Store;
use crate::structure::{Stored, single_store};
use crate::words::{Word, Words, with_words};
pub use growing::Growing;
pub(crate) use round::SALTS;
use round::{Block, Pattern, Round};
pub use stats::Stats;

/// Answers "certainly absent" or "maybe present". One key cannot be removed: it shares its bits with others.
pub type Bloom = Filter<1>;

/// A filter that can also remove keys, in about four and a half times the memory.
pub type Counting = Filter<4>;

/// A [`Bloom`] or [`Counting`] filter.
pub struct Filter<const BITS: u32> {
    /// The vector level, if keys take the fast hash and one round. Single calls then take a shortcut.
    quick: Option<Level>,
    rounds: Rounds<BITS>,
    store: Store,
}

/// The rounds of a filter, apart from its words so that threads can share them.
#[derive(Clone, Copy)]
struct Rounds<const BITS: u32> {
    list: [Round<BITS>; MAX_ROUNDS as usize],
    count: usize,
}

impl<const BITS: u32> Rounds<BITS> {
    fn new(spec: &Spec) -> Self {
        let (count, blocks) = (spec.k.div_ceil(LANES), spec.bits() / LINE_BITS);
        let round =
            |index: u32| Round { salt: spec.hasher.salt(index), blocks, lanes: (spec.k + index) / count };
        Self { list: std::array::from_fn(|index| round(index as u32)), count: count as usize }
    }

    #[inline(always)]
    fn all(&self) -> &[Round<BITS>] {
        &self.list[..self.count]
    }

    /// Each block of a key, with the key's cells in it.
    #[inline(always)]
    fn visits<'a, W>(
        &'a self,
        words: &'a [W],
        digest: u64,
    ) -> impl Iterator<Item = (Pattern<BITS>, &'a Block<W>)> {
        self.all().iter().map(
            #[inline(always)]
            move |round| {
                let (block, pattern) = round.locate(digest);
                (pattern, &words.as_chunks().0[block])
            },
        )
    }

    /// Has no early exit: a branch on an answer costs more than the rounds that it would save.
    #[inline(always)]
    fn test<S: Simd, W: Word>(&self, simd: S, words: &[W], digest: u64) -> bool {
        let mut found = true;
        for (pattern, block) in self.visits(words, digest) {
            found &= pattern.is_in(simd, block);
        }
        found
    }

    #[inline(always)]
    fn test_and_set<S: Simd, W: Word>(&self, simd: S, words: &[W], digest: u64) -> bool {
        let mut found = true;
        for (pattern, block) in self.visits(words, digest) {
            found &= pattern.add_to(simd, block);
        }
        found
    }

    /// Later rounds ask only about the keys that are still in doubt.
    fn test_all(&self, words: &Words, digests: &[u64], found: &mut [bool]) {
        self.list[0].test_all(words, digests, found);
        for round in &self.all()[1..] {
            among(digests, found, |_, _, found| found, &mut |digests, found| {
                round.test_all(words, digests, found)
            });
        }
    }

    /// For work that needs all the rounds of one key before the next key.
    #[inline(always)]
    fn key_by_key<W, A>(
        &self,
        simd: impl Simd,
        words: &[W],
        digests: &[u64],
        answers: &mut [A],
        work: impl Fn(u64) -> A,
    ) {
        let locate = std::convert::identity(
            #[inline(always)]
            |digest: u64, fetch: bool| {
                if fetch {
                    self.visits(words, digest).for_each(|(_, block)| prefetch(block));
                }
                digest
            },
        );
        pipeline(simd, words.len(), digests, answers, |digest| digest, locate, work);
    }
}

impl<const BITS: u32> Stored for Filter<BITS> {
    const KIND: Kind = match BITS {
        1 => Kind::Bloom,
        4 => Kind::Counting,
        _ => panic!("a filter's cells have one bit or four"),
    };

    fn from_store(store: Store) -> Result<Self> {
        let rounds = Rounds::new(&store.spec);
        let quick = rounds.count == 1 && store.spec.hasher.function() == HashFunction::Fast;
        Ok(Self { quick: quick.then_some(store.words.level), rounds, store })
    }

    single_store!();
}

/// A call on one key: `$quick` on its only block, if the filter is of the commonest kind, or else `$general`.
/// Beyond the cache, every instruction saved here lets the CPU overlap the misses of more calls.
macro_rules! single_call {
    ($filter:ident, $key:expr, |$simd:ident, $pattern:ident, $block:ident| $quick:expr, $general:expr) => {{
        let (key, filter) = ($key, $filter);
        let hasher = &filter.store.spec.hasher;
        if let Some(level) = filter.quick
            && let Ok(digest) = hasher.assume_fast().digest(key)
        {
            dispatch!(level, |$simd| {
                let (index, $pattern) = filter.rounds.list[0].locate(digest);
                match filter.store.words.private().as_chunks().0.get(index) {
                    Some($block) => $quick,
                    None => $general(filter, Some(digest)),
                }
            })
        } else {
            $general(filter, hasher.digest(key).ok())
        }
    }};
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

    /// False if `key` is certainly absent. True if it may be present, or belongs to another hash function.
    #[inline(always)]
    pub fn test(&self, key: impl Key) -> bool {
        single_call!(self, key.value(), |simd, pattern, block| pattern.is_in(simd, block), Self::test_digest)
    }

    #[inline(never)]
    fn test_digest(&self, digest: Option<u64>) -> bool {
        let Some(digest) = digest else { return true };
        with_words!(&self.store.words, |simd, words| self.rounds.test(simd, words, digest))
    }

    /// Adds `key`.
    #[inline(always)]
    pub fn set(&self, key: impl Key) -> Result<()> {
        self.test_and_set(key).map(drop)
    }

    /// Adds `key`, and returns what [`Filter::test`] said before. If threads race to add a new key, at least
    /// one gets false.
    #[inline(always)]
    pub fn test_and_set(&self, key: impl Key) -> Result<bool> {
        Ok(single_call!(
            self,
            key.value(),
            |simd, pattern, block| Ok(pattern.add_to(simd, block)),
            Self::add_digest
        )?)
    }

    #[inline(never)]
    fn add_digest(&self, digest: Option<u64>) -> Result<bool, Cause> {
        let digest = digest.ok_or(Cause::HashMismatch)?;
        self.store.words.writable().map_err(|error| error.cause())?;
        Ok(with_words!(&self.store.words, |simd, words| self.rounds.test_and_set(simd, words, digest)))
    }

    /// Adds each key.
    pub fn set_many(&self, keys: &dyn Keys) -> Result<()> {
        self.store.words.writable()?;
        self.store.batch(keys, keys.count())?.write(&self.store.words, self.rounds.all());
        Ok(())
    }

    /// [`Filter::test`] for each key.
    pub fn test_many(&self, keys: &dyn Keys, found: &mut [bool]) -> Result<()> {
        let rounds = &self.rounds;
        self.store.batch(keys, found.len())?.read(&[&self.store.words], found, |words, digests, found| {
            rounds.test_all(words[0], digests, found);
        });
        Ok(())
    }

    /// [`Filter::test_and_set`] for each key in turn.
    pub fn test_and_set_many(&self, keys: &dyn Keys, found: &mut [bool]) -> Result<()> {
        self.store.words.writable()?;
        self.store
            .batch(keys, found.len())?
            .in_order(found, |digests, found| self.add_digests(digests, found));
        Ok(())
    }

    fn add_digests(&self, digests: &[u64], found: &mut [bool]) {
        let rounds = &self.rounds;
        if let [round] = rounds.all() {
            return round.test_and_set_all(&self.store.words, digests, found);
        }
        with_words!(&self.store.words, |simd, words| {
            rounds.key_by_key(
                simd,
                words,
                digests,
                found,
                #[inline(always)]
                |digest| rounds.test_and_set(simd, words, digest),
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
