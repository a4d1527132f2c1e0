//! A case of acoustic, elastic or viscoelastic waves.

use super::attenuation::Attenuation;
use super::boundary::{Boundary, FaceTable};
use super::earth::{Earth, Physics, Ranges};
use super::inversion::{Inversion, InversionTable};
use super::property::Given;
use super::survey::{Component, ReceiverTable, Setting, SourceTable, Survey, SurveyTable};
use super::timing::{TimeTable, Timing, stable_step};
use super::{ModelGrid, Property, Wavelet};
use crate::signal::Sampling;
use bytesize::ByteSize;
use rheon_case::{CaseError, Invalid, Source, TopTable};
use rheon_kernels::grid::Region;
use rheon_runtime::case::{Domain, Faces, positive, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;

/// At the highest frequency. With fewer, a wave is ruined within a few wavelengths.
const LEAST_POINTS_PER_WAVELENGTH: f64 = 3.;
const USUAL_DISK: ByteSize = ByteSize::gib(64);

/// The earth, and what is done with its shots.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaveTable {
    /// The kind of waves.
    physics: Physics,
    /// Default `model`.
    #[serde(default)]
    task: Task,
    /// The speed of pressure waves, in m/s.
    vp: Given,
    /// The speed of shear waves, in m/s; 0 in a fluid. All but acoustic waves need it.
    vs: Option<Given>,
    /// In kg/m^3. All but acoustic waves need it; their default is 1000.
    density: Option<Given>,
    /// The quality factor, 5 or more, which viscoelastic waves need.
    q: Option<Given>,
    /// Where waves have the given speeds, in Hz. By default the source's peak.
    q_frequency: Option<f64>,
    /// Default `f32`.
    #[serde(default)]
    precision: Precision,
    /// In place of `time.sample_interval`.
    sample_interval: Option<f64>,
    /// The SEG-Y file of traces to migrate or invert.
    observed: Option<PathBuf>,
    /// From 0 to 1. Where it is 0, nothing is imaged or changed. Default 1.
    mask: Option<Given>,
    /// A shot leaves out the model that is more metres than this to the side of its source and receivers.
    aperture: Option<f64>,
    /// For a shot's forward field on each rank: bytes, or as in `"4GiB"`. By default half of what is free.
    #[schemars(with = "Option<u64>", extend("type" = ["integer", "string"]))]
    memory: Option<ByteSize>,
    /// For the results of shots that are not yet merged. Default `"64GiB"`.
    #[schemars(with = "Option<u64>", extend("type" = ["integer", "string"]))]
    disk: Option<ByteSize>,
    /// Whether the run counts as finished without the shots that fail. Default `false`.
    #[serde(default)]
    skip_bad_shots: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Records the traces of each shot.
    #[default]
    Model,
    /// Images the observed traces, by reverse time migration.
    Migrate,
    /// Fits the speeds to them, by full waveform inversion.
    Invert,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Single precision.
    #[default]
    F32,
    /// Double precision.
    F64,
}

pub struct Seismic {
    pub physics: Physics,
    pub task: Task,
    pub precision: Precision,
    pub grid: ModelGrid,
    pub boundary: Boundary,
    pub earth: Earth,
    pub ranges: Ranges,
    /// The speed that no wave passes, in this model or any that an inversion makes of it.
    pub fastest: f64,
    pub attenuation: Option<Attenuation>,
    pub survey: Survey,
    pub timing: Timing,
    /// 0 where nothing is imaged or changed.
    pub mask: Property,
    pub inversion: Option<Inversion>,
    pub aperture: Option<f64>,
    /// For a shot's forward field, on each rank.
    pub memory: Option<u64>,
    /// For the results of shots that are not yet merged.
    pub disk: u64,
    pub skips_bad_shots: bool,
    pub resolved: Value,
}

impl WaveTable {
    fn check_keys(&self) -> Result<(), Invalid> {
        let (is_elastic, has_loss) = (self.physics != Physics::Acoustic, self.physics == Physics::Viscoelastic);
        let (images, physics, task) = (self.task != Task::Model, json!(self.physics), json!(self.task));
        let needed = [("vs", &self.vs, is_elastic), ("density", &self.density, is_elastic), ("q", &self.q, has_loss)];
        if let Some((key, ..)) = needed.iter().find(|(_, given, is_needed)| *is_needed && given.is_none()) {
            return Err(Invalid::new("wave", format!("physics = {physics} needs `{key}`")));
        }
        let unused = [
            ("vs", self.vs.is_some() && !is_elastic, r#"physics = "elastic""#),
            ("q", self.q.is_some() && !has_loss, r#"physics = "viscoelastic"; vs = 0 makes that a fluid"#),
            ("q_frequency", self.q_frequency.is_some() && !has_loss, r#"physics = "viscoelastic""#),
            ("observed", self.observed.is_some() && !images, r#"task = "migrate" or "invert""#),
        ];
        if let Some((key, _, need)) = unused.iter().find(|(_, is_unused, _)| *is_unused) {
            Err(Invalid::new(format!("wave.{key}"), "would have no effect").help(format!("it needs {need}")))
        } else if images && has_loss {
            Err(Invalid::new("wave.task", format!("{task} is for acoustic and elastic waves")))
        } else if images && self.observed.is_none() {
            Err(Invalid::new("wave.task", format!("{task} needs traces")).help(r#"add observed = "shots.sgy""#))
        } else {
            Ok(())
        }
    }

    /// The earth and the mask. Files that have samples on the far faces add those to the grid.
    fn open(&self, source: &Source, grid: &mut ModelGrid) -> Result<(Earth, Property), Invalid> {
        let open = |name: &str, given: Option<&Given>, otherwise: f64| match given {
            Some(given) => given.open(&format!("wave.{name}"), source.folder(), grid),
            None => Ok(Property::Formula(otherwise.into())),
        };
        let (vp, vs) = (open("vp", Some(&self.vp), 0.)?, open("vs", self.vs.as_ref(), 0.)?);
        let (density, q) = (open("density", self.density.as_ref(), 1000.)?, open("q", self.q.as_ref(), 1e9)?);
        let mask = open("mask", self.mask.as_ref(), 1.)?;
        grid.size = [&vp, &vs, &density, &q, &mask].into_iter().filter_map(Property::size).min().unwrap_or(grid.size);
        Ok((Earth { vp, vs, density, q }, mask))
    }
}

impl Seismic {
    pub const TABLES: [TopTable; 8] = [
        TopTable::required::<Domain>("domain"),
        TopTable::required::<WaveTable>("wave"),
        TopTable::optional::<Faces<FaceTable>>("boundary"),
        TopTable::optional::<TimeTable>("time"),
        TopTable::optional::<Vec<SourceTable>>("source"),
        TopTable::optional::<Vec<ReceiverTable>>("receiver"),
        TopTable::optional::<SurveyTable>("survey"),
        TopTable::optional::<InversionTable>("inversion"),
    ];

    pub fn read(source: &Source, mut grid: ModelGrid) -> Result<Self, CaseError> {
        source.allow_only(&Self::TABLES.map(|table| table.name))?;
        if let Some(key) = ["wave.shape", "wave.order"].into_iter().find(|key| source.has(key)) {
            let help = r#"write vp = { file = "vp.bin", shape = [500, 174], order = "depth-fastest" }"#;
            return Err(source.locate(Invalid::new(key, "belongs with its file").help(help)));
        }
        let (table, locate): (WaveTable, _) = (source.required("wave")?, |invalid| source.locate(invalid));
        let mut time: TimeTable = source.optional("time")?.unwrap_or_default();
        let inversion: InversionTable = source.optional("inversion")?.unwrap_or_default();
        table.check_keys().map_err(locate)?;
        if table.sample_interval.is_some()
            && std::mem::replace(&mut time.sample_interval, table.sample_interval).is_some()
        {
            return Err(locate(Invalid::new("wave.sample_interval", "[time] has one too").help("keep one of the two")));
        }
        let boundary = Boundary::new(source.optional("boundary")?.as_ref(), &grid).map_err(locate)?;
        let (earth, mask) = table.open(source, &mut grid).map_err(locate)?;
        let is_elastic = table.physics != Physics::Acoustic;
        let survey = Survey::read(
            source,
            Setting { grid: &grid, folder: source.folder(), is_elastic, observed: table.observed.as_deref() },
        )?;
        Self::new(table, (grid, boundary), (earth, mask), survey, (&time, &inversion)).map_err(locate)
    }

    fn new(
        table: WaveTable,
        (grid, mut boundary): (ModelGrid, Boundary),
        (earth, mask): (Earth, Property),
        survey: Survey,
        (time, inversion): (&TimeTable, &InversionTable),
    ) -> Result<Self, Invalid> {
        let WaveTable { physics, task, precision, .. } = table;
        let (ranges, fingerprint) = earth.check(&mask, physics, &grid)?;
        boundary.suit(ranges.vs);
        let wavelet = sharpest(&survey);
        check_resolution(&ranges, wavelet, &grid)?;
        let inversion = (task == Task::Invert).then(|| inversion.check(&ranges, wavelet.peak)).transpose()?;
        let reference = positive("wave.q_frequency", table.q_frequency.unwrap_or(wavelet.peak))?;
        let attenuation = table.q.is_some().then(|| Attenuation::new(wavelet.highest, reference, ranges.q.least));
        let fastest = inversion.iter().fold(ranges.vp.greatest, |fastest, inversion| fastest.max(inversion.vp[1]))
            * attenuation.map_or(1., |attenuation| attenuation.stiffening(ranges.q.least).sqrt());

        let record = |file: &rheon_segy::Reader| {
            file.interval().map(|interval| Sampling { start: 0., interval, count: file.samples() })
        };
        let observed = survey.observed.as_ref().map(|observed| record(&observed.file)).transpose();
        let observed = observed.map_err(|error| Invalid::new("wave.observed", error.to_string()))?;
        let timing =
            time.check(stable_step(fastest, &ranges, physics != Physics::Acoustic, &grid), wavelet.top(), observed)?;
        let mut wavelets = survey.shots.chunk_by(|a, b| Arc::ptr_eq(&a.signal.wavelet, &b.signal.wavelet));
        wavelets.try_for_each(|shots| timing.check_suits(&shots[0].signal.wavelet))?;
        let aperture = table.aperture.map(|aperture| positive("wave.aperture", aperture)).transpose()?;

        let receivers: usize = survey.shots.iter().map(|shot| shot.layout.receivers).sum();
        let resolved = json!({
            "domain": grid.resolved(),
            "wave": {
                "physics": physics, "task": task, "precision": precision, "vp": table.vp, "vs": table.vs,
                "density": table.density, "q": table.q, "q_frequency": attenuation.map(|_| reference),
                "mask": table.mask, "model_fingerprint": fingerprint, "aperture": aperture, "observed": table.observed,
                "observed_fingerprint": survey.observed.as_ref().map(|observed| format!("{:016x}", observed.fingerprint)),
                "skip_bad_shots": table.skip_bad_shots,
            },
            "boundary": boundary.resolved(&grid),
            "time": { "record": timing.end(), "sample_interval": timing.record.interval, "dt": timing.dt },
            "survey": { "shots": survey.shots.len(), "traces": receivers, "fingerprint": survey.fingerprint() },
            "inversion": inversion,
        });
        let (memory, disk, skips_bad_shots) =
            (table.memory.map(|bytes| bytes.0), table.disk.unwrap_or(USUAL_DISK).0, table.skip_bad_shots);
        #[rustfmt::skip]
        let mut seismic = Self {
            physics, task, precision, grid, boundary, earth, ranges, fastest, attenuation, survey, timing, mask, inversion,
            aperture, memory, disk, skips_bad_shots, resolved,
        };
        seismic.find_silent_shots();
        seismic.check_faults().map(|()| seismic)
    }

    pub fn is_elastic(&self) -> bool {
        self.physics != Physics::Acoustic
    }

    /// How many speeds are imaged: vp, and vs if there is a solid.
    pub fn speeds(&self) -> usize {
        1 + usize::from(self.ranges.vs.greatest > 0.)
    }

    /// The wavelet with the highest frequencies.
    pub fn sharpest(&self) -> &Wavelet {
        sharpest(&self.survey)
    }

    /// Whether a point is on a fluid's free surface, where there is no pressure.
    pub fn is_silent(&self, point: [f64; 3], component: Component) -> bool {
        let vs = || self.earth.vs.read(&self.grid, Region { start: self.nearest_sample(point), size: [1; 3] })[0];
        self.boundary.has_surface() && component == Component::Pressure && self.grid.is_at_top(point) && vs() == 0.
    }

    pub fn nearest_sample(&self, point: [f64; 3]) -> [usize; 3] {
        let place = self.grid.place(point);
        [0, 1, 2].map(|axis| (place[axis].round() as usize).min(self.grid.size[axis] - 1))
    }

    fn find_silent_shots(&mut self) {
        for index in 0..self.survey.shots.len() {
            let shot = &self.survey.shots[index];
            if shot.layout.fault.is_none()
                && shot.signal.force.is_none()
                && self.is_silent(shot.layout.source, Component::Pressure)
            {
                self.survey.shots[index].layout.fault =
                    Some("its source is on the free surface, where it makes no wave".into());
            }
        }
    }

    fn check_faults(&self) -> Result<(), Invalid> {
        let shots = &self.survey.shots;
        let faults =
            Vec::from_iter(shots.iter().filter_map(|shot| Some((shot.layout.number, shot.layout.fault.as_ref()?))));
        let Some((number, fault)) = faults.first() else { return Ok(()) };
        let invalid = |problem: String| Invalid::new("source", format!("{problem}; shot {number}: {fault}"));
        if faults.len() == shots.len() {
            Err(invalid("no shot can be modelled".into()))
        } else if self.task == Task::Invert && !self.skips_bad_shots {
            Err(invalid(format!("an inversion needs every shot, and {} of {} are bad", faults.len(), shots.len()))
                .help("mend them, or set wave.skip_bad_shots = true"))
        } else {
            Ok(())
        }
    }
}

fn sharpest(survey: &Survey) -> &Wavelet {
    let wavelets = survey.shots.iter().map(|shot| &*shot.signal.wavelet);
    wavelets.max_by(|a, b| a.highest.total_cmp(&b.highest)).expect("a survey has a shot")
}

fn check_resolution(ranges: &Ranges, wavelet: &Wavelet, grid: &ModelGrid) -> Result<(), Invalid> {
    let points = ranges.slowest() / wavelet.highest / grid.spacing;
    if points >= LEAST_POINTS_PER_WAVELENGTH * (1. - 1e-6) {
        return Ok(());
    }
    let [found, speed, highest] = [points, ranges.slowest(), wavelet.highest].map(|value| rounded(value, 3));
    let [cell, peak] = [grid.spacing, wavelet.peak].map(|value| rounded(value * points / 5., 2));
    Err(Invalid::new(
        "domain.cell_size",
        format!("the grid is too coarse for the source: {found} points per wavelength, at {speed} m/s and {highest} Hz; the least is 3"),
    )
    .help(format!("for 5 points, use cells of {cell} m or a peak frequency of {peak} Hz")))
}
