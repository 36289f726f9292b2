//! A model's graph as plain weights, with the scaling folded in.

use serde_json::{Value, json};

use crate::data::{FeatureNode, Input, NumericColumn, Operation, Targets, Transform};
use crate::likelihood::Link;
use crate::model::{Basis, FoldedLayer, Model, Network, Rule};

/// One network's [folded layers](Model::folded_layers). The first also has its `inputs`, and any `bases` or `rules` whose units those are.
pub fn layers_json(model: &Model, network: &Network) -> Value {
    let layer = |layer: FoldedLayer| {
        let weights: Vec<_> = layer.weights.rows().into_iter().map(|row| row.to_vec()).collect();
        json!({"weights": weights, "biases": layer.biases.to_vec(), "activation": layer.activation})
    };
    let mut layers = Value::from_iter(model.folded_layers(network).into_iter().map(layer));
    layers[0]["inputs"] = json!(model.folded_inputs(network));
    let basis = |basis: Basis| {
        let centers = Vec::from_iter(basis.units());
        json!({
            "bump": basis.bump,
            "features": basis.features,
            "lengths": basis.lengths,
            "amplitudes": basis.amplitudes,
            "centers": centers,
        })
    };
    if !network.bases.is_empty() {
        layers[0]["bases"] = model.folded_bases(network).into_iter().map(basis).collect();
    }
    let rule =
        |Rule { gate, feature, from, to }| json!({"gate": gate, "feature": feature, "from": from, "to": to});
    if !network.rules.is_empty() {
        layers[0]["rules"] = model.folded_rules(network).into_iter().map(rule).collect();
    }
    layers
}

pub fn write(model: &Model) -> Vec<u8> {
    let Model { schema, graph, .. } = model;
    let (finish, outputs) = match (&graph.link, &schema.targets) {
        (_, Targets::Classes(classes)) => (classes.coding.name(), json!(classes.labels)),
        (Link::Elementwise(chains), targets) if chains[0].0.contains(&Operation::Exp) => {
            ("exp", json!(targets.names()))
        }
        (_, targets) => ("identity", json!(targets.names())),
    };
    let network = |network: &Network| json!({"share": network.share, "layers": layers_json(model, network)});
    let document = json!({
        "inputs": Value::from_iter(schema.inputs.iter().map(input)),
        "missing": schema.missing,
        "features": Value::from_iter(graph.features.nodes.iter().map(|node| feature(model, node))),
        "networks": Value::from_iter(graph.networks().iter().map(network)),
        "finish": finish,
        "outputs": outputs,
    });
    format!("{document:#}\n").into_bytes()
}

fn input(input: &Input) -> Value {
    let Input::Number(NumericColumn { name, transform, center, lowest, highest, .. }) = input else {
        return json!({"name": input.name(), "levels": input.levels()});
    };
    let transform = transform.map(|transform| match transform {
        Transform::Log => json!({"kind": "log"}),
        Transform::Asinh { center, width } => json!({"kind": "asinh", "center": center, "width": width}),
    });
    json!({"name": name, "warp": transform, "fill": center, "lowest": lowest, "highest": highest})
}

fn feature(model: &Model, &FeatureNode { input, operation, .. }: &FeatureNode) -> Value {
    match operation {
        None => json!({"input": input, "kind": "scaled"}),
        Some(Operation::IsLevel(level)) => json!({"input": input, "kind": "level", "level": level}),
        Some(Operation::IsMissing | Operation::IsNoLevel) => json!({"input": input, "kind": "gap"}),
        Some(Operation::Ramp { from, to }) => {
            let scaled = model.folded_scaling(input);
            json!({"input": input, "kind": "ramp", "from": scaled.unscaled(from), "to": scaled.unscaled(to)})
        }
        Some(other) => unreachable!("no encoding makes a feature by {other:?}"),
    }
}
