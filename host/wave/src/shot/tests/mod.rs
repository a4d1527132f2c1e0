//! Shots against exact solutions, and adjoints against their definitions.

mod adjoint;
mod exact;

use super::{Effort, Shooting};
use crate::case::{Earth, Kind, Seismic, Wave};
use rheon_case::Source;
use rheon_comm::World;
use rheon_runtime::Machine;
use rheon_runtime::device::{Cpu, Device};

fn case(text: &str) -> Seismic {
    match Source::from_text("case.toml", text, &[]).and_then(|source| Wave::read(&source)) {
        Ok(Wave(Kind::Seismic(case))) => *case,
        Ok(_) => panic!("it is not seismic"),
        Err(error) => panic!("{error}"),
    }
}

fn machine(world: &World) -> Machine<'_> {
    Machine { world, device: Device::Cpu(Cpu::CALLING), tuning: Default::default(), exchange_time: Default::default() }
}

fn shoot<R>(case: &Seismic, earth: &Earth, work: impl FnOnce(&mut Shooting) -> anyhow::Result<R>) -> R {
    let world = World::alone();
    let machine = &machine(&world);
    work(&mut Shooting {
        case,
        earth,
        shot: 0,
        machine,
        share: 1.,
        should_stop: &|_| false,
        effort: Effort::default(),
        store: &mut None,
    })
    .unwrap()
}

/// The first shot's traces, and their interval.
fn traces(text: &str) -> (Vec<Vec<f64>>, f64) {
    let case = case(text);
    (shoot(&case, &case.earth, |shooting| shooting.model::<f32>()).0, case.timing.record.interval)
}

/// In the root mean square, over that of what is `right`.
fn error(found: &[f64], right: impl Fn(usize) -> f64) -> f64 {
    let sums = found
        .iter()
        .enumerate()
        .fold([0.; 2], |[errors, all], (n, value)| [errors + (value - right(n)).powi(2), all + right(n).powi(2)]);
    (sums[0] / sums[1]).sqrt()
}
