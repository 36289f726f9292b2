//! Finds a table's header and its first row, among titles, comments and units.

use std::collections::HashSet;

use super::Reader;
use super::naming::{self, Names, looks_like_a_unit};
use super::rows::{Block, Look, Row};
use crate::data::folded;

/// The most lines of a preamble that may look like data.
const MOST_SETTINGS: usize = 50;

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
            Some(line) => rows.iter().position(|row| row.line >= line).map(|index| search.given(index)),
            None => {
                let found = search.among_data(start).or_else(|| search.above(start));
                search.expected(start, found.as_ref(), reader).or(found)
            }
        };
        let Some(header) = header else {
            let is_plain = |row: &Row| row.filled() > 0 && !row.is_comment();
            let first_row = match reader.header {
                Some(_) => rows.iter().position(is_plain).unwrap_or(0),
                None => (0..start).rfind(|&index| !search.could_be_data(index)).map_or(0, |last| last + 1),
            };
            let mut notes = Vec::from_iter(title_note(&rows[..first_row]));
            notes.push("There is no header, so columns go by number.".to_owned());
            let width = search.block.width;
            return Self { names: vec![String::new(); width], is_named: false, width, first_row, notes };
        };
        let first_row = search.end_of_header(header.index);
        let mut notes = Vec::from_iter(title_note(&rows[..header.index]));
        for row in rows[header.index + 1..first_row].iter().filter(|row| row.filled() > 0) {
            notes.push(format!("Line {} is taken for units, or a further line of the header.", row.line));
        }
        let Names(mut names) = header.names;
        // R and pandas write no name above the rows' own names.
        if names.len() + 1 == search.block.filled && has_row_names(&rows[first_row..]) {
            names.insert(0, String::new());
        }
        let width = if is_aligned { names.len() } else { search.block.width };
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
        let next_data =
            |from: usize| (from..self.rows.len()).find(|&index| self.block.is_data(&self.rows[index]));
        let Some(first) = next_data(0) else { return self.rows.len() };
        let is_header = |&index: &usize| {
            let row = &self.rows[index];
            let block = &self.block;
            let is_wordy = block.numbers_in(row) == 0 && block.words_in(row) > 0 && !row.is_comment();
            is_wordy && self.header_at(index).is_some_and(|header| header.names.identify_every_column(block))
        };
        let body_line = self.block.body.first().map_or(0, |row| row.line);
        let mut preamble =
            (first..self.rows.len()).take(MOST_SETTINGS).take_while(|&at| self.rows[at].line < body_line);
        let Some(header) = preamble.find(is_header) else { return first };
        // With one column of numbers, a line of words may be a faulty row.
        let is_unlike = |row: &Row| !self.block.is_data(row) || row.cells.len() != self.block.width;
        let is_sure = self.block.numeric.len() > 1 || self.rows[first..header].iter().all(is_unlike);
        let has_own_header = first > 0 && is_header(&(first - 1));
        let repeats = self.rows[..first].iter().any(|row| row.cells == self.rows[header].cells);
        if is_sure && !has_own_header && !repeats { next_data(header).unwrap_or(first) } else { first }
    }

    /// Whether a row that borders on the data is one of them, with gaps or with a fault.
    fn could_be_data(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let has_numbers = self.block.spans(row) && self.block.numbers_in(row) > 0;
        has_numbers && !row.is_comment() && !self.is_setting(index)
    }

    /// Whether a line is one of a list of settings, which resemble each other as a header resembles nothing: keys
    /// with a number each, or comments of one length that begin with the same word.
    fn is_setting(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let is_key_and_number = |row: &Row| {
            row.filled() == 2
                && row.look(0) == Look::Text
                && row.number(1).is_some()
                && self.block.words_in(row) > 0
        };
        let keyword = |row: &Row| row.cells.iter().find(|cell| cell.contains(char::is_alphabetic)).cloned();
        let resembles = |other: &Row| {
            if row.is_comment() {
                let is_as_long = other.cells.len() == row.cells.len();
                self.is_aligned && is_as_long && keyword(other) == keyword(row) && other.cells != row.cells
            } else {
                is_key_and_number(row) && is_key_and_number(other) && other.cell(0) != row.cell(0)
            }
        };
        [index.wrapping_sub(1), index + 1].iter().filter_map(|&other| self.rows.get(other)).any(resembles)
    }

    fn header_at(&self, index: usize) -> Option<Header> {
        let row = &self.rows[index];
        let block = &self.block;
        let is_value = |&&column: &&usize| {
            row.number(column).is_some_and(|number| number.fract() != 0.0 && block.is_near(column, number))
        };
        let is_faulty_row = block.numeric.iter().filter(is_value).count() > block.words_in(row);
        let is_all_missing =
            block.words_in(row) + block.numbers_in(row) == 0 && block.spans(row) && !row.is_comment();
        if is_faulty_row || (is_all_missing && !block.numeric.is_empty()) || self.is_setting(index) {
            return None;
        }
        Some(Header { index, names: naming::on_line(self.rows, index, block, self.is_aligned)? })
    }

    /// The line that the user says is the header.
    fn given(&self, index: usize) -> Header {
        let names = naming::on_line(self.rows, index, &self.block, self.is_aligned);
        Header {
            index,
            names: names.unwrap_or_else(|| naming::cells_as_names(self.rows, index, &self.block)),
        }
    }

    /// The line that has the names which a model needs: the one that was `found`, if it has.
    fn expected(&self, start: usize, found: Option<&Header>, reader: &Reader) -> Option<Header> {
        let inputs = &reader.layout.as_ref()?.inputs;
        let has_all = |header: &Header| {
            let names: HashSet<String> = header.names.0.iter().map(|name| folded(name)).collect();
            inputs.iter().all(|input| names.contains(&folded(input)))
        };
        let lines = (0..self.rows.len().min(start + 1)).map(|index| self.given(index));
        found.cloned().into_iter().chain(lines).find(has_all)
    }

    /// The header above the data, which begin at `start`.
    fn above(&self, start: usize) -> Option<Header> {
        // Settings that end in a line such as `DATA` are a preamble, and so is all that comes before them.
        let is_marker = |index: usize| self.rows[index].filled() == 1 && self.is_setting(index - 1);
        let first =
            (1..start).rfind(|&index| is_marker(index) && !self.rows[index].is_comment()).unwrap_or(0);
        let candidates: Vec<Header> = (first..start).filter_map(|index| self.header_at(index)).collect();
        // Where separators make the cells, a comment has the right number of them by chance.
        let is_plain = |header: &Header| self.is_aligned || !self.rows[header.index].is_comment();
        let (plain, comments): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_plain);
        let on_a_line = self.best(&plain).or_else(|| self.best(&comments));
        match naming::listed(&self.rows[..start], &self.block) {
            Some((index, names)) if on_a_line.as_ref().is_none_or(|header| header.index <= index) => {
                Some(Header { index, names })
            }
            _ => on_a_line,
        }
    }

    /// The best line of the run of candidates that is nearest to the data. The others are units or titles.
    fn best(&self, candidates: &[Header]) -> Option<Header> {
        let block = &self.block;
        let line = |header: &Header| self.rows[header.index].line;
        let runs = || candidates.chunk_by(|a, b| line(a) + 1 == line(b)).rev();
        let is_good = |header: &Header| header.names.word_count(block) > 0 && !header.names.are_units(block);
        let run = runs().find(|run| run.iter().any(is_good)).or_else(|| runs().next())?;
        // Further lines of a header follow it. But above a comment or a narrow table stand lines of settings.
        let is_narrow = block.used.len() <= 2 && block.numeric.len() == block.used.len();
        let rank = |header: &&Header| {
            let names = &header.names;
            let prefers_later = is_narrow || self.rows[header.index].is_comment();
            let position = if prefers_later { header.index } else { usize::MAX - header.index };
            (
                names.are_distinct(block),
                !names.are_units(block),
                !names.overhang(block),
                names.word_count(block),
                position,
            )
        };
        let best = run.iter().max_by_key(rank)?;
        let lacks_only_the_index = best.names.are_distinct(block) && self.has_index_column();
        if best.names.identify_every_column(block) || lacks_only_the_index {
            return Some(best.clone());
        }
        let joined = |header: &Header| {
            let upper = &self.rows[header.index.checked_sub(1)?];
            let is_spanning =
                upper.line + 1 == line(header) && !upper.is_comment() && upper.number_count() == 0;
            let names = header
                .names
                .under(upper)
                .filter(|names| is_spanning && names.identify_every_column(block))?;
            Some(Header { names, ..*header })
        };
        run.iter().find_map(joined).or_else(|| Some(best.clone()))
    }

    /// Whether the first column counts the rows, and so needs no name.
    fn has_index_column(&self) -> bool {
        let first = self.block.used.first().copied().unwrap_or(0);
        self.block.body.iter().all(|row| row.cell(first).parse::<u64>().is_ok())
    }

    /// The first row of the block, if it is the header all the same: names may be numbers, such as
    /// wavelengths, and a table may have no numbers to tell its header by.
    fn among_data(&self, start: usize) -> Option<Header> {
        let block = &self.block;
        let names_at = |index| Header { index, names: naming::cells_as_names(self.rows, index, block) };
        if block.numeric.is_empty() {
            // A title that is merged across a sheet's columns fills them all.
            let is_title = |index: usize| {
                block.used.len() > 1 && self.rows[index].cells.windows(2).all(|pair| pair[0] == pair[1])
            };
            let index = (start..self.rows.len())
                .find(|&index| !is_title(index) && block.is_data(&self.rows[index]))?;
            let is_new = |column| self.is_new(index, column);
            return if (0..block.filled).any(is_new) { Some(names_at(index)) } else { None };
        }
        let has_names_above = |header: Header| header.index + 1 == start || header.names.are_complete(block);
        if start >= self.rows.len() || self.above(start).is_some_and(has_names_above) {
            return None;
        }
        if self.names_categories(start) || self.is_a_scale(start) { Some(names_at(start)) } else { None }
    }

    fn is_new(&self, index: usize, column: usize) -> bool {
        self.rows[index + 1..].iter().all(|other| other.cell(column) != self.rows[index].cell(column))
    }

    /// Whether a row has a word of its own in every column of a few repeating words.
    fn names_categories(&self, index: usize) -> bool {
        let below = &self.rows[index + 1..];
        let repeats = |&column: &usize| {
            8 * below.iter().map(|row| row.cell(column)).collect::<HashSet<_>>().len() <= below.len()
        };
        let words = self.block.used.iter().copied().filter(|column| !self.block.numeric.contains(column));
        let categories: Vec<usize> = words.filter(repeats).collect();
        !categories.is_empty()
            && categories
                .iter()
                .all(|&column| self.rows[index].look(column) == Look::Text && self.is_new(index, column))
    }

    /// Whether a row's numbers label the columns, as wavelengths do.
    fn is_a_scale(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let block = &self.block;
        let numbers =
            |row: &Row| Vec::from_iter(block.numeric.iter().filter_map(|&column| row.number(column)));
        let scale = numbers(row);
        let body: Vec<_> =
            block.body.iter().filter(|other| other.line > row.line).map(|row| numbers(row)).collect();
        let Some(next) = self.rows.get(index + 1).filter(|_| !body.is_empty()) else { return false };
        let fractions =
            |row: &Row| block.numeric.iter().filter(|&&column| row.cell(column).contains(['.', ','])).count();
        let is_whole_above_fractions = fractions(row) == 0 && fractions(next) >= scale.len().min(2);
        // pandas numbers the columns of an array from 0.
        let counts = scale.iter().zip(0..).all(|(&number, place)| number == f64::from(place));
        let is_unusually = |is: fn(&[f64]) -> bool| {
            is(&scale) && 10 * body.iter().filter(|other| is(other)).count() <= body.len()
        };
        // Rows are seldom in order by chance, and the more columns there are, the less it takes to be sure.
        let is_in_order = match scale.len() {
            0..4 => counts && is_whole_above_fractions,
            4..10 => is_whole_above_fractions && is_unusually(is_even),
            _ => is_unusually(is_monotone),
        };
        is_in_order || (body.len() >= 3 && self.is_unlike_the_rest(index))
    }

    /// Whether nearly all of a row's numbers are far from those below. The first row of a table that is sorted,
    /// or that decays, is far from the last rows but not from the next; and a zero is where a record starts.
    fn is_unlike_the_rest(&self, index: usize) -> bool {
        const JUMP: f64 = 10.0;
        let block = &self.block;
        let stands_apart = |&&column: &&usize| {
            let numbers: Vec<f64> = self.rows[index..].iter().filter_map(|row| row.number(column)).collect();
            let [first, rest @ ..] = &numbers[..] else { return false };
            let low = rest.iter().copied().fold(f64::INFINITY, f64::min);
            let high = rest.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            *first != 0.0 && (low - first).max(first - high) > JUMP * (high - low)
        };
        let apart = block.numeric.iter().filter(stands_apart).count();
        let names = naming::cells_as_names(self.rows, index, block);
        apart >= 2 && 4 * apart >= 3 * block.numeric.len() && names.are_distinct(block)
    }

    /// The index of the first row after the header and any lines of units.
    fn end_of_header(&self, header: usize) -> usize {
        let mut end = header + 1;
        for (index, row) in self.rows.iter().enumerate().skip(header + 1) {
            match row.filled() {
                0 => {}
                _ if self.is_part_of_header(row, end > header + 1) => end = index + 1,
                _ => break,
            }
        }
        end
    }

    fn is_part_of_header(&self, row: &Row, follows_units: bool) -> bool {
        let block = &self.block;
        let words = block.words_in(row);
        let numbers = block.numbers_in(row);
        let is_rule = row.cells.iter().all(|cell| cell.len() > 3 && cell.trim_matches(['-', '=']).is_empty());
        if is_rule || (row.is_comment() && !block.is_data(row) && numbers == 0) {
            return true;
        }
        if block.numeric.is_empty() {
            return false;
        }
        if !block.spans(row) || (self.is_aligned && row.cells.len() != block.width) {
            return words > 0 || numbers == 0;
        }
        let cells = || block.numeric.iter().map(|&column| row.cell(column)).filter(|cell| !cell.is_empty());
        let are_units = words > 0 && cells().all(looks_like_a_unit);
        let has_digits = cells().any(|cell| {
            cell.trim_start_matches(['<', '>']).starts_with(|c: char| c.is_ascii_digit())
                && !looks_like_a_unit(cell)
        });
        are_units || (numbers == 0 && !has_digits && (words > 1 || (words == 1 && follows_units)))
    }
}

fn is_monotone(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}

fn is_even(numbers: &[f64]) -> bool {
    let step = numbers[1] - numbers[0];
    step != 0.0 && numbers.windows(2).all(|pair| ((pair[1] - pair[0]) / step - 1.0).abs() < 1e-6)
}
