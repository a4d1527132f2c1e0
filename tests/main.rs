//! End-to-end tests that drive the `rheon` binary.

mod accuracy;
mod bad_input;
mod balance;
mod bodies;
mod commands;
mod derived;
mod faces;
mod geometry;
mod gpu;
mod inflow;
mod openings;
mod ranks;
mod restart;
mod results;
mod same_bits;
mod stopping;
mod storage;
mod streams;
mod support;
mod turbulence;
