//! From any iterable to columns, and from their answers to a list or an array.

use bytemuck::NoUninit;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

use crate::call_python;
use crate::column::{Bits, Cells, Column, Number};
use crate::errors::{Result, filled};
use crate::ffi::{Buffer, Objects, Pace, arrow};
use crate::value::Value;

/// Objects are taken this many at a time, so that they are still in the cache when they are hashed. A column
/// no longer than this is done before another thread could make use of the GIL.
const PIECE: usize = 512;

type Visit<'a> = &'a mut dyn FnMut(&Column) -> Result<()>;

pub trait Answer: NoUninit + Default + Send + for<'py> IntoPyObject<'py> {
    /// Its code in both NumPy and the `struct` module.
    const FORMAT: &str;
}

impl Answer for bool {
    const FORMAT: &str = "?";
}

impl Answer for u8 {
    const FORMAT: &str = "B";
}

impl Answer for u64 {
    const FORMAT: &str = "L";
}

/// Runs `work` on all of `keys`, a column at a time.
pub fn feed(keys: &Bound<PyAny>, mut work: impl FnMut(&Column, Pace) -> Result<()>) -> Result<()> {
    visit_any(keys, &mut |column| work(column, pace(column))).map(drop)
}

/// As [`feed`], with an answer for each key: in an array if they came in one, or else in a list.
pub fn ask<'py, A: Answer>(
    keys: &Bound<'py, PyAny>,
    work: impl Fn(&Column, Pace, &mut [A]) -> Result<()>,
) -> Result<Bound<'py, PyAny>> {
    let mut answers = Vec::new();
    let is_array = visit_any(keys, &mut |column| {
        let first = answers.len();
        answers.try_reserve(column.len()).map_err(bitsift::Error::from)?;
        answers.resize(first + column.len(), A::default());
        work(column, pace(column), &mut answers[first..])
    })?;
    Ok(if is_array { to_array(keys.py(), &answers)? } else { PyList::new(keys.py(), answers)?.into_any() })
}

pub fn to_array<'py, A: Answer>(py: Python<'py>, items: &[A]) -> PyResult<Bound<'py, PyAny>> {
    let bytes: &[u8] = bytemuck::cast_slice(items);
    let copy = PyByteArray::new_with(py, bytes.len(), |copy| {
        copy.copy_from_slice(bytes);
        Ok(())
    })?;
    call_python!(py, "_inputs", "to_array", (copy, A::FORMAT))
}

fn pace(column: &Column) -> Pace {
    if column.len() <= PIECE { Pace::Brief } else { Pace::Long }
}

/// Returns whether `keys` is an array or a column.
fn visit_any(keys: &Bound<PyAny>, visit: Visit) -> Result<bool> {
    let py = keys.py();
    if let Ok(list) = keys.cast_exact::<PyList>() {
        return visit_objects(py, visit, |objects, first| objects.extend(list, first, PIECE)).map(|()| false);
    }
    let (form, data, mask): (String, Bound<PyAny>, Option<Buffer>) =
        call_python!(py, "_inputs", "source", (keys,))?.extract()?;
    match &*form {
        "arrow array" => arrow::visit_array(&data, visit)?,
        "arrow stream" => arrow::visit_stream(&data, visit)?,
        "buffer" => visit_buffer(py, &data.extract()?, mask.as_ref(), visit)?,
        _ => {
            let mut items = data.try_iter()?;
            visit_objects(py, visit, |objects, _| {
                items.by_ref().take(PIECE).try_for_each(|item| objects.push(item?))
            })?;
        }
    }
    Ok(form != "iterable")
}

/// `take` pushes a piece, given how many came before. What it took before an error is still visited: an
/// iterator cannot give it again.
fn visit_objects<'py>(
    py: Python<'py>,
    visit: Visit,
    mut take: impl FnMut(&mut Objects<'py>, usize) -> PyResult<()>,
) -> Result<()> {
    let mut objects = Objects::default();
    for first in (0..).step_by(PIECE) {
        objects.clear();
        let taken = take(&mut objects, first);
        let values = objects.values();
        let is_valid = |index: usize| !matches!(values[index], Value::Null);
        let validity = objects.has_nulls().then(|| Bits::from_fn(values.len(), is_valid)).transpose()?;
        visit(&Column::new(values.len(), |index| values[index]).with_validity(validity))?;
        taken?;
        if values.len() < PIECE {
            break;
        }
        py.check_signals()?;
    }
    Ok(())
}

fn visit_buffer(py: Python, buffer: &Buffer, mask: Option<&Buffer>, visit: Visit) -> Result<()> {
    let (cells, format) = (buffer.cells(), buffer.format());
    let big_endian = matches!(format, [b'>' | b'!', ..]);
    let validity = mask.map(Buffer::bytes).transpose()?.map(|bytes| Bits { bytes: bytes.into(), first: 0 });
    let (offsets, text);
    let column = match format {
        [b'T', ..] | [.., b'Z', _] => None,
        [.., b'b' | b'h' | b'i' | b'l' | b'q' | b'n'] => {
            Some(Column::numbers(cells, Number::Signed, big_endian)?)
        }
        [.., b'B' | b'H' | b'I' | b'L' | b'Q' | b'N' | b'?'] => {
            Some(Column::numbers(cells, Number::Unsigned, big_endian)?)
        }
        [.., b'e' | b'f' | b'd'] => Some(Column::numbers(cells, Number::Float, big_endian)?),
        [.., b's'] => Some(Column::new(cells.count, move |index| {
            Value::Bytes(unpadded::<1>(cells.get(index)).as_flattened())
        })),
        [.., b'w'] => {
            (offsets, text) = py.detach(|| to_utf8(cells, big_endian))?;
            Some(Column::strings(&offsets, text.as_bytes(), |offset| offset))
        }
        _ => None,
    };
    let refusal = || PyTypeError::new_err(format!("items of format '{}' have no key", format.escape_ascii()));
    visit(&column.ok_or_else(refusal)?.with_validity(validity))
}

/// The characters of a NumPy string, which is padded with zeros.
#[inline(always)]
fn unpadded<const WIDTH: usize>(cell: &[u8]) -> &[[u8; WIDTH]] {
    let characters = cell.as_chunks().0;
    &characters
        [..characters.iter().rposition(|&character| character != [0; WIDTH]).map_or(0, |last| last + 1)]
}

/// NumPy's UTF-32 strings as offsets and UTF-8, which is what is hashed.
fn to_utf8(cells: Cells, big_endian: bool) -> Result<(Vec<usize>, String)> {
    let (mut offsets, mut text) = (filled(cells.count + 1)?, String::new());
    for index in 0..cells.count {
        text.try_reserve(cells.width).map_err(bitsift::Error::from)?;
        for &unit in unpadded(cells.get(index)) {
            let code = if big_endian { u32::from_be_bytes(unit) } else { u32::from_le_bytes(unit) };
            let refusal =
                || PyValueError::new_err(format!("string {index} has no UTF-8: it holds U+{code:04X}"));
            text.push(char::from_u32(code).ok_or_else(refusal)?);
        }
        offsets[index + 1] = text.len();
    }
    Ok((offsets, text))
}
