//! The entry points that every solver's module has.

entry!(crate::Put<f32>: put f32);
entry!(crate::Put<f64>: put f64);
entry!(crate::arrays::CopyBox<f32>: copy_box f32);
entry!(crate::arrays::CopyBox<f64>: copy_box f64);
entry!(crate::arrays::AddScaled<f32>: add_scaled f32);
entry!(crate::arrays::AddScaled<f64>: add_scaled f64);
entry!(crate::halo::Pack<f32>: pack f32);
entry!(crate::halo::Pack<f64>: pack f64);
entry!(crate::reduce::Fold<crate::reduce::Sums>: fold sums);
