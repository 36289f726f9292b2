//! A series model's errors.

use marquardt::Model;
use marquardt::model::SeriesErrors;
use serde_json::{Value, json};

/// Each figure is keyed by the target's name.
pub fn json(model: &Model, errors: &[SeriesErrors]) -> Value {
    let by_target = |of: fn(&SeriesErrors) -> Value| {
        Value::from_iter(model.schema().targets.names().into_iter().zip(errors.iter().map(of)))
    };
    json!({
        "one_step": by_target(|errors| errors.one_step.into()),
        "free_run": by_target(|errors| errors.free_run.into()),
        "naive_one_step": by_target(|errors| errors.naive_one_step.into()),
        "naive_free_run": by_target(|errors| errors.naive_free_run.into()),
        "one_step_skill": by_target(|errors| errors.skill()[0].into()),
        "free_run_skill": by_target(|errors| errors.skill()[1].into()),
    })
}
