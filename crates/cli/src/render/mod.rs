//! Results as text for people and as JSON for programs.

pub mod comparison;
pub mod model;
pub mod opt;
pub mod score;
pub mod series;
pub mod training;

pub use marquardt::front_end::text::{counted, figure, listed, printable, r2, rounded};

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
            .map(|(cell, width)| format!("  {:>width$}", printable(cell)))
            .collect();
        format!("{:width$}{rest}\n", printable(&row[0]), width = widths[0])
    };
    rows.iter().map(line).collect()
}

/// A row of a [`grid`].
pub fn row(label: &str, cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    [label.to_owned()].into_iter().chain(cells.into_iter().map(|cell| cell.to_string())).collect()
}
