//! Which types are keys, and the forms that a batch of them takes.

use crate::error::{Cause, Result, require};
use crate::hash::{Hasher, KeyHash, KeyValue};
use crate::simd::inlined;

/// Bytes or an integer. Equal values are the same key in every type and every language.
pub trait Key {
    /// What the key is.
    fn value(&self) -> KeyValue<'_>;

    /// `keys` as their integer values, if that needs no copy.
    fn as_integers(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }
}

/// The integer key of a float: the integer that it equals, or else its bits, with one value for all NaNs.
pub fn float_key(float: f64) -> u64 {
    const NAN: u64 = 0x7ff8 << 48;
    const TWO_TO_63: f64 = (1u64 << 63) as f64;
    match float {
        _ if float.is_nan() => NAN,
        _ if (TWO_TO_63..2.0 * TWO_TO_63).contains(&float) => float as u64,
        _ if (-TWO_TO_63..TWO_TO_63).contains(&float) && float as i64 as f64 == float => float as i64 as u64,
        _ => float.to_bits(),
    }
}

macro_rules! keys {
    ($($type:ty),* => |$key:ident| $value:expr $(, as_integers: $cast:path)?) => {
        keys!(@each [$($type),*] $key $value, [$($cast)?]);
    };
    (@each [$($type:ty),*] $key:ident $value:expr, $cast:tt) => {$(
        #[allow(clippy::unnecessary_cast, clippy::useless_asref, reason = "the other types need it")]
        impl Key for $type {
            #[inline(always)]
            fn value(&self) -> KeyValue<'_> {
                let $key = self;
                $value
            }
            keys!(@cast $cast);
        }
    )*};
    (@cast []) => {};
    (@cast [$cast:path]) => {
        fn as_integers(keys: &[Self]) -> Option<&[u64]> {
            Some($cast(keys))
        }
    };
}

keys!(u64, i64, usize, isize => |key| KeyValue::Integer(*key as u64), as_integers: bytemuck::cast_slice);
keys!(u8, i8, u16, i16, u32, i32, bool => |key| KeyValue::Integer(*key as u64));
keys!(f32, f64 => |key| KeyValue::Integer(float_key(*key as f64)));
keys!([u8], Vec<u8>, str, String => |key| KeyValue::Bytes(key.as_ref()));
keys!(KeyHash => |key| KeyValue::Hash(*key));
keys!(KeyValue<'_> => |key| *key);

impl<const N: usize> Key for [u8; N] {
    #[inline(always)]
    fn value(&self) -> KeyValue<'_> {
        KeyValue::Bytes(self)
    }
}

impl<K: Key + ?Sized> Key for &K {
    #[inline(always)]
    fn value(&self) -> KeyValue<'_> {
        K::value(self)
    }
}

/// A batch's count, its digests if it is its own, and its validity.
type Survey<'a> = (usize, Option<&'a [u64]>, Option<Validity<'a>>);

/// A batch of keys. The provided methods are compiled for each form, so calling them through `dyn` is cheap.
pub trait Keys: Sync {
    /// How many keys there are, nulls included.
    fn count(&self) -> usize;

    /// The key at `index`. For a null, any key.
    fn key(&self, index: usize) -> KeyValue<'_>;

    /// Which keys are not null, if some may be.
    fn validity(&self) -> Option<Validity<'_>> {
        None
    }

    /// Fails unless `hasher` takes every key. By default the first key speaks for all.
    fn check(&self, hasher: &Hasher) -> Result<()> {
        if self.count() == 0 { Ok(()) } else { hasher.accepts(self.key(0)) }
    }

    /// All the digests, if the keys are their own digests.
    fn as_digests(&self, _hasher: &Hasher) -> Option<&[u64]> {
        None
    }

    /// Fills `digests` for the keys from `first` on.
    fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) {
        hasher.digest_each(digests, inlined!(move |index| self.key(first + index)));
    }

    /// Fills `values` with the keys from `first` on.
    fn values<'a>(&'a self, first: usize, values: &mut [KeyValue<'a>]) {
        (first..).zip(values).for_each(|(index, value)| *value = self.key(index));
    }

    /// [`Keys::check`] and the other questions at once: a small batch cannot afford a `dyn` call for each.
    #[doc(hidden)]
    #[inline]
    fn survey(&self, hasher: &Hasher) -> Result<Survey<'_>> {
        self.check(hasher).map(|()| (self.count(), self.as_digests(hasher), self.validity()))
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<K: Key + Sync, $($generics)*> Keys for $type {
            fn count(&self) -> usize {
                self.len()
            }

            #[inline(always)]
            fn key(&self, index: usize) -> KeyValue<'_> {
                self[index].value()
            }

            fn check(&self, hasher: &Hasher) -> Result<()> {
                self.iter().try_for_each(|key| hasher.accepts(key.value()))
            }

            fn as_digests(&self, hasher: &Hasher) -> Option<&[u64]> {
                K::as_integers(&self[..]).filter(|_| hasher.function() == crate::HashFunction::Fast)
            }

            fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) {
                let keys = &self[first..][..digests.len()];
                hasher.digest_each(digests, inlined!(move |index| keys[index].value()));
            }
        }
    )*};
}

sequences!([] &[K], [] Vec<K>, [const N: usize] [K; N]);

/// Hashes that the caller computed, each as in [`KeyHash::caller`].
pub struct CallerHashes<'a>(pub &'a [u64]);

impl Keys for CallerHashes<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn key(&self, index: usize) -> KeyValue<'_> {
        KeyValue::Hash(KeyHash::caller(self.0[index]))
    }

    fn as_digests(&self, _hasher: &Hasher) -> Option<&[u64]> {
        Some(self.0)
    }
}

/// Byte keys of one width, end to end.
pub struct Records<'a> {
    data: &'a [u8],
    width: usize,
    count: usize,
}

impl<'a> Records<'a> {
    /// The first `count` records of `width` bytes in `data`.
    pub fn new(data: &'a [u8], width: usize, count: usize) -> Result<Self> {
        require(width.checked_mul(count).is_some_and(|bytes| bytes <= data.len()), Cause::BufferTooSmall)?;
        Ok(Self { data, width, count })
    }
}

impl Keys for Records<'_> {
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn key(&self, index: usize) -> KeyValue<'_> {
        KeyValue::Bytes(&self.data[index * self.width..][..self.width])
    }
}

/// Byte keys as Arrow lays them out: key `i` is `data[offsets[i]..offsets[i + 1]]`.
pub struct Strings<'a, O> {
    offsets: &'a [O],
    data: &'a [u8],
}

impl<'a, O: Copy + Ord + Into<i64>> Strings<'a, O> {
    /// Checks the offsets, of which there is one more than keys.
    pub fn new(offsets: &'a [O], data: &'a [u8]) -> Result<Self> {
        let inside = |offset: &O| (0..=data.len() as i64).contains(&(*offset).into());
        let ends_inside = offsets.first().into_iter().chain(offsets.last()).all(inside);
        require(ends_inside && offsets.is_sorted(), Cause::BadOffsets)?;
        Ok(Self { offsets, data })
    }
}

impl<O: Copy + Into<i64> + Sync> Keys for Strings<'_, O> {
    fn count(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    #[inline(always)]
    fn key(&self, index: usize) -> KeyValue<'_> {
        KeyValue::Bytes(
            &self.data[self.offsets[index].into() as usize..self.offsets[index + 1].into() as usize],
        )
    }
}

/// An Arrow validity bitmap: bit `offset + i`, least significant first, is clear if key `i` is null.
#[derive(Clone, Copy)]
pub struct Validity<'a> {
    bits: &'a [u8],
    offset: usize,
}

impl Validity<'_> {
    #[inline(always)]
    pub(crate) fn has(self, index: usize) -> bool {
        let bit = self.offset + index;
        self.bits[bit / 8] >> (bit % 8) & 1 != 0
    }
}

/// A batch with nulls. A null is no key: writes skip it, and queries answer "absent" for it.
pub struct Nullable<'a> {
    keys: &'a dyn Keys,
    validity: Validity<'a>,
}

impl<'a> Nullable<'a> {
    /// Key `i` is null if bit `offset + i` of `bits` is clear. `keys` must have no nulls of their own.
    pub fn new(keys: &'a dyn Keys, bits: &'a [u8], offset: usize) -> Result<Self> {
        require(keys.validity().is_none(), Cause::Unsupported)?;
        require(
            offset.checked_add(keys.count()).is_some_and(|end| end.div_ceil(8) <= bits.len()),
            Cause::BufferTooSmall,
        )?;
        Ok(Self { keys, validity: Validity { bits, offset } })
    }
}

impl Keys for Nullable<'_> {
    fn count(&self) -> usize {
        self.keys.count()
    }

    fn key(&self, index: usize) -> KeyValue<'_> {
        self.keys.key(index)
    }

    fn validity(&self) -> Option<Validity<'_>> {
        Some(self.validity)
    }

    fn check(&self, hasher: &Hasher) -> Result<()> {
        // The place of a null may hold a hash of any origin.
        let mut present = (0..self.count()).filter(|&index| self.validity.has(index));
        self.keys.check(hasher).or_else(|_| present.try_for_each(|index| hasher.accepts(self.key(index))))
    }

    fn as_digests(&self, hasher: &Hasher) -> Option<&[u64]> {
        self.keys.as_digests(hasher)
    }

    fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) {
        self.keys.digest(first, hasher, digests);
    }

    fn values<'a>(&'a self, first: usize, values: &mut [KeyValue<'a>]) {
        self.keys.values(first, values);
    }
}
