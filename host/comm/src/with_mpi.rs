//! The world of a build with MPI.

use crate::{Message, StartError, launcher};
use mpi::datatype::{DynBuffer, DynBufferMut};
use mpi::environment::{Threading, Universe};
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::*;
use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// MPI counts are 32-bit, so longer messages go in parts.
const LONGEST_PART: usize = 1 << 30;
/// How long a failed rank waits to learn whether all the others failed too.
const PATIENCE: Duration = Duration::from_secs(3);

/// The MPI library's name and version.
pub fn library_version() -> Option<String> {
    let text = mpi::environment::library_version().ok()?;
    Some(text.split([',', '\n']).next()?.trim().to_owned())
}

/// The life of the ranks, from `MPI_Init` to `MPI_Finalize`. A process that no launcher started skips both,
/// which saves it a second.
pub struct Session(Option<Running>);

struct Running {
    /// Carries only news of failures, which so cannot be mistaken for a message that a healthy rank awaits.
    failures: SimpleCommunicator,
    universe: Universe,
}

impl Session {
    /// Starts MPI if a launcher started this process. A process can do so once.
    pub fn start() -> Result<Self, StartError> {
        let tasks = launcher::task_count();
        let ranked = ["PMIX_RANK", "PMI_RANK"].iter().any(|name| std::env::var_os(name).is_some());
        if tasks == Some(1) || (tasks.is_none() && !ranked) {
            return Ok(Self(None));
        }
        let (universe, threading) = mpi::initialize_with_threading(Threading::Multiple).expect("MPI starts once");
        match tasks {
            Some(tasks) if universe.world().size() == 1 => Err(StartError::SeparateWorlds(tasks)),
            _ if threading != Threading::Multiple => Err(StartError::NoThreads),
            _ => Ok(Self(Some(Running { failures: universe.world().duplicate(), universe }))),
        }
    }

    /// All the ranks that were launched together.
    pub fn world(&self) -> World {
        World::of(self.0.as_ref().map(|running| running.universe.world()))
    }

    /// Ends a failed run, with `report` called on exactly one rank. Not collective: if only some ranks failed,
    /// the rest may be waiting for them, so the lowest that failed reports and aborts the job with `status`.
    pub fn fail(self, status: u8, report: impl FnOnce()) {
        let Some(Running { failures, .. }) = &self.0 else { return report() };
        if all_arrive(failures, PATIENCE) {
            if failures.rank() == 0 {
                report();
            }
            return failures.barrier();
        }
        for higher in failures.rank() + 1..failures.size() {
            std::mem::forget(failures.process_at_rank(higher).immediate_send(mpi::request::StaticScope, &0u8));
        }
        if !within(PATIENCE / 3, || failures.any_process().immediate_probe().is_some()) {
            report();
        } else {
            sleep(PATIENCE * 10);
        }
        failures.abort(status.into())
    }
}

fn all_arrive(ranks: &SimpleCommunicator, limit: Duration) -> bool {
    let mut pending = Some(ranks.immediate_barrier());
    let arrived = within(limit, || {
        pending = pending.take().and_then(|request| request.test().err());
        pending.is_none()
    });
    std::mem::forget(pending);
    arrived
}

fn within(limit: Duration, mut happened: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < limit {
        if happened() {
            return true;
        }
        sleep(Duration::from_millis(1));
    }
    false
}

/// A group of ranks. Drop it before its [`Session`].
pub struct World {
    ranks: Option<SimpleCommunicator>,
    bytes_sent: AtomicU64,
}

// SAFETY: `Session::start` insists on MPI_THREAD_MULTIPLE, under which any thread may use a communicator.
unsafe impl Send for World {}
// SAFETY: as above.
unsafe impl Sync for World {}

impl World {
    fn of(ranks: Option<SimpleCommunicator>) -> Self {
        Self { ranks, bytes_sent: AtomicU64::new(0) }
    }

    /// The communicator, if there is anything to move. Open MPI takes an empty slice's address for `MPI_IN_PLACE`.
    fn moving<T>(&self, values: &[T]) -> Option<&SimpleCommunicator> {
        self.ranks.as_ref().filter(|_| !values.is_empty())
    }

    /// This process alone.
    pub fn alone() -> Self {
        Self::of(None)
    }

    /// This process's number in the group, from 0.
    pub fn rank(&self) -> usize {
        self.ranks.as_ref().map_or(0, |ranks| ranks.rank() as usize)
    }

    /// How many ranks the group has.
    pub fn size(&self) -> usize {
        self.ranks.as_ref().map_or(1, |ranks| ranks.size() as usize)
    }

    /// The communicator, for libraries that use MPI themselves; `None` if MPI is not running.
    pub fn raw(&self) -> Option<mpi::ffi::MPI_Comm> {
        self.ranks.as_ref().map(AsRaw::as_raw)
    }

    /// The same ranks, for use on another thread.
    pub fn duplicate(&self) -> Self {
        Self::of(self.ranks.as_ref().map(Communicator::duplicate))
    }

    /// The ranks that share this one's memory.
    pub fn node(&self) -> Self {
        Self::of(self.ranks.as_ref().map(|ranks| ranks.split_shared(ranks.rank())))
    }

    /// The first `count` ranks, on those ranks.
    pub fn first(&self, count: usize) -> Option<Self> {
        let is_member = self.rank() < count;
        let colour = if is_member { Color::with_value(0) } else { Color::undefined() };
        let members = self.ranks.as_ref().and_then(|ranks| ranks.split_by_color(colour));
        is_member.then(|| Self::of(members))
    }

    /// A barrier that leaves the core to others, where MPI's own would spin.
    pub fn sleep_until_all_arrive(&self) {
        if let Some(ranks) = &self.ranks {
            all_arrive(ranks, Duration::MAX);
        }
    }

    /// Returns once every rank has called it.
    pub fn barrier(&self) {
        if let Some(ranks) = &self.ranks {
            ranks.barrier();
        }
    }

    /// Replaces each value with its sum over the ranks, which has the same bits on all of them.
    pub fn sum(&self, values: &mut [f64]) {
        if let Some(ranks) = self.moving(values) {
            let (root, mine, sum) =
                (ranks.process_at_rank(0), values.to_vec(), mpi::collective::SystemOperation::sum());
            if self.is_root() {
                root.reduce_into_root(&mine[..], values, sum)
            } else {
                root.reduce_into(&mine[..], sum)
            }
            root.broadcast_into(values);
        }
    }

    /// Replaces each value with its sum over the ranks, which no order of adding can change.
    pub fn sum_integers(&self, values: &mut [i64]) {
        if let Some(ranks) = self.moving(values) {
            let mine = values.to_vec();
            ranks.all_reduce_into(&mine[..], values, mpi::collective::SystemOperation::sum());
        }
    }

    /// Whether messages may lie in GPU memory. The query is an extension, so it is looked up at run time.
    pub fn is_cuda_aware(&self) -> bool {
        let program = libloading::os::unix::Library::this();
        // SAFETY: Open MPI and MPICH both declare `int MPIX_Query_cuda_support(void)`.
        let query = unsafe { program.get::<extern "C" fn() -> c_int>("MPIX_Query_cuda_support") };
        // Cray's MPI is switched by this variable.
        let cray = std::env::var("MPICH_GPU_SUPPORT_ENABLED").is_ok_and(|value| value == "1");
        self.ranks.is_some() && (cray || query.is_ok_and(|query| query() == 1))
    }

    /// What this rank has sent through `exchange`. Not collective.
    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent.load(Relaxed)
    }

    /// Sends and receives all the messages at once, and returns when they are done. Only their peers take part.
    ///
    /// # Safety
    /// Each message must cover live memory that MPI can reach and that nothing else changes during the call.
    pub unsafe fn exchange(&self, sends: &[Message], receives: &[Message]) {
        let Some(ranks) = &self.ranks else { return assert!(sends.is_empty() && receives.is_empty()) };
        self.bytes_sent.fetch_add(sends.iter().map(|message| message.bytes as u64).sum(), Relaxed);
        let byte = u8::equivalent_datatype();
        // SAFETY: the parts lie within the messages, for which the caller vouches.
        let (outgoing, mut incoming): (Vec<_>, Vec<_>) = unsafe {
            (
                parts(sends).map(|(peer, at, len)| (peer, DynBuffer::from_raw(at.cast_const(), len, byte))).collect(),
                parts(receives).map(|(peer, at, len)| (peer, DynBufferMut::from_raw(at, len, byte))).collect(),
            )
        };
        mpi::request::scope(|scope| {
            let to = |peer: &c_int| ranks.process_at_rank(*peer);
            let receiving: Vec<_> =
                incoming.iter_mut().map(|(peer, part)| to(peer).immediate_receive_into(scope, part)).collect();
            let sending: Vec<_> = outgoing.iter().map(|(peer, part)| to(peer).immediate_send(scope, part)).collect();
            receiving.into_iter().for_each(|request| request.wait_without_status());
            sending.into_iter().for_each(|request| request.wait_without_status());
        });
    }

    pub(crate) fn broadcast_bytes(&self, from: usize, bytes: &mut [u8]) {
        if let Some(ranks) = self.moving(bytes) {
            ranks.process_at_rank(from as c_int).broadcast_into(bytes);
        }
    }

    /// Gives each rank one of `counts`, and returns the one from each.
    pub(crate) fn all_to_all(&self, counts: &[usize]) -> Vec<usize> {
        let mut theirs = counts.to_vec();
        if let Some(ranks) = &self.ranks {
            ranks.all_to_all_into(counts, &mut theirs[..]);
        }
        theirs
    }

    pub(crate) fn all_gather_bytes(&self, mine: &[u8], all: &mut [u8]) {
        match self.moving(mine) {
            Some(ranks) => ranks.all_gather_into(mine, all),
            None => all.copy_from_slice(mine),
        }
    }
}

fn parts(messages: &[Message]) -> impl Iterator<Item = (c_int, *mut u8, c_int)> {
    messages.iter().flat_map(|message| {
        (0..message.bytes).step_by(LONGEST_PART).map(|offset| {
            let length = LONGEST_PART.min(message.bytes - offset);
            (message.peer as c_int, message.start.wrapping_add(offset), length as c_int)
        })
    })
}
