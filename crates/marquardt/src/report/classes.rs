//! How well classes are told apart.

use maud::{Markup, html};
use ndarray::Array2;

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

/// The probability that a row was given for a class, and whether it is of that class.
struct Case {
    probability: f64,
    is_member: bool,
}

struct Roc {
    area: f64,
    points: Points,
}

pub fn sections(Sample { model, data, rows }: &Sample, score: &ClassScore) -> Result<Markup> {
    let Targets::Classes(classes) = &model.schema.targets else { return Ok(html! {}) };
    let probabilities = model.evaluate(&data.inputs, rows, Detail::Values)?.values;
    let index = classes.index();
    let actual: Vec<Match> =
        rows.iter().map(|row| index.find_cell(&data.targets.columns()[0], row)).collect();
    let curves = roc_curves(&classes.labels, &probabilities, &actual);

    let mut headline = vec![("correct on these rows", percent(score.accuracy))];
    if let Some(wrong) = model.summary.estimate.as_ref().and_then(|estimate| *estimate.errors.first()?) {
        headline.push(("expected on new data", percent(1.0 - wrong)));
    }
    headline.push(("log-loss", figure(score.log_loss)));
    if let [(_, only)] = &curves[..] {
        headline.push(("area under the ROC", format!("{:.4}", only.area)));
    }
    let pictures = [roc_chart(curves), calibration_chart(&probabilities, &actual)];
    let body = html! { (figures(headline)) (charts(pictures)) };
    Ok(html! { (section("Errors", body)) (section("Confusion", confusion(score))) })
}

/// Each class's label and curve, the hardest first.
fn roc_curves<'a>(
    labels: &'a [String],
    probabilities: &Array2<f64>,
    actual: &[Match],
) -> Vec<(&'a str, Roc)> {
    // Of two classes, one curve mirrors the other.
    let first = if labels.len() == 2 { 1 } else { 0 };
    let mut curves = Vec::new();
    for (class, label) in labels.iter().enumerate().take(10 * WIDEST).skip(first) {
        let case = |(&probability, &actual)| Case { probability, is_member: Match::Label(class) == actual };
        let cases = probabilities.column(class).into_iter().zip(actual).map(case).collect();
        if let Some(curve) = roc(cases) {
            curves.push((label.as_str(), curve));
        }
    }
    curves.sort_by(|(_, a), (_, b)| a.area.total_cmp(&b.area));
    curves
}

fn roc_chart(curves: Vec<(&str, Roc)>) -> Chart {
    let title = if curves.len() > SHOWN { "ROC of the hardest classes" } else { "ROC" };
    let mut chart = Chart::new(title, "share of the others taken for it", "share of the class found")
        .with(Mark::Guide(vec![[0.0; 2], [1.0; 2]]), "");
    for (label, Roc { area, points }) in curves.into_iter().take(SHOWN) {
        chart = chart.with(Mark::Line(points), &format!("{label} ({area:.3})"));
    }
    chart
}

/// `None` unless both kinds of row are there.
fn roc(mut cases: Vec<Case>) -> Option<Roc> {
    cases.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    let members = cases.iter().filter(|case| case.is_member).count();
    let others = cases.len() - members;
    let mut points = vec![[0.0; 2]];
    let mut true_positives = 0;
    let mut false_positives = 0;
    let mut area = 0.0;
    for ties in cases.chunk_by(|a, b| a.probability == b.probability) {
        let tied_members = ties.iter().filter(|case| case.is_member).count();
        true_positives += tied_members;
        false_positives += ties.len() - tied_members;
        let last = points[points.len() - 1];
        let next = [false_positives as f64 / others as f64, true_positives as f64 / members as f64];
        area += 0.5 * (next[0] - last[0]) * (next[1] + last[1]);
        points.push(next);
    }
    if area.is_finite() { Some(Roc { area, points }) } else { None }
}

fn calibration_chart(probabilities: &Array2<f64>, actual: &[Match]) -> Chart {
    let mut answers = Vec::new();
    for (row, &actual) in probabilities.rows().into_iter().zip(actual) {
        let answer = argmax(row);
        answers.push(Case { probability: row[answer], is_member: actual == Match::Label(answer) });
    }
    Chart::new("Calibration", "probability of the answer", "share of answers that were right")
        .with(Mark::Guide(vec![[0.0; 2], [1.0; 2]]), "")
        .with(Mark::Beads(calibration(answers)), "")
}

/// Bins of a tenth, each joined to the next while it has too few rows.
fn calibration(mut answers: Vec<Case>) -> Points {
    answers.sort_by(|a, b| a.probability.total_cmp(&b.probability));
    // Just under ten, so that a probability of 1 falls in the last bin.
    let bin_of = |answer: &Case| (9.999 * answer.probability).floor();
    let mut points = Vec::new();
    let mut probability_sum = 0.0;
    let mut right = 0.0;
    let mut count = 0;
    for bin in answers.chunk_by(|a, b| bin_of(a) == bin_of(b)) {
        for answer in bin {
            probability_sum += answer.probability;
            right += f64::from(answer.is_member);
        }
        count += bin.len();
        if count >= FEWEST_IN_BIN {
            points.push([probability_sum / count as f64, right / count as f64]);
            probability_sum = 0.0;
            right = 0.0;
            count = 0;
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
    use super::*;

    #[test]
    fn the_area_is_the_chance_that_a_member_outranks_another_row() {
        let cases = [(0.9, true), (0.5, false), (0.5, true), (0.3, true), (0.1, false)];
        let cases = cases.map(|(probability, is_member)| Case { probability, is_member });
        let area = roc(cases.into()).unwrap().area;
        assert!((area - 4.5 / 6.0).abs() < 1e-15);
    }
}
