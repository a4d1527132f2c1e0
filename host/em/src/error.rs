//! Why there is no field.

/// Why a solve failed. Every rank gets the same error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// An argument makes no sense.
    #[error("{0}")]
    BadInput(&'static str),
    /// The earth's conductivity is not physical.
    #[error("the conductivity near a depth of {depth:.1} m is negative, infinite or not a number")]
    BadConductivity {
        /// In metres.
        depth: f64,
    },
    /// The mesh would be too long on one axis.
    #[error("the mesh needs more than {most} cells along {axis}; use larger cells or receivers nearer to the source")]
    TooLarge {
        /// Its letter.
        axis: char,
        /// The limit, in cells.
        most: usize,
    },
    /// The residual did not reach the tolerance.
    #[error(
        "the solve did not converge: the residual is {residual:.1e} after {iterations} iterations, \
         and the tolerance is {tolerance:.1e}"
    )]
    NotConverged {
        /// How many were taken.
        iterations: usize,
        /// The last, measured as the tolerance is.
        residual: f64,
        /// What the settings asked for.
        tolerance: f64,
    },
    /// The caller asked to stop, on some rank.
    #[error("the solve was stopped")]
    Stopped,
}
