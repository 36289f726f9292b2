//! The library's errors as Python's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use marquardt::Error;
use pyo3::exceptions::{PyFileExistsError, PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// The flags that the library's advice names, as Python has them.
const PARAMETERS: [(&str, &str); 9] = [
    ("give it to --missing", "list it in missing"),
    ("give --missing ", "give missing="),
    ("give --allow-codes", "give allow_codes=True"),
    ("with --categorical", "in categorical"),
    (" out with --ignore", " out"),
    (", --ignore it", ", leave it out"),
    ("--unknown missing", "unknown=\"missing\""),
    ("give --task classify", "use MLPClassifier"),
    ("--folds 5", "folds=5"),
];

pub fn in_python_terms(text: impl ToString) -> String {
    PARAMETERS.iter().fold(text.to_string(), |text, (flag, parameter)| text.replace(flag, parameter))
}

pub fn exception(error: Error) -> PyErr {
    let message = in_python_terms(&error);
    match error {
        Error::Io { cause, .. } => std::io::Error::new(cause.kind(), message).into(),
        Error::Kept { .. } => PyFileExistsError::new_err(message),
        Error::Memory { .. } => PyMemoryError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Runs `job`. A panic would be our bug; it becomes an ordinary exception, which `except Exception` catches.
pub fn guarded<R>(job: impl FnOnce() -> marquardt::Result<R>) -> PyResult<R> {
    let bug =
        |_| PyRuntimeError::new_err("internal error in Marquardt; please report it with the message above");
    catch_unwind(AssertUnwindSafe(job)).map_err(bug)?.map_err(exception)
}

/// [`guarded`], without holding the GIL.
pub fn detached<R: Send>(py: Python, job: impl FnOnce() -> marquardt::Result<R> + Send) -> PyResult<R> {
    py.detach(|| guarded(job))
}

/// Reads settings from JSON, naming the one that is wrong.
pub fn settings<T: serde::de::DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let (name, message) = (error.path().to_string(), error.inner().to_string());
        let problem = message.rsplit_once(" at line ").map_or(&message[..], |(problem, _)| problem);
        let named = format!("{name}: ");
        PyValueError::new_err(named.clone() + problem.strip_prefix(&named).unwrap_or(problem))
    })
}
