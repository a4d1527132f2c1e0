//! `fields.csv`, and a picture of the first source's electric field.

use super::{FIELDS, Results};
use crate::case::Electromagnetic;
use anyhow::Result;
use rheon_io::picture::{Panel, Series, save_plot};

const COMPONENTS: [&str; 6] = ["ex", "ey", "ez", "hx", "hy", "hz"];
const FREQUENCIES_DRAWN: usize = 8;

impl Results<'_> {
    /// Takes each good shot and the bytes of its fields.
    pub fn fields(&self, case: &Electromagnetic, shots: impl Iterator<Item = Result<(usize, Vec<u8>)>>) -> Result<()> {
        let (mut drawn, mut first_source) = (Vec::new(), None);
        self.stream(FIELDS[0], |file| {
            let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(file);
            let parts = COMPONENTS.iter().flat_map(|name| ["real", "imag"].map(|part| format!("{name}_{part}")));
            table.write_record(
                ["source", "frequency", "receiver", "x", "y", "z"].map(String::from).into_iter().chain(parts),
            )?;
            for shot in shots {
                let (shot, bytes) = shot?;
                let (source, (dipole, frequency)) = (shot / case.frequencies.len() + 1, case.shot(shot));
                let fields = bytemuck::pod_collect_to_vec::<_, [f64; 12]>(&bytes);
                for (receiver, (at, field)) in (1..).zip(case.receivers.iter().zip(&fields)) {
                    table.serialize((source, frequency, receiver, at, field))?;
                }
                if *first_source.get_or_insert(source) == source && drawn.len() < FREQUENCIES_DRAWN {
                    drawn.push((format!("{frequency} Hz"), along_dipole(dipole, &case.receivers, &fields)));
                }
            }
            Ok(table.flush()?)
        })?;
        let panel = |label, value: fn(f64, f64) -> f64| {
            let points = |rows: &[[f64; 3]]| {
                rows.iter().map(|&[offset, real, imaginary]| (offset, value(real, imaginary))).collect()
            };
            Panel { label, series: drawn.iter().map(|(name, rows)| Series { name, points: points(rows) }).collect() }
        };
        let panels = [
            panel("log10 of |E| (V/m)", |re, im| re.hypot(im).log10()),
            panel("phase (degrees)", |re, im| im.atan2(re).to_degrees()),
        ];
        let title = format!("Source {}: the electric field along the dipole", first_source.unwrap_or_default());
        self.publish(FIELDS[1], |path| Ok(save_plot(path, &title, "offset (m)", &panels)?))
    }
}

/// Each receiver's offset, negative before the source in x, and the two parts of that component.
fn along_dipole(dipole: &rheon_em::Dipole, receivers: &[[f64; 3]], fields: &[[f64; 12]]) -> Vec<[f64; 3]> {
    let length = |vector: [f64; 3]| vector.iter().map(|part| part * part).sum::<f64>().sqrt();
    let row = |(at, field): (&[f64; 3], &[f64; 12])| {
        let part = |part: usize| {
            (0..3).map(|axis| field[2 * axis + part] * dipole.direction[axis]).sum::<f64>() / length(dipole.direction)
        };
        [length([0, 1, 2].map(|axis| at[axis] - dipole.at[axis])).copysign(at[0] - dipole.at[0]), part(0), part(1)]
    };
    receivers.iter().zip(fields).map(row).collect()
}
