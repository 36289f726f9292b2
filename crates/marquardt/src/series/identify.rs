//! From a dataset to a series model: its checks, its lags and its schema.

use std::ops::Range;
use std::time::Instant;

use super::contest::{Contest, folds};
use super::records::{Records, steps};
use super::trial::Bench;
use super::{NARX, orders};
use crate::data::{
    Dataset, Encoding, Feature, Input, NumericColumn, Schema, SeriesColumns, Table, Targets, Task,
};
use crate::error::{Error, Result};
use crate::model::{MAX_LAG, Model, Series, Summary, Tap};
use crate::options::{Options, require};
use crate::parallel;

const FEWEST_STEPS: usize = 12;
/// The longest lag that is chosen for a network.
const LONGEST: usize = 8;
/// The steps of a free run with no inputs to follow.
const HORIZON: usize = 10;
pub fn identify(narx: &NARX, data: &Dataset) -> Result<Model> {
    let started = Instant::now();
    check(narx)?;
    let columns = SeriesColumns::new(data, &narx.options.columns)?;
    let outputs = data.targets.columns().len();
    let scales = Vec::from_iter(&columns.scales);
    let records = Records::new(&columns.table, &scales, outputs, data.groups.as_ref(), data.time.as_ref())?;
    let blank = Series {
        inputs: scales[outputs..].iter().map(|scale| scale.name.clone()).collect(),
        sequence: data.groups.as_ref().map(|column| column.name.clone()),
        time: data.time.as_ref().map(|column| column.name.clone()),
        step: records.step,
        horizon: records.inputs.is_empty().then_some(HORIZON),
        ..Series::default()
    };
    require_length(&columns.table, &records, 1)?;
    let sets = lag_sets(narx, &records, blank);
    let depth = sets.iter().map(Series::depth).max().unwrap_or(1);
    require_length(&columns.table, &records, depth)?;
    let all = records.stretches(depth);
    let contest = Contest {
        folds: folds(&all, &records.spans),
        all,
        bench: Bench { narx, records: &records, started },
    };
    parallel::run(f64::INFINITY, || {
        let winner = contest.winner(&sets)?;
        let spreads: Vec<f64> = scales[..outputs].iter().map(|scale| scale.scale).collect();
        let series = Series {
            errors: winner.squares().errors(spreads.iter().copied()),
            rmse_by_horizon: contest.rmse_by_horizon(&winner),
            ..winner.kind.series.clone()
        };
        let mut networks = contest.finish(&winner)?;
        let loss = contest.loss_in_units(&mut networks, &series, &spreads);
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
            uncertainty: None,
            series: Some(series),
        })
    })
}

fn require_length(table: &Table, records: &Records, depth: usize) -> Result<()> {
    if let Some(short) = records.spans.iter().find(|span| span.len() <= depth) {
        let found = format!("this record has {} rows and the lags reach back {depth}", short.len());
        return Err(table.place(Some(short.start), None).error(found + "; remove it, or give shorter lags"));
    }
    if steps(&records.stretches(depth)) < FEWEST_STEPS {
        let found = format!("fewer than {FEWEST_STEPS} steps follow {depth} others with no gap");
        return Err(table.place(None, None).error(found + "; give a longer record, or shorter lags"));
    }
    Ok(())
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
    let own = own.min(shortest - 1);
    let last = last.min(shortest - 1);
    let short = [2, 3, 5].into_iter().filter(|&lag| lag < shortest && 20 * lag < steps(&records.spans));
    let mut sets = vec![set(own, last)];
    for new in [set(own.min(LONGEST), last.min(LONGEST))].into_iter().chain(short.map(|lag| set(lag, lag))) {
        if sets[1..].iter().all(|old| (&old.lags, &old.input_lags) != (&new.lags, &new.input_lags)) {
            sets.push(new);
        }
    }
    sets
}

/// Its inputs are the taps, each named like `y[t-1]` and scaled as its column is.
fn schema(series: &Series, columns: &SeriesColumns, data: &Dataset, options: &Options) -> Schema {
    let (targets, inputs) = columns.scales.split_at(data.targets.columns().len());
    let input = |tap: &Tap| {
        let scale = &(if tap.is_output { targets } else { inputs })[tap.column];
        let name = if tap.lag == 0 {
            format!("{}[t]", scale.name)
        } else {
            format!("{}[t-{}]", scale.name, tap.lag)
        };
        Input::Number(NumericColumn { name, has_missing: false, ..scale.clone() })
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
        decimal_comma: data.targets.has_decimal_commas(),
    }
}
