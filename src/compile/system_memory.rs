//! The memory that this process uses and may use. Only Linux reports it; elsewhere each query returns `None`.

use std::fs;
use std::path::Path;

use crate::scene::Invalid;

/// Smaller requirements are not checked, which saves reading the limits for each preview.
const MIN_CHECKED_BYTES: u64 = 64 << 20;

/// The resident set size of this process.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResidentMemory {
    pub current_bytes: u64,
    pub peak_bytes: u64,
}

pub fn measure_resident_memory() -> Option<ResidentMemory> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(ResidentMemory {
        current_bytes: parse_kibibytes(&status, "VmRSS:")?,
        peak_bytes: parse_kibibytes(&status, "VmHWM:")?,
    })
}

/// Returns an error at `field_path`, which ends with `advice`, if this process can never have `required_bytes`.
pub fn ensure_memory_fits(required_bytes: u64, field_path: &str, advice: &str) -> Result<(), Invalid> {
    match (required_bytes >= MIN_CHECKED_BYTES).then(read_memory_limit).flatten() {
        Some(limit_bytes) if required_bytes > limit_bytes => {
            let [required, limit] = [required_bytes, limit_bytes].map(|bytes| bytes >> 20);
            let message = format!("needs about {required} MiB of memory, but the limit here is {limit} MiB; {advice}");
            Err(Invalid::new(field_path, message))
        }
        _ => Ok(()),
    }
}

/// Returns the lowest of the limits of the machine, of the control group (a container or a Slurm job) and of `ulimit`.
fn read_memory_limit() -> Option<u64> {
    let [machine, status, resource_limits, groups] = ["meminfo", "self/status", "self/limits", "self/cgroup"]
        .map(|name| fs::read_to_string(format!("/proc/{name}")));
    let machine = machine.ok()?;
    let status = status.ok()?;
    let group_limits = iter_control_group_limits(groups.as_deref().unwrap_or_default());
    let physical_limit = group_limits.fold(parse_kibibytes(&machine, "MemTotal:")?, u64::min);
    // These limits also count what is mapped but not resident, such as the stacks of threads.
    let virtual_limits =
        [("Max address space", "VmSize:"), ("Max data size", "VmData:")].map(|(limit_key, size_key)| {
            let overhead = parse_kibibytes(&status, size_key)?.saturating_sub(parse_kibibytes(&status, "VmRSS:")?);
            Some(parse_number(resource_limits.as_ref().ok()?, limit_key)?.saturating_sub(overhead))
        });
    Some(virtual_limits.into_iter().flatten().fold(physical_limit + parse_kibibytes(&machine, "SwapTotal:")?, u64::min))
}

/// Yields the memory limits of the control groups in `groups`, the text of `/proc/self/cgroup`, and of their ancestors.
fn iter_control_group_limits(groups: &str) -> impl Iterator<Item = u64> {
    let limit_files = groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
        ("", group) => Some(("/sys/fs/cgroup", group, "memory.max")),
        ("memory", group) => Some(("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes")),
        _ => None,
    });
    limit_files.flat_map(|(root, group, file_name)| {
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(move |directory| {
            parse_number(&fs::read_to_string(Path::new(root).join(directory).join(file_name)).ok()?, "")
        })
    })
}

/// Returns the number after `key` on the first line that starts with it, or `None` for a word such as `unlimited`.
fn parse_number(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

fn parse_kibibytes(text: &str, key: &str) -> Option<u64> {
    parse_number(text, key).map(|count| count << 10)
}
