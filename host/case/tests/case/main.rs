//! Tests of the public interface, in one binary because each one costs a link.

mod curves;
mod expressions;
mod messages;
mod overrides;
mod properties;
mod reading;
mod schema;
mod tables;
