//! Expressions: text, then terms, then a program that runs on blocks of rows.

mod arithmetic;
mod compare;
mod compile;
mod names;
mod operation;
mod program;
mod reduce;
pub mod syntax;
mod vector;

pub use compile::{Compiler, Definitions, keys_of, missing_key};
pub use names::{check_table, first_table};
pub use program::{Program, Results};
pub use vector::Vector;
