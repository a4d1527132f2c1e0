//! Energy spectra.

use crate::support::{Scratch, assert_close, lacks_feature};
use std::f64::consts::TAU;

const BOX: &str = "[domain]\nsize = [2, 1.5, 1]\ncells = [28, 21, 14]\n[gas]\ngamma = 1.4\n[time]\nsteps = 0\n\
    [initial]\ndensity = 1.4\npressure = 1\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'\n[[spectrum]]\nname = 'energy'\n";

#[test]
fn a_wave_has_its_energy_in_its_own_shell() {
    let scratch = Scratch::new(BOX);
    // A mean flow, a sound wave in shell 2, and a shear wave in shell 5, which is 3 along x and 4 along z.
    scratch.run().set("initial.velocity=['0.5 + 0.2 * cos(2*pi*x)', '0.3 * sin(pi*(3*x - 4*z))', 0]").succeed();
    let [wavenumbers, energies, compressive] =
        ["wavenumber", "energy", "compressive"].map(|name| scratch.column("energy", name));
    assert_close(wavenumbers[5], 5. * TAU / 2., 1e-15);
    for (shell, found) in energies.into_iter().zip(compressive).enumerate() {
        let exact = [(0, (0.125, 0.)), (2, (0.01, 0.01)), (5, (0.0225, 0.))].into_iter().find(|(own, _)| *own == shell);
        let exact = exact.map_or((0., 0.), |(_, exact)| exact);
        assert!((found.0 - exact.0).abs() + (found.1 - exact.1).abs() < 1e-15, "{found:?} in shell {shell}");
    }
    scratch.check().set("boundary.y=wall").exit(2).mentions(&["y is not periodic"]);
    scratch.check().set("spectrum[0].weight=velocity").exit(2).mentions(&["must be a scalar"]);
    let eddies = scratch.run().set("initial.stirring=1").set("spectrum[0].weight=q_criterion");
    eddies.exit(2).mentions(&["must not be negative"]);
}

#[test]
fn the_shells_sum_to_the_kinetic_energy_on_any_ranks_and_on_a_farm() {
    let case = BOX.replace("steps = 0", "steps = 20\ndt = 0.01").replace("pressure = 1", "pressure = 1\nstirring = 1");
    let scratch = Scratch::new(&format!("{case}weight = 'density'"));
    let table = || std::fs::read_to_string(scratch.path("case.out/energy.csv")).unwrap();
    scratch.run().succeed();
    let (exact, energies) = (table(), scratch.column("energy", "energy"));
    let at_the_end: f64 = energies[energies.len() / 2..].iter().sum();
    assert_close(3. * at_the_end, scratch.column("history", "kinetic_energy").pop().unwrap(), 1e-12);
    assert!(
        exact.starts_with("time,shell,wavenumber,energy,compressive\n0.0,0,0.0,")
            && !scratch.path("case.out/energy.pvd").exists()
    );

    scratch.farm(2).args(["--fresh", "--brick", "10"]).succeed();
    assert_eq!(table(), exact);
    for ranks in [3, 4].into_iter().filter(|_| !lacks_feature("mpi")) {
        scratch.run().ranks(ranks).succeed();
        assert_eq!(table(), exact);
    }
}
