//! The entry points of the flow module.

use crate::flow::*;
use crate::reduce::Fold;
use crate::rows::Over;

macro_rules! of_lattice {
    ($real:ident, $lattice:ident: $name:ident) => {
        entry!(Collide<$lattice, Cumulant, $real>: collide $name cumulant $real);
        entry!(Collide<$lattice, Srt, $real>: collide $name srt $real);
        entry!(Collide<$lattice, Trt, $real>: collide $name trt $real);
        entry!(Collide<$lattice, Mrt, $real>: collide $name mrt $real);
        entry!(Collide<$lattice, Central, $real>: collide $name central $real);
        entry!(Collide<$lattice, Kbc, $real>: collide $name kbc $real);
        entry!(Initialise<$lattice, $real>: initialise $name $real);
        entry!(Outflow<$lattice, $real>: outflow $name $real);
        entry!(Listen<$lattice, $real>: listen $name $real);
        entry!(Gauges<$lattice, $real>: gauges $name $real);
        entry!(Derive<$lattice, $real>: derive $name $real);
        entry!(Pass<$lattice, $real, SetRates<$real>>: set_rates $name $real);
        entry!(Pass<$lattice, $real, Foresee<$real>>: foresee $name $real);
        entry!(Pass<$lattice, $real, AverageFlow<$real>>: average_flow $name $real);
        entry!(Pass<$lattice, $real, StoreVelocity<$real>>: store_velocity $name $real);
        entry!(ModelWalls<$lattice, $real>: model_walls $name $real);
        entry!(Sense<$lattice, $real>: markers_sense $name $real);
        entry!(Exert<$lattice, $real>: markers_exert $name $real);
        entry!(Inspect<$lattice, $real>: inspect $name $real);
        entry!(Emit<$lattice, $real>: emit $name $real);
        entry!(Mend<$lattice, $real>: mend $name $real);
        entry!(Recall<$lattice, $real>: recall $name $real);
        entry!(Transfer<$lattice, $real>: transfer $name $real);
        entry!(blocks of March<$lattice, $real, false, GENERAL>: march $name general $real);
        entry!(Observe<$lattice, $real>: observe $name $real);
    };
}

macro_rules! of_precision {
    ($real:ident) => {
        of_lattice!($real, D2Q9: d2q9);
        of_lattice!($real, D3Q19: d3q19);
        of_lattice!($real, D3Q27: d3q27);
        entry!(Collide<D3Q27, FourthOrder, $real>: collide d3q27 cumulant4 $real);
        entry!(Loads<$real>: loads $real);
        entry!(Allow<$real>: allow $real);
        entry!(Drive<$real>: drive $real);
        entry!(Capture<$real>: capture $real);
        entry!(Reflect<$real>: reflect $real);
        entry!(Slide<$real>: slide $real);
        entry!(Over<Diffuse<$real>>: diffuse $real);
        entry!(Over<Balance<$real>>: balance $real);
        entry!(Over<Channel<$real>>: channel $real);
        entry!(Over<AverageScalar<$real>>: average_scalar $real);
        entry!(Show<$real>: show $real);
        entry!(Depart<$real>: scalar_depart $real);
        entry!(Arrive<$real>: scalar_arrive $real);
        entry!(SurveyScalar<$real>: scalar_survey $real);
        entry!(TallyScalar<$real>: scalar_tally $real);
        entry!(Advect<$real>: advect $real);
        entry!(Release<$real>: markers_release $real);
        entry!(Locate<$real>: markers_locate $real);
        entry!(Correct<$real>: markers_correct $real);
        entry!(Feel<$real>: markers_feel $real);
    };
}

macro_rules! in_single_precision {
    ($lattice:ident: $name:ident) => {
        entry!(blocks of March<$lattice, f32, false, PERIODIC>: march $name periodic f32);
        entry!(blocks of March<$lattice, f32, false, BOUNDED>: march $name bounded f32);
        entry!(blocks of March<$lattice, f32, true, PERIODIC>: march $name periodic f16);
        entry!(blocks of March<$lattice, f32, true, BOUNDED>: march $name bounded f16);
        entry!(blocks of March<$lattice, f32, true, GENERAL>: march $name general f16);
    };
}

in_single_precision!(D2Q9: d2q9);
in_single_precision!(D3Q19: d3q19);
in_single_precision!(D3Q27: d3q27);
of_precision!(f32);
of_precision!(f64);
entry!(Fold<Survey>: fold survey);
entry!(Fold<Leak>: fold leak);
entry!(Fold<Extent>: fold extent);
