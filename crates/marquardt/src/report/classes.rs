//! How well classes are told apart.

use maud::{Markup, html};

use super::chart::{Chart, Mark, Points};
use super::{SHOWN, Sample, charts, cut_note, figures, percent, section};
use crate::data::{Match, Targets};
use crate::error::Result;
use crate::model::{ClassScore, Detail};
use crate::stats::argmax;
use crate::text::figure;

/// Classes in the confusion matrix.
const WIDEST: usize = 40;
/// The fewest rows behind a point of the calibration curve.
const FEWEST_IN_BIN: usize = 10;

pub fn sections(Sample { model, data, rows }: &Sample, score: &ClassScore) -> Result<Markup> {
    let Targets::Classes(classes) = &model.schema.targets else { return Ok(html! {}) };
    let probabilities = model.evaluate(&data.inputs, rows, Detail::Values)?.values;
    let index = classes.index();
    let actual: Vec<Match> =
        rows.iter().map(|row| index.find_cell(&data.targets.columns()[0], row)).collect();
    let of_class = |class: usize| {
        probabilities
            .column(class)
            .into_iter()
            .zip(&actual)
            .map(|(&p, &own)| (p, own == Match::Label(class)))
            .collect()
    };

    let mut curves: Vec<_> = (usize::from(classes.labels.len() == 2)..classes.labels.len().min(10 * WIDEST))
        .filter_map(|class| Some((class, roc(of_class(class))?)))
        .collect();
    curves.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
    let title = if curves.len() > SHOWN { "ROC of the hardest classes" } else { "ROC" };
    let blank = Chart::new(title, "share of the others taken for it", "share of the class found")
        .with(Mark::Guide(vec![[0.0; 2], [1.0; 2]]), "");
    let area = (curves.len() == 1).then(|| ("area under the ROC", format!("{:.4}", curves[0].1.0)));
    let add = |chart: Chart, (class, (area, points)): (usize, (f64, Points))| {
        chart.with(Mark::Line(points), &format!("{} ({area:.3})", classes.labels[class]))
    };
    let roc = curves.into_iter().take(SHOWN).fold(blank, add);

    let answers = probabilities
        .rows()
        .into_iter()
        .zip(&actual)
        .map(|(row, &own)| (row[argmax(row)], own == Match::Label(argmax(row))));
    let calibration =
        Chart::new("Calibration", "probability of the answer", "share of answers that were right")
            .with(Mark::Guide(vec![[0.0; 2], [1.0; 2]]), "")
            .with(Mark::Beads(calibration(answers.collect())), "");
    let expected = model.summary.estimate.as_ref().and_then(|estimate| *estimate.errors.first()?);
    let headline = [("correct on these rows", percent(score.accuracy))]
        .into_iter()
        .chain(expected.map(|wrong| ("expected on new data", percent(1.0 - wrong))));
    let headline = headline.chain([("log-loss", figure(score.log_loss))]).chain(area);
    let body = html! { (figures(headline)) (charts([roc, calibration])) };
    Ok(html! { (section("Errors", body)) (section("Confusion", confusion(score))) })
}

/// The area and the curve; `None` unless both kinds of row are there.
fn roc(mut cases: Vec<(f64, bool)>) -> Option<(f64, Points)> {
    cases.sort_by(|a, b| b.0.total_cmp(&a.0));
    let members = cases.iter().filter(|case| case.1).count();
    let mut points = vec![[0.0; 2]];
    let mut counts = [0, 0];
    let mut area = 0.0;
    for ties in cases.chunk_by(|a, b| a.0 == b.0) {
        ties.iter().for_each(|case| counts[usize::from(case.1)] += 1);
        let last = points[points.len() - 1];
        let next = [counts[0] as f64 / (cases.len() - members) as f64, counts[1] as f64 / members as f64];
        area += 0.5 * (next[0] - last[0]) * (next[1] + last[1]);
        points.push(next);
    }
    area.is_finite().then_some((area, points))
}

/// Bins of a tenth, each joined to the next while it has too few rows.
fn calibration(mut answers: Vec<(f64, bool)>) -> Points {
    answers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut points = Vec::new();
    let mut sums = [0.0; 2];
    let mut count = 0;
    for bin in answers.chunk_by(|a, b| (9.999 * a.0).floor() == (9.999 * b.0).floor()) {
        bin.iter()
            .for_each(|&(probability, right)| sums = [sums[0] + probability, sums[1] + f64::from(right)]);
        count += bin.len();
        if count >= FEWEST_IN_BIN {
            points.push(sums.map(|sum| sum / count as f64));
            (sums, count) = ([0.0; 2], 0);
        }
    }
    points
}

fn confusion(score: &ClassScore) -> Markup {
    let known = score.confusion[0].len();
    // The root lets a rare mistake show beside a full diagonal.
    let shade = |count: usize, row: &[usize]| {
        format!("--share:{:.2}", (count as f64 / row.iter().sum::<usize>().max(1) as f64).sqrt())
    };
    html! {
        p.note { "A row for each true class, and a column for each answer." }
        div.scroll { table.confusion {
            tr { td {} @for class in score.classes[..known].iter().take(WIDEST) { th scope="col" { (class) } } }
            @for (actual, (class, row)) in score.classes.iter().zip(&score.confusion).enumerate().take(WIDEST) {
                tr {
                    th scope="row" { (class) }
                    @for (answer, &count) in row.iter().enumerate().take(WIDEST) {
                        @let colour = if answer == actual { "c0" } else { "c1" };
                        @if count == 0 { td {} } @else { td.(colour) style=(shade(count, row)) { (count) } }
                    }
                }
            }
        } }
        (cut_note(WIDEST, score.classes.len(), "classes"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_area_is_the_chance_that_a_member_outranks_another_row() {
        let (area, _) =
            super::roc(vec![(0.9, true), (0.5, false), (0.5, true), (0.3, true), (0.1, false)]).unwrap();
        assert!((area - 4.5 / 6.0).abs() < 1e-15);
    }
}
