//! `shots.sgy`, and a picture of one shot.

use super::{GATHERS, Results};
use crate::case::{Component, Seismic};
use anyhow::Result;
use rheon_io::picture::{Heatmap, Orientation, Panel, Series, save_plot};
use rheon_segy::{Axis, TraceHeader, Writer};

/// Up to this many traces are drawn as lines.
const FEW_TRACES: usize = 8;

impl Results<'_> {
    /// Takes each good shot and the bytes of its traces, and draws the one `pictured`.
    pub fn gathers(
        &self,
        case: &Seismic,
        shots: impl Iterator<Item = Result<(usize, Vec<u8>)>>,
        pictured: usize,
    ) -> Result<()> {
        let (record, mut shown) = (case.timing.record, Vec::new());
        self.stream(GATHERS[0], |file| {
            let most = case.survey.shots.iter().map(|shot| shot.layout.receivers).fold(0, usize::max);
            let description =
                ["Rheon: modelled shots", "Pressure in Pa, velocity in m/s; vertical velocity is positive down"]
                    .map(String::from);
            let mut writer = Writer::new(
                file,
                Axis::Time { interval: record.interval },
                record.count,
                most,
                case.grid.reach(),
                &description,
            )?;
            for shot in shots {
                let (shot, bytes) = shot?;
                let (layout, traces) =
                    (&case.survey.shots[shot].layout, bytemuck::pod_collect_to_vec::<_, f32>(&bytes));
                for (channel, (receiver, trace)) in
                    (1..).zip(case.survey.receivers(shot)?.iter().zip(traces.chunks(record.count)))
                {
                    let header = TraceHeader {
                        shot: layout.number,
                        channel,
                        component: receiver.component.code(),
                        is_live: true,
                        source: layout.source,
                        receiver: receiver.at,
                        midpoint: [0, 1].map(|axis| layout.source[axis].midpoint(receiver.at[axis])),
                        ..TraceHeader::default()
                    };
                    writer.write(&header, trace)?;
                }
                if shot == pictured {
                    shown = traces;
                }
            }
            Ok(writer.finish().map(drop)?)
        })?;
        self.draw_shot(case, pictured, &shown)
    }

    /// Only the traces that have the first one's component.
    fn draw_shot(&self, case: &Seismic, shot: usize, traces: &[f32]) -> Result<()> {
        let (record, receivers, layout) =
            (case.timing.record, case.survey.receivers(shot)?, &case.survey.shots[shot].layout);
        let traces = Vec::from_iter(
            receivers
                .iter()
                .zip(traces.chunks(record.count))
                .filter(|(receiver, _)| receiver.component == receivers[0].component),
        );
        let title = &format!("Shot {}, at {}", layout.number, case.grid.describe_point(layout.source));
        let label = &match receivers[0].component {
            Component::Pressure => "pressure (Pa)".into(),
            Component::Velocity(axis) => format!("{} (m/s)", ["vx", "vy", "vz"][axis]),
        };
        if traces.len() <= FEW_TRACES {
            let names = Vec::from_iter(traces.iter().map(|(receiver, _)| case.grid.describe_point(receiver.at)));
            let points = |trace: &[f32]| {
                trace.iter().enumerate().map(|(sample, &value)| (record.time(sample), value.into())).collect()
            };
            let series =
                names.iter().zip(&traces).map(|(name, (_, trace))| Series { name, points: points(trace) }).collect();
            return self
                .publish(GATHERS[1], |path| Ok(save_plot(path, title, "time (s)", &[Panel { label, series }])?));
        }
        let heatmap = Heatmap {
            title,
            label,
            axes: ["receiver", "time (s)"],
            orientation: Orientation::Record,
            min: [0.5, -record.interval / 2.],
            max: [traces.len() as f64 + 0.5, record.time(record.count) - record.interval / 2.],
            size: [traces.len(), record.count],
            values: &Vec::from_iter(
                (0..record.count).flat_map(|sample| traces.iter().map(move |(_, trace)| trace[sample])),
            ),
            solid: &[],
            diverging: true,
        };
        self.publish(GATHERS[1], |path| Ok(heatmap.save(path)?))
    }
}
