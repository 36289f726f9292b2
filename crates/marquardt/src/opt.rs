//! The classifier of Barnard and Cole's program `opt` (1989), and the two files that it reads.

use crate::data::{Coding, Dataset, Layout};
use crate::error::{Error, Place, Result};
use crate::model::Model;
use crate::network::Activation;
use crate::optimize::Solver;
use crate::options::{Classic, MAX_LAYERS, MAX_UNITS, Options};
use crate::read::free_format::Numbers;
use crate::read::patterns;

/// What an `opt.daX` file asks for.
#[derive(Clone, Debug)]
pub struct Specification {
    /// The features, the hidden layers' units, and the classes.
    sizes: Vec<usize>,
    iterations: usize,
    gradient_tol: f64,
    seed: u64,
    /// Where the sizes end.
    place: Place,
}

impl Specification {
    /// Reads the file. A `linear` classifier has no hidden layer, and any other has at least one.
    pub fn read(path: &str, linear: bool) -> Result<Self> {
        let mut numbers = open(path)?;
        let layers = numbers.whole("the number of layers", 2..=MAX_LAYERS)?;
        if linear != (layers == 2) {
            let program = if linear { "opt" } else { "opt_l" };
            return Err(numbers.error(format!("a network of {layers} layers is for {program}; run that")));
        }
        let iterations = numbers.whole("the number of iterations", 0..=usize::MAX)?;
        let gradient_tol = numbers.real("the stopping criterion")?;
        if !(0.0..f64::INFINITY).contains(&gradient_tol) {
            return Err(
                numbers.error(format!("the stopping criterion is {gradient_tol}; it must be 0 or more"))
            );
        }
        let seed = numbers.whole("the seed", 0..=usize::MAX)? as u64;
        numbers.expect(layers, &format!("the sizes of {layers} layers"))?;
        let mut sizes = (1..layers)
            .map(|layer| numbers.whole(&format!("the size of layer {layer}"), 1..=MAX_UNITS))
            .collect::<Result<Vec<_>>>()?;
        sizes.push(numbers.whole("the size of the last layer", patterns::CLASS_COUNTS)?);
        Ok(Self { sizes, iterations, gradient_tol, seed, place: numbers.place() })
    }

    /// The options that train the report's network in the report's way.
    pub fn options(&self) -> Options {
        Options {
            hidden_layer_sizes: Some(self.sizes[1..self.sizes.len() - 1].to_vec()),
            activation: Activation::Logistic,
            solver: Some(Solver::CgPowell),
            alpha: Some(0.0),
            max_iter: Some(self.iterations),
            tol: Some(0.0),
            seed: self.seed,
            classic: Classic {
                class_coding: Coding::Cutoff,
                unscaled: true,
                first_biases_only: true,
                start_range: Some(3.0),
                start_by_fan_in: true,
                gradient_tol: if self.gradient_tol > 0.0 { Some(self.gradient_tol) } else { None },
                ..Classic::default()
            },
            ..Options::default()
        }
    }

    /// Reads a `clas.daX` file for this network.
    pub fn samples(&self, path: &str) -> Result<Dataset<'static>> {
        read_samples(path, &self.sizes)
    }

    /// Refuses a model to go on from that has other layers.
    pub fn check_start(&self, model: &Model) -> Result<()> {
        if sizes(model) == self.sizes {
            return Ok(());
        }
        let shape = &model.networks()[0].shape;
        Err(self
            .place
            .clone()
            .error(format!("the trained network is {shape}; give its sizes, or start afresh")))
    }

    /// The criterion for a `loss` on so many `rows`: the report sums where the loss averages, and halves.
    pub fn criterion(&self, loss: f64, rows: usize) -> f64 {
        half_sum(loss, rows, &self.sizes)
    }
}

/// A network that `opt` or `opt_l` trained.
#[derive(Clone, Debug)]
pub struct Trained(pub Model);

impl Trained {
    /// Reads an `opt.oX` file.
    pub fn load(path: &str) -> Result<Self> {
        let model = Model::load(path)?;
        if model.options.classic.class_coding != Coding::Cutoff {
            let problem = "was not trained by opt; run that, or use the commands test and show".to_owned();
            return Err(Error::ModelFile { name: path.to_owned(), problem });
        }
        Ok(Self(model))
    }

    /// Reads a `clas.daY` file for this network.
    pub fn samples(&self, path: &str) -> Result<Dataset<'static>> {
        read_samples(path, &sizes(&self.0))
    }

    /// The criterion on its training samples.
    pub fn criterion(&self) -> f64 {
        half_sum(self.0.summary.loss, self.0.summary.rows, &sizes(&self.0))
    }
}

fn sizes(model: &Model) -> Vec<usize> {
    let shape = &model.networks()[0].shape;
    shape.layers.iter().map(|layer| layer.inputs).chain([shape.outputs()]).collect()
}

fn half_sum(loss: f64, rows: usize, sizes: &[usize]) -> f64 {
    0.5 * loss * (rows * sizes[sizes.len() - 1]) as f64
}

fn read_samples(path: &str, sizes: &[usize]) -> Result<Dataset<'static>> {
    let classes = sizes.last().copied();
    let layout = Layout { targets: vec!["class".to_owned()], classes, ..Layout::numbered(sizes[0], 1) };
    patterns::read(open(path)?, 1, Some(&layout), true)?.with_targets(&[])
}

fn open(path: &str) -> Result<Numbers<'_>> {
    Numbers::new(&std::fs::read(path).map_err(Error::io("read", path))?, path)
}
