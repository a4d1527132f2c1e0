//! The shots of a seismic case: `[[source]]` and `[[receiver]]`, or `[survey]`.

mod gathers;
mod rows;
mod tables;

pub use gathers::Gathers;
pub use tables::{ReceiverTable, Setting, SourceTable, SurveyTable};

use super::model_file::{SEGY, has_extension};
use super::places::{MOST_PLACES, places};
use super::{ModelGrid, Wavelet};
use anyhow::Result;
use rheon_case::{CaseError, Invalid};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use tables::{check_sources, spread};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Component {
    Pressure,
    /// Along an axis.
    Velocity(usize),
}

/// What a trace measures, or what a source drives.
#[derive(Clone, Copy, Debug)]
pub struct Station {
    pub at: [f64; 3],
    pub component: Component,
}

#[derive(Clone)]
pub struct Signal {
    pub wavelet: Arc<Wavelet>,
    /// In newtons. Without one, the source is an explosion.
    pub force: Option<[f64; 3]>,
}

/// A shot's place and its receivers'.
#[derive(Clone)]
pub struct Layout {
    pub number: i32,
    pub source: [f64; 3],
    spread: Spread,
    pub receivers: usize,
    /// The least and greatest of their coordinates.
    pub span: [[f64; 3]; 2],
    /// Why it cannot be modelled.
    pub fault: Option<String>,
}

#[derive(Clone)]
enum Spread {
    Listed(Arc<[Station]>),
    /// Traces of the survey's file, which may be too many to hold.
    InHeaders(Vec<Range<usize>>),
}

pub struct Shot {
    pub layout: Layout,
    pub signal: Signal,
    /// Its traces in the observed file.
    pub observed: Vec<Range<usize>>,
}

pub struct Survey {
    pub shots: Vec<Shot>,
    headers: Option<Arc<Gathers>>,
    pub observed: Option<Arc<Gathers>>,
}

impl Layout {
    fn listed(number: i32, source: [f64; 3], receivers: Arc<[Station]>) -> Self {
        let span = receivers.iter().fold([source; 2], |span, receiver| widened(span, receiver.at));
        Self { number, source, receivers: receivers.len(), spread: Spread::Listed(receivers), span, fault: None }
    }

    fn check_inside(&mut self, grid: &ModelGrid) {
        let source = grid.check_inside(self.source).map_err(|problem| format!("its source at {problem}"));
        let spread = self.span.iter().try_for_each(|&corner| grid.check_inside(corner));
        self.fault = self
            .fault
            .take()
            .or(source.and(spread.map_err(|problem| format!("its receivers' corner at {problem}"))).err());
    }
}

fn widened([least, greatest]: [[f64; 3]; 2], point: [f64; 3]) -> [[f64; 3]; 2] {
    [[0, 1, 2].map(|axis| least[axis].min(point[axis])), [0, 1, 2].map(|axis| greatest[axis].max(point[axis]))]
}

impl Survey {
    pub fn read(case: &rheon_case::Source, setting: Setting) -> Result<Self, CaseError> {
        let (sources, receivers) =
            (case.optional("source")?.unwrap_or(Vec::new()), case.optional("receiver")?.unwrap_or(Vec::new()));
        Self::new(&sources, &receivers, case.optional("survey")?, setting).map_err(|invalid| case.locate(invalid))
    }

    fn new(
        sources: &[SourceTable],
        receivers: &[ReceiverTable],
        table: Option<SurveyTable>,
        setting: Setting,
    ) -> Result<Self, Invalid> {
        let has_table = table.is_some();
        let (table, grid, known) = (table.unwrap_or_default(), setting.grid, &mut Vec::new());
        if has_table && !(sources.is_empty() && receivers.is_empty()) {
            return Err(Invalid::new("survey", "takes the place of [[source]] and [[receiver]]")
                .help("keep one of the two ways"));
        } else if !has_table && sources.is_empty() {
            return Err(
                Invalid::new("source", "there is none").help("add a [[source]] with `at` and `ricker`, or a [survey]")
            );
        }
        let depths = [table.source_depth, table.receiver_depth];
        let open = |key: &str, path: &Path| {
            Gathers::open(&setting.folder.join(path), depths, setting)
                .map(Arc::new)
                .map_err(|error| Invalid::new(key, format!("{error:#}")))
        };
        let observed = setting.observed.map(|path| open("wave.observed", path)).transpose()?;

        let mut placed = Vec::new();
        for (number, source) in sources.iter().enumerate() {
            let key = &format!("source[{number}]");
            let signal = setting.signal(key, (source.ricker, &source.wavelet, &source.force), known)?;
            if sources.len() == 1 && receivers.is_empty() && observed.is_some() && !places!(source).is_given() {
                placed.push((None, signal));
            } else {
                let points = places!(source).points(key, grid, MOST_PLACES - placed.len())?;
                placed.extend(points.into_iter().map(|at| (Some(at), signal.clone())));
            }
        }
        if has_table {
            placed.push((None, setting.signal("survey", (table.ricker, &table.wavelet, &table.force), known)?));
        }

        let headers = match &table.file {
            Some(path) if has_extension(path, &SEGY) => Some(open("survey.file", path)?),
            None if receivers.is_empty() => Some(observed.clone().ok_or_else(|| {
                match has_table {
                    true => Invalid::new("survey", "needs a `file` of SEG-Y or CSV"),
                    false => Invalid::new("receiver", "there is none")
                        .help("add a [[receiver]] with `at`, or with `from`, `to` and `count`"),
                }
            })?),
            _ => None,
        };
        let mut layouts = match (&headers, &table.file) {
            (Some(_), _) if table.components.is_some() => {
                return Err(Invalid::new("survey.components", "the traces' headers say what each measures"));
            }
            (Some(headers), _) => {
                headers.layouts(setting).map_err(|error| Invalid::new("survey", format!("{error:#}")))?
            }
            (None, Some(path)) => {
                let components = setting.components("survey", &table.components)?;
                rows::read(&setting.folder.join(path), depths, &components, setting)
                    .map_err(|error| error.at("survey.file"))?
            }
            (None, None) => {
                let spread = spread(receivers, setting)?;
                let first = Layout::listed(0, spread[0].at, spread);
                let layout =
                    |(number, source)| Layout { number, source, span: widened(first.span, source), ..first.clone() };
                (1..).zip(placed.iter().filter_map(|(at, _)| *at)).map(layout).collect()
            }
        };
        layouts.iter_mut().for_each(|layout| layout.check_inside(grid));
        check_sources(&placed, &layouts, grid)?;

        let shot = |(index, layout): (usize, Layout)| Shot {
            layout,
            signal: placed[index.min(placed.len() - 1)].1.clone(),
            observed: Vec::new(),
        };
        let mut survey = Self { shots: layouts.into_iter().enumerate().map(shot).collect(), headers, observed };
        survey.find_observed().map_err(|error| Invalid::new("wave.observed", format!("{error:#}")))?;
        Ok(survey)
    }

    fn find_observed(&mut self) -> Result<()> {
        let Some(observed) = &self.observed else { return Ok(()) };
        if self.headers.as_ref().is_some_and(|headers| headers.file.traces() == observed.file.traces()) {
            for shot in &mut self.shots {
                if let Spread::InHeaders(traces) = &shot.layout.spread {
                    shot.observed = traces.clone();
                }
            }
            return Ok(());
        }
        // The file of a run with bad shots lacks those.
        let all: usize = self.shots.iter().map(|shot| shot.layout.receivers).sum();
        let is_there = |shot: &Shot| all == observed.file.traces() || shot.layout.fault.is_none();
        let (wanted, found) = (
            self.shots.iter().filter(|shot| is_there(shot)).map(|shot| shot.layout.receivers).sum::<usize>(),
            observed.file.traces(),
        );
        anyhow::ensure!(
            wanted == found,
            "{} has {found} traces, and the case {all}; leave out the receivers to use its headers",
            observed.path.display()
        );
        let mut first = 0;
        for index in 0..self.shots.len() {
            if is_there(&self.shots[index]) {
                let receivers = self.receivers(index)?;
                observed.check_agrees(first, self.shots[index].layout.source, &receivers)?;
                self.shots[index].observed = Vec::from_iter(Some(first..first + receivers.len()));
                first += receivers.len();
            }
        }
        Ok(())
    }

    /// Those of its SEG-Y files.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.headers.iter().chain(&self.observed).map(|gathers| &*gathers.path)
    }

    pub fn receivers(&self, shot: usize) -> Result<Arc<[Station]>> {
        match (&self.shots[shot].layout.spread, &self.headers) {
            (Spread::Listed(receivers), _) => Ok(receivers.clone()),
            (Spread::InHeaders(traces), headers) => {
                let headers = headers.as_ref().expect("such a shot came from them");
                traces.iter().cloned().flatten().map(|trace| headers.station(trace)).collect()
            }
        }
    }

    /// Of all that the shots depend on, but for the observed values.
    pub fn fingerprint(&self) -> String {
        let (mut hash, mut last) = (xxhash_rust::xxh3::Xxh3::new(), None);
        for Shot { layout, signal: Signal { wavelet, force }, .. } in &self.shots {
            let numbers = [
                layout.source,
                force.unwrap_or_default(),
                [layout.number.into(), wavelet.sampling.start, wavelet.sampling.interval],
            ];
            hash.update(bytemuck::cast_slice(&numbers));
            hash.update(bytemuck::cast_slice(&wavelet.values));
            if let Spread::Listed(receivers) = &layout.spread
                && last.replace(receivers).is_none_or(|last| !Arc::ptr_eq(last, receivers))
            {
                for Station { at: [x, y, z], component } in receivers.iter() {
                    hash.update(bytemuck::cast_slice(&[*x, *y, *z, component.number()]));
                }
            }
        }
        self.headers.iter().for_each(|headers| hash.update(&headers.fingerprint.to_le_bytes()));
        format!("{:016x}", hash.digest())
    }
}
