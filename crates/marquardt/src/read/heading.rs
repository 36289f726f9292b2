//! Finds a table's header and its first row, among titles, comments and units.

use std::collections::HashSet;

use super::naming::{self, Names};
use super::rows::{Block, Look, Row};
use super::{Reader, lookalike, units};
use crate::data::folded;

/// The most lines of a preamble that may look like data.
const MOST_SETTINGS: usize = 50;
/// Up to this many columns, a setting such as `Rate,100` is as wide as the table.
const NARROW_TABLE: usize = 2;

pub struct Heading {
    /// One for each cell of a row; all empty if there is no header.
    pub names: Vec<String>,
    pub is_named: bool,
    /// The cells that a row must have. Columns beyond them, such as one for comments, are optional.
    pub width: usize,
    /// The index of the first row of data.
    pub first_row: usize,
    pub notes: Vec<String>,
}

/// Names, and the index of the row that they end on.
#[derive(Clone)]
struct Header {
    index: usize,
    names: Names,
}

/// How good a line is as the header. The fields are compared in order, and greater is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    has_distinct_names: bool,
    is_not_units: bool,
    fits_the_rows: bool,
    word_count: usize,
    position: usize,
}

struct Search<'a> {
    rows: &'a [Row],
    block: Block<'a>,
    is_aligned: bool,
}

impl Heading {
    /// `is_aligned` says that blanks separate the cells.
    pub fn find(rows: &[Row], is_aligned: bool, reader: &Reader) -> Self {
        let search = Search { rows, block: Block::find(rows), is_aligned };
        let start = search.start_of_data();
        let header = match reader.header {
            Some(0) => None,
            Some(line) => {
                let index = rows.iter().position(|row| row.line >= line);
                index.map(|index| search.given(index))
            }
            None => {
                let found = search.among_data(start).or_else(|| search.above(start));
                search.expected(start, found.as_ref(), reader).or(found)
            }
        };
        match header {
            Some(header) => Self::with_header(&search, header),
            None if reader.header.is_some() => Self::without_header(&search, search.first_plain_row()),
            None => Self::without_header(&search, search.extend_data_upwards(start)),
        }
    }

    fn without_header(search: &Search, first_row: usize) -> Self {
        let mut notes = Vec::from_iter(title_note(&search.rows[..first_row]));
        notes.push("There is no header, so columns go by number.".to_owned());
        let width = search.block.width;
        Self { names: vec![String::new(); width], is_named: false, width, first_row, notes }
    }

    fn with_header(search: &Search, header: Header) -> Self {
        let rows = search.rows;
        let first_row = units::end_of_header(rows, header.index, &search.block, search.is_aligned);
        let mut notes = Vec::from_iter(title_note(&rows[..header.index]));
        for row in rows[header.index + 1..first_row].iter().filter(|row| row.filled() > 0) {
            notes.push(format!("Line {} is taken for units, or a further line of the header.", row.line));
        }
        let Names(mut names) = header.names;
        // R and pandas write no name above the rows' own names.
        if names.len() + 1 == search.block.filled && has_row_names(&rows[first_row..]) {
            names.insert(0, String::new());
        }
        let width = if search.is_aligned { names.len() } else { search.block.width };
        Self { names, is_named: true, width, first_row, notes }
    }
}

fn title_note(above: &[Row]) -> Option<String> {
    let last = above.iter().rfind(|row| row.filled() > 0)?;
    Some(format!("Everything up to line {} is taken for a title.", last.line))
}

fn has_row_names(data: &[Row]) -> bool {
    let mut seen = HashSet::new();
    let is_name = |row: &Row| row.look(0) == Look::Text || row.cell(0).parse::<u64>().is_ok();
    data.iter().all(|row| is_name(row) && seen.insert(row.cell(0)))
}

impl Search<'_> {
    /// The first row of the block. Settings above the header, such as `Samples,20,20`, may look like data
    /// too, but have no header of their own.
    fn start_of_data(&self) -> usize {
        let block = &self.block;
        let Some(first) = self.next_data_row(0) else { return self.rows.len() };
        let body_line = block.body.first().map_or(0, |row| row.line);
        let mut preamble = (first..self.rows.len())
            .take(MOST_SETTINGS)
            .take_while(|&index| self.rows[index].line < body_line);
        let Some(header) = preamble.find(|&index| self.is_full_header(index)) else { return first };

        // With one column of numbers, a line of text may be a faulty row.
        let is_unlike_data = |row: &Row| !block.is_data(row) || row.cells.len() != block.width;
        let is_sure = block.numeric.len() > 1 || self.rows[first..header].iter().all(is_unlike_data);
        let has_header_above = first > 0 && self.is_full_header(first - 1);
        let is_repeated_header = self.rows[..first].iter().any(|row| row.cells == self.rows[header].cells);
        if !is_sure || has_header_above || is_repeated_header {
            return first;
        }
        self.next_data_row(header).unwrap_or(first)
    }

    fn next_data_row(&self, from: usize) -> Option<usize> {
        (from..self.rows.len()).find(|&index| self.block.is_data(&self.rows[index]))
    }

    /// The first row that is neither empty nor a comment.
    fn first_plain_row(&self) -> usize {
        self.rows.iter().position(|row| row.filled() > 0 && !row.is_comment()).unwrap_or(0)
    }

    /// Whether a line has text and no numbers above the columns of numbers, and a distinct name for every column.
    fn is_full_header(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let block = &self.block;
        if row.is_comment() || block.numbers_in(row) > 0 || block.texts_in(row) == 0 {
            return false;
        }
        self.header_at(index).is_some_and(|header| header.names.identify_every_column(block))
    }

    /// The first of the rows just above `start` that could be data too, or else `start`.
    fn extend_data_upwards(&self, mut start: usize) -> usize {
        while start > 0 && self.could_be_data(start - 1) {
            start -= 1;
        }
        start
    }

    /// Whether a row that borders on the data is one of them, with missing values or with a fault.
    fn could_be_data(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let has_numbers = self.block.spans(row) && self.block.numbers_in(row) > 0;
        has_numbers && !row.is_comment() && !self.is_setting(index)
    }

    /// Whether a line is one of a list of settings. Unlike a header, a setting resembles the line above or below.
    fn is_setting(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let resembles = |other: &Row| self.are_similar_settings(row, other);
        let resembles_previous = index > 0 && resembles(&self.rows[index - 1]);
        resembles_previous || self.rows.get(index + 1).is_some_and(resembles)
    }

    /// Settings are keys with a number each, or comments of one length that begin with the same word.
    fn are_similar_settings(&self, row: &Row, other: &Row) -> bool {
        if !row.is_comment() {
            return self.is_key_and_number(row)
                && self.is_key_and_number(other)
                && other.cell(0) != row.cell(0);
        }
        let is_as_long = other.cells.len() == row.cells.len();
        self.is_aligned && is_as_long && first_word(other) == first_word(row) && other.cells != row.cells
    }

    fn is_key_and_number(&self, row: &Row) -> bool {
        let is_pair = row.filled() == 2 && row.look(0) == Look::Text && row.number(1).is_some();
        is_pair && self.block.texts_in(row) > 0
    }

    /// Whether a row is data with a fault: its fractions that fit their columns outnumber its texts.
    fn is_faulty_row(&self, row: &Row) -> bool {
        let block = &self.block;
        let has_typical_value = |column: usize| {
            row.number(column).is_some_and(|number| number.fract() != 0.0 && block.is_near(column, number))
        };
        let typical_values = block.numeric.iter().filter(|&&column| has_typical_value(column)).count();
        typical_values > block.texts_in(row)
    }

    /// Whether a row is data in which every number is missing.
    fn is_all_missing(&self, row: &Row) -> bool {
        let block = &self.block;
        let has_no_values = block.texts_in(row) + block.numbers_in(row) == 0;
        has_no_values && !block.numeric.is_empty() && block.spans(row) && !row.is_comment()
    }

    /// The line as a header, if it could be one.
    fn header_at(&self, index: usize) -> Option<Header> {
        let row = &self.rows[index];
        if self.is_faulty_row(row) || self.is_all_missing(row) || self.is_setting(index) {
            return None;
        }
        let names = naming::on_line(self.rows, index, &self.block, self.is_aligned)?;
        Some(Header { index, names })
    }

    /// The line that the user says is the header.
    fn given(&self, index: usize) -> Header {
        let names = naming::on_line(self.rows, index, &self.block, self.is_aligned);
        let names = names.unwrap_or_else(|| naming::cells_as_names(self.rows, index, &self.block));
        Header { index, names }
    }

    /// The line that has the names which a model needs: the one that was `found`, if it has.
    fn expected(&self, start: usize, found: Option<&Header>, reader: &Reader) -> Option<Header> {
        let inputs = &reader.layout.as_ref()?.inputs;
        let has_all = |header: &Header| {
            let names: HashSet<String> = header.names.0.iter().map(|name| folded(name)).collect();
            inputs.iter().all(|input| names.contains(&folded(input)))
        };
        if found.is_some_and(has_all) {
            return found.cloned();
        }
        let end = self.rows.len().min(start + 1);
        (0..end).map(|index| self.given(index)).find(has_all)
    }

    /// The header above the data, which begin at `start`.
    fn above(&self, start: usize) -> Option<Header> {
        // Settings that end in a line such as `DATA` are a preamble, and so is all that comes before them.
        let is_marker = |index: usize| {
            let row = &self.rows[index];
            row.filled() == 1 && !row.is_comment() && self.is_setting(index - 1)
        };
        let first = (1..start).rfind(|&index| is_marker(index)).unwrap_or(0);
        let candidates: Vec<Header> = (first..start).filter_map(|index| self.header_at(index)).collect();
        // Where separators make the cells, a comment has the right number of them by chance.
        let is_plain = |header: &Header| self.is_aligned || !self.rows[header.index].is_comment();
        let (plain, comments): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_plain);
        let on_a_line = self.best(&plain).or_else(|| self.best(&comments));
        // Names that are listed one to a line win, unless a line of names is nearer to the data.
        if let Some((index, names)) = naming::listed(&self.rows[..start], &self.block)
            && on_a_line.as_ref().is_none_or(|header| header.index <= index)
        {
            return Some(Header { index, names });
        }
        on_a_line
    }

    /// The best line of the run of candidates that is nearest to the data. The others are units or titles.
    fn best(&self, candidates: &[Header]) -> Option<Header> {
        let block = &self.block;
        let line = |header: &Header| self.rows[header.index].line;
        let runs = || candidates.chunk_by(|a, b| line(a) + 1 == line(b)).rev();
        let is_good = |header: &Header| header.names.word_count(block) > 0 && !header.names.are_units(block);
        let run = runs().find(|run| run.iter().any(is_good)).or_else(|| runs().next())?;
        let best = run.iter().max_by_key(|header| self.rank(header))?;
        let lacks_only_the_index = best.names.are_distinct(block) && self.has_index_column();
        if best.names.identify_every_column(block) || lacks_only_the_index {
            return Some(best.clone());
        }
        let joined = run.iter().find_map(|header| self.joined_with_line_above(header));
        Some(joined.unwrap_or_else(|| best.clone()))
    }

    fn rank(&self, header: &Header) -> Rank {
        let block = &self.block;
        // The first line of a header has the names, and the further ones follow it. But the lines above a
        // comment, or above a narrow table's header, are more likely settings.
        let is_narrow = block.used.len() <= NARROW_TABLE && block.numeric.len() == block.used.len();
        let prefers_later = is_narrow || self.rows[header.index].is_comment();
        Rank {
            has_distinct_names: header.names.are_distinct(block),
            is_not_units: !header.names.are_units(block),
            fits_the_rows: !header.names.overhang(block),
            word_count: header.names.word_count(block),
            position: if prefers_later { header.index } else { usize::MAX - header.index },
        }
    }

    /// A header of two lines, if the names that span its columns from above tell them all apart.
    fn joined_with_line_above(&self, header: &Header) -> Option<Header> {
        let upper = &self.rows[header.index.checked_sub(1)?];
        let is_adjacent = upper.line + 1 == self.rows[header.index].line;
        if !is_adjacent || upper.is_comment() || upper.number_count() > 0 {
            return None;
        }
        let names = header.names.under(upper)?;
        if !names.identify_every_column(&self.block) {
            return None;
        }
        Some(Header { index: header.index, names })
    }

    /// Whether the first column counts the rows, and so needs no name.
    fn has_index_column(&self) -> bool {
        let first = self.block.used.first().copied().unwrap_or(0);
        self.block.body.iter().all(|row| row.cell(first).parse::<u64>().is_ok())
    }

    /// The first row of the block, if it is the header although it looks like data.
    fn among_data(&self, start: usize) -> Option<Header> {
        let block = &self.block;
        let names_at = |index| Header { index, names: naming::cells_as_names(self.rows, index, block) };
        if block.numeric.is_empty() {
            return lookalike::text_header(self.rows, start, block).map(names_at);
        }
        let is_convincing = |header: Header| header.index + 1 == start || header.names.are_complete(block);
        if start >= self.rows.len() || self.above(start).is_some_and(is_convincing) {
            return None;
        }
        if lookalike::is_numeric_header(self.rows, start, block) { Some(names_at(start)) } else { None }
    }
}

/// The first cell that has a letter.
fn first_word(row: &Row) -> Option<&String> {
    row.cells.iter().find(|cell| cell.contains(char::is_alphabetic))
}
