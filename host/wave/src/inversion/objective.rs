//! One band's misfit, as L-BFGS-B sees it.

use super::{Evaluation, possible};
use crate::case::Inversion;
use crate::farm::{Shelf, checksum};
use crate::shot::Misfit;
use anyhow::{Result, anyhow};
use basin::{
    BoxBounds, ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints, CostFunction, Executor,
    FirstOrderState, Gradient, Lbfgsb, MoreThuente, State, StepOutcome,
};

/// The most that a band's first step changes a speed by.
const FIRST_STEP: f64 = 0.02;
/// Of the mean illumination. Samples that have less are not made up for any further.
const DIMMEST: f64 = 0.05;
/// Each costs as much as an iteration.
const MOST_TRIALS: u32 = 6;

/// Why the optimiser cannot go on.
enum Halt {
    Wanted(Vec<f32>),
    Failed(anyhow::Error),
}

impl From<ConstraintSolveError<Halt>> for Halt {
    fn from(error: ConstraintSolveError<Self>) -> Self {
        match error {
            ConstraintSolveError::Evaluation(halt) => halt,
            _ => Self::Failed(anyhow!("the optimiser refused its bounds; this is a bug in Rheon")),
        }
    }
}

/// What is known of a band.
type Known<'a> = (&'a [Evaluation], f64, &'a Shelf);

/// Its variables are the free speeds' changes, each in units that make up for that sample's illumination.
struct Objective<'a> {
    start: &'a [f32],
    samples: usize,
    /// Each variable's place in the speeds, and its unit.
    variables: Vec<(usize, f64)>,
    bounds: [Vec<f64>; 2],
    /// What the misfit is multiplied by.
    factor: f64,
    known: Known<'a>,
}

pub struct Descent {
    pub speeds: Vec<f32>,
    /// At the start, and after each iteration.
    pub misfits: Vec<Misfit>,
    pub wanted: Option<Vec<f32>>,
}

fn find<'a>((evaluations, band, _): Known<'a>, speeds: &[f32]) -> Result<&'a Evaluation, Halt> {
    let key = (checksum(speeds), band);
    evaluations.iter().find(|known| (known.speeds, known.band) == key).ok_or_else(|| Halt::Wanted(speeds.into()))
}

/// The illumination, and then the gradient.
fn sensitivity(known: Known, speeds: &[f32]) -> Result<Vec<f64>, Halt> {
    known.2.load(&find(known, speeds)?.values).map_err(Halt::Failed)?.ok_or_else(|| Halt::Wanted(speeds.into()))
}

/// Iterates from `start` until the band is done, or a gradient is not known.
pub fn descend(inversion: &Inversion, start: &[f32], freedom: &[f32], known: Known) -> Result<Descent> {
    let mut descent = Descent { speeds: start.into(), misfits: Vec::new(), wanted: None };
    let mut iterate = || {
        let objective = &Objective::new(inversion, start, freedom, known)?;
        descent.misfits.push(find(known, start)?.misfit);
        if !objective.factor.is_finite() {
            return Ok(());
        }
        let solver = Lbfgsb::with_line_search(MoreThuente::new().maxfev(MOST_TRIALS))
            .with_absolute_projected_gradient_tolerance(0.);
        let first = FirstOrderState::new(vec![0.; objective.variables.len()]);
        let mut stepper =
            Executor::new(objective, solver, first).max_iter(inversion.iterations as u64).into_stepper()?;
        loop {
            let outcome = stepper.step()?;
            let speeds = objective.speeds(stepper.state().param());
            if speeds != descent.speeds {
                descent.misfits.push(find(known, &speeds)?.misfit);
                descent.speeds = speeds;
            }
            if let StepOutcome::Stopped(_) = outcome {
                return Ok(());
            }
        }
    };
    match iterate() {
        Ok(()) => Ok(descent),
        Err(Halt::Wanted(speeds)) => Ok(Descent { wanted: Some(speeds), ..descent }),
        Err(Halt::Failed(error)) => Err(error),
    }
}

impl<'a> Objective<'a> {
    fn new(inversion: &Inversion, start: &'a [f32], freedom: &[f32], known: Known<'a>) -> Result<Self, Halt> {
        let (samples, bounds) = (freedom.len(), Vec::from_iter(inversion.bounds()));
        let free = Vec::from_iter((0..start.len()).filter(|&index| freedom[index % samples] > 0. && start[index] > 0.));
        if free.is_empty() {
            return Err(Halt::Failed(anyhow!(rheon_runtime::BadInput(
                "wave.mask leaves no sample free to change".into()
            ))));
        }
        let values = sensitivity(known, start)?;
        let (illumination, gradient) = values.split_at(samples);
        let mean = (free.iter().map(|index| illumination[index % samples]).sum::<f64>() / free.len() as f64)
            .max(f64::MIN_POSITIVE);
        let unit = |index: usize| {
            f64::from(start[index] * freedom[index % samples]) / (illumination[index % samples] / mean + DIMMEST).sqrt()
        };
        let variables = Vec::from_iter(free.into_iter().map(|index| (index, unit(index))));
        let steepest = variables
            .iter()
            .map(|&(index, unit)| (unit * unit * gradient[index]).abs() / f64::from(start[index]))
            .fold(0., f64::max);
        let room = |(index, unit): &(usize, f64), side: usize| {
            (bounds[index / samples][side] - f64::from(start[*index])) / unit
        };
        let bounds = [
            variables.iter().map(|variable| room(variable, 0).min(0.)).collect(),
            variables.iter().map(|variable| room(variable, 1).max(0.)).collect(),
        ];
        Ok(Self { start, samples, variables, bounds, factor: FIRST_STEP / steepest, known })
    }

    fn speeds(&self, changes: &[f64]) -> Vec<f32> {
        let mut speeds = self.start.to_vec();
        for (&(index, unit), change) in self.variables.iter().zip(changes) {
            speeds[index] = (f64::from(speeds[index]) + unit * change) as f32;
        }
        possible(speeds, self.samples)
    }
}

impl CostFunction for &Objective<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Halt;

    fn cost(&self, changes: &Vec<f64>) -> Result<f64, Halt> {
        Ok(self.factor * find(self.known, &self.speeds(changes))?.misfit.in_band)
    }
}

impl Gradient for &Objective<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, changes: &Vec<f64>) -> Result<Vec<f64>, Halt> {
        let values = sensitivity(self.known, &self.speeds(changes))?;
        Ok(self.variables.iter().map(|(index, unit)| self.factor * unit * values[self.samples + index]).collect())
    }
}

impl Constraints for &Objective<'_> {
    type Set = ConstraintSet<BoxBounds<Vec<f64>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_bounds(BoxBounds::new(Some(&self.bounds[0]), Some(&self.bounds[1])))
    }
}
