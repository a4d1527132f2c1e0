//! Stands in for `postgres.rs` in a build without it.

use super::Connection;
use crate::Address;
use anyhow::Result;
use rheon_runtime::BadInput;

fn not_built_in() -> BadInput {
    BadInput(
        "this build has no PostgreSQL client; build with `./x build` or with `--features postgres`, \
         or leave out the URL for SQLite on one machine"
            .into(),
    )
}

pub fn is_well_formed(_: &Address) -> Result<bool, BadInput> {
    Err(not_built_in())
}

pub fn open(_: &Address, _: &str) -> Result<Box<dyn Connection>> {
    Err(not_built_in().into())
}
