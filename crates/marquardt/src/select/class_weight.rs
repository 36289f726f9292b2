//! Class weights, as factors on the rows' weights.

use std::collections::BTreeMap;

use crate::data::{Classes, Column, Dataset};
use crate::error::{Error, Result};
use crate::likelihood::Likelihood;
use crate::recipe::ClassWeight;
use crate::stats::mean;
use crate::tiles::Rows;

/// As for the weight of a row.
const LARGEST_FACTOR: f64 = 1e100;

/// Each row's weight times that of its class.
pub fn row_weights(
    rule: &ClassWeight,
    likelihood: &dyn Likelihood,
    data: &Dataset,
    rows: &Rows,
) -> Result<Column<'static>> {
    let Some(classes) = likelihood.classes() else {
        return Err(refuse("the target has no classes; leave this out, or weigh the rows".to_owned()));
    };
    let numbers = classes.numbers(&data.targets, rows)?;
    let class = |row: usize| numbers.columns()[0].number(row) as usize;
    let factors = match rule {
        ClassWeight::Given(given) => given_factors(given, classes)?,
        ClassWeight::Balanced => {
            let mut totals = vec![0.0; classes.labels.len()];
            for row in rows.iter() {
                totals[class(row)] += data.weight(row);
            }
            let mean_total = mean(totals.iter().copied());
            totals.iter().map(|total| mean_total / total).collect()
        }
    };
    let mut weights = vec![0.0; data.inputs.rows()];
    for row in rows.iter() {
        weights[row] = data.weight(row) * factors[class(row)];
    }
    Ok(Column::numbers("weight", weights))
}

fn given_factors(given: &BTreeMap<String, f64>, classes: &Classes) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; classes.labels.len()];
    for (label, &factor) in given {
        let Some(class) = classes.find(label) else {
            let known = classes.labels.join(", ");
            return Err(refuse(format!("there is no class {label:?}; the classes are {known}")));
        };
        if !(0.0..=LARGEST_FACTOR).contains(&factor) {
            return Err(refuse(format!("class {label:?} has weight {factor}; give zero or more")));
        }
        factors[class] = factor;
    }
    Ok(factors)
}

fn refuse(problem: String) -> Error {
    Error::option("class_weight", problem)
}
