//! What the targets share.

use marquardt::{Options, Reader};

/// libFuzzer aborts at any panic, even one in a format's library that Marquardt catches and reports. Without
/// its hook, it still aborts at those that escape.
pub fn allow_caught_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if panic.location().is_some_and(|place| !place.file().contains("registry")) {
            eprintln!("{panic}");
        }
    }));
}

/// Reads a file, and prepares a fit of its last column.
pub fn read_and_understand(bytes: &[u8]) {
    let Ok(table) = Reader::default().read_bytes(bytes, "t") else { return };
    let Some(&last) = table.names().last().filter(|_| table.rows() * table.columns().len() < 2000) else {
        return;
    };
    let options = Options {
        hidden_layer_sizes: Some(Vec::new()),
        alpha: Some(0.1),
        max_iter: Some(0),
        ..Options::default()
    };
    if let Ok(model) = table.with_targets(&[last]).and_then(|data| marquardt::fit(&data, &options)) {
        marquardt::Model::from_bytes(&model.to_bytes(), "m").expect("a model opens again");
        let _ = model.test(&table);
    }
}
