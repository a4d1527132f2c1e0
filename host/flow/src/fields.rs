//! What outputs can hold.

use crate::Flow;
use rheon_io::Element;
use rheon_runtime::{Field, PointSet, Shape};

pub const TRACERS: &str = "tracers";
pub const MARKERS: &str = "markers";

impl Flow {
    pub(crate) fn grid_fields(&self) -> Vec<Field> {
        let real = self.fluid.precision.element();
        let pressure = if self.units.ambient_pressure == 0. { real } else { Element::F64 };
        let mut fields = vec![
            Field::new("velocity", "m/s", Shape::Vector, real, true),
            Field::new("pressure", "Pa", Shape::Scalar, pressure, true),
            Field::new("density", "kg/m^3", Shape::Scalar, real, false),
            Field::new("vorticity", "1/s", Shape::Axial, real, false),
            Field::new("q_criterion", "1/s^2", Shape::Scalar, real, false),
            Field::new("strain_rate", "1/s", Shape::Scalar, real, false),
            Field { on_walls: true, ..Field::new("wall_shear_stress", "Pa", Shape::Vector, real, false) },
            Field::new("viscosity", "Pa s", Shape::Scalar, real, false),
        ];
        let scalars = |prefix: &'static str| {
            let tables = self.scalars.iter().map(|scalar| &scalar.table);
            tables.map(move |table| {
                Field::new(&format!("{prefix}{}", table.name), &table.unit, Shape::Scalar, real, true)
            })
        };
        fields.extend(scalars(""));
        if self.statistics.is_some() {
            fields.extend([
                Field::new("mean_velocity", "m/s", Shape::Vector, real, true),
                Field::new("mean_pressure", "Pa", Shape::Scalar, pressure, true),
                Field::new("reynolds_stress", "m^2/s^2", Shape::Tensor, real, true),
            ]);
            fields.extend(scalars("mean_"));
        }
        fields.push(Field::new(Field::CELL_TYPE, "", Shape::Scalar, Element::I32, true));
        fields
    }

    pub(crate) fn points(&self) -> Vec<PointSet> {
        let real = |name, unit, shape| Field::new(name, unit, shape, self.fluid.precision.element(), true);
        let (velocity, number) =
            (real("velocity", "m/s", Shape::Vector), |name| Field::new(name, "", Shape::Scalar, Element::I32, true));
        let tracers = vec![velocity.clone(), real("age", "s", Shape::Scalar), number("set")];
        let force = real("force", if self.grid.dimensions == 2 { "N/m" } else { "N" }, Shape::Vector);
        let markers = vec![velocity, force, real("slip", "m/s", Shape::Vector), number("body")];
        let sets = [
            (!self.tracers.is_empty()).then_some(PointSet { name: TRACERS, fields: tracers, by_default: true }),
            self.immersion.map(|_| PointSet { name: MARKERS, fields: markers, by_default: false }),
        ];
        sets.into_iter().flatten().collect()
    }
}
