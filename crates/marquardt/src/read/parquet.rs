//! Parquet files.

use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::gather::{Gathered, Plan, Value};
use super::heading::Heading;
use super::notation::Notation;
use super::{Format, Reader};
use crate::data::Decimal;
use crate::{Error, Place, Result};

/// Cells in a batch.
const BATCH: usize = 1 << 20;

pub struct Parquet {
    plan: Plan,
    rows: RowIter<'static>,
    /// Rows read so far. Messages call the first one line 1.
    count: usize,
}

fn damaged(file: &str, cause: &ParquetError) -> Error {
    Place::of(file).error(format!(
        "it cannot be read ({cause}); write it again, with snappy or zstd if it is compressed"
    ))
}

impl Parquet {
    pub fn open(bytes: Vec<u8>, file: &str, reader: &Reader) -> Result<Self> {
        let source =
            SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(|cause| damaged(file, &cause))?;
        let fields = source.metadata().file_metadata().schema().get_fields();
        let names = fields.iter().map(|field| field.name().trim().to_owned()).collect();
        let heading = Heading { names, line: Some(0), first_row: 0, notes: Vec::new() };
        let plan = Plan::new(file, heading, &[], Notation::Known(Decimal::Point), reader)?;
        Ok(Self { plan, rows: RowIter::from_file_into(Box::new(source)), count: 0 })
    }
}

impl Format for Parquet {
    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn read_into(&mut self, gathered: &mut Gathered) -> Result<bool> {
        for _ in 0..BATCH.div_ceil(self.plan.columns.len()) {
            let Some(row) = self.rows.next() else { return Ok(false) };
            let fields = row.map_err(|cause| damaged(&self.plan.file, &cause))?.into_columns();
            let values: Vec<Value> = fields.into_iter().map(|(_, field)| value_of(field)).collect();
            self.count += 1;
            gathered.add_values(&self.plan, self.count, &values)?;
        }
        Ok(true)
    }
}

fn value_of(field: Field) -> Value {
    match field {
        Field::Null => Value::Text(String::new()),
        Field::Double(number) => Value::Number(number),
        Field::Float(number) => Value::Number(number.into()),
        Field::Int(number) => Value::Number(number.into()),
        Field::Str(text) => Value::Text(text),
        // Long integers stay text, so that an identifier keeps all its digits when it is carried along.
        other => Value::Text(other.to_string()),
    }
}
