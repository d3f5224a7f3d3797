//! From any iterable to columns, and from their answers to a list or an array.

use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::buffers::visit_buffer;
use crate::call_python;
use crate::column::{Bits, Column, Visit};
use crate::errors::Result;
use crate::ffi::{Access, Buffer, Grant, Guarded, Objects, Pace, arrow, lend_plain};
use crate::output::{Answer, to_array};
use crate::value::Value;

/// Objects are taken this many at a time, so that they are still in the cache when they are hashed. A column
/// no longer than this is done before another thread could make use of the GIL.
const PIECE: usize = 512;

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
