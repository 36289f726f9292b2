//! A model's description, with tensors and a checksum that agree with it. The input is a description, as
//! `Model::description` gives it.

#![no_main]

use marquardt::{Column, Dataset, Format, Model, Table};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::Value;

fn size(value: &Value) -> Option<usize> {
    value.as_u64().filter(|&size| size < 100).map(|size| size as usize)
}

fn file(text: &str) -> Option<Vec<u8>> {
    let description: Value = serde_json::from_str(text).ok()?;
    let mut shapes = Vec::new();
    for (number, network) in description["networks"].as_array()?.iter().enumerate() {
        for (index, layer) in network["shape"].as_array()?.iter().enumerate() {
            let sources = size(&layer["inputs"])? + usize::from(layer["bias"] == true);
            shapes.push((format!("network.{number}.layer.{index}"), vec![sources, size(&layer["units"])?]));
        }
    }
    if let Some(size) = size(&description["trust"]["leverage"]["size"]) {
        shapes.push(("leverage".to_owned(), vec![size; 2]));
    }
    let numbers = 0.1f64.to_le_bytes().repeat(100 * 100);
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(text.trim().as_bytes());
    let mut tensors = Vec::new();
    for (name, shape) in shapes {
        let bytes = &numbers[..8 * shape[0] * shape[1]];
        checksum.update(bytes);
        tensors.push((name, TensorView::new(Dtype::F64, shape, bytes).ok()?));
    }
    let envelope = format!(r#"{{"format":2,"checksum":{},"model":{text}}}"#, checksum.finalize());
    safetensors::serialize(tensors, Some([("marquardt".to_owned(), envelope)].into())).ok()
}

fn exercise(model: &Model) {
    let schema = model.schema();
    let cells = |name: &String| {
        let levels =
            schema.inputs.iter().find(|input| input.name() == name).map_or(&[][..], |input| input.levels());
        let labels =
            if schema.targets.names().contains(&name.as_str()) { schema.targets.labels() } else { levels };
        let cell = |row: usize| labels.get(row % labels.len().max(1)).cloned().unwrap_or(row.to_string());
        Column::text(name, (0..6).map(cell))
    };
    if let Ok(table) = Table::new(schema.header.iter().map(cells).collect()) {
        let _ = (model.intervals(&table, 0.9), model.jacobian(&table), model.forecast(&table, 2, 0.9));
        let _ = model.report(&Dataset::from(table));
    }
    let _ = (
        marquardt::front_end::describe::facts(model, marquardt::Remedy::in_rust),
        model.export(&Format::Json.into()),
    );
    let _ = model.export(&marquardt::Export { float: true, ..Format::Onnx.into() });
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(model) = file(text).and_then(|bytes| Model::from_bytes(&bytes, "m").ok()) {
        exercise(&model);
    }
});
