//! An input of an exported model, and the texts that it accepts.
//!
//! Labels are matched in one place, by the library. An export only looks texts up in the tables made here, so
//! no language has rules of its own for letter case, accents or missing values.

use unicode_normalization::UnicodeNormalization;

use crate::data::{
    Category, Decimal, Input, MISSING_AMONG_NUMBERS, MISSING_SYMBOLS, MISSING_WORDS, Sentinels, value_of,
};

/// How programs write true and false.
pub const TRUTHS: [(&str, f64); 6] =
    [("true", 1.0), ("True", 1.0), ("TRUE", 1.0), ("false", 0.0), ("False", 0.0), ("FALSE", 0.0)];

pub struct Port {
    pub name: String,
    /// A category's labels, and the number that stands for each: its own if all are plain numbers, or else
    /// its index.
    pub levels: Vec<String>,
    pub codes: Vec<f64>,
    pub is_text: bool,
    /// Every text that stands for a level, with that level's code. The levels themselves come first.
    pub spellings: Vec<(String, f64)>,
    /// Its range in training, a usual value, and whether it had missing values.
    pub range: [f64; 2],
    pub usual: f64,
    pub has_missing: bool,
}

impl Port {
    pub fn new(input: &Input) -> Self {
        match input {
            Input::Category(category) => Self::of_category(category),
            Input::Number(column) => Self {
                name: column.name.clone(),
                levels: Vec::new(),
                codes: Vec::new(),
                is_text: false,
                spellings: Vec::new(),
                range: [column.lowest, column.highest],
                usual: column.restore(0.0).clamp(column.lowest, column.highest),
                has_missing: column.has_missing,
            },
        }
    }

    fn of_category(category: &Category) -> Self {
        let levels = &category.levels;
        let number = |label: &String| Decimal::Point.number(label).filter(|number| number.is_finite());
        let numbers: Option<Vec<f64>> =
            if category.exact { None } else { levels.iter().map(number).collect() };
        let is_text = numbers.is_none();
        let codes = numbers.unwrap_or_else(|| (0..levels.len()).map(|level| level as f64).collect());
        let mut spellings: Vec<(String, f64)> = levels.iter().cloned().zip(codes.iter().copied()).collect();
        let index = category.index();
        let decomposed = levels.iter().filter(|level| !level.is_ascii()).map(|level| level.nfd().collect());
        let truths = TRUTHS.iter().map(|&(truth, _)| truth).chain(["0", "1"]).map(str::to_owned);
        for text in decomposed.chain(truths).filter(|text: &String| !levels.contains(text)) {
            if let Some(level) = index.find_text(&text) {
                spellings.push((text, codes[level]));
            }
        }
        Self {
            name: category.name.clone(),
            levels: levels.clone(),
            range: [codes[0], codes[codes.len() - 1]],
            usual: codes[0],
            codes,
            is_text,
            spellings,
            has_missing: category.has_missing,
        }
    }

    /// Each number that stands for just one of its labels, with that label's code.
    pub fn values(&self) -> Vec<(f64, f64)> {
        let pairs = self.levels.iter().zip(&self.codes);
        let mut values: Vec<(f64, f64)> =
            pairs.filter_map(|(level, &code)| Some((value_of(level)?, code))).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        values.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0]).collect()
    }
}

/// The texts that are missing values unless they are a label: the user's sentinels, and the usual words.
pub fn missing_words(missing: &Sentinels) -> Vec<String> {
    let decomposed = missing.texts.iter().map(|sentinel| sentinel.nfd().collect());
    let usual = in_each_case(MISSING_SYMBOLS.into_iter().chain(MISSING_WORDS));
    distinct(missing.texts.iter().cloned().chain(decomposed).chain(usual))
}

/// The further texts that are missing values where a number is needed.
pub fn missing_words_among_numbers() -> Vec<String> {
    distinct(in_each_case(MISSING_AMONG_NUMBERS.into_iter()))
}

fn in_each_case(words: impl Iterator<Item = &'static str>) -> impl Iterator<Item = String> {
    words.flat_map(|word| {
        let lower = word.to_lowercase();
        let capitalised =
            lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1)).collect();
        [word.to_owned(), word.to_uppercase(), capitalised, lower]
    })
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    texts.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
