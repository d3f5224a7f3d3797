//! Batches of keys, as C passes them.

use std::ffi::c_void;
use std::slice;

use super::general::{bitsift_status, status};
use super::pointers::{answer_each, array, bytes};
use crate::error::{Cause, Result, require};
use crate::keys::{CallerHashes, Nullable, Records, Strings};
use crate::simd::{Line, SimdBase, dispatch, is_zero};
use crate::{Key, KeyHash, KeyValue, Keys, Level};

/// A key of `len` bytes.
#[repr(C)]
pub struct bitsift_key {
    /// May be NULL if `len` is 0.
    pub data: *const c_void,
    /// In bytes.
    pub len: usize,
}

/// A batch whose `data` is an array of bitsift_key.
pub const BITSIFT_BATCH_KEYS: u32 = 1;
/// A batch whose `data` is an array of uint64_t or of int64_t.
pub const BITSIFT_BATCH_U64: u32 = 2;
/// A batch whose `data` is an array of uint32_t.
pub const BITSIFT_BATCH_U32: u32 = 3;
/// A batch whose `data` is an array of int32_t.
pub const BITSIFT_BATCH_I32: u32 = 4;
/// A batch whose `data` is an array of float.
pub const BITSIFT_BATCH_F32: u32 = 5;
/// A batch whose `data` is an array of double.
pub const BITSIFT_BATCH_F64: u32 = 6;
/// A batch whose `data` is keys of `width` bytes each, end to end.
pub const BITSIFT_BATCH_RECORDS: u32 = 7;
/// A batch laid out as Arrow's strings: key i is the bytes of `data` from offsets[i] up to offsets[i + 1], which
/// are int32_t.
pub const BITSIFT_BATCH_OFFSETS32: u32 = 8;
/// The same with int64_t offsets, as Arrow's large strings.
pub const BITSIFT_BATCH_OFFSETS64: u32 = 9;
/// A batch whose `data` is an array of bitsift_hash.
pub const BITSIFT_BATCH_HASHES: u32 = 10;
/// A batch whose `data` is an array of uint64_t hashes that the caller computed.
pub const BITSIFT_BATCH_CALLER_HASHES: u32 = 11;

/// Keys in any of the forms above, used in place. Leave the fields that the form lacks at zero.
///
/// A call that takes a batch can fail with BAD_CONSTANT, BAD_OFFSETS and HASH_MISMATCH: "the batch errors".
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bitsift_batch {
    /// One of the BITSIFT_BATCH_ constants.
    pub kind: u32,
    /// How many keys there are, nulls included.
    pub count: usize,
    /// The keys.
    pub data: *const c_void,
    /// The bytes in a record.
    pub width: usize,
    /// `count` + 1 offsets that never fall.
    pub offsets: *const c_void,
    /// NULL, or an Arrow validity bitmap: key i is null if bit `validity_offset` + i, least significant first, is
    /// clear. A null is no key: writes skip it, and its answer is false or 0. Its place in `data` is still
    /// read, so a bitsift_key there must be valid, as (NULL, 0) is.
    pub validity: *const u8,
    /// The bit of `validity` that belongs to key 0.
    pub validity_offset: usize,
}

/// A `bitsift_key` that [`key_array`] has checked.
#[repr(transparent)]
pub(super) struct CheckedKey(bitsift_key);

// SAFETY: the bytes are only read, and only during the call that was given them.
unsafe impl Sync for CheckedKey {}

impl Key for CheckedKey {
    #[inline(always)]
    fn value(&self) -> KeyValue<'_> {
        let bitsift_key { data, len } = self.0;
        // SAFETY: the key is checked, and the caller vouches for its bytes.
        KeyValue::Bytes(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(data.cast(), len) } })
    }
}

#[inline]
pub(super) unsafe fn key_array<'a>(keys: *const bitsift_key, count: usize) -> Result<&'a [CheckedKey]> {
    let keys = array(keys.cast::<CheckedKey>(), count)?;
    // A top bit shows a NULL or an impossible length. Both are rare, and this pass has no branch.
    let (lines, rest) = array(keys.as_ptr().cast::<u64>(), 2 * keys.len())?.as_chunks();
    let doubts = dispatch!(narrow: Level::chosen(), |simd| {
        let last_few = rest.chunks(2).fold(0, |doubts, key| doubts | key[0].wrapping_sub(1) | key[1]);
        let mut doubts = Line::splat(simd, last_few);
        for &line in lines {
            doubts |= Line::load_array(simd, line) - Line::load_array(simd, [1, 0, 1, 0, 1, 0, 1, 0]);
        }
        !is_zero(doubts >> 63)
    });
    if doubts {
        keys.iter().try_for_each(|CheckedKey(key)| bytes(key.data, key.len).map(drop))?;
    }
    Ok(keys)
}

unsafe fn strings<'a, O: Copy + Ord + Into<i64>>(batch: &bitsift_batch) -> Result<Strings<'a, O>> {
    let offsets =
        array(batch.offsets.cast::<O>(), if batch.count == 0 { 0 } else { batch.count.saturating_add(1) })?;
    let end = offsets.last().map_or(0, |&end| end.into());
    require(end >= 0, Cause::BadOffsets)?;
    Strings::new(offsets, bytes(batch.data, end as usize)?)
}

pub(super) unsafe fn with_batch(
    batch: *const bitsift_batch,
    work: &mut dyn FnMut(&dyn Keys) -> Result<()>,
) -> Result<()> {
    let batch = &array(batch, 1)?[0];
    let (data, count) = (batch.data, batch.count);
    let mut work = |keys: &dyn Keys| {
        if batch.validity.is_null() {
            return work(keys);
        }
        let bits = batch.validity_offset.checked_add(count).ok_or(Cause::TooLarge)?;
        work(&Nullable::new(keys, array(batch.validity, bits.div_ceil(8))?, batch.validity_offset)?)
    };
    match batch.kind {
        BITSIFT_BATCH_KEYS => work(&key_array(data.cast(), count)?),
        BITSIFT_BATCH_U64 => work(&array::<u64>(data.cast(), count)?),
        BITSIFT_BATCH_U32 => work(&array::<u32>(data.cast(), count)?),
        BITSIFT_BATCH_I32 => work(&array::<i32>(data.cast(), count)?),
        BITSIFT_BATCH_F32 => work(&array::<f32>(data.cast(), count)?),
        BITSIFT_BATCH_F64 => work(&array::<f64>(data.cast(), count)?),
        BITSIFT_BATCH_RECORDS => {
            work(&Records::new(bytes(data, batch.width.saturating_mul(count))?, batch.width, count)?)
        }
        BITSIFT_BATCH_OFFSETS32 => work(&strings::<i32>(batch)?),
        BITSIFT_BATCH_OFFSETS64 => work(&strings::<i64>(batch)?),
        BITSIFT_BATCH_HASHES => work(&array::<KeyHash>(data.cast(), count)?),
        BITSIFT_BATCH_CALLER_HASHES => work(&CallerHashes(array(data.cast(), count)?)),
        _ => Err(Cause::BadConstant.into()),
    }
}

/// [`answer_each`] for the keys of a batch.
pub(super) unsafe fn answer_batch<A: Copy>(
    batch: *const bitsift_batch,
    answers: *mut A,
    fallback: A,
    work: impl Fn(&dyn Keys, &mut [A]) -> Result<()>,
) -> bitsift_status {
    match array(batch, 1) {
        Ok(checked) => answer_each(answers, checked[0].count, fallback, |answers| {
            with_batch(batch, &mut |keys| work(keys, answers))
        }),
        Err(error) => status(|| Err(error)),
    }
}
