//! The file to learn from, and the part that each of its columns plays.

use std::path::PathBuf;

use marquardt::{Dataset, Error, Result, Table};

#[derive(clap::Args)]
pub struct Source {
    /// A CSV file with a header, or a pattern file such as FANN's; columns with no other part are inputs
    pub file: PathBuf,
    /// The columns to predict, by name or by number from 1; a pattern file has its own
    #[arg(short, long, value_name = "COL[,COL]")]
    target: Vec<String>,
    /// The column that says how much each row counts: 2 is the row listed twice, and 0 leaves it out
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
}

impl Source {
    pub fn read(&self) -> Result<Dataset<'static>> {
        let table = Table::read(&self.file)?;
        let data = table.with_targets(&column_keys(&table, &self.target))?;
        let Some(key) = &self.weights else { return Ok(data) };
        let weights = table.columns()[table.find(key)?].clone();
        let inputs = data.inputs.columns();
        let Some(place) = inputs.iter().position(|input| input.name == weights.name) else {
            let problem = format!("{:?} is a target; name another column", weights.name);
            return Err(Error::Option { name: "weights", problem });
        };
        let inputs = data.inputs.select((0..inputs.len()).filter(|&index| index != place));
        Ok(Dataset { inputs, targets: data.targets, weights: Some(weights) })
    }
}

/// Splits lists at their commas, unless the whole of one is a column's name.
fn column_keys<'a>(table: &Table, lists: &'a [String]) -> Vec<&'a str> {
    let keys = |list: &'a String| {
        if table.find(list).is_ok() { vec![&list[..]] } else { list.split(',').map(str::trim).collect() }
    };
    lists.iter().flat_map(keys).collect()
}
