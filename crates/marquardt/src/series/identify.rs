//! The recipe for a series model.
//!
//! The naive forecast, a linear model and networks on several sets of lags are each trained with blocks of
//! time held out. A more complex one wins only by a clear margin there. The winner's networks then finish
//! on all the steps, and those that run well are averaged.

use std::ops::Range;
use std::time::Instant;

use super::records::{Records, cut, steps};
use super::simulation::{Dynamics, measured};
use super::trial::{Bench, Kind, STAGES, Squares};
use super::{NARX, orders};
use crate::data::{Encoding, Feature, Input, Quantity, Schema, SeriesColumns, Targets};
use crate::model::{MAX_LAG, Network, Series, Summary, Training};
use crate::optimize::{Iteration, Outcome};
use crate::options::require;
use crate::{Dataset, Error, Model, Options, Result, Solver, Stop, Task, parallel};

/// Blocks of time, and how many of them a long record holds out.
const FOLDS: (usize, usize) = (4, 2);
/// The steps that a trial trains on, and that the winner finishes on.
const STEPS: (usize, usize) = (6000, 30_000);
const FEWEST_STEPS: usize = 12;
/// The steps of a free run with no inputs to follow.
const HORIZON: usize = 10;
/// What a kind's score must be of that of a simpler one, or of an earlier stage.
const MARGIN: f64 = 0.95;
/// The weight of the held-out block in a start's merit, as in Efron's .632 estimate. A block often holds
/// states that the rest of a short record lacks, so alone it would reject nearly any network.
const HELD_WEIGHT: f64 = 0.632;
/// Hidden units, each with the values that there must be for it to be tried.
const SIZES: [(usize, usize); 3] = [(6, 0), (12, 1000), (24, 5000)];
/// A finished network is kept if its score is within this factor of the best one's.
const SPREAD: f64 = 1.3;
/// The share of `max_time` after which no trial is begun.
const TRIAL_TIME: f64 = 0.6;

type Stretches = Vec<Range<usize>>;

#[derive(Clone)]
struct Start {
    weights: Vec<f64>,
    /// The errors on its fold.
    held: Squares,
    /// The logarithm of its score there, blended with that on the steps that it trained on.
    merit: f64,
}

/// One kind's starts, after its best stage.
struct Entry {
    kind: Kind,
    /// `None` for the naive forecast, which has nothing to learn.
    stage: Option<usize>,
    starts: Vec<Start>,
}

impl Entry {
    /// Starts that diverged are left out, as they are of the model, unless they are the rule.
    fn squares(&self) -> Squares {
        let all = || self.starts.iter().map(|start| &start.held);
        let few_diverged =
            2 * all().filter(|squares| squares.score().is_finite()).count() > self.starts.len();
        all()
            .filter(|squares| !few_diverged || squares.score().is_finite())
            .fold(Squares::default(), Squares::joined)
    }

    fn or_clearly_better(self, other: Self, margin: f64) -> Self {
        // Each block counts alike, or the one that is least like the others would decide alone.
        let score = |entry: &Self| {
            entry.starts.iter().map(|start| start.merit).sum::<f64>() / entry.starts.len() as f64
        };
        if score(&other) < margin.ln() + score(&self) { other } else { self }
    }
}

struct Contest<'a> {
    bench: Bench<'a>,
    all: Stretches,
    /// The stretches to train on, and those held out.
    folds: Vec<(Stretches, Stretches)>,
}

pub fn identify(narx: &NARX, data: &Dataset) -> Result<Model> {
    let started = Instant::now();
    check(narx)?;
    let columns = SeriesColumns::new(data, &narx.options.columns)?;
    let (outputs, scales) = (data.targets.columns().len(), Vec::from_iter(&columns.scales));
    let records = Records::new(&columns.table, &scales, outputs, data.groups.as_ref(), data.time.as_ref())?;
    let blank = Series {
        inputs: scales[outputs..].iter().map(|scale| scale.name.clone()).collect(),
        sequence: data.groups.as_ref().map(|column| column.name.clone()),
        time: data.time.as_ref().map(|column| column.name.clone()),
        horizon: records.inputs.is_empty().then_some(HORIZON),
        ..Series::default()
    };
    let too_short = |depth: usize| {
        let short = records.spans.iter().find(|span| span.len() <= depth);
        let problem = short.map_or_else(
            || format!("fewer than {FEWEST_STEPS} steps follow {depth} others with no gap; give a longer record, or shorter lags"),
            |span| format!("this record has {} rows and the lags reach back {depth}; remove it, or give shorter lags", span.len()),
        );
        let is_short = short.is_some() || steps(&records.stretches(depth)) < FEWEST_STEPS;
        if is_short {
            Err(columns.table.place(short.map(|span| span.start), None).error(problem))
        } else {
            Ok(())
        }
    };
    too_short(1)?;
    let sets = lag_sets(narx, &records, blank);
    let depth = sets.iter().map(Series::depth).max().unwrap_or(1);
    too_short(depth)?;
    let all = records.stretches(depth);
    let contest = Contest {
        folds: folds(&all, &records.spans),
        all,
        bench: Bench { narx, records: &records, started },
    };
    parallel::run(f64::INFINITY, || {
        let winner = contest.winner(&sets)?;
        let spreads = scales.iter().map(|scale| scale.spread);
        let series = Series {
            errors: winner.squares().errors(spreads),
            growth: contest.growth(&winner),
            ..winner.kind.series.clone()
        };
        let (networks, loss) = contest.finish(&winner)?;
        let summary = Summary {
            rows: steps(&contest.all),
            copies: 0,
            validation_rows: 0,
            loss,
            estimate: None,
            fingerprints: Vec::new(),
        };
        let options = Options { task: Some(Task::Regress), ..narx.options.clone() };
        Ok(Model {
            schema: schema(&series, &columns, data, &options),
            networks,
            options,
            summary,
            trust: None,
            series: Some(series),
        })
    })
}

fn check(narx: &NARX) -> Result<()> {
    narx.options.check()?;
    for (name, lags, least) in [("lags", &narx.lags, 1), ("input_lags", &narx.input_lags, 0)] {
        require(
            name,
            lags.as_ref(),
            &format!("different whole numbers from {least} to {MAX_LAG}"),
            |lags| {
                !lags.is_empty()
                    && lags
                        .iter()
                        .enumerate()
                        .all(|(index, lag)| (least..=MAX_LAG).contains(lag) && !lags[..index].contains(lag))
            },
        )?;
    }
    let Options {
        task,
        max_weights,
        log_target,
        loss,
        class_weight,
        goal,
        validation_fraction,
        folds,
        classic,
        ..
    } = &narx.options;
    let refused = [
        ("task", *task == Some(Task::Classify)),
        ("max_weights", max_weights.is_some()),
        ("log_target", *log_target),
        ("loss", *loss != Default::default()),
        ("class_weight", class_weight.is_some()),
        ("goal", goal.is_some()),
        ("validation_fraction", validation_fraction.is_some()),
        ("folds", folds.is_some()),
        ("lags", *classic != Default::default()),
    ];
    refused.iter().find(|option| option.1).map_or(Ok(()), |(name, _)| {
        Err(Error::option(name, "a series model cannot take this, or a setting of the papers; leave it out"))
    })
}

/// The linear model's lags, and then the sets that networks are tried on: a network needs fewer.
fn lag_sets(narx: &NARX, records: &Records, blank: Series) -> Vec<Series> {
    let (own, last, first) = orders::choose(records);
    let set = |own: usize, last: usize| {
        let lags = narx.lags.clone().unwrap_or_else(|| (1..=own).collect());
        let last = narx.lags.iter().flatten().copied().max().unwrap_or(last);
        let input_lags = narx.input_lags.clone().unwrap_or_else(|| (first..=last).collect());
        Series {
            lags,
            input_lags: if blank.inputs.is_empty() { Vec::new() } else { input_lags },
            ..blank.clone()
        }
    };
    let shortest = records.spans.iter().map(Range::len).min().unwrap_or(0);
    let (own, last) = (own.min(shortest - 1), last.min(shortest - 1));
    let short = [2, 3, 5].into_iter().filter(|&lag| lag < shortest && 20 * lag < steps(&records.spans));
    let mut sets: Vec<Series> = [set(own, last), set(own.min(8), last.min(8))]
        .into_iter()
        .chain(short.map(|lag| set(lag, lag)))
        .collect();
    let mut seen = Vec::new();
    let linear = sets.remove(0);
    sets.retain(|set| {
        !seen.contains(&(set.lags.clone(), set.input_lags.clone())) && {
            seen.push((set.lags.clone(), set.input_lags.clone()));
            true
        }
    });
    [vec![linear], sets].concat()
}

/// Blocks of whole records if there are enough, or else of time; the latest first.
fn folds(all: &[Range<usize>], records: &[Range<usize>]) -> Vec<(Stretches, Stretches)> {
    let rows: Vec<usize> = all.iter().flat_map(Range::clone).collect();
    let starts: Vec<usize> =
        records.iter().map(|span| span.start).filter(|&start| start <= rows[rows.len() - 1]).collect();
    let units = if starts.len() >= 2 * FOLDS.0 { &starts } else { &rows };
    let edge = |index: usize| units.get(units.len() * index / FOLDS.0).copied().unwrap_or(usize::MAX);
    let within = |span: Range<usize>| {
        all.iter()
            .map(move |own| own.start.max(span.start)..own.end.min(span.end))
            .filter(|own| !own.is_empty())
    };
    let fold = |index| {
        (
            within(0..edge(index)).chain(within(edge(index + 1)..usize::MAX)).collect(),
            within(edge(index)..edge(index + 1)).collect(),
        )
    };
    let folds = (0..FOLDS.0)
        .rev()
        .map(fold)
        .filter(|(kept, held): &(Stretches, Stretches)| !kept.is_empty() && !held.is_empty());
    folds.take(if rows.len() > STEPS.0 { FOLDS.1 } else { FOLDS.0 }).collect()
}

impl Contest<'_> {
    fn judge(&self, kind: &Kind, weights: &[f64], stretches: &[Range<usize>]) -> Squares {
        Squares::new(
            &self.bench.dynamics(kind),
            weights,
            self.bench.records,
            &cut(stretches, STEPS.0 / 2, 2 * STEPS.0),
            kind.series.horizon,
        )
    }

    fn judged(&self, kind: &Kind, weights: &[f64], (kept, held): &(Stretches, Stretches)) -> Start {
        let (held, own) = (self.judge(kind, weights, held), self.judge(kind, weights, kept));
        let merit = HELD_WEIGHT * held.score().ln() + (1.0 - HELD_WEIGHT) * own.score().ln();
        Start { weights: weights.to_vec(), held, merit }
    }

    /// The stages whose segments are no longer than a free run.
    fn stages(kind: &Kind) -> usize {
        STAGES.iter().filter(|stage| stage.0 <= kind.series.horizon.unwrap_or(usize::MAX)).count()
    }

    /// A start's weights and errors after each stage.
    fn climb(&self, kind: &Kind, index: usize, stages: usize) -> Result<Vec<Start>> {
        let (dynamics, fold @ (kept, _)) = (self.bench.dynamics(kind), &self.folds[index % self.folds.len()]);
        let start = self.bench.start(&dynamics, kept, index);
        let mut weights = start.clone();
        let stage = |stage| {
            // What diverges in a longer run begins again from the linear model.
            for from in [weights.clone(), start.clone()].iter().filter(|_| !self.bench.is_over(TRIAL_TIME)) {
                if let Some(outcome) = self.bench.train(&dynamics, from, kept, stage, STEPS.0)? {
                    weights = outcome.weights;
                    break;
                }
            }
            Ok(self.judged(kind, &weights, fold))
        };
        (0..stages).map(stage).collect()
    }

    fn enter(&self, kind: Kind) -> Result<Entry> {
        let starts =
            parallel::side_by_side(self.folds.len(), |index| self.climb(&kind, index, Self::stages(&kind)));
        let starts = starts.into_iter().collect::<Result<Vec<_>>>()?;
        let at = |stage: usize| Entry {
            kind: kind.clone(),
            stage: Some(stage),
            starts: starts.iter().map(|own| own[stage].clone()).collect(),
        };
        Ok((1..Self::stages(&kind)).map(at).fold(at(0), |best, later| best.or_clearly_better(later, MARGIN)))
    }

    fn naive(&self, series: &Series) -> Option<Entry> {
        let kind = Kind { series: series.clone(), hidden: Vec::new() };
        let (dynamics, outputs) = (self.bench.dynamics(&kind), self.bench.records.outputs.len());
        let repeats = dynamics.taps.iter().flat_map(|tap| {
            (0..outputs).map(|output| f64::from(tap.is_output && (tap.column, tap.lag) == (output, 1)))
        });
        let weights: Vec<f64> = vec![0.0; outputs].into_iter().chain(repeats).collect();
        let starts = self.folds.iter().map(|fold| self.judged(&kind, &weights, fold)).collect();
        series.lags.contains(&1).then_some(Entry { kind, stage: None, starts })
    }

    fn winner(&self, sets: &[Series]) -> Result<Entry> {
        let options = &self.bench.narx.options;
        let best_of = |sets: &[Series], hidden: &[usize]| {
            let entries = sets
                .iter()
                .map(|series| self.enter(Kind { series: series.clone(), hidden: hidden.to_vec() }));
            entries
                .reduce(|best, other| Ok(best?.or_clearly_better(other?, 1.0)))
                .expect("there is a set of lags")
        };
        let mut best = match &options.hidden_layer_sizes {
            Some(hidden) => best_of(if hidden.is_empty() { &sets[..1] } else { &sets[1..] }, hidden)?,
            None => {
                let mut network = best_of(&sets[1..], &[SIZES[0].0])?;
                for (units, _) in SIZES
                    .into_iter()
                    .skip(1)
                    .filter(|size| steps(&self.all) * self.bench.records.outputs.len() > size.1)
                {
                    let wider = best_of(std::slice::from_ref(&network.kind.series), &[units])?;
                    network = network.or_clearly_better(wider, MARGIN);
                }
                let linear = best_of(&sets[..1], &[])?;
                let simple = match self.naive(&sets[0]) {
                    Some(naive) => naive.or_clearly_better(linear, MARGIN),
                    None => linear,
                };
                simple.or_clearly_better(network, MARGIN * MARGIN)
            }
        };
        if let Some(stage) = best.stage.filter(|_| !best.kind.hidden.is_empty()) {
            let (done, wanted) =
                (best.starts.len(), options.n_networks.unwrap_or(0).max(2 * self.folds.len()));
            for start in
                parallel::side_by_side(wanted - done, |index| self.climb(&best.kind, done + index, stage + 1))
            {
                best.starts.extend(start?.pop());
            }
        }
        Ok(best)
    }

    /// Each output's RMSE by the steps into a free run on held-out time, made never to fall.
    fn growth(&self, entry: &Entry) -> Vec<Vec<f64>> {
        let (dynamics, records) = (self.bench.dynamics(&entry.kind), self.bench.records);
        let longest = self.folds.iter().flat_map(|(_, held)| held).map(Range::len).max().unwrap_or(1);
        let (length, outputs) = (longest.div_ceil(3).min(200), dynamics.outputs());
        let mut sums = vec![(0.0, 0.0); length * outputs];
        for (Start { weights, .. }, (_, held)) in entry.starts.iter().zip(self.folds.iter().cycle()) {
            let origins =
                held.iter().flat_map(|own| own.clone().map(|start| start..own.end.min(start + length)));
            let runs: Stretches = origins.step_by(steps(held).div_ceil(200)).collect();
            let errors = dynamics.simulate(weights, records, &runs).into_iter().zip(measured(records, &runs));
            for (at, (simulated, measured)) in runs
                .iter()
                .flat_map(|run| 0..run.len() * outputs)
                .zip(errors)
                .filter(|case| case.1.0.is_finite())
            {
                sums[at] = (sums[at].0 + (simulated - measured).powi(2), sums[at].1 + 1.0);
            }
        }
        let rising = |highest: &mut f64, (sum, count): &(f64, f64)| {
            *highest = highest.max((sum / count).sqrt());
            Some(*highest)
        };
        (0..outputs)
            .map(|output| sums[output..].iter().step_by(outputs).scan(0.0, rising).collect())
            .collect()
    }

    /// The model's networks, the linear path last; and its one-step error.
    fn finish(&self, entry: &Entry) -> Result<(Vec<Network>, f64)> {
        let (bench, kind, dynamics) = (&self.bench, &entry.kind, self.bench.dynamics(&entry.kind));
        let count = if kind.hidden.is_empty() { 1 } else { entry.starts.len() };
        let finished = parallel::side_by_side(count, |index| {
            let start = if (entry.stage, count) == (Some(0), 1) {
                bench.start(&dynamics, &self.all, 0)
            } else {
                entry.starts[index].weights.clone()
            };
            let outcome = entry
                .stage
                .map(|stage| bench.train(&dynamics, &start, &self.all, stage, STEPS.1))
                .transpose()?
                .flatten();
            let outcome = outcome.unwrap_or_else(|| untrained(start));
            Ok((self.judge(kind, &outcome.weights, &self.all).score(), outcome))
        });
        let mut finished = finished.into_iter().collect::<Result<Vec<_>>>()?;
        finished.sort_by(|a, b| a.0.total_cmp(&b.0));
        let good = finished.iter().filter(|own| own.0 <= SPREAD * finished[0].0).count().max(1);
        let mean = |count: usize| averaged(&dynamics, &finished[..count], bench);
        let score = |networks: &[Network]| {
            let (dynamics, weights) = Dynamics::of(networks, dynamics.taps.clone());
            Squares::new(
                &dynamics,
                &weights,
                bench.records,
                &cut(&self.all, STEPS.0 / 2, 2 * STEPS.0),
                kind.series.horizon,
            )
            .score()
        };
        // A mean of good dynamics need not be good itself.
        let sound = || {
            (2..=good)
                .rev()
                .map(mean)
                .find(|networks| score(networks) <= SPREAD * finished[0].0)
                .unwrap_or_else(|| mean(1))
        };
        let networks = bench.narx.options.n_networks.map_or_else(sound, |wanted| mean(wanted.min(count)));
        Ok((networks, finished[0].1.history.last().map_or(0.0, |last| last.loss)))
    }
}

fn untrained(weights: Vec<f64>) -> Outcome {
    let start = Iteration { iteration: 0, loss: 0.0, validation_loss: None, evaluations: 0, seconds: 0.0 };
    Outcome { weights, value: 0.0.into(), stop: Stop::Stalled, history: vec![start] }
}

/// Each one's hidden network with an equal share, and the mean of their linear paths.
fn averaged(dynamics: &Dynamics, finished: &[(f64, Outcome)], bench: &Bench) -> Vec<Network> {
    let (share, options) = (1.0 / finished.len() as f64, &bench.narx.options);
    let network = |shape: &crate::Shape, weights, share, outcome: &Outcome| {
        let stop = if bench.narx.cancel.is_cancelled() {
            Stop::Cancelled
        } else if options.max_iter.is_none() && matches!(outcome.stop, Stop::MaxIter { .. }) {
            Stop::Effort
        } else {
            outcome.stop
        };
        let solver = options.solver.unwrap_or(Solver::Lm).to_string();
        let training = Training {
            solver,
            alpha: options.alpha.unwrap_or(0.0),
            evidence: None,
            stop,
            history: outcome.history.clone(),
            fold_losses: Vec::new(),
            gradient_error: None,
        };
        Network { shape: shape.clone(), weights, share, training }
    };
    let linear = &dynamics.networks[0].1;
    let mean = (0..linear.weight_count())
        .map(|index| finished.iter().map(|own| share * own.1.weights[index]).sum())
        .collect();
    let hidden = dynamics.spans().skip(1).flat_map(|(_, shape, span)| {
        finished
            .iter()
            .map(move |(_, outcome)| network(shape, outcome.weights[span.clone()].to_vec(), share, outcome))
    });
    hidden.chain([network(linear, mean, 1.0, &finished[0].1)]).collect()
}

/// Its inputs are the taps, each named like `y[t-1]` and scaled as its column is.
fn schema(series: &Series, columns: &SeriesColumns, data: &Dataset, options: &Options) -> Schema {
    let (targets, inputs) = columns.scales.split_at(data.targets.columns().len());
    let input = |tap: &crate::model::Tap| {
        let scale = &(if tap.is_output { targets } else { inputs })[tap.column];
        let name = if tap.lag == 0 {
            format!("{}[t]", scale.name)
        } else {
            format!("{}[t-{}]", scale.name, tap.lag)
        };
        Input::Number(Quantity { name, gaps: false, ..scale.clone() })
    };
    let inputs: Vec<Input> = series.taps(targets.len()).iter().map(input).collect();
    Schema {
        features: (0..inputs.len()).map(|input| Feature { input, encoding: Encoding::Scaled }).collect(),
        inputs,
        targets: Targets::Quantities(targets.to_vec()),
        missing: options.columns.missing.clone(),
        left_out: columns.left_out.clone(),
        header: data.header().into_iter().map(str::to_owned).collect(),
        named: data.targets.named,
    }
}
