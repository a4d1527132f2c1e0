//! Failures that every rank learns of.

use crate::Error;
use rheon_comm::World;

/// Waits for every rank's outcome. If any failed, all fail, and each can tell the cause.
pub fn agree<T>(world: &World, outcome: Result<T, Error>) -> Result<T, Error> {
    let mut message = outcome.as_ref().err().map_or_else(Vec::new, |error| error.to_string().into_bytes());
    let lengths = world.all_gather(&[message.len()]);
    let Some(rank) = lengths.iter().position(|&length| length > 0) else { return outcome };
    message.resize(lengths[rank], 0);
    let messages = world.all_gather(&message);
    let message = String::from_utf8_lossy(&messages[rank * lengths[rank]..][..lengths[rank]]).into_owned();
    outcome.and(Err(Error::OnAnotherRank { rank, message }))
}

/// Has the root do some work, and waits for its outcome.
pub fn on_root<T>(world: &World, work: impl FnOnce() -> Result<T, Error>) -> Result<Option<T>, Error> {
    agree(world, world.is_root().then(work).transpose())
}
