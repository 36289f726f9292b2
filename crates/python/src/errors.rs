//! The library's errors as Python's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use marquardt::{Error, Remedy};
use pyo3::exceptions::{PyFileExistsError, PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn in_parameters(remedy: &Remedy) -> String {
    match remedy {
        Remedy::DeclareMissing(code) if code.parse::<f64>().is_ok_and(f64::is_finite) => {
            format!("give missing={code}")
        }
        Remedy::DeclareMissing(code) => format!("give missing={code:?}"),
        Remedy::AllowCodes => "give allow_codes=True".into(),
        Remedy::DeclareCategorical => "name it in categorical".into(),
        Remedy::LeaveOut => "leave it out".into(),
        Remedy::Classify => "use MLPClassifier".into(),
        Remedy::UnknownAsMissing => "give unknown=\"missing\"".into(),
        Remedy::GiveDecimalMark => "convert the column to numbers".into(),
        Remedy::GiveEncoding => "read it with a library that takes an encoding".into(),
        Remedy::CrossValidate => "give folds=5".into(),
        Remedy::RawInputs => "give raw_inputs=True".into(),
        Remedy::LimitWeights => "give max_weights".into(),
    }
}

pub fn exception(error: Error) -> PyErr {
    let message = error.worded(in_parameters);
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
        let name = error.path().to_string();
        let message = error.inner().to_string();
        let problem = message.rsplit_once(" at line ").map_or(&message[..], |(problem, _)| problem);
        let named = format!("{name}: ");
        PyValueError::new_err(named.clone() + problem.strip_prefix(&named).unwrap_or(problem))
    })
}
