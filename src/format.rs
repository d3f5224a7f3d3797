//! What a structure is, and its header as bytes. `docs/format.md` is the specification.

use bytemuck::{Pod, Zeroable};

use crate::error::{Cause, Result, require};
use crate::hash::{HashFunction, Hasher};
use crate::options::Options;
use crate::simd::LINE_BITS;
use crate::sizing::{MAX_BITS, MAX_K};

pub(crate) const HEADER_BYTES: usize = size_of::<Layout>();
const MAGIC: [u8; 8] = *b"\x89BSIFT\r\n";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bitmap = 1,
    Tally = 2,
    Bloom = 3,
    Counting = 4,
    Growing = 5,
}

impl Kind {
    fn cell_bits(self) -> u64 {
        match self {
            Self::Bitmap | Self::Bloom | Self::Growing => 1,
            Self::Tally => 2,
            Self::Counting => 4,
        }
    }
}

/// All that is fixed about a structure, or about one stage of a growing filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spec {
    pub kind: Kind,
    pub cells: u64,
    /// Cells per key, or 0 where cells are reached by index.
    pub k: u32,
    /// The keys and rate that a filter was sized for, or both 0.
    pub keys: u64,
    pub rate: f64,
    pub hasher: Hasher,
}

impl Spec {
    pub fn new(kind: Kind, cells: u64, k: u32, options: &Options) -> Self {
        Self { kind, cells, k, keys: 0, rate: 0.0, hasher: Hasher::new(options.hash, options.seed) }
    }

    pub fn bits(&self) -> u64 {
        self.cells * self.kind.cell_bits()
    }

    pub fn words(&self) -> usize {
        self.bits().div_ceil(64) as usize
    }

    pub fn bytes(&self) -> u64 {
        8 * self.words() as u64
    }

    pub fn saved_bytes(&self) -> u64 {
        HEADER_BYTES as u64 + self.bytes()
    }

    pub fn checked_bytes(&self) -> Result<u64> {
        self.check().map(|()| self.bytes())
    }

    pub fn check(&self) -> Result<()> {
        require(self.cells <= MAX_BITS / self.kind.cell_bits(), Cause::TooLarge)?;
        require(self.k == 0 || self.cells > 0, Cause::ZeroSize)?;
        let default_hash = self.hasher.seed() == 0 && self.hasher.function() == HashFunction::Fast;
        require(self.k > 0 || default_hash, Cause::Unsupported)?;
        let (sized, not_sized) =
            (self.keys > 0 && self.rate > 0.0 && self.rate < 1.0, self.keys == 0 && self.rate == 0.0);
        let blocked = (1..=MAX_K).contains(&self.k) && self.bits().is_multiple_of(LINE_BITS);
        let consistent = match self.kind {
            Kind::Bitmap => self.k == 0 && not_sized,
            Kind::Tally => self.k <= 1 && not_sized,
            Kind::Bloom | Kind::Counting => blocked && (sized || not_sized),
            // The next stage is sized from `keys`, so a small file must not claim billions.
            Kind::Growing => blocked && sized && self.keys <= self.cells,
        };
        require(consistent, Cause::Corrupt)
    }

    /// Fails unless the same key or index reaches the same cells in both.
    #[inline]
    pub fn check_alike(&self, other: &Self) -> Result<()> {
        require(self.kind != Kind::Tally || self.k == other.k, Cause::WrongTally)?;
        require((self.cells, self.k) == (other.cells, other.k), Cause::SizeMismatch)?;
        require(self.k == 0 || self.hasher == other.hasher, Cause::HashMismatch)
    }

    /// Whether both came from the same arguments, even if another release sized one of them differently.
    pub fn same_request(&self, other: &Self) -> bool {
        let same_size = self.keys > 0 || (self.cells, self.k) == (other.cells, other.k);
        same_size && (self.keys, self.rate, self.hasher) == (other.keys, other.rate, other.hasher)
    }
}

/// Whether the words in a file can be checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Seal {
    /// They have this CRC-32.
    Checksum(u32),
    /// The file was mapped for writing, and not closed since, during this boot of a machine.
    Marked([u8; 36]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub spec: Spec,
    pub watermark: u64,
    /// The keys in a stage of a growing filter.
    pub population: u64,
    pub sections_after: u32,
    pub seal: Seal,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Layout {
    magic: [u8; 8],
    version: u32,
    kind: u8,
    hash: u8,
    k: u8,
    marked: u8,
    cells: u64,
    keys: u64,
    rate: f64,
    seed: u64,
    sip_key: [u8; 16],
    watermark: u64,
    population: u64,
    sections_after: u32,
    words_checksum: u32,
    boot: [u8; 36],
    header_checksum: u32,
}

impl Layout {
    fn checksum(&self) -> u32 {
        crc32fast::hash(&bytemuck::bytes_of(self)[..HEADER_BYTES - 4])
    }
}

impl Header {
    pub fn empty(spec: Spec, seal: Seal) -> Self {
        Self { spec, watermark: 0, population: 0, sections_after: 0, seal }
    }

    pub fn encode(&self) -> [u8; HEADER_BYTES] {
        let (hash, sip_key) = match self.spec.hasher.function() {
            HashFunction::Fast => (0, [0; 16]),
            HashFunction::Sip(key) => (1, key),
            HashFunction::Caller => (2, [0; 16]),
        };
        let (marked, words_checksum, boot) = match self.seal {
            Seal::Checksum(checksum) => (0, checksum, [0; 36]),
            Seal::Marked(boot) => (1, 0, boot),
        };
        let layout = Layout {
            magic: MAGIC,
            version: VERSION,
            kind: self.spec.kind as u8,
            hash,
            k: self.spec.k as u8,
            marked,
            cells: self.spec.cells,
            keys: self.spec.keys,
            rate: self.spec.rate,
            seed: self.spec.hasher.seed(),
            sip_key,
            watermark: self.watermark,
            population: self.population,
            sections_after: self.sections_after,
            words_checksum,
            boot,
            header_checksum: 0,
        };
        bytemuck::cast(Layout { header_checksum: layout.checksum(), ..layout })
    }

    /// Reads the header of a `kind` from `bytes`, which are fewer than a header only where the data ends.
    pub fn decode(bytes: &[u8], kind: Kind) -> Result<Self> {
        require(bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic), Cause::NotBitsift)?;
        let layout: Layout = bytemuck::try_pod_read_unaligned(bytes).map_err(|_| Cause::Truncated)?;
        require(layout.header_checksum == layout.checksum(), Cause::Corrupt)?;
        require(layout.version <= VERSION, Cause::NewerVersion)?;
        require(layout.kind == kind as u8, Cause::WrongStructure)?;
        let function = match layout.hash {
            1 => HashFunction::Sip(layout.sip_key),
            2 => HashFunction::Caller,
            _ => HashFunction::Fast,
        };
        let Layout { cells, keys, rate, watermark, population, sections_after, .. } = layout;
        let spec =
            Spec { kind, cells, k: layout.k.into(), keys, rate, hasher: Hasher::new(function, layout.seed) };
        let seal = if layout.marked == 0 {
            Seal::Checksum(layout.words_checksum)
        } else {
            Seal::Marked(layout.boot)
        };
        let header = Self { spec, watermark, population, sections_after, seal };
        let staged = match kind {
            Kind::Growing => population <= keys && layout.marked == 0,
            _ => population == 0 && sections_after == 0,
        };
        // Encoding again exposes every unknown constant and every stray byte in an unused field.
        require(spec.check().is_ok() && staged && header.encode() == bytes, Cause::Corrupt)?;
        Ok(header)
    }
}
