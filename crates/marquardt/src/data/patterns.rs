//! Pattern files: a line of counts, and then rows in free format. `docs/classic.md` lists the forms.

use super::free_format::{Numbers, without_mark};
use super::schema::MAX_CLASSES;
use super::table::Origin;
use super::{Column, Table};
use crate::Result;

/// The most inputs or outputs that a file may claim.
const MAX_COLUMNS: usize = 1_000_000;

/// The numbers of classes that it may claim.
pub const CLASS_COUNTS: std::ops::RangeInclusive<usize> = 2..=MAX_CLASSES;

/// What each row of a pattern file holds.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The names of the inputs.
    pub inputs: Vec<String>,
    /// The names of the targets.
    pub targets: Vec<String>,
    /// If given, each target is a class from 1 to this.
    pub classes: Option<usize>,
}

impl Layout {
    /// Inputs named from `x1` and targets from `y1`.
    pub fn numbered(inputs: usize, targets: usize) -> Self {
        let names = |letter, count| (1..=count).map(|number| format!("{letter}{number}")).collect();
        Self { inputs: names('x', inputs), targets: names('y', targets), classes: None }
    }

    pub(super) fn named(inputs: &[&str], targets: &[&str]) -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Self { inputs: owned(inputs), targets: owned(targets), classes: None }
    }

    /// Reads what follows the count of rows on a first line of `counts` numbers.
    fn read(numbers: &mut Numbers, counts: usize, expected: Option<&Self>) -> Result<Self> {
        if counts == 1 {
            return expected.cloned().ok_or_else(|| {
                numbers.error("this gives only the number of rows; add those of inputs and outputs after it")
            });
        }
        let inputs = numbers.whole("the number of inputs", 1..=MAX_COLUMNS)?;
        let targets = numbers.whole("the number of outputs", 1..=MAX_COLUMNS)?;
        let classes = (counts == 4).then(|| numbers.whole("the number of classes", CLASS_COUNTS));
        let layout = expected.cloned().unwrap_or_else(|| Self::numbered(inputs, targets));
        let needed = (layout.inputs.len(), layout.targets.len());
        if needed != (inputs, targets) {
            return Err(numbers.error(format!(
                "it has {inputs} inputs and {targets} outputs where {} and {} are needed; give a matching file",
                needed.0, needed.1
            )));
        }
        Ok(Self { classes: classes.transpose()?, ..layout })
    }
}

/// How many counts the first line holds, if it is that of a pattern file and so no CSV header.
pub(super) fn leading_counts(bytes: &[u8]) -> Option<usize> {
    let line = without_mark(bytes).trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next()?;
    let words = str::from_utf8(line).ok()?.split_whitespace();
    let counts: Vec<usize> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    // pandas calls a lone column "0".
    (matches!(counts.len(), 1 | 3 | 4) && counts != [0]).then_some(counts.len())
}

/// Reads a file whose first line holds `counts` numbers. Its columns are those `expected`, if any are.
pub(crate) fn read(
    mut numbers: Numbers,
    counts: usize,
    expected: Option<&Layout>,
    targets_first: bool,
) -> Result<Table<'static>> {
    let rows = numbers.whole("the number of rows", 1..=usize::MAX)?;
    let layout = Layout::read(&mut numbers, counts, expected)?;
    let inputs = layout.inputs.iter().map(|name| (name, None));
    let mut fields: Vec<_> = inputs.chain(layout.targets.iter().map(|name| (name, layout.classes))).collect();
    if targets_first {
        fields.rotate_right(layout.targets.len());
    }
    let (inputs, targets) = (layout.inputs.len(), layout.targets.len());
    numbers
        .expect(rows.saturating_mul(fields.len()), &format!("{rows} rows of {inputs} + {targets} values"))?;
    let (mut cells, mut lines) = (vec![Vec::with_capacity(rows); fields.len()], Vec::with_capacity(rows));
    for row in 0..rows {
        for (cells, &(_, classes)) in cells.iter_mut().zip(&fields) {
            cells.push(match classes {
                Some(classes) => numbers.whole("the class", 1..=classes)? as f64,
                None => numbers.real("a value")?,
            });
            lines.resize(row + 1, numbers.line);
        }
    }
    let columns = fields.iter().zip(cells).map(|(&(name, _), cells)| Column::numbers(name, cells)).collect();
    Table::with_origin(columns, Some(Origin { file: numbers.file.to_owned(), lines, layout: Some(layout) }))
}
