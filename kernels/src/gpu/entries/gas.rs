//! The entry points of the gas module.

use crate::gas::*;
use crate::rows::Over;

macro_rules! of_precision {
    ($real:ident) => {
        entry!(Sweep<$real, false>: gas_sweep plain $real);
        entry!(Sweep<$real, true>: gas_sweep material $real);
        entry!(FillGhosts<$real>: gas_ghosts $real);
        entry!(Over<Kick<$real>>: gas_kick $real);
        entry!(StirRows<$real>: gas_stir $real);
        entry!(Inspect<$real>: gas_inspect $real);
        entry!(Observe<$real>: gas_observe $real);
    };
}

of_precision!(f32);
of_precision!(f64);
entry!(crate::reduce::Fold<Survey>: fold gas_survey);
