//! How much memory a job may take. This only ever refuses a job: no choice that shapes a model depends on it.

/// Needs this small are granted without asking the system, which takes longer than a tiny fit.
const ALWAYS_AVAILABLE: f64 = 32e6;
/// A job that took the last byte would stall the machine.
const USABLE_SHARE: f64 = 0.8;

/// The bytes available, if they are fewer than `needed`.
pub fn shortfall(needed: f64) -> Option<f64> {
    if needed <= ALWAYS_AVAILABLE {
        return None;
    }
    let available =
        USABLE_SHARE * free_memory().unwrap_or(f64::INFINITY).min(address_space(needed / USABLE_SHARE));
    if needed > available { Some(available) } else { None }
}

/// What is free on the machine, and within the limits of this process's control group.
#[cfg(feature = "system-memory")]
fn free_memory() -> Option<f64> {
    use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let id = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, ProcessRefreshKind::nothing());
    let group =
        system.process(id).and_then(|process| process.cgroup_limits()).or_else(|| system.cgroup_limits());
    let in_group = group.map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(in_group) as f64)
}

#[cfg(not(feature = "system-memory"))]
fn free_memory() -> Option<f64> {
    None
}

/// Whether the allocator would grant so many bytes. It refuses under a limit such as `ulimit -v`. Asking is quick,
/// since memory that is never touched costs nothing.
pub fn is_granted(bytes: f64) -> bool {
    let mut room = Vec::<u8>::new();
    let outcome = room.try_reserve_exact(bytes as usize);
    std::hint::black_box(&room);
    outcome.is_ok()
}

/// Infinity if the allocator grants `wanted` bytes, and else roughly the most that it does.
fn address_space(wanted: f64) -> f64 {
    if is_granted(wanted) {
        return f64::INFINITY;
    }
    let mut bytes = wanted.min(usize::MAX as f64);
    while bytes > 1e6 && !is_granted(bytes) {
        bytes *= 0.9;
    }
    bytes
}
