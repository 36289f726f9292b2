//! A model's errors on rows whose answers are known.

use super::{Detail, Model};
use crate::data::{Dataset, Table};
use crate::error::Result;
use crate::likelihood::{Score, Scored};

impl Model {
    /// The model's errors on a table that holds both its inputs and its targets.
    pub fn test(&self, table: &Table) -> Result<Score> {
        self.score(&table.clone().into())
    }

    /// The model's errors on a dataset. Those of a series model are one step ahead; see also [`Model::runs`].
    pub fn score(&self, data: &Dataset) -> Result<Score> {
        let (data, rows) = self.align(data)?;
        Ok(self.likelihood.score(&Scored {
            actual: &data.targets,
            rows: &rows,
            predicted: self.evaluate(&data.inputs, &rows, Detail::Values)?.values,
            outputs: &|| self.graph.outputs(&data.inputs, &rows),
        }))
    }
}
