//! Which decimal mark a column uses. It is never guessed where the choice would change a number.

use crate::data::{Cell, Decimal};
use crate::message::{Message, Remedy};

/// Cells that prove a mark, of which a majority is enough.
const PROOFS: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Known(Decimal),
    /// Nothing has shown it. `1.234` has decimals if the separator makes a point the usual mark.
    Unseen {
        point_is_usual: bool,
    },
}

/// The mark that a cell proves, by being a number with that one alone.
fn proof(text: &str) -> Option<Decimal> {
    match [Decimal::Point, Decimal::Comma].map(|mark| mark.number(text.trim())) {
        [Some(_), None] => Some(Decimal::Point),
        [None, Some(_)] => Some(Decimal::Comma),
        _ => None,
    }
}

/// The number that text is with either mark.
pub fn number_in(text: &str) -> Option<f64> {
    Decimal::number_with_either(text.trim())
}

pub fn is_number(text: &str) -> bool {
    number_in(text).is_some()
}

pub fn is_missing(text: &str) -> bool {
    Cell::parse(text, Decimal::Point).among_numbers() == Cell::Missing
}

impl Notation {
    /// What most of the cells prove, if any proves anything.
    pub fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let proofs: Vec<Decimal> =
            cells.filter(|cell| cell.contains(['.', ','])).filter_map(proof).take(PROOFS).collect();
        if proofs.is_empty() {
            return None;
        }
        let commas = proofs.iter().filter(|&&mark| mark == Decimal::Comma).count();
        let mark = if 2 * commas > proofs.len() { Decimal::Comma } else { Decimal::Point };
        Some(Self::Known(mark))
    }

    /// The mark, if anything has shown it.
    pub fn mark(self) -> Option<Decimal> {
        if let Self::Known(mark) = self { Some(mark) } else { None }
    }

    /// Whether a number's decimals follow a point, beyond doubt.
    pub fn has_points(self) -> bool {
        matches!(self, Self::Known(Decimal::Point) | Self::Unseen { point_is_usual: true })
    }

    /// An ordinary number, quickly; NaN if it is written so.
    #[inline]
    pub fn plain_number(self, text: &[u8]) -> Option<f64> {
        match self {
            Self::Known(mark) => mark.plain_number(text),
            Self::Unseen { point_is_usual: true } => Decimal::Point.plain_number(text),
            Self::Unseen { .. } if text.contains(&b'.') => None,
            Self::Unseen { .. } => Decimal::Point.plain_number(text),
        }
    }

    /// Any cell; or the problem with one that could be either of two numbers.
    pub fn parse(self, text: &str) -> Result<Cell<'_>, Message> {
        let point_is_usual = match self {
            Self::Known(mark) => return Ok(Cell::parse(text, mark)),
            Self::Unseen { point_is_usual } => point_is_usual,
        };
        let by_point = Cell::parse(text, Decimal::Point);
        if !text.contains([',', '.']) {
            return Ok(by_point);
        }
        match (by_point, Cell::parse(text, Decimal::Comma)) {
            (Cell::Number(point), Cell::Number(comma)) if text.contains(',') || !point_is_usual => {
                let found = format!(
                    "{:?} could be {point} or {comma}; to say which mark comes before decimals, ",
                    text.trim()
                );
                Err(Message::from(found) + Remedy::GiveDecimalMark)
            }
            (Cell::Text(_), by_comma) => Ok(by_comma),
            _ => Ok(by_point),
        }
    }
}
