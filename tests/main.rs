//! End-to-end tests that drive the `rheon` binary.

mod accuracy;
mod bad_input;
mod commands;
mod faces;
mod gpu;
mod ranks;
mod results;
mod same_bits;
mod support;
