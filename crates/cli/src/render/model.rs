//! What a model is, and how it was trained.

use marquardt::{FoldedLayer, Input, Model, Network, Quantity, Targets, Warp};
use serde_json::{Value, json};

use super::{counted, figure, grid, listed, printable, rounded, row};

pub fn facts(model: &Model) -> Vec<(&'static str, String)> {
    let (schema, summary, training) = (model.schema(), model.summary(), model.training());
    let mut targets = printable(&schema.targets.names().join(", "));
    if let Targets::Classes(classes) = &schema.targets {
        targets += &format!(" ({} classes)", classes.labels.len());
    }
    let mut rows = counted(summary.rows, "row");
    if summary.validation_rows > 0 {
        rows += &format!(" and {} for validation", summary.validation_rows);
    }
    let mut facts = vec![("Data", format!("{rows}, {} → {targets}", counted(schema.inputs.len(), "input")))];
    let left_out: Vec<String> =
        schema.left_out.iter().map(|(name, reason)| format!("{name} ({reason})")).collect();
    facts.extend((!left_out.is_empty()).then(|| ("Left out", listed(&left_out))));
    facts.extend(warps(model).map(|text| ("Inputs", text)));
    let solver = format!("{}, {}", training.solver, counted(training.iterations(), "iteration"));
    match model.networks() {
        [only] => {
            let alpha = rounded(training.alpha, 2);
            facts.extend([
                ("Network", format!("{}, alpha {alpha}", network(model, only))),
                ("Solver", solver),
            ]);
        }
        _ => {
            let line = |Group { first, count, share }: &Group| {
                format!("{count} × {}, share {}%", network(model, first), rounded(100.0 * share, 2))
            };
            facts.push(("Networks", groups(model).iter().map(line).collect::<Vec<_>>().join("\n")));
            facts.push(("Solver", solver + " for the best network"));
        }
    }
    facts.push(("Stopped", training.stop.to_string()));
    facts.extend(noise(model).map(|text| ("Noise", text)));
    let effective = |count| ("Effective weights", rounded(count, 3));
    facts.extend(model.effective_weights().map(effective));
    let checked =
        |error| ("Gradient", format!("within {error:.1e} of finite differences, relative to its size"));
    facts.extend(training.gradient_error.map(checked));
    facts
}

fn network(model: &Model, network: &Network) -> String {
    let activation = network.shape.layers[0].activation.map_or("linear", |activation| activation.name());
    let ramps = if has_ramps(model, network) { " with ramps" } else { "" };
    format!("{} {activation}{ramps}, {}", network.shape, counted(network.weights.len(), "weight"))
}

fn has_ramps(model: &Model, network: &Network) -> bool {
    network.shape.inputs() > model.schema().plain_width()
}

/// The networks of one shape.
struct Group<'a> {
    first: &'a Network,
    count: usize,
    share: f64,
}

/// The largest share first.
fn groups(model: &Model) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for network in model.networks() {
        match groups.iter_mut().find(|group| group.first.shape == network.shape) {
            Some(group) => (group.count, group.share) = (group.count + 1, group.share + network.share),
            None => groups.push(Group { first: network, count: 1, share: network.share }),
        }
    }
    groups.sort_by(|a, b| b.share.total_cmp(&a.share));
    groups
}

/// The inputs that are taken in logarithms, and those whose wild values are drawn in.
fn warped_inputs(model: &Model) -> [Vec<&str>; 2] {
    let (logged, wild): (Vec<&Quantity>, _) = numeric_inputs(model)
        .filter(|input| input.warp.is_some())
        // A column with wild values can have a median of zero too, but is then not all positive.
        .partition(|input| matches!(input.warp, Some(Warp::Asinh { center: 0.0, .. })) && input.lowest > 0.0);
    [logged, wild].map(|inputs| inputs.iter().map(|input| input.name.as_str()).collect())
}

fn warps(model: &Model) -> Option<String> {
    let line = |(what, names): (&str, Vec<&str>)| format!("{what}: {}\n", listed(&names));
    let kinds = ["in logarithms", "wild values drawn in"].into_iter().zip(warped_inputs(model));
    let lines: String = kinds.filter(|(_, names)| !names.is_empty()).map(line).collect();
    (!lines.is_empty()).then(|| lines + "--raw-inputs undoes this")
}

fn quantities(model: &Model) -> &[Quantity] {
    model.schema().targets.quantities()
}

fn numeric_inputs(model: &Model) -> impl Iterator<Item = &Quantity> {
    model.schema().inputs.iter().filter_map(Input::quantity)
}

fn noise(model: &Model) -> Option<String> {
    let line = |(target, noise): (&Quantity, f64)| match target.warp {
        Some(Warp::Log) => format!("{}% of {}", rounded(100.0 * noise, 2), printable(&target.name)),
        _ => format!("{} in {}", rounded(noise, 2), printable(&target.name)),
    };
    let lines: Vec<String> = quantities(model).iter().zip(model.noise()).map(line).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub fn columns(model: &Model) -> String {
    let numbers = |heading, quantities: Vec<&Quantity>| {
        let line = |q: &Quantity| row(&q.name, [q.lowest, q.highest, q.center, q.spread].map(figure));
        let header = row(heading, ["Lowest", "Highest", "Center", "Spread"]);
        grid(&[header].into_iter().chain(quantities.into_iter().map(line)).collect::<Vec<_>>())
    };
    let targets = match &model.schema().targets {
        Targets::Quantities(quantities) => numbers("Target", quantities.iter().collect()),
        Targets::Classes(classes) => {
            format!("Classes of {}: {}\n", printable(&classes.name), printable(&classes.labels.join(", ")))
        }
    };
    let warped = numeric_inputs(model).chain(quantities(model)).filter(|column| column.warp.is_some());
    let note = |column: &Quantity| {
        printable(&format!(
            "The center, spread and weights of {} are those of {}",
            column.name,
            column.formula()
        )) + "\n"
    };
    let levels = |input: &Input| {
        printable(&format!("Categories of {}: {}", input.name(), input.levels().join(", "))) + "\n"
    };
    let categories: String =
        model.schema().inputs.iter().filter(|input| input.quantity().is_none()).map(levels).collect();
    let notes: String = warped.map(note).collect();
    format!("{}{categories}\n{targets}{notes}", numbers("Input", numeric_inputs(model).collect()))
}

pub fn weights(model: &Model) -> String {
    let mut text = String::new();
    if model.schema().has_ramps() {
        text += "\nramp(v, a, b) climbs from -1 to 1 as v goes from a to b, and is flat elsewhere.\n";
    }
    for (number, network) in model.networks().iter().enumerate() {
        let inputs = model.folded_inputs(network);
        if model.networks().len() > 1 {
            text += &format!("\nNetwork {} has a share of {:e}\n", number + 1, network.share);
        }
        for (index, layer) in model.folded_layers(network).iter().enumerate() {
            let activation = layer.activation.map_or("linear", |activation| activation.name());
            text += &format!("\nNetwork {}, layer {} ({activation})\n", number + 1, index + 1);
            let unit = |unit: usize| format!("unit {}", unit + 1);
            let source = |source: usize| {
                if index == 0 { inputs[source].clone() } else { unit(source) }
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
    let layers = |network| {
        let mut layers = Value::from_iter(model.folded_layers(network).into_iter().map(layer));
        layers[0]["inputs"] = json!(model.folded_inputs(network));
        layers
    };
    model.networks().iter().map(layers).collect()
}

pub fn json(model: &Model) -> Value {
    let network = |network: &Network| {
        json!({
            "shape": network.shape.to_string(),
            "weights": network.weights.len(),
            "ramps": has_ramps(model, network),
            "share": network.share,
            "alpha": network.training.alpha,
        })
    };
    let group = |Group { first, count, share }: &Group| json!({"shape": first.shape.to_string(), "ramps": has_ramps(model, first), "count": count, "share": share});
    let [logged, wild] = warped_inputs(model);
    let noise: serde_json::Map<_, _> = quantities(model)
        .iter()
        .zip(model.noise())
        .map(|(target, noise)| (target.name.clone(), json!(noise)))
        .collect();
    let summary = model.summary();
    let mut json =
        json!({"rows": summary.rows, "validation_rows": summary.validation_rows, "loss": summary.loss});
    json["estimate"] = super::training::estimate_json(model, summary.estimate.as_ref());
    json["left_out"] =
        model.schema().left_out.iter().map(|(name, reason)| (name.clone(), json!(reason))).collect();
    json["inputs"] = json!(model.schema().input_names());
    json["targets"] = json!(model.schema().targets.names());
    json["networks"] = model.networks().iter().map(network).collect();
    json["shapes"] = groups(model).iter().map(group).collect();
    json["log_inputs"] = json!(logged);
    json["wild_inputs"] = json!(wild);
    json["noise"] = json!((!noise.is_empty()).then_some(noise));
    json["effective_weights"] = json!(model.effective_weights());
    json["solver"] = json!(model.training().solver);
    json["iterations"] = json!(model.training().iterations());
    json["gradient_error"] = json!(model.training().gradient_error);
    json["stop"] = json!(model.training().stop);
    json
}
