//! The thread pool, and the means to share work without changing its result.
//!
//! Work is cut into pieces by its size alone and partial sums are added in order, so the bits do not
//! depend on the number of threads.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Instant;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Multiply-adds below which waking the pool costs more than it saves.
const WORTH_A_POOL: f64 = 2e6;
/// The same for starting another pool while the cores are busy with one.
const WORTH_ANOTHER_POOL: f64 = 2e8;
/// Pools of one size that are kept for later jobs.
const KEPT_POOLS: usize = 4;
/// Multiply-adds below which handing half to a waiting thread costs more than it saves.
const WORTH_SHARING: f64 = 2e5;

/// A flag by which another thread or a signal handler stops a fit. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    /// When this clone alone counts as cancelled, whatever the flag.
    deadline: Option<Instant>,
}

impl Cancel {
    /// Asks the fit to stop and keep its best weights.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether [`Cancel::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A clone with this deadline, or with none. It lets a time limit cut a long pass or factorisation short.
    pub(crate) fn until(&self, deadline: Option<Instant>) -> Self {
        Self { flag: self.flag.clone(), deadline }
    }
}

thread_local!(static THREAD_LIMIT: Cell<Option<usize>> = const { Cell::new(None) });

/// Runs `job` so that its fits and predictions use at most `threads` threads; `None` means all cores.
/// Results are the same for any number.
pub fn with_threads<R>(threads: Option<usize>, job: impl FnOnce() -> R) -> R {
    /// Puts the outer limit back, after a panic too.
    struct Restore(Option<usize>);

    impl Drop for Restore {
        fn drop(&mut self) {
            THREAD_LIMIT.set(self.0);
        }
    }

    let _restore = Restore(THREAD_LIMIT.replace(threads));
    job()
}

/// Runs `job`, of about `operations` multiply-adds, with threads at hand if that pays.
pub fn run<R: Send>(operations: f64, job: impl FnOnce() -> R + Send) -> R {
    if operations < WORTH_A_POOL || rayon::current_thread_index().is_some() {
        return job();
    }
    match Lease::take(thread_count(), operations) {
        Some(lease) => lease.pool.install(job),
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

/// A pool that one job has to itself. In a shared pool, a long fit would hold every worker and other callers
/// would wait for it to end; with a pool each, the system shares the cores out among them.
struct Lease {
    pool: Arc<ThreadPool>,
}

/// The pools that are kept, each with its process: a forked child has its parent's pools but not their threads.
/// A pool is idle while this list has the only reference to it.
static POOLS: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

impl Lease {
    /// `None` if the job had better run on its caller's thread.
    fn take(threads: usize, operations: f64) -> Option<Self> {
        if threads == 1 {
            return None;
        }
        let build = || ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new);
        // A forked child may inherit the lock while held. Rather than wait for ever, it makes a pool that is not kept.
        let Ok(mut pools) = POOLS.try_lock() else {
            return if operations < WORTH_ANOTHER_POOL { None } else { build().map(|pool| Self { pool }) };
        };
        let process = std::process::id();
        let ours = || pools.iter().filter(|(owner, _)| *owner == process).map(|(_, pool)| pool);
        let is_idle = |pool: &Arc<ThreadPool>| Arc::strong_count(pool) == 1;
        if let Some(pool) = ours().find(|pool| is_idle(pool) && pool.current_num_threads() == threads) {
            return Some(Self { pool: pool.clone() });
        }
        if operations < WORTH_ANOTHER_POOL && !ours().all(is_idle) {
            return None;
        }
        let is_kept = ours().filter(|pool| pool.current_num_threads() == threads).count() < KEPT_POOLS;
        let pool = build()?;
        if is_kept {
            pools.push((process, pool.clone()));
        }
        Some(Self { pool })
    }
}

thread_local!(static ALONE: Cell<bool> = const { Cell::new(false) });

/// How many threads [`for_each`] would use here.
pub fn threads_at_hand() -> usize {
    let is_alone = ALONE.get() || THREAD_LIMIT.get() == Some(1);
    if is_alone || rayon::current_thread_index().is_none() { 1 } else { rayon::current_num_threads() }
}

/// Like [`map`], for long jobs that could each share out their own work. While there are enough for
/// every thread, each keeps to one, which wastes nothing on waiting. They are begun in order.
pub fn side_by_side<R: Send>(count: usize, job: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let threads = threads_at_hand();
    let next = AtomicUsize::new(0);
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

/// [`side_by_side`], with one item for each job to change.
pub fn each_side_by_side<I: Send, R: Send>(
    items: &mut [I],
    job: impl Fn(usize, &mut I) -> R + Sync,
) -> Vec<R> {
    let items: Vec<Mutex<&mut I>> = items.iter_mut().map(Mutex::new).collect();
    side_by_side(items.len(), |index| {
        job(index, &mut items[index].lock().unwrap_or_else(PoisonError::into_inner))
    })
}

/// Calls `work` on each item and its index: side by side inside [`run`], in order outside it.
pub fn for_each<I: Send>(items: &mut [I], work: impl Fn(usize, &mut I) + Sync) {
    if items.len() > 1 && threads_at_hand() > 1 {
        items.par_iter_mut().with_max_len(1).enumerate().for_each(|(index, item)| work(index, item));
    } else {
        for (index, item) in items.iter_mut().enumerate() {
            work(index, item);
        }
    }
}

/// Runs two jobs: side by side inside [`run`], in order outside it.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    if threads_at_hand() > 1 { rayon::join(first, second) } else { (first(), second()) }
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
