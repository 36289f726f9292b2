//! Parquet files, and folders of them. Only the columns that are needed are read.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;

use super::gather::{Gathered, Plan};
use super::{Format, Reader, arrow, damaged, guarded};
use crate::data::{Cell, ColumnBuilder, ColumnType, Decimal};
use crate::error::{Error, Place, Result};
use crate::parallel;

/// Cells in a batch.
const BATCH: usize = 1 << 20;
/// How a folder's name says that its rows have no value.
const NO_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// The multiply-adds that take as long as converting one cell.
const WORK_PER_CELL: f64 = 10.0;
const EXTENSIONS: [&str; 3] = ["parquet", "parq", "pq"];
/// The digits of the largest 64-bit number.
const NUMBER_WIDTH: usize = 20;

pub struct Parquet {
    plan: Plan,
    /// The indices of the columns to read.
    needed: Vec<usize>,
    /// The one being read comes first.
    parts: VecDeque<Part>,
    batches: Option<ParquetRecordBatchReader>,
    /// Rows read so far. Messages call the first one line 1.
    count: usize,
}

/// One file.
struct Part {
    name: String,
    source: Source,
    /// The columns that its folders give, with names such as `site=north`.
    partitions: Vec<(String, String)>,
}

enum Source {
    Path(PathBuf),
    Bytes(Bytes),
}

/// A column for one thread to fill from a batch.
struct Job<'a> {
    name: &'a str,
    column: &'a mut ColumnBuilder,
    result: Result<(), ArrowError>,
}

impl Parquet {
    pub fn of_bytes(bytes: Vec<u8>, file: &str, reader: &Reader) -> Result<Self> {
        let part =
            Part { name: file.to_owned(), source: Source::Bytes(bytes.into()), partitions: Vec::new() };
        Self::new(file, vec![part], reader)
    }

    pub fn of_file(path: &Path, reader: &Reader) -> Result<Self> {
        Self::new(&path.display().to_string(), vec![Part::at(path, Vec::new())], reader)
    }

    pub fn of_folder(folder: &Path, reader: &Reader) -> Result<Self> {
        let mut parts = Vec::new();
        find_parts(folder, &[], &mut parts).map_err(Error::io("read", folder))?;
        Self::new(&folder.display().to_string(), parts, reader)
    }

    fn new(file: &str, parts: Vec<Part>, reader: &Reader) -> Result<Self> {
        let empty =
            || Place::of(file).error("this is a folder with no .parquet files; give the table's own file");
        let first = parts.first().ok_or_else(empty)?;
        let schema = first.metadata()?.schema().clone();
        let categorical = pandas_categoricals(&schema);
        let mut columns = Vec::new();
        for field in schema.fields() {
            let is_categorical = categorical.contains(field.name());
            let column_type =
                if is_categorical { ColumnType::Text } else { arrow::column_type(field.data_type()) };
            columns.push((name_of(field).to_owned(), column_type));
        }
        for (name, _) in &first.partitions {
            if columns.iter().all(|(other, _)| other != name) {
                columns.push((name.clone(), ColumnType::Untyped));
            }
        }
        let plan = Plan::typed(file, columns, reader)?;
        let needed = needed_columns(&plan, reader);
        Ok(Self { plan, needed, parts: parts.into(), batches: None, count: 0 })
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(part) = self.parts.front() {
            let batches = match &mut self.batches {
                Some(batches) => batches,
                None => self.batches.insert(part.batches(&self.plan, &self.needed)?),
            };
            let read_batch = || batches.next().transpose().map_err(|cause| damaged(&part.name, cause));
            if let Some(batch) = guarded(&part.name, read_batch)? {
                return Ok(Some(batch));
            }
            self.parts.pop_front();
            self.batches = None;
        }
        Ok(None)
    }
}

impl Format for Parquet {
    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn read_into(&mut self, gathered: &mut Gathered) -> Result<bool> {
        let Some(batch) = self.next_batch()? else { return Ok(false) };
        let part = &self.parts[0];
        let rows = batch.num_rows();
        let schema = batch.schema();
        gathered.reserve(&self.plan.file, rows, self.needed.iter().copied())?;
        for _ in 0..rows {
            self.count += 1;
            gathered.begin_row(self.count);
        }
        let arrays: HashMap<&str, _> =
            schema.fields().iter().map(|field| name_of(field)).zip(batch.columns()).collect();
        let mut jobs = Vec::new();
        for (index, column) in gathered.columns.iter_mut().enumerate() {
            if self.needed.binary_search(&index).is_ok() {
                jobs.push(Job { name: &self.plan.columns[index].name, column, result: Ok(()) });
            }
        }
        parallel::run(WORK_PER_CELL * (rows * jobs.len()) as f64, || {
            parallel::for_each(&mut jobs, |_, job| match arrays.get(job.name) {
                Some(array) => job.result = arrow::append(array, job.column),
                None => {
                    let value = part.partition(job.name).unwrap_or_default();
                    for _ in 0..rows {
                        job.column.push_parsed(Cell::parse(value, Decimal::Point), value);
                    }
                }
            });
        });
        for job in jobs {
            job.result.map_err(|cause| damaged(&part.name, cause))?;
        }
        Ok(true)
    }
}

impl Part {
    fn at(path: &Path, partitions: Vec<(String, String)>) -> Self {
        Self { name: path.display().to_string(), source: Source::Path(path.to_owned()), partitions }
    }

    fn partition(&self, column: &str) -> Option<&str> {
        self.partitions.iter().find(|(name, _)| name == column).map(|(_, value)| value.as_str())
    }

    fn error(&self, cause: ParquetError) -> Error {
        damaged(&self.name, cause)
    }

    fn metadata(&self) -> Result<ArrowReaderMetadata> {
        guarded(&self.name, || {
            let metadata = match &self.source {
                Source::Path(path) => ArrowReaderMetadata::load(&open(path)?, Default::default()),
                Source::Bytes(bytes) => ArrowReaderMetadata::load(bytes, Default::default()),
            };
            metadata.map_err(|cause| self.error(cause))
        })
    }

    /// Its rows, with those of the `needed` columns that it holds.
    fn batches(&self, plan: &Plan, needed: &[usize]) -> Result<ParquetRecordBatchReader> {
        let metadata = self.metadata()?;
        let fields = self.fields(metadata.schema(), plan, needed)?;
        guarded(&self.name, || {
            let batches = match &self.source {
                Source::Path(path) => project(open(path)?, metadata, fields),
                Source::Bytes(bytes) => project(bytes.clone(), metadata, fields),
            };
            batches.map_err(|cause| self.error(cause))
        })
    }

    /// The indices of the `needed` columns among its fields.
    fn fields(&self, schema: &SchemaRef, plan: &Plan, needed: &[usize]) -> Result<Vec<usize>> {
        let places: HashMap<&str, usize> =
            schema.fields().iter().map(|field| name_of(field)).zip(0..).collect();
        let is_readable =
            |field: usize| arrow::column_type(schema.field(field).data_type()) != ColumnType::Unreadable;
        let mut fields = Vec::new();
        for name in needed.iter().map(|&index| &plan.columns[index].name) {
            match places.get(name.as_str()) {
                Some(&field) if is_readable(field) => fields.push(field),
                None if self.partition(name).is_some() => {}
                _ => {
                    let problem =
                        format!("it lacks the column {name:?} of the first file; give all the same columns");
                    return Err(Place::of(&self.name).error(problem));
                }
            }
        }
        Ok(fields)
    }
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(Error::io("read", path))
}

fn name_of(field: &Field) -> &str {
    field.name().trim()
}

fn project(
    source: impl ChunkReader + 'static,
    metadata: ArrowReaderMetadata,
    fields: Vec<usize>,
) -> Result<ParquetRecordBatchReader, ParquetError> {
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(source, metadata);
    let rows = BATCH.div_ceil(fields.len().max(1));
    let mask = ProjectionMask::roots(builder.parquet_schema(), fields);
    builder.with_projection(mask).with_batch_size(rows).build()
}

/// A name that is not there is the caller's to report.
fn needed_columns(plan: &Plan, reader: &Reader) -> Vec<usize> {
    let numbers = plan.numbers();
    let names = plan.names(&numbers);
    let found = |lists: &[String]| -> Vec<usize> {
        lists.iter().flat_map(|list| names.pick(&[list]).unwrap_or_default()).collect()
    };
    let is_needed_by_default = reader.needed.is_empty() || !reader.unneeded.is_empty();
    let mut is_needed = vec![is_needed_by_default; plan.columns.len()];
    for index in found(&reader.unneeded) {
        is_needed[index] = false;
    }
    for index in found(&reader.needed).into_iter().chain(plan.verbatim.iter().copied()) {
        is_needed[index] = true;
    }
    let is_readable = |index: usize| plan.columns[index].column_type != ColumnType::Unreadable;
    (0..is_needed.len()).filter(|&index| is_needed[index] && is_readable(index)).collect()
}

/// Parquet has no type for categories of numbers, so pandas lists them in its own metadata.
fn pandas_categoricals(schema: &Schema) -> Vec<String> {
    let text = schema.metadata().get("pandas").map_or("", String::as_str);
    let metadata: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let columns = metadata["columns"].as_array().into_iter().flatten();
    let categorical = columns.filter(|column| column["pandas_type"] == "categorical");
    categorical.filter_map(|column| Some(column["field_name"].as_str()?.to_owned())).collect()
}

/// Adds the files under `folder` in order, with `part-2` before `part-10`.
fn find_parts(folder: &Path, partitions: &[(String, String)], parts: &mut Vec<Part>) -> std::io::Result<()> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_cached_key(|entry| natural_order(&entry.file_name().to_string_lossy()));
    for entry in entries {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(['_', '.']) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            let decoded = |text| {
                percent_encoding::percent_decode_str(text).decode_utf8_lossy().replace(NO_PARTITION, "")
            };
            let partition = name.split_once('=').map(|(column, value)| (decoded(column), decoded(value)));
            find_parts(&path, &[partitions, partition.as_slice()].concat(), parts)?;
        } else if path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|&known| extension == known))
        {
            parts.push(Part::at(&path, partitions.to_vec()));
        }
    }
    Ok(())
}

/// A name with its numbers padded to one width.
fn natural_order(name: &str) -> String {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| {
        let width = if run[0].is_ascii_digit() { NUMBER_WIDTH } else { 0 };
        format!("{:0>width$}", String::from_utf8_lossy(run))
    };
    runs.map(padded).collect()
}
