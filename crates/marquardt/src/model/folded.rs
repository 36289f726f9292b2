//! A network's weights with the scaling folded in, so that they apply to raw inputs.

use ndarray::{Array1, Array2, ArrayView2, s};

use super::{Model, Network};
use crate::data::{Encoding, Feature, Input, NumericColumn, Targets, Transform};
use crate::network::Activation;

/// One layer in the user's units: `activation(inputs · weights + biases)`.
#[derive(Clone, Debug)]
pub struct FoldedLayer {
    /// Inputs × units.
    pub weights: Array2<f64>,
    /// One for each unit.
    pub biases: Array1<f64>,
    /// What is applied to the sums, if anything.
    pub activation: Option<Activation>,
}

impl NumericColumn {
    fn filled_formula(&self) -> String {
        if self.has_missing { format!("fill({}, {:?})", self.formula(), self.center) } else { self.formula() }
    }

    /// What it stands for in folded layers: its name, or its warp of that, such as `log(y)`.
    pub fn formula(&self) -> String {
        let name = &self.name;
        match self.transform {
            None => name.clone(),
            Some(Transform::Log) => format!("log({name})"),
            Some(Transform::Asinh { center: 0.0, width }) => format!("asinh({name} / {width:?})"),
            Some(Transform::Asinh { center, width }) => {
                let sign = if center < 0.0 { '+' } else { '-' };
                format!("asinh(({name} {sign} {:?}) / {width:?})", center.abs())
            }
        }
    }
}

impl Model {
    /// A formula for each input of a network's [folded layers](Model::folded_layers). `ramp(v, a, b)`
    /// climbs from −1 to 1 as `v` goes from `a` to `b`, and is flat elsewhere. `fill(v, c)` is `c` for a gap;
    /// `missing(x)` and `x == "level"` are 1 or 0.
    pub fn folded_inputs(&self, network: &Network) -> Vec<String> {
        let formula = |feature: &Feature| match (feature.encoding, &self.schema.inputs[feature.input]) {
            (Encoding::Scaled, Input::Number(input)) => input.filled_formula(),
            (Encoding::Ramp { from, to }, Input::Number(input)) => {
                let [from, to] = [from, to].map(|end| end * input.scale + input.center);
                format!("ramp({}, {from:?}, {to:?})", input.filled_formula())
            }
            (Encoding::Level { level }, input) => format!("{} == {:?}", input.name(), input.levels()[level]),
            (_, input) => format!("missing({})", input.name()),
        };
        self.schema.features[..network.shape.inputs()].iter().map(formula).collect()
    }

    /// The layers of one of its networks, from raw inputs to raw targets or to the classes' coding.
    /// [`Model::folded_inputs`] says what the first one takes.
    pub fn folded_layers(&self, network: &Network) -> Vec<FoldedLayer> {
        let unfolded = network.shape.spans().map(|(layer, span)| {
            let matrix = ArrayView2::from_shape((layer.fan_in(), layer.units), &network.weights[span]);
            let matrix = matrix.expect("a layer's span is as long as its matrix");
            FoldedLayer {
                weights: matrix.slice(s![usize::from(layer.bias).., ..]).to_owned(),
                biases: if layer.bias { matrix.row(0).to_owned() } else { Array1::zeros(layer.units) },
                activation: layer.activation,
            }
        });
        let mut layers: Vec<_> = unfolded.collect();
        let FoldedLayer { weights, biases, .. } = &mut layers[0];
        for (mut row, feature) in weights.rows_mut().into_iter().zip(&self.schema.features) {
            if let (Encoding::Scaled, Input::Number(input)) =
                (feature.encoding, &self.schema.inputs[feature.input])
            {
                row *= input.inv_scale();
                biases.scaled_add(-input.center, &row);
            }
        }
        if let Targets::Quantities(targets) = &self.schema.targets {
            // Scaling cannot be folded through an activation, so there it takes a layer of its own.
            let identity = || FoldedLayer {
                weights: Array2::eye(targets.len()),
                biases: Array1::zeros(targets.len()),
                activation: None,
            };
            // The networks are summed by their shares, which in a series model come to 2, and the sum must have
            // the center once.
            let shares: f64 = self.networks.iter().map(|network| network.share).sum();
            let mut last = layers.pop_if(|last| last.activation.is_none()).unwrap_or_else(identity);
            for (unit, target) in targets.iter().enumerate() {
                last.weights.column_mut(unit).map_inplace(|weight| *weight *= target.scale);
                last.biases[unit] = last.biases[unit] * target.scale + target.center / shares;
            }
            layers.push(last);
        }
        layers
    }
}
