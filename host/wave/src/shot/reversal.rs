//! Meeting the forward field in reverse, within a budget of memory.
//!
//! The moments that a gradient needs are kept a stretch at a time. If there are several stretches, each is stepped again
//! from a checkpoint, and those are placed binomially (Griewank, 1992). The result has the same bits at any budget.

use super::Shooting;
use super::traces::Transforms;
use crate::case::Station;
use crate::propagate::{Arrays, Medium, Watcher, Wavefield};
use anyhow::Result;
use rheon_kernels::Array;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Shared};
use std::ops::Range;

/// More are never worth their memory.
const MOST_CHECKPOINTS: usize = 4096;

/// The values in a state and in a moment's stresses, and the number of moments.
#[derive(Clone, Copy)]
pub struct Room {
    state: usize,
    moment: usize,
    moments: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    /// To the start of a stretch.
    Advance(usize),
    Save(usize),
    /// A checkpoint, and its stretch.
    Restore(usize, usize),
    /// Keep this stretch's moments, and take the adjoint back through them.
    Reverse(usize),
}

/// How many stretches so many checkpoints can reverse, if none is passed more than `passes` times.
fn reach(checkpoints: usize, passes: usize) -> usize {
    (1..=passes).fold(1, |count: usize, pass| count.saturating_mul(checkpoints + pass) / pass)
}

fn passes(checkpoints: usize, stretches: usize) -> usize {
    if checkpoints == 1 {
        stretches - 1
    } else {
        (0..).find(|&passes| reach(checkpoints, passes) >= stretches).unwrap_or_default()
    }
}

/// The field is at the first of `stretches`, and checkpoints from `slot` on are free.
fn schedule(mut stretches: Range<usize>, slot: usize, checkpoints: usize, actions: &mut Vec<Action>) {
    actions.extend((stretches.len() > 1).then_some(Action::Save(slot)));
    while stretches.len() > 1 {
        let (count, free) = (stretches.len(), checkpoints - slot);
        let passes = passes(free, count);
        let later = if free == 1 {
            1
        } else {
            reach(free - 1, passes).min(count - if passes > 1 { reach(free, passes - 2) } else { 1 })
        };
        actions.push(Action::Advance(stretches.end - later));
        schedule(stretches.end - later..stretches.end, slot + 1, checkpoints, actions);
        actions.push(Action::Restore(slot, stretches.start));
        stretches.end -= later;
    }
    actions.push(Action::Reverse(stretches.start));
}

impl Room {
    pub fn of(arrays: &Arrays, moments: usize) -> Self {
        Self { state: arrays.state(), moment: arrays.stresses * arrays.layout.length, moments }
    }

    /// The least budget that works, and the most that is used.
    pub fn bounds(self) -> [usize; 2] {
        [(self.state + self.moment).min(self.moments * self.moment), self.moments * self.moment]
    }

    /// The checkpoints, and the moments in a stretch, that take the fewest steps.
    fn divide(self, budget: usize) -> [usize; 2] {
        let budget = budget.max(self.bounds()[0]);
        let length = |checkpoints: usize| {
            Some(budget.checked_sub(checkpoints * self.state)? / self.moment).filter(|&length| length > 0)
        };
        let cost = |[checkpoints, length]: &[usize; 2]| {
            let stretches = self.moments.div_ceil(*length);
            let passes = passes(*checkpoints, stretches);
            length * (passes * stretches).saturating_sub(reach(checkpoints + 1, passes.saturating_sub(1)))
        };
        let ways = (1..MOST_CHECKPOINTS).map_while(|checkpoints| Some([checkpoints, length(checkpoints)?]));
        ways.filter(|_| budget < self.bounds()[1]).min_by_key(cost).unwrap_or([0, self.moments])
    }
}

pub struct Reversal<'a, T> {
    medium: &'a Medium<'a, T>,
    forward: Wavefield<'a, T>,
    adjoint: Wavefield<'a, T>,
    steps: usize,
    stride: usize,
    room: Room,
    /// Of checkpoints, and of moments in a stretch.
    counts: [usize; 2],
}

impl<'a, T: Float> Reversal<'a, T> {
    /// `budget` is in values. Collective.
    pub fn new(
        medium: &'a Medium<'a, T>,
        forward: Wavefield<'a, T>,
        receivers: &[Station],
        transforms: &Transforms,
        budget: usize,
    ) -> Result<Self> {
        let (&Transforms { steps, stride, .. }, world) = (transforms, medium.place.world);
        let room = Room::of(&medium.arrays, steps.div_ceil(stride));
        // All ranks follow one schedule, which must suit the largest block and the least budget.
        let largest = Room { state: world.greatest(room.state), moment: world.greatest(room.moment), ..room };
        let counts = largest.divide(usize::MAX - world.greatest(usize::MAX - budget));
        tracing::debug!("keeping {} of {} moments at once, with {} checkpoints", counts[1], room.moments, counts[0]);
        Ok(Self {
            medium,
            forward,
            adjoint: Wavefield::new(medium, receivers, &[], steps)?,
            steps,
            stride,
            room,
            counts,
        })
    }

    /// `residual` turns the forward field's outputs into the adjoint's inputs. Returns the sums of their products. Collective.
    pub fn run(self, shooting: &mut Shooting, residual: impl FnOnce(Vec<T>) -> Result<Vec<T>>) -> Result<Buffer<T>> {
        let Self { medium, mut forward, mut adjoint, steps, stride, room, counts: [checkpoints, length] } = self;
        let sums = Buffer::zeroed(medium.place.device, medium.arrays.sums * medium.arrays.layout.length)?;
        let store = shooting.store((checkpoints * room.state + length * room.moment) * size_of::<T>())?;
        // SAFETY: each thread uses only the rows whose turn it has.
        let store = unsafe { Shared::new(Array(store.cast::<T>())) };
        let checkpoint = |slot: usize| store.at(slot * room.state);
        let kept = |step: usize| {
            step.is_multiple_of(stride)
                .then(|| store.at(checkpoints * room.state + step / stride % length * room.moment))
        };
        // SAFETY: the store has room for a stretch's moments, and the rest are the block's arrays.
        let keep =
            &|step, stresses, part| kept(step).map_or(Ok(()), |kept| unsafe { medium.keep(part, [stresses, kept]) });
        let meet = &|back: usize, stresses, part| {
            // SAFETY: as above.
            kept(steps - 1 - back)
                .map_or(Ok(()), |kept| unsafe { medium.correlate(part, [kept, stresses, sums.pointer()]) })
        };

        let (mut actions, mut residual, mut furthest) = (Vec::new(), Some(residual), 0);
        schedule(0..room.moments.div_ceil(length), 0, checkpoints, &mut actions);
        let mut advance = |field: &mut Wavefield<T>, to: usize, after: usize, watcher: Watcher<T>| {
            let before = furthest;
            furthest = furthest.max(after + to);
            shooting.advance(field, to, [before, furthest].map(|done| done as f64 / (2 * steps) as f64), watcher)
        };
        let start = |stretch: usize| steps.min(stretch * length * stride);
        for action in actions {
            match action {
                Action::Advance(stretch) => advance(&mut forward, start(stretch), 0, &|_, _, _| Ok(()))?,
                // SAFETY: the schedule names only the slots that the store has room for.
                Action::Save(slot) => unsafe { forward.save(checkpoint(slot))? },
                // SAFETY: as above.
                Action::Restore(slot, stretch) => unsafe { forward.restore(checkpoint(slot), start(stretch))? },
                Action::Reverse(stretch) => {
                    advance(&mut forward, start(stretch + 1), 0, keep)?;
                    if let Some(residual) = residual.take() {
                        adjoint.set_inputs(&residual(forward.outputs()?)?)?;
                    }
                    advance(&mut adjoint, steps - start(stretch), steps, meet)?;
                }
            }
        }
        Ok(sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_reverses_every_stretch_in_the_fewest_steps() {
        for (count, checkpoints) in (1..60).flat_map(|count| (1..7).map(move |checkpoints| (count, checkpoints))) {
            let (mut actions, mut saved, mut at, mut next, mut advanced) =
                (Vec::new(), vec![None; checkpoints], 0, count, 0);
            schedule(0..count, 0, checkpoints, &mut actions);
            for action in actions {
                match action {
                    Action::Advance(to) => advanced += to - std::mem::replace(&mut at, to),
                    Action::Save(slot) => saved[slot] = Some(at),
                    Action::Restore(slot, stretch) => at = saved[slot].filter(|&saved| saved == stretch).unwrap(),
                    Action::Reverse(stretch) => {
                        assert_eq!([stretch, at], [next - 1; 2]);
                        (next, at) = (stretch, usize::MAX);
                    }
                }
            }
            // Griewank and Walther (2000), proposition 1.
            let passes = passes(checkpoints, count);
            let fewest = if count == 1 { 0 } else { passes * count - reach(checkpoints + 1, passes - 1) };
            assert_eq!((next, advanced), (0, fewest), "{count} {checkpoints}");
        }
    }
}
