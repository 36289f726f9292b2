//! A model's errors.

use marquardt::Score;
use marquardt::model::{ClassScore, QuantityScore};
use serde_json::{Value, json};

use super::{counted, figure, grid, printable, r2, row};

/// Classes past which a confusion matrix is too wide to read.
const WIDEST_CONFUSION: usize = 30;

/// A line for each target.
pub fn brief(score: &Score) -> String {
    match score {
        Score::Classes(score) => {
            let wrong = format!("{:.2}% wrong", 100.0 * (1.0 - score.accuracy));
            if score.log_loss.is_nan() {
                wrong
            } else {
                format!("{wrong}, log-loss {}", figure(score.log_loss))
            }
        }
        Score::Quantities(scores) => {
            let line = |score: &QuantityScore| {
                format!("{}: RMSE {}, R² {}", printable(&score.name), figure(score.rmse), r2(score.r2))
            };
            scores.iter().map(line).collect::<Vec<_>>().join("\n")
        }
    }
}

pub fn full(score: &Score) -> String {
    match score {
        Score::Quantities(scores) => quantities(scores),
        Score::Classes(score) => classes(score),
    }
}

fn quantities(scores: &[QuantityScore]) -> String {
    let mut errors = vec![row("Target", ["Rows", "RMSE", "MAE", "R²", "Bias", "95% within", "Largest"])];
    let mut worst = vec![row("Worst rows", ["Line", "Actual", "Predicted"])];
    for score in scores {
        let [rmse, mae, bias, p95, largest] =
            [score.rmse, score.mae, score.bias, score.p95, score.largest].map(figure);
        errors.push(row(&score.name, [score.rows.to_string(), rmse, mae, r2(score.r2), bias, p95, largest]));
        for case in &score.worst {
            let [actual, predicted] = [case.actual, case.predicted].map(|value| super::rounded(value, 6));
            worst.push(row(&score.name, [case.line.to_string(), actual, predicted]));
        }
    }
    format!("{}\n{}", grid(&errors), grid(&worst))
}

fn classes(score: &ClassScore) -> String {
    let known = score.confusion[0].len();
    let mut facts = vec![
        ("Rows", score.rows.to_string()),
        ("Accuracy", format!("{:.2}%", 100.0 * score.accuracy)),
        ("Log-loss", figure(score.log_loss)),
    ];
    let unknown_rows: usize = score.confusion[known..].iter().flatten().sum();
    if unknown_rows > 0 {
        facts.push((
            "Unknown class",
            format!("{}, counted as wrong and left out of the log-loss", counted(unknown_rows, "row")),
        ));
    }
    if known > WIDEST_CONFUSION {
        return super::facts(&facts) + "\nThe confusion matrix is too wide to show; --json gives it.\n";
    }
    let mut confusion = vec![row("Actual \\ predicted", &score.classes[..known])];
    confusion.extend(score.classes.iter().zip(&score.confusion).map(|(class, counts)| row(class, counts)));
    format!("{}\n{}", super::facts(&facts), grid(&confusion))
}

pub fn json(score: &Score) -> Value {
    let scores = match score {
        Score::Classes(score) => return json!(score),
        Score::Quantities(scores) => scores,
    };
    let by_target = |field: fn(&QuantityScore) -> Value| {
        Value::from_iter(scores.iter().map(|score| (&score.name, field(score))))
    };
    json!({
        "rows": scores.iter().map(|score| score.rows).max(),
        "rmse": by_target(|score| score.rmse.into()),
        "mae": by_target(|score| score.mae.into()),
        "r2": by_target(|score| score.r2.into()),
        "bias": by_target(|score| score.bias.into()),
        "p95": by_target(|score| score.p95.into()),
        "largest": by_target(|score| score.largest.into()),
        "worst": by_target(|score| json!(score.worst)),
    })
}
