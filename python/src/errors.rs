//! Which exception each cause raises.

use std::path::Path;

use bitsift::Cause;
use pyo3::exceptions::{
    PyIndexError, PyKeyError, PyMemoryError, PyOSError, PySystemError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

pyo3::import_exception!(bitsift._types, FormatError);
pyo3::import_exception!(bitsift._types, SaturatedError);
pyo3::import_exception!(io, UnsupportedOperation);

const EBUSY: i32 = 16;

pub type Result<T> = std::result::Result<T, Failure>;

/// An error from either side, so that `?` takes both. The box keeps results small enough for registers.
pub enum Failure {
    Core(bitsift::Error),
    Python(Box<PyErr>),
}

impl Failure {
    pub fn closed() -> Self {
        PyValueError::new_err("the structure is closed").into()
    }

    pub fn abstract_class() -> Self {
        PyTypeError::new_err("call this on the class of the saved structure").into()
    }

    /// Names the file in an `OSError`.
    pub fn at(self, path: &Path) -> Self {
        let (errno, message) = match &self {
            Self::Core(error) if error.cause() == Cause::Busy => (EBUSY, error.to_string()),
            Self::Core(error) if error.cause() == Cause::Io => {
                (error.errno().unwrap_or_default(), error.to_string())
            }
            _ => return self,
        };
        let message = message.trim_end_matches(&format!(" (os error {errno})")).to_owned();
        PyOSError::new_err((errno, message, path.as_os_str().to_owned())).into()
    }
}

impl From<bitsift::Error> for Failure {
    fn from(error: bitsift::Error) -> Self {
        Self::Core(error)
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::Core(cause.into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error.into())
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        use Cause::*;
        let error = match failure {
            Failure::Core(error) => error,
            Failure::Python(error) => return *error,
        };
        let message = error.to_string();
        match error.cause() {
            Io => PyOSError::new_err((error.errno(), message)),
            NoMemory => PyMemoryError::new_err(message),
            OutOfRange => PyIndexError::new_err(message),
            Absent => PyKeyError::new_err(message),
            ReadOnly => UnsupportedOperation::new_err(message),
            Saturated => SaturatedError::new_err(message),
            NotBitsift | Truncated | Corrupt | WrongStructure | NewerVersion | FileMismatch
            | NeedsRecovery | NotParquet => FormatError::new_err(message),
            Internal => PySystemError::new_err(message),
            _ => PyValueError::new_err(message),
        }
    }
}

/// `count` defaults, or a `MemoryError` rather than an abort.
pub fn filled<T: Clone + Default>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(bitsift::Error::from)?;
    items.resize(count, T::default());
    Ok(items)
}
