//! The base class: all that the five structures share.

use std::path::Path;

use bitsift::{Bloom, Counting, Growing, MapMode, Options, Structure as _};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::any::{Any, Kind, each};
use crate::batch::{self, Answer};
use crate::bitmap::Bitmap;
use crate::column::Column;
use crate::errors::{Failure, Result};
use crate::ffi::{Access, Buffer, Guarded, Pace, Single};
use crate::filter::{BloomFilter, CountingFilter, Filter, GrowingFilter};
use crate::options::{FilePath, Keywords, Settings};
use crate::tally::Tally;

pub type Object<'py> = Bound<'py, PyAny>;

/// What bitmaps, tallies and filters have in common.
#[pyclass(frozen, subclass, weakref, module = "bitsift")]
pub struct Structure {
    pub guarded: Guarded<Any>,
    concurrent: bool,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    File(&'a Path),
    Mapping(&'a Path, MapMode),
    Bytes(&'a [u8]),
}

impl Source<'_> {
    fn read<K: Kind>(self, options: &Options) -> bitsift::Result<Any> {
        let structure = match self {
            Self::File(path) => K::load(path, options),
            Self::Mapping(path, mode) => K::map(path, mode, options),
            Self::Bytes(bytes) => K::load_buffer(bytes, options),
        };
        structure.map(K::into_any)
    }

    fn open<'py>(self, class: &Bound<'py, PyType>, keywords: Option<&Keywords>) -> Result<Object<'py>> {
        let read = match () {
            _ if class.is_subclass_of::<BloomFilter>()? => Self::read::<Bloom>,
            _ if class.is_subclass_of::<CountingFilter>()? => Self::read::<Counting>,
            _ if class.is_subclass_of::<GrowingFilter>()? => Self::read::<Growing>,
            _ if class.is_subclass_of::<Bitmap>()? => Self::read::<bitsift::Bitmap>,
            _ if class.is_subclass_of::<Tally>()? => Self::read::<bitsift::Tally>,
            _ => return Err(PyTypeError::new_err("call this on the class of the saved structure").into()),
        };
        let mapped = matches!(self, Self::Mapping(..));
        Settings::new(keywords)?
            .open(class.py(), mapped, |options| read(self, options))?
            .into_object(class.py())
    }
}

impl Structure {
    pub fn new(any: Any, concurrent: bool, mapped: bool) -> Self {
        Self { guarded: Guarded::new(any, concurrent || mapped), concurrent }
    }

    /// An instance of the class for its kind.
    pub fn into_object(self, py: Python) -> Result<Object> {
        type Wrap = fn(Python, PyClassInitializer<Structure>) -> PyResult<Object>;
        let wrap = self.guarded.read(py, Pace::Brief, |any| -> Result<Wrap> {
            Ok(match any {
                Any::Bloom(_) => |py, base| {
                    Ok(Bound::new(py, base.add_subclass(Filter).add_subclass(BloomFilter))?.into_any())
                },
                Any::Counting(_) => |py, base| {
                    Ok(Bound::new(py, base.add_subclass(Filter).add_subclass(CountingFilter))?.into_any())
                },
                Any::Growing(_) => |py, base| {
                    Ok(Bound::new(py, base.add_subclass(Filter).add_subclass(GrowingFilter))?.into_any())
                },
                Any::Bitmap(_) => |py, base| Ok(Bound::new(py, base.add_subclass(Bitmap))?.into_any()),
                Any::Tally(_) => |py, base| Ok(Bound::new(py, base.add_subclass(Tally))?.into_any()),
                Any::Closed => return Err(Failure::closed()),
            })
        })?;
        Ok(wrap(py, self.into())?)
    }

    /// The repr, around what `describe` says of an open structure.
    pub fn repr(this: &Bound<Self>, describe: impl FnOnce(&Any) -> Result<String> + Send) -> Result<String> {
        let describe =
            |any: &Any| if matches!(any, Any::Closed) { Ok("closed".into()) } else { describe(any) };
        Ok(format!(
            "<{} {}>",
            this.get_type().name()?,
            this.get().guarded.read(this.py(), Pace::Long, describe)?
        ))
    }
}

/// An instance of a subclass that holds a `K`.
pub trait Holds<'py, K: Kind> {
    fn base(&self) -> &Bound<'py, Structure>;

    fn read<R: Send>(&self, pace: Pace, work: impl FnOnce(&K) -> Result<R> + Send) -> Result<R> {
        self.base().get().guarded.read(self.base().py(), pace, |any| work(K::of(any)?))
    }

    fn write<R: Send>(&self, pace: Pace, work: impl FnOnce(&K) -> Result<R> + Send) -> Result<R> {
        self.base().get().guarded.write(self.base().py(), pace, |any| work(K::of(&any)?))
    }

    fn ask<'k, A: Answer>(
        &self,
        access: Access,
        keys: &Object<'k>,
        work: fn(&K, &Column, &mut [A]) -> Result<()>,
    ) -> Result<Object<'k>> {
        batch::ask(&self.base().get().guarded, access, keys, |any, column, answers| {
            work(K::of(&any)?, column, answers)
        })
    }

    fn pair<R: Send>(
        &self,
        other: &Self,
        access: Access,
        work: fn(&K, &K) -> bitsift::Result<R>,
    ) -> Result<R> {
        let (own, other) = (&self.base().get().guarded, &other.base().get().guarded);
        own.pair(self.base().py(), access, other, |own, other| Ok(work(K::of(own)?, K::of(other)?)?))
    }

    fn compare<R: Send>(&self, other: &Self, work: fn(&K, &K) -> bitsift::Result<R>) -> Result<R> {
        self.pair(other, Access::Read, work)
    }

    fn combine(&self, other: &Self, work: fn(&K, &K) -> bitsift::Result<()>) -> Result<()> {
        self.pair(other, Access::Write, work)
    }

    /// A copy, after `change` to it.
    fn changed(&self, change: impl FnOnce(&Self) -> Result<()>) -> Result<Self>
    where
        Self: for<'a> FromPyObject<'a, 'py>,
    {
        let copy = self.base().get().copy(self.base().py())?.extract().map_err(Into::<PyErr>::into)?;
        change(&copy).map(|()| copy)
    }
}

#[pymethods]
impl Structure {
    /// Adds a key or index.
    #[pyo3(signature = (key, /))]
    pub fn add(&self, py: Python, key: Single) -> Result<()> {
        let value = key.value();
        self.guarded.write(py, Pace::Brief, |any| any.add(value))
    }

    pub fn __contains__(&self, py: Python, key: Single) -> Result<bool> {
        let value = key.value();
        self.guarded.read(py, Pace::Brief, |any| any.contains(value))
    }

    /// Adds each item of an iterable, array or column. Skips nulls.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Object) -> Result<()> {
        batch::feed(&self.guarded, keys, |any, column| any.update(column))
    }

    /// `in` for each item: a NumPy array for an array or column, or else a list. A null is absent.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Object<'py>) -> Result<Object<'py>> {
        batch::ask(&self.guarded, Access::Read, keys, |any, column, found| any.contains_many(column, found))
    }

    /// Empties the structure, and zeroes the watermark.
    fn clear(&self, py: Python) -> Result<()> {
        self.guarded.write(py, Pace::Long, |any| any.clear())
    }

    /// The bits of memory that the cells take.
    #[getter]
    fn bits(&self, py: Python) -> Result<u64> {
        self.guarded.read(py, Pace::Brief, |any| each!(any, |structure| structure.bits()))
    }

    /// Your mark that everything up to it is included. It is saved, and a merge keeps the lower one.
    #[getter]
    fn watermark(&self, py: Python) -> Result<u64> {
        self.guarded.read(py, Pace::Long, |any| each!(any, |structure| structure.watermark()))
    }

    #[setter]
    fn set_watermark(&self, py: Python, watermark: u64) -> Result<()> {
        self.guarded
            .write(py, Pace::Long, |any| each!(&*any, |structure| structure.set_watermark(watermark)?))
    }

    /// A writable copy in memory of its own.
    fn copy<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let any = self
            .guarded
            .read(py, Pace::Long, |any| each!(any, |structure| structure.try_clone()?.into_any()))?;
        Self::new(any, self.concurrent, false).into_object(py)
    }

    fn __copy__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.copy(py)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__<'py>(&self, py: Python<'py>, _memo: &Object) -> Result<Object<'py>> {
        self.copy(py)
    }

    pub fn __eq__(&self, py: Python, other: &Self) -> Result<bool> {
        self.guarded.pair(py, Access::Read, &other.guarded, |own, other| {
            each!(own, |own| Kind::of(other).is_ok_and(|other| own.equals(other)))
        })
    }

    /// The bytes that `save` would write.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let size_of = |any: &Any| each!(any, |structure| structure.saved_size() as usize);
        loop {
            // Another thread may resize or grow the structure before the bytes are allocated.
            let (size, mut fits) = (self.guarded.read(py, Pace::Brief, size_of)?, false);
            let bytes = PyBytes::new_with(py, size, |bytes| {
                Ok(self.guarded.read(py, Pace::Long, |any| {
                    fits = size_of(any)? == size;
                    if fits { each!(any, |structure| structure.save_buffer(bytes)?) } else { Ok(()) }
                })?)
            })?;
            if fits {
                return Ok(bytes);
            }
        }
    }

    /// Reads and checks what `to_bytes` or `save` wrote.
    #[classmethod]
    #[pyo3(signature = (data, **options))]
    fn from_bytes<'py>(
        class: &Bound<'py, PyType>,
        data: Buffer,
        options: Option<&Keywords>,
    ) -> Result<Object<'py>> {
        Source::Bytes(data.bytes()?).open(class, options)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Result<(Object<'py>, (Bound<'py, PyBytes>,))> {
        Ok((this.get_type().getattr("from_bytes")?, (this.get().to_bytes(this.py())?,)))
    }

    /// Replaces the file at `path` atomically and durably.
    fn save(&self, py: Python, path: FilePath) -> Result<()> {
        let saved =
            self.guarded.read(py, Pace::Long, |any| each!(any, |structure| structure.save(&path.0)?));
        saved.map_err(|failure| failure.at(&path.0))
    }

    /// Reads and checks a saved file.
    #[classmethod]
    #[pyo3(signature = (path, **options))]
    fn load<'py>(
        class: &Bound<'py, PyType>,
        path: FilePath,
        options: Option<&Keywords>,
    ) -> Result<Object<'py>> {
        Source::File(&path.0).open(class, options).map_err(|failure| failure.at(&path.0))
    }

    /// Checks a saved file and uses it in place, shared with any number of threads and processes.
    #[classmethod]
    #[pyo3(signature = (path, *, writable = false, **options))]
    fn map<'py>(
        class: &Bound<'py, PyType>,
        path: FilePath,
        writable: bool,
        options: Option<&Keywords>,
    ) -> Result<Object<'py>> {
        let mode = if writable { MapMode::Write } else { MapMode::Read };
        Source::Mapping(&path.0, mode).open(class, options).map_err(|failure| failure.at(&path.0))
    }

    /// Waits until a writable mapping is on disk. Does nothing for any other structure.
    fn flush(&self, py: Python) -> Result<()> {
        self.guarded.read(py, Pace::Long, |any| each!(any, |structure| structure.flush()?))
    }

    /// Lets go of the file or memory, once calls on other threads have ended. Later calls raise ValueError.
    fn close(&self, py: Python) {
        self.guarded.exclusive(py, |any| *any = Any::Closed)
    }

    /// Whether `close` was called.
    #[getter]
    fn closed(&self, py: Python) -> bool {
        self.guarded.read(py, Pace::Brief, |any| matches!(any, Any::Closed))
    }

    fn __enter__(this: Bound<Self>) -> Result<Bound<Self>> {
        if this.get().closed(this.py()) { Err(Failure::closed()) } else { Ok(this) }
    }

    #[pyo3(signature = (_kind, _error, _traceback, /))]
    fn __exit__(&self, py: Python, _kind: &Object, _error: &Object, _traceback: &Object) {
        self.close(py)
    }
}
