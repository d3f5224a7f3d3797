//! The tally: two bits per cell, for never, once, twice, or more.

use crate::bitmap::Bitmap;
use crate::bulk::{self, At};
use crate::cells;
use crate::direct::{self, Direct};
use crate::error::{Cause, Result, require};
use crate::format::{Kind, Spec};
use crate::keys::{Key, Keys};
use crate::options::Options;
use crate::simd::{LINE_BITS, Line, Simd, SimdBase, inlined};
use crate::sizing::{self, Estimate};
use crate::store::Store;
use crate::structure::{Stored, single_store};
use crate::words::{Word, read_words};

/// Counts up to 3, where it sticks: exactly by index, or hashed by key to estimate distinct keys.
pub struct Tally {
    store: Store,
}

impl Stored for Tally {
    const KIND: Kind = Kind::Tally;

    fn from_store(store: Store) -> Result<Self> {
        Ok(Self { store })
    }

    single_store!();
}

impl Tally {
    /// What a batch answers for an index that is out of range.
    ///
    /// cbindgen:ignore
    pub const NO_ANSWER: u8 = 255;

    /// An exact tally of the indices below `cells`.
    pub fn new(cells: u64, options: &Options) -> Result<Self> {
        Self::from_store(Store::create(Spec::new(Kind::Tally, cells, 0, options), options)?)
    }

    /// A tally that hashes keys to its cells.
    pub fn hashed(cells: u64, options: &Options) -> Result<Self> {
        Self::from_store(Store::create(Spec::new(Kind::Tally, cells, 1, options), options)?)
    }

    /// The cells with which [`Estimate::distinct`] has a standard error of `error * keys` at `keys` keys.
    pub fn cells_needed(keys: u64, error: f64) -> Result<u64> {
        sizing::plan_tally(keys, error)
    }

    /// The bytes of memory that `cells` cells take.
    pub fn bytes_needed(cells: u64) -> Result<u64> {
        Spec::new(Kind::Tally, cells, 0, &Options::default()).checked_bytes()
    }

    /// How many cells there are.
    pub fn cells(&self) -> u64 {
        self.store.spec.cells
    }

    /// Whether this takes keys rather than indices.
    #[inline]
    pub fn is_hashed(&self) -> bool {
        self.store.spec.k > 0
    }

    #[inline(always)]
    fn expect_hashed(&self, hashed: bool) -> Result<()> {
        require(self.is_hashed() == hashed, Cause::WrongTally)
    }

    #[inline(always)]
    fn place_of_index(&self, index: u64) -> Result<(usize, u32)> {
        self.expect_hashed(false)?;
        require(index < self.cells(), Cause::OutOfRange).map(|()| direct::place::<2>(index))
    }

    #[inline(always)]
    fn place_of_key(&self, key: impl Key) -> Result<(usize, u32)> {
        self.expect_hashed(true)?;
        let digest = self.store.spec.hasher.digest(key.value())?;
        Ok(direct::place::<2>(Direct::<2, true>::new(&self.store).cell(digest)))
    }

    #[inline(always)]
    fn add_at(&self, (word, shift): (usize, u32)) -> Result<()> {
        self.store.words.change(word, |word| direct::incremented::<2>(word, shift)).map(drop)
    }

    #[inline(always)]
    fn get_at(&self, (word, shift): (usize, u32)) -> u8 {
        direct::value::<2>(self.store.words.get(word), shift)
    }

    /// Counts `index` once more.
    #[inline]
    pub fn add(&self, index: u64) -> Result<()> {
        self.add_at(self.place_of_index(index)?)
    }

    /// Counts `key` once more.
    #[inline]
    pub fn add_key(&self, key: impl Key) -> Result<()> {
        self.add_at(self.place_of_key(key)?)
    }

    /// 0, 1, 2, or 3 for more.
    #[inline]
    pub fn get(&self, index: u64) -> Result<u8> {
        Ok(self.get_at(self.place_of_index(index)?))
    }

    /// At least how often `key` came, up to 3: other keys may share its cell.
    #[inline]
    pub fn get_key(&self, key: impl Key) -> Result<u8> {
        Ok(self.get_at(self.place_of_key(key)?))
    }

    /// Counts each index, or none if any is out of range.
    pub fn add_many(&self, indices: &[u64]) -> Result<()> {
        self.expect_hashed(false)?;
        Direct::<2, false>::increment_all(&self.store, indices)
    }

    /// Counts each key.
    pub fn add_keys(&self, keys: &dyn Keys) -> Result<()> {
        self.expect_hashed(true)?;
        Direct::<2, true>::increment(&self.store, keys)
    }

    /// [`Tally::get`] for each index, or [`Tally::NO_ANSWER`].
    pub fn get_many(&self, indices: &[u64], counts: &mut [u8]) -> Result<()> {
        self.read::<false>(&indices, counts)
    }

    /// [`Tally::get_key`] for each key.
    pub fn get_keys(&self, keys: &dyn Keys, counts: &mut [u8]) -> Result<()> {
        self.read::<true>(keys, counts)
    }

    #[inline(always)]
    fn read<const HASHED: bool>(&self, keys: &dyn Keys, counts: &mut [u8]) -> Result<()> {
        self.expect_hashed(HASHED)?;
        let direct = Direct::<2, HASHED>::new(&self.store);
        self.store.batch(keys).read(&[&self.store.words], counts, |words, items, counts| {
            direct.read(words[0], items, counts, |count| count.unwrap_or(Self::NO_ANSWER));
        })
    }

    /// Zeroes every cell, and the watermark.
    pub fn reset(&self) -> Result<()> {
        self.store.clear()
    }

    /// Zeroes one cell.
    pub fn reset_cell(&self, index: u64) -> Result<()> {
        let (word, shift) = self.place_of_index(index)?;
        self.store.words.change(word, |word| word & !(3 << shift)).map(drop)
    }

    /// Adds the counts of `other`, which must have the same size and hash. Keeps the lower watermark.
    pub fn merge(&self, other: &Self) -> Result<()> {
        self.store.merge::<2>(&other.store)
    }

    /// How many cells are at 0, 1, 2 and 3.
    pub fn histogram(&self) -> [u64; 4] {
        // Two lines of cells fill one line with their low bits, and one with their high bits.
        let paired = self.cells() - self.cells() % LINE_BITS;
        let [odd, two_or_more, threes] = read_words!(wide: self.store.words, |simd, words| {
            bulk::count_each(simd, 0..paired, inlined!(|at| {
                let [first, second] = line_pair(simd, words, at);
                let swapped = ((first >> 1) ^ second) & cells::lowest_bits::<2>();
                let (low, high) = (first ^ (swapped << 1), second ^ swapped);
                [low, high, low & high]
            }))
        });
        let mut histogram = [paired + threes - odd - two_or_more, odd - threes, two_or_more - threes, threes];
        (paired..self.cells())
            .for_each(|cell| histogram[usize::from(self.get_at(direct::place::<2>(cell)))] += 1);
        histogram
    }

    /// How many distinct keys came, and how many of them exactly once.
    pub fn estimate(&self) -> Result<Estimate> {
        self.expect_hashed(true)?;
        let [empty, ones, ..] = self.histogram();
        Estimate::new(self.cells(), empty, ones)
    }

    fn check_state(&self, state: u8) -> Result<()> {
        self.expect_hashed(false)?;
        require(state <= 3, Cause::BadConstant)
    }

    /// The cells that are at `state`, as a new bitmap.
    pub fn to_bitmap(&self, state: u8) -> Result<Bitmap> {
        self.check_state(state)?;
        let options = &self.store.options();
        let mut store = Store::create(Spec::new(Kind::Bitmap, self.cells(), 0, options), options)?;
        let (cells, bytes) = (0..self.cells(), store.words.bytes_mut());
        read_words!(self.store.words, |simd, words| {
            bulk::export(
                simd,
                cells,
                bytes,
                inlined!(|at| bitmap_line(simd, words, at, state)),
                inlined!(|line| line),
            )
        });
        Bitmap::from_store(store)
    }

    /// [`Bitmap::decode`] for the cells that are at `state`.
    pub fn decode(&self, state: u8, from: u64, indices: &mut [u64]) -> Result<usize> {
        self.check_state(state)?;
        let cells = from..self.cells();
        Ok(read_words!(self.store.words, |simd, words| {
            bulk::decode(simd, cells, indices, inlined!(|at| bitmap_line(simd, words, at, state)))
        }))
    }
}

#[inline(always)]
fn cells_in<S: Simd>(line: Line<S>, state: u8) -> Line<S> {
    cells::full::<2, S>(line ^ !(cells::lowest_bits::<2>() * u64::from(state)))
}

/// The two lines of cells that stand for one line of bits.
#[inline(always)]
fn line_pair<S: Simd, W: Word>(simd: S, words: &[W], at: At) -> [Line<S>; 2] {
    let half = |half| At { index: 2 * at.index + half, whole_until: at.whole_until.map(|end| 2 * end) };
    [bulk::line(simd, words, half(0)), bulk::line(simd, words, half(1))]
}

/// A line of the bitmap of the cells that are at `state`: two lines of cells, squeezed into one.
#[inline(always)]
fn bitmap_line<S: Simd, W: Word>(simd: S, words: &[W], at: At, state: u8) -> Line<S> {
    #[inline(always)]
    fn squeeze<S: Simd>(mut bits: Line<S>) -> Line<S> {
        bits = (bits | (bits >> 1)) & 0x3333_3333_3333_3333;
        bits = (bits | (bits >> 2)) & 0x0f0f_0f0f_0f0f_0f0f;
        bits = (bits | (bits >> 4)) & 0x00ff_00ff_00ff_00ff;
        bits = (bits | (bits >> 8)) & 0x0000_ffff_0000_ffff;
        (bits | (bits >> 16)) & 0xffff_ffff
    }
    let [first, second] = line_pair(simd, words, at);
    let (even, odd) = first.deinterleave(second);
    squeeze(cells_in(even, state)) | (squeeze(cells_in(odd, state)) << 32)
}
