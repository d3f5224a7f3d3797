//! What every structure is made of: words, what they mean, and a watermark.

pub(crate) mod file;
mod mapping;
pub(crate) mod stream;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::batch::Batch;
use crate::bulk::{self, Direction};
use crate::cells;
use crate::error::{Cause, Result, require};
use crate::format::{Header, Kind, Seal, Spec};
use crate::keys::Keys;
use crate::options::{Options, Storage};
use crate::simd::{Line, SimdBase, inlined};
use crate::words::{ALIGNMENT, Words, read_words, with_words};
pub use mapping::MapMode;
use mapping::MappedFile;
pub(crate) use mapping::map;

/// The body of a structure, or of one stage of a growing filter.
pub struct Store {
    pub(crate) words: Words,
    pub(crate) spec: Spec,
    /// How many keys a stage of a growing filter holds.
    pub(crate) population: u64,
    concurrent: bool,
    threads: u32,
    /// Unused if there is a `file`, whose header then has the one that all processes share.
    watermark: AtomicU64,
    /// After `words`: they must be unmapped before this can tell whether it was the last writer.
    file: Option<MappedFile>,
}

/// `$words = $combine` of them and of the same bits of `$other`, for stores that are alike.
macro_rules! combine {
    ($width:ident: $store:expr, $other:expr, |$a:ident, $b:ident| $combine:expr) => {{
        use $crate::bulk::{Direction, line, update};
        use $crate::simd::inlined;
        let (store, other, bits) = ($store, $other, $store.spec.bits());
        store.prepare_to_combine(other).map(|()| {
            $crate::words::with_words!($width: &store.words, &other.words, |simd, words, others| {
                let source = std::convert::identity(inlined!(|at| line(simd, others, at)));
                update(simd, words, 0..bits, Direction::Up, source, inlined!(|$a, $b| $combine))
            })
        })
    }};
}
pub(crate) use combine;

impl Store {
    fn new(words: Words, header: &Header, options: &Options) -> Self {
        Self {
            words,
            spec: header.spec,
            population: header.population,
            concurrent: options.concurrent,
            threads: options.threads,
            watermark: header.watermark.into(),
            file: None,
        }
    }

    pub(crate) fn create(spec: Spec, options: &Options) -> Result<Self> {
        Self::create_aligned(spec, options, ALIGNMENT)
    }

    /// `alignment` is what the caller's memory must have.
    pub(crate) fn create_aligned(spec: Spec, options: &Options, alignment: usize) -> Result<Self> {
        options.check()?;
        spec.check()?;
        let (len, level) = (spec.words(), options.level());
        let words = match options.storage {
            Storage::File(path) => return mapping::open_or_create(path, spec, options),
            _ if options.recover || options.skip_checksum => return Err(Cause::Unsupported.into()),
            Storage::Heap => Words::zeroed(len, options.concurrent, level)?,
            Storage::Memory(memory) | Storage::Adopt(memory) => {
                Words::lent(memory, len, alignment, options.concurrent, level)?
            }
        };
        let store = Self::new(words, &Header::empty(spec, Seal::Checksum(0)), options);
        if matches!(options.storage, Storage::Memory(_)) {
            store.clear()?;
        }
        Ok(store)
    }

    /// The options with which to make another store that behaves as this one does.
    pub(crate) fn options(&self) -> Options<'static> {
        Options {
            concurrent: self.concurrent,
            threads: self.threads,
            level: Some(self.words.level),
            ..Options::default()
        }
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        // The watermark comes first: it must not speak for keys that arrive during the copy.
        let header = self.header(0, Seal::Checksum(0));
        let words = if self.words.is_atomic() {
            let mut words = Words::zeroed(self.words.len(), self.concurrent, self.words.level)?;
            self.export(0, words.bytes_mut());
            words
        } else {
            self.words.copy_plain()?
        };
        Ok(Self::new(words, &header, &self.options()))
    }

    fn header(&self, sections_after: u32, seal: Seal) -> Header {
        Header {
            spec: self.spec,
            watermark: self.watermark(),
            population: self.population,
            sections_after,
            seal,
        }
    }

    /// Fills `bytes` with the words from byte `first`, which starts a line. Bits past the last cell are zero.
    pub(crate) fn export(&self, first: u64, bytes: &mut [u8]) {
        let bits = 8 * first..self.spec.bits().min(8 * (first + bytes.len() as u64));
        read_words!(self.words, |simd, words| {
            bulk::export(simd, bits, bytes, inlined!(|at| bulk::line(simd, words, at)), inlined!(|line| line))
        });
    }

    #[inline(always)]
    pub(crate) fn batch<'a>(&'a self, keys: &'a dyn Keys) -> Batch<'a> {
        Batch { keys, hasher: &self.spec.hasher, threads: self.threads }
    }

    #[inline]
    pub(crate) fn watermark(&self) -> u64 {
        match &self.file {
            // Zero promises nothing, so it is the safe answer.
            Some(file) => file.watermark().unwrap_or(0),
            None => self.watermark.load(Acquire),
        }
    }

    pub(crate) fn set_watermark(&self, watermark: u64) -> Result<()> {
        self.words.writable()?;
        match &self.file {
            Some(file) => self.words.flush().and_then(|()| file.change_watermark(|_| watermark)),
            None => {
                self.watermark.store(watermark, Release);
                Ok(())
            }
        }
    }

    /// Comes before the write that it accounts for, so that the watermark is never ahead of the words.
    #[inline]
    fn lower_watermark(&self, limit: u64) -> Result<()> {
        self.words.writable()?;
        match &self.file {
            Some(file) => file.change_watermark(|old| old.min(limit)),
            None => {
                if self.watermark.load(Acquire) > limit {
                    self.watermark.fetch_min(limit, Release);
                }
                Ok(())
            }
        }
    }

    pub(crate) fn clear(&self) -> Result<()> {
        self.lower_watermark(0)?;
        self.fill(0..self.spec.bits(), false);
        Ok(())
    }

    /// Sets or clears `bits`. The words must be writable.
    pub(crate) fn fill(&self, bits: Range<u64>, value: bool) {
        with_words!(narrow: &self.words, |simd, words| {
            let line = Line::splat(simd, if value { u64::MAX } else { 0 });
            bulk::update(simd, words, bits, Direction::Up, inlined!(|_| line), inlined!(|_, new| new))
        });
    }

    #[inline]
    pub(crate) fn prepare_to_combine(&self, other: &Self) -> Result<()> {
        self.spec.check_alike(&other.spec)?;
        self.lower_watermark(other.watermark())
    }

    /// Adds the cells of `other`, which have `BITS` bits, to these.
    pub(crate) fn merge<const BITS: u32>(&self, other: &Self) -> Result<()> {
        match BITS {
            1 => combine!(wide: self, other, |a, b| a | b),
            _ => combine!(narrow: self, other, |a, b| cells::saturating_add::<BITS, _>(a, b)),
        }
    }

    /// Keeps only the bits that `other` has too.
    pub(crate) fn intersect(&self, other: &Self) -> Result<()> {
        combine!(wide: self, other, |a, b| a & b)
    }

    /// How many of the cells, which have `BITS` bits, are not zero.
    pub(crate) fn occupied<const BITS: u32>(&self, bits: Range<u64>) -> u64 {
        with_words!(wide: &self.words, |simd, words| {
            bulk::count(simd, bits, inlined!(|at| cells::occupied::<BITS, _>(bulk::line(simd, words, at))))
        })
    }

    /// The highest bit in which the stores differ.
    pub(crate) fn last_difference(&self, other: &Self) -> Result<Option<u64>> {
        self.spec.check_alike(&other.spec)?;
        let (bits, others) = (0..self.spec.bits(), other.words.atomic());
        Ok(read_words!(self.words, |simd, words| {
            bulk::find(
                simd,
                bits,
                Direction::Down,
                inlined!(|at| bulk::line(simd, words, at) ^ bulk::line(simd, others, at)),
            )
        }))
    }
}

/// Fails unless `options` suit the opening of existing data that is described by `spec`.
fn check_opening(spec: &Spec, options: &Options) -> Result<()> {
    options.check()?;
    require(!options.concurrent || spec.kind != Kind::Growing, Cause::Unsupported)?;
    require(spec.k > 0 || !options.sets_hash(), Cause::Unsupported)?;
    let same_seed = options.seed == 0 || options.seed == spec.hasher.seed();
    let same_function = options.hash == Default::default() || options.hash == spec.hasher.function();
    require(same_seed && same_function, Cause::FileMismatch)
}
