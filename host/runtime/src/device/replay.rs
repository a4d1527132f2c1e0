//! Replaying a run of launches as a CUDA graph. On a small grid, launching takes longer than the kernels.

use super::{Device, gpu};
use anyhow::Result;
use std::collections::HashMap;
use std::hash::Hash;

/// Runs of other shapes than these are launched one by one.
const MOST_SHAPES: usize = 256;

/// The graphs of the runs seen so far, by a key that stands for all their arguments.
pub struct Replays<K>(HashMap<K, Option<gpu::Graph>>);

impl<K> Default for Replays<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq> Replays<K> {
    /// Queues what `launch` would. It may only launch and copy on the main queue, and must do the same whenever the
    /// key is the same. Recording costs time, so only a run that comes again gets a graph.
    pub fn run(&mut self, device: &Device, key: K, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let Device::Gpu(gpu, _) = device else { return launch() };
        match self.0.get_mut(&key) {
            Some(Some(graph)) => gpu.replay(graph),
            Some(unrecorded) => gpu.replay(unrecorded.insert(gpu.capture(launch)?)),
            None => {
                if self.0.len() < MOST_SHAPES {
                    self.0.insert(key, None);
                }
                launch()
            }
        }
    }
}
