//! The time loop.

use crate::case::{Clock, Output, Schedule, rounded};
use crate::results::{Folder, Snapshots, Tables, draw_state};
use crate::steadiness::Window;
use crate::summary::{self, Seconds, Status, Summary, timed};
use crate::{Machine, Place, Plan, Sample, Solver, Verdict};
use anyhow::Result;
use rheon_comm::World;
use std::path::PathBuf;
use std::time::Instant;
use tracing::debug_span;

/// However rarely a case samples, its health is checked this often.
const STEPS_BETWEEN_CHECKS: f64 = 256.;
/// The host looks at samples and reports progress about this often. Between looks it does not wait for a GPU.
const SECONDS_BETWEEN_LOOKS: f64 = 1.;
/// Few enough steps for a prompt first look, and enough for a time tile.
const SHORTEST_STRETCH: u64 = 16;

pub struct Options {
    pub folder: PathBuf,
    /// Whether to remove earlier results.
    pub fresh: bool,
}

/// Runs a plan to its end, calling `progress` now and then. Collective. A run that diverges is not an error
/// here: its summary says so.
pub fn run(plan: &Plan, options: &Options, machine: &Machine, progress: &mut dyn FnMut(&Summary)) -> Result<Summary> {
    let started = Instant::now();
    let decomposition = machine.split(plan)?;
    let place = machine.place(&decomposition);
    let mut run = debug_span!("setup").in_scope(|| Run::start(plan, options, place, started))?;
    if let Err(error) = run.go(progress) {
        (run.summary.status, run.summary.reason) = (Status::Failed, Some(format!("{error:#}")));
        // The first error is the one to report; a full disk, for one, fails here again.
        let _ = run.save_summary();
        return Err(error);
    }
    Ok(run.summary)
}

struct Run<'a> {
    plan: &'a Plan,
    options: &'a Options,
    place: Place<'a>,
    clock: &'a Clock,
    solver: Box<dyn Solver + 'a>,
    snapshots: Snapshots<'a>,
    /// On the root rank.
    files: Option<(Folder, Tables)>,
    summary: Summary,
    window: Window,
    started: Instant,
}

impl<'a> Run<'a> {
    fn start(plan: &'a Plan, options: &'a Options, place: Place<'a>, started: Instant) -> Result<Self> {
        let (problem, world) = (&*plan.problem, place.world);
        let (grid, clock) = (problem.grid(), problem.clock());
        let claim = |dry_run| Folder::claim(&options.folder, entries(plan), options.fresh, dry_run);
        // Earlier results are removed only once the new run is sure to start.
        on_root(world, || claim(true))?;
        let solver = problem.start(place, &plan.fields())?;
        let files = on_root(world, || Ok((claim(false)?, Tables::create(&options.folder, problem.tables())?)))?;

        let summary = Summary {
            format_version: 1,
            status: Status::Running,
            reason: None,
            steady: clock.steady.map(|_| false),
            findings: Default::default(),
            steps: 0,
            time: 0.,
            dt: clock.dt,
            cells: grid.total(),
            grid: grid.cells[..grid.dimensions].into(),
            ranks: world.size(),
            threads: place.device.host().threads(),
            device: place.device.kind(),
            device_name: place.device.name(),
            mlups: 0.,
            seconds: Seconds::default(),
            versions: summary::versions(),
            case: plan.resolved(),
        };
        let snapshots = Snapshots::new(place, &options.folder)?;
        let mut run =
            Self { plan, options, place, clock, solver, snapshots, files, summary, window: Window::default(), started };
        for output in &plan.outputs {
            run.open(output)?;
        }
        place.device.finish()?;
        run.summary.seconds.setup = started.elapsed().as_secs_f64();
        run.save_summary()?;
        Ok(run)
    }

    fn go(&mut self, progress: &mut dyn FnMut(&Summary)) -> Result<()> {
        self.solver.sample()?;
        let mut samples = self.solver.collect()?;
        let mut stretch = SHORTEST_STRETCH;
        loop {
            self.record(samples)?;
            self.write_outputs()?;
            progress(&self.summary);
            if self.summary.status != Status::Running {
                return self.finish();
            }

            let mut seconds = self.summary.seconds.stepping;
            samples = timed(debug_span!("stepping"), &mut seconds, || self.step(stretch))?;
            self.summary.seconds.stepping = seconds;
            let steps_per_second = self.summary.steps as f64 / seconds;
            self.summary.mlups = steps_per_second * self.summary.cells as f64 / 1e6;
            let fitting = (steps_per_second * SECONDS_BETWEEN_LOOKS) as u64;
            stretch = self.place.world.broadcast(fitting.max(1).next_multiple_of(SHORTEST_STRETCH));
        }
    }

    /// Steps and samples up to the next output, or for `stretch` steps, and then waits for the samples.
    fn step(&mut self, stretch: u64) -> Result<Vec<Sample>> {
        let (clock, mut step) = (self.clock, self.summary.steps);
        let outputs = self.plan.outputs.iter().map(|output| output.schedule.after(step));
        let decision = clock.steady.map_or(clock.steps, |steady| self.window.end(steady).min(clock.steps));
        let stop = outputs.fold(decision.min(step + stretch), u64::min);
        let rare = clock.samples.period() > STEPS_BETWEEN_CHECKS;
        let checks = if rare { Schedule::every(STEPS_BETWEEN_CHECKS) } else { Schedule::NEVER };
        // Looking costs a CPU nothing, so there a run stops at the very sample that shows it has diverged.
        let most_samples = if self.place.device.is_gpu() { self.solver.sample_capacity() } else { 1 };

        for _ in 0..most_samples {
            let sample = clock.samples.after(step).min(checks.after(step)).min(decision);
            self.solver.advance(sample.min(stop) - step)?;
            step = sample.min(stop);
            if step == sample {
                self.solver.sample()?;
            }
            if step == stop {
                break;
            }
        }
        (self.summary.steps, self.summary.time) = (step, clock.time(step));
        self.solver.collect()
    }

    fn record(&mut self, samples: Vec<Sample>) -> Result<()> {
        let clock = self.clock;
        if self.summary.steps == clock.steps {
            self.summary.status = Status::Finished;
        }
        for Sample { step, rows, signals, verdict } in samples {
            let steady = clock.steady.is_some_and(|steady| self.window.closes_steady(steady, step, &signals));
            if steady {
                (self.summary.status, self.summary.steady) = (Status::Finished, Some(true));
            }
            let due = clock.samples.is_due(step) || step == clock.steps || steady || verdict != Verdict::Healthy;
            if let Some((_, tables)) = self.files.as_mut().filter(|_| due) {
                tables.append(step, clock.time(step), &rows)?;
            }
            if let Verdict::Diverged(why) = verdict {
                let reason = format!("the run diverged at step {step} (t = {} s): {why}", rounded(clock.time(step), 4));
                (self.summary.status, self.summary.reason) = (Status::Diverged, Some(reason));
                break;
            }
        }
        self.files.as_mut().map_or(Ok(()), |(_, tables)| tables.flush())
    }

    fn open(&mut self, output: &Output) -> Result<usize> {
        let attributes = vec![("case".into(), self.summary.case.to_string())];
        self.snapshots.open(output, self.plan.problem.grid(), attributes)
    }

    fn write_outputs(&mut self) -> Result<()> {
        self.snapshots.poll()?;
        for (dataset, output) in self.plan.outputs.iter().enumerate() {
            if output.schedule.is_due(self.summary.steps) || self.summary.status != Status::Running {
                self.snapshot(dataset)?;
            }
        }
        let everything = Output::of_everything(Output::DIVERGED, &*self.plan.problem);
        let whole = self.plan.outputs.iter().any(|output| output.cut == everything.cut);
        if self.summary.status == Status::Diverged && !whole {
            let dataset = self.open(&everything)?;
            self.snapshot(dataset)?;
        }
        Ok(())
    }

    fn snapshot(&mut self, dataset: usize) -> Result<()> {
        let Summary { steps, time, ref mut seconds, .. } = self.summary;
        timed(debug_span!("wait for writer"), &mut seconds.waiting_for_writer, || self.snapshots.make_room(dataset))?;
        timed(debug_span!("snapshot"), &mut seconds.snapshot, || {
            self.snapshots.take(dataset, &mut *self.solver, steps, time)
        })
    }

    fn finish(&mut self) -> Result<()> {
        let Summary { time, steady, ref mut seconds, .. } = self.summary;
        let (grid, folder) = (self.plan.problem.grid(), &self.options.folder);
        timed(debug_span!("wait for writer"), &mut seconds.waiting_for_writer, || self.snapshots.finish())?;
        let average_from = if steady == Some(true) { time } else { self.clock.average_from.unwrap_or(0.5 * time) };
        let records = timed(debug_span!("pictures"), &mut seconds.pictures, || {
            for output in pictured(self.plan) {
                draw_state(&output, &mut *self.solver, self.place, grid, time, folder)?;
            }
            self.files.as_mut().map(|(_, tables)| tables.review(average_from)).transpose()
        })?;
        self.summary.findings = records.map(|records| self.plan.problem.findings(&records)).unwrap_or_default();
        self.save_summary()
    }

    fn save_summary(&mut self) -> Result<()> {
        self.summary.seconds.total = self.started.elapsed().as_secs_f64();
        self.files.as_ref().map_or(Ok(()), |(folder, _)| folder.write_json(summary::FILE, &self.summary))
    }
}

fn pictured(plan: &Plan) -> Vec<Output> {
    match plan.outputs.is_empty() {
        true => vec![Output::of_everything(Output::LAST_STATE, &*plan.problem)],
        false => plan.outputs.clone(),
    }
}

/// Every entry of the folder that the run may write.
fn entries(plan: &Plan) -> std::collections::BTreeSet<String> {
    let diverged = Output::of_everything(Output::DIVERGED, &*plan.problem);
    let datasets = plan.outputs.iter().chain([&diverged]).flat_map(|output| output.format.paths(&output.name));
    let pictures = pictured(plan).into_iter().map(|output| format!("{}.png", output.name));
    let tables =
        plan.problem.tables().into_iter().filter(|table| table.rows > 0).flat_map(|table| Tables::paths(&table));
    datasets.chain(pictures).chain(tables).chain([summary::FILE.into()]).collect()
}

/// Does `work` on the root rank while the others wait. If it fails, they all do.
fn on_root<R>(world: &World, work: impl FnOnce() -> Result<R>) -> Result<Option<R>> {
    let result = world.is_root().then(work).transpose();
    let bad_input = result.as_ref().err().map(|error| error.is::<crate::BadInput>());
    match world.broadcast(bad_input.map_or(0u8, |bad_input| 1 + u8::from(bad_input))) {
        1 if !world.is_root() => anyhow::bail!("rank 0 failed"),
        2 if !world.is_root() => Err(crate::BadInput("rank 0 refused the run".into()).into()),
        _ => result,
    }
}
