//! A recipe as a table, with a line for each decision.

use std::fmt;

use super::{Candidates, Recipe, Refits, Selection, TrainingRecipe};
use crate::data::Scaling;
use crate::optimize::Solver;
use crate::train::Regularizer;

impl Recipe {
    fn lines(&self) -> Vec<(&'static str, String)> {
        let yes_or_no = |is_so: bool| if is_so { "yes" } else { "no" }.to_owned();
        let TrainingRecipe { regularization, solver, limits, .. } = &self.training;
        let decay = match regularization.regularizer {
            Regularizer::Fixed(alpha) => format!("fixed at {alpha}"),
            Regularizer::Evidence => "from the evidence, but fixed in most classifiers that race".to_owned(),
        };
        let refits = match self.holdout.refits {
            Refits::Never => "none".to_owned(),
            Refits::IfNeeded => "if needed".to_owned(),
            Refits::Asked(count) => count.to_string(),
        };
        let Scaling { transform_inputs, ramps, .. } = self.preprocessing.scaling;
        vec![
            ("networks", self.describe_candidates()),
            ("selection", self.describe_selection()),
            ("loss", self.loss.to_string()),
            ("decay", decay),
            ("solver", solver.solver.map_or("auto", Solver::name).to_owned()),
            ("most iterations", limits.max_iter.to_string()),
            ("tolerance", format!("{:e}", limits.tolerance)),
            ("budget of work", self.describe_budget()),
            ("transforms inputs", yes_or_no(transform_inputs)),
            ("adds ramps", yes_or_no(ramps)),
            ("tries basis functions", yes_or_no(self.tries_basis)),
            ("tries units with corners", yes_or_no(self.tries_corners)),
            ("tries logarithms", yes_or_no(self.preprocessing.tries_logarithms)),
            ("merges copied rows", yes_or_no(self.preprocessing.merges_copies)),
            ("starts on a sample", yes_or_no(regularization.starts_on_sample && solver.solver.is_none())),
            ("holds rows out", yes_or_no(self.holdout.is_used)),
            (
                "stops on a fold",
                yes_or_no(regularization.fold_picks_weights && self.holdout.validation_fraction.is_none()),
            ),
            (
                "scales temperature",
                yes_or_no(self.scales_temperature && self.holdout.validation_fraction.is_none()),
            ),
            ("refits for the estimate", refits),
        ]
    }

    fn describe_candidates(&self) -> String {
        match &self.candidates {
            Candidates::Diverse => "diverse".to_owned(),
            Candidates::Plain(None) => "one hidden layer".to_owned(),
            Candidates::Plain(Some(hidden)) | Candidates::Limited { hidden: Some(hidden), .. } => {
                format!("layers {hidden:?}")
            }
            Candidates::Limited { max_weights, .. } => format!("up to {max_weights} weights"),
        }
    }

    fn describe_selection(&self) -> String {
        match self.selection {
            Selection::Weighted => "weighted mean".to_owned(),
            Selection::Best => "the best".to_owned(),
            Selection::Uniform(1) => "only one".to_owned(),
            Selection::Uniform(count) => format!("mean of {count}"),
        }
    }

    fn describe_budget(&self) -> String {
        if self.is_budgeted_or_races() {
            format!("{} times the usual", self.effort)
        } else {
            "none".to_owned()
        }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.lines();
        let width = lines.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, value) in lines {
            writeln!(out, "{name:width$}  {value}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Recipe;
    use crate::options::Options;

    #[test]
    fn each_option_changes_just_these_lines_of_the_default_recipe() {
        let fixed_decay = "merges copied rows: no; starts on a sample: yes; ";
        let no_early_stopping = "stops on a fold: no; scales temperature: no";
        let dense = "tries basis functions: no; tries units with corners: no; tries logarithms: no";
        let plain = format!("transforms inputs: no; adds ramps: no; {dense}");
        let refits = "refits for the estimate: if needed";
        let table = [
            (r#""alpha": 0.1"#, format!("decay: fixed at 0.1; {dense}; {fixed_decay}{no_early_stopping}")),
            (
                r#""hidden_layer_sizes": [5]"#,
                format!("networks: layers [5]; selection: only one; {plain}; {refits}"),
            ),
            (
                r#""solver": "lm""#,
                format!(
                    "networks: one hidden layer; selection: only one; solver: lm; most iterations: 300; {plain}; {refits}"
                ),
            ),
            (
                r#""goal": 0.01"#,
                format!(
                    "networks: one hidden layer; selection: only one; decay: fixed at 0; most iterations: 50000; \
                     tolerance: 1e-7; budget of work: none; {plain}; {fixed_decay}holds rows out: no; {no_early_stopping}"
                ),
            ),
            (
                r#""solver": "scg""#,
                format!(
                    "networks: one hidden layer; selection: only one; decay: fixed at 0; solver: scg; most iterations: 2000; \
                     budget of work: none; {plain}; merges copied rows: no; {no_early_stopping}; {refits}"
                ),
            ),
            (r#""n_networks": 1"#, format!("selection: the best; {dense}")),
            (r#""n_networks": 4"#, format!("selection: mean of 4; {dense}; {refits}")),
            (
                r#""max_weights": 50"#,
                format!("networks: up to 50 weights; selection: the best; adds ramps: no; {dense}"),
            ),
            (r#""smooth": true"#, "adds ramps: no; tries units with corners: no".into()),
            (r#""raw_inputs": true"#, "transforms inputs: no; tries logarithms: no".into()),
            (r#""max_iter": 20"#, "most iterations: 20".into()),
            (r#""max_time": 2"#, String::new()),
            (r#""effort": 4"#, "budget of work: 4 times the usual".into()),
            (r#""folds": 5"#, "refits for the estimate: 5".into()),
            (r#""validation_fraction": 0.2"#, no_early_stopping.into()),
            (r#""loss": "huber""#, format!("loss: huber; {dense}")),
            (r#""classic": {"check_gradient": true}"#, String::new()),
        ];
        let default = Recipe::new(&Options::default()).unwrap().lines();
        for (option, expected) in table {
            let options = serde_json::from_str(&format!("{{{option}}}")).unwrap();
            let lines = Recipe::new(&options).unwrap().lines();
            let changed = lines.iter().filter(|line| !default.contains(line));
            let changed: Vec<String> = changed.map(|(name, value)| format!("{name}: {value}")).collect();
            assert_eq!(changed.join("; "), expected, "{option}");
        }
    }
}
