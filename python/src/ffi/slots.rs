//! `add` and `in` as bare CPython functions, since PyO3's entry costs as much as the filter does. They handle
//! what is common, and leave the rest to the methods of [`Structure`].

use std::ffi::c_int;
use std::ptr;

use pyo3::ffi::{self, PyMethodDef, PyMethodDefPointer, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::objects::read_plain;
use super::{Grant, Guarded, Single};
use crate::any::Any;
use crate::classes::Structure;
use crate::errors::Result;
use crate::value::Value;

/// Runs `work` if the key is plain.
///
/// # Safety
/// The caller holds the GIL, `this` is a [`Structure`], and both objects are alive.
#[inline(always)]
unsafe fn quickly<R>(
    this: *mut PyObject,
    key: *mut PyObject,
    work: impl FnOnce(&Guarded<Any>, Python, Value) -> Option<R>,
) -> Option<R> {
    // SAFETY: as the caller promises.
    unsafe {
        let this = Borrowed::from_ptr(Python::assume_attached(), this).cast_unchecked::<Structure>();
        work(&this.get().guarded, this.py(), read_plain(key)?)
    }
}

/// Runs `work` as PyO3 would. `None` means that an exception is set.
///
/// # Safety
/// As for [`quickly`].
#[cold]
#[inline(never)]
unsafe fn slowly<R>(
    this: *mut PyObject,
    key: *mut PyObject,
    work: fn(&Structure, Python, Single) -> Result<R>,
) -> Option<R> {
    Python::attach(|py| {
        // SAFETY: as the caller promises.
        let (this, key) = unsafe {
            (Borrowed::from_ptr(py, this).cast_unchecked::<Structure>(), Borrowed::from_ptr(py, key))
        };
        key.extract().and_then(|key| Ok(work(this.get(), py, key)?)).map_err(|error| error.restore(py)).ok()
    })
}

#[inline(always)]
fn add_plain(guarded: &Guarded<Any>, py: Python, value: Value) -> Option<()> {
    let deferred = guarded.defer(
        py,
        #[inline(always)]
        move |any| any.prepare(value),
        Any::add_prepared,
    );
    deferred.or_else(|| guarded.if_idle(py, move |any| Grant::Sole(any).add(value).ok()))
}

#[inline(always)]
fn contains_plain(guarded: &Guarded<Any>, py: Python, value: Value) -> Option<bool> {
    guarded.if_idle(
        py,
        #[inline(always)]
        move |any| any.contains(value).ok(),
    )
}

unsafe extern "C" fn add(this: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method under the GIL, and only on an instance of its class.
    unsafe {
        let added = quickly(this, key, add_plain).or_else(|| slowly(this, key, Structure::add));
        added.map_or(ptr::null_mut(), |()| ffi::Py_NewRef(ffi::Py_None()))
    }
}

unsafe extern "C" fn contains(this: *mut PyObject, key: *mut PyObject) -> c_int {
    // SAFETY: as in `add`.
    let found =
        unsafe { quickly(this, key, contains_plain).or_else(|| slowly(this, key, Structure::__contains__)) };
    found.map_or(-1, c_int::from)
}

static mut ADD: PyMethodDef = PyMethodDef {
    ml_name: c"add".as_ptr(),
    ml_meth: PyMethodDefPointer { PyCFunction: add },
    ml_flags: ffi::METH_O,
    ml_doc: c"add($self, key, /)\n--\n\nAdds a key or index.".as_ptr(),
};

/// Gives both functions to the subclasses of [`Structure`].
pub fn speed_up(py: Python) -> PyResult<()> {
    let base = py.get_type::<Structure>();
    // The stable ABI cannot change a class's slot, but a class can inherit one from a new base.
    let mut slots =
        [ffi::PyType_Slot { slot: ffi::Py_sq_contains, pfunc: contains as *mut _ }, Default::default()];
    let mut spec = ffi::PyType_Spec {
        name: c"bitsift._Quick".as_ptr(),
        flags: (ffi::Py_TPFLAGS_DEFAULT | ffi::Py_TPFLAGS_BASETYPE) as _,
        slots: slots.as_mut_ptr(),
        basicsize: 0,
        itemsize: 0,
    };
    // SAFETY: the slots end with an empty one, and the new class's instances are all structures.
    let quick =
        unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpecWithBases(&mut spec, base.as_ptr()))? };
    for class in subclasses(&base)?.iter().filter(|class| !class.is(&quick)) {
        class.setattr("__bases__", (&quick,))?;
        // CPython specialises no call of an inherited method, so each class gets its own.
        for class in subclasses(class)?.iter().chain([class]) {
            // SAFETY: `ADD` lives for ever, is never written, and suits any structure.
            let add = unsafe {
                Bound::from_owned_ptr_or_err(py, ffi::PyDescr_NewMethod(class.as_type_ptr(), &raw mut ADD))?
            };
            class.setattr("add", add)?;
        }
    }
    Ok(())
}

fn subclasses<'py>(class: &Bound<'py, PyType>) -> PyResult<Vec<Bound<'py, PyType>>> {
    class.call_method0("__subclasses__")?.extract()
}
