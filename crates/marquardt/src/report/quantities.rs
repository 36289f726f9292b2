//! How well numbers are predicted.

use maud::{Markup, html};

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
        let known: Vec<(usize, f64)> =
            rows.iter().map(|row| column.number(row)).enumerate().filter(|case| !case.1.is_nan()).collect();
        let held = |own: &Intervals| {
            known
                .iter()
                .filter(|(at, actual)| (own.lower[[*at, target]]..=own.upper[[*at, target]]).contains(actual))
                .count() as f64
                / known.len() as f64
        };
        let pairs: Points = known
            .iter()
            .step_by(known.len().div_ceil(DOTS).max(1))
            .map(|&(at, actual)| [actual, prediction.values[[at, target]]])
            .collect();
        let ends = |axis: usize| {
            [f64::min, f64::max].map(|pick| pairs.iter().map(|pair| pair[axis]).fold(f64::NAN, pick))
        };
        let fit = Chart::new("Predicted against actual", "actual", "predicted")
            .with(Mark::Guide(ends(0).map(|end| [end; 2]).to_vec()), "");
        let residuals = Chart::new("Residuals", "predicted", "actual − predicted")
            .with(Mark::Guide(ends(1).map(|end| [end, 0.0]).to_vec()), "")
            .with(
                Mark::Dots(
                    pairs.iter().map(|[actual, predicted]| [*predicted, actual - predicted]).collect(),
                ),
                "",
            );
        let coverage = Chart::new("Do the intervals hold?", "promised, %", "held, %")
            .with(Mark::Guide(vec![[0.0; 2], [100.0; 2]]), "")
            .with(
                Mark::Beads(
                    LEVELS
                        .iter()
                        .zip(&intervals)
                        .map(|(level, own)| [100.0 * level, 100.0 * held(own)])
                        .collect(),
                ),
                "",
            );
        let expected = model.summary.estimate.as_ref().and_then(|estimate| *estimate.errors.get(target)?);
        let headline = [("RMSE on these rows", figure(score.rmse))]
            .into_iter()
            .chain(expected.map(|error| ("RMSE expected on new data", figure(error))));
        let headline = headline.chain([("R²", r2(score.r2)), ("largest error", figure(score.largest))]);
        let headline =
            headline.chain(intervals.last().map(|own| ("within the 95% interval", percent(held(own)))));
        let pictures = [fit.with(Mark::Dots(pairs), ""), residuals].into_iter();
        let pictures = pictures.chain((!intervals.is_empty()).then_some(coverage));
        let body = html! { (figures(headline)) (charts(pictures)) };
        section(
            &if scores.len() > 1 { format!("Errors in {}", score.name) } else { "Errors".to_owned() },
            body,
        )
    };
    Ok(html! {
        @for target in scores.iter().enumerate().take(SHOWN) { (of_target(target)) }
        (cut_note(SHOWN, scores.len(), "targets"))
    })
}
