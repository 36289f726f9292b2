//! What a model is, and how it was trained.

use marquardt::Model;
use marquardt::data::{Input, NumericColumn, Targets};
use marquardt::front_end::describe::{Group, groups, has_ramps, transformed_inputs};
use marquardt::model::{Estimate, Network};
use serde_json::{Value, json};

use super::{figure, grid, printable, row};

pub fn columns(model: &Model) -> String {
    let numeric = || model.schema().inputs.iter().filter_map(Input::numeric);
    let numbers = |heading, quantities: Vec<&NumericColumn>| {
        let line = |q: &NumericColumn| row(&q.name, [q.lowest, q.highest, q.center, q.scale].map(figure));
        let header = row(heading, ["Lowest", "Highest", "Center", "Spread"]);
        grid(&[header].into_iter().chain(quantities.into_iter().map(line)).collect::<Vec<_>>())
    };
    let targets = match &model.schema().targets {
        Targets::Quantities(quantities) => numbers("Target", quantities.iter().collect()),
        Targets::Classes(classes) => {
            format!("Classes of {}: {}\n", printable(&classes.name), printable(&classes.labels.join(", ")))
        }
    };
    let warped =
        numeric().chain(model.schema().targets.quantities()).filter(|column| column.transform.is_some());
    let note = |column: &NumericColumn| {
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
        model.schema().inputs.iter().filter(|input| input.numeric().is_none()).map(levels).collect();
    let notes: String = warped.map(note).collect();
    format!("{}{categories}\n{targets}{notes}", numbers("Input", numeric().collect()))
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
    let group = |Group { first, count, share }: &Group| {
        let shape = first.shape.to_string();
        let ramps = has_ramps(model, first);
        json!({"shape": shape, "ramps": ramps, "count": count, "share": share})
    };
    let [logged, wild] = transformed_inputs(model);
    let noise: serde_json::Map<_, _> = model
        .schema()
        .targets
        .quantities()
        .iter()
        .zip(model.noise())
        .map(|(target, noise)| (target.name.clone(), json!(noise)))
        .collect();
    let summary = model.summary();
    let mut json = json!({
        "rows": summary.rows + summary.copies,
        "copies": summary.copies,
        "validation_rows": summary.validation_rows,
        "loss": summary.loss,
    });
    json["estimate"] = estimate_json(model, summary.estimate.as_ref());
    if let Some(series) = model.series() {
        json["series"] = json!({"lags": series.lags.outputs, "input_lags": series.lags.inputs, "inputs": series.input_names(), "horizon": series.horizon});
        json["estimate"] = super::series::json(model, &series.errors);
    }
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

pub fn estimate_json(model: &Model, estimate: Option<&Estimate>) -> Value {
    let (Some(estimate), targets) = (estimate, &model.schema().targets) else { return Value::Null };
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
