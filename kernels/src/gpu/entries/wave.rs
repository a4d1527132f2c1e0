//! The entry points of the wave module.

use crate::rows::Over;
use crate::wave::*;

macro_rules! of_precision {
    ($real:ident) => {
        of_precision!($real 2 plane);
        of_precision!($real 3 space);
        entry!(Mix<$real>: wave_mix $real);
        entry!(Over<Correlate<$real>>: wave_correlate $real);
    };
    ($real:ident $axes:literal $name:ident) => {
        of_precision!($real $axes $name false plain);
        of_precision!($real $axes $name true layered);
    };
    ($real:ident $axes:literal $name:ident $layers:literal $edges:ident) => {
        entry!(Columns<Pressure<$real, $axes>, $layers>: wave_pressure $edges $name $real);
        entry!(Columns<Velocities<$real, $axes>, $layers>: wave_velocities $edges $name $real);
        entry!(Columns<Stresses<$real, $axes>, $layers>: wave_stresses $edges $name $real);
    };
}

of_precision!(f32);
of_precision!(f64);
