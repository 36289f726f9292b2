//! Class weights, as factors on the rows' weights.

use crate::data::{Column, Dataset, Encoded, Schema, Targets};
use crate::error::{Error, Result};
use crate::options::ClassWeight;
use crate::tiles::Rows;

/// The dataset with each row's weight multiplied by that of its class.
pub fn apply<'a>(
    rule: &ClassWeight,
    schema: &Schema,
    data: &Dataset<'a>,
    rows: &Rows,
) -> Result<Dataset<'a>> {
    let refuse = |problem: String| Error::option("class_weight", problem);
    let Targets::Classes(classes) = &schema.targets else {
        return Err(refuse("the target has no classes; leave this out, or weigh the rows".to_owned()));
    };
    let encoded = Encoded::new(schema, data, rows)?;
    let mut factors = vec![1.0; classes.labels.len()];
    match rule {
        ClassWeight::Balanced => {
            let mut totals = vec![0.0; factors.len()];
            rows.iter().for_each(|row| totals[encoded.class(row)] += data.weight(row));
            let mean = totals.iter().sum::<f64>() / totals.len() as f64;
            factors = totals.iter().map(|total| mean / total).collect();
        }
        ClassWeight::Given(given) => {
            for (label, &factor) in given {
                let class = classes.find(label).ok_or_else(|| {
                    let known = classes.labels.join(", ");
                    refuse(format!("there is no class {label:?}; the classes are {known}"))
                })?;
                if !(0.0..=1e100).contains(&factor) {
                    return Err(refuse(format!("class {label:?} has weight {factor}; give zero or more")));
                }
                factors[class] = factor;
            }
        }
    }
    let mut weights = vec![0.0; data.inputs.rows()];
    rows.iter().for_each(|row| weights[row] = data.weight(row) * factors[encoded.class(row)]);
    Ok(Dataset { weights: Some(Column::numbers("weight", weights)), ..data.clone() })
}
