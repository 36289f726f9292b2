//! Trains with several solvers from the same starting weights.

mod results;

use serde::Deserialize;

pub use self::results::{Comparison, Run, Trial};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::fit::Trainer;
use crate::optimize::{Solver, Stop};
use crate::options::Options;

/// Small enough for every solver, so that a first comparison is quick.
const DEFAULT_HIDDEN: [usize; 1] = [10];

/// What to compare: every solver on every network, from every seed.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Study {
    /// The solvers, with `None` for `auto`. If empty, all that have a name.
    pub solvers: Vec<Option<Solver>>,
    /// Each network's hidden layers. If empty, those of the options, or else one layer of ten units.
    pub hidden_layer_sizes: Vec<Vec<usize>>,
    /// How many seeds, counting up from that of the options.
    pub seeds: u64,
}

impl Default for Study {
    fn default() -> Self {
        Self { solvers: Vec::new(), hidden_layer_sizes: Vec::new(), seeds: 3 }
    }
}

impl Study {
    /// Each trial's options, all checked, so that no work is lost to a bad one near the end.
    fn trials(&self, shared: &Options) -> Result<Vec<Options>> {
        if self.seeds == 0 {
            return Err(Error::option("seeds", "must be 1 or more, not 0"));
        }
        let mut solvers = self.solvers.clone();
        let mut networks = self.hidden_layer_sizes.clone();
        if solvers.is_empty() {
            solvers.extend(Solver::ALL.iter().copied().map(Some));
        }
        if networks.is_empty() {
            networks.push(shared.hidden_layer_sizes.clone().unwrap_or(DEFAULT_HIDDEN.to_vec()));
        }
        let alpha = shared.alpha.or(Some(0.0));
        let mut trials = Vec::new();
        for hidden in &networks {
            for &solver in &solvers {
                let options =
                    Options { hidden_layer_sizes: Some(hidden.clone()), solver, alpha, ..shared.clone() };
                options.check()?;
                trials.push(options);
            }
        }
        Ok(trials)
    }
}

/// Runs a study with nothing but options; see [`Comparer`] for more.
pub fn compare(data: &Dataset, study: &Study, options: &Options) -> Result<Comparison> {
    Comparer::default().compare(data, study, options)
}

/// What a comparison may be given besides its data, study and options.
#[derive(Clone, Default)]
pub struct Comparer<'a> {
    /// Trains each run. Cancelling it ends the comparison, which keeps the trials that were finished.
    pub trainer: Trainer<'a>,
    /// Rows to score each run on.
    pub test: Option<&'a Dataset<'a>>,
    /// Called as each trial begins, before it has any runs.
    pub announce: Option<&'a (dyn Fn(&Trial) + Sync)>,
}

impl Comparer<'_> {
    /// Runs a study, one fit at a time so that none slows another.
    pub fn compare(&self, data: &Dataset, study: &Study, options: &Options) -> Result<Comparison> {
        let mut trials = Vec::new();
        for options in study.trials(options)? {
            let trial = Trial::new(&options);
            if let Some(announce) = self.announce {
                announce(&trial);
            }
            let runs = (0..study.seeds).map(|offset| {
                self.run(data, &Options { seed: options.seed.wrapping_add(offset), ..options.clone() })
            });
            trials.push(match runs.collect() {
                Ok(runs) => trial.with_runs(runs),
                Err(Error::Cancelled) => return Ok(Comparison::new(trials, false)),
                Err(refusal @ Error::Memory { .. }) => Trial { note: Some(refusal.to_string()), ..trial },
                Err(error) => return Err(error),
            });
        }
        Ok(Comparison::new(trials, true))
    }

    fn run(&self, data: &Dataset, options: &Options) -> Result<Run> {
        let started = std::time::Instant::now();
        let model = self.trainer.fit_without_estimate(data, options)?;
        let seconds = started.elapsed().as_secs_f64();
        if model.training().stop == Stop::Cancelled {
            return Err(Error::Cancelled);
        }
        Run::new(&model, seconds, data, self.test)
    }
}
