//! The gas, against exact and published solutions, and against itself on other ranks and devices.

use crate::support::{Call, Scratch, assert_close, assert_second_order, lacks_feature, lacks_gpu};
use std::f64::consts::TAU;

fn line(scratch: &Scratch, name: &str) -> Vec<f64> {
    scratch.last().arrays.remove(name).unwrap()
}

fn mean_error(values: &[f64], exact: impl Fn(f64) -> f64) -> f64 {
    let count = values.len() as f64;
    (0..).zip(values).map(|(cell, value)| (value - exact((f64::from(cell) + 0.5) / count)).abs()).sum::<f64>() / count
}

fn assert_conserved(scratch: &Scratch, columns: &[&str]) {
    for column in columns {
        let totals = scratch.column("history", column);
        totals.iter().for_each(|&total| assert_close(total, totals[0], 1e-12));
    }
    assert_eq!(scratch.finding("/repaired_cells"), 0.);
}

/// The bounds are the errors of Athena++'s PPM.
#[test]
fn sod_s_tube_has_its_exact_density() {
    let (scratch, sound) = (Scratch::bundled("sod"), 1.4f64.sqrt());
    let exact = |x: f64| match (x - 0.5) / 0.2 {
        speed if speed < 0.9274526 => (5. / 6. - speed / (6. * sound)).powi(5).clamp(0.4263194, 1.),
        speed if speed < 1.7521557 => 0.2655737,
        _ => 0.125,
    };
    for (cells, bound) in [(128, 2.98e-3), (256, 1.43e-3), (512, 8.84e-4)] {
        for precision in ["f64", "f32"] {
            scratch.run().set(format!("domain.cells=[{cells}]")).set(format!("gas.precision={precision}")).succeed();
            let error = mean_error(&line(&scratch, "density"), exact);
            println!("Sod, {cells} cells, {precision}: {error:.3e}");
            assert!(error <= bound && scratch.finding("/time") == 0.2, "{error} with {cells} cells");
        }
    }
}

#[test]
fn two_rarefactions_leave_their_exact_pressure_and_even_a_vacuum_stays_positive() {
    let scratch = Scratch::bundled("sod");
    let run = |speed: f64, cells: usize| {
        let call =
            scratch.run().set("initial.density=1").set("initial.pressure=0.4").set(format!("domain.cells=[{cells}]"));
        call.set(format!("initial.velocity=['{speed} * sign(x - 0.5)']"))
            .set(format!("time.end={}", 0.3 / speed))
            .succeed();
    };
    run(2., 8000);
    let [pressure, density] = ["pressure", "density"].map(|name| line(&scratch, name)[3800]);
    println!("two rarefactions: pressure {pressure}, density {density}");
    assert_close(pressure, 0.0018939, 0.05);
    assert_close(density, 0.0218521, 0.05);
    run(50., 1000);
    assert!(
        ["min_density", "min_pressure"].iter().flat_map(|name| scratch.column("history", name)).all(|least| least > 0.)
    );
    assert!(line(&scratch, "density")[500] < 1e-3);
}

/// The peak is Athena++'s with 6,400 cells.
#[test]
fn the_blast_waves_reach_their_peak_and_conserve_mass_and_energy() {
    let scratch = Scratch::bundled("blast-waves");
    scratch.run().set("domain.cells=[9600]").succeed();
    let (cell, peak) = line(&scratch, "density").into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    println!("blast waves: {peak} at {}", cell as f64 / 9600.);
    assert_close(peak, 6.47, 0.02);
    assert_close(cell as f64 / 9600., 0.776, 0.005);
    assert_conserved(&scratch, &["mass", "energy"]);
}

#[test]
fn shu_and_osher_s_waves_converge() {
    let scratch = Scratch::bundled("shu-osher");
    let [coarse, fine] = [400, 3200].map(|cells| {
        scratch.run().set(format!("domain.cells=[{cells}]")).succeed();
        line(&scratch, "density")
    });
    let error = mean_error(&coarse, |x| fine[(x * 400.) as usize * 8..][..8].iter().sum::<f64>() / 8.);
    println!("Shu and Osher: {error:.3e}");
    assert!(error < 0.025, "{error}");
    assert_close(fine.iter().rposition(|&density| density > 2.).unwrap() as f64 / 320. - 5., 2.39, 0.01);
}

#[test]
fn sedov_s_blast_is_round_and_has_its_radius() {
    let scratch = Scratch::bundled("sedov");
    scratch.run().succeed();
    let (last, exact) = (scratch.last(), 1.0327775 * 0.25f64.powf(0.2));
    for way in [[1, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] {
        let density = |steps: &usize| last.at("density", way.map(|part| part * steps));
        let peak = (0..48).max_by(|a, b| density(a).total_cmp(&density(b))).unwrap();
        let [before, own, after] = [peak - 1, peak, peak + 1].map(|steps| density(&steps));
        let crest = peak as f64 + 0.5 * (after - before) / (2. * own - before - after);
        let radius = way.iter().map(|&part| (part as f64 * crest + 0.5).powi(2)).sum::<f64>().sqrt() / 48.;
        println!("Sedov along {way:?}: {}", radius / exact);
        // That is about a cell.
        assert_close(radius, exact, 0.03);
    }
    assert_conserved(&scratch, &["mass", "energy"]);
}

#[test]
fn a_slanted_sound_wave_converges_at_second_order() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [1, 1]\ncell_size = 1\n[gas]\ngamma = 1.4\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
         [initial]\ndensity = '1.4 + 1.4e-7 * sin(2 * pi * (x + y))'\npressure = '1 + 1.4e-7 * sin(2 * pi * (x + y))'\n\
         velocity = ['1e-7 * sin(2 * pi * (x + y)) / sqrt(2)', '1e-7 * sin(2 * pi * (x + y)) / sqrt(2)']\n[time]\nend = 0.7071067811865476",
    );
    let errors = [32, 64, 128].map(|cells| {
        scratch.run().set(format!("domain.cell_size={}", 1. / cells as f64)).succeed();
        mean_error(&line(&scratch, "density")[..cells], |x| 1.4 + 1.4e-7 * (TAU * (x + 0.5 / cells as f64)).sin())
    });
    println!("sound wave: {errors:?}");
    assert_second_order(&errors);
}

#[test]
fn gravity_accelerates_and_the_material_rides_along() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [1]\ncells = [100]\n[gas]\ngamma = 1.4\ngravity = [2]\n[boundary]\nx = 'periodic'\n[time]\nend = 1\n\
         [initial]\ndensity = 1e-24\npressure = 1e-24\nmaterial = 'abs(x - 0.5) < 0.2'",
    );
    scratch.run().set("gas.precision=f32").succeed();
    line(&scratch, "velocity_x").into_iter().for_each(|speed| assert_close(speed, 2., 1e-4));
    let material = line(&scratch, "material");
    assert!(mean_error(&material, |x| f64::from((x - 0.5).abs() < 0.2)) < 0.015);
    assert!(material.iter().all(|share| (-1e-3..1.001).contains(share)), "{material:?}");
}

#[test]
fn stirring_has_its_strength_and_turbulence_conserves_everything() {
    let scratch = Scratch::bundled("mach-1-turbulence");
    let run = || scratch.run().set("domain.cells=[24, 24, 24]").set("initial.velocity=[0.1, 0.2, 0.3]");
    run().succeed();
    assert_close(scratch.column("history", "rms_mach")[0], 1.14f64.sqrt(), 1e-12);
    assert_conserved(&scratch, &["mass", "momentum_x", "momentum_y", "momentum_z", "energy"]);
    let driven = run().set("initial.stirring=").set("initial.velocity=").set("time.end=0.01");
    driven.set("gas.stirring={ acceleration = 3, correlation_time = 50 }").succeed();
    assert_close(scratch.column("history", "rms_mach").pop().unwrap(), 0.03, 1e-3);
}

/// Every kind of face and force, and enough violence for the fallback.
const EVERYTHING: &str = "[domain]\nsize = [21, 13, 11]\ncell_size = 1\n[time]\nsteps = 12\n[gas]\ngamma = 1.3\ngravity = [0, -0.1, 0]\n\
    stirring = { acceleration = 0.2, correlation_time = 0.3 }\n[initial]\ndensity = 'if(y < 5, 1, 1e-3)'\npressure = 1e-3\n\
    velocity = ['9 * sign(x - 12)', 'sin(z)', 0]\nstirring = 1\n[boundary]\nx_max = 'outflow'\ny = 'wall'\nz = 'periodic'\n\
    x_min = { type = 'inlet', density = '2 + sin(y + t)', velocity = [3, 1, 0], pressure = 1, material = 1 }\n\
    [[output]]\nname = 'fields'\nformat = 'vtk'\nevery = 0.2\nfields = ['density', 'velocity', 'pressure', 'material', 'vorticity']";

#[test]
fn threads_ranks_devices_and_restarts_give_the_same_bits() {
    let scratch = Scratch::new(EVERYTHING);
    for precision in ["gas.precision=f64", "gas.precision=f32"] {
        scratch.run().set(precision).args(["--threads", "1"]).succeed();
        let (exact, repairs) = (scratch.frames("fields"), scratch.finding("/repaired_cells"));
        let compare = |way: &str, call: Call| {
            call.set(precision).succeed();
            let frames = scratch.frames("fields");
            assert_eq!(scratch.finding("/repaired_cells"), repairs, "{way}");
            exact[exact.len() - 1].assert_same_bits(&frames[frames.len() - 1], way);
        };
        compare("threads", scratch.run().args(["--threads", "5"]));
        scratch.run().set(precision).set("time.steps=5").succeed();
        compare("restart", scratch.resume());
        if !lacks_feature("mpi") {
            compare("ranks", scratch.run().ranks(8));
        }
        if !lacks_gpu() {
            compare("GPU", scratch.run_on("gpu"));
        }
    }
}

#[test]
fn frames_fall_on_the_nearest_steps_and_a_fixed_step_is_kept() {
    let scratch = Scratch::bundled("sod");
    scratch.run().set("output[0].every=0.05").succeed();
    let times = Vec::from_iter(scratch.frames("fields").iter().map(|frame| frame.time));
    assert!(
        times.len() == 5 && (0..).zip(&times).all(|(n, time)| (time - 0.05 * f64::from(n)).abs() < 8e-4),
        "{times:?}"
    );
    scratch.resume().set("time.end=0.1").exit(2).mentions(&["t = 0.2 s", "past this case's end"]);
    scratch.run().set("time.dt=0.001").succeed();
    assert_eq!(scratch.finding("/steps"), 200.);
    scratch.run().set("time.dt=0.003").exit(1).mentions(&["Courant number", "time.dt"]);
}

#[test]
fn an_inlet_that_speeds_up_limits_the_step_that_it_acts_in() {
    let scratch = Scratch::new(
        "[domain]\nsize = [1]\ncells = [200]\n[gas]\ngamma = 1.4\n[time]\nend = 0.5\n\
         [initial]\ndensity = 1\npressure = 1e-4\n[boundary]\nx_max = 'outflow'\n\
         x_min = { type = 'inlet', density = 1, pressure = 1e-4, velocity = [0] }",
    );
    // The inflow is supersonic, so the momentum gained is the integral of its speed squared.
    for (speed, momentum) in [("tanh(t / 0.05)", 0.45), ("if(t > 0.2, 1, 0)", 0.3)] {
        for call in [scratch.run(), scratch.farm(1).args(["--fresh"])] {
            call.set(format!("boundary.x_min.velocity=['{speed}']")).succeed();
            assert_close(scratch.column("history", "momentum_x").pop().unwrap(), momentum, 0.01);
        }
    }
}

#[test]
fn mistakes_in_a_gas_are_named() {
    let scratch = Scratch::bundled("sod");
    for (setting, parts) in [
        ("gas.gamma=1", &["gas.gamma", "above 1"][..]),
        ("initial.pressure=", &["needs a `pressure`"]),
        ("initial.density=x - 0.5", &["initial.density", "(0.001953) m"]),
        ("initial.material=2", &["between 0 and 1"]),
        ("initial.stirring=1", &["two axes"]),
        ("boundary.x_max=periodic", &["the face opposite"]),
        ("boundary.y=wall", &["no y faces"]),
        ("time.dt=0.01", &["Courant number of 3.03"]),
        ("flow.viscosity=1", &["each picks a solver"]),
    ] {
        scratch.check().set(setting).exit(2).mentions(parts);
    }
    if !lacks_feature("mpi") {
        scratch.run().set("domain.cells=[9]").ranks(2).exit(2).mentions(&["as thin as 4 cells"]);
    }
}
