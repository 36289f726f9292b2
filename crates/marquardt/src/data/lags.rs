//! Which earlier values a series model takes.

/// The longest lag.
pub const MAX_LAG: usize = 1000;

/// How many steps back a series model looks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lags {
    /// The targets' lags, from 1.
    pub outputs: Vec<usize>,
    /// The outside inputs' lags, from 0; none if there are no inputs.
    pub inputs: Vec<usize>,
}

/// One column at one lag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tap {
    /// Whether it is of a target, and not of an outside input.
    pub is_output: bool,
    /// Which of those.
    pub column: usize,
    /// How many steps back.
    pub lag: usize,
}

impl Lags {
    /// How many earlier steps a prediction needs.
    pub fn depth(&self) -> usize {
        self.outputs.iter().chain(&self.inputs).copied().max().unwrap_or(1)
    }

    /// Each of so many outputs at each of its lags, and then each input likewise.
    pub fn taps(&self, outputs: usize, inputs: usize) -> Vec<Tap> {
        let mut taps = Vec::new();
        for (is_output, columns, lags) in [(true, outputs, &self.outputs), (false, inputs, &self.inputs)] {
            for column in 0..columns {
                taps.extend(lags.iter().map(|&lag| Tap { is_output, column, lag }));
            }
        }
        taps
    }
}
