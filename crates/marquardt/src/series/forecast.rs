//! Using a series model: forecasts, one-step predictions, and errors on a record.

use ndarray::Array2;

use super::records::{Records, cut};
use super::simulation::Dynamics;
use super::trial::Squares;
use crate::data::{Column, Input, NumericColumn, Table};
use crate::error::{Error, Result};
use crate::model::{Model, Network, Series, SeriesErrors, Tap, check_level, normal_reach};
use crate::tiles::Rows;

/// The most steps past the end of a record.
const MAX_STEPS: usize = 10_000_000;

/// A free run: a row for each step, and a column for each target.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// Each step's row in the table; or, for a step past the end of its record, the record's last row.
    pub rows: Vec<usize>,
    /// How many steps past the end of its record each is, or 0.
    pub ahead: Vec<usize>,
    /// The targets' values.
    pub values: Array2<f64>,
    /// The lower ends of their intervals.
    pub lower: Array2<f64>,
    /// The upper ends.
    pub upper: Array2<f64>,
}

/// A series model on a record whose outputs are known. Arrays have a row for each of its rows.
#[derive(Clone, Debug)]
pub struct SeriesScore {
    /// For each target.
    pub errors: Vec<SeriesErrors>,
    /// The targets as they were measured.
    pub measured: Array2<f64>,
    /// The free run; NaN where it starts from measured values, or has diverged.
    pub free_run: Array2<f64>,
}

impl Dynamics {
    /// With the networks' weights, end to end.
    pub fn of(networks: &[Network], taps: Vec<Tap>) -> (Self, Vec<f64>) {
        let weights = networks.iter().flat_map(|network| network.weights.iter().copied()).collect();
        (
            Self {
                taps,
                networks: networks.iter().map(|network| (network.share, network.shape.clone())).collect(),
            },
            weights,
        )
    }
}

/// A series model and a table of its columns.
struct Case<'a> {
    series: &'a Series,
    targets: &'a [NumericColumn],
    /// The targets and then the inputs.
    table: Table<'a>,
    records: Records,
    dynamics: Dynamics,
    weights: Vec<f64>,
}

impl Model {
    fn case<'a>(&'a self, table: &Table<'a>) -> Result<Case<'a>> {
        let not_series = || {
            Error::option("lags", "this model is not of a time series; train one with lags, or use predict")
        };
        let series = self.series().ok_or_else(not_series)?;
        let targets = self.schema.targets.quantities();
        let names: Vec<&str> =
            self.schema.targets.names().into_iter().chain(series.inputs.iter().map(String::as_str)).collect();
        let header = self.schema.header.iter().map(String::as_str).collect();
        let whole =
            table.under_one_of(&[header, [&names[targets.len()..], &names[..targets.len()]].concat()])?;
        let table = whole.matching(&names)?.without_sentinels(&self.schema.missing)?;
        let table = table.map(|column| self.schema.numbers_of(&table, column, &Rows::All(table.rows())))?;
        let taps = self.schema.inputs[targets.len() * series.lags.len()..].iter().filter_map(Input::numeric);
        let scales: Vec<&NumericColumn> =
            targets.iter().chain(taps.step_by(series.input_lags.len().max(1))).collect();
        let [sequence, time] = [&series.sequence, &series.time]
            .map(|name| Some(&whole.columns()[whole.find(name.as_ref()?).ok()?]));
        let records = Records::new(&table, &scales, targets.len(), sequence, time)?;
        records.require_step(&table, time, series.step)?;
        let (dynamics, weights) = Dynamics::of(&self.networks, series.taps(targets.len()));
        Ok(Case { series, targets, table, records, dynamics, weights })
    }

    /// For a series model, the table of earlier values from which [`Model::predict`] and the exports give one
    /// step ahead. A row that lacks any of them is empty.
    pub fn lagged<'a>(&'a self, table: &Table<'a>) -> Result<Table<'a>> {
        let Case { series, table, records, dynamics, targets, .. } = self.case(table)?;
        let source = |tap: &Tap| &table.columns()[tap.column + if tap.is_output { 0 } else { targets.len() }];
        let rows = records.spans.iter().flat_map(|span| span.start + series.depth()..span.end);
        let whole: Vec<usize> =
            rows.filter(|&row| dynamics.taps.iter().all(|&tap| !records.value(tap, row).is_nan())).collect();
        let column = |(tap, input): (&Tap, &Input)| {
            let mut values = vec![f64::NAN; table.rows()];
            whole.iter().for_each(|&row| values[row] = source(tap).number(row - tap.lag));
            Column::numbers(input.name(), values)
        };
        Ok(table.with_columns(dynamics.taps.iter().zip(&self.schema.inputs).map(column).collect()))
    }

    /// A series model's errors one step ahead and running free, beside the naive forecast's.
    pub fn runs(&self, table: &Table) -> Result<SeriesScore> {
        let Case { series, targets, table, records, dynamics, weights } = self.case(table)?;
        let stretches = records.stretches(series.depth());
        if stretches.is_empty() {
            return Err(table.place(None, None).error(format!(
                "no row follows {} others with no gap; give a longer record",
                series.depth()
            )));
        }
        let squares = Squares::new(&dynamics, &weights, &records, &stretches, series.horizon);
        let segments = cut(&stretches, series.horizon.unwrap_or(usize::MAX), usize::MAX);
        let simulated = dynamics.simulate(&weights, &records, &segments);
        let mut free_run = Array2::from_elem((table.rows(), targets.len()), f64::NAN);
        for (row, values) in segments.into_iter().flatten().zip(simulated.chunks(targets.len())) {
            free_run
                .row_mut(row)
                .iter_mut()
                .zip(values)
                .zip(targets)
                .for_each(|((out, value), target)| *out = target.restore(*value));
        }
        Ok(SeriesScore {
            errors: squares.errors(targets.iter().map(|target| target.scale)),
            measured: table.select(0..targets.len()).to_array()?,
            free_run,
        })
    }

    /// Runs a series model free over the rows that lack a target, and then for `steps` past the end of
    /// each record. Intervals hold with probability `level`.
    pub fn forecast(&self, table: &Table, steps: usize, level: f64) -> Result<Forecast> {
        check_level(level)?;
        let case = self.case(table)?;
        if steps > 0 && !case.series.inputs.is_empty() {
            return Err(Error::option(
                "steps",
                "this model needs its future inputs; add rows that have those and no target",
            ));
        }
        crate::options::require("steps", Some(steps), &format!("at most {MAX_STEPS}"), |steps| {
            *steps <= MAX_STEPS
        })?;
        let mut places = Vec::new();
        let mut cells = Vec::new();
        for span in &case.records.spans {
            case.forecast_record(span.clone(), steps, &mut places, &mut cells)?;
        }
        if places.is_empty() {
            let remedy = if case.series.inputs.is_empty() {
                "give a number of steps"
            } else {
                "leave the target empty in the rows to forecast"
            };
            return Err(case
                .table
                .place(None, None)
                .error(format!("there is nothing to forecast; {remedy}")));
        }
        let count = case.targets.len();
        let reach = normal_reach(level);
        let [lower, values, upper] = [-reach, 0.0, reach].map(|reach| {
            Array2::from_shape_fn((places.len(), count), |(step, target)| {
                let (value, deviation): (f64, f64) = cells[step * count + target];
                case.targets[target].restore(value + reach * deviation)
            })
        });
        let (rows, ahead) = places.into_iter().unzip();
        Ok(Forecast { rows, ahead, values, lower, upper })
    }
}

impl Case<'_> {
    /// Adds each step's place, and each of its targets' standardised value and deviation.
    fn forecast_record(
        &self,
        span: std::ops::Range<usize>,
        steps: usize,
        places: &mut Vec<(usize, usize)>,
        cells: &mut Vec<(f64, f64)>,
    ) -> Result<()> {
        let own = |columns: &[Vec<f64>]| {
            columns.iter().map(|column| [&column[span.clone()], &vec![f64::NAN; steps]].concat()).collect()
        };
        let mut record = Records {
            step: None,
            outputs: own(&self.records.outputs),
            inputs: own(&self.records.inputs),
            spans: Vec::new(),
        };
        let count = self.targets.len();
        let length = span.len() + steps;
        let depth = self.series.depth();
        let known: Vec<usize> = (0..length)
            .map(|at| record.outputs.iter().filter(|column| !column[at].is_nan()).count())
            .collect();
        let row = |at: usize| span.start + at.min(span.len() - 1);
        let refuse = |at: usize, column: Option<usize>, problem: String| {
            Err(self
                .table
                .place(Some(row(at)), column.map(|index| &self.table.columns()[index]))
                .error(problem))
        };
        let mut start = 0;
        let mut since = 0;
        // Rows with no targets run together; one with some of them is a run of its own, and keeps those.
        for run in known.chunk_by(|&a, &b| a == b && a % count == 0) {
            let run = start..start + run.len();
            start = run.end;
            if known[run.start] == count {
                since = 0;
                continue;
            }
            if run.start < depth {
                return refuse(
                    run.start,
                    None,
                    format!(
                        "a forecast needs {depth} rows with targets before it, and there are {}; give more",
                        run.start
                    ),
                );
            }
            for (at, tap) in run.clone().flat_map(|at| self.dynamics.taps.iter().map(move |tap| (at, tap))) {
                if !tap.is_output && record.value(*tap, at).is_nan() {
                    return refuse(
                        at - tap.lag,
                        Some(count + tap.column),
                        "the forecast needs this input, and it is missing; fill it in".to_owned(),
                    );
                }
            }
            let simulated = self.dynamics.simulate(&self.weights, &record, std::slice::from_ref(&run));
            for (at, values) in run.zip(simulated.chunks(count)) {
                since += 1;
                if values.iter().any(|value| value.is_nan()) {
                    return refuse(
                        at,
                        None,
                        format!(
                            "the simulation diverges, {since} steps into its run; check that the \
                             inputs are like those of training, or train on a record that covers \
                             these"
                        ),
                    );
                }
                places.push((row(at), (at + 1).saturating_sub(span.len())));
                for (target, (column, &value)) in record.outputs.iter_mut().zip(values).enumerate() {
                    cells.push(if column[at].is_nan() {
                        (value, self.series.deviation(target, since))
                    } else {
                        (column[at], 0.0)
                    });
                    column[at] = cells[cells.len() - 1].0;
                }
            }
        }
        Ok(())
    }
}
