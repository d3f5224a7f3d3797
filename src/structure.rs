//! What all five structures can do, written once.

use std::io::Cursor;
use std::path::Path;

use arrayvec::ArrayVec;

use crate::error::{Cause, Result, require};
use crate::format::Kind;
use crate::hash::Hasher;
use crate::options::Options;
use crate::store::{self, MapMode, Store, file, stream};
use crate::words::Freeze;

/// More stages than a growing filter can reach within the limit on a stage's size.
pub(crate) const MAX_STORES: usize = 40;

/// A structure as its stores. Only a growing filter has more than one.
pub trait Stored: Sized + Send {
    const KIND: Kind;

    fn from_store(store: Store) -> Result<Self>;

    fn push_store(&mut self, _store: Store) -> Result<()> {
        Err(Cause::Corrupt.into())
    }

    /// The first store, which has the watermark.
    fn store(&self) -> &Store;

    fn stores(&self) -> impl Iterator<Item = &Store> {
        std::iter::once(self.store())
    }

    fn stores_mut(&mut self) -> impl Iterator<Item = &mut Store>;
}

impl<T: Stored> Freeze for T {
    fn freeze(&mut self, frozen: bool) {
        self.stores_mut().for_each(|store| store.words.freeze(frozen));
    }
}

/// Copying, comparing, saving and mapping, for every structure.
pub trait Structure: Stored {
    /// A writable copy in memory of its own.
    fn try_clone(&self) -> Result<Self> {
        assemble(|collect| self.stores().try_for_each(|store| collect(store.try_clone()?)))
    }

    /// Whether both have the same size, k, hash and cells. Watermarks do not count.
    fn equals(&self, other: &Self) -> bool {
        self.stores().count() == other.stores().count()
            && self.stores().zip(other.stores()).all(|(a, b)| a.last_difference(b) == Ok(None))
    }

    /// The bits of memory that the cells take.
    fn bits(&self) -> u64 {
        self.stores().map(|store| store.spec.bits()).sum()
    }

    /// The hash function and seed.
    fn hasher(&self) -> &Hasher {
        &self.store().spec.hasher
    }

    /// The caller's mark that everything up to it is included. A merge keeps the lower one; a reset zeroes it.
    fn watermark(&self) -> u64 {
        self.store().watermark()
    }

    /// Sets the watermark. On a mapping this flushes first, and is durable when it returns.
    fn set_watermark(&self, watermark: u64) -> Result<()> {
        self.store().set_watermark(watermark)
    }

    /// Waits until a writable mapping is on disk. Does nothing for any other structure.
    fn flush(&self) -> Result<()> {
        self.store().words.flush()
    }

    /// Replaces the file at `path` atomically and durably, keeping its permissions.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(&sections(self), path.as_ref())
    }

    /// Reads and checks a saved file.
    fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        assemble(|collect| file::load(path.as_ref(), Self::KIND, options, collect))
    }

    /// Checks a saved file, and uses it in place.
    fn map(path: impl AsRef<Path>, mode: MapMode, options: &Options) -> Result<Self> {
        assemble(|collect| store::map(path.as_ref(), mode, Self::KIND, options, collect))
    }

    /// The bytes that a save writes.
    fn saved_size(&self) -> u64 {
        self.stores().map(|store| store.spec.saved_bytes()).sum()
    }

    /// Writes what [`Structure::save`] would to the start of `buffer`.
    fn save_buffer(&self, buffer: &mut [u8]) -> Result<()> {
        require(buffer.len() as u64 >= self.saved_size(), Cause::BufferTooSmall)?;
        stream::write(&sections(self), &mut Cursor::new(buffer))
    }

    /// Reads and checks exactly the bytes of one save.
    fn load_buffer(buffer: &[u8], options: &Options) -> Result<Self> {
        assemble(|collect| stream::read(&mut Cursor::new(buffer), Self::KIND, options, collect))
    }
}

impl<T: Stored> Structure for T {}

#[inline(never)]
fn sections(structure: &impl Stored) -> ArrayVec<&Store, MAX_STORES> {
    structure.stores().collect()
}

/// A structure of the stores that `source` hands over.
fn assemble<T: Stored>(source: impl FnOnce(stream::Collect) -> Result<()>) -> Result<T> {
    let mut structure: Option<T> = None;
    source(&mut |store| match &mut structure {
        Some(structure) => structure.push_store(store),
        None => T::from_store(store).map(|first| structure = Some(first)),
    })?;
    Ok(structure.ok_or(Cause::Internal)?)
}

/// Implements [`Stored`] for a structure whose one store is its field `store`.
macro_rules! single_store {
    () => {
        #[inline(always)]
        fn store(&self) -> &Store {
            &self.store
        }

        fn stores_mut(&mut self) -> impl Iterator<Item = &mut Store> {
            std::iter::once(&mut self.store)
        }
    };
}
pub(crate) use single_store;
