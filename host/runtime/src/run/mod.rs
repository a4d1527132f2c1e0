//! The time loop.

mod deadline;
mod leg;
mod resume;
mod start;

pub use deadline::Deadline;
pub use leg::{Leg, run_leg};
pub use resume::{check_may_go_on, check_not_past, check_same_case, stored_case};
pub use start::entries;

use crate::agreement::Agreement;
use crate::case::{Checkpoints, Clock, Moment, Output, Pace, PointOutput, Schedule, rounded};
use crate::checkpoint::{self, Progress};
use crate::results::{Folder, Lock, Snapshots, Tables, draw_state};
use crate::summary::{self, Status, Summary, timed};
use crate::{Analyst, Machine, Place, Plan, Sample, Solver, Verdict};
use anyhow::Result;
use rheon_io::PointFrame;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tracing::debug_span;

/// However rarely a case samples, its health is checked this often.
const STEPS_BETWEEN_CHECKS: f64 = 256.;
/// The host looks at samples, signals and the clock about this often. Between looks it does not wait for a GPU.
const SECONDS_BETWEEN_LOOKS: f64 = 0.5;
/// Few enough steps for a prompt first look, and enough for a time tile.
const SHORTEST_STRETCH: u64 = 12;
/// What a rank is assumed to write in a second, until a checkpoint has been timed.
const ASSUMED_BYTES_PER_SECOND: f64 = 1e8;

/// What the command line says about a run, which changes none of its numbers.
pub struct Options {
    /// Where the results go.
    pub folder: PathBuf,
    /// Whether to remove earlier results, in place of going on from them.
    pub fresh: bool,
    /// When to stop early, with a checkpoint.
    pub deadline: Deadline,
}

/// Runs a plan until it ends or must stop, calling `report` now and then. Collective. A run that diverges or stops
/// early is not an error here: its summary says so.
pub fn run(plan: &Plan, options: &Options, machine: &Machine, report: &mut dyn FnMut(&Summary)) -> Result<Summary> {
    let decomposition = machine.split(plan)?;
    let mut run = debug_span!("setup").in_scope(|| Run::start(plan, options, machine.place(&decomposition), None))?;
    if let Err(error) = run.go(report) {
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
    /// For each output of points.
    analysts: Vec<Option<Analyst<'a>>>,
    /// On the root rank.
    files: Option<(Folder, Tables)>,
    summary: Summary,
    progress: Progress,
    /// The wall time of the jobs before this one.
    earlier_seconds: f64,
    /// When the last checkpoint was written, or this job began; and that checkpoint's step.
    saved: (Instant, Option<u64>),
    saving_takes: Option<Duration>,
    leg: Option<&'a Leg<'a>>,
    /// Dropped last.
    _lock: Option<Lock>,
}

impl Run<'_> {
    fn go(&mut self, report: &mut dyn FnMut(&Summary)) -> Result<()> {
        let (first_step, first_seconds) = (self.summary.steps, self.summary.seconds.stepping);
        // A checkpoint comes after its step's sample.
        if self.saved.1.is_none() {
            self.solver.sample()?;
        }
        let mut samples = self.solver.collect()?;
        let mut stretch = SHORTEST_STRETCH;
        loop {
            self.record(samples)?;
            self.write_outputs()?;
            report(&self.summary);
            if self.summary.steps > first_step && self.leg.is_none() {
                stretch = self
                    .look((self.summary.seconds.stepping - first_seconds) / (self.summary.steps - first_step) as f64)?;
            }
            if self.summary.status != Status::Running {
                return self.finish();
            } else if self.summary.steps >= self.leg_end() {
                self.save()?;
                return self.snapshots.finish();
            }

            let mut seconds = self.summary.seconds.stepping;
            samples = timed(debug_span!("stepping"), &mut seconds, || self.step(stretch))?;
            self.summary.seconds.stepping = seconds;
            self.summary.seconds.exchange += self.place.take_exchange_time().as_secs_f64();
            self.summary.update_rate();
        }
    }

    /// Agrees on what depends on a clock or a signal: whether to stop or save, and the steps to the next look.
    fn look(&mut self, seconds_per_step: f64) -> Result<u64> {
        let stretch = ((SECONDS_BETWEEN_LOOKS / seconds_per_step) as u64).max(1).next_multiple_of(SHORTEST_STRETCH);
        let state_bytes = self.solver.state().cell_bytes() * self.place.block().region.cells();
        let saving =
            self.saving_takes.unwrap_or(Duration::from_secs_f64(state_bytes as f64 / ASSUMED_BYTES_PER_SECOND));
        let needed = 2 * saving + Duration::from_secs_f64(2. * stretch as f64 * seconds_per_step);
        let save = match self.plan.checkpoints {
            Checkpoints::WallTime(period) => self.saved.0.elapsed() >= period,
            Checkpoints::Steps(schedule) => schedule.is_due(self.summary.steps),
            Checkpoints::Never => false,
        };

        let views = self.place.world.all_gather(&[[stretch, save.into(), self.options.deadline.reason(needed)]]);
        let ([stretch, save, _], stop) = (views[0], views.iter().map(|view| view[2]).find(|&reason| reason > 0));
        match (self.summary.status, stop) {
            (Status::Running, Some(reason)) => {
                (self.summary.status, self.summary.reason) = (Status::Stopped, Some(Deadline::describe(reason).into()));
            }
            (Status::Running, None) if save == 1 => self.save()?,
            _ => {}
        }
        Ok(stretch)
    }

    fn leg_end(&self) -> u64 {
        self.leg.map_or(u64::MAX, |leg| leg.until)
    }

    fn moment(&self, step: u64) -> Moment {
        self.solver.moment().unwrap_or_else(|| self.clock.moment(step))
    }

    fn arrive_at(&mut self, step: u64) {
        let Moment { time, dt, .. } = self.moment(step);
        (self.summary.steps, self.summary.time, self.summary.dt) = (step, time, dt);
    }

    /// Takes one step of the solver's choosing, as no event can be foreseen beyond it.
    fn chosen_step(&mut self) -> Result<Vec<Sample>> {
        self.solver.advance(1)?;
        self.arrive_at(self.summary.steps + 1);
        let (clock, now) = (self.clock, self.moment(self.summary.steps));
        let decides = clock.steady.is_some_and(|steady| now.step == self.progress.window.end(steady));
        let is_last = now.time + now.dt == now.time || now.step == self.leg_end();
        if clock.samples.is_due_at(now) || clock.compare_with_end(now).is_ge() || decides || is_last {
            self.solver.sample()?;
        }
        self.solver.collect()
    }

    /// Steps and samples up to the next event, or for `stretch` steps, and then waits for the samples.
    fn step(&mut self, stretch: u64) -> Result<Vec<Sample>> {
        let (clock, mut step) = (self.clock, self.summary.steps);
        if clock.pace != Pace::Fixed {
            return self.chosen_step();
        }
        let saves = if let Checkpoints::Steps(schedule) = self.plan.checkpoints { schedule } else { Schedule::NEVER };
        let of_points = self.plan.point_outputs.iter().map(|output| output.schedule);
        let events = self.plan.outputs.iter().map(|output| output.schedule).chain(of_points).chain([saves]);
        let decision = clock.steady.map_or(clock.steps, |steady| self.progress.window.end(steady).min(clock.steps));
        let decision = decision.min(self.leg_end());
        // A stretch that ended just short of a sample would leave a shallow time tile.
        let look = Some(clock.samples.after(step)).filter(|&sample| (stretch..=2 * stretch).contains(&(sample - step)));
        let stop =
            events.map(|schedule| schedule.after(step)).fold(decision.min(look.unwrap_or(step + stretch)), u64::min);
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
        self.arrive_at(step);
        self.solver.collect()
    }

    fn record(&mut self, samples: Vec<Sample>) -> Result<()> {
        let clock = self.clock;
        for Sample { step, rows, signals, verdict } in samples {
            self.progress.steady =
                clock.steady.is_some_and(|steady| self.progress.window.closes_steady(steady, step, &signals));
            let now = self.moment(step);
            let due = clock.samples.is_due_at(now)
                || clock.compare_with_end(now).is_eq()
                || self.progress.steady
                || verdict != Verdict::Healthy;
            if let Some((_, tables)) = self.files.as_mut().filter(|_| due) {
                tables.append(step, now.time, &rows)?;
            }
            if let Verdict::Diverged(why) = verdict {
                let reason = format!("the run diverged at step {step} (t = {} s): {why}", rounded(now.time, 4));
                (self.summary.status, self.summary.reason) = (Status::Diverged, Some(reason));
                break;
            }
        }
        self.summary.steady = clock.steady.map(|_| self.progress.steady);
        let is_over = clock.compare_with_end(self.moment(self.summary.steps)).is_eq();
        if self.summary.status == Status::Running && (is_over || self.progress.steady) {
            self.summary.status = Status::Finished;
        }
        self.files.as_mut().map_or(Ok(()), |(_, tables)| tables.flush())
    }

    fn write_outputs(&mut self) -> Result<()> {
        self.snapshots.poll()?;
        for (dataset, output) in self.plan.outputs.iter().enumerate() {
            if self.begin_frame(&output.name, output.schedule) {
                self.snapshot(dataset)?;
            }
        }
        for (number, output) in self.plan.point_outputs.iter().enumerate() {
            if self.begin_frame(&output.name, output.schedule) {
                self.snapshot_points(number, output)?;
            }
        }
        let everything = Output::of_everything(Output::DIVERGED, &*self.plan.problem);
        let keeps_all = |output: &Output| output.cut == everything.cut && output.format != Some(rheon_io::Format::Sst);
        if self.summary.status == Status::Diverged && !self.plan.outputs.iter().any(keeps_all) {
            let dataset = self.open(&everything)?;
            if self.begin_frame(&everything.name, everything.schedule) {
                self.snapshot(dataset)?;
            }
        }
        Ok(())
    }

    /// Whether an output lacks a frame that is due now. If so, the frame counts as written.
    fn begin_frame(&mut self, name: &str, schedule: Schedule) -> bool {
        let is_due = schedule.is_due_at(self.moment(self.summary.steps));
        let (step, series) = (self.summary.steps, self.progress.outputs.get_mut(name).expect("an open output"));
        let due = series.frames == 0 || is_due || self.summary.status != Status::Running;
        let lacking = due && series.step.replace(step) != Some(step);
        series.frames += u64::from(lacking);
        lacking
    }

    fn snapshot(&mut self, dataset: usize) -> Result<()> {
        let Summary { steps, time, ref mut seconds, .. } = self.summary;
        timed(debug_span!("wait for writer"), &mut seconds.waiting_for_writer, || self.snapshots.make_room(dataset))?;
        timed(debug_span!("snapshot"), &mut seconds.snapshot, || {
            self.snapshots.take(dataset, &mut *self.solver, steps, time)
        })
    }

    fn snapshot_points(&mut self, number: usize, output: &PointOutput) -> Result<()> {
        let earlier = self.plan.point_outputs[..number].iter().filter(|output| output.has_positions());
        let dataset = output.has_positions().then(|| earlier.count());
        let Summary { steps, time, ref mut seconds, .. } = self.summary;
        timed(debug_span!("wait for writer"), &mut seconds.waiting_for_writer, || {
            dataset.map_or(Ok(()), |dataset| self.snapshots.make_room_for_points(dataset))
        })?;
        timed(debug_span!("snapshot"), &mut seconds.snapshot, || {
            let points = match &mut self.analysts[number] {
                Some(analyst) => analyst(&mut *self.solver)?,
                None => self.solver.points(output.set.name)?,
            };
            let world = self.place.world;
            let (ids, positions) = (world.gather(&points.ids).concat(), world.gather(&points.positions).concat());
            let values = world.gather(&output.select(&points.values)).concat();
            let frame = PointFrame { step: steps, time, ids, positions, values };
            if let Some((_, tables)) = &mut self.files {
                tables.list(output, &frame)?;
            }
            dataset.map_or(Ok(()), |dataset| self.snapshots.take_points(dataset, frame))
        })
    }

    /// Writes a checkpoint, once all that it counts on is on the disk.
    fn save(&mut self) -> Result<()> {
        let (_span, began) = (debug_span!("checkpoint").entered(), Instant::now());
        self.snapshots.sync()?;
        let lengths = self.place.world.on_root(|| self.files.as_mut().expect("the root has them").1.sync())?;
        self.update_total();
        let (step, seconds) = (self.summary.steps, self.summary.seconds);
        // A catalogue that this job leaves out keeps its length.
        self.progress.tables.extend(lengths.unwrap_or_default());
        let progress = Progress { step, seconds, ..self.progress.clone() };
        checkpoint::save(&self.options.folder, &mut *self.solver, self.place, progress)?;
        (self.saved, self.saving_takes) = ((Instant::now(), Some(step)), Some(began.elapsed()));
        self.summary.seconds.checkpoints += began.elapsed().as_secs_f64();
        self.save_summary()
    }

    fn finish(&mut self) -> Result<()> {
        let status = std::mem::replace(&mut self.summary.status, Status::Running);
        let saves = self.plan.checkpoints != Checkpoints::Never || self.leg.is_some();
        let kept = status == Status::Stopped || (status == Status::Finished && saves);
        let added = self.progress.outputs.values().any(|series| series.frames == 1);
        if kept && (self.saved.1 != Some(self.summary.steps) || added) {
            self.save()?;
        }
        let Summary { time, ref mut seconds, .. } = self.summary;
        timed(debug_span!("wait for writer"), &mut seconds.waiting_for_writer, || self.snapshots.finish())?;
        if status != Status::Stopped {
            let (grid, folder) = (self.plan.problem.grid(), &self.options.folder);
            let average_from = if self.progress.steady { time } else { self.clock.average_from.unwrap_or(0.5 * time) };
            let records = timed(debug_span!("pictures"), &mut seconds.pictures, || {
                for output in start::pictured(self.plan) {
                    draw_state(&output, &mut *self.solver, self.place, grid, time, folder)?;
                }
                self.files.as_mut().map(|(_, tables)| tables.review(average_from, self.progress.steady)).transpose()
            })?;
            let records = records.filter(|_| status == Status::Finished);
            self.summary.findings = records.map(|records| self.plan.problem.findings(&records)).unwrap_or_default();
        }
        self.summary.status = status;
        self.save_summary()
    }

    fn update_total(&mut self) {
        self.summary.seconds.total = self.earlier_seconds + self.options.deadline.started.elapsed().as_secs_f64();
    }

    fn save_summary(&mut self) -> Result<()> {
        self.update_total();
        if let Some(leg) = self.leg {
            (leg.amend)(&mut self.summary);
            self.summary.update_rate();
        }
        self.files.as_ref().map_or(Ok(()), |(folder, _)| folder.write_json(summary::FILE, &self.summary))
    }
}
