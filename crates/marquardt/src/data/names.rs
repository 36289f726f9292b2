//! Finds columns by the names, numbers, ranges and patterns that users give.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use super::Table;
use crate::error::{Place, Result};

/// Names that an error lists.
const LISTED: usize = 12;
/// The Jaro-Winkler likeness from which a name is suggested.
const LIKE: f64 = 0.85;

/// A name without what users do not mean by it: letter case, surrounding spaces and the spelling of accents.
pub(crate) fn folded(name: &str) -> String {
    // A first name loses its number sign, which may have made the header a comment.
    let name = name.trim();
    name.strip_prefix('#')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(name)
        .trim()
        .to_lowercase()
        .nfc()
        .collect()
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
        names
            .iter()
            .enumerate()
            .for_each(|(index, name)| by_folded.entry(folded(name)).or_default().push(index));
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
        let problem = match (alike, alike.iter().find(|&&index| self.names[index] == name)) {
            (_, Some(&index)) | (&[index], _) => return Ok(index),
            (&[a, b, ..], _) => {
                format!("{name:?} could be {:?} or {:?}; give it exactly", self.names[a], self.names[b])
            }
            _ => format!("there is no column {name:?}; {}", self.suggestion(name)),
        };
        Err(self.place.clone().error(problem))
    }

    fn suggestion(&self, name: &str) -> String {
        let wanted = folded(name);
        let likeness = self.names.iter().map(|own| (strsim::jaro_winkler(&folded(own), &wanted), own));
        if let Some((_, nearest)) = likeness.filter(|like| like.0 > LIKE).max_by(|a, b| a.0.total_cmp(&b.0)) {
            return format!("did you mean {nearest:?}?");
        }
        let shown: Vec<_> = self.names.iter().take(LISTED).map(|own| format!("{own:?}")).collect();
        format!("the columns are {}{}", shown.join(", "), if self.names.len() > LISTED { ", …" } else { "" })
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
                let several = |error| self.range(key).or_else(|| self.glob(key)).ok_or(error);
                picked.extend(self.find(key).map(|index| vec![index]).or_else(several)?);
            }
        }
        Ok(picked)
    }

    fn range(&self, key: &str) -> Option<Vec<usize>> {
        let marks = ["..", ":", "-"].into_iter().flat_map(|mark| key.match_indices(mark));
        let mut ends = marks.map(|(at, mark)| (self.find(&key[..at]), self.find(&key[at + mark.len()..])));
        let (first, last) = ends.find_map(|(first, last)| first.ok().zip(last.ok()))?;
        Some((first.min(last)..=first.max(last)).collect())
    }

    fn glob(&self, key: &str) -> Option<Vec<usize>> {
        let pattern = WildMatch::new(&folded(key));
        let found = (0..self.names.len()).filter(|&index| pattern.matches(&folded(self.names[index])));
        Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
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
            found.push(index.named(name)?);
            if let Some(other) = taken.insert(found[found.len() - 1], name) {
                let problem =
                    format!("{name:?} and {other:?} are both needed, and only one is there; add the other");
                return Err(self.place(None, None).error(problem));
            }
        }
        Ok(self.select(found))
    }

    /// If its columns have no names, gives them those of the first of the `headers` that is as wide.
    pub(crate) fn under_one_of(&self, headers: &[Vec<&str>]) -> Result<Self> {
        let width = self.columns().len();
        match headers.iter().find(|header| header.len() == width) {
            _ if self.named => Ok(self.clone()),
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
