//! Pattern files: a line of counts, and then rows in free format. `docs/classic.md` lists the forms.

use super::MAX_COLUMNS;
use super::free_format::Numbers;
use crate::data::{Column, Layout, Lines, MAX_CLASSES, Origin, Table};
use crate::error::Result;

/// The numbers of classes that a file may claim.
pub const CLASS_COUNTS: std::ops::RangeInclusive<usize> = 2..=MAX_CLASSES;
/// Lines whose lengths are compared, to tell a pattern file from a table with no header.
const COMPARED_LINES: usize = 100;

impl Layout {
    /// Reads what follows the count of rows on a first line of `counts` numbers.
    fn read(numbers: &mut Numbers, counts: usize, expected: Option<&Self>) -> Result<Self> {
        if counts == 1 {
            return expected.cloned().ok_or_else(|| {
                numbers.error("this gives only the number of rows; add those of inputs and outputs after it")
            });
        }
        let inputs = numbers.whole("the number of inputs", 1..=MAX_COLUMNS)?;
        let targets = numbers.whole("the number of outputs", 1..=MAX_COLUMNS)?;
        // A mismatch of the columns is reported before a bad number of classes.
        let classes = match counts {
            4 => numbers.whole("the number of classes", CLASS_COUNTS).map(Some),
            _ => Ok(None),
        };
        let layout = expected.cloned().unwrap_or_else(|| Self::numbered(inputs, targets));
        let needed_inputs = layout.inputs.len();
        let needed_targets = layout.targets.len();
        if inputs != needed_inputs || targets != needed_targets {
            return Err(numbers.error(format!(
                "it has {inputs} inputs and {targets} outputs where {needed_inputs} and {needed_targets} are \
                 needed; give a matching file"
            )));
        }
        Ok(Self { classes: classes?, ..layout })
    }
}

/// A first line that seems to count the rows, inputs and outputs of a pattern file.
pub(super) struct Claim {
    /// How many counts it holds.
    pub counts: usize,
    /// If it could as well be a table's first row: the numbers that the whole file must then have.
    numbers: Option<usize>,
}

impl Claim {
    /// The claim of the text that begins with `head`, if it makes one.
    pub fn of(head: &str) -> Option<Self> {
        let mut lines =
            head.split(['\r', '\n']).map(str::split_whitespace).filter(|words| words.clone().count() > 0);
        let counts: Vec<usize> = lines.next()?.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        if !matches!(counts.len(), 1 | 3 | 4) || counts[0] == 0 {
            return None;
        }
        let is_alike = |words: std::str::SplitWhitespace| {
            words.clone().count() == counts.len() && words.into_iter().all(|word| !word.contains(','))
        };
        // A table with no header may begin with whole numbers too, but then all its lines are alike.
        let looks_like_a_table = lines.clone().count() > 1 && lines.take(COMPARED_LINES).all(is_alike);
        let numbers = match counts[..] {
            _ if !looks_like_a_table => None,
            [_, inputs, outputs, ..] if inputs.saturating_add(outputs) == counts.len() => None,
            [rows, inputs, outputs, ..] if [inputs, outputs] == [counts.len(); 2] => {
                Some(rows.saturating_mul(inputs + outputs).saturating_add(counts.len()))
            }
            _ => return None,
        };
        Some(Self { counts: counts.len(), numbers })
    }

    /// Whether a whole file bears it out.
    pub fn holds_for(&self, text: &[u8]) -> bool {
        let words = || text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
        self.numbers.is_none_or(|numbers| numbers == words())
    }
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
    let inputs = layout.inputs.len();
    let targets = layout.targets.len();
    let what = format!("{rows} rows of {inputs} + {targets} values");
    numbers.expect(rows.saturating_mul(fields.len()), &what)?;
    let mut cells = vec![Vec::with_capacity(rows); fields.len()];
    let mut lines = Lines::default();
    for row in 0..rows {
        for (cells, &(_, classes)) in cells.iter_mut().zip(&fields) {
            cells.push(match classes {
                Some(classes) => numbers.whole("the class", 1..=classes)? as f64,
                None => numbers.real("a value")?,
            });
            if lines.rows == row {
                lines.push(numbers.line);
            }
        }
    }
    let columns = fields.iter().zip(cells).map(|(&(name, _), cells)| Column::numbers(name, cells)).collect();
    let names = fields.iter().map(|&(name, _)| name.clone()).collect();
    let file = numbers.file.to_owned();
    let origin = Origin {
        file,
        lines,
        names,
        numbers: (1..=fields.len()).collect(),
        layout: Some(layout),
        ..Origin::default()
    };
    Table::with_origin(columns, Some(origin))
}
