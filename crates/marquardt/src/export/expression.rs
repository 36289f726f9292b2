//! Formulas on single numbers, in few enough operations that a language is one small table.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    /// Of any number of terms.
    Sum,
    Difference,
    Product,
    Quotient,
    Min,
    Max,
    Abs,
    Sqrt,
    Exp,
    Log,
    Tanh,
    Asinh,
    /// The second operand if the first is NaN, or else the third.
    IfNan,
    /// The third operand if the first two are so related, or else the fourth.
    IfEqual,
    IfLess,
}

#[derive(Clone)]
pub enum Expr {
    Number(f64),
    /// One of the model's inputs.
    Input(usize),
    /// An earlier step of the program.
    Step(usize),
    /// What an activation or an output's scaling is applied to.
    Argument,
    Apply(Op, Vec<Expr>),
}

impl Op {
    /// The sign between its operands, if it is arithmetic.
    fn sign(self) -> Option<&'static str> {
        match self {
            Self::Sum => Some(" + "),
            Self::Difference => Some(" - "),
            Self::Product => Some(" * "),
            Self::Quotient => Some(" / "),
            _ => None,
        }
    }

    /// Whether its last two operands are branches to choose between.
    pub fn is_conditional(self) -> bool {
        matches!(self, Self::IfNan | Self::IfEqual | Self::IfLess)
    }

    pub fn of(self, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Apply(self, operands.into_iter().collect())
    }
}

impl From<f64> for Expr {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)+) => {$(
        impl<Other: Into<Expr>> $trait<Other> for Expr {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                Op::$op.of([self, other.into()])
            }
        }
    )+};
}
operators!(Add add Sum, Sub sub Difference, Mul mul Product, Div div Quotient,);

/// What a formula's variables stand for.
pub struct Values {
    pub inputs: Vec<f32>,
    pub steps: Vec<f32>,
}

impl Expr {
    /// Its value in single precision.
    pub fn evaluate(&self, values: &Values, argument: f32) -> f32 {
        let (op, operands) = match self {
            Self::Number(number) => return *number as f32,
            Self::Input(index) => return values.inputs[*index],
            Self::Step(index) => return values.steps[*index],
            Self::Argument => return argument,
            Self::Apply(op, operands) => (op, operands),
        };
        let operand = |index: usize| operands[index].evaluate(values, argument);
        match op {
            Op::Sum => (0..operands.len()).map(operand).sum(),
            Op::Difference => operand(0) - operand(1),
            Op::Product => operand(0) * operand(1),
            Op::Quotient => operand(0) / operand(1),
            Op::Min => operand(0).min(operand(1)),
            Op::Max => operand(0).max(operand(1)),
            Op::Abs => operand(0).abs(),
            Op::Sqrt => operand(0).sqrt(),
            Op::Exp => operand(0).exp(),
            Op::Log => operand(0).ln(),
            Op::Tanh => operand(0).tanh(),
            Op::Asinh => operand(0).asinh(),
            Op::IfNan => operand(if operand(0).is_nan() { 1 } else { 2 }),
            Op::IfEqual => operand(if operand(0) == operand(1) { 2 } else { 3 }),
            Op::IfLess => operand(if operand(0) < operand(1) { 2 } else { 3 }),
        }
    }
}

/// The sum of any number of terms. Compilers recurse once for each term in a row, and give up after a few
/// thousand, so a long sum is one of shorter sums.
pub fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
    const IN_A_ROW: usize = 32;
    let terms: Vec<Expr> = terms.into_iter().collect();
    if terms.len() <= IN_A_ROW {
        return Op::Sum.of(terms);
    }
    sum(terms.chunks(IN_A_ROW).map(|terms| Op::Sum.of(terms.to_vec())).collect::<Vec<_>>())
}

/// How a language writes each operation that is not arithmetic, with its operands as `$0`, `$1` and so on.
pub struct Patterns {
    pub min: &'static str,
    pub max: &'static str,
    pub abs: &'static str,
    pub sqrt: &'static str,
    pub exp: &'static str,
    pub log: &'static str,
    pub tanh: &'static str,
    pub asinh: &'static str,
    pub if_nan: &'static str,
    pub if_equal: &'static str,
    pub if_less: &'static str,
}

impl Patterns {
    fn of(&self, op: Op) -> &'static str {
        match op {
            Op::Min => self.min,
            Op::Max => self.max,
            Op::Abs => self.abs,
            Op::Sqrt => self.sqrt,
            Op::Exp => self.exp,
            Op::Log => self.log,
            Op::Tanh => self.tanh,
            Op::Asinh => self.asinh,
            Op::IfNan => self.if_nan,
            Op::IfEqual => self.if_equal,
            Op::IfLess => self.if_less,
            Op::Sum | Op::Difference | Op::Product | Op::Quotient => unreachable!("arithmetic has a sign"),
        }
    }
}

/// How a language writes formulas.
pub struct Syntax<'a> {
    pub patterns: &'a Patterns,
    /// Writes any formula that has no operands.
    pub leaf: &'a dyn Fn(&Expr) -> String,
}

impl Syntax<'_> {
    pub fn write(&self, expr: &Expr) -> String {
        let Expr::Apply(op, operands) = expr else { return (self.leaf)(expr) };
        if let Some(sign) = op.sign() {
            return operands.iter().map(|operand| self.term(operand)).collect::<Vec<_>>().join(sign);
        }
        let mut parts = self.patterns.of(*op).split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let operand = usize::from(part.as_bytes()[0] - b'0');
            text += &self.write(&operands[operand]);
            text += &part[1..];
        }
        text
    }

    /// An operand of arithmetic, in brackets if it needs them.
    fn term(&self, expr: &Expr) -> String {
        match expr {
            Expr::Apply(op, _) if op.sign().is_some() => format!("({})", self.write(expr)),
            Expr::Number(number) if number.is_sign_negative() => format!("({})", self.write(expr)),
            _ => self.write(expr),
        }
    }
}
