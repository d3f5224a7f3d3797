//! Parquet's filter, and how a value becomes the plain encoding of a physical type.

use bitsift::{Keys, Parquet};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::batch;
use crate::column::Column;
use crate::errors::Result;
use crate::ffi::{Buffer, Guarded, Pace, Single};
use crate::options::Size;
use crate::structure::Object;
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

    fn add_column(&self, py: Python, column: &Column, pace: Pace) -> Result<()> {
        let nothing = &mut vec![(); column.len()];
        self.guarded.exclusive(py, pace, |filter| {
            self.physical.with_encoded(column, nothing, |values, _| filter.set_many(values))
        })
    }

    fn test_column(&self, py: Python, column: &Column, pace: Pace, found: &mut [bool]) -> Result<()> {
        let floats = matches!(self.physical.1, Encoding::Float | Encoding::Double);
        let test = if floats { Parquet::test_many_floats } else { Parquet::test_many };
        self.guarded.read(py, pace, |filter| {
            self.physical.with_encoded(column, found, |values, found| test(filter, values, found))
        })
    }

    /// A single value is never skipped as a null.
    fn column<'a>(&self, value: &'a Single) -> Result<Column<'a>> {
        match (value.value(), self.physical.1) {
            (Value::Float(float), Encoding::Int32 | Encoding::Int64) if float.is_nan() => {
                self.physical.refuse("integers")
            }
            (value, _) => Ok(Column::new(1, move |_| value)),
        }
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
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        PyBytes::new_with(py, self.guarded.read(py, Pace::Brief, Parquet::size), |bytes| {
            Ok(self.guarded.read(py, Pace::Long, |filter| -> Result<()> { Ok(filter.to_bytes(bytes)?) })?)
        })
    }

    /// The Parquet type that values are encoded as.
    #[getter]
    fn physical_type(&self) -> &'static str {
        self.physical.0
    }

    /// Adds a value.
    #[pyo3(signature = (value, /))]
    fn add(&self, py: Python, value: Single) -> Result<()> {
        self.add_column(py, &self.column(&value)?, Pace::Brief)
    }

    fn __contains__(&self, py: Python, value: Single) -> Result<bool> {
        let mut found = [false];
        self.test_column(py, &self.column(&value)?, Pace::Brief, &mut found).map(|()| found[0])
    }

    /// Adds each item of an iterable, array or column. Skips nulls.
    #[pyo3(signature = (values, /))]
    fn update(&self, py: Python, values: &Object) -> Result<()> {
        batch::feed(values, |column, pace| self.add_column(py, column, pace))
    }

    /// `in` for each item: a NumPy array for an array or column, or else a list. A null is absent.
    #[pyo3(signature = (values, /))]
    fn contains_many<'py>(&self, py: Python, values: &Object<'py>) -> Result<Object<'py>> {
        batch::ask(values, |column, pace, found| self.test_column(py, column, pace, found))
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
