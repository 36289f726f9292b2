//! A model's outputs on rows that it had not seen, and the errors that those show.

use std::collections::BTreeMap;

use super::member::Member;
use super::prepare::Part;
use super::setting::Setting;
use crate::data::{Coding, Schema, Targets};
use crate::parallel;
use crate::tiles::{Field, Source, TileRows};

/// A fold is used if the networks that held it out stand for this share of those at the best-served fold.
const COVERAGE: f64 = 0.7;
/// The factors by which held-out rows may scale a classifier's logits, as powers of two.
const SHARPENING: [f64; 2] = [-2.0, 1.0];

pub struct HeldOut<'a> {
    /// In step with the outputs, and so in no order.
    pub part: Part<'a>,
    /// The folds that the rows are from.
    pub folds: Vec<usize>,
    /// The networks' mean outputs and their variance about those, row by row.
    pub outputs: Vec<f64>,
    pub spreads: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    /// The outputs of a whole ensemble.
    pub fn of_whole(members: &[Member], part: Part<'a>, fold: usize) -> Self {
        Self::new(
            &members.iter().map(|member| (member.network.share, member)).collect::<Vec<_>>(),
            part,
            fold,
        )
    }

    /// Each member comes with its share.
    fn new(members: &[(f64, &Member)], part: Part<'a>, fold: usize) -> Self {
        let total: f64 = members.iter().map(|(share, _)| share).sum();
        let each = parallel::side_by_side(members.len(), |index| {
            (members[index].0 / total, members[index].1.outputs(&part))
        });
        let mean = |of: &dyn Fn(f64, usize) -> f64| -> Vec<f64> {
            (0..each[0].1.len())
                .map(|at| each.iter().map(|(share, own)| share * of(own[at], at)).sum())
                .collect()
        };
        let outputs = mean(&|output, _| output);
        // A few networks spread less about their own mean than the whole ensemble will.
        let freedom = (1.0 - each.iter().map(|(share, _)| share * share).sum::<f64>()).max(0.5);
        Self {
            part,
            folds: vec![fold],
            spreads: mean(&|output, at| (output - outputs[at]).powi(2) / freedom),
            outputs,
        }
    }

    /// Each fold as the members that held it out see it; `None` if none held any out.
    pub fn of_members(members: &[Member<'a>], setting: &Setting) -> Option<Self> {
        let mut folds: BTreeMap<usize, Vec<(f64, &Member<'a>)>> = BTreeMap::new();
        for member in members.iter().filter(|member| member.judged.is_some()) {
            folds
                .entry(member.fold.map_or(0, |fold| fold % setting.fold_count()))
                .or_default()
                .push((member.kind_share, member));
        }
        let coverage = |members: &[(f64, &Member)]| members.iter().map(|(share, _)| share).sum::<f64>();
        let best = folds.values().map(|members| coverage(members)).fold(0.0, f64::max);
        // Folds of time or of groups are few, and each counts, however many networks came back to it.
        let served = folds.iter().filter(|(_, members)| {
            setting.structured_folds().is_some() || coverage(members) >= COVERAGE * best
        });
        served
            .map(|(&fold, members)| Self::new(members, members[0].1.judged_on().clone(), fold))
            .reduce(Self::joined)
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.part = self.part.with_rows(self.part.rows.iter().chain(other.part.rows.iter()).collect());
        self.folds.extend(other.folds);
        self.outputs.extend(other.outputs);
        self.spreads.extend(other.spreads);
        self
    }

    /// Each row's outputs, targets and weight, as a network has them.
    pub fn cases(&self) -> impl Iterator<Item = (&[f64], Vec<f64>, f64)> {
        let source = &self.part.plain;
        let field = move |field, row: usize| {
            let mut value = [0.0];
            source.read(field, &TileRows::Run(row..row + 1), &mut value);
            value[0]
        };
        let outputs = self.outputs.chunks(self.outputs.len() / self.part.rows.count());
        outputs.zip(self.part.rows.iter()).map(move |(outputs, row)| {
            (
                outputs,
                (0..source.targets()).map(|index| field(Field::Target(index), row)).collect(),
                field(Field::Weight, row),
            )
        })
    }

    /// Each target's RMSE in its own units, or the share of rows in the wrong class. Weights are left out, as
    /// they are of the training and test errors that these stand beside.
    pub fn errors(&self, schema: &Schema) -> Vec<Option<f64>> {
        let mut sums = vec![(0.0, 0.0); schema.targets.names().len()];
        for ((outputs, targets, _), row) in self.cases().zip(self.part.rows.iter()) {
            let count = self.part.count(row);
            for (index, (sum, total)) in
                sums.iter_mut().enumerate().filter(|(index, _)| !targets[*index].is_nan())
            {
                *total += count;
                *sum += count
                    * match &schema.targets {
                        Targets::Classes(classes) => {
                            f64::from(!classes.coding.is_correct(outputs, &targets, classes.labels.len()))
                        }
                        Targets::Quantities(own) => {
                            (own[index].restore(outputs[index]) - own[index].restore(targets[index])).powi(2)
                        }
                    };
            }
        }
        let power = if schema.targets.quantities().is_empty() { 1.0 } else { 0.5 };
        sums.into_iter()
            .map(|(sum, total)| Some((sum / total).powf(power)).filter(|error| error.is_finite()))
            .collect()
    }

    /// The factor on the logits that makes their probabilities come true most nearly (Guo and others 2017).
    /// As in Platt's method the answers are softened by one row, so that none is taken as certain.
    pub fn sharpening(&self, schema: &Schema) -> Option<f64> {
        matches!(&schema.targets, Targets::Classes(classes) if classes.coding == Coding::Logits)
            .then_some(())?;
        let with_first =
            |outputs: &[f64]| if let [odds] = outputs { vec![0.0, *odds] } else { outputs.to_vec() };
        let cases: Vec<_> = self
            .cases()
            .map(|(outputs, class, weight)| (with_first(outputs), class[0] as usize, weight))
            .collect();
        let doubt = 1.0 / (cases.len() + 2) as f64;
        let slope = |factor: f64| -> f64 {
            let of_case = |(logits, class, weight): &(Vec<f64>, usize, f64)| {
                let top = logits.iter().copied().fold(f64::MIN, f64::max);
                let powers = || logits.iter().map(|logit| (factor * (logit - top)).exp());
                let expected = powers().zip(logits).map(|(power, logit)| power * logit).sum::<f64>()
                    / powers().sum::<f64>();
                weight
                    * (expected
                        - (1.0 - doubt) * logits[*class]
                        - doubt * logits.iter().sum::<f64>() / logits.len() as f64)
            };
            cases.iter().map(of_case).sum()
        };
        let halve = |[low, high]: [f64; 2], _| {
            let middle = 0.5 * (low + high);
            if slope(middle.exp2()) < 0.0 { [middle, high] } else { [low, middle] }
        };
        Some((0..10).fold(SHARPENING, halve)[0].exp2())
    }
}
