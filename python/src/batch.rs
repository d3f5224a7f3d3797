//! From any iterable to columns, and from their answers to a list or an array.

use bytemuck::NoUninit;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

use crate::call_python;
use crate::column::{Bits, Cells, Column, Number, Visit};
use crate::errors::{Result, filled};
use crate::ffi::{Access, Buffer, Grant, Guarded, Objects, Pace, arrow, lend_plain};
use crate::value::Value;

/// Objects are taken this many at a time, so that they are still in the cache when they are hashed. A column
/// no longer than this is done before another thread could make use of the GIL.
const PIECE: usize = 512;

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
pub fn feed<T: Send>(
    guarded: &Guarded<T>,
    keys: &Bound<PyAny>,
    mut work: impl FnMut(Grant<T>, &Column) -> Result<()> + Send,
) -> Result<()> {
    Job { guarded, access: Access::Write, work: &mut work }.run(keys).map(drop)
}

/// As [`feed`], with an answer for each key: in an array if they came in one, or else in a list.
pub fn ask<'py, T: Send, A: Answer>(
    guarded: &Guarded<T>,
    access: Access,
    keys: &Bound<'py, PyAny>,
    work: impl Fn(Grant<T>, &Column, &mut [A]) -> Result<()> + Sync,
) -> Result<Bound<'py, PyAny>> {
    let mut answers = Vec::new();
    let work = &mut |structure: Grant<T>, column: &Column| {
        let first = answers.len();
        answers.try_reserve(column.len()).map_err(bitsift::Error::from)?;
        answers.resize(first + column.len(), A::default());
        work(structure, column, &mut answers[first..])
    };
    let is_array = Job { guarded, access, work }.run(keys)?;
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

struct Job<'a, T> {
    guarded: &'a Guarded<T>,
    access: Access,
    work: &'a mut (dyn FnMut(Grant<T>, &Column) -> Result<()> + Send),
}

impl<T: Send> Job<'_, T> {
    /// Returns whether `keys` is an array or a column.
    fn run(mut self, keys: &Bound<PyAny>) -> Result<bool> {
        let py = keys.py();
        if let Ok(list) = keys.cast_exact::<PyList>() {
            return self.run_on_list(list).map(|()| false);
        }
        let (form, data, mask): (String, Bound<PyAny>, Option<Buffer>) =
            call_python!(py, "_inputs", "source", (keys,))?.extract()?;
        let visit = &mut |column: &Column| self.run_on_column(py, column);
        match &*form {
            "arrow array" => arrow::visit_array(&data, visit)?,
            "arrow stream" => arrow::visit_stream(&data, visit)?,
            "buffer" => visit_buffer(py, &data.extract()?, mask.as_ref(), visit)?,
            _ => {
                let mut items = data.try_iter()?;
                while visit_piece(&mut items, visit)? == PIECE {
                    py.check_signals()?;
                }
            }
        }
        Ok(form != "iterable")
    }

    fn run_on_column(&mut self, py: Python, column: &Column) -> Result<()> {
        let pace = if column.len() <= PIECE { Pace::Brief } else { Pace::Long };
        self.guarded.run(py, self.access, pace, |structure| (self.work)(structure, column))
    }

    fn run_on_list(&mut self, list: &Bound<PyList>) -> Result<()> {
        for first in (0..).step_by(PIECE) {
            let lent = lend_plain(list, first..first + PIECE, self.guarded, |structure, values| {
                (self.work)(Grant::Sole(structure), &Column::of(values))
            });
            lent.unwrap_or_else(|| {
                let piece = list.get_slice(first, first + PIECE);
                visit_piece(piece.iter().map(Ok), &mut |column| self.run_on_column(list.py(), column))
                    .map(drop)
            })?;
            if first + PIECE >= list.len() {
                break;
            }
            list.py().check_signals()?;
        }
        Ok(())
    }
}

/// Visits the next items, and returns how many. Those before an error are still visited: an iterator cannot
/// give them again.
fn visit_piece<'py>(items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>, visit: Visit) -> Result<usize> {
    let mut objects = Objects::with_capacity(PIECE);
    let taken = items.take(PIECE).try_for_each(|item| objects.push(item?));
    let values = objects.values();
    let is_valid = |index: usize| !matches!(values[index], Value::Null);
    let validity = (!(0..values.len()).all(is_valid)).then(|| Bits::from_fn(values.len(), is_valid));
    visit(&Column::of(values).with_validity(validity.transpose()?))?;
    Ok(taken.map(|()| values.len())?)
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
