//! The shots in a SEG-Y file.

use super::{Component, Layout, Setting, Spread, Station, widened};
use crate::case::ModelGrid;
use anyhow::{Result, bail, ensure};
use rheon_kernels::wave::DEPTH;
use rheon_segy::{Reader, TraceHeader};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::Xxh3;

/// A file's fingerprint is of all its headers, and of at most so many of its samples, as it may hold terabytes.
const SAMPLES_HASHED: usize = 1 << 30;

pub struct Gathers {
    pub file: Reader,
    pub path: PathBuf,
    pub fingerprint: u64,
    /// Those of sources and of receivers, in place of the headers'.
    depths: [Option<f64>; 2],
    grid: ModelGrid,
}

const CODES: [(rheon_segy::Component, Component); 4] = [
    (rheon_segy::Component::Pressure, Component::Pressure),
    (rheon_segy::Component::InLine, Component::Velocity(0)),
    (rheon_segy::Component::CrossLine, Component::Velocity(1)),
    (rheon_segy::Component::Vertical, Component::Velocity(DEPTH)),
];

impl Component {
    pub fn code(self) -> Option<rheon_segy::Component> {
        CODES.iter().find(|(_, component)| *component == self).map(|(code, _)| *code)
    }

    /// For a fingerprint.
    pub(super) fn number(self) -> f64 {
        if let Self::Velocity(axis) = self { axis as f64 } else { -1. }
    }

    fn of(header: &TraceHeader) -> Self {
        CODES
            .iter()
            .find(|(code, _)| Some(*code) == header.component)
            .map_or(Self::Pressure, |(_, component)| *component)
    }
}

impl Gathers {
    pub(super) fn open(path: &Path, depths: [Option<f64>; 2], setting: Setting) -> Result<Self> {
        let file = Reader::open(path)?;
        ensure!(file.traces() > 0, "{} has no traces", path.display());
        let (mut hash, mut values) = (Xxh3::with_seed(file.traces() as u64), vec![0.; file.samples()]);
        let every = (file.traces() * file.samples()).div_ceil(SAMPLES_HASHED).max(1);
        for trace in 0..file.traces() {
            let header @ TraceHeader { shot, source, receiver, is_live, delay, .. } = file.header(trace)?;
            let is_late = is_live
                && delay != 0.
                && setting.observed.is_some_and(|observed| setting.folder.join(observed) == path);
            ensure!(
                !is_late,
                "trace {} of {} starts at {delay} s (bytes 109-110), and must at 0",
                trace + 1,
                path.display()
            );
            let kind = [shot.into(), is_live.into(), Component::of(&header).number()];
            hash.update(bytemuck::cast_slice(&[source, receiver, kind]));
            if trace.is_multiple_of(every) {
                file.read(trace, 0, &mut values);
                hash.update(bytemuck::cast_slice(&values));
            }
        }
        hash.update(bytemuck::cast_slice(&depths.map(|depth| depth.unwrap_or(f64::MAX))));
        Ok(Self { file, path: path.into(), fingerprint: hash.digest(), depths, grid: setting.grid.clone() })
    }

    /// A header's source and receiver, as points of the model.
    fn points(&self, header: &TraceHeader) -> [[f64; 3]; 2] {
        [0, 1].map(|owner| {
            let [x, y, depth] = [header.source, header.receiver][owner];
            [x, if self.grid.axes == 3 { y } else { 0. }, self.depths[owner].unwrap_or(depth)]
        })
    }

    pub(super) fn station(&self, trace: usize) -> Result<Station> {
        let header = self.file.header(trace)?;
        Ok(Station { at: self.points(&header)[1], component: Component::of(&header) })
    }

    /// A shot is the live traces that have one field record and one source, wherever they are in the file.
    pub(super) fn layouts(&self, setting @ Setting { is_elastic, .. }: Setting) -> Result<Vec<Layout>> {
        let (mut layouts, mut known, shown) = (Vec::<Layout>::new(), HashMap::new(), self.path.display());
        for trace in 0..self.file.traces() {
            let header = self.file.header(trace)?;
            let is_modelled = match Component::of(&header) {
                Component::Pressure => true,
                Component::Velocity(axis) => is_elastic && (axis != 1 || self.grid.axes == 3),
            };
            if !header.is_live || !is_modelled {
                continue;
            }
            let ([source, at], number) = (self.points(&header), header.shot);
            let index = *known.entry((number, source.map(|at| (at + 0.).to_bits()))).or_insert(layouts.len());
            if index == layouts.len() {
                layouts.push(Layout {
                    number,
                    source,
                    spread: Spread::InHeaders(Vec::new()),
                    receivers: 0,
                    span: [source; 2],
                    fault: None,
                });
            }
            let layout = &mut layouts[index];
            (layout.receivers, layout.span) = (layout.receivers + 1, widened(layout.span, at));
            if let Spread::InHeaders(traces) = &mut layout.spread {
                match traces.last_mut() {
                    Some(last) if last.end == trace => last.end += 1,
                    _ => traces.push(trace..trace + 1),
                }
            }
            if let Some(problem) = setting.aside([header.source, header.receiver]) {
                layout.fault.get_or_insert_with(|| format!("trace {} {problem}", trace + 1));
            }
        }
        ensure!(!layouts.is_empty(), "{shown} has no live traces{}", if is_elastic { "" } else { " of pressure" });
        if layouts.iter().all(|layout| layout.span.iter().all(|corner| corner[..DEPTH] == [0.; 2]))
            && self.file.traces() > layouts.len()
        {
            let depths = layouts.iter().any(|layout| layout.span[0] != layout.span[1] && self.depths == [None; 2]);
            ensure!(
                depths,
                "the headers of {shown} hold no positions (bytes 73-88); give [[source]] and [[receiver]], or a CSV survey"
            );
        }
        Ok(layouts)
    }

    /// Refuses traces, from `first` on, whose headers put them elsewhere than the case. A zero says nothing.
    pub(super) fn check_agrees(&self, first: usize, source: [f64; 3], receivers: &[Station]) -> Result<()> {
        for (trace, receiver) in (first..).zip(receivers) {
            let (header, shown) = (self.file.header(trace)?, self.path.display());
            for ((owner, found), given) in
                ["source", "receiver"].iter().zip(self.points(&header)).zip([source, receiver.at])
            {
                if (0..3).any(|axis| found[axis] != 0. && (found[axis] - given[axis]).abs() > self.grid.spacing / 2.) {
                    let [found, given] = [found, given].map(|point| self.grid.describe_point(point));
                    bail!("trace {} of {shown} has its {owner} at {found}, and the case at {given}", trace + 1);
                }
            }
            let agrees = header.component.is_none() || Component::of(&header) == receiver.component;
            ensure!(agrees, "trace {} of {shown} measures another component (bytes 29-30) than the case's", trace + 1);
        }
        Ok(())
    }

    /// A trace's first values, or none if it is dead or was zeroed.
    pub fn read(&self, trace: usize, samples: usize) -> Result<Option<Vec<f32>>> {
        let (header, mut values) = (self.file.header(trace)?, vec![0.; samples]);
        self.file.read(trace, 0, &mut values);
        let name = || format!("trace {} of {}", trace + 1, self.path.display());
        if !header.is_live || values.iter().all(|&value| value == 0.) {
            return Ok(None);
        }
        ensure!(values.iter().all(|value| value.is_finite()), "{} holds a value that is not a finite number", name());
        Ok(Some(values))
    }
}
