//! The summary of a training run, built up as text and as JSON together.

use std::path::PathBuf;
use std::time::Instant;

use marquardt::front_end::describe;
use marquardt::model::{Estimate, PermutationImportance, SeriesErrors};
use marquardt::{Model, Score};
use serde_json::{Value, json};

use super::{listed, rounded};
use crate::output;
use crate::wording::in_flags;

pub struct Summary {
    facts: Vec<(&'static str, String)>,
    json: Value,
    /// Where the model was saved.
    pub path: PathBuf,
}

impl Summary {
    pub fn new(model: &Model, started: Instant) -> Self {
        let mut summary = Self {
            facts: describe::facts(model, in_flags),
            json: super::model::json(model),
            path: PathBuf::new(),
        };
        let seconds = started.elapsed().as_secs_f64();
        summary.add("seconds", seconds.into(), Some(("Time", format!("{} s", rounded(seconds, 2)))));
        summary
    }

    fn add(&mut self, key: &str, json: Value, fact: Option<(&'static str, String)>) {
        self.json[key] = json;
        self.facts.extend(fact);
    }

    pub fn add_influence(&mut self, influence: &PermutationImportance) {
        let ranking: Vec<String> =
            influence.ranking.iter().map(|(name, share)| format!("{name} {share:.2}")).collect();
        let lines: Vec<String> =
            [listed(&ranking)].into_iter().chain(describe::dependences(influence)).collect();
        let fact = if ranking.len() > 1 { Some(("Influence", lines.join("\n"))) } else { None };
        self.add("influence", json!(influence), fact);
    }

    pub fn add_score(&mut self, key: &str, label: &'static str, score: Option<&Score>) {
        self.add(
            key,
            score.map(super::score::json).into(),
            score.map(|score| (label, super::score::brief(score))),
        );
    }

    pub fn add_estimate(&mut self, model: &Model, estimate: Option<&Estimate>) {
        self.add(
            "estimate",
            super::model::estimate_json(model, estimate),
            Some(describe::estimate(model, estimate, in_flags)),
        );
    }

    pub fn add_series(&mut self, key: &str, label: &'static str, model: &Model, errors: &[SeriesErrors]) {
        self.add(
            key,
            super::series::json(model, errors),
            Some((label, describe::series_errors(model, errors))),
        );
    }

    pub fn print(mut self, as_json: bool) -> anyhow::Result<()> {
        let path = self.path.display().to_string();
        self.add("model", path.clone().into(), Some(("Saved", path)));
        if as_json { output::print_json(&self.json) } else { output::print(super::facts(&self.facts)) }
    }
}
