//! Case files: located errors, overrides, expressions and CSV tables.
//!
//! This crate knows no physics. A solver describes its tables as `serde` structs, takes them from a [`Source`], and
//! reports an impossible value as an [`Invalid`], which the source turns into a [`CaseError`] with file and line.
//!
//! The structs also derive `schemars::JsonSchema`, so their doc comments are what editors and the reference page show.
//! That derive ignores serde's `alias`, so repeat one as `#[schemars(extend("aliases" = ["name"]))]`.
//!
//! ```
//! use rheon_case::{Expr, Source};
//!
//! #[derive(serde::Deserialize)]
//! #[serde(deny_unknown_fields)]
//! struct Initial {
//!     pressure: Expr,
//! }
//!
//! let source = Source::from_text("case.toml", "[initial]\npressure = 0", &["initial.pressure=x/2".into()])?;
//! let initial: Initial = source.required("initial")?;
//! assert_eq!(initial.pressure.eval([3.0, 0.0, 0.0], 0.0), 1.5);
//! # Ok::<(), rheon_case::CaseError>(())
//! ```

mod deserialize;
mod error;
mod expr;
mod key;
mod mismatch;
mod overrides;
mod source;
mod suggest;
mod syntax;
mod table;
mod top_table;
mod tree;
mod written;

pub use error::{CaseError, Invalid, shortened_to};
pub use expr::{Curve, Expr, ExprError, MAX_EXPR_BYTES, MAX_EXPR_NESTING, MAX_PRODUCTS, Separated};
pub use source::{MAX_FILE_BYTES, Source};
pub use suggest::closest;
pub use table::{
    Allowed, Column, LongTable, MAX_HEAD_BYTES, MAX_LINE_BYTES, MAX_LONG_TABLE_BYTES, MAX_TABLE_BYTES, MAX_UTF16_BYTES,
    Table, TableError,
};
pub use top_table::TopTable;
pub use tree::MAX_NESTING;
pub use written::{Shorthand, Written};
