//! Files as tables: delimited text, workbooks, Parquet and pattern files. `docs/tables.md` gives the rules.

mod delimited;
mod dialect;
pub(crate) mod free_format;
mod gather;
mod heading;
mod notation;
mod parquet;
pub(crate) mod patterns;
mod plain;
mod workbook;

use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use self::gather::{Gathered, Plan};
use crate::data::{Cell, Dataset, Decimal, Layout, Table, folded};
use crate::{Error, Place, Result};

/// The most columns in a file.
const MAX_COLUMNS: usize = 100_000;
/// What a spreadsheet calls the row that sums up the others.
const TOTALS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "totaal"];

/// How to read a file. Whatever is left unsaid is found from the file itself.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    /// The sheet of a workbook, by name or by number from 1. It is needed if several have cells.
    pub sheet: Option<String>,
    /// What stands between cells; a space means any run of blanks.
    pub separator: Option<u8>,
    /// The mark before decimals.
    pub decimal: Option<Decimal>,
    /// The line that names the columns, or 0 if none does.
    pub header: Option<usize>,
    /// The encoding of text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
    pub encoding: Option<String>,
    /// Cells that stand for gaps, besides the usual ones.
    pub missing: Vec<String>,
    /// See [`Table::unknown_as_missing`].
    pub unknown_as_missing: bool,
    /// The columns of a pattern file that counts only its rows.
    pub layout: Option<Layout>,
    /// Columns to keep as they are written as well, for [`Table::verbatim`].
    pub verbatim: Vec<String>,
}

/// Rows in some format, a few at a time.
trait Format {
    fn plan(&self) -> &Plan;

    /// Adds some rows. False once there are no more.
    fn read_into(&mut self, gathered: &mut Gathered) -> Result<bool>;
}

enum Opened<'a> {
    Whole(Table<'static>),
    Rows(Box<dyn Format + 'a>),
}

impl Reader {
    /// Reads a whole file; `-` is standard input.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table<'static>> {
        self.finish(self.open_path(path.as_ref())?.whole()?)
    }

    /// Reads a file's contents; `name` is its name in messages.
    pub fn read_bytes(&self, bytes: &[u8], name: &str) -> Result<Table<'static>> {
        self.finish(self.open(bytes, name)?.whole()?)
    }

    /// Hands a file to `visit` in batches of rows, at least one. A text file is never in memory whole.
    pub fn stream<E: From<Error>>(
        &self,
        path: impl AsRef<Path>,
        mut visit: impl FnMut(Table<'static>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut format = match self.open_path(path.as_ref())? {
            Opened::Whole(table) => return visit(self.finish(table)?),
            Opened::Rows(format) => format,
        };
        let mut gathered = Gathered::new(format.plan());
        loop {
            let more = format.read_into(&mut gathered)?;
            visit(self.finish(gathered.take_table(format.plan())?)?)?;
            if !more {
                return Ok(());
            }
        }
    }

    /// Reads another file with the columns of `data`, such as one to test on.
    pub fn read_alike(&self, path: impl AsRef<Path>, data: &Dataset) -> Result<Dataset<'static>> {
        let named = || Layout::named(&data.inputs.names(), &data.targets.names());
        let reader =
            Self { layout: Some(data.inputs.layout().cloned().unwrap_or_else(named)), ..self.clone() };
        let table = reader.read(path)?;
        Ok(Dataset::new(table.clone(), table))
    }

    fn finish(&self, table: Table<'static>) -> Result<Table<'static>> {
        Ok(table.without_codes(&self.missing)?.unknown_as_missing(self.unknown_as_missing))
    }

    fn open_path(&self, path: &Path) -> Result<Opened<'static>> {
        if path == Path::new("-") {
            return self.open(std::io::stdin(), "standard input");
        }
        self.open(std::fs::File::open(path).map_err(Error::io("read", path))?, &path.display().to_string())
    }

    /// The first bytes tell the format; a name can mislead.
    fn open<'a>(&self, mut source: impl Read + Send + 'a, file: &str) -> Result<Opened<'a>> {
        let mut start = Vec::new();
        source.by_ref().take(8).read_to_end(&mut start).map_err(Error::io("read", file))?;
        let mut source = std::io::Cursor::new(start.clone()).chain(source);
        let mut whole = || {
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes).map(|_| bytes).map_err(Error::io("read", file))
        };
        match start[..] {
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                workbook::read(&whole()?, file, self).map(Opened::Whole)
            }
            [b'P', b'A', b'R', b'1', ..] if start.get(4).is_some_and(u8::is_ascii_control) => {
                Ok(Opened::Rows(Box::new(parquet::Parquet::open(whole()?, file, self)?)))
            }
            [0x1f, 0x8b, ..] => {
                Err(Place::of(file)
                    .error("it is compressed; unpack it, or pipe it in and give - as the file"))
            }
            _ => {
                let unknown =
                    |label| Error::option("encoding", format!("{label:?} is not known; try windows-1252"));
                let of_label = |label: &String| {
                    encoding_rs::Encoding::for_label(label.as_bytes()).ok_or_else(|| unknown(label.clone()))
                };
                let encoding = self.encoding.as_ref().map(of_label).transpose()?;
                let mut decoder = DecodeReaderBytesBuilder::new();
                let text = decoder
                    .encoding(encoding)
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .bom_override(true)
                    .build(source);
                delimited::open(Box::new(text), file, self)
            }
        }
    }
}

impl Opened<'_> {
    fn whole(self) -> Result<Table<'static>> {
        let table = match self {
            Self::Whole(table) => table,
            Self::Rows(mut format) => {
                let mut gathered = Gathered::new(format.plan());
                while format.read_into(&mut gathered)? {}
                gathered.take_table(format.plan())?
            }
        };
        refuse_totals(&table).map(|()| table)
    }
}

/// A row of totals would pass for a wild observation.
fn refuse_totals(table: &Table) -> Result<()> {
    let Some(last) = table.rows().checked_sub(1).filter(|&last| last > 2) else { return Ok(()) };
    for column in table.columns() {
        if let Cell::Word(word) = column.cell(last)
            && TOTALS.contains(&folded(word).trim_end_matches(':'))
            && (0..last).all(|row| column.key(row) != column.key(last))
        {
            let problem = format!("{word:?} marks a row that sums up the others; remove this row");
            return Err(table.place(Some(last), Some(column)).error(problem));
        }
    }
    Ok(())
}

impl Table<'static> {
    /// Reads a file as [`Reader::default`] does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::default().read(path)
    }
}
