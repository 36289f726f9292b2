//! The summary of a training run.

use std::path::Path;

use marquardt::{Estimate, Influence, Model, Score};
use serde_json::{Value, json};

use super::{figure, listed, printable, rounded};

pub struct Outcome<'a> {
    pub model: &'a Model,
    pub path: &'a Path,
    pub seconds: f64,
    pub estimate: Option<Estimate>,
    pub training: Score,
    pub test: Option<Score>,
    pub influence: Influence,
}

impl Outcome<'_> {
    pub fn text(&self) -> String {
        let mut facts = super::model::facts(self.model);
        facts.push(("Time", format!("{} s", rounded(self.seconds, 2))));
        let ranking: Vec<String> =
            self.influence.ranking.iter().map(|(name, share)| format!("{name} {share:.2}")).collect();
        let dependent = |set: &Vec<String>| {
            format!("\n{} depend exactly on each other, so only their joint influence counts", listed(set))
        };
        let influence =
            listed(&ranking) + &self.influence.dependent.iter().take(5).map(dependent).collect::<String>();
        facts.extend((ranking.len() > 1).then_some(("Influence", influence)));
        facts.push(("Training error", super::score::brief(&self.training)));
        facts.push(estimate(self.model, self.estimate.as_ref()));
        facts.extend(self.test.iter().map(|score| ("Test error", super::score::brief(score))));
        facts.push(("Saved", self.path.display().to_string()));
        super::facts(&facts)
    }

    pub fn json(&self) -> Value {
        let mut json = super::model::json(self.model);
        json["model"] = self.path.display().to_string().into();
        json["seconds"] = self.seconds.into();
        json["estimate"] = estimate_json(self.model, self.estimate.as_ref());
        json["influence"] = json!(self.influence);
        json["training"] = super::score::json(&self.training);
        json["test"] = self.test.as_ref().map(super::score::json).into();
        json
    }
}

pub fn estimate(model: &Model, estimate: Option<&Estimate>) -> (&'static str, String) {
    let targets = &model.schema().targets;
    let error = |error: &Option<f64>| match error {
        Some(share) if targets.quantities().is_empty() => format!("{:.2}% wrong", 100.0 * share),
        Some(rmse) => format!("RMSE {}", figure(*rmse)),
        None => "unknown".to_owned(),
    };
    let lines = |estimate: &Estimate| {
        let figures = targets.names().into_iter().zip(&estimate.errors).zip(&estimate.linear);
        let line = |((name, own), linear)| {
            format!("{}: {} (a linear model: {})\n", printable(name), error(own), error(linear))
        };
        figures.map(line).collect::<String>() + &estimate.to_string()
    };
    (
        "Error on new data",
        estimate.map_or("unknown, since no rows were held out; --folds 5 measures it".to_owned(), lines),
    )
}

pub fn estimate_json(model: &Model, estimate: Option<&Estimate>) -> Value {
    let (Some(estimate), targets) = (estimate, &model.schema().targets) else { return Value::Null };
    let figures = |errors: &[Option<f64>]| match targets.quantities() {
        [] => json!({"accuracy": errors.first().copied().flatten().map(|wrong| 1.0 - wrong)}),
        _ => json!({"rmse": Value::from_iter(targets.names().into_iter().zip(errors.iter().copied()))}),
    };
    let mut json = figures(&estimate.errors);
    json["linear"] = figures(&estimate.linear);
    json["rows"] = estimate.rows.into();
    json["holdout"] = json!(estimate.holdout);
    json["method"] = estimate.to_string().into();
    json
}
