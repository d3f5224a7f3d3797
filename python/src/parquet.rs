//! Parquet's filter, and how a value becomes the plain encoding of a physical type.

use bitsift::{Keys, Parquet};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::batch;
use crate::classes::Object;
use crate::column::Column;
use crate::errors::Result;
use crate::ffi::{Access, Buffer, Guarded, Pace, Single};
use crate::options::Size;
use crate::output::to_bytes;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Int32,
    Int64,
    Float,
    Double,
    Bytes,
}

/// A physical type's name, as pyarrow and DuckDB report it. BOOLEAN has no filter.
#[derive(Clone, Copy, PartialEq)]
struct Physical(&'static str, Encoding);

const TYPES: [Physical; 7] = [
    Physical("INT32", Encoding::Int32),
    Physical("INT64", Encoding::Int64),
    Physical("FLOAT", Encoding::Float),
    Physical("DOUBLE", Encoding::Double),
    Physical("BYTE_ARRAY", Encoding::Bytes),
    Physical("FIXED_LEN_BYTE_ARRAY", Encoding::Bytes),
    Physical("INT96", Encoding::Bytes),
];

impl FromPyObject<'_, '_> for Physical {
    type Error = PyErr;

    fn extract(name: Borrowed<PyAny>) -> PyResult<Self> {
        let name: &str = name.extract()?;
        let refusal = || {
            PyValueError::new_err(format!(
                "physical_type must be one of {}",
                TYPES.map(|known| known.0).join(", ")
            ))
        };
        TYPES.into_iter().find(|known| known.0 == name).ok_or_else(refusal)
    }
}

impl Physical {
    fn refuse<T>(self, what: &str) -> Result<T> {
        Err(PyTypeError::new_err(format!("a filter of {} takes {what}", self.0)).into())
    }

    /// Signed or unsigned, as the logical type may be either. NaN is how pandas writes a null among integers.
    fn integer<const BYTES: usize>(self, value: Value) -> Result<Option<[u8; BYTES]>> {
        let integer = match value {
            Value::Signed(integer) => integer.into(),
            Value::Unsigned(integer) => integer.into(),
            Value::Float(float) if float.is_nan() => return Ok(None),
            Value::Float(float) if float.fract() == 0.0 => float as i128,
            _ => return self.refuse("integers"),
        };
        if !(-1 << (8 * BYTES - 1)..1 << (8 * BYTES)).contains(&integer) {
            return Err(PyOverflowError::new_err(format!("{integer} does not fit {}", self.0)).into());
        }
        Ok(integer.to_le_bytes().first_chunk().copied())
    }

    fn float(self, value: Value) -> Result<f64> {
        match value {
            Value::Signed(integer) => Ok(integer as f64),
            Value::Unsigned(integer) => Ok(integer as f64),
            Value::Float(float) => Ok(float),
            _ => self.refuse("numbers"),
        }
    }

    fn bytes(self, value: Value<'_>) -> Result<&[u8]> {
        match value {
            Value::Bytes(bytes) if self.0 != "INT96" || bytes.len() == 12 => Ok(bytes),
            _ => self.refuse(if self.0 == "INT96" { "12 bytes" } else { "str or bytes" }),
        }
    }

    /// One value, with no allocation. It is never skipped as a null.
    fn with_one<R>(self, value: Value, work: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let done = match self.1 {
            Encoding::Int32 => self.integer::<4>(value)?.map(|bytes| work(&bytes)),
            Encoding::Int64 => self.integer::<8>(value)?.map(|bytes| work(&bytes)),
            Encoding::Float => Some(work(&(self.float(value)? as f32).to_le_bytes())),
            Encoding::Double => Some(work(&self.float(value)?.to_le_bytes())),
            Encoding::Bytes => Some(work(self.bytes(value)?)),
        };
        done.map_or_else(|| self.refuse("integers"), Ok)
    }

    fn is_float(self) -> bool {
        matches!(self.1, Encoding::Float | Encoding::Double)
    }

    fn with_encoded<A: Copy + Default>(
        self,
        column: &Column,
        answers: &mut [A],
        work: impl Fn(&dyn Keys, &mut [A]) -> bitsift::Result<()>,
    ) -> Result<()> {
        macro_rules! run {
            ($encode:expr) => {
                column.with_converted(answers, $encode, |values, answers| work(&values, answers))
            };
        }
        match self.1 {
            Encoding::Int32 => run!(|value| self.integer::<4>(value)),
            Encoding::Int64 => run!(|value| self.integer::<8>(value)),
            Encoding::Float => run!(|value| Ok(Some((self.float(value)? as f32).to_le_bytes()))),
            Encoding::Double => run!(|value| Ok(Some(self.float(value)?.to_le_bytes()))),
            Encoding::Bytes => run!(|value| self.bytes(value).map(Some)),
        }
    }
}

/// The split-block Bloom filter of a Parquet column chunk, sized for `expected_keys` distinct values.
#[pyclass(frozen, module = "bitsift")]
pub struct ParquetFilter {
    guarded: Guarded<Parquet>,
    physical: Physical,
}

impl ParquetFilter {
    fn wrap(filter: Parquet, physical: Physical) -> Self {
        Self { guarded: Guarded::new(filter, false), physical }
    }
}

#[pymethods]
impl ParquetFilter {
    #[new]
    fn new(expected_keys: Size, fp_rate: f64, physical_type: Physical) -> Result<Self> {
        Ok(Self::wrap(Parquet::new(expected_keys.0, fp_rate)?, physical_type))
    }

    /// A filter of `size` bytes without its header, rounded up to a multiple of 32.
    #[staticmethod]
    fn with_bytes(size: Size, physical_type: Physical) -> Result<Self> {
        Ok(Self::wrap(Parquet::with_bytes(size.0 as usize)?, physical_type))
    }

    /// Copies the filter, header first, at the start of `data`. Any bytes after it are ignored.
    #[classmethod]
    fn from_bytes(class: &Bound<PyType>, data: Buffer, physical_type: Physical) -> Result<Self> {
        let bytes = data.bytes()?;
        Ok(Self::wrap(class.py().detach(|| Parquet::from_bytes(bytes))?, physical_type))
    }

    /// The header and the bits, as they stand in a Parquet file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        to_bytes(py, &self.guarded, |filter| Ok(filter.size()), |filter, bytes| Ok(filter.to_bytes(bytes)?))
    }

    /// The Parquet type that values are encoded as.
    #[getter]
    fn physical_type(&self) -> &'static str {
        self.physical.0
    }

    /// Adds a value.
    #[pyo3(signature = (value, /))]
    fn add(&self, py: Python, value: Single) -> Result<()> {
        let value = value.value();
        Ok(self
            .guarded
            .write(py, Pace::Brief, |filter| self.physical.with_one(value, |bytes| filter.set(bytes)))??)
    }

    fn __contains__(&self, py: Python, value: Single) -> Result<bool> {
        let (value, test) =
            (value.value(), if self.physical.is_float() { Parquet::test_float } else { Parquet::test });
        self.guarded
            .read(py, Pace::Brief, |filter| self.physical.with_one(value, |bytes| test(filter, bytes)))
    }

    /// Adds each item of an iterable, array or column. Skips nulls.
    #[pyo3(signature = (values, /))]
    fn update(&self, values: &Object) -> Result<()> {
        batch::feed(&self.guarded, values, |filter, column| {
            self.physical
                .with_encoded(column, &mut vec![(); column.len()], |values, _| filter.set_many(values))
        })
    }

    /// `in` for each item: a NumPy array for an array or column, or else a list. A null is absent.
    #[pyo3(signature = (values, /))]
    fn contains_many<'py>(&self, values: &Object<'py>) -> Result<Object<'py>> {
        let test = if self.physical.is_float() { Parquet::test_many_floats } else { Parquet::test_many };
        batch::ask(&self.guarded, Access::Read, values, |filter, column, found| {
            self.physical.with_encoded(column, found, |values, found| test(&filter, values, found))
        })
    }

    /// A copy.
    fn copy(&self, py: Python) -> Result<Self> {
        Ok(Self::wrap(Parquet::from_bytes(self.to_bytes(py)?.as_bytes())?, self.physical))
    }

    fn __eq__(&self, py: Python, other: &Self) -> PyResult<bool> {
        Ok(self.physical == other.physical && self.to_bytes(py)?.as_bytes() == other.to_bytes(py)?.as_bytes())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Object<'py>, (Bound<'py, PyBytes>, &'static str))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py)?, self.physical.0)))
    }

    fn __repr__(&self, py: Python) -> String {
        format!(
            "<ParquetFilter {} bytes={}>",
            self.physical.0,
            self.guarded.read(py, Pace::Brief, Parquet::size)
        )
    }
}
