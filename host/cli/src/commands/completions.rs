//! `rheon completions`.

use super::print;
use crate::arguments::{Arguments, Completions};
use anyhow::Result;
use clap::CommandFactory;

pub fn completions(arguments: &Completions) -> Result<()> {
    // Writing straight to standard output would panic if its reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Arguments::command(), "rheon", &mut script);
    print(String::from_utf8(script)?.trim_end())
}
