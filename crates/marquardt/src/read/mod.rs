//! Files as tables: delimited text, workbooks, Parquet, MATLAB's and NumPy's arrays, and pattern files.
//! `docs/tables.md` gives the rules.

#[cfg(feature = "parquet")]
mod arrow;
mod delimited;
mod dialect;
pub(crate) mod free_format;
mod gather;
mod heading;
mod lookalike;
mod mat_file;
mod matlab;
mod naming;
mod notation;
mod numpy;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod patterns;
mod plain;
mod rows;
#[cfg(feature = "excel")]
mod sheet;
mod summaries;
mod units;
mod variables;
#[cfg(feature = "excel")]
mod workbook;

use std::io::{Cursor, ErrorKind, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::gather::{Gathered, Plan};
#[cfg(feature = "parquet")]
use self::parquet::Parquet;
#[cfg(feature = "excel")]
pub(crate) use self::workbook::sheet_names;
use crate::data::{Dataset, Decimal, Layout, Schema, Table};
use crate::error::{Error, Place, Result};

/// The most columns in a file.
const MAX_COLUMNS: usize = 100_000;
/// The most characters of a library's error that a message repeats.
const MAX_CAUSE_LENGTH: usize = 200;

/// How to read a file. Whatever is left unsaid is found from the file itself.
#[derive(Clone, Debug)]
pub struct Reader {
    /// The sheet of a workbook, by name or by number from 1; or a list of the variables of a MATLAB or NumPy
    /// file. It is needed if the file holds several tables.
    pub sheet: Option<String>,
    /// What stands between cells; a space means any run of blanks.
    pub separator: Option<u8>,
    /// The mark before decimals.
    pub decimal: Option<Decimal>,
    /// Take it for a comma where neither the numbers nor the separator show it.
    pub expects_decimal_comma: bool,
    /// The line that names the columns, or 0 if none does.
    pub header: Option<usize>,
    /// The encoding of text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
    pub encoding: Option<String>,
    /// Cells that stand for missing values, besides the usual ones.
    pub missing: Vec<String>,
    /// See [`Table::unknown_as_missing`].
    pub unknown_as_missing: bool,
    /// The columns that the file should have. A pattern file that counts only its rows needs them.
    pub layout: Option<Layout>,
    /// Columns to keep as they are written as well, for [`Table::verbatim`].
    pub verbatim: Vec<String>,
    /// Columns that are needed. A format that stores columns apart, as Parquet does, then leaves all others but
    /// the verbatim ones empty; or, if any are `unneeded`, only those.
    pub needed: Vec<String>,
    /// See `needed`.
    pub unneeded: Vec<String>,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            sheet: None,
            separator: None,
            decimal: None,
            expects_decimal_comma: false,
            header: None,
            encoding: None,
            missing: Vec::new(),
            unknown_as_missing: true,
            layout: None,
            verbatim: Vec::new(),
            needed: Vec::new(),
            unneeded: Vec::new(),
        }
    }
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
    /// The same for files with a model's columns, which are then read as its training table was.
    pub fn for_schema(self, schema: &Schema) -> Self {
        Self { layout: Some(schema.layout()), expects_decimal_comma: schema.decimal_comma, ..self }
    }

    /// Reads a whole file, or a folder of Parquet files.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table<'static>> {
        self.finish(self.open_path(path.as_ref())?.whole()?)
    }

    /// Reads all that `source` gives, such as a pipe or a slice of bytes; `name` is its name in messages.
    pub fn read_from(&self, source: impl Read + Send, name: &str) -> Result<Table<'static>> {
        self.finish(self.open(Box::new(source), name)?.whole()?)
    }

    /// Reads a file's contents; `name` is its name in messages.
    pub fn read_bytes(&self, bytes: &[u8], name: &str) -> Result<Table<'static>> {
        self.read_from(bytes, name)
    }

    /// Hands a file to `visit` in batches of rows, at least one. Text and Parquet are never in memory whole.
    pub fn stream<E: From<Error>>(
        &self,
        path: impl AsRef<Path>,
        visit: impl FnMut(Table<'static>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.visit_batches(self.open_path(path.as_ref())?, visit)
    }

    /// [`Reader::stream`] for any source; `name` is its name in messages.
    pub fn stream_from<E: From<Error>>(
        &self,
        source: impl Read + Send,
        name: &str,
        visit: impl FnMut(Table<'static>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.visit_batches(self.open(Box::new(source), name)?, visit)
    }

    fn visit_batches<E: From<Error>>(
        &self,
        opened: Opened,
        mut visit: impl FnMut(Table<'static>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut format = match opened {
            Opened::Whole(table) => return visit(self.finish(table)?),
            Opened::Rows(format) => format,
        };
        let mut gathered = Gathered::new(format.plan());
        loop {
            let more = format.read_into(&mut gathered)?;
            let batch = gathered.take_table(format.plan())?;
            visit(self.finish(batch)?)?;
            if !more {
                return Ok(());
            }
        }
    }

    /// The same for other files with the columns of `data`, such as one to test on.
    pub fn for_dataset(self, data: &Dataset) -> Self {
        let named = || Layout::named(&data.inputs.names(), &data.targets.names());
        let layout = Some(data.inputs.layout().cloned().unwrap_or_else(named));
        Self { layout, expects_decimal_comma: data.inputs.has_decimal_commas(), ..self }
    }

    fn finish(&self, table: Table<'static>) -> Result<Table<'static>> {
        Ok(table.without_sentinels(&self.missing)?.unknown_as_missing(self.unknown_as_missing))
    }

    fn open_path(&self, path: &Path) -> Result<Opened<'static>> {
        let name = path.display().to_string();
        #[cfg(feature = "parquet")]
        if path.is_dir() {
            return Ok(Opened::Rows(Box::new(Parquet::of_folder(path, self)?)));
        }
        let mut file = std::fs::File::open(path).map_err(Error::io("read", path))?;
        let start = first_bytes(&mut file, &name)?;
        #[cfg(feature = "parquet")]
        if is_parquet(&start) && path.is_file() {
            return Ok(Opened::Rows(Box::new(Parquet::of_file(path, self)?)));
        }
        self.open(Box::new(Cursor::new(start).chain(file)), &name)
    }

    fn open<'a>(&self, mut source: Box<dyn Read + Send + 'a>, file: &str) -> Result<Opened<'a>> {
        let start = first_bytes(&mut source, file)?;
        let is_gzip = start.starts_with(&[0x1f, 0x8b]);
        let source = Cursor::new(start).chain(source);
        if is_gzip {
            self.open_unpacked(Box::new(flate2::read::MultiGzDecoder::new(source)), file)
        } else {
            self.open_unpacked(Box::new(source), file)
        }
    }

    /// The first bytes tell the format; a name can mislead.
    fn open_unpacked<'a>(&self, mut source: Box<dyn Read + Send + 'a>, file: &str) -> Result<Opened<'a>> {
        let start = first_bytes(&mut source, file)?;
        let mut source = Cursor::new(start.clone()).chain(source);
        let mut whole = || read_all(&mut source, file);
        let table = match start[..] {
            [b'P', b'K', 3, 4, ..] => {
                let bytes = whole()?;
                if numpy::is_archive(&bytes) {
                    numpy::read_archive(&bytes, file, self)
                } else {
                    self.read_workbook(&bytes, file)
                }
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => self.read_workbook(&whole()?, file),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => numpy::read_array(whole()?, file, self),
            _ if let Some(version) = mat_file::Version::of(&start) => {
                matlab::read(whole()?, version, file, self)
            }
            _ if start.starts_with(b"Octave-1-") => Err(Place::of(file).error(matlab::OCTAVES_OWN)),
            #[cfg(not(feature = "parquet"))]
            _ if is_parquet(&start) => Err(needs_feature(file, "parquet")),
            #[cfg(feature = "parquet")]
            _ if is_parquet(&start) => {
                return Ok(Opened::Rows(Box::new(Parquet::of_bytes(whole()?, file, self)?)));
            }
            [0x1f, 0x8b, ..]
            | [0xfd, b'7', b'z', ..]
            | [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                Err(Place::of(file).error("it is compressed, and only gzip is read; unpack it first"))
            }
            _ => {
                // A byte-order mark is surer than the user's word.
                let marked = Encoding::for_bom(&start).map(|(encoding, _)| encoding);
                let other = marked.or(self.named_encoding()?).filter(|&encoding| encoding != UTF_8);
                let text = DecodeReaderBytesBuilder::new()
                    .encoding(other)
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(source);
                return delimited::open(Box::new(text), other.is_some(), file, self);
            }
        };
        table.map(Opened::Whole)
    }

    #[cfg(feature = "excel")]
    fn read_workbook(&self, bytes: &[u8], file: &str) -> Result<Table<'static>> {
        workbook::read(bytes, file, self)
    }

    #[cfg(not(feature = "excel"))]
    fn read_workbook(&self, _: &[u8], file: &str) -> Result<Table<'static>> {
        Err(needs_feature(file, "excel"))
    }

    fn named_encoding(&self) -> Result<Option<&'static Encoding>> {
        let Some(label) = &self.encoding else { return Ok(None) };
        let unknown = || Error::option("encoding", format!("{label:?} is not known; try windows-1252"));
        Encoding::for_label(label.as_bytes()).map(Some).ok_or_else(unknown)
    }
}

#[cfg(not(all(feature = "excel", feature = "parquet")))]
fn needs_feature(file: &str, feature: &str) -> Error {
    Place::of(file).error(format!("this build cannot read its format; turn on the cargo feature {feature}"))
}

fn first_bytes(source: &mut impl Read, file: &str) -> Result<Vec<u8>> {
    read_all(&mut source.take(mat_file::HEADER as u64), file)
}

fn read_all(source: &mut impl Read, file: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).map_err(unreadable(file))?;
    Ok(bytes)
}

fn is_parquet(start: &[u8]) -> bool {
    start.starts_with(b"PAR1") && start.get(4).is_some_and(u8::is_ascii_control)
}

/// The error for a read that failed, which in a compressed file means damage.
fn unreadable(file: &str) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| match cause.kind() {
        ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => damaged(file, cause),
        _ => Error::io("read", file)(cause),
    }
}

fn damaged(file: &str, cause: impl std::fmt::Display) -> Error {
    let cause: String = crate::text::printable(&cause.to_string()).chars().take(MAX_CAUSE_LENGTH).collect();
    Place::of(file).error(format!("it is damaged or cut short ({cause}); copy or write it again"))
}

/// Calls a format's library, some of which panic on a damaged file.
fn guarded<T>(file: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(damaged(file, "its parts do not fit together")))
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
        summaries::refuse(&table)?;
        Ok(table)
    }
}

impl Table<'static> {
    /// Reads a file as [`Reader::default`] does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::default().read(path)
    }
}
