//! Sentences whose remedies each interface words in its own option names.

use std::fmt;
use std::ops::{Add, Deref, Range};

/// A way to mend a fault that takes an option.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Declare this text to be a code for a missing value.
    DeclareMissing(String),
    /// Take values that look like such codes as true ones.
    AllowCodes,
    /// Declare the column to hold categories.
    DeclareCategorical,
    /// Leave the column out of the inputs.
    LeaveOut,
    /// Ask for a classifier.
    Classify,
    /// Take a category that training never saw as a missing value.
    UnknownAsMissing,
    /// Say which mark comes before decimals.
    GiveDecimalMark,
    /// Name the file's encoding.
    GiveEncoding,
    /// Cross-validate the fit.
    CrossValidate,
    /// Leave the inputs untransformed.
    RawInputs,
    /// Ask for one dense network of a limited size.
    LimitWeights,
}

/// An interface's words for each remedy, as a command such as `give --allow-codes`.
pub type Wording = fn(&Remedy) -> String;

impl Remedy {
    /// The [`Wording`] of this library's own interface.
    pub fn in_rust(&self) -> String {
        match self {
            Self::DeclareMissing(code) => format!("list {code:?} in Options::columns.missing"),
            Self::AllowCodes => "set Options::columns.allow_codes".into(),
            Self::DeclareCategorical => "list it in Options::columns.categorical".into(),
            Self::LeaveOut => "leave it out with Roles::ignore".into(),
            Self::Classify => "set Options::task to Task::Classify".into(),
            Self::UnknownAsMissing => "set Reader::unknown_as_missing".into(),
            Self::GiveDecimalMark => "set Reader::decimal".into(),
            Self::GiveEncoding => "set Reader::encoding to a name such as windows-1252".into(),
            Self::CrossValidate => "set Options::folds to 5".into(),
            Self::RawInputs => "set Options::raw_inputs".into(),
            Self::LimitWeights => "set Options::max_weights".into(),
        }
    }
}

/// Text with any remedies in it. It reads as a `str` with the remedies in Rust's terms, and is built up with `+`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    text: String,
    /// Each remedy, with the place of its words in the text.
    remedies: Vec<(Range<usize>, Remedy)>,
}

impl Message {
    /// The remedies that it offers.
    pub fn remedies(&self) -> impl Iterator<Item = &Remedy> {
        self.remedies.iter().map(|(_, remedy)| remedy)
    }

    /// The text, with the remedies in another interface's terms.
    pub fn worded(&self, wording: Wording) -> String {
        let mut text = self.text.clone();
        for (place, remedy) in self.remedies.iter().rev() {
            text.replace_range(place.clone(), &wording(remedy));
        }
        text
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, remedies: Vec::new() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Remedy> for Message {
    fn from(remedy: Remedy) -> Self {
        let text = remedy.in_rust();
        Self { remedies: vec![(0..text.len(), remedy)], text }
    }
}

impl<Rest: Into<Message>> Add<Rest> for Message {
    type Output = Self;

    fn add(mut self, rest: Rest) -> Self {
        let rest = rest.into();
        let offset = self.text.len();
        for (place, remedy) in rest.remedies {
            self.remedies.push((offset + place.start..offset + place.end, remedy));
        }
        self.text += &rest.text;
        self
    }
}

impl Deref for Message {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_remedies_are_reworded_even_if_a_cell_reads_like_one() {
        let cell = Remedy::AllowCodes.in_rust();
        let message = Message::from(format!("é {cell}: ")) + Remedy::AllowCodes + ", or " + Remedy::LeaveOut;
        assert_eq!(
            message.worded(|remedy| format!("{remedy:?}")),
            format!("é {cell}: AllowCodes, or LeaveOut")
        );
        assert_eq!(message.worded(Remedy::in_rust), *message);
    }
}
