//! The thread pool, and the means to share work without changing its result.
//!
//! Work is cut into pieces by its size alone and partial sums are added in order, so the bits do not
//! depend on the number of threads.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Multiply-adds below which waking the pool costs more than it saves.
const WORTH_A_POOL: f64 = 2e6;
/// Multiply-adds below which handing half to a waiting thread costs more than it saves.
const WORTH_SHARING: f64 = 2e5;

/// A flag by which another thread or a signal handler stops a fit. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks the fit to stop and keep its best weights.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`Cancel::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

thread_local!(static THREAD_LIMIT: Cell<Option<usize>> = const { Cell::new(None) });

/// Runs `job` so that its fits and predictions use at most `threads` threads; `None` means all cores.
/// Results are the same for any number.
pub fn with_threads<R>(threads: Option<usize>, job: impl FnOnce() -> R) -> R {
    let outer = THREAD_LIMIT.replace(threads);
    let result = job();
    THREAD_LIMIT.set(outer);
    result
}

/// Runs `job`, of about `operations` multiply-adds, with threads at hand if that pays.
pub fn run<R: Send>(operations: f64, job: impl FnOnce() -> R + Send) -> R {
    if operations < WORTH_A_POOL || rayon::current_thread_index().is_some() {
        return job();
    }
    match pool(thread_count()) {
        Some(pool) => pool.install(job),
        None => job(),
    }
}

/// How many threads a large job would use: all cores, unless [`with_threads`] or `OMP_NUM_THREADS`
/// says fewer. joblib sets that variable in its workers so that they do not oversubscribe the cores.
pub fn thread_count() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let cap = std::env::var("OMP_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
    [THREAD_LIMIT.get(), cap].into_iter().flatten().fold(*CORES, usize::min).max(1)
}

/// A forked child has its parent's pools but not their threads, so pools are kept by process. It may
/// also inherit the lock while held; rather than wait for ever, it then makes a pool that is not kept.
fn pool(threads: usize) -> Option<Arc<ThreadPool>> {
    static POOLS: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    if threads == 1 {
        return None;
    }
    let build = || ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new);
    let Ok(mut pools) = POOLS.try_lock() else { return build() };
    let process = std::process::id();
    let kept = pools.iter().find(|(owner, pool)| *owner == process && pool.current_num_threads() == threads);
    kept.map(|(_, pool)| pool.clone()).or_else(|| build().inspect(|pool| pools.push((process, pool.clone()))))
}

thread_local!(static ALONE: Cell<bool> = const { Cell::new(false) });

/// How many threads [`for_each`] would use here.
pub fn threads_at_hand() -> usize {
    if ALONE.get() || rayon::current_thread_index().is_none() { 1 } else { rayon::current_num_threads() }
}

/// Like [`map`], for long jobs that could each share out their own work. While there are enough for
/// every thread, each keeps to one, which wastes nothing on waiting. They are begun in order.
pub fn side_by_side<R: Send>(count: usize, job: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let (threads, next) = (threads_at_hand(), AtomicUsize::new(0));
    if count == 1 {
        return vec![job(0)];
    }
    let take_jobs = |_| {
        let outer = ALONE.replace(count >= threads);
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count);
        let results: Vec<_> = indices.map(|index| (index, job(index))).collect();
        ALONE.set(outer);
        results
    };
    let mut results: Vec<_> = map(threads.min(count), take_jobs).into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Calls `work` on each item and its index: side by side inside [`run`], in order outside it.
pub fn for_each<I: Send>(items: &mut [I], work: impl Fn(usize, &mut I) + Sync) {
    if items.len() > 1 && threads_at_hand() > 1 {
        items.par_iter_mut().with_max_len(1).enumerate().for_each(|(index, item)| work(index, item));
    } else {
        items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
    }
}

/// The results of `work` for `0..count`, in order.
pub fn map<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = (0..count).map(|_| None).collect();
    for_each(&mut results, |index, result| *result = Some(work(index)));
    results.into_iter().flatten().collect()
}

/// Into how many pieces to cut `items` items that cost `operations` multiply-adds in all.
pub fn piece_count(items: usize, operations: f64) -> usize {
    if operations < WORTH_SHARING {
        return 1;
    }
    (items / 16 * 2).clamp(2, 64).min(items).max(1)
}

/// Piece `index` of `0..items` cut into `pieces` nearly equal runs.
pub fn piece(items: usize, pieces: usize, index: usize) -> Range<usize> {
    items * index / pieces..items * (index + 1) / pieces
}

/// A workspace for each thread, made on first use and kept warm in that thread's cache.
pub struct PerThread<W>(Vec<Mutex<Option<W>>>);

impl<W> Default for PerThread<W> {
    fn default() -> Self {
        Self((0..threads_at_hand()).map(|_| Mutex::new(None)).collect())
    }
}

impl<W> PerThread<W> {
    /// Runs `work`, which must not itself share out work, with this thread's workspace.
    pub fn with<R>(&self, make: impl FnOnce() -> W, work: impl FnOnce(&mut W) -> R) -> R {
        let slot = &self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()];
        work(slot.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(make))
    }
}
