//! What a solver gives the runtime.

use crate::case::{Clock, Grid, Moment};
use crate::decomposition::Block;
use crate::{Place, Records, Signal};
use anyhow::Result;
use rheon_io::Element;
use rheon_kernels::grid::{Region, Samples};

/// A checked case. It allocates nothing of the grid's size.
pub trait Problem: Sync {
    /// The whole domain's cells.
    fn grid(&self) -> &Grid;

    /// The time step, the end, and when to sample.
    fn clock(&self) -> &Clock;

    /// What outputs can hold. The first is what a picture shows by default, and the last is the cell type.
    fn fields(&self) -> Vec<Field>;

    /// The sets of points that outputs can hold.
    fn point_sets(&self) -> Vec<PointSet> {
        Vec::new()
    }

    /// The CSV files that samples fill.
    fn tables(&self) -> Vec<Table>;

    /// What `rheon check` says about the physics.
    fn facts(&self) -> Vec<Fact> {
        Vec::new()
    }

    /// The solver's tables of the case, with every default filled in.
    fn resolved(&self) -> serde_json::Map<String, serde_json::Value>;

    /// The bytes of device memory that a block needs to step, and to derive `fields`.
    fn memory(&self, block: &Block, on_gpu: bool, fields: &[Field]) -> u64;

    /// What its cells cost to step, unless that is about the same everywhere.
    fn cell_costs(&self) -> Option<CellCosts<'_>> {
        None
    }

    /// Checks what only the start of a run reads, draws the geometry if there is any, and says whether it did.
    fn preview(&self, _path: &std::path::Path) -> Result<bool> {
        Ok(false)
    }

    /// What the summary says of the samples.
    fn findings(&self, _records: &Records) -> serde_json::Map<String, serde_json::Value> {
        serde_json::Map::new()
    }

    /// Sets up this rank's block able to derive `fields`. It is `filled` with the first state, or else waits for a checkpoint's. Collective.
    fn start<'a>(&'a self, place: Place<'a>, fields: &[Field], filled: bool) -> Result<Box<dyn Solver + 'a>>;
}

/// Given some rising `ys` and a `z`, the relative cost of each cell of those rows: at least 1, and the same on every rank.
pub type CellCosts<'a> = Box<dyn Fn(&[usize], usize) -> Vec<u8> + Sync + 'a>;

/// One rank's block of a running case. Every method is collective, and only `collect` and `points` wait for the device.
pub trait Solver {
    /// Takes so many more steps, which a GPU may only queue.
    fn advance(&mut self, steps: u64) -> Result<()>;

    /// How far it has got, if it chooses the lengths of its steps. Not collective.
    fn moment(&self) -> Option<Moment> {
        None
    }

    /// Measures the present state, and keeps the result on the device.
    fn sample(&mut self) -> Result<()>;

    /// The most samples that may be taken between two calls of `collect`.
    fn sample_capacity(&self) -> usize;

    /// The samples taken since the last call, the same on every rank.
    fn collect(&mut self) -> Result<Vec<Sample>>;

    /// Derives fields from the present state, on the device's main queue.
    ///
    /// # Safety
    /// Each target must be device memory for `samples.total()` elements of its field, and stay live until the
    /// queue has done the work.
    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()>;

    /// This rank's points of one of the problem's sets, in any order.
    fn points(&mut self, set: &str) -> Result<Points> {
        anyhow::bail!("there are no points called `{set}`")
    }

    /// The form of what `export` and `import` copy.
    fn state(&self) -> StateShape;

    /// Copies the state of some of the block's cells into plain arrays, on the main queue. Not collective.
    ///
    /// # Safety
    /// `arrays` must be device memory for that state, live until the queue has done the work.
    unsafe fn export(&mut self, region: Region, arrays: *mut u8) -> Result<()>;

    /// The state that only some cells have. Not collective.
    fn records(&mut self) -> Result<Vec<Record>> {
        Ok(Vec::new())
    }

    /// The inverse of `export`, for the state at `step`.
    ///
    /// # Safety
    /// As for `export`.
    unsafe fn import(&mut self, step: u64, region: Region, arrays: *mut u8) -> Result<()>;

    /// Takes the records of the block, of the cells next to it and of [`Record::EVERYWHERE`], in any order, and goes on
    /// from `step`. Not collective.
    fn resume(&mut self, step: u64, records: Vec<Record>) -> Result<()>;
}

/// The state that every cell has.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct StateShape {
    /// How many values a cell has.
    pub arrays: usize,
    /// The size of each.
    pub value_bytes: usize,
}

impl StateShape {
    /// Of all its values, in a checkpoint.
    pub fn cell_bytes(self) -> usize {
        self.arrays * self.value_bytes
    }
}

/// More state of one cell.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Record {
    /// Its number in the whole grid.
    pub cell: u64,
    /// The solver's own name for what the values are.
    pub kind: u64,
    /// Only the solver knows their meaning.
    pub values: [f64; 3],
}

impl Record {
    /// The `cell` of state that all ranks share. Each saves its copy, and gets back one or more copies.
    pub const EVERYWHERE: u64 = u64::MAX;
}

/// A quantity that outputs can hold, at each cell or point.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// As a case names it. Its arrays add a suffix for each component.
    pub name: String,
    /// As pictures print it; empty for a pure number.
    pub unit: String,
    /// Which components it has.
    pub shape: Shape,
    /// The type of each component's values.
    pub element: Element,
    /// Whether an output that names no fields holds it.
    pub by_default: bool,
    /// Whether only the cells next to walls have it, and the rest show zero.
    pub on_walls: bool,
}

/// The components of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// One, with no suffix.
    Scalar,
    /// x, y and z, whatever the grid's dimensions.
    Vector,
    /// A vector of rotation. A picture shows its part normal to the plane.
    Axial,
    /// A symmetric tensor, in the order xx, yy, zz, yz, xz, xy. A picture shows its trace.
    Tensor,
}

impl Field {
    /// The name of the field that tells fluid (0) from solid cells. Every output holds it.
    pub const CELL_TYPE: &str = "cell_type";

    /// One that every cell has, and not only those on walls.
    pub fn new(name: &str, unit: &str, shape: Shape, element: Element, by_default: bool) -> Self {
        Self { name: name.into(), unit: unit.into(), shape, element, by_default, on_walls: false }
    }

    /// 1, 3 or 6.
    pub fn components(&self) -> usize {
        self.suffixes().len()
    }

    /// Of all its components in one cell.
    pub fn bytes(&self) -> usize {
        self.components() * self.element.bytes()
    }

    /// The names of its components' arrays.
    pub fn arrays(&self) -> impl Iterator<Item = String> {
        self.suffixes().iter().map(|suffix| format!("{}{suffix}", self.name))
    }

    fn suffixes(&self) -> &'static [&'static str] {
        match self.shape {
            Shape::Scalar => &[""],
            Shape::Vector | Shape::Axial => &["_x", "_y", "_z"],
            Shape::Tensor => &["_xx", "_yy", "_zz", "_yz", "_xz", "_xy"],
        }
    }
}

/// Points that move freely through the grid, each with a value of every field.
#[derive(Clone, Debug, PartialEq)]
pub struct PointSet {
    /// As a case names it.
    pub name: &'static str,
    /// In the order of each point's values.
    pub fields: Vec<Field>,
    /// Whether its first and last states are written if no output names it.
    pub by_default: bool,
}

/// One rank's part of a set.
#[derive(Clone, Debug, Default)]
pub struct Points {
    /// No two points of a set have the same, on any rank.
    pub ids: Vec<u64>,
    /// In metres, one for each id.
    pub positions: Vec<[f64; 3]>,
    /// Point after point, every component of the set's fields.
    pub values: Vec<f64>,
}

/// Where one component of a field goes.
pub struct Target<'a> {
    /// The field's name.
    pub field: &'a str,
    /// From 0, in the order of [`Field::arrays`].
    pub component: usize,
    /// Device memory for an element at each sample.
    pub values: *mut u8,
}

impl Target<'_> {
    /// Where a component goes, or null if it is not wanted.
    pub fn find(targets: &[Self], field: &str, component: usize) -> *mut u8 {
        let target = targets.iter().find(|target| (target.field, target.component) == (field, component));
        target.map_or(std::ptr::null_mut(), |target| target.values)
    }
}

/// `NAME.csv`. Its rows start with the time, and then the step or a label.
pub struct Table {
    /// Without the extension.
    pub name: &'static str,
    /// The heading of the label, as in "body".
    pub label: Option<&'static str>,
    /// The headings after the time and the step or label.
    pub columns: Vec<String>,
    /// How many rows a sample adds.
    pub rows: usize,
    /// The columns that `NAME.png` plots, each with its unit.
    pub plotted: Vec<(String, String)>,
    /// The share of the run that the plot leaves out, where the start would dwarf the rest.
    pub plotted_after: f64,
}

/// What a solver measured of one state, over all ranks.
pub struct Sample {
    /// How many steps had been taken.
    pub step: u64,
    /// For each table, as many as it declares, and always in the same order.
    pub rows: Vec<Row>,
    /// What must settle for the run to count as steady; always in the same order.
    pub signals: Vec<Signal>,
    /// Whether the run can go on.
    pub verdict: Verdict,
}

/// A line of a [`Table`].
pub struct Row {
    /// That table's name.
    pub table: &'static str,
    /// Only in a table that has labels; otherwise the step takes its place.
    pub label: Option<String>,
    /// One for each column, in SI units.
    pub values: Vec<f64>,
}

/// What a sample says of a run's health.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Nothing calls for stopping.
    Healthy,
    /// Where and why the run went wrong, and what to set.
    Diverged(String),
}

/// One line of a plan.
pub struct Fact {
    /// Its name in JSON.
    pub key: &'static str,
    /// What programs see of it.
    pub value: serde_json::Value,
    /// What people see of it: headings and their texts.
    pub lines: Vec<(&'static str, String)>,
}

impl Fact {
    /// One that only JSON shows, until it is given a line.
    pub fn new(key: &'static str, value: impl Into<serde_json::Value>) -> Self {
        Self { key, value: value.into(), lines: Vec::new() }
    }

    /// Adds a line for people.
    pub fn shown(mut self, heading: &'static str, text: impl Into<String>) -> Self {
        self.lines.push((heading, text.into()));
        self
    }
}
