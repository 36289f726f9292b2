//! Plain weights, with the scaling folded in.

use serde_json::{Value, json};

use crate::data::{Encoding, Feature, Input, Targets};
use crate::model::{FoldedLayer, Model, Network};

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
        let input = &schema.inputs[feature.input];
        let mut json = match feature.encoding {
            Encoding::Scaled => json!({"kind": "scaled"}),
            Encoding::Missing => json!({"kind": "gap"}),
            Encoding::Level { level } => json!({"kind": "level", "level": level}),
            Encoding::Ramp { .. } => json!({"kind": "ramp"}),
        };
        json["input"] = feature.input.into();
        if let (Encoding::Ramp { from, to }, Some(own)) = (feature.encoding, input.numeric()) {
            (json["from"], json["to"]) =
                ((from * own.scale + own.center).into(), (to * own.scale + own.center).into());
        }
        json
    };
    let input = |input: &Input| match input.numeric() {
        Some(own) => {
            json!({
                "name": own.name,
                "warp": own.transform.map(|transform| match transform { crate::data::Transform::Log => json!({"kind": "log"}), crate::data::Transform::Asinh{center, width} => json!({"kind": "asinh", "center": center, "width": width})}),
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
