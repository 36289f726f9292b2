//! What a comparison found: each run, and their means side by side.

use serde::Serialize;

use crate::data::{Dataset, Task};
use crate::error::Result;
use crate::model::{Model, Score};
use crate::optimize::{Solver, Stop};
use crate::options::Options;

/// The results of a [`Study`](super::Study).
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// By network, and then by solver.
    pub trials: Vec<Trial>,
    /// False if it was cancelled.
    pub complete: bool,
}

/// One solver on one network. The figures are means over its runs, and are missing if it has none.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Trial {
    /// The solver's name.
    pub solver: &'static str,
    /// Units in each hidden layer.
    pub hidden_layer_sizes: Vec<usize>,
    /// The time of a whole fit.
    pub seconds: Option<f64>,
    /// Iterations done.
    pub iterations: Option<f64>,
    /// Values and gradients computed.
    pub evaluations: Option<f64>,
    /// The share of runs that reached the goal, if there is one.
    pub reached: Option<f64>,
    /// See [`Run::training_score`].
    pub training_score: Option<f64>,
    /// The same on the test rows, if there are any.
    pub test_score: Option<f64>,
    /// How many times as fast as the slowest solver on this network. With a goal, this goes by the time
    /// spent for each run that reached it, and is missing if none did.
    pub speed: Option<f64>,
    /// Why it could not run.
    pub note: Option<String>,
    /// One for each seed.
    pub runs: Vec<Run>,
}

/// One fit.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// The seed of its starting weights.
    pub seed: u64,
    /// Whether it predicts numbers or classes, and so what its scores are.
    pub task: Task,
    /// The time of the whole fit.
    pub seconds: f64,
    /// Iterations done.
    pub iterations: usize,
    /// Values and gradients computed.
    pub evaluations: usize,
    /// Why it ended.
    pub stop: Stop,
    /// Whether it reached the goal, if there is one. Having every row correct can be the goal.
    pub reached: Option<bool>,
    /// On all the rows given for training: the accuracy, or the root mean squared error over all targets.
    pub training_score: f64,
    /// The same on the test rows, if there are any.
    pub test_score: Option<f64>,
    /// Seconds and training loss, at the start and after each iteration.
    pub curve: Vec<(f64, f64)>,
}

impl Comparison {
    pub(super) fn new(mut trials: Vec<Trial>, complete: bool) -> Self {
        for rivals in trials.chunk_by_mut(|a, b| a.hidden_layer_sizes == b.hidden_layer_sizes) {
            let slowest = rivals.iter().filter_map(Trial::cost).fold(0.0, f64::max);
            for trial in rivals {
                trial.speed = trial.cost().map(|cost| slowest / cost);
            }
        }
        Self { trials, complete }
    }
}

impl Trial {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            solver: options.solver.map_or("auto", Solver::name),
            hidden_layer_sizes: options.hidden_layer_sizes.clone().unwrap_or_default(),
            ..Self::default()
        }
    }

    pub(super) fn with_runs(self, runs: Vec<Run>) -> Self {
        let mean =
            |of: fn(&Run) -> Option<f64>| Some(runs.iter().map(of).sum::<Option<f64>>()? / runs.len() as f64);
        Self {
            seconds: mean(|run| Some(run.seconds)),
            iterations: mean(|run| Some(run.iterations as f64)),
            evaluations: mean(|run| Some(run.evaluations as f64)),
            reached: mean(|run| run.reached.map(f64::from)),
            training_score: mean(|run| Some(run.training_score)),
            test_score: mean(|run| run.test_score),
            runs,
            ..self
        }
    }

    /// Seconds for each success, so that giving up early does not pass for speed.
    fn cost(&self) -> Option<f64> {
        let cost = self.seconds? / self.reached.unwrap_or(1.0);
        if cost.is_finite() { Some(cost) } else { None }
    }
}

impl Run {
    pub(super) fn new(model: &Model, seconds: f64, data: &Dataset, test: Option<&Dataset>) -> Result<Self> {
        let options = model.options();
        let training = model.training();
        let has_goal = options.goal.is_some() || options.classic.until_correct;
        let has_reached_goal = matches!(training.stop, Stop::Goal { .. } | Stop::AllCorrect);
        Ok(Self {
            seed: options.seed,
            task: model.schema().targets.task(),
            seconds,
            iterations: training.iterations(),
            evaluations: training.history.last().map_or(0, |state| state.evaluations),
            stop: training.stop,
            reached: if has_goal { Some(has_reached_goal) } else { None },
            training_score: score(model, data)?,
            test_score: test.map(|test| score(model, test)).transpose()?,
            curve: training.history.iter().map(|state| (state.seconds, state.loss)).collect(),
        })
    }
}

fn score(model: &Model, data: &Dataset) -> Result<f64> {
    Ok(match model.score(data)? {
        Score::Classes(score) => score.accuracy,
        Score::Quantities(mut scores) => {
            scores.retain(|score| score.rows > 0);
            (scores.iter().map(|score| score.rmse.powi(2)).sum::<f64>() / scores.len() as f64).sqrt()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_is_by_time_for_each_success_on_the_same_network() {
        let trial = |units, seconds, reached| Trial {
            hidden_layer_sizes: vec![units],
            seconds: Some(seconds),
            reached: Some(reached),
            ..Trial::default()
        };
        let trials = vec![trial(2, 1.0, 1.0), trial(2, 2.0, 0.5), trial(2, 0.1, 0.0), trial(3, 9.0, 1.0)];
        let speeds: Vec<_> = Comparison::new(trials, true).trials.iter().map(|trial| trial.speed).collect();
        assert_eq!(speeds, [Some(4.0), Some(1.0), None, Some(1.0)]);
    }
}
