//! Taking an array from Python through Arrow's C data interface, with no copy.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{Array, ArrayRef, make_array};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The array of an object that has `__arrow_c_array__`.
#[allow(unsafe_code)]
pub fn import(object: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    let capsules: [Bound<'_, PyCapsule>; 2] =
        object.call_method0("__arrow_c_array__")?.extract()?;
    let schema = capsules[0].pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = capsules[1].pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: by Arrow's PyCapsule interface, capsules of these names hold an array and its schema.
    // Both outlive this call, and `from_raw` leaves a released array for its capsule to drop.
    let data = unsafe { from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema.as_ref()) };
    Ok(make_array(data.map_err(|error| PyTypeError::new_err(error.to_string()))?))
}

/// An array as the type that the package has cast it to.
pub fn downcast<A: Array + Clone + 'static>(array: &ArrayRef) -> PyResult<A> {
    let unexpected = || PyTypeError::new_err(format!("unexpected array of {}", array.data_type()));
    array.as_any().downcast_ref().cloned().ok_or_else(unexpected)
}
