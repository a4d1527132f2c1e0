//! Keeping Ctrl-C, which SST's writer takes over on opening, to end the process with no checkpoint.

use libc::{SIGINT, sigaction};
use std::ptr::{null, null_mut};

/// Does `work`, and then gives SIGINT back to the handler it had.
pub fn keeping_interrupt_handler<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid `sigaction`, and the call only fills it in.
    let handler = unsafe {
        let mut handler = std::mem::zeroed();
        sigaction(SIGINT, null(), &mut handler);
        handler
    };
    let outcome = work();
    // SAFETY: this is the process's own handler.
    unsafe { sigaction(SIGINT, &handler, null_mut()) };
    outcome
}
