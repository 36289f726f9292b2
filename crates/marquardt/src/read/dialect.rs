//! What separates the cells of a text file, and splitting its lines by that.

use csv::ByteRecord;

use super::notation::{is_missing, is_number};
use super::rows::{Look, Row, usual_width};

/// In the order in which they win a tie: a comma may be a decimal mark, and the others never are.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];
/// Rows from which a separator is chosen.
const TRIAL_ROWS: usize = 300;
/// A table reaches the end of those if it has one of this many last rows, which allows for a footer.
const LAST_ROWS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Separated(u8),
    /// Columns aligned with runs of blanks.
    Aligned,
    /// One column, in which a blank line is a missing value.
    Single,
}

impl Dialect {
    pub fn of(separator: u8) -> Self {
        if separator == b' ' { Self::Aligned } else { Self::Separated(separator) }
    }

    /// The one that splits the lines evenly, and into the most numbers.
    pub fn guess(head: &[u8]) -> Self {
        let occurs = |&separator: &u8| memchr::memchr(separator, head).is_some();
        let separated = SEPARATORS
            .into_iter()
            .filter(occurs)
            .filter_map(|separator| Trial::of(Self::Separated(separator), head));
        let best =
            separated.reduce(|best, other| if other.number_share > best.number_share { other } else { best });
        if let Some(best) = &best
            && best.reaches_the_end
        {
            return best.dialect;
        }
        // Separators that stop early are those of a preamble, if a larger aligned table follows it.
        let numbers = best.as_ref().map_or(0, |best| best.numbers);
        let aligned = Trial::of(Self::Aligned, head).filter(|aligned| aligned.numbers > 2 * numbers);
        aligned.or(best).map_or(Self::Single, |best| best.dialect)
    }

    /// The first rows of `head`.
    pub fn sample(self, head: &[u8], count: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        let _ = self.split(head, 1, |record, line, offset| {
            let owned = |text: &[u8]| String::from_utf8_lossy(text).trim().to_owned();
            let end = memchr::memchr(b'\n', &head[offset..]).map_or(head.len(), |length| offset + length);
            let cells = record.iter().map(|cell| owned(unquoted(cell))).collect();
            rows.push(Row::new(line, cells, owned(&head[offset..end])));
            // An error is the way to stop the visit.
            if rows.len() < count { Ok(()) } else { Err(()) }
        });
        rows
    }

    /// Visits each record of `text` with its line and its offset, until `visit` fails.
    pub fn split<E>(
        self,
        text: &[u8],
        first_line: usize,
        mut visit: impl FnMut(&ByteRecord, usize, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut record = ByteRecord::new();
        if let Self::Separated(separator) = self {
            let mut reader = csv::ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .from_reader(text);
            // Flexible records of bytes from memory cannot fail.
            while reader.read_byte_record(&mut record).unwrap_or(false) {
                let mut offset = record.position().map_or(0, |at| at.byte() as usize);
                let mut line = first_line + record.position().map_or(0, |at| at.line() as usize - 1);
                // The reader's position stops short of blank lines, and of the second half of a Windows
                // line end.
                while let Some(&end @ (b'\r' | b'\n')) = text.get(offset) {
                    offset += 1;
                    line += usize::from(end == b'\n');
                }
                visit(&record, line, offset)?;
            }
            return Ok(());
        }
        let mut offset = 0;
        for (line, number) in text.split_inclusive(|&byte| byte == b'\n').zip(first_line..) {
            record.clear();
            if self == Self::Single {
                record.push_field(unquoted(line));
            } else {
                for word in words(line) {
                    record.push_field(word);
                }
            }
            if !record.is_empty() {
                visit(&record, number, offset)?;
            }
            offset += line.len();
        }
        Ok(())
    }

    /// The length of the whole records at the start of `text`, whose last one may be cut.
    pub fn whole_records(self, text: &[u8]) -> usize {
        if matches!(self, Self::Separated(_)) && memchr::memchr(b'"', text).is_some() {
            // A line may end inside quotes, and only reading from the start can tell.
            let mut last = 0;
            let _ = self.split::<()>(text, 1, |_, _, offset| {
                last = offset;
                Ok(())
            });
            return last;
        }
        memchr::memrchr(b'\n', text).map_or(0, |end| end + 1)
    }
}

/// Without the blanks around it, and without quotes that a blank hid from the CSV reader.
#[inline]
pub fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] if !inside.contains(&b'"') => inside,
        other => other,
    }
}

/// What stands between blanks, or between quotes.
fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        line = line.trim_ascii_start();
        let is_quoted = *line.first()? == b'"';
        let length = if is_quoted && let Some(inside) = memchr::memchr(b'"', &line[1..]) {
            inside + 2
        } else {
            line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len())
        };
        line.split_off(..length).map(unquoted)
    })
}

/// How well a dialect splits the first lines.
struct Trial {
    dialect: Dialect,
    /// The numbers in the rows of the usual width, and the share of their cells that are numbers or missing.
    numbers: usize,
    number_share: f64,
    /// Whether one of the last lines is such a row.
    reaches_the_end: bool,
}

impl Trial {
    /// `None` if the rows are not split as a table's are.
    fn of(dialect: Dialect, head: &[u8]) -> Option<Self> {
        let rows = dialect.sample(head, TRIAL_ROWS);
        let width = usual_width(&rows);
        let usual: Vec<&Row> =
            rows.iter().filter(|row| row.cells.len() == width && !row.is_comment()).collect();
        let is_crowded = |row: &Row| (0..width).any(|column| holds_several_numbers(row, column));
        let crowded = usual.iter().filter(|row| is_crowded(row)).count();
        let is_mostly_crowded = 2 * crowded > usual.len();
        let splits_numbers = dialect == Dialect::Separated(b',') && is_one_column_with_decimal_commas(&rows);
        if width < 2 || is_mostly_crowded || splits_numbers {
            return None;
        }
        let texts_in = |row: &Row| (0..width).filter(|&column| row.look(column) == Look::Text).count();
        let texts: usize = usual.iter().map(|row| texts_in(row)).sum();
        let cells = width * usual.len();
        Some(Self {
            dialect,
            numbers: usual.iter().map(|row| row.number_count()).sum(),
            number_share: 1.0 - texts as f64 / cells.max(1) as f64,
            reaches_the_end: rows.iter().rev().take(LAST_ROWS).any(|row| row.cells.len() == width),
        })
    }
}

/// Whether a cell is numbers with blanks between them, which shows that its line was split wrongly.
fn holds_several_numbers(row: &Row, column: usize) -> bool {
    let parts = || row.cell(column).split_whitespace();
    row.look(column) == Look::Text
        && parts().all(|part| is_number(part) || is_missing(part))
        && parts().filter(|part| is_number(part)).count() > 1
}

/// Under a lone name, "1,5" is one number. The `rows` were split at commas.
fn is_one_column_with_decimal_commas(rows: &[Row]) -> bool {
    let mut unsplit_at_top = rows.iter().take_while(|row| row.cells.len() == 1);
    let has_lone_name = unsplit_at_top.any(|row| !is_number(&row.cells[0]));
    let is_one_number = |row: &Row| row.cells.len() <= 2 && is_number(&row.cells.join(","));
    has_lone_name && rows.iter().skip(1).all(is_one_number)
}
