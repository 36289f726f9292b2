//! What a model is, and how it was trained.

use marquardt::Model;
use marquardt::data::{Input, NumericColumn, Targets};
use marquardt::front_end::describe::{Group, groups, has_ramps, transformed_inputs};
use marquardt::model::{Estimate, FoldedLayer, Network};
use serde_json::{Value, json};

use super::{figure, grid, printable, row};

pub fn columns(model: &Model) -> String {
    let schema = model.schema();
    let numeric_inputs = || schema.inputs.iter().filter_map(Input::numeric);
    let mut text = numeric_grid("Input", numeric_inputs());
    for input in &schema.inputs {
        if let Input::Category(category) = input {
            text += &printable(&format!("Categories of {}: {}", category.name, category.levels.join(", ")));
            text += "\n";
        }
    }
    text += "\n";
    text += &match &schema.targets {
        Targets::Quantities(quantities) => numeric_grid("Target", quantities),
        Targets::Classes(classes) => {
            format!("Classes of {}: {}\n", printable(&classes.name), printable(&classes.labels.join(", ")))
        }
    };
    for column in numeric_inputs().chain(schema.targets.quantities()) {
        if column.transform.is_some() {
            let formula = column.formula();
            let note = format!("The center, spread and weights of {} are those of {formula}", column.name);
            text += &printable(&note);
            text += "\n";
        }
    }
    text
}

fn numeric_grid<'a>(heading: &str, columns: impl IntoIterator<Item = &'a NumericColumn>) -> String {
    let mut rows = vec![row(heading, ["Lowest", "Highest", "Center", "Spread"])];
    for column in columns {
        rows.push(row(
            &column.name,
            [column.lowest, column.highest, column.center, column.scale].map(figure),
        ));
    }
    grid(&rows)
}

pub fn weights(model: &Model) -> String {
    let mut text = String::new();
    if model.schema().has_ramps() {
        text += "\nramp(v, a, b) climbs from -1 to 1 as v goes from a to b, and is flat elsewhere.\n";
    }
    if model.networks().iter().any(|network| !network.bases.is_empty()) {
        text += "\ncauchy(v, c, l, a) is 1 - a + a / (1 + ((v - c) / l)^2).\n";
        text += "gaussian(v, c, l, a) is 1 - a + a * exp(-((v - c) / l)^2).\n";
        text += "laplace(v, c, l, a) is 1 - a + a * exp(-abs(v - c) / l).\n";
    }
    if model.networks().iter().any(|network| !network.rules.is_empty()) {
        text += "\nabove(v, a, b) climbs from 0 to 1 as v goes from a to b, and is flat elsewhere.\n";
        text += "below(v, a, b) is 1 - above(v, a, b).\n";
    }
    for (number, network) in model.networks().iter().enumerate() {
        let inputs = model.folded_inputs(network);
        if model.networks().len() > 1 {
            text += &format!("\nNetwork {} has a share of {:e}\n", number + 1, network.share);
        }
        for (index, layer) in model.folded_layers(network).iter().enumerate() {
            let activation = layer.activation.map_or("linear", |activation| activation.name());
            text += &format!("\nNetwork {}, layer {} ({activation})\n", number + 1, index + 1);
            let source_name =
                |source: usize| if index == 0 { inputs[source].clone() } else { unit_name(source) };
            text += &layer_grid(layer, source_name);
        }
    }
    text
}

fn unit_name(unit: usize) -> String {
    format!("unit {}", unit + 1)
}

fn layer_grid(layer: &FoldedLayer, source_name: impl Fn(usize) -> String) -> String {
    let exact = |weight: &f64| format!("{weight:e}");
    let mut rows = vec![
        row("From \\ to", (0..layer.biases.len()).map(unit_name)),
        row("bias", layer.biases.iter().map(exact)),
    ];
    for (source, weights) in layer.weights.rows().into_iter().enumerate() {
        rows.push(row(&source_name(source), weights.iter().map(exact)));
    }
    grid(&rows)
}

pub fn json(model: &Model) -> Value {
    let network = |network: &Network| {
        json!({
            "shape": network.sizes(),
            "basis_functions": !network.bases.is_empty(),
            "rules": !network.rules.is_empty(),
            "weights": network.weight_count(),
            "ramps": has_ramps(model, network),
            "share": network.share,
            "alpha": network.training.alpha,
        })
    };
    let group = |Group { first, count, share }: &Group| {
        let shape = first.sizes();
        let ramps = has_ramps(model, first);
        json!({
            "shape": shape,
            "basis_functions": !first.bases.is_empty(),
            "rules": !first.rules.is_empty(),
            "ramps": ramps,
            "count": count,
            "share": share,
        })
    };
    let [logged, compressed] = transformed_inputs(model);
    let summary = model.summary();
    let mut json = json!({
        "rows": summary.rows + summary.copies,
        "copies": summary.copies,
        "validation_rows": summary.validation_rows,
        "loss": summary.loss,
    });
    json["estimate"] = estimate_json(model, summary.estimate.as_ref());
    if let Some(series) = model.series() {
        json["series"] = json!({
            "lags": series.lags.outputs,
            "input_lags": series.lags.inputs,
            "inputs": series.input_names(),
            "horizon": series.horizon,
        });
        json["estimate"] = super::series::json(model, &series.errors);
    }
    json["left_out"] =
        model.schema().left_out.iter().map(|(name, reason)| (name.clone(), json!(reason))).collect();
    json["inputs"] = json!(model.schema().input_names());
    json["targets"] = json!(model.schema().targets.names());
    json["networks"] = model.networks().iter().map(network).collect();
    json["shapes"] = groups(model).iter().map(group).collect();
    json["log_inputs"] = json!(logged);
    json["log_targets"] = json!(model.chose_log_targets() || model.options().log_target);
    json["wild_inputs"] = json!(compressed);
    json["noise"] = noise_json(model);
    json["effective_weights"] = json!(model.effective_weights());
    json["solver"] = json!(model.training().solver);
    json["iterations"] = json!(model.training().iterations());
    json["gradient_error"] = json!(model.training().gradient_error);
    json["stop"] = json!(model.training().stop);
    json
}

/// Each target's noise by its name; null if none is known.
fn noise_json(model: &Model) -> Value {
    let mut by_target = serde_json::Map::new();
    for (target, noise) in model.schema().targets.quantities().iter().zip(model.noise()) {
        by_target.insert(target.name.clone(), json!(noise));
    }
    if by_target.is_empty() { Value::Null } else { by_target.into() }
}

pub fn estimate_json(model: &Model, estimate: Option<&Estimate>) -> Value {
    let Some(estimate) = estimate else { return Value::Null };
    let targets = &model.schema().targets;
    let figures = |errors: &[Option<f64>]| match targets.quantities() {
        [] => json!({"accuracy": errors.first().copied().flatten().map(|wrong| 1.0 - wrong)}),
        _ => json!({"rmse": Value::from_iter(targets.names().into_iter().zip(errors.iter().copied()))}),
    };
    let mut json = figures(&estimate.errors);
    json["linear"] = figures(&estimate.linear);
    json["rows"] = estimate.rows.into();
    json["holdout"] = json!(estimate.split);
    json["method"] = estimate.to_string().into();
    json
}
