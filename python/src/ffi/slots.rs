//! `add` as a bare CPython method. It handles what is common, and leaves the rest to [`Structure::add`].

use std::ptr;

use pyo3::PyClass;
use pyo3::ffi::{self, PyMethodDef, PyMethodDefPointer, PyObject};
use pyo3::prelude::*;

use super::objects::read_plain;
use crate::any::Any;
use crate::structure::Structure;
use crate::value::Value;

/// Runs `work` if the key is plain and the structure idle.
///
/// # Safety
/// The caller holds the GIL, `this` is a [`Structure`], and both objects are alive.
#[inline(always)]
unsafe fn quickly<R>(
    this: *mut PyObject,
    key: *mut PyObject,
    work: impl FnOnce(&mut Any, Value) -> Option<R> + Send,
) -> Option<R> {
    // SAFETY: as the caller promises.
    let (this, value) = unsafe {
        (Borrowed::from_ptr(Python::assume_attached(), this).cast_unchecked::<Structure>(), read_plain(key)?)
    };
    this.get().guarded.if_idle(
        this.py(),
        #[inline(always)]
        |any| work(any, value),
    )
}

/// Runs `work` as PyO3 would. `None` means that an exception is set.
///
/// # Safety
/// As for [`quickly`].
#[cold]
unsafe fn slowly<R>(
    this: *mut PyObject,
    key: *mut PyObject,
    work: fn(&Structure, Python, super::Single) -> crate::errors::Result<R>,
) -> Option<R> {
    Python::attach(|py| {
        // SAFETY: as the caller promises.
        let (this, key) = unsafe {
            (Borrowed::from_ptr(py, this).cast_unchecked::<Structure>(), Borrowed::from_ptr(py, key))
        };
        key.extract().and_then(|key| Ok(work(this.get(), py, key)?)).map_err(|error| error.restore(py)).ok()
    })
}

unsafe extern "C" fn add(this: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method under the GIL, and only on an instance of its class.
    unsafe {
        quickly(
            this,
            key,
            #[inline(always)]
            |any, value| super::Writer::Sole(any).add(value).ok(),
        )
        .or_else(|| slowly(this, key, Structure::add))
        .map_or(ptr::null_mut(), |()| ffi::Py_NewRef(ffi::Py_None()))
    }
}

static mut ADD: PyMethodDef = PyMethodDef {
    ml_name: c"add".as_ptr(),
    ml_meth: PyMethodDefPointer { PyCFunction: add },
    ml_flags: ffi::METH_O,
    ml_doc: c"add($self, key, /)\n--\n\nAdds a key or index.".as_ptr(),
};

/// Adds a subclass of [`Structure`] with an `add` of its own: CPython specialises no call of an inherited one.
pub fn add_structure<T: PyClass>(module: &Bound<PyModule>) -> PyResult<()> {
    let class = module.py().get_type::<T>();
    assert!(class.is_subclass_of::<Structure>()?);
    // SAFETY: `ADD` lives for ever, is never written, and suits this class.
    let add = unsafe {
        Bound::from_owned_ptr_or_err(module.py(), ffi::PyDescr_NewMethod(class.as_type_ptr(), &raw mut ADD))?
    };
    class.setattr("add", add)?;
    module.add_class::<T>()
}
