//! MRT, central moments and KBC.

use crate::bad_input::CHANNEL;
use crate::same_bits::compare;
use crate::support::{Call, Scratch, assert_close, assert_second_order, lacks_gpu, multi_rate_case};
use std::f64::consts::PI;

const COLLISIONS: [&str; 3] = ["mrt", "central", "kbc"];
const LATTICES: [&str; 3] = ["D2Q9", "D3Q19", "D3Q27"];

/// A run of a plane flow, one cell thick on a 3-D lattice.
fn plane(scratch: &Scratch, lattice: &str, collision: &str, [x, y]: [f64; 2], cell_size: f64) -> Call {
    let depth = if lattice == "D2Q9" { String::new() } else { format!(", {cell_size}") };
    let call = scratch.run().set(format!("flow.lattice={lattice}")).set(format!("flow.collision={collision}"));
    call.set(format!("domain.size=[{x}, {y}{depth}]")).set(format!("domain.cell_size={cell_size}"))
}

fn methods() -> impl Iterator<Item = (&'static str, &'static str)> {
    LATTICES.into_iter().flat_map(|lattice| COLLISIONS.map(|collision| (lattice, collision)))
}

#[test]
fn a_carried_taylor_green_vortex_converges_at_second_order() {
    let scratch = Scratch::with_fields(
        "[time]\nend = 0.5\n[flow]\nviscosity = 0.05\ndensity = 3\n\
         [initial]\nvelocity = ['0.5 + sin(pi * x) * cos(pi * y)', '-cos(pi * x) * sin(pi * y)', 0]\n\
         pressure = '0.75 * (cos(2 * pi * x) + cos(2 * pi * y))'\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'",
    );
    let decay = (-0.05 * PI * PI).exp();
    for (lattice, collision) in methods() {
        let errors = [8., 16., 32.].map(|cells| {
            let dt = 0.25 / (cells * cells);
            plane(&scratch, lattice, collision, [2., 2.], 1. / cells).set(format!("time.dt={dt}")).succeed();
            scratch.last().error("velocity_y", |[x, y, _]| -(PI * (x - 0.25)).cos() * (PI * y).sin() * decay)
        });
        assert_second_order(&errors);
        assert!(errors[2] < 3e-3, "{lattice} {collision}: {errors:?}");
    }
}

const POISEUILLE: &str = "[time]\nend = 2\n[flow]\nviscosity = 1\ndensity = 1\nreference_velocity = 0.01\n\
    acceleration = [0.08, 0, 0]\nprecision = 'f64'\n[boundary]\nx = 'periodic'\ny = 'wall'\nz = 'periodic'";

/// At the relaxation time 0.8.
fn poiseuille_error(scratch: &Scratch, (lattice, collision): (&str, &str), cells: f64, settings: &[&str]) -> f64 {
    let call = plane(scratch, lattice, collision, [1. / cells, 1.], 1. / cells);
    settings.iter().fold(call.set(format!("time.dt={}", 0.1 / (cells * cells))), Call::set).succeed();
    scratch.last().error("velocity_x", |[_, y, _]| 0.04 * y * (1. - y))
}

#[test]
fn a_forced_channel_converges_at_second_order() {
    let scratch = Scratch::with_fields(POISEUILLE);
    for method in methods() {
        let errors = [8., 16., 32.].map(|cells| poiseuille_error(&scratch, method, cells, &[]));
        assert_second_order(&errors);
        assert!(errors[2] < 2e-3, "{method:?}: {errors:?}");
    }
}

/// The wall is exactly halfway where (tau - 1/2) (1 / rate - 1/2) = 3/16 (Ginzburg and d'Humières 2003).
#[test]
fn the_third_order_rate_places_the_wall() {
    let (scratch, rate) = (Scratch::with_fields(POISEUILLE), format!("flow.relaxation_rates.third_order={}", 8. / 9.));
    for method in methods().filter(|method| method.1 != "kbc") {
        let error = poiseuille_error(&scratch, method, 8., &[&rate]);
        assert!(error < 1e-6, "{method:?}: {error}");
    }
}

/// A standing wave's energy decays at k^2 (nu + zeta) in two dimensions, with zeta = (1 / rate - 1/2) / 3.
#[test]
fn the_bulk_rate_damps_sound() {
    let scratch = Scratch::with_fields(
        "[time]\ndt = 1\nsteps = 1330\n[flow]\nviscosity = 0.01\ndensity = 1\nreference_velocity = 0.01\nprecision = 'f64'\n\
         [initial]\nvelocity = ['1e-5 * sin(pi * x / 32)', 0]\n[boundary]\nx = 'periodic'\ny = 'periodic'",
    );
    for (collision, rate) in [("mrt", 0.8), ("central", 1.5)] {
        plane(&scratch, "D2Q9", collision, [64., 1.], 1.).set(format!("flow.relaxation_rates.bulk={rate}")).succeed();
        // The run lasts twelve periods.
        let energy = scratch.column("history", "kinetic_energy");
        let damping = (energy[0] / energy.last().unwrap()).ln() / (1330. * (PI / 32.).powi(2));
        assert_close(damping, 0.01 + (1. / rate - 0.5) / 3., 0.02);
    }
}

/// The double shear layer of Minion and Brown (1997), at Re 30,000 on 64 x 64 cells.
#[test]
fn kbc_and_central_moments_survive_a_thin_shear_layer_where_srt_diverges() {
    let scratch = Scratch::new(
        "[time]\nend = 3\n[flow]\nviscosity = 3.33e-5\ndensity = 1\n\
         [initial]\nvelocity = ['tanh(80 * (0.25 - abs(y - 0.5)))', '0.05 * sin(2 * pi * (x + 0.25))', 0]\n\
         [boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'",
    );
    let run = |lattice, collision| plane(&scratch, lattice, collision, [1., 1.], 1. / 64.);
    run("D2Q9", "srt").exit(1).mentions(&["diverged"]);
    for (lattice, collision) in methods().filter(|method| method.1 != "mrt") {
        run(lattice, collision).succeed();
        let [energy, mass] = ["kinetic_energy", "mass"].map(|name| scratch.column("history", name));
        let kept = energy.last().unwrap() / energy[0];
        assert!((0.9..1.).contains(&kept), "{lattice} {collision}: {kept}");
        assert_close(*mass.last().unwrap(), mass[0], 1e-6);
    }
}

#[test]
fn a_cylinder_between_an_inlet_and_an_absorbing_outlet_has_the_same_drag_as_with_the_cumulant() {
    let scratch = Scratch::new(
        "[time]\nend = 60\n[flow]\nviscosity = 0.05\ndensity = 1\n\
         [boundary]\nx_min = { type = 'inlet', velocity = [1, 0, 0] }\nx_max = { type = 'outlet', absorb = true }\n\
         y = 'slip'\nz = 'periodic'\n[[body]]\nname = 'rod'\ncylinder = { from = [2.5, 2, -1], to = [2.5, 2, 1], radius = 0.5 }",
    );
    let drag = |lattice, collision| {
        plane(&scratch, lattice, collision, [8., 4.], 0.1).succeed();
        assert!(scratch.finding("/openings/x_max/pressure").abs() < 0.01, "{lattice} {collision}");
        *scratch.column("forces", "fx").last().unwrap()
    };
    for lattice in LATTICES {
        let reference = drag(lattice, "cumulant");
        COLLISIONS.into_iter().for_each(|collision| assert_close(drag(lattice, collision), reference, 0.02));
    }
}

#[test]
fn kbc_and_central_moments_survive_where_walls_meet_an_outlet() {
    let scratch = Scratch::new(
        "[domain]\nsize = [16, 16, 16]\ncell_size = 1\n[time]\nsteps = 3000\n[flow]\ndensity = 1\n\
         [initial]\nvelocity = ['1 + 0.01 * sin(77 * x * y + 33 * z * z)', 0, 0]\n\
         [boundary]\nx_min = { type = 'inlet', velocity = [1, 0, 0] }\nx_max = 'outlet'\ny = 'wall'\nz = 'wall'",
    );
    for (lattice, collision, viscosity) in
        [("D3Q27", "kbc", 3e-5), ("D3Q19", "kbc", 0.03), ("D3Q27", "central", 3e-5), ("D3Q19", "central", 3e-5)]
    {
        let call = scratch.run().set(format!("flow.lattice={lattice}")).set(format!("flow.collision={collision}"));
        call.set(format!("flow.viscosity={viscosity}")).succeed();
        assert!(*scratch.column("history", "max_speed").last().unwrap() < 2., "{lattice} {collision}");
    }
}

#[test]
fn threads_and_tiles_change_nothing() {
    for seed in 0..18 {
        compare(&multi_rate_case(seed), |scratch| {
            vec![("2 threads, 3 deep".into(), scratch.run().args(["--threads", "2", "--tile-steps", "3"]))]
        });
    }
}

#[test]
fn the_gpu_gives_the_same_bits_as_the_cpu() {
    if lacks_gpu() {
        return;
    }
    for seed in 0..18 {
        compare(&multi_rate_case(seed), |scratch| vec![("GPU".into(), scratch.run_on("gpu"))]);
    }
}

#[test]
fn rates_are_checked_and_belong_only_to_the_collisions_that_have_them() {
    let scratch = Scratch::new(CHANNEL);
    let check = |collision: &str, rates: &str| {
        scratch.check().set(format!("flow.collision={collision}")).set(format!("flow.relaxation_rates={{ {rates} }}"))
    };
    check("kbc", "bulk = 1").exit(2).mentions(&["flow.relaxation_rates", "kbc", "central"]);
    check("mrt", "shear = 1").exit(2).mentions(&["shear", "third_order"]);
    for rate in ["0", "2", "-1"] {
        check("central", &format!("higher = {rate}")).exit(2).mentions(&["relaxation_rates.higher", "below 2"]);
    }
    scratch.check().set("flow.collision=kbc").set("flow.storage=moments").exit(2).mentions(&["needs populations"]);

    scratch.run().succeed();
    assert!(scratch.summary()["case"]["flow"].get("relaxation_rates").is_none());
    scratch.run().set("flow.collision=mrt").succeed();
    assert_eq!(scratch.finding("/case/flow/relaxation_rates/third_order"), 1.8);
    let changed = scratch.resume().set("flow.collision=mrt").set("flow.relaxation_rates.bulk=1.1");
    changed.exit(2).mentions(&["relaxation_rates.bulk"]);
}
