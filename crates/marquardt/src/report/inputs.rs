//! What each input does.

use maud::{Markup, html};
use ndarray::{Array2, Axis};

use super::chart::{Chart, Mark, Points};
use super::{DOTS, SHOWN, Sample, charts, cut_note, section};
use crate::data::{Column, Input, Table};
use crate::describe;
use crate::error::Result;
use crate::model::{Detail, PermutationImportance, Prediction};
use crate::tiles::Rows;

/// Inputs that get a bar, and a curve; and the levels in one.
const BARS: usize = 30;
const CURVES: usize = 12;
const LEVELS: usize = 12;
/// Points on a curve, and the rows that it is averaged over.
const GRID: usize = 48;
const BACKGROUND: usize = 40;

/// `None` unless the model leads from one number to numbers.
pub fn fitted_curves(sample: &Sample) -> Result<Option<Markup>> {
    let schema = &sample.model.schema;
    let [input @ Input::Number(_)] = &schema.inputs[..] else { return Ok(None) };
    let targets = schema.targets.quantities().len();
    if targets == 0 {
        return Ok(None);
    }
    let mut curves = Vec::new();
    for target in 0..targets.min(SHOWN) {
        curves.push(sample.fitted_curve(input, target)?);
    }
    Ok(Some(section("The fitted curve", html! { div.large { (charts(curves)) } })))
}

pub fn sections(sample: &Sample, influence: &PermutationImportance) -> Result<Markup> {
    let bars = influence_bars(sample, influence);
    let curves = response_curves(sample, influence)?;
    Ok(html! { (section("Influence", bars)) (section("Response", curves)) })
}

fn influence_bars(sample: &Sample, influence: &PermutationImportance) -> Markup {
    let schema = &sample.model.schema;
    let (_, top_share) = influence.ranking[0];
    let largest = top_share.max(f64::MIN_POSITIVE);
    html! {
        p.note { "How far predictions move when one input is taken from another row. Taking all of them is 1." }
        div.bars { @for (name, share) in influence.ranking.iter().take(BARS) {
            span { (name) }
            div { i style=(format!("width:{:.1}%", 100.0 * share / largest)) {} }
            b { (format!("{share:.2}")) }
        } }
        (cut_note(BARS, schema.inputs.len(), "inputs"))
        @for sentence in describe::dependences(influence) { p.warning { (sentence) "." } }
    }
}

/// Partial dependence on the inputs with the most influence.
fn response_curves(sample: &Sample, influence: &PermutationImportance) -> Result<Markup> {
    let schema = &sample.model.schema;
    let mut responses = Vec::new();
    for (name, _) in influence.ranking.iter().take(CURVES) {
        if let Some(index) = schema.inputs.iter().position(|input| input.name() == name) {
            responses.push(sample.response(index)?);
        }
    }
    let of_classes =
        || charts(responses.iter().map(|response| sample.response_chart(response, None, vec![0.0])));
    let of_target = |target: usize| {
        // One vertical range for all inputs, so that their effects can be compared.
        let means = || responses.iter().flat_map(|response| response.means.column(target).to_vec());
        let span = vec![means().fold(f64::NAN, f64::min), means().fold(f64::NAN, f64::max)];
        charts(responses.iter().map(|response| sample.response_chart(response, Some(target), span.clone())))
    };
    Ok(html! {
        p.note { "The mean prediction as one input varies and the others stay as they are in the rows." }
        @match schema.targets.quantities().len() {
            0 => (of_classes()),
            count => @for target in 0..count.min(SHOWN) { (of_target(target)) },
        }
        (cut_note(CURVES, schema.inputs.len(), "inputs"))
    })
}

/// How predictions go with one input.
struct Response<'a> {
    input: &'a Input,
    values: Vec<f64>,
    /// A row of mean predictions for each of the values.
    means: Array2<f64>,
}

impl Response<'_> {
    /// The few of `count` classes whose probabilities move most, in their own order.
    fn most_moved_classes(&self, count: usize) -> Vec<usize> {
        let movement = |class: usize| self.means.column(class).std(0.0);
        let mut classes: Vec<usize> = (0..count).collect();
        classes.sort_by(|&a, &b| movement(b).total_cmp(&movement(a)));
        classes.truncate(4);
        classes.sort_unstable();
        classes
    }
}

/// Even steps over an input's training range, on its transformed scale; or its first levels.
fn grid(input: &Input, count: usize) -> Vec<f64> {
    let Some(column) = input.numeric() else {
        return (0..input.levels().len().min(LEVELS)).map(|level| level as f64).collect();
    };
    let mut ends = [column.lowest, column.highest];
    column.standardize(&mut ends);
    let [low, high] = ends;
    (0..count).map(|step| column.restore(low + (high - low) * step as f64 / (count - 1) as f64)).collect()
}

/// One column of `outputs` against `values`.
fn curve(values: &[f64], outputs: &Array2<f64>, column: usize) -> Points {
    values.iter().zip(outputs.column(column)).map(|(&x, &y)| [x, y]).collect()
}

fn is_logarithmic(input: &Input) -> bool {
    input.numeric().is_some_and(|column| column.transform.is_some() && column.lowest > 0.0)
}

impl Sample<'_> {
    fn predict(&self, columns: Vec<Column>, detail: Detail) -> Result<Prediction> {
        let table = Table::new(columns)?;
        self.model.evaluate(&table, &Rows::All(table.rows()), detail)
    }

    fn response(&self, index: usize) -> Result<Response<'_>> {
        let input = &self.model.schema.inputs[index];
        let rows = self.rows.sample(BACKGROUND, 0);
        let values = grid(input, GRID);
        // The rows are repeated once for each value.
        let mut columns = Vec::new();
        for (place, column) in self.data.inputs.columns().iter().enumerate() {
            let mut cells = Vec::new();
            for &value in &values {
                cells.extend(rows.iter().map(|row| if place == index { value } else { column.number(row) }));
            }
            columns.push(Column::numbers(&column.name, cells));
        }
        let predictions = self.predict(columns, Detail::Values)?.values;
        let blocks = predictions.axis_chunks_iter(Axis(0), rows.count());
        let sums: Vec<_> = blocks.map(|block| block.sum_axis(Axis(0))).collect();
        let mean = |(value, output): (usize, usize)| sums[value][output] / rows.count() as f64;
        let means = Array2::from_shape_fn((sums.len(), predictions.ncols()), mean);
        Ok(Response { input, values, means })
    }

    /// Of one `target`, or else of the classes that it moves most.
    fn response_chart(&self, response: &Response, target: Option<usize>, span: Vec<f64>) -> Chart {
        let input = response.input;
        let targets = &self.model.schema.targets;
        let labels = targets.labels();
        let outputs = match target {
            Some(target) => vec![target],
            None => response.most_moved_classes(labels.len()),
        };
        let up = target.map_or("probability", |target| targets.names()[target]);
        let mut chart =
            Chart::new(input.name(), input.name(), up).logarithmic([is_logarithmic(input), false]);
        chart.levels = input.levels().iter().take(LEVELS).cloned().collect();
        chart.span = span;
        for output in outputs {
            let points = curve(&response.values, &response.means, output);
            let mark = if input.numeric().is_some() { Mark::Line(points) } else { Mark::Beads(points) };
            chart = chart.with(mark, labels.get(output).map_or("", String::as_str));
        }
        chart
    }

    fn fitted_curve(&self, input: &Input, target: usize) -> Result<Chart> {
        let values = grid(input, 300);
        let prediction =
            self.predict(vec![Column::numbers(input.name(), values.clone())], Detail::Variances)?;
        let line = |outputs: &Array2<f64>| curve(&values, outputs, target);
        let given = &self.data.inputs.columns()[0];
        let answers = &self.data.targets.columns()[target];
        let dots =
            self.rows.sample(DOTS, 0).iter().map(|row| [given.number(row), answers.number(row)]).collect();
        let band = self.model.interval_rule(0.95).ok().map(|rule| rule.intervals(prediction.clone()));
        let title = if band.is_some() { "With its 95% interval, over the data" } else { "Over the data" };
        let mut chart =
            Chart::new(title, input.name(), &answers.name).logarithmic([is_logarithmic(input), false]);
        if let Some(band) = band {
            chart = chart.with(Mark::Band(line(&band.lower), line(&band.upper)), "");
        }
        Ok(chart.with(Mark::Dots(dots), "data").with(Mark::Line(line(&prediction.values)), "model"))
    }
}
