//! A case of electric dipoles in a conducting earth.

use super::boundary::{Boundary, FaceTable, Kind};
use super::earth::Physics;
use super::places::{Count, MOST_PLACES, places};
use super::property::Given;
use super::scan::scan;
use super::seismic::Task;
use super::{ModelGrid, Property};
use rheon_case::{CaseError, Invalid, Source, TopTable};
use rheon_em::{Dipole, Earth, Settings};
use rheon_kernels::grid::flatten;
use rheon_runtime::case::{Domain, Faces, positive};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::array::from_fn;
use std::sync::OnceLock;

const MOST_FREQUENCIES: usize = 1000;

/// The conducting earth, and the solve.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaveTable {
    /// Picks this solver.
    #[schemars(with = "String", extend("const" = "electromagnetic"))]
    physics: Physics,
    /// The only one, and the default.
    #[serde(default)]
    #[schemars(with = "String", extend("const" = "model"))]
    task: Task,
    /// In ohm m.
    resistivity: Option<Given>,
    /// In S/m, in place of `resistivity`.
    conductivity: Option<Given>,
    /// In ohm m. By default `resistivity`.
    vertical_resistivity: Option<Given>,
    /// In S/m. By default `conductivity`.
    vertical_conductivity: Option<Given>,
    /// In Hz.
    frequency: Option<f64>,
    /// Up to 1,000 in Hz, in place of `frequency`.
    frequencies: Option<Vec<f64>>,
    /// Of the solve; at most 0.1. Default 1e-6.
    tolerance: Option<f64>,
    /// A solve that needs more is a bad shot. Default 2,000.
    most_iterations: Option<usize>,
    /// Whether the run counts as finished without the shots that fail. Default `false`.
    #[serde(default)]
    skip_bad_shots: bool,
}

/// Electric dipoles: one `at` a point, or `count` of them between `from` and `to`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SourceTable {
    /// A point, in metres.
    at: Option<Vec<f64>>,
    /// The start of a line, or a corner of a level patch, in metres.
    from: Option<Vec<f64>>,
    /// The end of the line, or the corner opposite, in metres.
    to: Option<Vec<f64>>,
    /// The points on the line, or along x and y of the patch.
    count: Option<Count>,
    /// In A m. Default `[1, 0, 0]`.
    #[serde(alias = "direction")]
    #[schemars(extend("aliases" = ["direction"]))]
    moment: Option<Vec<f64>>,
}

/// Where the fields are recorded: `at` a point, or at `count` points between `from` and `to`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReceiverTable {
    /// A point, in metres.
    at: Option<Vec<f64>>,
    /// The start of a line, or a corner of a level patch, in metres.
    from: Option<Vec<f64>>,
    /// The end of the line, or the corner opposite, in metres.
    to: Option<Vec<f64>>,
    /// The points on the line, or along x and y of the patch.
    count: Option<Count>,
}

pub struct Electromagnetic {
    pub grid: ModelGrid,
    /// Along the horizontal, and along the vertical if that differs.
    pub properties: Vec<Property>,
    /// Those that are files, once a solve has needed them.
    values: [OnceLock<Vec<f32>>; 2],
    is_resistivity: bool,
    has_air: bool,
    pub frequencies: Vec<f64>,
    pub sources: Vec<Dipole>,
    pub receivers: Vec<[f64; 3]>,
    pub settings: Settings,
    pub skips_bad_shots: bool,
    pub resolved: Value,
}

impl WaveTable {
    /// The keys of the horizontal value and perhaps the vertical.
    fn properties(&self) -> Result<Vec<(&'static str, &Given)>, Invalid> {
        match (&self.resistivity, &self.vertical_resistivity, &self.conductivity, &self.vertical_conductivity) {
            (Some(level), down, None, None) => Ok([("wave.resistivity", level)]
                .into_iter()
                .chain(down.iter().map(|down| ("wave.vertical_resistivity", down)))
                .collect()),
            (None, None, Some(level), down) => Ok([("wave.conductivity", level)]
                .into_iter()
                .chain(down.iter().map(|down| ("wave.vertical_conductivity", down)))
                .collect()),
            _ => Err(Invalid::new("wave", "needs either `resistivity` in ohm m, or `conductivity` in S/m")),
        }
    }

    fn frequencies(&self) -> Result<Vec<f64>, Invalid> {
        match (self.frequency, &self.frequencies) {
            (Some(frequency), None) => Ok(vec![positive("wave.frequency", frequency)?]),
            (None, Some(all)) if (1..=MOST_FREQUENCIES).contains(&all.len()) => {
                all.iter().map(|&one| positive("wave.frequencies", one)).collect()
            }
            _ => Err(Invalid::new(
                "wave",
                format!("needs either `frequency` in Hz, or from 1 to {MOST_FREQUENCIES} `frequencies`"),
            )),
        }
    }
}

impl Electromagnetic {
    pub const TABLES: [TopTable; 5] = [
        TopTable::required::<Domain>("domain"),
        TopTable::required::<WaveTable>("wave"),
        TopTable::optional::<Faces<FaceTable>>("boundary"),
        TopTable::required::<Vec<SourceTable>>("source"),
        TopTable::required::<Vec<ReceiverTable>>("receiver"),
    ];

    pub fn read(source: &Source, grid: ModelGrid) -> Result<Self, CaseError> {
        source.allow_only(&Self::TABLES.map(|table| table.name))?;
        let boundary =
            Boundary::new(source.optional("boundary")?.as_ref(), &grid).map_err(|invalid| source.locate(invalid))?;
        let (sources, receivers) =
            (source.optional("source")?.unwrap_or(Vec::new()), source.optional("receiver")?.unwrap_or(Vec::new()));
        Self::new(&source.required("wave")?, (&sources, &receivers), (grid, boundary), source)
            .map_err(|invalid| source.locate(invalid))
    }

    fn new(
        table: &WaveTable,
        tables: (&[SourceTable], &[ReceiverTable]),
        (mut grid, boundary): (ModelGrid, Boundary),
        source: &Source,
    ) -> Result<Self, Invalid> {
        if grid.axes != 3 {
            return Err(Invalid::new("domain.size", "a dipole's field needs 3 axes").help("give [x, y, depth]"));
        } else if table.task != Task::Model {
            return Err(Invalid::new("wave.task", "electromagnetic fields can only be modelled"));
        } else if boundary.0.as_flattened().iter().any(|face| face.kind == Kind::Sponge) {
            return Err(Invalid::new("boundary", "these fields have no sponge")
                .help(r#"a face absorbs unless z_min = "free" puts air above"#));
        }
        let given = table.properties()?;
        let properties =
            given.iter().map(|(key, given)| given.open(key, source.folder(), &grid)).collect::<Result<Vec<_>, _>>()?;
        grid.size = properties.iter().filter_map(Property::size).min().unwrap_or(grid.size);
        let keyed = [0, given.len() - 1].map(|n| (given[n].0, &properties[n]));
        let object = |values: [f32; 2]| {
            Some((keyed[values.iter().position(|&value| value <= 0.)?].0, "is not above 0", "air has 1e8 ohm m"))
        };
        let fingerprint = scan(&grid, keyed, object)?.fingerprint;

        let (mut sources, mut receivers, frequencies) = (Vec::new(), Vec::new(), table.frequencies()?);
        for (number, source) in tables.0.iter().enumerate() {
            let key = &format!("source[{number}]");
            let direction = grid.vector(&format!("{key}.moment"), source.moment.as_deref().unwrap_or(&[1., 0., 0.]))?;
            let points = places!(source).points(key, &grid, MOST_PLACES / frequencies.len() - sources.len())?;
            sources.extend(points.into_iter().map(|at| Dipole { at, direction }));
        }
        for (number, receiver) in tables.1.iter().enumerate() {
            receivers.extend(places!(receiver).points_inside(
                &format!("receiver[{number}]"),
                &grid,
                MOST_PLACES - receivers.len(),
            )?);
        }
        let usual = Settings::default();
        let settings = Settings {
            tolerance: table.tolerance.unwrap_or(usual.tolerance),
            most_iterations: table.most_iterations.unwrap_or(usual.most_iterations),
        };
        if let Some((key, _)) =
            [("source", sources.len()), ("receiver", receivers.len())].into_iter().find(|(_, count)| *count == 0)
        {
            return Err(Invalid::new(key, "there is none").help(format!("add a [[{key}]] with `at`")));
        } else if positive("wave.tolerance", settings.tolerance)? > 0.1 {
            return Err(Invalid::new("wave.tolerance", "must be at most 0.1"));
        }
        let places = Vec::from_iter(
            sources.iter().flat_map(|source| [source.at, source.direction]).chain(receivers.iter().copied()),
        );
        let resolved = json!({
            "domain": grid.resolved(),
            "wave": {
                "physics": table.physics, "task": table.task, "resistivity": table.resistivity, "conductivity": table.conductivity,
                "vertical_resistivity": table.vertical_resistivity, "vertical_conductivity": table.vertical_conductivity,
                "model_fingerprint": fingerprint, "frequencies": frequencies, "tolerance": settings.tolerance,
                "most_iterations": settings.most_iterations, "skip_bad_shots": table.skip_bad_shots,
            },
            "boundary": { "z_min": boundary.0[2][0].kind },
            "survey": {
                "sources": sources.len(), "receivers": receivers.len(),
                "fingerprint": format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&places))),
            },
        });
        let (is_resistivity, has_air, values) =
            (table.resistivity.is_some(), boundary.has_surface(), Default::default());
        let case = Self {
            grid,
            properties,
            values,
            is_resistivity,
            has_air,
            frequencies,
            sources,
            receivers,
            settings,
            skips_bad_shots: table.skip_bad_shots,
            resolved,
        };
        match (0..case.sources.len()).find(|&source| case.fault(source).is_none()) {
            Some(source) => case
                .plan(source * case.frequencies.len())
                .map_err(|error| Invalid::new("wave", error.to_string()))
                .map(|_| case),
            None => Err(Invalid::new(
                "source",
                format!("no shot can be modelled; shot 1: {}", case.fault(0).unwrap_or_default()),
            )),
        }
    }

    pub fn fault(&self, source: usize) -> Option<String> {
        self.grid.check_inside(self.sources[source].at).err().map(|problem| format!("its source at {problem}"))
    }

    /// A shot's source and frequency.
    pub fn shot(&self, shot: usize) -> (&Dipole, f64) {
        (&self.sources[shot / self.frequencies.len()], self.frequencies[shot % self.frequencies.len()])
    }

    /// A file's sample fills the cell that starts at it.
    fn conductivity(&self, which: usize, point: [f64; 3]) -> f64 {
        let value = match &self.properties[which] {
            Property::Formula(formula) => formula.eval(point, 0.),
            _ => {
                let place = self.grid.place(point);
                let sample = from_fn(|axis| (place[axis] as usize).min(self.grid.size[axis] - 1));
                self.values[which].get().expect("`with_earth` has read it")[flatten(sample, self.grid.size)].into()
            }
        };
        if self.is_resistivity { value.recip() } else { value }
    }

    pub fn with_earth<R>(&self, work: impl FnOnce(&Earth) -> R) -> R {
        for (property, values) in self.properties.iter().zip(&self.values) {
            // Not `get_or_init`, which would deadlock if a waiting thread took up another shot's work.
            if !matches!(property, Property::Formula(_)) && values.get().is_none() {
                let _ = values.set(property.read(&self.grid, self.grid.whole()));
            }
        }
        let conductivity = &|point| {
            let level = self.conductivity(0, point);
            [level, if self.properties.len() > 1 { self.conductivity(1, point) } else { level }]
        };
        let (origin, cell_size) = (self.grid.origin, self.grid.spacing);
        work(&Earth {
            origin,
            size: self.grid.size.map(|count| count as f64 * cell_size),
            cell_size,
            has_air: self.has_air,
            conductivity,
        })
    }

    pub fn plan(&self, shot: usize) -> Result<rheon_em::Plan, rheon_em::Error> {
        let (dipole, frequency) = self.shot(shot);
        self.with_earth(|earth| rheon_em::plan(earth, dipole, frequency, &self.receivers))
    }
}
