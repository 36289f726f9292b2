//! Numbers and users' text as people read them, in messages, summaries and reports.

/// Items that a list names.
const LISTED: usize = 6;
/// Characters of a cell that a message repeats.
const LONGEST_CELL: usize = 60;

/// A number to four significant digits.
pub fn figure(value: f64) -> String {
    rounded(value, 4)
}

/// A number to so many significant digits, or to the whole number.
pub fn rounded(value: f64, digits: usize) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size.is_nan() => "-".to_owned(),
        size if (1e-3..1e6).contains(&size) => {
            let decimals = (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// R², with as many decimals as it takes to tell a good fit from a perfect one.
pub fn r2(value: f64) -> String {
    let decimals = (2.0 - (1.0 - value).log10().floor()).clamp(4.0, 12.0);
    if value.is_nan() { "-".to_owned() } else { format!("{value:.*}", decimals as usize) }
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b, c and 4 more".
pub fn listed(items: &[impl AsRef<str>]) -> String {
    let named: Vec<String> = items.iter().take(LISTED).map(|item| printable(item.as_ref())).collect();
    let others = items.len() - named.len();
    let list = named.join(", ");
    if others > 0 { format!("{list} and {others} more") } else { list }
}

/// A name from the user's data, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Whether a spreadsheet would take this text for a formula that does something. A sign before a number or a
/// plain word, as in `-3`, `+ve` or `@home`, calls nothing and refers to no cell.
pub fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches(' ');
    if text.starts_with(['=', '\t', '\r']) {
        return true;
    }
    let rest = text.trim_start_matches(['+', '-', '@']);
    let is_number = rest.trim_end_matches('%').replace(',', ".").parse::<f64>().is_ok();
    let is_word = rest.chars().all(|c| c.is_alphanumeric() || " _.".contains(c));
    let column = rest.trim_end().trim_end_matches(|c: char| c.is_ascii_digit());
    let is_reference = (1..=3).contains(&column.len()) && column.len() < rest.trim_end().len();
    let has_sign = rest.len() < text.len();
    has_sign && !is_number && (!is_word || is_reference)
}

/// A cell without the apostrophe that kept a spreadsheet from running it.
pub(crate) fn unescaped_formula(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// A cell as a remedy repeats it: printable, and cut if it is long.
pub(crate) fn shortened(text: &str) -> String {
    printable(text).chars().take(LONGEST_CELL).collect()
}

/// A cell in a message: in quotes, escaped, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
