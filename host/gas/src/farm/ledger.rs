//! Planning rounds. A ledger passes from one settling task to the next, and changes only by what whole rounds report.
//! So no order or timing of tasks can change a time step.

use super::STEPS_PER_ROUND;
use super::orders::{
    Entry, Gathering, Hardware, Order, Progress, Report, Round, Stored, brick_task, gather_task, round_name,
};
use crate::Gas;
use crate::block::{MOST_GROWTH, Stride, longest_step};
use anyhow::{Context, Result};
use rheon_farm::bricks::Bricks;
use rheon_farm::{Done, Task};
use rheon_kernels::gas::Survey;
use rheon_kernels::reduce::Summary;
use rheon_runtime::Plan;
use rheon_runtime::case::Pace;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A speculative step is this share of what an older state allowed.
const CAUTION: f64 = 0.95;
/// It proves too long beyond this many times the case's Courant number, or beyond 1.
const TOLERANCE: f64 = 1.25;
/// Signals from a step that was unstable mean little, so they shorten it to no less than this share.
const LEAST_SHARE: f64 = 0.25;
/// Of one round.
const MOST_ROLLBACKS: u64 = 24;
/// With no frame due, samples are gathered after this many steps or cell updates.
const LONGEST_LEG: [usize; 2] = [256, 1 << 28];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The latest round to be accepted.
    pub stored: Stored,
    /// The bits of its fastest signal.
    pub signal: u64,
    /// The states since the last leg, ending with that round's.
    journal: Vec<Entry>,
    /// Whether outputs get that state in any case, as they may have no frame yet.
    is_first: bool,
    /// The rounds that are under way: at most two.
    ahead: Vec<Round>,
    /// How many have been planned.
    pub rounds: u64,
    gathers: u64,
    /// The gathering tasks that may not be done, with the rounds that they read.
    kept: Vec<(u64, u64)>,
    rollbacks: u64,
    rollbacks_in_a_row: u64,
    pub has_diverged: bool,
    hardware: Hardware,
}

impl Ledger {
    pub fn settled(&self) -> Stride {
        self.journal.last().map_or(Stride::default(), |entry| entry.stride)
    }

    pub fn next_round(&self) -> Result<&Round> {
        self.ahead.first().context("there is no round to settle")
    }

    fn progress(&self, gas: &Gas) -> Progress {
        let now = self.settled().moment(&gas.clock);
        Progress { steps: now.step, time: now.time, dt: now.dt, rollbacks: self.rollbacks, gathers: self.gathers }
    }

    /// A state's `dt` is that of the step from it, which is known only once that step is accepted.
    fn set_dt(&mut self, dt: f64) {
        if let Some(entry) = self.journal.last_mut() {
            entry.stride.dt = dt;
        }
    }
}

pub struct Planner<'a> {
    gas: &'a Gas,
    plan: &'a Plan,
    bricks: Bricks,
    ledger: Ledger,
    done: Done,
}

impl<'a> Planner<'a> {
    pub fn new(gas: &'a Gas, plan: &'a Plan, bricks: Bricks, ledger: Ledger) -> Self {
        Self { gas, plan, bricks, ledger, done: Done::default() }
    }

    pub fn begin(mut self) -> Done {
        self.order_round(None, Stride::default(), vec![(Stride::default(), true)]);
        self.order_settling();
        self.done
    }

    /// From the ledger of a run that has ended.
    pub fn extend(mut self) -> Done {
        self.ledger.is_first = true;
        self.go_on(self.speculate(self.ledger.settled().dt));
        self.done
    }

    /// Takes every brick's report of the oldest round under way. Also tells which rounds' files are of no more use.
    pub fn settle(mut self, reports: &[Report]) -> (Done, impl Fn(u64) -> bool + use<>) {
        let ledger = &mut self.ledger;
        let (planned, mut live) = (ledger.rounds, Vec::from_iter(ledger.ahead.iter().map(|round| round.serial)));
        // This task has waited for that one.
        if let Some(gathered) = ledger.gathers.checked_sub(2) {
            ledger.kept.retain(|&(gather, _)| gather > gathered);
            self.done.forget.push(gather_task(gathered));
        }
        let round = ledger.ahead.remove(0);
        let signal = reports.iter().map(|report| f64::from_bits(report.signal)).fold(0., f64::max);
        match self.shorter_step(&round, signal) {
            Some(dt) if self.ledger.rollbacks_in_a_row < MOST_ROLLBACKS && self.gets_on(dt) => {
                self.roll_back(&round, dt)
            }
            shorter => self.accept(&round, reports, signal, shorter.is_some()),
        }
        live.extend(self.ledger.kept.iter().map(|&(_, serial)| serial).chain([self.ledger.stored.serial]));
        self.done.note = Some(json!(self.ledger.progress(self.gas)));
        (self.done, move |serial| serial < planned && !live.contains(&serial))
    }

    /// The step for a second try, if a round's proved too long.
    fn shorter_step(&self, round: &Round, signal: f64) -> Option<f64> {
        let (gas, dt) = (self.gas, round.from.dt);
        let [before, during] = [f64::from_bits(self.ledger.signal), signal].map(|signal| longest_step(gas, signal));
        let is_speculative = gas.clock.pace != Pace::Fixed && round.source.is_some();
        let is_too_long = dt > before.min(during) * TOLERANCE.min(1. / gas.table.courant);
        (is_speculative && is_too_long).then_some(CAUTION * before.min(during.max(LEAST_SHARE * dt)))
    }

    /// The step that the latest accepted round suggests, after one of this length.
    fn speculate(&self, dt: f64) -> f64 {
        (CAUTION * longest_step(self.gas, f64::from_bits(self.ledger.signal))).min(MOST_GROWTH * dt)
    }

    fn gets_on(&self, dt: f64) -> bool {
        let time = self.ledger.settled().moment(&self.gas.clock).time;
        time + dt > time
    }

    fn roll_back(&mut self, round: &Round, dt: f64) {
        self.done.forget.push(round_name(round.serial));
        self.call_off_rounds();
        self.ledger.rollbacks += 1;
        self.ledger.rollbacks_in_a_row += 1;
        self.go_on(dt);
    }

    fn call_off_rounds(&mut self) {
        self.done.forget.extend(self.ledger.ahead.drain(..).map(|round| round_name(round.serial)));
    }

    fn accept(&mut self, round: &Round, reports: &[Report], signal: f64, is_hopeless: bool) {
        let gas = self.gas;
        if let Some(source) = round.source {
            self.ledger.set_dt(round.from.dt);
            self.done.forget.push(round_name(source));
            self.gather_if_due();
        }
        let ledger = &mut self.ledger;
        for (state, &(mut stride, _)) in round.to.iter().enumerate() {
            let states = || reports.iter().map(|report| report.states[state]);
            stride.repairs = ledger.settled().repairs + states().map(|(repairs, _)| repairs).sum::<u64>();
            let survey = states().filter_map(|(_, survey)| survey.map(bytemuck::cast)).reduce(Survey::merge);
            ledger.journal.push(Entry { stride, survey: survey.map(bytemuck::cast) });
        }
        ledger.stored =
            Stored { serial: round.serial, attempts: reports.iter().map(|report| report.attempt).collect() };
        (ledger.signal, ledger.is_first, ledger.rollbacks_in_a_row) = (signal.to_bits(), round.source.is_none(), 0);
        ledger.hardware = reports[0].hardware.clone().unwrap_or_default();

        let dt = match round.source {
            Some(_) => self.speculate(self.ledger.ahead.first().unwrap_or(round).from.dt),
            None => Stride::first(gas, signal).dt,
        };
        self.ledger.has_diverged = match gas.clock.pace {
            Pace::Fixed => signal * gas.clock.dt / gas.grid.cell_size > 1.,
            Pace::Chosen { .. } => is_hopeless || !self.gets_on(dt),
        };
        self.ledger.set_dt(if self.ledger.has_diverged { 0. } else { dt });
        self.go_on(dt);
    }

    /// Keeps two rounds under way, the new ones with this step; or orders the last leg.
    fn go_on(&mut self, dt: f64) {
        if self.ledger.has_diverged || self.is_end(self.ledger.settled()) {
            self.call_off_rounds();
            return self.order_gathering(true, true);
        }
        if self.ledger.ahead.is_empty() {
            self.order_steps(dt);
        }
        // It comes before the next round's bricks, so that it starts as soon as it can.
        let place = self.done.add.len();
        self.order_steps(dt);
        self.order_settling();
        self.done.add[place..].rotate_right(1);
    }

    fn is_end(&self, stride: Stride) -> bool {
        self.gas.clock.compare_with_end(stride.moment(&self.gas.clock)).is_ge()
    }

    fn has_frame(&self, stride: Stride) -> bool {
        let (plan, now) = (self.plan, stride.moment(&self.gas.clock));
        let of_points = plan.point_outputs.iter().map(|output| output.schedule);
        plan.outputs.iter().map(|output| output.schedule).chain(of_points).any(|schedule| schedule.is_due_at(now))
    }

    /// Plans the next round, unless the last one reaches the end. It stops short at a frame, which needs bricks.
    fn order_steps(&mut self, dt: f64) {
        let (ledger, clock) = (&self.ledger, &self.gas.clock);
        let (source, mut from) =
            ledger.ahead.last().map_or((ledger.stored.serial, ledger.settled()), |round| (round.serial, round.end()));
        from.dt = dt;
        let (mut stride, mut to) = (from, Vec::new());
        while !self.is_end(stride) && to.len() < STEPS_PER_ROUND && (to.is_empty() || !self.has_frame(stride)) {
            stride = stride.next(self.gas, 0., 0);
            // Whether a sample is due depends on the step after it, which may be a longer one of the next round.
            stride.dt = MOST_GROWTH * dt;
            let may_be_sampled = clock.samples.is_due_at(stride.moment(clock)) || self.is_end(stride);
            stride.dt = dt;
            to.push((stride, may_be_sampled));
        }
        if !to.is_empty() {
            self.order_round(Some(source), from, to);
        }
    }

    fn order_round(&mut self, source: Option<u64>, from: Stride, to: Vec<(Stride, bool)>) {
        let (serial, bricks) = (self.ledger.rounds, &self.bricks);
        let round = Round { serial, source, from, to };
        self.done.add.extend((0..bricks.count()).map(|brick| Task {
            name: brick_task(serial, brick),
            batch: round_name(serial),
            needs: bricks.around(brick).into_iter().filter_map(|other| Some(brick_task(source?, other))).collect(),
            input: json!(Order::Brick(round.clone(), brick)),
            gathers: false,
        }));
        self.ledger.rounds += 1;
        self.ledger.ahead.push(round);
    }

    fn order_settling(&mut self) {
        let serial = self.ledger.ahead[0].serial;
        // Waiting for the last leg but one bounds the rounds that are kept on the disk.
        let gathered = self.ledger.gathers.checked_sub(2).map(gather_task);
        self.done.add.push(Task {
            name: format!("{}/settle", round_name(serial)),
            batch: round_name(serial),
            needs: (0..self.bricks.count()).map(|brick| brick_task(serial, brick)).chain(gathered).collect(),
            input: json!(Order::Settle(self.ledger.clone().into())),
            gathers: false,
        });
    }

    fn gather_if_due(&mut self) {
        let journal = &self.ledger.journal;
        let has_samples = journal[1..].iter().any(|entry| entry.survey.is_some());
        let is_long =
            journal.len() > LONGEST_LEG[0] || (has_samples && journal.len() * self.gas.grid.total() > LONGEST_LEG[1]);
        let needs_state = self.ledger.is_first || self.has_frame(self.ledger.settled());
        if needs_state || is_long {
            self.order_gathering(needs_state, false);
        }
    }

    fn order_gathering(&mut self, needs_state: bool, is_last: bool) {
        let (number, ledger) = (self.ledger.gathers, &mut self.ledger);
        let last = ledger.journal[ledger.journal.len() - 1..].to_vec();
        ledger.gathers += 1;
        ledger.kept.extend(needs_state.then_some((number, ledger.stored.serial)));
        let gathering = Gathering {
            journal: std::mem::replace(&mut ledger.journal, last),
            state: needs_state.then(|| ledger.stored.clone()),
            progress: ledger.progress(self.gas),
            hardware: ledger.hardware.clone(),
            ledger: is_last.then(|| ledger.clone()),
        };
        self.done.add.push(Task {
            name: gather_task(number),
            batch: gather_task(number),
            needs: number.checked_sub(1).map(gather_task).into_iter().collect(),
            input: json!(Order::Gather(gathering.into())),
            gathers: true,
        });
    }
}
