//! What a model is, and how it was trained.

use marquardt::{FoldedLayer, Model, Network, Quantity, Targets};
use serde_json::{Value, json};

use super::{counted, figure, grid, plain, row};

pub fn facts(model: &Model) -> Vec<(&'static str, String)> {
    let (schema, summary, training) = (model.schema(), model.summary(), model.training());
    let mut targets = plain(&schema.targets.names().join(", "));
    if let Targets::Classes(classes) = &schema.targets {
        targets += &format!(" ({} classes)", classes.labels.len());
    }
    let mut rows = counted(summary.rows, "row");
    if summary.validation_rows > 0 {
        rows += &format!(" and {} for validation", summary.validation_rows);
    }
    let mut facts = vec![
        ("Data", format!("{rows}, {} → {targets}", counted(schema.inputs.len(), "input"))),
        ("Network", model.networks().iter().map(network).collect::<Vec<_>>().join("\n")),
        ("Solver", format!("{}, {}", training.solver, counted(training.iterations(), "iteration"))),
        ("Stopped", training.stop.to_string()),
    ];
    let checked =
        |error| ("Gradient", format!("within {error:.1e} of finite differences, relative to its size"));
    facts.extend(training.gradient_error.map(checked));
    facts
}

fn network(network: &Network) -> String {
    let activation = network.shape.layers[0].activation.map_or("linear", |activation| activation.name());
    let weights = counted(network.weights.len(), "weight");
    format!("{} {activation}, {weights}, alpha {}", network.shape, super::rounded(network.training.alpha, 2))
}

pub fn columns(model: &Model) -> String {
    let listed = |heading, quantities: &[Quantity]| {
        let line = |q: &Quantity| row(&q.name, [q.lowest, q.highest, q.center, q.spread].map(figure));
        let header = row(heading, ["Lowest", "Highest", "Center", "Spread"]);
        grid(&[header].into_iter().chain(quantities.iter().map(line)).collect::<Vec<_>>())
    };
    let targets = match &model.schema().targets {
        Targets::Quantities(quantities) => listed("Target", quantities),
        Targets::Classes(classes) => {
            format!("Classes of {}: {}\n", plain(&classes.name), plain(&classes.labels.join(", ")))
        }
    };
    format!("{}\n{targets}", listed("Input", &model.schema().inputs))
}

pub fn weights(model: &Model) -> String {
    let mut text = String::new();
    for (number, network) in model.networks().iter().enumerate() {
        for (index, layer) in model.folded_layers(network).iter().enumerate() {
            let activation = layer.activation.map_or("linear", |activation| activation.name());
            text += &format!("\nNetwork {}, layer {} ({activation})\n", number + 1, index + 1);
            let unit = |unit: usize| format!("unit {}", unit + 1);
            let source = |source: usize| {
                if index == 0 { model.schema().inputs[source].name.clone() } else { unit(source) }
            };
            let exact = |weight: &f64| format!("{weight:e}");
            let mut rows = vec![
                row("From \\ to", (0..layer.biases.len()).map(unit)),
                row("bias", layer.biases.iter().map(exact)),
            ];
            rows.extend(
                layer
                    .weights
                    .rows()
                    .into_iter()
                    .enumerate()
                    .map(|(i, weights)| row(&source(i), weights.iter().map(exact))),
            );
            text += &grid(&rows);
        }
    }
    text
}

pub fn weights_json(model: &Model) -> Value {
    let layer = |layer: FoldedLayer| {
        let weights: Vec<_> = layer.weights.rows().into_iter().map(|row| row.to_vec()).collect();
        json!({"weights": weights, "biases": layer.biases.to_vec(), "activation": layer.activation})
    };
    model
        .networks()
        .iter()
        .map(|network| Value::from_iter(model.folded_layers(network).into_iter().map(layer)))
        .collect()
}

pub fn json(model: &Model) -> Value {
    let network = |network: &Network| {
        json!({
            "shape": network.shape.to_string(),
            "weights": network.weights.len(),
            "share": network.share,
            "alpha": network.training.alpha,
        })
    };
    let mut json = json!(model.summary());
    json["inputs"] = json!(model.schema().input_names());
    json["targets"] = json!(model.schema().targets.names());
    json["networks"] = model.networks().iter().map(network).collect();
    json["solver"] = json!(model.training().solver);
    json["iterations"] = json!(model.training().iterations());
    json["gradient_error"] = json!(model.training().gradient_error);
    json["stop"] = json!(model.training().stop);
    json
}
