//! How files are read, and the part that each column of a training file plays.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use marquardt::data::Decimal;
use marquardt::{ColumnOptions, Dataset, Model, Options, Reader, Result, Roles, Table};

use crate::arguments::one_of;

/// The path that stands for standard input, and its name in messages.
const STDIN_PATH: &str = "-";
const STDIN_NAME: &str = "standard input";

/// Reads a whole file, or standard input.
pub fn read(reader: &Reader, path: &Path) -> Result<Table<'static>> {
    if path == Path::new(STDIN_PATH) {
        reader.read_from(std::io::stdin(), STDIN_NAME)
    } else {
        reader.read(path)
    }
}

/// Hands a file, or standard input, to `visit` in batches of rows.
pub fn stream(
    reader: &Reader,
    path: &Path,
    visit: impl FnMut(Table<'static>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    if path == Path::new(STDIN_PATH) {
        reader.stream_from(std::io::stdin(), STDIN_NAME, visit)
    } else {
        reader.stream(path, visit)
    }
}

/// What a file cannot show by itself.
#[derive(Args)]
#[command(next_help_heading = "Reading files")]
pub struct Reading {
    /// A cell that stands for a gap, such as -999; repeat it for more. A model remembers these
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// What to make of a category that training never saw
    #[arg(long, value_enum, default_value_t)]
    unknown: Unknown,
    /// The sheet of a workbook, by name or by number from 1; or the variables of a .mat or .npz file
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What stands between cells: one character, tab or space [default: as the file shows]
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,
    /// The mark before decimals [default: as the file shows]
    #[arg(long, value_name = "MARK", value_parser = one_of::<Decimal>(Decimal::ALL))]
    decimal: Option<Decimal>,
    /// The line that names the columns [default: as the file shows]
    #[arg(long, value_name = "LINE|none", value_parser = header)]
    header: Option<usize>,
    /// The encoding of text that is neither UTF-8 nor UTF-16, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Unknown {
    Error,
    #[default]
    Missing,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[only] if !b"\"\r\n".contains(&only) => Ok(only),
        _ => Err("give one character such as ';', or tab or space"),
    }
}

fn header(text: &str) -> Result<usize, &'static str> {
    if text == "none" { Ok(0) } else { text.parse().map_err(|_| "give the number of a line, or none") }
}

impl Reading {
    pub fn reader(&self) -> Reader {
        Reader {
            sheet: self.sheet.clone(),
            separator: self.separator,
            decimal: self.decimal,
            header: self.header,
            encoding: self.encoding.clone(),
            missing: self.missing.clone(),
            unknown_as_missing: self.unknown == Unknown::Missing,
            ..Reader::default()
        }
    }

    /// For a file with a model's columns.
    pub fn reader_for(&self, model: &Model) -> Reader {
        let schema = model.schema();
        let needed = schema.input_names().into_iter().chain(schema.targets.names()).map(str::to_owned);
        // A series model's inputs are lags, and an unnamed one's go by position.
        let needed = if model.series().is_none() && schema.named { needed.collect() } else { Vec::new() };
        Reader { needed, ..self.reader().for_schema(schema) }
    }
}

#[derive(Args)]
pub struct Source {
    /// A table (CSV and its kin, a workbook, Parquet, .mat, .npy, .npz; any of them gzipped) or a pattern
    /// file such as FANN's; - is standard input
    pub file: PathBuf,
    /// The columns to predict, by name or by number from 1; a pattern file has its own
    #[arg(short, long, value_name = "COL[,COL]")]
    target: Vec<String>,
    /// Use only these inputs: names, numbers, ranges such as 2-5, patterns such as 'temp*'
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    inputs: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    ignore: Vec<String>,
    /// Take these inputs as categories, whatever they look like
    #[arg(long, value_name = "COLS", help_heading = "Columns")]
    categorical: Vec<String>,
    /// Take values that look like codes for a gap, such as -999 or a class NA, as true values
    #[arg(long, help_heading = "Columns")]
    allow_codes: bool,
    /// The column that says how much each row counts: 2 is the row listed twice, and 0 leaves it out
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    weights: Option<String>,
    /// Measure the error on unseen groups of this column, such as specimens or patients
    #[arg(long, value_name = "COL", help_heading = "Error on new data")]
    group: Option<String>,
    /// Measure the error on later rows, by this column of dates or numbers
    #[arg(long, value_name = "COL", help_heading = "Error on new data")]
    time: Option<String>,
    /// Take the rows as independent, even if their dates or errors show an order in time
    #[arg(long, help_heading = "Error on new data")]
    independent: bool,
    #[command(flatten)]
    pub reading: Reading,
}

impl Source {
    /// Reads the file. `sequence` is a further column that is needed.
    pub fn read(&self, sequence: Option<&String>) -> Result<Table<'static>> {
        let roles =
            [self.weights.as_ref(), self.group.as_ref(), self.time.as_ref(), sequence].into_iter().flatten();
        let needed: Vec<String> = self.target.iter().chain(roles).cloned().collect();
        let reader = match (&self.inputs[..], &self.ignore[..]) {
            ([], []) => self.reading.reader(),
            ([], ignored) => Reader { needed, unneeded: ignored.to_vec(), ..self.reading.reader() },
            (inputs, _) => Reader { needed: [&needed, inputs].concat(), ..self.reading.reader() },
        };
        read(&reader, &self.file)
    }

    /// The dataset, and `options` with what is said here of its columns. A `sequence` is a group.
    pub fn dataset_and_options(
        &self,
        table: &Table<'static>,
        sequence: Option<&String>,
        options: Options,
    ) -> Result<(Dataset<'static>, Options)> {
        let data = table.with_roles(&Roles {
            targets: self.target.clone(),
            inputs: self.inputs.clone(),
            ignore: self.ignore.clone(),
            weights: self.weights.clone(),
            group: self.group.as_ref().or(sequence).cloned(),
            time: self.time.clone(),
        })?;
        // Numbers count the file's columns, and the library sees only the inputs.
        let names = table.names();
        let inputs = data.inputs.names();
        let categorical = table.pick(&self.categorical)?.into_iter().map(|index| names[index]);
        let columns = ColumnOptions {
            categorical: categorical.filter(|name| inputs.contains(name)).map(str::to_owned).collect(),
            missing: self.reading.missing.clone(),
            allow_codes: self.allow_codes,
            keep_identifiers: !self.inputs.is_empty(),
        };
        Ok((data, Options { columns, independent: self.independent, ..options }))
    }

    /// Another file with the columns of `data`, if one is named.
    pub fn read_alike(
        &self,
        path: Option<impl AsRef<Path>>,
        data: &Dataset,
    ) -> Result<Option<Dataset<'static>>> {
        let reader = self.reading.reader().for_dataset(data);
        path.map(|path| read(&reader, path.as_ref()).map(Dataset::from)).transpose()
    }
}
