//! The bitmap: one bit per integer.
//!
//! The last word may hold bits past the end, above all in the caller's memory. They are never read as part
//! of the bitmap, and never changed.

mod search;
mod whole;

use std::ops::Range;

use crate::bulk::{self, Direction};
use crate::direct::{self, Direct};
use crate::error::{Cause, Result, require};
use crate::format::{Kind, Spec};
use crate::options::{Options, Storage};
use crate::simd::{Line, SimdBase, inlined};
use crate::store::Store;
use crate::structure::{Stored, single_store};
use crate::words::{Memory, with_words};
pub use whole::BitOrder;

/// An exact set of the integers below its length.
pub struct Bitmap {
    store: Store,
}

impl Stored for Bitmap {
    const KIND: Kind = Kind::Bitmap;

    fn from_store(store: Store) -> Result<Self> {
        Ok(Self { store })
    }

    single_store!();
}

#[expect(clippy::len_without_is_empty, reason = "it would be taken for `none`")]
impl Bitmap {
    /// `len` clear bits.
    pub fn new(len: u64, options: &Options) -> Result<Self> {
        Self::from_store(Store::create(Spec::new(Kind::Bitmap, len, 0, options), options)?)
    }

    /// The first `len` bits of the caller's words, as they are. They need only the alignment of a `u64`.
    pub fn wrap(words: Memory, len: u64, options: &Options) -> Result<Self> {
        require(matches!(options.storage, Storage::Heap), Cause::Unsupported)?;
        let options = &Options { storage: Storage::Adopt(words), ..*options };
        Self::from_store(Store::create_aligned(
            Spec::new(Kind::Bitmap, len, 0, options),
            options,
            align_of::<u64>(),
        )?)
    }

    /// The bytes of memory that `len` bits take.
    pub fn bytes_needed(len: u64) -> Result<u64> {
        Spec::new(Kind::Bitmap, len, 0, &Options::default()).checked_bytes()
    }

    /// How many bits there are, set or clear.
    #[inline]
    pub fn len(&self) -> u64 {
        self.store.spec.cells
    }

    /// Changes the length, and gives any new bits `value`. Only for a bitmap in memory of its own.
    #[inline]
    pub fn resize(&mut self, len: u64, value: bool) -> Result<()> {
        let old = self.len();
        // Growing bit by bit seldom needs a new word.
        if len == old + 1 && !old.is_multiple_of(64) && self.store.words.capacity().is_some() {
            let bit = 1 << (old % 64);
            self.store.words.change((old / 64) as usize, |word| word & !bit | (bit * u64::from(value)))?;
            self.store.spec.cells = len;
            return Ok(());
        }
        self.resize_words(len, value)
    }

    #[inline(never)]
    fn resize_words(&mut self, len: u64, value: bool) -> Result<()> {
        let (old, resized) = (self.store.spec, Spec { cells: len, ..self.store.spec });
        resized.check()?;
        self.store.words.writable()?;
        self.store.words.resize(resized.words())?;
        self.store.spec = resized;
        // New words are already zero, and their pages may never need to be touched.
        let stale = old.cells..if value { len } else { len.min(64 * old.words() as u64) };
        if !stale.is_empty() {
            self.store.fill(stale, value);
        }
        Ok(())
    }

    /// Whether bit `index` is set. A bit out of range is not.
    #[inline]
    pub fn test(&self, index: u64) -> bool {
        let (word, shift) = direct::place::<1>(index);
        index < self.len() && direct::value::<1>(self.store.words.get(word), shift) != 0
    }

    /// Applies `change` to the word and the mask of bit `index`, and returns whether the bit was set.
    #[inline(always)]
    fn change(&self, index: u64, change: impl Fn(u64, u64) -> u64) -> Result<bool> {
        require(index < self.len(), Cause::OutOfRange)?;
        let (word, shift) = direct::place::<1>(index);
        Ok(self.store.words.change(word, |word| change(word, 1 << shift))? >> shift & 1 != 0)
    }

    /// Sets a bit, and returns whether it was set before. Of threads that race, exactly one gets false.
    #[inline]
    pub fn set(&self, index: u64) -> Result<bool> {
        self.change(index, |word, bit| word | bit)
    }

    /// Clears a bit, and returns whether it was set before.
    #[inline]
    pub fn reset(&self, index: u64) -> Result<bool> {
        self.change(index, |word, bit| word & !bit)
    }

    /// Flips a bit, and returns whether it was set before.
    #[inline]
    pub fn flip(&self, index: u64) -> Result<bool> {
        self.change(index, |word, bit| word ^ bit)
    }

    /// Sets the first clear bit from `from` on, and returns its index. No two threads get the same one.
    pub fn claim(&self, mut from: u64) -> Result<u64> {
        self.store.words.writable()?;
        loop {
            from = self.next_clear(from).ok_or(Cause::Saturated)?;
            if !self.set(from)? {
                return Ok(from);
            }
        }
    }

    /// Sets the bit at each index, or none if any is out of range.
    pub fn set_many(&self, indices: &[u64]) -> Result<()> {
        Direct::<1, false>::increment_all(&self.store, indices)
    }

    /// [`Bitmap::test`] for each index.
    pub fn test_many(&self, indices: &[u64], found: &mut [bool]) -> Result<()> {
        let direct = Direct::<1, false>::new(&self.store);
        self.store.batch(&indices).read(&[&self.store.words], found, |words, indices, found| {
            direct.read(words[0], indices, found, |bit| bit == Some(1));
        })
    }

    fn check_range(&self, range: &Range<u64>) -> Result<()> {
        require(range.start <= range.end && range.end <= self.len(), Cause::OutOfRange)
    }

    /// Gives every bit in `range` the `value`.
    pub fn fill(&self, range: Range<u64>, value: bool) -> Result<()> {
        self.check_range(&range)?;
        self.store.words.writable()?;
        self.store.fill(range, value);
        Ok(())
    }

    /// Flips every bit in `range`.
    pub fn flip_range(&self, range: Range<u64>) -> Result<()> {
        self.check_range(&range)?;
        self.store.words.writable()?;
        with_words!(narrow: &self.store.words, |simd, words| {
            let ones = Line::splat(simd, u64::MAX);
            bulk::update(simd, words, range, Direction::Up, inlined!(|_| ones), inlined!(|a, b| a ^ b))
        });
        Ok(())
    }

    /// Clears every bit, and the watermark.
    pub fn reset_all(&self) -> Result<()> {
        self.store.clear()
    }

    /// How many bits are set.
    pub fn count(&self) -> u64 {
        self.count_range(0..self.len())
    }

    /// How many bits in `range` are set. Bits out of range are not.
    pub fn count_range(&self, range: Range<u64>) -> u64 {
        self.store.occupied::<1>(range.start..range.end.min(self.len()))
    }
}
