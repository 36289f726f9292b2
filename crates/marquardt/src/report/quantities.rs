//! How well numbers are predicted.

use maud::{Markup, html};
use ndarray::Array2;

use super::chart::{Chart, Mark, Points};
use super::{DOTS, SHOWN, Sample, charts, cut_note, figures, percent, section};
use crate::error::Result;
use crate::model::{Detail, Intervals, QuantityScore};
use crate::text::{figure, r2};

const LEVELS: [f64; 7] = [0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95];

pub fn sections(Sample { model, data, rows }: &Sample, scores: &[QuantityScore]) -> Result<Markup> {
    let prediction = model.evaluate(&data.inputs, rows, Detail::Variances)?;
    let intervals: Vec<Intervals> = LEVELS
        .iter()
        .filter_map(|&level| Some(model.interval_rule(level).ok()?.intervals(prediction.clone())))
        .collect();
    let of_target = |(target, score): (usize, &QuantityScore)| {
        let column = &data.targets.columns()[target];
        let actual = rows.iter().map(|row| column.number(row));
        let cases = actual.enumerate().filter(|(_, value)| !value.is_nan()).collect();
        let known = KnownValues { target, cases };
        let coverages: Vec<f64> = intervals.iter().map(|intervals| known.coverage(intervals)).collect();
        let expected = model.summary.estimate.as_ref().and_then(|estimate| *estimate.errors.get(target)?);
        let headline = headline(score, expected, coverages.last().copied());
        let pairs = known.against(&prediction.values);
        let mut pictures = vec![fit_chart(&pairs), residual_chart(&pairs)];
        if !coverages.is_empty() {
            pictures.push(coverage_chart(&coverages));
        }
        let title = if scores.len() > 1 { format!("Errors in {}", score.name) } else { "Errors".to_owned() };
        section(&title, html! { (figures(headline)) (charts(pictures)) })
    };
    Ok(html! {
        @for target in scores.iter().enumerate().take(SHOWN) { (of_target(target)) }
        (cut_note(SHOWN, scores.len(), "targets"))
    })
}

/// The values of one target that are not missing.
struct KnownValues {
    target: usize,
    /// Each with its row in the prediction.
    cases: Vec<(usize, f64)>,
}

impl KnownValues {
    /// The share of them that the intervals hold.
    fn coverage(&self, intervals: &Intervals) -> f64 {
        let is_held = |&&(row, actual): &&(usize, f64)| {
            let cell = [row, self.target];
            (intervals.lower[cell]..=intervals.upper[cell]).contains(&actual)
        };
        self.cases.iter().filter(is_held).count() as f64 / self.cases.len() as f64
    }

    /// Pairs of an actual and a predicted value, few enough to draw.
    fn against(&self, predicted: &Array2<f64>) -> Points {
        let stride = self.cases.len().div_ceil(DOTS).max(1);
        self.cases
            .iter()
            .step_by(stride)
            .map(|&(row, actual)| [actual, predicted[[row, self.target]]])
            .collect()
    }
}

fn headline(
    score: &QuantityScore,
    expected_rmse: Option<f64>,
    coverage: Option<f64>,
) -> Vec<(&'static str, String)> {
    let mut headline = vec![("RMSE on these rows", figure(score.rmse))];
    if let Some(rmse) = expected_rmse {
        headline.push(("RMSE expected on new data", figure(rmse)));
    }
    headline.push(("R²", r2(score.r2)));
    headline.push(("largest error", figure(score.largest)));
    if let Some(coverage) = coverage {
        headline.push(("within the 95% interval", percent(coverage)));
    }
    headline
}

fn fit_chart(pairs: &[[f64; 2]]) -> Chart {
    let [low, high] = extremes(pairs.iter().map(|&[actual, _]| actual));
    Chart::new("Predicted against actual", "actual", "predicted")
        .with(Mark::Guide(vec![[low, low], [high, high]]), "")
        .with(Mark::Dots(pairs.to_vec()), "")
}

fn residual_chart(pairs: &[[f64; 2]]) -> Chart {
    let [low, high] = extremes(pairs.iter().map(|&[_, predicted]| predicted));
    let residuals = pairs.iter().map(|&[actual, predicted]| [predicted, actual - predicted]).collect();
    Chart::new("Residuals", "predicted", "actual − predicted")
        .with(Mark::Guide(vec![[low, 0.0], [high, 0.0]]), "")
        .with(Mark::Dots(residuals), "")
}

/// `coverages` has a share for each of the [`LEVELS`].
fn coverage_chart(coverages: &[f64]) -> Chart {
    let points = LEVELS.iter().zip(coverages).map(|(level, held)| [100.0 * level, 100.0 * held]).collect();
    Chart::new("Do the intervals hold?", "promised, %", "held, %")
        .with(Mark::Guide(vec![[0.0; 2], [100.0; 2]]), "")
        .with(Mark::Beads(points), "")
}

/// The lowest and the highest; NaN if there are none.
fn extremes(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    [values.clone().fold(f64::NAN, f64::min), values.fold(f64::NAN, f64::max)]
}
