//! Vector kernels, written once and compiled for each instruction set; the best is chosen at run time.
//!
//! Data lies in [`Strip`]s, one quantity across a tile of rows, so that even a layer of one unit fills
//! every lane.

pub mod math;
mod products;
mod real;
mod strip;
pub mod vectors;

use std::sync::LazyLock;

use fearless_simd::Level;
pub use products::{Coefficients, Mode, add_dots, combine};
pub use real::{Real, Vector};
pub use strip::{
    ROW_GRAIN, Strip, TILE_ROWS, deinterleave, interleave, multiply_strips, steps, sum_of_products,
};

/// Compiles `$body` once for each instruction set and runs the best. Whatever it calls must be
/// `#[inline(always)]`, or that part is compiled for the baseline alone.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// The instruction set that kernels run on.
#[inline]
pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = testing::FORCED.get() {
        return level;
    }
    static LEVEL: LazyLock<Level> = LazyLock::new(|| capped(Level::new()));
    *LEVEL
}

/// `MARQUARDT_SIMD` names a lower instruction set, so that one machine can test what others would run.
fn capped(best: Level) -> Level {
    match std::env::var("MARQUARDT_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("sse4.2") => best.as_sse4_2().map_or(best, fearless_simd::Simd::level),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => best.as_avx2().map_or(best, fearless_simd::Simd::level),
        _ => best,
    }
}

#[cfg(test)]
pub mod testing {
    use std::cell::Cell;

    use fearless_simd::{Level, Simd};

    thread_local!(pub(super) static FORCED: Cell<Option<Level>> = const { Cell::new(None) });

    /// What `job` gives on each instruction set of this machine, the baseline first.
    pub fn on_every_level<R>(mut job: impl FnMut() -> R) -> Vec<R> {
        let best = Level::new();
        let mut levels = vec![Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(best.as_sse4_2().map(Simd::level).into_iter().chain(best.as_avx2().map(Simd::level)));
        levels.push(best);
        let results = levels.into_iter().map(|level| {
            FORCED.set(Some(level));
            job()
        });
        let results = results.collect();
        FORCED.set(None);
        results
    }
}
