//! Making every rank take the same turn after work that may fail on some.

use crate::BadInput;
use anyhow::{Result, anyhow};
use rheon_comm::World;

/// Collective ways to share an outcome, so that no rank is left waiting for one that has failed.
pub trait Agreement {
    /// Every rank's own result if all succeeded, and else the first failure on all of them. Collective.
    fn agree<R>(&self, result: Result<R>) -> Result<R>;

    /// Does `work` on the root while the others wait. Collective.
    fn on_root<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<Option<R>>;

    /// The root's value on every rank. Collective.
    fn share<V: serde::Serialize + serde::de::DeserializeOwned>(&self, value: Option<V>) -> Result<V>;
}

impl Agreement for World {
    fn agree<R>(&self, result: Result<R>) -> Result<R> {
        let failures = self.all_gather(&[u8::from(result.is_err())]);
        let Some(first) = failures.iter().position(|&failed| failed == 1) else { return result };
        let mine = result.as_ref().err().map(|error| (error.is::<BadInput>(), format!("{error:#}")));
        let (bad_input, message): (bool, String) =
            serde_json::from_slice(&self.send_to_all(first, serde_json::to_vec(&mine)?))?;
        match bad_input {
            _ if first == self.rank() => result,
            true => Err(BadInput(message).into()),
            false => Err(anyhow!(message)),
        }
    }

    fn on_root<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<Option<R>> {
        self.agree(self.is_root().then(work).transpose())
    }

    fn share<V: serde::Serialize + serde::de::DeserializeOwned>(&self, value: Option<V>) -> Result<V> {
        Ok(serde_json::from_slice(&self.send_to_all(0, serde_json::to_vec(&value)?))?)
    }
}
