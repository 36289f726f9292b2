//! Numbers in free format: blanks, commas and line ends all separate them.

use std::ops::RangeInclusive;

use crate::data::Decimal;
use crate::error::{Error, Place, Result};
use crate::message::Message;
use crate::text::quoted;

/// The numbers of a file, to be taken in order.
pub struct Numbers<'a> {
    pub file: &'a str,
    /// Each with its line.
    rest: std::vec::IntoIter<(usize, f64)>,
    /// The line of the last one taken.
    pub line: usize,
}

impl<'a> Numbers<'a> {
    /// `file` is the name in messages.
    pub fn new(bytes: &[u8], file: &'a str) -> Result<Self> {
        let mut numbers = Vec::new();
        for (text, line) in encoding_rs::UTF_8.decode(bytes).0.lines().zip(1..) {
            for word in text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty()) {
                let number = Decimal::Point.number(word).ok_or_else(|| {
                    Place::at(file, line)
                        .error(format!("{} is not a number; correct or remove it", quoted(word)))
                })?;
                numbers.push((line, number));
            }
        }
        Ok(Self { file, rest: numbers.into_iter(), line: 1 })
    }

    /// The next number, which is `what`.
    pub fn real(&mut self, what: &str) -> Result<f64> {
        let ended = || format!("the file ends before {what}; add it");
        let (line, number) = self.rest.next().ok_or_else(|| self.error(ended()))?;
        self.line = line;
        Ok(number)
    }

    /// The next number, which must be whole and in `range`.
    pub fn whole(&mut self, what: &str, range: RangeInclusive<usize>) -> Result<usize> {
        let number = self.real(what)?;
        if number as usize as f64 == number && range.contains(&(number as usize)) {
            return Ok(number as usize);
        }
        let rule = match range.into_inner() {
            (least, usize::MAX) => format!("{least} or more"),
            (least, most) => format!("from {least} to {most}"),
        };
        Err(self.error(format!("{what} is {number}; it must be a whole number, {rule}")))
    }

    /// Refuses a file that does not have just `count` numbers left, which are `what`.
    pub fn expect(&self, count: usize, what: &str) -> Result<()> {
        let rest = self.rest.as_slice();
        if rest.len() == count {
            return Ok(());
        }
        let line = rest.get(count).or(rest.last()).map_or(self.line, |&(line, _)| line);
        let fault = if rest.len() < count { "the file ends early" } else { "the file should have ended" };
        Err(Place::at(self.file, line).error(format!(
            "{fault}: {what} take {count} numbers and there are {}; correct the count on line {}, or \
             what follows it",
            rest.len(),
            self.line
        )))
    }

    /// Where the last number taken stands.
    pub fn place(&self) -> Place {
        Place::at(self.file, self.line)
    }

    /// An error at the last number taken.
    pub fn error(&self, problem: impl Into<Message>) -> Error {
        self.place().error(problem)
    }
}
