//! Results as text for people and as JSON for programs.

pub mod model;
pub mod opt;
pub mod score;

/// A number to four significant digits.
pub fn figure(value: f64) -> String {
    rounded(value, 4)
}

pub fn rounded(value: f64, digits: usize) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size.is_nan() => "-".to_owned(),
        size if (1e-3..1e6).contains(&size) => {
            format!("{value:.*}", (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A name from the user's data, with nothing in it that a terminal would obey.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Labelled lines. A fact of several lines stays aligned.
pub fn facts(facts: &[(&str, String)]) -> String {
    let width = facts.iter().map(|(label, _)| label.len()).max().unwrap_or(0) + 2;
    let line = |(label, fact): &(&str, String)| {
        format!("{label:width$}{}\n", fact.replace('\n', &format!("\n{:width$}", "")))
    };
    facts.iter().map(line).collect()
}

/// Aligned columns: the first to the left, the others to the right.
pub fn grid(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let rest: String = row
            .iter()
            .zip(&widths)
            .skip(1)
            .map(|(cell, width)| format!("  {:>width$}", plain(cell)))
            .collect();
        format!("{:width$}{rest}\n", plain(&row[0]), width = widths[0])
    };
    rows.iter().map(line).collect()
}

/// A row of a [`grid`].
pub fn row(label: &str, cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    [label.to_owned()].into_iter().chain(cells.into_iter().map(|cell| cell.to_string())).collect()
}
