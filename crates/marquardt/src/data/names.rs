//! Finds columns by the names, numbers, ranges and patterns that users give.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use super::Table;
use crate::error::{Place, Result};

/// Names that an error lists.
const LISTED: usize = 12;
/// The Jaro-Winkler similarity above which a name is suggested.
const MIN_SIMILARITY: f64 = 0.85;

/// A name without what users do not mean by it: letter case, surrounding spaces and the spelling of accents.
pub(crate) fn folded(name: &str) -> String {
    // A first name loses its number sign, which may have made the header a comment.
    let name = name.trim();
    let bare = match name.strip_prefix('#') {
        Some(rest) if !rest.is_empty() => rest.trim(),
        _ => name,
    };
    bare.to_lowercase().nfc().collect()
}

/// The columns of one table.
pub(crate) struct Names<'a> {
    names: Vec<&'a str>,
    by_folded: HashMap<String, Vec<usize>>,
    /// Each column's number, if they do not simply count from 1.
    numbers: Option<&'a [usize]>,
    place: Place,
}

impl<'a> Names<'a> {
    pub fn new(names: Vec<&'a str>, place: Place) -> Self {
        let mut by_folded: HashMap<_, Vec<_>> = HashMap::new();
        for (index, name) in names.iter().enumerate() {
            by_folded.entry(folded(name)).or_default().push(index);
        }
        Self { names, by_folded, numbers: None, place }
    }

    /// With these numbers for the columns, in rising order.
    pub fn numbered(self, numbers: &'a [usize]) -> Self {
        Self { numbers: Some(numbers), ..self }
    }

    fn with_number(&self, number: usize) -> Option<usize> {
        match self.numbers {
            Some(numbers) => numbers.binary_search(&number).ok(),
            None => number.checked_sub(1).filter(|&index| index < self.names.len()),
        }
    }

    fn named(&self, name: &str) -> Result<usize> {
        let alike = self.by_folded.get(&folded(name)).map_or(&[][..], Vec::as_slice);
        if let Some(&index) = alike.iter().find(|&&index| self.names[index] == name) {
            return Ok(index);
        }
        let problem = match *alike {
            [index] => return Ok(index),
            [a, b, ..] => {
                format!("{name:?} could be {:?} or {:?}; give it exactly", self.names[a], self.names[b])
            }
            [] => format!("there is no column {name:?}; {}", self.suggestion(name)),
        };
        Err(self.place.clone().error(problem))
    }

    fn suggestion(&self, name: &str) -> String {
        let wanted = folded(name);
        let mut nearest = None;
        let mut best_similarity = MIN_SIMILARITY;
        for candidate in &self.names {
            let similarity = strsim::jaro_winkler(&folded(candidate), &wanted);
            if similarity > MIN_SIMILARITY && similarity >= best_similarity {
                nearest = Some(candidate);
                best_similarity = similarity;
            }
        }
        if let Some(nearest) = nearest {
            return format!("did you mean {nearest:?}?");
        }
        let shown: Vec<_> = self.names.iter().take(LISTED).map(|name| format!("{name:?}")).collect();
        let ellipsis = if self.names.len() > LISTED { ", …" } else { "" };
        format!("the columns are {}{ellipsis}", shown.join(", "))
    }

    /// The column with this name, or else with this number, counted from 1.
    pub fn find(&self, key: &str) -> Result<usize> {
        let numbered = key.trim().parse().ok().and_then(|number| self.with_number(number));
        self.named(key).or_else(|error| numbered.ok_or(error))
    }

    /// The columns that the `lists` stand for. A column's own name always wins over any other reading.
    pub fn pick(&self, lists: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let mut picked = Vec::new();
        for list in lists.iter().map(AsRef::as_ref) {
            let keys = if self.find(list).is_ok() { vec![list] } else { list.split(',').collect() };
            for key in keys {
                match self.find(key) {
                    Ok(index) => picked.push(index),
                    Err(error) => {
                        let several = self.range(key).or_else(|| self.glob(key));
                        picked.extend(several.ok_or(error)?);
                    }
                }
            }
        }
        Ok(picked)
    }

    fn range(&self, key: &str) -> Option<Vec<usize>> {
        let marks = ["..", ":", "-"].into_iter().flat_map(|mark| key.match_indices(mark));
        for (at, mark) in marks {
            if let Ok(first) = self.find(&key[..at])
                && let Ok(last) = self.find(&key[at + mark.len()..])
            {
                return Some((first.min(last)..=first.max(last)).collect());
            }
        }
        None
    }

    fn glob(&self, key: &str) -> Option<Vec<usize>> {
        let pattern = WildMatch::new(&folded(key));
        let is_match = |&index: &usize| pattern.matches(&folded(self.names[index]));
        let found: Vec<usize> = (0..self.names.len()).filter(is_match).collect();
        if found.is_empty() { None } else { Some(found) }
    }
}

impl Table<'_> {
    fn index(&self) -> Names<'_> {
        let names = Names::new(self.names(), self.place(None, None));
        match &self.origin {
            Some(origin) if origin.names == self.names() => names.numbered(&origin.numbers),
            _ => names,
        }
    }

    /// The index of the column with this name, whatever its letter case; or else with this number, from 1.
    pub fn find(&self, key: &str) -> Result<usize> {
        self.index().find(key)
    }

    /// The indices of the columns in comma-separated lists of names, numbers, ranges such as `2-5` or
    /// `speed..mass`, and patterns such as `sensor_*`.
    pub fn pick(&self, lists: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        if lists.is_empty() { Ok(Vec::new()) } else { self.index().pick(lists) }
    }

    /// The columns with these names, in this order.
    pub(crate) fn matching(&self, names: &[&str]) -> Result<Self> {
        if self.columns().iter().map(|column| &column.name).eq(names) {
            return Ok(self.clone());
        }
        let index = self.index();
        let mut taken = HashMap::new();
        let mut found = Vec::new();
        for name in names {
            let column = index.named(name)?;
            found.push(column);
            if let Some(other) = taken.insert(column, name) {
                let problem =
                    format!("{name:?} and {other:?} are both needed, and only one is there; add the other");
                return Err(self.place(None, None).error(problem));
            }
        }
        Ok(self.select(found))
    }

    /// If its columns have no names, gives them those of the first of the `headers` that is as wide.
    pub(crate) fn under_one_of(&self, headers: &[Vec<&str>]) -> Result<Self> {
        if self.named {
            return Ok(self.clone());
        }
        let width = self.columns().len();
        match headers.iter().find(|header| header.len() == width) {
            Some(header) if self.names() == *header => Ok(self.clone()),
            Some(header) => self.clone().renamed(header.iter().map(|&name| name.to_owned())),
            None => Err(self.place(None, None).error(format!(
                "there are {width} columns with no names and the model needs {}; give those that it \
                 was trained on",
                headers[headers.len() - 1].len()
            ))),
        }
    }
}
