//! `[[output]]`: which fields are written, where in the grid, and when.

use super::{AXES, Clock, Grid, PointOutput, Schedule, check_count, check_names, positive};
use crate::{Field, PointSet, Problem};
use rheon_case::{Invalid, closest};
use rheon_io::{Array, Compression, Format, Piece, Settings};
use rheon_kernels::grid::{Region, Samples};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::array::from_fn;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const MOST_OUTPUTS: usize = 256;

/// Fields on the grid, or a set of points, to write. The first and last states are always written.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputTable {
    /// The stem of its files.
    name: String,
    /// A set to write in place of fields on the grid: `tracers` or `markers`.
    points: Option<String>,
    /// By default the solver's main ones; for a flow, `velocity`, `pressure`, and any scalars and statistics.
    fields: Option<Vec<String>>,
    /// Seconds between frames.
    every: Option<f64>,
    /// Steps between frames, in place of `every`.
    every_steps: Option<u64>,
    /// Writes only the layer of cells there.
    plane: Option<Plane>,
    /// Writes only the cells whose centres it holds.
    #[serde(rename = "box")]
    within: Option<Corners>,
    /// Writes every nth cell. Default 1.
    stride: Option<usize>,
    /// Default `bp5`; `vtk` for points, and in a build without ADIOS2.
    format: Option<Format>,
    /// Compresses without loss; not for streams. Default `false`.
    #[serde(default)]
    compress: bool,
    /// Compresses with ZFP, within this absolute error; not for VTK.
    tolerance: Option<f64>,
    /// ADIOS2's own `.xml` or `.yaml`, with an IO of the output's name.
    adios2_config: Option<PathBuf>,
    /// Has a stream wait for a reader, and drop no frame. Default `false`.
    #[serde(default)]
    deliver_all: bool,
}

/// A plane across one axis. Give exactly one key.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Plane {
    /// In metres.
    x: Option<f64>,
    /// In metres.
    y: Option<f64>,
    /// In metres.
    z: Option<f64>,
}

/// A part of the domain.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Corners {
    /// The lower corner, in metres.
    min: Vec<f64>,
    /// The upper corner, in metres.
    max: Vec<f64>,
}

/// A checked output of fields on the grid.
#[derive(Clone, Debug)]
pub struct Output {
    /// The stem of its files.
    pub name: String,
    /// The last is the cell type.
    pub fields: Vec<Field>,
    /// When it is written, besides the first and last step.
    pub schedule: Schedule,
    /// The cells that it holds.
    pub cut: Cut,
    /// None for the build's default.
    pub format: Option<Format>,
    /// Compression, and ADIOS2's options.
    pub settings: Settings,
}

/// Samples of the whole grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut(pub Samples);

impl Cut {
    /// Every cell.
    pub fn whole(grid: &Grid) -> Self {
        Self(Samples { first: [0; 3], count: grid.cells, stride: 1 })
    }

    /// The samples that lie in a block, by their numbers.
    pub fn piece(&self, block: &Region) -> Piece {
        let Samples { first, count, stride } = self.0;
        let before = |axis: usize, cell: usize| cell.saturating_sub(first[axis]).div_ceil(stride).min(count[axis]);
        let start: [usize; 3] = from_fn(|axis| before(axis, block.start[axis]));
        Piece { start, size: from_fn(|axis| before(axis, block.end(axis)) - start[axis]) }
    }

    /// The same samples, by the block's own cells.
    pub fn within(&self, block: &Region) -> Samples {
        let (Samples { first, stride, .. }, piece) = (self.0, self.piece(block));
        let first = from_fn(|axis| (first[axis] + piece.start[axis] * stride).saturating_sub(block.start[axis]));
        Samples { first, count: piece.size, stride }
    }
}

impl Output {
    /// The name of the picture of a case that has no output.
    pub const LAST_STATE: &str = "last-state";
    /// The name of the fields that a diverged run leaves if no output holds them all.
    pub const DIVERGED: &str = "diverged";

    /// The outputs of fields, and those of points.
    pub fn check_all(
        tables: &[OutputTable],
        problem: &dyn Problem,
        folder: &Path,
    ) -> Result<(Vec<Self>, Vec<PointOutput>), Invalid> {
        check_count("output", tables.len(), MOST_OUTPUTS)?;
        check_names("output", tables.iter().map(|table| table.name.as_str()))?;
        let mut unnamed = problem.point_sets();
        unnamed.retain(|set| set.by_default && tables.iter().all(|table| table.points.as_deref() != Some(set.name)));

        let (mut of_fields, mut of_points) = (Vec::new(), Vec::new());
        for (number, table) in tables.iter().enumerate() {
            let key = format!("output[{number}]");
            match &table.points {
                Some(set) => of_points.push(table.check_points(&key, set, problem)?),
                None => of_fields.push(table.check(&key, problem, folder)?),
            }
            Self::check_name_is_free(&key, &table.name, problem, unnamed.iter().map(|set| set.name))?;
        }
        of_points.extend(unnamed.into_iter().map(|set| PointOutput::of_everything(set.name, set)));
        Ok((of_fields, of_points))
    }

    /// Refuses the name of other files in the folder, which are those of every run and those `taken`.
    pub(crate) fn check_name_is_free<'a>(
        key: &str,
        name: &str,
        problem: &dyn Problem,
        taken: impl Iterator<Item = &'a str>,
    ) -> Result<(), Invalid> {
        let own = problem.tables().into_iter().map(|table| table.name).chain([Self::DIVERGED]);
        match own.map(|name| -> &'a str { name }).chain(taken).any(|taken| taken.to_lowercase() == name.to_lowercase())
        {
            true => Err(Invalid::new(format!("{key}.name"), "Rheon writes files of this name itself")
                .help("choose another name")),
            false => Ok(()),
        }
    }

    /// The default fields on the whole grid, at the first and last step.
    pub fn of_everything(name: &str, problem: &dyn Problem) -> Self {
        let fields = problem.fields().into_iter().filter(|field| field.by_default).collect();
        let cut = Cut::whole(problem.grid());
        Self { name: name.into(), fields, schedule: Schedule::NEVER, cut, format: None, settings: Settings::default() }
    }

    /// Of all its fields, uncompressed.
    pub fn bytes_per_sample(&self) -> usize {
        self.fields.iter().map(Field::bytes).sum()
    }

    /// What each of its frames holds.
    pub fn contents(&self) -> Value {
        let (fields, Samples { first, count, stride }) = (self.fields.iter().map(|field| &field.name), self.cut.0);
        json!({ "fields": fields.collect::<Vec<_>>(), "first_cell": first, "samples": count, "stride": stride })
    }

    /// Its entry in the resolved case.
    pub fn resolved(&self, clock: &Clock) -> Value {
        resolved(self.contents(), &self.name, self.schedule, self.format, clock)
    }
}

pub(super) fn resolved(
    mut table: Value,
    name: &str,
    schedule: Schedule,
    format: Option<Format>,
    clock: &Clock,
) -> Value {
    table["name"] = name.into();
    table["every"] = json!((schedule != Schedule::NEVER).then(|| clock.seconds(schedule)));
    table["format"] = json!(format);
    table
}

impl OutputTable {
    fn check(&self, key: &str, problem: &dyn Problem, folder: &Path) -> Result<Output, Invalid> {
        let format = self.format.unwrap_or_default();
        format.check_built_in().map_err(|error| Invalid::new(format!("{key}.format"), error.to_string()))?;
        if self.deliver_all && format != Format::Sst {
            return Err(Invalid::new(
                format!("{key}.deliver_all"),
                r#"is for format = "sst"; a file gets every frame anyway"#,
            ));
        }
        let lossy = self.tolerance.map(|tolerance| Compression::Lossy { tolerance });
        let settings = Settings {
            compression: lossy.or(self.compress.then_some(Compression::Lossless)),
            adios2_config: self.adios2_config.as_ref().map(|path| folder.join(path)),
            every_step: self.deliver_all,
        };
        rheon_io::check_output(&self.name, format, &settings).map_err(|error| Invalid::new(key, error.to_string()))?;

        let mut output = Output::of_everything(&self.name, problem);
        if let Some(names) = &self.fields {
            output.fields = choose_fields(&format!("{key}.fields"), names, &problem.fields())?;
        }
        check_arrays(key, &output.fields)?;
        output.schedule = problem.clock().schedule(key, self.every, self.every_steps)?;
        Ok(Output { cut: self.cut(key, problem.grid())?, format: self.format, settings, ..output })
    }

    fn check_points(&self, key: &str, set: &str, problem: &dyn Problem) -> Result<PointOutput, Invalid> {
        let found = PointSet::find(key, set, problem)?;
        let for_grids = [
            ("plane", self.plane.is_some()),
            ("box", self.within.is_some()),
            ("stride", self.stride.is_some()),
            ("tolerance", self.tolerance.is_some()),
            ("adios2_config", self.adios2_config.is_some()),
            ("deliver_all", self.deliver_all),
        ];
        if let Some((name, _)) = for_grids.iter().find(|(_, given)| *given) {
            return Err(Invalid::new(format!("{key}.{name}"), "is for fields on the grid, not for points")
                .help("remove it; an output of points holds the whole set"));
        }
        let mut output = PointOutput::of_everything(&self.name, found);
        if let Some(names) = &self.fields {
            output.fields =
                find_fields(&format!("{key}.fields"), names.iter().map(String::as_str), &output.set.fields)?;
        }
        check_arrays(key, &output.fields)?;
        let schedule = problem.clock().schedule(key, self.every, self.every_steps)?;
        PointOutput { schedule, compress: self.compress, ..output }.written_as(key, self.format)
    }

    fn cut(&self, key: &str, grid: &Grid) -> Result<Cut, Invalid> {
        let mut region = Region::whole(grid.cells);
        if let Some(Corners { min, max }) = &self.within {
            let key = format!("{key}.box");
            let (min, max) = (grid.vector(&format!("{key}.min"), min)?, grid.vector(&format!("{key}.max"), max)?);
            for axis in 0..grid.dimensions {
                // A centre on the box's face is inside it, whatever the rounding.
                let first = (grid.place(axis, min[axis]) - 1e-6).ceil() as usize;
                let end = (grid.place(axis, max[axis]) + 1. + 1e-6) as usize;
                region = region.with_range(axis, first..end.min(grid.cells[axis]));
                if region.size[axis] == 0 {
                    return Err(Invalid::new(key, format!("holds no cell's centre along {}", AXES[axis]))
                        .help("`min` must be below `max`, in metres, and the box must reach into the domain"));
                }
            }
        }
        if let Some(Plane { x, y, z }) = self.plane {
            let key = format!("{key}.plane");
            let given: Vec<_> = [x, y, z].into_iter().enumerate().filter_map(|(axis, at)| Some((axis, at?))).collect();
            let [(axis, at)] = given[..] else {
                return Err(Invalid::new(key, "needs exactly one of x, y and z").help("as in plane = { z = 0.2 }"));
            };
            grid.check_inside(&key, axis, at)?;
            let cell = ((grid.place(axis, at) + 0.5 + 1e-9) as usize).min(grid.cells[axis] - 1);
            if !region.range(axis).contains(&cell) {
                return Err(Invalid::new(key, "does not pass through the output's box"));
            }
            region = region.with_range(axis, cell..cell + 1);
        }
        let stride = self.stride.unwrap_or(1).min(grid.total());
        positive(format!("{key}.stride"), stride as f64)?;
        Ok(Cut(Samples { first: region.start, count: region.size.map(|size| size.div_ceil(stride)), stride }))
    }
}

impl PointSet {
    /// The set that the key `points` of a table names.
    pub fn find(key: &str, name: &str, problem: &dyn Problem) -> Result<Self, Invalid> {
        let sets = problem.point_sets();
        sets.iter().find(|known| known.name == name).cloned().ok_or_else(|| {
            let help = match sets.is_empty() {
                true => "it has no points at all; leave `points` out for fields on the grid".into(),
                false => format!("it has {}", sets.iter().map(|set| set.name).collect::<Vec<_>>().join(", ")),
            };
            Invalid::new(format!("{key}.points"), format!("this case has no points called `{name}`")).help(help)
        })
    }
}

/// The field of a name, which the key gives.
pub fn find_field<'a>(key: &str, name: &str, known: &'a [Field]) -> Result<&'a Field, Invalid> {
    known.iter().find(|field| field.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let near = closest(name, known.iter().map(|field| field.name.as_str()));
        let help = near.map_or_else(|| list(known), |near| format!("did you mean `{near}`?"));
        Invalid::new(key, format!("there is no field `{name}`")).help(help)
    })
}

fn choose_fields(key: &str, names: &[String], known: &[Field]) -> Result<Vec<Field>, Invalid> {
    if names.is_empty() {
        return Err(Invalid::new(key, "names no field").help(list(known)));
    }
    let mut chosen = find_fields(key, names.iter().map(String::as_str).chain([Field::CELL_TYPE]), known)?;
    chosen.sort_by_key(|field| field.name == Field::CELL_TYPE);
    Ok(chosen)
}

/// The fields of these names, each once.
pub fn find_fields<'a>(
    key: &str,
    names: impl Iterator<Item = &'a str>,
    known: &[Field],
) -> Result<Vec<Field>, Invalid> {
    let mut chosen = Vec::new();
    for (number, name) in names.enumerate() {
        let field = find_field(&format!("{key}[{number}]"), name, known)?;
        if !chosen.contains(field) {
            chosen.push(field.clone());
        }
    }
    Ok(chosen)
}

fn list(fields: &[Field]) -> String {
    match fields {
        [] => "there are no fields".into(),
        _ => format!("the fields are {}", fields.iter().map(|field| &*field.name).collect::<Vec<_>>().join(", ")),
    }
}

/// A case names some fields itself, and may give one the name of another's component.
pub fn check_arrays(key: &str, fields: &[Field]) -> Result<(), Invalid> {
    check_arrays_beside(key, fields, &Array::RESERVED)
}

pub(super) fn check_arrays_beside(key: &str, fields: &[Field], reserved: &[&str]) -> Result<(), Invalid> {
    let mut taken: HashSet<_> = reserved.iter().copied().map(String::from).collect();
    match fields.iter().flat_map(Field::arrays).find(|name| !taken.insert(name.clone())) {
        Some(name) => Err(Invalid::new(key, format!("would hold two arrays called `{name}`"))
            .help("give the field of this name another")),
        None => Ok(()),
    }
}
