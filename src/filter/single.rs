//! Calls on one key. Beyond the cache, every instruction saved here lets the CPU overlap the misses of more
//! calls, so the choices of level and layout are made once, when the filter is made.
#![allow(
    improper_ctypes_definitions,
    reason = "only Rust calls these; the C ABI says that they cannot unwind"
)]

use super::{Filter, Rounds};
use crate::error::{Cause, Result};
use crate::hash::KeyValue;
use crate::keys::Key;
use crate::simd::{Call, Simd, Stamp};
use crate::sizing::LANES;
use crate::words::{Words, with_words};

/// How a filter tests and sets one digest.
pub(super) struct Calls<const BITS: u32> {
    test: Stamp<Filter<BITS>, bool>,
    set: Stamp<Filter<BITS>, Result<(), Cause>>,
}

impl<const BITS: u32> Calls<BITS> {
    pub fn new(rounds: &Rounds<BITS>, words: &Words) -> Self {
        match rounds.all() {
            [round] if round.lanes == LANES && !words.is_atomic() => {
                Self { test: Stamp::new::<OneBlock>(words.level), set: Stamp::new::<OneBlock>(words.level) }
            }
            _ => Self { test: Stamp::of(Filter::test_any), set: Stamp::of(Filter::set_any) },
        }
    }
}

/// For the commonest filter: plain words, and k = 8.
struct OneBlock;

impl<const BITS: u32> Call<Filter<BITS>, bool> for OneBlock {
    #[inline(always)]
    fn run<S: Simd>(simd: S, filter: &Filter<BITS>, digest: u64) -> bool {
        let blocks @ [_, ..] = filter.store.words.private().as_chunks().0 else {
            return filter.test_any(digest);
        };
        let (block, pattern) = filter.rounds.list[0].pick(blocks, digest);
        pattern.is_in(simd, block)
    }
}

impl<const BITS: u32> Call<Filter<BITS>, Result<(), Cause>> for OneBlock {
    #[inline(always)]
    fn run<S: Simd>(simd: S, filter: &Filter<BITS>, digest: u64) -> Result<(), Cause> {
        let blocks @ [_, ..] = filter.store.words.private().as_chunks().0 else {
            return Err(Cause::ReadOnly);
        };
        let (block, pattern) = filter.rounds.list[0].pick(blocks, digest);
        pattern.add_to(simd, block);
        Ok(())
    }
}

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
    pub(super) fn test_digest(&self, digest: u64) -> bool {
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

    #[inline(never)]
    extern "C" fn test_any(&self, digest: u64) -> bool {
        with_words!(&self.store.words, |simd, words| self.rounds.test(simd, words, digest))
    }

    extern "C" fn set_any(&self, digest: u64) -> Result<(), Cause> {
        self.add_digest(digest).map(drop).map_err(|error| error.cause())
    }

    #[inline]
    pub(super) fn add_digest(&self, digest: u64) -> Result<bool> {
        self.store.words.writable()?;
        Ok(with_words!(&self.store.words, |simd, words| self.rounds.test_and_set(simd, words, digest)))
    }
}
