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
    let ([input @ Input::Number(_)], targets @ [_, ..]) = (&schema.inputs[..], schema.targets.quantities())
    else {
        return Ok(None);
    };
    let curves = (0..targets.len().min(SHOWN)).map(|target| sample.fitted_curve(input, target));
    Ok(Some(section(
        "The fitted curve",
        html! { div.large { (charts(curves.collect::<Result<Vec<_>>>()?)) } },
    )))
}

pub fn sections(sample: &Sample, influence: &PermutationImportance) -> Result<Markup> {
    let schema = &sample.model.schema;
    let largest = influence.ranking[0].1.max(f64::MIN_POSITIVE);
    let bars = html! {
        p.note { "How far predictions move when one input is taken from another row. Taking all of them is 1." }
        div.bars { @for (name, share) in influence.ranking.iter().take(BARS) {
            span { (name) }
            div { i style=(format!("width:{:.1}%", 100.0 * share / largest)) {} }
            b { (format!("{share:.2}")) }
        } }
        (cut_note(BARS, schema.inputs.len(), "inputs"))
        @for sentence in describe::dependences(influence) { p.warning { (sentence) "." } }
    };
    let leading = influence
        .ranking
        .iter()
        .take(CURVES)
        .filter_map(|(name, _)| schema.inputs.iter().position(|input| input.name() == name));
    let responses = leading.map(|index| sample.response(index)).collect::<Result<Vec<_>>>()?;

    let of_target = |target: usize| {
        let values = || responses.iter().flat_map(|(_, _, means)| means.column(target).to_vec());
        let span = vec![values().fold(f64::NAN, f64::min), values().fold(f64::NAN, f64::max)];
        charts(responses.iter().map(|response| sample.response_chart(response, Some(target), span.clone())))
    };
    let curves = html! {
        p.note { "The mean prediction as one input varies and the others stay as they are in the rows." }
        @match schema.targets.quantities().len() {
            0 => (charts(responses.iter().map(|response| sample.response_chart(response, None, vec![0.0])))),
            count => @for target in 0..count.min(SHOWN) { (of_target(target)) },
        }
        (cut_note(CURVES, schema.inputs.len(), "inputs"))
    };
    Ok(html! { (section("Influence", bars)) (section("Response", curves)) })
}

/// An input, its values, and a row of mean predictions for each.
type Response<'a> = (&'a Input, Vec<f64>, Array2<f64>);

/// Even steps over an input's training range, on its warped scale; or its first levels.
fn grid(input: &Input, count: usize) -> Vec<f64> {
    let Some(own) = input.numeric() else {
        return (0..input.levels().len().min(LEVELS)).map(|level| level as f64).collect();
    };
    let mut ends = [own.lowest, own.highest];
    own.standardize(&mut ends);
    (0..count)
        .map(|step| own.restore(ends[0] + (ends[1] - ends[0]) * step as f64 / (count - 1) as f64))
        .collect()
}

fn is_logarithmic(input: &Input) -> bool {
    input.numeric().is_some_and(|own| own.transform.is_some() && own.lowest > 0.0)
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
        let column = |(own, column): (usize, &Column)| {
            let cells = values.iter().flat_map(|&value| {
                rows.iter().map(move |row| if own == index { value } else { column.number(row) })
            });
            Column::numbers(&column.name, cells.collect())
        };
        let all = self
            .predict(self.data.inputs.columns().iter().enumerate().map(column).collect(), Detail::Values)?
            .values;
        let sums: Vec<_> =
            all.axis_chunks_iter(Axis(0), rows.count()).map(|chunk| chunk.sum_axis(Axis(0))).collect();
        Ok((
            input,
            values,
            Array2::from_shape_fn((sums.len(), all.ncols()), |(at, output)| {
                sums[at][output] / rows.count() as f64
            }),
        ))
    }

    /// Of one `target`, or else of the classes that it moves most.
    fn response_chart(
        &self,
        (input, values, means): &Response,
        target: Option<usize>,
        span: Vec<f64>,
    ) -> Chart {
        let targets = self.model.schema.targets.names();
        let labels = self.model.schema.targets.labels();
        let mut outputs: Vec<usize> =
            target.map_or_else(|| (0..labels.len()).collect(), |target| vec![target]);
        outputs.sort_by(|&a, &b| means.column(b).std(0.0).total_cmp(&means.column(a).std(0.0)));
        outputs.truncate(4);
        outputs.sort_unstable();
        let mut chart =
            Chart::new(input.name(), input.name(), target.map_or("probability", |target| targets[target]))
                .logarithmic([is_logarithmic(input), false]);
        (chart.levels, chart.span) = (input.levels().iter().take(LEVELS).cloned().collect(), span);
        outputs.into_iter().fold(chart, |chart, output| {
            let points = values.iter().zip(means.column(output)).map(|(&x, &y)| [x, y]).collect();
            chart.with(
                if input.numeric().is_some() { Mark::Line(points) } else { Mark::Beads(points) },
                labels.get(output).map_or("", String::as_str),
            )
        })
    }

    fn fitted_curve(&self, input: &Input, target: usize) -> Result<Chart> {
        let values = grid(input, 300);
        let model = self.model;
        let prediction =
            self.predict(vec![Column::numbers(input.name(), values.clone())], Detail::Variances)?;
        let line = |array: &Array2<f64>| {
            values.iter().zip(array.column(target)).map(|(&x, &y)| [x, y]).collect::<Points>()
        };
        let given = &self.data.inputs.columns()[0];
        let answers = &self.data.targets.columns()[target];
        let dots =
            self.rows.sample(DOTS, 0).iter().map(|row| [given.number(row), answers.number(row)]).collect();
        let band = model
            .interval_rule(0.95)
            .ok()
            .map(|rule| rule.intervals(prediction.clone()))
            .map(|band| (line(&band.lower), line(&band.upper)));
        let title = if band.is_some() { "With its 95% interval, over the data" } else { "Over the data" };
        let (lower, upper) = band.unwrap_or_default();
        let chart =
            Chart::new(title, input.name(), &answers.name).logarithmic([is_logarithmic(input), false]);
        Ok(chart
            .with(Mark::Band(lower, upper), "")
            .with(Mark::Dots(dots), "data")
            .with(Mark::Line(line(&prediction.values)), "model"))
    }
}
