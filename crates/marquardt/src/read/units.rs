//! Units, and the other lines that may stand between a table's names and its data.

use super::rows::{Block, Row};

/// Symbols that may follow one of the prefixes, and those that stand alone.
const UNITS: [&str; 19] =
    ["m", "s", "g", "l", "L", "V", "A", "W", "K", "N", "J", "Pa", "Hz", "bar", "mol", "Ohm", "Ω", "Wh", "Nm"];
const PREFIXES: [&str; 9] = ["", "k", "M", "G", "c", "m", "µ", "u", "n"];
const UNIT_WORDS: [&str; 26] = [
    "-", "1", "c", "f", "h", "min", "sec", "second", "seconds", "volt", "volts", "ampere", "amps", "deg",
    "degc", "deg c", "rad", "rpm", "psi", "db", "dbm", "ppm", "in", "ft", "lb", "lbf",
];
/// The most characters in a unit such as `kg/m^3`. A longer cell with such signs is more likely a name.
const LONGEST_COMPOUND: usize = 8;
/// The fewest characters in a cell of a ruled line. Up to three dashes stand for a missing value.
const SHORTEST_RULE: usize = 4;

pub fn looks_like_a_unit(cell: &str) -> bool {
    let has_prefix = |unit: &&str| cell.strip_suffix(unit).is_some_and(|prefix| PREFIXES.contains(&prefix));
    let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    let is_compound = cell.chars().count() <= LONGEST_COMPOUND && cell.contains(['/', '%', '°', '^']);
    is_bracketed
        || is_compound
        || UNITS.iter().any(has_prefix)
        || UNIT_WORDS.contains(&cell.to_lowercase().as_str())
}

/// The index of the first row after the header and any lines of units. `is_aligned` says that blanks separate
/// the cells.
pub fn end_of_header(rows: &[Row], header: usize, block: &Block, is_aligned: bool) -> usize {
    let mut end = header + 1;
    for (index, row) in rows.iter().enumerate().skip(header + 1) {
        if row.filled() == 0 {
            continue;
        }
        let follows_units = end > header + 1;
        if !continues_header(row, block, is_aligned, follows_units) {
            break;
        }
        end = index + 1;
    }
    end
}

fn continues_header(row: &Row, block: &Block, is_aligned: bool, follows_units: bool) -> bool {
    let texts = block.texts_in(row);
    let numbers = block.numbers_in(row);
    let is_plain_comment = row.is_comment() && !block.is_data(row) && numbers == 0;
    if is_ruled_line(row) || is_plain_comment {
        return true;
    }
    if block.numeric.is_empty() {
        return false;
    }
    let has_other_width = !block.spans(row) || (is_aligned && row.cells.len() != block.width);
    if has_other_width {
        return texts > 0 || numbers == 0;
    }
    let cells = || block.numeric.iter().map(|&column| row.cell(column)).filter(|cell| !cell.is_empty());
    if texts > 0 && cells().all(looks_like_a_unit) {
        return true;
    }
    if numbers > 0 || cells().any(looks_like_a_reading) {
        return false;
    }
    // A lone text may be a faulty cell in the first row of data.
    texts > 1 || (texts == 1 && follows_units)
}

fn is_ruled_line(row: &Row) -> bool {
    row.cells.iter().all(|cell| cell.len() >= SHORTEST_RULE && cell.trim_matches(['-', '=']).is_empty())
}

/// Whether a cell begins with a number, as `12 kg` and `<0.1` do.
fn looks_like_a_reading(cell: &str) -> bool {
    let starts_with_digit = cell.trim_start_matches(['<', '>']).starts_with(|c: char| c.is_ascii_digit());
    starts_with_digit && !looks_like_a_unit(cell)
}
