//! CUDA graphs, made by capturing the main queue.

use super::{Gpu, check, driver};
use crate::device::Queue;
use anyhow::{Context as _, Result};
use cust::context::Context;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

/// The mode of capture that leaves the writer thread free to wait for its copies.
const THREAD_LOCAL: c_int = 1;

pub struct Graph {
    executable: *mut c_void,
    _context: Arc<Context>,
}

impl Gpu {
    /// Records what `launch` queues, in place of doing it.
    pub(in crate::device) fn capture(&self, launch: impl FnOnce() -> Result<()>) -> Result<Graph> {
        let (stream, mut graph, mut executable) = (self.stream(Queue::Main).as_inner().cast(), null_mut(), null_mut());
        // SAFETY: each handle is the one that the call before gave, and the capture ends whatever happens.
        unsafe {
            check(driver::cuStreamBeginCapture_v2(stream, THREAD_LOCAL))?;
            launch().and(check(driver::cuStreamEndCapture(stream, &mut graph)))?;
            let made = check(driver::cuGraphInstantiateWithFlags(&mut executable, graph, 0));
            driver::cuGraphDestroy(graph);
            made.context("the GPU cannot make a graph of the steps")?;
        }
        Ok(Graph { executable, _context: self.context.clone() })
    }

    pub(in crate::device) fn replay(&self, graph: &Graph) -> Result<()> {
        let _span = tracing::trace_span!("replay").entered();
        // SAFETY: the graph is live; whoever recorded it vouched for its kernels.
        check(unsafe { driver::cuGraphLaunch(graph.executable, self.stream(Queue::Main).as_inner().cast()) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the driver frees a graph that is in flight once it ends.
        unsafe { driver::cuGraphExecDestroy(self.executable) };
    }
}
