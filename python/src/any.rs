//! Any of the five structures, and the calls that they all answer.

use bitsift::{Bitmap, Bloom, Cause, Counting, Growing, KeyHash, Structure, Tally};

use crate::column::Column;
use crate::errors::{Failure, Result, filled};
use crate::ffi::Grant;
use crate::value::Value;

pub enum Any {
    Bloom(Bloom),
    Counting(Counting),
    Growing(Growing),
    Bitmap(Bitmap),
    Tally(Tally),
    Closed,
}

/// One of the five.
pub trait Kind: bitsift::Structure {
    fn into_any(self) -> Any;

    /// A Python class always holds its own kind, until it is closed.
    fn of(any: &Any) -> Result<&Self>;
}

macro_rules! kinds {
    ($($kind:ident),*) => {$(
        impl Kind for $kind {
            fn into_any(self) -> Any {
                Any::$kind(self)
            }

            fn of(any: &Any) -> Result<&Self> {
                if let Any::$kind(structure) = any { Ok(structure) } else { Err(Failure::closed()) }
            }
        }
    )*};
}
kinds!(Bloom, Counting, Growing, Bitmap, Tally);

/// Evaluates `$body` for whichever structure `$any` holds.
macro_rules! each {
    ($any:expr, |$structure:ident| $body:expr) => {
        match $any {
            Any::Bloom($structure) => Ok($body),
            Any::Counting($structure) => Ok($body),
            Any::Growing($structure) => Ok($body),
            Any::Bitmap($structure) => Ok($body),
            Any::Tally($structure) => Ok($body),
            Any::Closed => Err(Failure::closed()),
        }
    };
}
pub(crate) use each;

impl Any {
    /// All of `add` that can fail on the heap: the key's hash, or an index in range as a hash's value.
    #[inline(always)]
    pub fn prepare(&self, value: Value) -> Option<KeyHash> {
        let index = |len| value.as_index().filter(|&index| index < len).map(KeyHash::caller);
        let hasher = match self {
            Self::Bloom(filter) => filter.hasher(),
            Self::Counting(filter) => filter.hasher(),
            Self::Tally(tally) if tally.is_hashed() => tally.hasher(),
            Self::Tally(tally) => return index(tally.cells()),
            Self::Bitmap(bitmap) => return index(bitmap.len()),
            Self::Growing(_) | Self::Closed => return None,
        };
        hasher.hash(value.key()).ok()
    }

    pub fn add_prepared(&self, items: &[KeyHash]) {
        let indices = || items.iter().map(|item| item.value).collect::<Vec<_>>();
        let added = match (self, items) {
            // A loop that tests before it adds never queues a second key, and a batch of one is slow.
            (Self::Bloom(filter), [hash]) => filter.set(hash),
            (Self::Bitmap(bitmap), [index]) => bitmap.set(index.value).map(drop),
            (Self::Bloom(filter), _) => filter.set_many(&items),
            (Self::Counting(filter), _) => filter.set_many(&items),
            (Self::Tally(tally), _) if tally.is_hashed() => tally.add_keys(&items),
            (Self::Tally(tally), _) => tally.add_many(&indices()),
            (Self::Bitmap(bitmap), _) => bitmap.set_many(&indices()),
            (Self::Growing(_) | Self::Closed, _) => unreachable!("these prepare nothing"),
        };
        added.expect("a structure on the heap takes what it prepared");
    }

    #[inline(always)]
    pub fn contains(&self, value: Value) -> Result<bool> {
        Ok(match self {
            Self::Bloom(filter) => filter.test(value.key()),
            Self::Counting(filter) => filter.test(value.key()),
            Self::Growing(filter) => filter.test(value.key()),
            Self::Bitmap(bitmap) => bitmap.test(value.index()?),
            Self::Tally(tally) if tally.is_hashed() => tally.get_key(value.key())? > 0,
            Self::Tally(tally) => tally.get(value.index()?).is_ok_and(|count| count > 0),
            Self::Closed => return Err(Failure::closed()),
        })
    }

    pub fn contains_many(&self, column: &Column, found: &mut [bool]) -> Result<()> {
        match self {
            Self::Bloom(filter) => column.with_keys(|keys| filter.test_many(keys, found)),
            Self::Counting(filter) => column.with_keys(|keys| filter.test_many(keys, found)),
            Self::Growing(filter) => column.with_keys(|keys| filter.test_many(keys, found)),
            Self::Bitmap(bitmap) => {
                column.with_indices(found, |indices, found| bitmap.test_many(indices, found))
            }
            Self::Tally(tally) => {
                let mut counts = filled(found.len())?;
                count_in_tally(tally, column, &mut counts)?;
                found.iter_mut().zip(counts).for_each(|(found, count)| *found = (1..=3).contains(&count));
                Ok(())
            }
            Self::Closed => Err(Failure::closed()),
        }
    }
}

pub fn count_in_tally(tally: &Tally, column: &Column, counts: &mut [u8]) -> Result<()> {
    if tally.is_hashed() {
        column.with_keys(|keys| tally.get_keys(keys, counts))
    } else {
        column.with_indices(counts, |indices, counts| tally.get_many(indices, counts))
    }
}

impl Grant<'_, Any> {
    /// A growing filter has atomic words only if it is mapped, and then it is read-only.
    fn growing(&mut self) -> Result<&mut Growing> {
        match self {
            Self::Sole(Any::Growing(filter)) => Ok(filter),
            _ => Err(Cause::ReadOnly.into()),
        }
    }

    #[inline(always)]
    pub fn add(mut self, value: Value) -> Result<()> {
        Ok(match &*self {
            Any::Bloom(filter) => filter.set(value.key()),
            Any::Counting(filter) => filter.set(value.key()),
            Any::Growing(_) => self.growing()?.set(value.key()),
            Any::Bitmap(bitmap) => bitmap.set(value.index()?).map(drop),
            Any::Tally(tally) if tally.is_hashed() => tally.add_key(value.key()),
            Any::Tally(tally) => tally.add(value.index()?),
            Any::Closed => return Err(Failure::closed()),
        }?)
    }

    pub fn update(mut self, column: &Column) -> Result<()> {
        match &*self {
            Any::Bloom(filter) => column.with_keys(|keys| filter.set_many(keys)),
            Any::Counting(filter) => column.with_keys(|keys| filter.set_many(keys)),
            Any::Growing(_) => {
                self.growing().and_then(|filter| column.with_keys(|keys| filter.set_many(keys)))
            }
            Any::Bitmap(bitmap) => column.write_indices(bitmap.len(), |indices| bitmap.set_many(indices)),
            Any::Tally(tally) if tally.is_hashed() => column.with_keys(|keys| tally.add_keys(keys)),
            Any::Tally(tally) => column.write_indices(tally.cells(), |indices| tally.add_many(indices)),
            Any::Closed => Err(Failure::closed()),
        }
    }

    /// For the three filters.
    pub fn test_and_add(mut self, value: Value) -> Result<bool> {
        Ok(match &*self {
            Any::Counting(filter) => filter.test_and_set(value.key()),
            Any::Growing(_) => self.growing()?.test_and_set(value.key()),
            other => Bloom::of(other)?.test_and_set(value.key()),
        }?)
    }

    /// For the three filters.
    pub fn test_and_add_many(mut self, column: &Column, found: &mut [bool]) -> Result<()> {
        match &*self {
            Any::Counting(filter) => column.with_keys(|keys| filter.test_and_set_many(keys, found)),
            Any::Growing(_) => self
                .growing()
                .and_then(|filter| column.with_keys(|keys| filter.test_and_set_many(keys, found))),
            other => Bloom::of(other)
                .and_then(|filter| column.with_keys(|keys| filter.test_and_set_many(keys, found))),
        }
    }

    pub fn clear(mut self) -> Result<()> {
        Ok(match &*self {
            Any::Bloom(filter) => filter.reset(),
            Any::Counting(filter) => filter.reset(),
            Any::Growing(_) => self.growing()?.reset(),
            Any::Bitmap(bitmap) => bitmap.reset_all(),
            Any::Tally(tally) => tally.reset(),
            Any::Closed => return Err(Failure::closed()),
        }?)
    }
}
