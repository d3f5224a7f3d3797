//! Memory that comes through the buffer protocol.

use std::slice;

use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

use crate::column::Cells;

/// A one-dimensional buffer. Its owner cannot free or resize it meanwhile, and is trusted not to write to it.
pub struct Buffer(PyUntypedBuffer);

impl FromPyObject<'_, '_> for Buffer {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        // A memoryview fills in the strides that some exporters leave out.
        let buffer = PyUntypedBuffer::get(PyMemoryView::from(&object)?.as_any())?;
        if buffer.dimensions() != 1 || buffer.suboffsets().is_some() {
            return Err(PyTypeError::new_err("an array must have one dimension"));
        }
        Ok(Self(buffer))
    }
}

impl Buffer {
    /// The type of an item, as the `struct` module writes it.
    pub fn format(&self) -> &[u8] {
        self.0.format().to_bytes()
    }

    pub fn cells(&self) -> Cells<'_> {
        let (count, width, stride) = (self.0.shape()[0], self.0.item_size(), self.0.strides()[0]);
        if count == 0 || width == 0 {
            return Cells::packed(&[], width, count);
        }
        let reach = (count - 1) * stride.unsigned_abs();
        let first = if stride < 0 { reach } else { 0 };
        // SAFETY: this runs from the lowest item to the end of the highest, all in the exporter's one block.
        let bytes = unsafe { slice::from_raw_parts(self.0.buf_ptr().cast::<u8>().sub(first), reach + width) };
        Cells { bytes, first, stride, width, count }
    }

    pub fn bytes(&self) -> PyResult<&[u8]> {
        self.cells().contiguous().ok_or_else(|| PyTypeError::new_err("the bytes must be contiguous"))
    }
}
