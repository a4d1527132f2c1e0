//! A thread that feeds a stream, so that it alone is held if a reader freezes.

use super::ffi::{Failure, Output, Values};
use super::steps;
use crate::error::Cause;
use crate::{Dataset, Stamp, disk};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How long readers get to take the last frames. The thread is then left to end with the process.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// A whole frame.
pub struct Parcel {
    pub stamp: Stamp,
    /// Each rank's piece of each array.
    pub arrays: Vec<Vec<Vec<u8>>>,
}

/// Holds the frame that waits for the thread. A newer one takes its place.
#[derive(Default)]
struct Mailbox(Mutex<Option<Parcel>>);

impl Mailbox {
    fn replace(&self, parcel: Option<Parcel>) -> Option<Parcel> {
        std::mem::replace(&mut *self.0.lock().expect("nothing panics under the lock"), parcel)
    }
}

pub struct Relay {
    contact: PathBuf,
    mailbox: Arc<Mailbox>,
    /// Rung for each frame, and dropped to close the stream.
    bell: Option<SyncSender<()>>,
    /// Of opening, and then of all the rest.
    outcomes: Receiver<Result<(), Failure>>,
}

impl Relay {
    /// Returns once `open` has run on the thread, and has written the file `contact`.
    pub fn start(
        contact: &Path,
        dataset: Dataset,
        open: impl FnOnce(&Dataset) -> Result<Output, Failure> + Send + 'static,
    ) -> Result<Self, Cause> {
        let ((bell, rings), (report, outcomes)) = (sync_channel(1), channel());
        let relay = Self { contact: contact.to_owned(), mailbox: Arc::default(), bell: Some(bell), outcomes };
        let mailbox = relay.mailbox.clone();
        let work = move || {
            let outcome = open(&dataset).and_then(|mut output| {
                let _ = report.send(Ok(()));
                let mut parcels = rings.iter().filter_map(|()| mailbox.replace(None));
                parcels.try_for_each(|parcel| send(&mut output, &dataset, &parcel))?;
                output.close()
            });
            let _ = report.send(outcome);
        };
        std::thread::Builder::new().name("stream".into()).spawn(work)?;
        relay.outcomes.recv()??;
        Ok(relay)
    }

    /// Never waits. It fails if an earlier frame could not be sent.
    pub fn offer(&mut self, parcel: Parcel) -> Result<(), Cause> {
        self.outcomes.try_recv().unwrap_or(Ok(()))?;
        self.mailbox.replace(Some(parcel));
        // A bell that is still ringing will do.
        let _ = self.bell.as_ref().map(|bell| bell.try_send(()));
        Ok(())
    }

    pub fn close(mut self) -> Result<(), Cause> {
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Cause> {
        if self.bell.take().is_none() {
            return Ok(());
        }
        match self.outcomes.recv_timeout(LAST_CHANCE) {
            Ok(outcome) => Ok(outcome?),
            Err(RecvTimeoutError::Timeout) => Ok(disk::remove_if_present(&self.contact)?),
            Err(RecvTimeoutError::Disconnected) => Err("the thread that feeds it has stopped".into()),
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

fn send(output: &mut Output, dataset: &Dataset, parcel: &Parcel) -> Result<(), Failure> {
    let pieces = dataset.arrays.iter().zip(&parcel.arrays).flat_map(|(array, parts)| {
        dataset.pieces.iter().zip(parts).map(|(&piece, bytes)| Values { name: &array.name, piece: Some(piece), bytes })
    });
    // SST sends an attribute only once, and a reader may join at any step.
    steps::describe(output, dataset)?;
    steps::write(output, pieces, Some(&parcel.stamp), true)
}
