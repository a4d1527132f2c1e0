//! Raw bindings to the C API of [ADIOS2](https://adios2.readthedocs.io), generated from the installed headers.
//!
//! The crate is empty unless its feature `link` is on, so that a workspace holding it builds with Rust alone.
//! The feature `mpi` adds the entry points that take a communicator.
//!
//! ADIOS2 is looked for under `$ADIOS2_DIR` or `$ADIOS2_ROOT` if one is set, and otherwise under `$CONDA_PREFIX`,
//! `/usr/local` and `/usr`. Generating the bindings needs libclang.

#![cfg(feature = "link")]
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, rustdoc::all)]
#![allow(missing_docs, reason = "generated, with such comments as the C headers have")]

#[cfg(feature = "mpi")]
pub use mpi::ffi::MPI_Comm;

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
