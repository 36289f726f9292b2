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
    let Trained(model) = trained;
    let network = &model.networks()[0];
    let shape = &network.shape;
    let mut text = format!("# of layers: {}\n", shape.layers.len() + 1);
    let sizes = shape.layers.iter().map(|layer| layer.fan_in()).chain([shape.outputs()]);
    for (size, number) in sizes.zip(1..) {
        text += &format!("layer {number} has {size} neurons\n");
    }
    text += "\nWeights:\n";
    for (index, layer) in model.folded_layers(network).iter().enumerate() {
        text += &format!("***Layer {} to layer {}***\n", index + 1, index + 2);
        for (unit, incoming) in layer.weights.columns().into_iter().enumerate() {
            let mut weights = incoming.to_vec();
            if shape.layers[index].bias {
                // The always-on neuron comes after the features.
                weights.push(layer.biases[unit]);
            }
            let cells: Vec<_> = weights.iter().map(|weight| format!("{weight:.6}")).collect();
            text += &format!("To neuron {}:\n{}\n", unit + 1, cells.join(" "));
        }
    }
    text + &format!("Value of criterion function: {:.6}\n", trained.criterion())
}
