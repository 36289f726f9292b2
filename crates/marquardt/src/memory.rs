//! How much memory a job may take.

use sysinfo::{MemoryRefreshKind, System};

/// Needs this small are granted without asking the system, which takes longer than a tiny fit.
const ALWAYS_AVAILABLE: f64 = 256e6;

/// The bytes available, if they are fewer than `needed`.
pub fn shortfall(needed: f64) -> Option<f64> {
    if needed <= ALWAYS_AVAILABLE {
        return None;
    }
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let container =
        system.cgroup_limits().map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    // A job that took the last byte would stall the machine.
    let available = 0.8 * system.available_memory().min(container) as f64;
    (needed > available).then_some(available)
}
