//! Plain weights, with the scaling folded in.

use serde_json::{Value, json};

use crate::{Encoding, Feature, FoldedLayer, Input, Model, Network, Targets};

impl Model {
    /// One network's [folded layers](Model::folded_layers) as JSON. The first also has its `inputs`.
    pub fn layers_json(&self, network: &Network) -> Value {
        let layer = |layer: FoldedLayer| {
            let weights: Vec<_> = layer.weights.rows().into_iter().map(|row| row.to_vec()).collect();
            json!({"weights": weights, "biases": layer.biases.to_vec(), "activation": layer.activation})
        };
        let mut layers = Value::from_iter(self.folded_layers(network).into_iter().map(layer));
        layers[0]["inputs"] = json!(self.folded_inputs(network));
        layers
    }
}

pub fn write(model: &Model) -> Vec<u8> {
    let schema = model.schema();
    let feature = |feature: &Feature| {
        let (mut json, input) = (json!(feature), &schema.inputs[feature.input]);
        if let (Encoding::Ramp { from, to }, Some(own)) = (feature.encoding, input.quantity()) {
            (json["from"], json["to"]) =
                ((from * own.spread + own.center).into(), (to * own.spread + own.center).into());
        }
        json
    };
    let input = |input: &Input| match input.quantity() {
        Some(own) => {
            json!({
                "name": own.name,
                "warp": own.warp,
                "fill": own.center,
                "lowest": own.lowest,
                "highest": own.highest,
            })
        }
        None => json!({"name": input.name(), "levels": input.levels()}),
    };
    let (finish, outputs) = match &schema.targets {
        Targets::Classes(classes) => (json!(classes.coding), json!(classes.labels)),
        _ => (
            json!(if model.options().log_target { "exp" } else { "identity" }),
            json!(schema.targets.names()),
        ),
    };
    let network = |network: &Network| json!({"share": network.share, "layers": model.layers_json(network)});
    let document = json!({
        "inputs": Value::from_iter(schema.inputs.iter().map(input)),
        "missing": schema.missing,
        "features": Value::from_iter(schema.features.iter().map(feature)),
        "networks": Value::from_iter(model.networks().iter().map(network)),
        "finish": finish,
        "outputs": outputs,
    });
    format!("{document:#}\n").into_bytes()
}
