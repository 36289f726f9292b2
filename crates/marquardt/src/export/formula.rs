//! The operations and activations of a model's graph, as formulas with their derivatives.

use super::expression::Expr::{self, Argument, Number};
use super::expression::Op;
use crate::data::{Operation, inverse_scale};
use crate::network::{Activation, Bump};

/// A value, and its derivative by whatever it is a function of.
#[derive(Clone)]
pub struct Formula {
    pub value: Expr,
    pub slope: Expr,
}

/// What operations need to know of the input that they work on. A workbook has no NaN, so whether a value is
/// missing is carried beside it.
pub struct Operand<'a> {
    /// 1 if it is missing, and otherwise 0.
    pub is_missing: Expr,
    /// The number that stands for each of its levels.
    pub codes: &'a [f64],
}

impl Operand<'_> {
    /// For a value that is never missing, and no category.
    pub const PRESENT: Self = Self { is_missing: Number(0.0), codes: &[] };

    pub fn unless_missing(&self, value: Expr) -> Expr {
        Op::IfEqual.of([self.is_missing.clone(), Number(0.0), value, Number(0.0)])
    }
}

/// 1 if `value` is this number, and otherwise 0.
pub fn equals(value: Expr, number: f64) -> Expr {
    Op::IfEqual.of([value, Number(number), Number(1.0), Number(0.0)])
}

fn product(first: Expr, second: Expr) -> Expr {
    match (first, second) {
        (Number(1.0), other) | (other, Number(1.0)) => other,
        (Number(0.0), _) | (_, Number(0.0)) => Number(0.0),
        (first, second) => first * second,
    }
}

impl Formula {
    /// A variable itself.
    pub fn of(variable: Expr) -> Self {
        Self { value: variable, slope: Number(1.0) }
    }

    /// The formula after these further operations.
    pub fn then(self, operations: impl IntoIterator<Item = Operation>, operand: &Operand) -> Self {
        operations.into_iter().fold(self, |formula, operation| formula.then_one(operation, operand))
    }

    /// Centers are subtracted before anything is multiplied, so that a column with a large offset keeps its digits.
    fn then_one(self, operation: Operation, operand: &Operand) -> Self {
        let x = || self.value.clone();
        let exp = |exponent: Expr| Op::Exp.of([exponent]);
        let (value, slope) = match operation {
            Operation::Log => (Op::Log.of([x()]), Number(1.0) / x()),
            Operation::Exp => (exp(x()), exp(x())),
            Operation::Asinh { center, width } => {
                let hypotenuse = Op::Sqrt.of([(x() - center) * (x() - center) + width * width]);
                (Op::Asinh.of([(x() - center) / width]), Number(1.0) / hypotenuse)
            }
            Operation::Sinh { center, width } => {
                let inverse = || exp(Number(0.0) - x());
                ((exp(x()) - inverse()) * (0.5 * width) + center, (exp(x()) + inverse()) * (0.5 * width))
            }
            Operation::Standardize { center, scale } => {
                ((x() - center) * inverse_scale(scale), Number(inverse_scale(scale)))
            }
            Operation::Rescale { center, scale } => (x() * scale + center, Number(scale)),
            Operation::FillMissing => {
                return Self {
                    value: operand.unless_missing(self.value),
                    slope: operand.unless_missing(self.slope),
                };
            }
            Operation::Ramp { from, to } => {
                let steepness = 2.0 / (to - from);
                let line = (x() - 0.5 * (from + to)) * steepness;
                let below_the_top = Op::IfLess.of([x(), Number(to), Number(steepness), Number(0.0)]);
                let slope = Op::IfLess.of([x(), Number(from), Number(0.0), below_the_top]);
                (Op::Min.of([Op::Max.of([line, Number(-1.0)]), Number(1.0)]), slope)
            }
            // An export has no answer for a level that it does not know, so the two are alike.
            Operation::IsMissing | Operation::IsNoLevel => (operand.is_missing.clone(), Number(0.0)),
            Operation::IsLevel(level) => {
                (operand.unless_missing(equals(x(), operand.codes[level])), Number(0.0))
            }
        };
        Self { value, slope: product(slope, self.slope) }
    }

    /// How far a bump has fallen, where the [`Argument`] is the squared distance from its center.
    pub fn of_bump(bump: Bump) -> Self {
        // Not every language has expm1, and 1 − exp would lose the digits of a small argument.
        let one_minus_exp = |exponent: Expr| {
            let tanh = Op::Tanh.of([exponent * 0.5]);
            tanh.clone() * 2.0 / (tanh + 1.0)
        };
        let decay = |exponent: Expr| Op::Exp.of([Number(0.0) - exponent]);
        let denominator = || Argument + 1.0;
        let distance = || Op::Sqrt.of([Argument]);
        let (value, slope) = match bump {
            Bump::Cauchy => (Argument / denominator(), Number(1.0) / (denominator() * denominator())),
            Bump::Gaussian => (one_minus_exp(Argument), decay(Argument)),
            Bump::Laplace => {
                let slope = decay(distance()) * 0.5 / distance();
                (Number(1.0) - decay(distance()), Op::IfLess.of([Number(0.0), Argument, slope, Number(0.0)]))
            }
        };
        Self { value, slope }
    }

    /// An activation of the [`Argument`]; the identity for none.
    pub fn of_activation(activation: Option<Activation>) -> Self {
        // Through tanh, the logistic function never overflows.
        let logistic = |steepness: f64| Op::Tanh.of([Argument * (0.5 * steepness)]) * 0.5 + 0.5;
        let sigmoid = |steepness: f64| {
            (logistic(steepness), logistic(steepness) * (Number(1.0) - logistic(steepness)) * steepness)
        };
        let tanh = || Op::Tanh.of([Argument]);
        let positive_part = Op::Max.of([Argument, Number(0.0)]);
        let (value, slope) = match activation {
            None => (Argument, Number(1.0)),
            Some(Activation::Tanh) => (tanh(), Number(1.0) - tanh() * tanh()),
            Some(Activation::Logistic) => sigmoid(1.0),
            Some(Activation::HalfLogistic) => sigmoid(0.5),
            Some(Activation::Relu) => {
                (positive_part, Op::IfLess.of([Number(0.0), Argument, Number(1.0), Number(0.0)]))
            }
            Some(Activation::Softplus) => {
                let correction = Op::Log.of([Op::Exp.of([Number(0.0) - Op::Abs.of([Argument])]) + 1.0]);
                (positive_part + correction, logistic(1.0))
            }
            Some(Activation::Silu) => {
                (Argument * logistic(1.0), logistic(1.0) * (Argument * (Number(1.0) - logistic(1.0)) + 1.0))
            }
        };
        Self { value, slope }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Chain;
    use crate::data::Operation::*;
    use crate::export::expression::Values;

    #[test]
    fn formulas_agree_with_the_kernels() {
        let standardize = Standardize { center: 0.4, scale: 2.0 };
        let chains = [
            vec![Log, standardize, FillMissing],
            vec![Asinh { center: 0.3, width: 2.0 }, standardize, Ramp { from: -0.1, to: 0.2 }],
            vec![Rescale { center: 1.0, scale: 0.5 }, Exp],
            vec![Sinh { center: 0.3, width: 2.0 }],
            vec![IsLevel(1)],
        ];
        let operand = Operand { codes: &[0.0, 1.0], ..Operand::PRESENT };
        let values = Values { inputs: Vec::new(), steps: Vec::new() };
        for chain in chains.map(Chain) {
            let formula = Formula::of(Argument).then(chain.0.iter().copied(), &operand);
            for x in [0.25, 1.0, 3.0] {
                let mut expected = [x];
                chain.apply(&mut expected);
                for (written, expected) in [(&formula.value, expected[0]), (&formula.slope, chain.slope(x))] {
                    let found = f64::from(written.evaluate(&values, x as f32));
                    assert!((found - expected).abs() < 1e-5, "{chain:?} at {x}");
                }
            }
        }
    }
}
