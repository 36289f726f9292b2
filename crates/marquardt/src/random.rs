//! Random numbers that are the same on every platform and in every release.

use rand::SeedableRng;
pub use rand_chacha::ChaCha8Rng as Random;

/// What the numbers are for. Each use has its own stream, so that one never shifts another.
#[derive(Clone, Copy)]
pub enum Stream {
    Start,
    Split,
    Example,
    Sample,
    Signs,
    Centers,
    Cuts,
}

/// The generator for one use under the user's seed; `index` tells apart networks or folds.
pub fn generator(seed: u64, stream: Stream, index: usize) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream((stream as u64) << 32 | index as u64);
    random
}
