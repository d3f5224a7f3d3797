//! Parquet's split-block Bloom filter, byte for byte as `BloomFilter.md` in apache/parquet-format has it.

use std::cell::Cell;
use std::convert::identity;

use arrayvec::ArrayVec;
use fearless_simd::{u32x8, u64x4};
use xxhash_rust::xxh64::xxh64;

use crate::batch::{Batch, Intent, no_answers, pipeline};
use crate::error::{Cause, Result, require};
use crate::filter::SALTS;
use crate::hash::{HashFunction, Hasher, KeyHash, KeyValue};
use crate::keys::{Keys, Validity};
use crate::simd::{Bytes, Level, Simd, SimdBase, SimdMask, dispatch, inlined};
use crate::sizing;
use crate::words::{Freeze, Words};

const BLOCK_BYTES: usize = 32;
/// Arrow's reader refuses more, so [`Parquet::new`] makes no more.
const MAX_PORTABLE_BYTES: u64 = 128 << 20;
/// In Thrift's compact protocol: field 1, an `i32`, which is the byte count as a zigzag varint.
const HEADER_START: u8 = 0x15;
/// Fields 2 to 4, each a union at its first member: split block, XXH64, uncompressed. Then the end.
const HEADER_END: &[u8] = b"\x1c\x1c\0\0\x1c\x1c\0\0\x1c\x1c\0\0\0";
const MAX_VARINT_BYTES: usize = 5;

type Block = [Cell<u64>; BLOCK_BYTES / 8];

/// The filter of a Parquet column chunk.
///
/// A value is its plain encoding: the little-endian bytes of an INT32, INT64, FLOAT or DOUBLE, to which
/// smaller integers widen, or the bytes of an INT96 or a byte array, with no length before them.
pub struct Parquet {
    words: Words,
}

impl Freeze for Parquet {
    fn freeze(&mut self, frozen: bool) {
        self.words.freeze(frozen);
    }
}

impl Parquet {
    /// The smallest power of two, up to 128 MiB, that has at most `rate` with `keys` distinct values.
    pub fn new(keys: u64, rate: f64) -> Result<Self> {
        let blocks = sizing::plan_parquet(keys, rate, MAX_PORTABLE_BYTES / BLOCK_BYTES as u64)?;
        Self::with_bytes(blocks.next_power_of_two() as usize * BLOCK_BYTES)
    }

    /// A filter of `bytes` bytes without its header, rounded up to a multiple of 32, and below 2 GiB.
    pub fn with_bytes(bytes: usize) -> Result<Self> {
        require(bytes > 0, Cause::ZeroSize)?;
        require(bytes.div_ceil(BLOCK_BYTES) <= i32::MAX as usize / BLOCK_BYTES, Cause::TooLarge)?;
        Ok(Self { words: Words::zeroed(bytes.next_multiple_of(BLOCK_BYTES) / 8, false, Level::chosen())? })
    }

    /// Copies the filter, header first, at the start of `data`. Any bytes after it are ignored.
    pub fn from_bytes(data: &[u8]) -> Result<Self> {
        let (bytes, rest) = read_header(data)?;
        let bits = rest.get(..bytes).ok_or(Cause::Truncated)?;
        let mut filter = Self::with_bytes(bytes)?;
        filter.words.bytes_mut().copy_from_slice(bits);
        Ok(filter)
    }

    /// The bytes that [`Parquet::to_bytes`] writes.
    pub fn size(&self) -> usize {
        self.header().len() + 8 * self.words.len()
    }

    /// Writes the filter, header first, to the start of `buffer`.
    pub fn to_bytes(&self, buffer: &mut [u8]) -> Result<()> {
        let header = self.header();
        let (start, rest) =
            buffer.get_mut(..self.size()).ok_or(Cause::BufferTooSmall)?.split_at_mut(header.len());
        start.copy_from_slice(&header);
        for (out, word) in rest.as_chunks_mut().0.iter_mut().zip(self.words.plain()) {
            *out = word.get().to_le_bytes();
        }
        Ok(())
    }

    fn header(&self) -> ArrayVec<u8, 32> {
        let zigzag = 2 * 8 * self.words.len();
        let last = zigzag.ilog2() / 7;
        let varint =
            (0..=last).map(|group| (zigzag >> (7 * group)) as u8 & 0x7f | u8::from(group < last) << 7);
        [HEADER_START].into_iter().chain(varint).chain(HEADER_END.iter().copied()).collect()
    }

    /// Adds a value.
    #[inline]
    pub fn set(&self, value: &[u8]) -> Result<()> {
        self.words.writable()?;
        let hash = hash_of(value);
        let block = block_of(self.words.plain().as_chunks().0, hash);
        dispatch!(narrow: self.words.level, |simd| set_in(simd, block, hash));
        Ok(())
    }

    /// False if the value is certainly absent.
    #[inline]
    pub fn test(&self, value: &[u8]) -> bool {
        let hash = hash_of(value);
        let block = block_of(self.words.plain().as_chunks().0, hash);
        dispatch!(narrow: self.words.level, |simd| is_in(simd, block, hash))
    }

    /// [`Parquet::test`] for a FLOAT or DOUBLE. A zero is tried with both signs, and a NaN, which has many
    /// encodings, may always be present.
    pub fn test_float(&self, value: &[u8]) -> bool {
        self.test_special_float(value).unwrap_or_else(|| self.test(value))
    }

    #[inline(always)]
    fn test_special_float(&self, value: &[u8]) -> Option<bool> {
        let (float, negative_zero) = match value.len() {
            4 => (f32::from_le_bytes(*value.first_chunk()?).into(), &(-0f32).to_le_bytes()[..]),
            _ => (f64::from_le_bytes(value.try_into().ok()?), &(-0f64).to_le_bytes()[..]),
        };
        let either_zero = || self.test(negative_zero) || self.test(&[0; 8][..value.len()]);
        (float.is_nan() || float == 0.0).then(|| float.is_nan() || either_zero())
    }

    /// Adds each value. They must be bytes: pass numbers as [`Records`](crate::keys::Records).
    pub fn set_many(&self, values: &dyn Keys) -> Result<()> {
        self.words.writable()?;
        self.run(values, &mut no_answers(values.count()), |blocks, hashes, nothing| {
            dispatch!(narrow: self.words.level, |simd| {
                each(blocks, hashes, nothing, inlined!(|block, hash| set_in(simd, block, hash)))
            })
        })
    }

    /// [`Parquet::test`] for each value, as in [`Parquet::set_many`].
    pub fn test_many(&self, values: &dyn Keys, found: &mut [bool]) -> Result<()> {
        self.run(values, found, |blocks, hashes, found| {
            dispatch!(narrow: self.words.level, |simd| {
                each(blocks, hashes, found, inlined!(|block, hash| is_in(simd, block, hash)))
            })
        })
    }

    /// [`Parquet::test_float`] for each value, as in [`Parquet::set_many`].
    pub fn test_many_floats(&self, values: &dyn Keys, found: &mut [bool]) -> Result<()> {
        self.test_many(values, found)?;
        let validity = values.validity();
        each_value(values, 0, found, |index, value, found| {
            if let Some(answer) = self.test_special_float(value) {
                *found = answer && validity.is_none_or(|validity| validity.has(index));
            }
        });
        Ok(())
    }

    fn run<A: Copy + Default>(
        &self,
        values: &dyn Keys,
        answers: &mut [A],
        work: impl Fn(&[Block], &[u64], &mut [A]),
    ) -> Result<()> {
        let (hashed, hasher) = (Hashed(values), Hasher::new(HashFunction::Caller, 0));
        let blocks = self.words.plain().as_chunks().0;
        Batch::new(&hashed, &hasher, 1)?
            .answered_by(answers.len())?
            .in_order(answers, |hashes, answers| work(blocks, hashes, answers));
        Ok(())
    }
}

/// The byte count of the filter, and what follows its header.
fn read_header(data: &[u8]) -> Result<(usize, &[u8])> {
    let (&start, rest) = data.split_first().ok_or(Cause::Truncated)?;
    require(start == HEADER_START, Cause::NotParquet)?;
    let continued = rest.iter().take(MAX_VARINT_BYTES).take_while(|&byte| byte & 0x80 != 0).count();
    require(continued < MAX_VARINT_BYTES, Cause::NotParquet)?;
    let (varint, rest) = rest.split_at_checked(continued + 1).ok_or(Cause::Truncated)?;
    require(rest.iter().zip(HEADER_END).all(|(byte, expected)| byte == expected), Cause::NotParquet)?;
    // An odd zigzag is negative, so this refuses those too.
    let zigzag = varint.iter().rfold(0, |zigzag, byte| zigzag << 7 | usize::from(byte & 0x7f));
    require((1..1 << 32).contains(&zigzag) && zigzag.is_multiple_of(2 * BLOCK_BYTES), Cause::NotParquet)?;
    Ok((zigzag / 2, rest.get(HEADER_END.len()..).ok_or(Cause::Truncated)?))
}

/// Values as their Parquet hashes, for the pipeline that all batches share.
struct Hashed<'a>(&'a dyn Keys);

impl Keys for Hashed<'_> {
    fn count(&self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn key(&self, index: usize) -> KeyValue<'_> {
        match self.0.key(index) {
            KeyValue::Bytes(value) => KeyValue::Hash(KeyHash::caller(hash_of(value))),
            _ => KeyValue::Hash(KeyHash::default()),
        }
    }

    fn validity(&self) -> Option<Validity<'_>> {
        self.0.validity()
    }

    fn digest(&self, first: usize, _hasher: &Hasher, digests: &mut [u64]) {
        each_value(self.0, first, digests, |_, value, digest| *digest = hash_of(value));
    }
}

/// Visits the index and the bytes of each value from `first` on, with one of `answers`.
#[inline(always)]
fn each_value<A>(values: &dyn Keys, first: usize, answers: &mut [A], visit: impl Fn(usize, &[u8], &mut A)) {
    const GROUP: usize = 16;
    let mut group = [KeyValue::Integer(0); GROUP];
    for (first, answers) in (first..).step_by(GROUP).zip(answers.chunks_mut(GROUP)) {
        values.values(first, &mut group[..answers.len()]);
        for ((index, value), answer) in (first..).zip(&group).zip(answers) {
            if let KeyValue::Bytes(value) = value {
                visit(index, value, answer);
            }
        }
    }
}

#[inline(always)]
fn hash_of(value: &[u8]) -> u64 {
    // The compiler unrolls the hash for a length that it knows.
    match value.len() {
        4 => xxh64(&value[..4], 0),
        8 => xxh64(&value[..8], 0),
        _ => xxh64(value, 0),
    }
}

#[inline(always)]
fn block_of(blocks: &[Block], hash: u64) -> &Block {
    &blocks[(((hash >> 32) * blocks.len() as u64) >> 32) as usize]
}

/// The bits that `hash` takes, and those that `block` has.
#[inline(always)]
fn wanted_and_present<S: Simd>(simd: S, block: &Block, hash: u64) -> (u64x4<S>, u64x4<S>) {
    let wanted = u32x8::splat(simd, 1) << ((u32x8::load_array(simd, SALTS) * hash as u32) >> 27);
    (wanted.bitcast(), u64x4::load_array(simd, block.each_ref().map(Cell::get)))
}

#[inline(always)]
fn set_in<S: Simd>(simd: S, block: &Block, hash: u64) {
    let (wanted, present) = wanted_and_present(simd, block, hash);
    block.iter().zip((wanted | present).to_array()).for_each(|(cell, word)| cell.set(word));
}

#[inline(always)]
fn is_in<S: Simd>(simd: S, block: &Block, hash: u64) -> bool {
    let (wanted, present) = wanted_and_present(simd, block, hash);
    (wanted & !present).simd_eq(0).all_true()
}

#[inline(always)]
fn each<A>(blocks: &[Block], hashes: &[u64], answers: &mut [A], visit: impl Fn(&Block, u64) -> A) {
    let locate = identity(inlined!(|hash| (block_of(blocks, hash), hash)));
    pipeline(
        (blocks.as_flattened(), Intent::Read),
        hashes,
        answers,
        locate,
        inlined!(|(block, hash)| visit(block, hash)),
    );
}
