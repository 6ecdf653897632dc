//! Job objects, behind the same names as `unix.rs`. Not yet tested on Windows.

use std::path::Path;
use std::process::{Command, ExitStatus};

use win32job::{ExtendedLimitInfo, Job};

pub(crate) fn reset_signals() {}

pub(crate) fn die_of(_signal: i32) {}

pub(crate) fn is_executable(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    (["exe", "com", "bat", "cmd"].iter()).any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn signal_name(status: ExitStatus) -> String {
    status.to_string()
}

/// Ends its processes when it is closed, which also happens when the gate dies.
fn fatal_job() -> Option<Job> {
    Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn OpenProcess(access: u32, inherit: i32, id: u32) -> isize;
    fn CloseHandle(handle: isize) -> i32;
}

/// A child and everything that it starts once it is in the job.
pub(super) struct Group(std::cell::Cell<Option<Job>>);

impl Group {
    /// The child stays on the gate's console, so Ctrl-C reaches it directly.
    pub(super) fn prepare(_command: &mut Command) {}

    pub(super) fn of(child: &duct::Handle) -> Self {
        const SET_QUOTA_AND_TERMINATE: u32 = 0x0101;
        let job = fatal_job();
        if let (Some(job), Some(id)) = (&job, child.pids().first()) {
            // duct does not hand out the child's handle.
            let process = OpenProcess(SET_QUOTA_AND_TERMINATE, 0, *id);
            if process != 0 {
                let _ = job.assign_process(process);
                // SAFETY: the handle was opened above and is not used again.
                unsafe { CloseHandle(process) };
            }
        }
        Self(job.into())
    }

    /// Windows has no gentle way to ask.
    pub(super) fn ask_to_stop(&self, _signal: Option<i32>) {
        self.kill();
    }

    pub(super) fn kill(&self) {
        drop(self.0.take());
    }
}

/// Ctrl-C ends the gate at once, and its jobs with it.
pub(crate) struct Supervisor;

impl Supervisor {
    pub(crate) fn start() -> Self {
        Self
    }

    #[expect(clippy::unused_self, reason = "the same interface as on Unix")]
    pub(crate) fn interrupt(&self) -> Option<i32> {
        None
    }
}
