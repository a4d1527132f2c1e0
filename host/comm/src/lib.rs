//! The ranks of a run. With the `mpi` feature they are an MPI world; without it there is one.
//!
//! Every method of [`World`] that moves data is collective unless it says otherwise.

#[cfg_attr(feature = "mpi", path = "with_mpi.rs")]
#[cfg_attr(not(feature = "mpi"), path = "alone.rs")]
mod backend;
mod launcher;

pub use backend::{Session, World, library_version};
use bytemuck::Pod;
pub use launcher::{launched_as_first, start_alone};

/// Why the ranks could not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// A launcher started so many processes of a build without MPI.
    #[error(
        "this is one of {0} processes, but this build has no MPI, so each would run the whole case alone; \
         build with `./x build`, or with `--features mpi`"
    )]
    NotBuiltIn(usize),
    /// So many tasks were started, and each is alone in its MPI world.
    #[error(
        "{0} tasks were started, but MPI sees each as a run of its own; \
         use `srun --mpi=pmix`, or the `mpirun` of the MPI library that Rheon was built with"
    )]
    SeparateWorlds(usize),
    /// MPI cannot be called from several threads at once.
    #[error("the MPI library lacks MPI_THREAD_MULTIPLE, which the writer thread needs; load one that has it")]
    NoThreads,
}

/// One side of a point-to-point transfer. The memory may be a GPU's, so it is never made into a slice.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// The rank at the other side.
    pub peer: usize,
    /// The first byte to send, or to overwrite.
    pub start: *mut u8,
    /// The same on both sides.
    pub bytes: usize,
}

impl Message {
    fn of<T>(peer: usize, start: *const T, length: usize) -> Self {
        Self { peer, start: start.cast_mut().cast(), bytes: length * size_of::<T>() }
    }
}

impl World {
    /// Whether this is the rank that speaks for the run and writes its small files.
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    /// The root's `value`, on every rank.
    pub fn broadcast<T: Pod>(&self, mut value: T) -> T {
        self.broadcast_bytes(0, bytemuck::bytes_of_mut(&mut value));
        value
    }

    /// The `bytes` of rank `from`, on every rank.
    pub fn send_to_all(&self, from: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let mut length = bytes.len();
        self.broadcast_bytes(from, bytemuck::bytes_of_mut(&mut length));
        bytes.resize(length, 0);
        self.broadcast_bytes(from, &mut bytes);
        bytes
    }

    /// Every rank's `values` in rank order, on every rank. All ranks give the same number.
    pub fn all_gather<T: Pod>(&self, values: &[T]) -> Vec<T> {
        let mut all = vec![T::zeroed(); values.len() * self.size()];
        self.all_gather_bytes(bytemuck::cast_slice(values), bytemuck::cast_slice_mut(&mut all));
        all
    }

    /// The sum of every rank's `count`.
    pub fn total(&self, count: usize) -> usize {
        self.all_gather(&[count]).iter().sum()
    }

    /// The sum of the lower ranks' `count`: where this rank's part starts, if the parts lie in rank order.
    pub fn total_before(&self, count: usize) -> usize {
        self.all_gather(&[count])[..self.rank()].iter().sum()
    }

    /// The greatest of every rank's `value`.
    pub fn greatest<T: Pod + Ord>(&self, value: T) -> T {
        self.all_gather(&[value]).into_iter().fold(value, T::max)
    }

    /// Every rank's `values`, of any length, on the root; nothing on the others.
    pub fn gather<T: Pod>(&self, values: &[T]) -> Vec<Vec<T>> {
        let lengths = self.all_gather(&[values.len()]);
        if !self.is_root() {
            // SAFETY: `values` is only read, and outlives the call.
            unsafe { self.exchange(&[Message::of(0, values.as_ptr(), values.len())], &[]) };
            return Vec::new();
        }
        let mut parts: Vec<Vec<T>> = lengths.iter().map(|&length| vec![T::zeroed(); length]).collect();
        parts[0].copy_from_slice(values);
        let others = parts.iter_mut().enumerate().skip(1);
        let receives: Vec<_> = others.map(|(peer, part)| Message::of(peer, part.as_mut_ptr(), part.len())).collect();
        // SAFETY: each message covers one of `parts`, which nothing else uses meanwhile.
        unsafe { self.exchange(&[], &receives) };
        parts
    }

    /// Takes a parcel for each rank, this one included, and returns all that came for this one, in rank order.
    pub fn deliver<T: Pod>(&self, parcels: &[Vec<T>]) -> Vec<T> {
        assert_eq!(parcels.len(), self.size(), "one parcel for each rank");
        let lengths = self.all_to_all(&parcels.iter().map(Vec::len).collect::<Vec<_>>());
        let mut all = vec![T::zeroed(); lengths.iter().sum()];
        let (mut rest, mut sends, mut receives) = (&mut all[..], Vec::new(), Vec::new());
        for (peer, (parcel, length)) in parcels.iter().zip(lengths).enumerate() {
            let part = rest.split_off_mut(..length).expect("room for every parcel");
            if peer == self.rank() {
                part.copy_from_slice(parcel);
            } else {
                sends.extend((!parcel.is_empty()).then(|| Message::of(peer, parcel.as_ptr(), parcel.len())));
                receives.extend((length > 0).then(|| Message::of(peer, part.as_mut_ptr(), length)));
            }
        }
        // SAFETY: the parcels are only read, and each receive covers its own part of `all`.
        unsafe { self.exchange(&sends, &receives) };
        all
    }
}
