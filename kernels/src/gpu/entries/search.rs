//! The entry points of the search module.

use crate::search::*;

macro_rules! of_tree {
    ($real:ident, $shape:ty: $name:ident, $volume:ty: $kind:ident) => {
        entry!(build::Fit<$shape, $volume>: fit $name $kind $real);
        of_tree!($real, $shape: $name, $volume: $kind, query::Listed<Aabb<$real>>: aabb);
        of_tree!($real, $shape: $name, $volume: $kind, query::Listed<Sphere<f64>>: sphere);
        of_tree!($real, $shape: $name, $volume: $kind, query::Listed<Ray>: ray);
    };
    ($real:ident, $shape:ty: $name:ident, $volume:ty: $kind:ident, $queries:ty: $query:ident) => {
        entry!(query::Count<$shape, $volume, $queries>: count $query $name $kind $real);
        entry!(query::Collect<$shape, $volume, $queries>: collect $query $name $kind $real);
    };
}

macro_rules! of_shape {
    ($real:ident, $shape:ty: $name:ident) => {
        entry!(order::Enclose<$shape>: enclose $name $real);
        entry!(order::Encode<$shape>: encode $name $real);
        entry!(build::Arrange<$shape>: arrange $name $real);
        of_tree!($real, $shape: $name, Aabb<$real>: aabb);
        of_tree!($real, $shape: $name, Kdop<$real>: kdop);
    };
}

macro_rules! of_precision {
    ($real:ident) => {
        of_shape!($real, [$real; 2]: point2);
        of_shape!($real, [$real; 3]: point);
        of_shape!($real, Aabb<$real>: aabb);
        of_shape!($real, Sphere<$real>: sphere);
        of_shape!($real, Triangle<$real>: triangle);
        of_tree!($real, [$real; 3]: point, Aabb<$real>: aabb, query::Around<$real>: around);
        entry!(nearest::Nearest<$real>: nearest $real);
        entry!(dbscan::FindCores<$real>: dbscan_cores $real);
        entry!(dbscan::Knit<$real>: dbscan_knit $real);
        entry!(dbscan::Link<$real>: dbscan_link $real);
        entry!(dbscan::Attach<$real>: dbscan_attach $real);
        entry!(boruvka::Shortlist<$real>: boruvka_shortlist $real);
        entry!(boruvka::Propose<$real>: boruvka_propose $real);
        entry!(boruvka::Seek<$real>: boruvka_seek $real);
        entry!(boruvka::Choose<$real>: boruvka_choose $real);
        entry!(boruvka::Merge<$real>: boruvka_merge $real);
        entry!(boruvka::Relabel<$real>: boruvka_relabel $real);
        entry!(boruvka::Own<$real>: boruvka_own $real);
        entry!(edges::KeyEdges<$real>: key_edges $real);
        entry!(edges::ListEdges<$real>: list_edges $real);
        entry!(mls::Weigh<$real>: mls_weigh $real);
    };
}

of_precision!(f32);
of_precision!(f64);
entry!(crate::scan::Total: scan_total);
entry!(crate::scan::Spread: scan_spread);
entry!(crate::sort::Tally: sort_tally);
entry!(crate::sort::Scatter: sort_scatter);
entry!(order::PutBack: put_back);
entry!(build::Split: split);
entry!(labels::Elect: labels_elect);
entry!(labels::Follow: labels_follow);
entry!(labels::Number: labels_number);
entry!(mls::Apply: mls_apply);
