//! Calls on one key. Beyond the cache, every instruction saved here lets the CPU overlap the misses of more
//! calls, so the choices of level and layout are made once, when the filter is made.
#![allow(
    improper_ctypes_definitions,
    reason = "only Rust calls these; the C ABI says that they cannot unwind"
)]

use super::Filter;
use super::round::Round;
use super::rounds::{self, Rounds};
use crate::error::{Cause, Result};
use crate::hash::KeyValue;
use crate::keys::Key;
use crate::simd::{Call, LINE_WORDS, Simd, Stamp};
use crate::sizing::LANES;
use crate::words::{Word, Words, read_words, with_words};

/// How a filter tests and sets one digest.
pub(super) struct Calls<const BITS: u32> {
    test: Stamp<Filter<BITS>, bool>,
    set: Stamp<Filter<BITS>, Result<(), Cause>>,
}

impl<const BITS: u32> Calls<BITS> {
    pub fn new(rounds: &Rounds<BITS>, words: &Words) -> Self {
        match rounds.all() {
            _ if words.is_atomic() => Self::of::<Atomic>(words),
            [round] if round.lanes == LANES => Self::of::<OneBlock>(words),
            _ => Self::of::<Plain>(words),
        }
    }

    fn of<C: Call<Filter<BITS>, bool> + Call<Filter<BITS>, Result<(), Cause>>>(words: &Words) -> Self {
        Self { test: Stamp::new::<C>(words.level), set: Stamp::new::<C>(words.level) }
    }
}

/// Defines the calls for one sort of filter, from its `$words` and its `$rounds`.
macro_rules! calls {
    ($name:ident: $words:ident, |$filter:ident| $rounds:expr) => {
        struct $name;

        impl<const BITS: u32> Call<Filter<BITS>, bool> for $name {
            #[inline(always)]
            fn run<S: Simd>(simd: S, $filter: &Filter<BITS>, digest: u64) -> bool {
                match $filter.store.words.$words() {
                    words if words.len() < LINE_WORDS => $filter.test_frozen(digest),
                    words => rounds::test(simd, $rounds, words, digest),
                }
            }
        }

        impl<const BITS: u32> Call<Filter<BITS>, Result<(), Cause>> for $name {
            #[inline(always)]
            fn run<S: Simd>(simd: S, $filter: &Filter<BITS>, digest: u64) -> Result<(), Cause> {
                let words = $filter.store.words.$words();
                if words.len() < LINE_WORDS || (is_atomic(words) && $filter.store.words.writable().is_err()) {
                    return Err(Cause::ReadOnly);
                }
                rounds::test_and_set(simd, $rounds, words, digest);
                Ok(())
            }
        }
    };
}

fn is_atomic<W: Word>(_: &[W]) -> bool {
    W::ATOMIC
}

// The commonest filter, with k = 8, has no loop over rounds and no choice of lanes.
calls!(OneBlock: private, |filter| &[Round { lanes: LANES, ..filter.rounds.list[0] }]);
calls!(Plain: private, |filter| filter.rounds.all());
calls!(Atomic: atomic, |filter| filter.rounds.all());

impl<const BITS: u32> Filter<BITS> {
    /// False if `key` is certainly absent. True if it may be present, or belongs to another hash function.
    #[inline(always)]
    pub fn test(&self, key: impl Key) -> bool {
        match (self.store.spec.hasher.quick_digest(key.value()), key.value()) {
            (Some(digest), _) => self.test_digest(digest),
            (None, KeyValue::Bytes(bytes)) => self.test_slowly(bytes),
            (None, KeyValue::Integer(integer)) => self.test_slowly(integer),
            (None, KeyValue::Hash(_)) => true,
        }
    }

    /// Adds `key`.
    #[inline(always)]
    pub fn set(&self, key: impl Key) -> Result<()> {
        Ok(match (self.store.spec.hasher.quick_digest(key.value()), key.value()) {
            (Some(digest), _) => self.calls.set.call(self, digest),
            (None, KeyValue::Bytes(bytes)) => self.set_slowly(bytes),
            (None, KeyValue::Integer(integer)) => self.set_slowly(integer),
            (None, KeyValue::Hash(_)) => Err(Cause::HashMismatch),
        }?)
    }

    /// Adds `key`, and returns what [`Filter::test`] said before. If threads race to add a new key, at least
    /// one gets false.
    #[inline]
    pub fn test_and_set(&self, key: impl Key) -> Result<bool> {
        self.add_digest(self.store.spec.hasher.digest(key.value())?)
    }

    #[inline(always)]
    fn test_digest(&self, digest: u64) -> bool {
        self.calls.test.call(self, digest)
    }

    #[inline(never)]
    extern "C" fn test_slowly(&self, key: impl Key) -> bool {
        self.store.spec.hasher.digest(key.value()).map_or(true, |digest| self.test_digest(digest))
    }

    #[inline(never)]
    extern "C" fn set_slowly(&self, key: impl Key) -> Result<(), Cause> {
        self.calls.set.call(self, self.store.spec.hasher.digest(key.value()).map_err(|error| error.cause())?)
    }

    /// For plain words that are read-only.
    #[inline(never)]
    extern "C" fn test_frozen(&self, digest: u64) -> bool {
        read_words!(self.store.words, |simd, words| rounds::test(simd, self.rounds.all(), words, digest))
    }

    #[inline]
    pub(super) fn add_digest(&self, digest: u64) -> Result<bool> {
        self.store.words.writable()?;
        Ok(with_words!(narrow: &self.store.words, |simd, words| rounds::test_and_set(
            simd,
            self.rounds.all(),
            words,
            digest
        )))
    }
}
