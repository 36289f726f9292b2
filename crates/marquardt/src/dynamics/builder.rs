//! Makes a series model of a fit's networks, at its end or for a checkpoint.

use super::context::SeriesContext;
use super::horizon::rmse_by_horizon;
use super::refit::average;
use super::selection::SeriesCandidate;
use super::trainer::Trained;
use crate::data::{
    Dataset, Encoding, Feature, FeatureMap, Input, Schema, SeriesColumns, Tap, Targets, step_count,
};
use crate::likelihood;
use crate::model::{ErrorSums, Graph, Model, ModelKind, Network, Series, Simulation, Summary, sum_of};
use crate::stats::mean;
use crate::stop::{Iteration, Stop};

pub struct SeriesBuilder<'a> {
    pub context: &'a SeriesContext<'a>,
    pub data: &'a Dataset<'a>,
    pub columns: &'a SeriesColumns<'a>,
}

impl SeriesBuilder<'_> {
    /// A model of these networks, with the held-out errors of the `candidate` that they come from.
    pub fn model(&self, candidate: &SeriesCandidate, mut networks: Vec<Network>) -> Model {
        let Self { context, data, columns } = self;
        let series = Series {
            inputs: columns.inputs.clone(),
            lags: candidate.architecture.lags.clone(),
            sequence: data.groups.as_ref().map(|column| column.name.clone()),
            time: data.time.as_ref().map(|column| column.name.clone()),
            step: context.records.step,
            horizon: context.horizon,
            errors: candidate.held_out_errors(context).errors(&columns.targets),
            rmse_by_horizon: rmse_by_horizon(context, candidate),
        };
        let loss = self.one_step_loss(&candidate.architecture.taps, &networks);
        for Network { training, .. } in &mut networks {
            if training.history.is_empty() {
                training.history.push(Iteration {
                    iteration: 0,
                    loss,
                    validation_loss: None,
                    evaluations: 0,
                    seconds: 0.0,
                });
            }
        }
        let schema = self.schema(&series);
        let options = context.recipe.recorded_options();
        let likelihood = likelihood::of(&schema.targets, options.loss).expect("every loss is for numbers");
        Model {
            graph: Graph::new(FeatureMap::new(&schema), networks, likelihood.link()),
            schema,
            likelihood,
            kind: ModelKind::Series(series),
            options,
            summary: Summary { rows: step_count(&context.all), loss, ..Summary::default() },
        }
    }

    /// A model of the candidate's best restart, which is marked as unfinished.
    pub fn checkpoint(&self, candidate: &SeriesCandidate) -> Model {
        let trained = Trained { stop: Stop::Cancelled, ..candidate.best_restart().clone() };
        self.model(candidate, average(self.context, &candidate.architecture, &[&trained]))
    }

    /// The mean squared error one step ahead, in the targets' units.
    fn one_step_loss(&self, taps: &[Tap], networks: &[Network]) -> f64 {
        let SeriesContext { records, all, targets, .. } = self.context;
        let sums = ErrorSums::new(&Simulation { taps, networks: &sum_of(networks) }, records, all, Some(1));
        mean(sums.errors(targets).iter().map(|errors| errors.one_step.unwrap_or(0.0).powi(2)))
    }

    fn schema(&self, series: &Series) -> Schema {
        let Self { context, data, columns } = self;
        let inputs: Vec<Input> =
            series.tap_columns(&columns.targets).into_iter().map(Input::Number).collect();
        Schema {
            features: (0..inputs.len()).map(|input| Feature { input, encoding: Encoding::Scaled }).collect(),
            inputs,
            targets: Targets::Quantities(columns.targets.clone()),
            missing: context.recipe.columns.missing.clone(),
            left_out: columns.left_out.clone(),
            header: data.header().into_iter().map(str::to_owned).collect(),
            named: data.targets.named,
            decimal_comma: data.targets.has_decimal_commas(),
        }
    }
}
