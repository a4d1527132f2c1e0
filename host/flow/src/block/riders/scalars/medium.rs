//! What a scalar finds in each cell: its diffusivity, capacity and source.

use super::super::super::Setup;
use super::super::super::varying::Varying;
use crate::Flow;
use crate::case::{Condition, Scalar, Surface, not_finite};
use anyhow::Result;
use rayon::prelude::*;
use rheon_case::Expr;
use rheon_kernels::flow::Carried;
use rheon_kernels::grid::{Cells, Layout, Region};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device};
use rheon_runtime::step::{CellArrays, array_layout};
use rheon_runtime::{BadInput, Place};

/// An array is there only if cells differ.
pub struct Medium<'a, T> {
    layout: Layout,
    taus: (Option<Buffer<T>>, f64),
    volumes: Option<Buffer<T>>,
    sources: (Option<Varying<'a, T>>, f64),
}

/// Evaluates expressions on a block's cells.
struct Painter<'a> {
    flow: &'a Flow,
    place: Place<'a>,
    layout: Layout,
    owners: Vec<u16>,
    /// For the fluid and then each solid, the number of its surface.
    surfaces: Vec<Option<usize>>,
}

impl Painter<'_> {
    /// Adds to each cell what `paint` makes of its solid's surface and the expression's value. Rows that miss
    /// `within`, a part of the whole grid, are left out.
    fn add<T: Float>(
        &self,
        (key, expression, time): (&str, &Expr, f64),
        within: Region,
        array: &mut [T],
        paint: impl Fn(Option<usize>, f64) -> f64 + Sync,
    ) -> Result<(), BadInput> {
        let (Self { layout, owners, surfaces, .. }, grid, block) = (self, &self.flow.grid, self.place.block().region);
        let within = within.intersection(block);
        let xs: Vec<_> = block.range(0).map(|x| grid.coordinate(0, x as f64)).collect();
        let fill = |(row, out): (usize, &mut [T])| {
            let rows = layout.plane_stride / layout.row_stride;
            let [y, z] = [row % rows, row / rows];
            if !within.range(1).contains(&(block.start[1] + y)) || !within.range(2).contains(&(block.start[2] + z)) {
                return Ok(());
            }
            let ([_, up, deep], mut values) =
                (grid.centre([0, block.start[1] + y, block.start[2] + z]), vec![0.; xs.len()]);
            expression.eval_many(&xs, &[up], &[deep], time, &mut values);
            for (x, (out, value)) in out.iter_mut().zip(values).enumerate() {
                let owner = owners.get(x + xs.len() * (y + block.size[1] * z)).map_or(0, |&owner| owner.into());
                match paint(surfaces[owner], value) {
                    value if value.is_finite() => *out += T::from_f64(value),
                    _ => return Err(BadInput(format!("{key} {}", not_finite(grid, [xs[x], up, deep], time)))),
                }
            }
            Ok(())
        };
        self.place
            .device
            .host()
            .install(|| array[layout.origin..].par_chunks_mut(layout.row_stride).enumerate().try_for_each(fill))
    }

    fn array<T: Float>(
        &self,
        key: &str,
        expression: &Expr,
        paint: impl Fn(Option<usize>, f64) -> f64 + Sync,
    ) -> Result<Vec<T>, BadInput> {
        let mut array = vec![T::of(0.); self.layout.length];
        self.add((key, expression, 0.), self.place.block().region, &mut array, paint).map(|()| array)
    }
}

impl<'a, T: Float> Medium<'a, T> {
    /// Also puts the first amounts at rest in the `populations`.
    pub fn new(
        flow: &'a Flow,
        place: Place<'a>,
        setup: &Setup,
        scalar: &'a Scalar,
        populations: &CellArrays<T>,
    ) -> Result<Self> {
        let (device, table, units, of_bodies) = (place.device, &scalar.table, &flow.units, &scalar.of_bodies);
        let block = place.block().region;
        let layout = array_layout(setup.layout.size, flow.grid.dimensions, 1, size_of::<T>());
        let surfaces = [None].into_iter().chain(flow.bodies.solids.iter().map(|solid| of_bodies[solid.body])).collect();
        let painter = Painter { flow, place, layout, owners: setup.voxels.owners.clone(), surfaces };
        // A cell's conductivity over the fluid's capacity, and its own capacity; or nothing if it holds none.
        let matter =
            move |surface: Option<usize>, in_fluid: f64| match surface.map(|own| &scalar.surfaces[own].condition) {
                None => Some((in_fluid, 1.)),
                Some(&Condition::Conducts { diffusivity, capacity, .. }) => Some((diffusivity * capacity, capacity)),
                Some(_) => None,
            };
        let key = |name: &str| format!("{}.{name}", scalar.key);
        let amount =
            |surface, value: f64| matter(surface, 0.).map_or(0., |(_, capacity)| capacity * (value - scalar.level));
        populations.values.write(device, &painter.array(&key("initial"), &table.initial, amount)?)?;

        let tau = |conductivity: f64| 0.5 + conductivity * units.dt / (2. * scalar.weight * units.dx * units.dx);
        let uniform = table.diffusivity.as_constant().filter(|_| !scalar.conducts());
        let taus = uniform.is_none().then(|| {
            let checked = |value: f64| if value > 0. { tau(value) } else { f64::NAN };
            let paint = |surface, value| matter(surface, value).map_or(1., |(conductivity, _)| checked(conductivity));
            Buffer::from_slice(
                device,
                &painter.array(&key("diffusivity is not above 0, or"), &table.diffusivity, paint)?,
            )
        });
        let volumes = (scalar.conducts() || (scalar.is_buoyant() && !flow.bodies.solids.is_empty())).then(|| {
            let paint = |surface: Option<usize>, _| {
                matter(surface, 0.).map_or(0., |(_, capacity)| surface.map_or(1., |_| -1. / capacity))
            };
            Buffer::from_slice(device, &painter.array("", &0.0.into(), paint)?)
        });

        let own_source = |(number, surface): (usize, &'a Surface)| match &surface.condition {
            Condition::Conducts { source, .. } if source.as_constant() != Some(0.) => {
                Some((Some(number), (&*surface.key, source.clone())))
            }
            _ => None,
        };
        let of_fluid = (None, (&*scalar.key, table.source.clone()));
        let (places, parts): (Vec<_>, Vec<_>) =
            [of_fluid].into_iter().chain(scalar.surfaces.iter().enumerate().filter_map(own_source)).unzip();
        let (gain, uniform_source) = (units.dt / scalar.capacity, table.source.as_constant());
        let uniform_source = uniform_source.filter(|&source| parts.len() == 1 && (source == 0. || !scalar.conducts()));
        let keys: Vec<_> = parts.iter().map(|(key, _)| format!("{key}.source")).collect();
        let mut reaches = vec![None; scalar.surfaces.len()];
        for solid in &flow.bodies.solids {
            let (around, reach) =
                (solid.shape.bounds().cells_around(block), &mut reaches[of_bodies[solid.body].expect("a surface")]);
            *reach = Some(reach.map_or(around, |reach| around.hull(reach)));
        }
        let sample =
            move |part: usize, expression: &Expr, time: f64, array: &mut [T]| {
                let (own, within) = (places[part], places[part].and_then(|surface| reaches[surface]).unwrap_or(block));
                painter.add((&keys[part], expression, time), within, array, |surface, value| {
                    if surface == own { gain * value } else { 0. }
                })
            };
        let sources = uniform_source.is_none().then(|| Varying::new(device, layout.length, &parts, Box::new(sample)));
        Ok(Self {
            layout,
            taus: (taus.transpose()?, tau(uniform.unwrap_or(0.))),
            volumes: volumes.transpose()?,
            sources: (sources.transpose()?, gain * uniform_source.unwrap_or(0.)),
        })
    }

    fn cells(&self, array: Option<&Buffer<T>>) -> Cells<T> {
        array.map_or(Cells::NONE, |array| self.layout.cells(array.pointer(), 0))
    }

    /// Each cell's relaxation time, or else that of all.
    pub fn taus(&self) -> (Cells<T>, T) {
        (self.cells(self.taus.0.as_ref()), T::from_f64(self.taus.1))
    }

    pub fn filled_with(&self, populations: Carried<T>) -> Carried<T> {
        let sources = self.cells(self.sources.0.as_ref().map(|sources| &sources.values));
        Carried {
            volumes: self.cells(self.volumes.as_ref()),
            sources,
            source: T::from_f64(self.sources.1),
            ..populations
        }
    }

    pub fn is_steady(&self) -> bool {
        self.sources.0.as_ref().is_none_or(Varying::is_steady)
    }

    pub fn set_time(&self, device: &Device, time: f64) -> Result<()> {
        self.sources.0.as_ref().map_or(Ok(()), |sources| sources.set_time(device, time))
    }
}
