//! Which types are keys, and the forms that a batch of them takes.

use crate::error::{Cause, Result, rarely, require};
use crate::hash::{Hasher, KeyHash, KeyValue};
use crate::simd::{inlined, prefetch};
use crate::slab::{SLAB, Slab};

/// Bytes or an integer. Equal values are the same key in every type and every language.
pub trait Key {
    /// What the key is.
    fn value(&self) -> KeyValue<'_>;

    /// [`Keys::check`] for an array.
    fn check_all(keys: &[Self], hasher: &Hasher) -> Result<()>
    where
        Self: Sized,
    {
        keys.iter().try_for_each(|key| hasher.accepts(key.value()))
    }

    /// `keys` as their integer values, if that needs no copy.
    fn as_integers(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }
}

/// The integer key of a float: the integer that it equals, or else its bits, with one value for all NaNs.
#[inline]
pub fn float_key(float: f64) -> u64 {
    const NAN: u64 = 0x7ff8 << 48;
    const TWO_TO_63: f64 = (1u64 << 63) as f64;
    match float {
        _ if float.abs() < TWO_TO_63 && float as i64 as f64 != float => float.to_bits(),
        _ if float.abs() < TWO_TO_63 || float == -TWO_TO_63 => float as i64 as u64,
        _ if (TWO_TO_63..2.0 * TWO_TO_63).contains(&float) => float as u64,
        _ if float.is_nan() => NAN,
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

/// A batch of keys. The provided methods are compiled for each form, so calling them through `dyn` is cheap.
///
/// A call that refuses a batch changes no structure, but may have overwritten its answers with meaningless ones.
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

    /// Fills `digests` for the keys from `first` on. True means that those keys pass [`Keys::check`].
    fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) -> bool {
        hasher.digest_each(digests, inlined!(move |index| self.key(first + index)))
    }

    /// All the digests, if there are no nulls, `hasher` takes the keys, and they are their own digests or fit in
    /// `slab`. A small batch cannot afford a `dyn` call for each of those questions.
    #[doc(hidden)]
    #[inline]
    fn all_digests<'a>(&'a self, hasher: &Hasher, slab: &'a mut Slab<u64>) -> Option<&'a [u64]> {
        match self.as_digests(hasher) {
            _ if self.validity().is_some() => None,
            Some(own) => self.check(hasher).ok().map(|()| own),
            None if self.count() > SLAB => None,
            None => {
                // Shows the compiler that the slab is empty.
                *slab = Slab::default();
                let digests = slab.take(self.count());
                self.digest(0, hasher, digests).then_some(digests)
            }
        }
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
                K::check_all(&self[..], hasher)
            }

            fn as_digests(&self, hasher: &Hasher) -> Option<&[u64]> {
                K::as_integers(&self[..]).filter(|_| hasher.is_fast())
            }

            fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) -> bool {
                let keys = &self[first..][..digests.len()];
                // Small batches mostly walk along an array, in bursts that the CPU's own prefetcher follows badly.
                for line in 0..size_of::<K>().min(16) / 4 {
                    prefetch(keys.as_ptr().wrapping_byte_add(1024 + 64 * line));
                }
                hasher.digest_each(digests, inlined!(move |index| keys[index].value()))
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
#[derive(Clone, Copy)]
pub struct Strings<'a, O> {
    offsets: &'a [O],
    data: &'a [u8],
}

impl<'a, O: Copy + Into<i64>> Strings<'a, O> {
    /// There is one more offset than keys.
    pub fn new(offsets: &'a [O], data: &'a [u8]) -> Self {
        Self { offsets, data }
    }

    #[inline(always)]
    fn between(self, start: O, end: O) -> KeyValue<'a> {
        let bytes = self.data.get(start.into() as usize..end.into() as usize);
        bytes.map(KeyValue::Bytes).unwrap_or_else(|| {
            rarely();
            KeyValue::REFUSED
        })
    }
}

impl<O: Copy + Into<i64> + Sync> Keys for Strings<'_, O> {
    fn count(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    #[inline(always)]
    fn key(&self, index: usize) -> KeyValue<'_> {
        self.between(self.offsets[index], self.offsets[index + 1])
    }

    fn check(&self, hasher: &Hasher) -> Result<()> {
        require(
            self.offsets.windows(2).all(|pair| matches!(self.between(pair[0], pair[1]), KeyValue::Bytes(_))),
            Cause::BadOffsets,
        )?;
        if self.count() == 0 { Ok(()) } else { hasher.accepts(self.key(0)) }
    }

    fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) -> bool {
        let (strings, count, ends) = (*self, digests.len(), self.offsets.get(1..).unwrap_or_default());
        let (starts, ends) = (&self.offsets[first..][..count], &ends[first..][..count]);
        hasher.digest_each(digests, inlined!(move |index| { strings.between(starts[index], ends[index]) }))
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
        match self.keys.check(hasher) {
            Err(error) if error.cause() == Cause::HashMismatch => {
                present.try_for_each(|index| hasher.accepts(self.key(index)))
            }
            checked => checked,
        }
    }

    fn as_digests(&self, hasher: &Hasher) -> Option<&[u64]> {
        self.keys.as_digests(hasher)
    }

    fn digest(&self, first: usize, hasher: &Hasher, digests: &mut [u64]) -> bool {
        self.keys.digest(first, hasher, digests)
    }
}
