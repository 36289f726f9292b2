//! The ways in which lines above a block of data can name its columns.

use std::collections::HashSet;

use super::notation::number_in;
use super::rows::{Block, Row};
use super::units::looks_like_a_unit;
use crate::data::calendar::is_date_or_time;

/// They make a line more likely a sentence than a header.
const SMALL_WORDS: [&str; 8] = ["the", "is", "are", "was", "were", "of", "and", "with"];

/// Names that a line offers, one for each cell of a row.
#[derive(Clone)]
pub struct Names(pub Vec<String>);

impl Names {
    fn of(names: Vec<&str>) -> Self {
        Self(names.into_iter().map(str::to_owned).collect())
    }

    fn get(&self, column: usize) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    /// Those of the columns that have values.
    fn used<'n>(&'n self, block: &'n Block) -> impl Iterator<Item = &'n str> {
        block.used.iter().map(|&column| self.get(column)).filter(|name| !name.is_empty())
    }

    pub fn are_distinct(&self, block: &Block) -> bool {
        let mut seen = HashSet::new();
        self.used(block).all(|name| seen.insert(name))
    }

    pub fn are_complete(&self, block: &Block) -> bool {
        self.used(block).count() == block.used.len()
    }

    pub fn identify_every_column(&self, block: &Block) -> bool {
        self.are_complete(block) && self.are_distinct(block)
    }

    pub fn are_units(&self, block: &Block) -> bool {
        self.used(block).all(looks_like_a_unit)
    }

    /// Whether some lie beyond the last cell of the rows.
    pub fn overhang(&self, block: &Block) -> bool {
        self.0.iter().skip(block.width).any(|name| !name.is_empty())
    }

    /// How many are words, and not numbers, dates, keys, settings or the small words of a sentence.
    pub fn word_count(&self, block: &Block) -> usize {
        let is_word = |name: &&str| {
            number_in(name).is_none() && !is_date_or_time(name) && !name.ends_with(':') && !name.contains('=')
        };
        self.used(block).filter(is_word).filter(|name| !SMALL_WORDS.contains(name)).count()
    }

    /// These names under those of the line above, where one name may span several columns.
    pub fn under(&self, upper: &Row) -> Option<Self> {
        let spanning: HashSet<&String> = upper.cells.iter().filter(|cell| !cell.is_empty()).collect();
        if spanning.len() < 2 {
            return None;
        }
        let mut above = "";
        let mut names = Vec::new();
        for (column, name) in self.0.iter().enumerate() {
            if !upper.cell(column).is_empty() || name.is_empty() {
                above = upper.cell(column);
            }
            let joined =
                if above == name { name.clone() } else { format!("{above} {name}").trim().to_owned() };
            names.push(joined);
        }
        Some(Self(names))
    }
}

/// The names on one line, if it has any that fit the block. `is_aligned` says that blanks separate cells.
pub fn on_line(rows: &[Row], index: usize, block: &Block, is_aligned: bool) -> Option<Names> {
    let row = &rows[index];
    let text = without_comment_mark(&row.text);
    // Quotes set names apart from whatever else is on their line, as in `VARIABLES = "x", "y"`.
    let has_lead_in = text.find('"').is_some_and(|at| text[..at].trim_end().ends_with(['=', ':', '(']));
    let quoted: Vec<&str> = text.split('"').skip(1).step_by(2).collect();
    if has_lead_in && quoted.len() == block.filled {
        return Some(Names::of(quoted));
    }
    let is_marked = text.len() < row.text.len();
    let words = if is_marked { text.split_whitespace().collect() } else { cells_of(row) };
    if is_aligned {
        let is_quoted = !is_marked && text.starts_with('"');
        if is_quoted && words.len() == block.filled {
            return Some(Names::of(words));
        }
        // R writes no name above the rows' own names.
        let is_one_short = !is_marked && words.len() + 1 == block.filled;
        let lacks_first_name = is_one_short && words.iter().all(|name| is_quoted || could_be_a_name(name));
        let splits =
            [words, set_apart(text), words_with_units(text), after_key(text), after_keywords(text, block)];
        let found = first_plausible(splits, block);
        if found.is_none() && lacks_first_name {
            return Some(Names(row.cells.clone()));
        }
        return found;
    }
    // Above rows with tabs, a header may be aligned with spaces.
    let is_unsplit = row.cells.len() == 1 && block.filled > 1;
    if is_unsplit && block.body.iter().all(|row| row.text.contains('\t')) {
        return first_plausible([words, set_apart(text)], block);
    }
    let names = cells_as_names(rows, index, block);
    let count = names.used(block).count();
    let fits = if row.is_comment() {
        names.are_complete(block) && !names.overhang(block)
    } else {
        let names_most_columns = 2 * count > block.used.len();
        let lacks_only_the_first = count + 1 == block.used.len() && row.cell(0).is_empty();
        names_most_columns || lacks_only_the_first
    };
    if fits && count > 0 { Some(names) } else { None }
}

/// The first way of splitting a line that gives a name for each column.
fn first_plausible<'t>(splits: impl IntoIterator<Item = Vec<&'t str>>, block: &Block) -> Option<Names> {
    let is_plausible =
        |names: &Vec<&str>| names.len() == block.filled && names.iter().all(|name| could_be_a_name(name));
    splits.into_iter().find(is_plausible).map(Names::of)
}

/// False for what shows that a line is a command, or was cut up wrongly: a keyword such as `@TYPE`, a flag, a bare
/// sign, or half of something in brackets or quotes.
fn could_be_a_name(name: &str) -> bool {
    let count = |signs: &[char]| name.matches(signs).count();
    let is_flag = matches!(name.as_bytes(), [b'-', b'a'..=b'z'] | [b'-', b'-', b'a'..=b'z', ..]);
    let is_bare_sign = ["!", ":", "=", "~"].contains(&name);
    let is_keyword = name.starts_with('@');
    let is_balanced = count(&['(', '[']) == count(&[')', ']']) && count(&['"']) % 2 == 0;
    is_balanced && !is_flag && !is_bare_sign && !is_keyword
}

/// Between aligned names there are several blanks, so a single one belongs to a name.
fn set_apart(text: &str) -> Vec<&str> {
    let parts = text.split('\t').flat_map(|part| part.split("  ")).map(str::trim);
    parts.filter(|name| !name.is_empty()).collect()
}

/// The words after a key, as in `Fields: x y`.
fn after_key(text: &str) -> Vec<&str> {
    let list = text.split_once(['=', ':']).map_or("", |(_, list)| list);
    list.split([',', ' ', '\t']).filter(|name| !name.is_empty()).collect()
}

/// The words after one or two keywords in capitals, as in `ITEM: ATOMS x y`.
fn after_keywords<'t>(text: &'t str, block: &Block) -> Vec<&'t str> {
    let mut keywords: Vec<&str> = text.split_whitespace().collect();
    let names = keywords.split_off(keywords.len().saturating_sub(block.filled));
    let is_in_capitals =
        |word: &&str| word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    let is_lead_in = matches!(keywords.len(), 1 | 2) && keywords.iter().all(is_in_capitals);
    if is_lead_in && names.iter().all(|name| number_in(name).is_none()) { names } else { Vec::new() }
}

fn cells_of(row: &Row) -> Vec<&str> {
    row.cells.iter().map(String::as_str).collect()
}

fn without_comment_mark(text: &str) -> &str {
    text.trim().trim_start_matches(['#', '%', '!']).trim_start_matches("//").trim()
}

/// A row's cells, without the sign that makes it a comment.
pub fn cells_as_names(rows: &[Row], index: usize, block: &Block) -> Names {
    let row = &rows[index];
    let mut names = row.cells.clone();
    if !row.is_comment() {
        return Names(names);
    }
    // A name may well begin with a percent sign, so that marks a comment only below another such line.
    let follows_comment = index > 0 && rows[index - 1].cell(0).starts_with('%');
    let first_name = without_comment_mark(row.cell(0));
    if first_name.is_empty() {
        // The mark is a cell of its own.
        if names.len() > block.width {
            names.remove(0);
        }
    } else if follows_comment || !row.cell(0).starts_with('%') {
        names[0] = first_name.to_owned();
    }
    Names(names)
}

/// Words, each with any unit in brackets that follows it.
fn words_with_units(text: &str) -> Vec<&str> {
    let is_start = |&(at, _): &(usize, &str)| text[at + 1..].starts_with(|c: char| !" ([".contains(c));
    let starts = text.match_indices(' ').filter(is_start).map(|(at, _)| at);
    let ends: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    ends.windows(2).map(|pair| text[pair[0]..pair[1]].trim()).collect()
}

/// Names that are listed one to a line after a keyword, as in `@attribute x real` or `# Column 1: x`, and
/// the index of the last such line.
pub fn listed(above: &[Row], block: &Block) -> Option<(usize, Names)> {
    let entries: Vec<Entry> =
        above.iter().enumerate().filter_map(|(index, row)| Entry::on(row, index)).collect();
    let mut lists = entries.chunk_by(|a, b| a.keyword == b.keyword);
    let list = lists.rfind(|list| list.len() == block.width && block.width > 1)?;
    let names = Names(list.iter().map(|entry| entry.name.clone()).collect());
    let last_index = list.last()?.index;
    if names.are_distinct(block) { Some((last_index, names)) } else { None }
}

/// One line of a list of names.
struct Entry {
    /// The index of its row.
    index: usize,
    keyword: String,
    name: String,
}

impl Entry {
    fn on(row: &Row, index: usize) -> Option<Self> {
        let (keyword, rest) = without_comment_mark(&row.text).split_once(char::is_whitespace)?;
        let rest = rest.trim();
        let name = if let Some((number, name)) = rest.split_once([':', '='])
            && number.trim().parse::<usize>().is_ok()
        {
            name.trim()
        } else if row.is_comment() || keyword.starts_with(char::is_alphanumeric) {
            // Without a column number, only a keyword such as `@attribute` tells an entry from prose.
            return None;
        } else if rest.starts_with(['"', '\'']) {
            let (quote, inside) = rest.split_at(1);
            inside.split(quote).next()?
        } else {
            rest.split_whitespace().next()?
        };
        Some(Self { index, keyword: keyword.to_lowercase(), name: name.to_owned() })
    }
}
