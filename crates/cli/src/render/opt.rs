//! The files that `optest` and `wread` write, laid out as in Barnard and Cole's Figures 7 and 8.

use std::fmt::Display;

use marquardt::model::ClassScore;
use marquardt::opt::Trained;

pub fn results(score: &ClassScore, iterations: usize) -> String {
    let mut text = format!("# of its.: {iterations}; % correct= {:.2}\n", 100.0 * score.accuracy);
    text += &format!("label{}\n-----\n", columns(&score.classes));
    for (class, counts) in score.classes.iter().zip(&score.confusion) {
        text += &format!("{:5}{}\n", format!("{class}:"), columns(counts));
    }
    text
}

fn columns(cells: &[impl Display]) -> String {
    cells.iter().map(|cell| format!(" {cell:>6}")).collect()
}

pub fn weights(trained: &Trained) -> String {
    let network = &trained.0.networks()[0];
    let shape = &network.shape;
    let mut text = format!("# of layers: {}\n", shape.layers.len() + 1);
    for (size, number) in shape.layers.iter().map(|layer| layer.fan_in()).chain([shape.outputs()]).zip(1..) {
        text += &format!("layer {number} has {size} neurons\n");
    }
    text += "\nWeights:\n";
    for (index, layer) in trained.0.folded_layers(network).iter().enumerate() {
        text += &format!("***Layer {} to layer {}***\n", index + 1, index + 2);
        for (unit, incoming) in layer.weights.columns().into_iter().enumerate() {
            // The always-on neuron comes after the features.
            let bias = shape.layers[index].bias.then_some(&layer.biases[unit]);
            let cells: Vec<_> = incoming.iter().chain(bias).map(|weight| format!("{weight:.6}")).collect();
            text += &format!("To neuron {}:\n{}\n", unit + 1, cells.join(" "));
        }
    }
    text + &format!("Value of criterion function: {:.6}\n", trained.criterion())
}
