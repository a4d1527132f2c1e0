//! Getting a run ready: its folder, its solver, and its files.

use super::{Leg, Options, Run, resume};
use crate::agreement::Agreement;
use crate::case::{Output, PointOutput};
use crate::checkpoint::{self, Progress, Series};
use crate::results::{Folder, Lock, Snapshots, Tables};
use crate::summary::{self, Status, Summary};
use crate::{BadInput, Place, Plan};
use anyhow::Result;
use std::collections::BTreeSet;
use std::time::Instant;

impl<'a> Run<'a> {
    pub(super) fn start(
        plan: &'a Plan,
        options: &'a Options,
        place: Place<'a>,
        leg: Option<&'a Leg<'a>>,
    ) -> Result<Self> {
        let (problem, world, path) = (&*plan.problem, place.world, &options.folder);
        let lock = leg.is_none().then(|| Lock::take(path, world)).transpose()?;
        let start = |filled| leg.map_or_else(|| problem.start(place, &plan.fields(), filled), |leg| Ok((leg.solver)()));
        let mut folder = world.on_root(|| Folder::open(path))?;
        let restored = if options.fresh { None } else { resume::restore(plan, path, place, || start(false))? };
        let resumed = restored.is_some();
        let (solver, mut progress) = match restored {
            Some(restored) => restored,
            None => {
                world.on_root(|| {
                    folder
                        .as_ref()
                        .filter(|_| !options.fresh && leg.is_none())
                        .map_or(Ok(()), |folder| check_may_restart(plan, folder))
                })?;
                (start(true)?, Progress::default())
            }
        };
        let entries = entries_after(plan, &progress);
        // Earlier results are removed only now that the new run is sure to start.
        let tables = world.on_root(|| {
            folder.as_mut().expect("the root has it").claim(entries, &plan.resolved(), !resumed && leg.is_none())?;
            Tables::open(path, plan, &progress.tables)
        })?;

        let case = plan.resolved();
        if progress.case["time"]["steady"] != case["time"]["steady"] {
            (progress.steady, progress.window) = (false, crate::steadiness::Window::starting_at(progress.step));
        }
        let mut run = Self {
            summary: Summary::new(plan, place, &progress),
            earlier_seconds: progress.seconds.total,
            saved: (Instant::now(), resumed.then_some(progress.step)),
            progress: Progress { case, ..progress },
            saving_takes: None,
            snapshots: Snapshots::new(place, path, leg.map(|leg| leg.pieces))?,
            analysts: plan.point_outputs.iter().map(|output| Some(output.analysis.as_ref()?.start(place))).collect(),
            files: folder.zip(tables),
            clock: problem.clock(),
            plan,
            options,
            place,
            solver,
            leg,
            _lock: lock,
        };
        run.arrive_at(run.summary.steps);
        plan.outputs.iter().try_for_each(|output| run.open(output).map(drop))?;
        plan.point_outputs.iter().try_for_each(|output| run.open_points(output))?;
        place.device.finish()?;
        run.summary.seconds.setup += options.deadline.started.elapsed().as_secs_f64();
        run.save_summary()?;
        Ok(run)
    }

    /// Starts an output's dataset or goes on with it, and returns its number.
    pub(super) fn open(&mut self, output: &Output) -> Result<usize> {
        let new =
            || Series { format: output.format.unwrap_or_default(), frames: 0, step: None, contents: output.contents() };
        let series = self.progress.outputs.entry(output.name.clone()).or_insert_with(new);
        if series.format.check_built_in().is_err() {
            if self.place.world.is_root() {
                tracing::warn!("this build has no ADIOS2, so the output `{}` goes on as VTK files", output.name);
            }
            *series = new();
        }
        let (paths, case) = (series.format.paths(&output.name).into_iter().collect(), &self.progress.case);
        self.place.world.on_root(|| self.files.as_mut().expect("the root has them").0.claim(paths, case, false))?;
        let attributes = vec![("case".into(), self.progress.case.to_string())];
        self.snapshots.open(output, series, self.plan.problem.grid(), attributes)
    }

    fn open_points(&mut self, output: &PointOutput) -> Result<()> {
        let new = || Series { format: output.format, frames: 0, step: None, contents: output.contents() };
        let series = self.progress.outputs.entry(output.name.clone()).or_insert_with(new);
        if !output.has_positions() {
            return Ok(());
        }
        self.snapshots.open_points(output, series, vec![("case".into(), self.progress.case.to_string())])
    }
}

/// A run with no checkpoint starts again, which repeats its results. One that has finished keeps them.
fn check_may_restart(plan: &Plan, folder: &Folder) -> Result<()> {
    let Some(stored) = folder.case() else { return Ok(()) };
    let case = plan.resolved();
    resume::check_same_case(folder.path(), stored, &case)?;
    if *stored != case || Summary::status_in(folder.path()) == Some(Status::Finished) {
        let message = format!("{} holds earlier results, and no checkpoint to go on from", folder.path().display());
        return Err(BadInput(format!("{message}\nhelp: add --fresh to replace them, or choose another --out")).into());
    }
    Ok(())
}

/// The outputs that get a picture.
pub fn pictured(plan: &Plan) -> Vec<Output> {
    match plan.outputs.is_empty() {
        true => vec![Output::of_everything(Output::LAST_STATE, &*plan.problem)],
        false => plan.outputs.clone(),
    }
}

/// The entries of the folder that a new run is sure to write.
pub fn entries(plan: &Plan) -> BTreeSet<String> {
    entries_after(plan, &Progress::default())
}

fn entries_after(plan: &Plan, progress: &Progress) -> BTreeSet<String> {
    let begun = |output: &Output| progress.outputs.get(&output.name).map(|series| series.format);
    let datasets =
        plan.outputs.iter().flat_map(|output| begun(output).or(output.format).unwrap_or_default().paths(&output.name));
    let points = plan
        .point_outputs
        .iter()
        .filter(|output| output.has_positions())
        .flat_map(|output| output.format.paths(&output.name));
    let pictures = pictured(plan).into_iter().map(|output| format!("{}.png", output.name));
    let tables =
        plan.problem.tables().into_iter().filter(|table| table.rows > 0).flat_map(|table| Tables::paths(&table));
    let catalogues = plan.point_outputs.iter().filter(|output| output.catalogue().is_some());
    datasets
        .chain(points)
        .chain(pictures)
        .chain(tables)
        .chain(catalogues.map(|output| Tables::path(&output.name)))
        .chain([summary::FILE, checkpoint::FOLDER].map(String::from))
        .collect()
}
