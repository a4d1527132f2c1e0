//! Scalars against exact solutions and published values.

use crate::support::{Scratch, assert_close, assert_second_order};
use std::f64::consts::PI;

/// Still fluid between walls along x, to which a scalar's keys can be added.
const SLAB: &str = "[domain]\nsize = [1, 0.05]\ncell_size = 0.025\n[flow]\nviscosity = 0.1\ndensity = 1\n\
    reference_velocity = 0.01\nprecision = 'f64'\n[boundary]\nx = 'wall'\ny = 'periodic'\n[time]\nend = 40\n\
    [[scalar]]\nname = 'heat'\ndiffusivity = 0.1\n";

fn last(scratch: &Scratch, table: &str, label: &str, column: &str) -> f64 {
    scratch.series(table, label, column).pop().unwrap()
}

#[test]
fn a_carried_gaussian_converges_at_second_order_and_keeps_its_total() {
    let scratch = Scratch::bundled("gaussian");
    let errors = [32, 64, 128].map(|cells| {
        let dt = 1.6 / f64::from(cells * cells);
        scratch
            .run()
            .set(format!("domain.cells=[{cells}, {cells}]"))
            .set(format!("time.dt={dt}"))
            .set("time.end=0.25")
            .succeed();
        let (frame, totals) = (scratch.last(), scratch.column("scalars", "total"));
        totals.iter().for_each(|&total| assert_close(total, 2. * PI * 0.06 * 0.06, 1e-5));
        let variance = 0.06 * 0.06 + 4e-3 * frame.time;
        let from_centre = |at: f64, speed: f64| (at - speed * frame.time).rem_euclid(1.) - 0.5;
        frame.error("dye", |[x, y, _]| {
            0.06 * 0.06 / variance
                * (-(from_centre(x, 1.).powi(2) + from_centre(y, 0.5).powi(2)) / (2. * variance)).exp()
        })
    });
    assert_second_order(&errors);
    assert!(errors[2] < 4e-3, "{errors:?}");
}

#[test]
fn a_wave_on_seven_populations_decays_at_its_diffusivity_in_any_wind() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [1, 1, 1]\ncells = [32, 32, 32]\n[flow]\nviscosity = 0.01\ndensity = 1\n[time]\nend = 0.5\n\
         [initial]\nvelocity = [1, 0.6, 0.4]\n[boundary]\nx = 'periodic'\ny = 'periodic'\nz = 'periodic'\n\
         [[scalar]]\nname = 'dye'\ndiffusivity = 0.01\ninitial = '300 + sin(2 * pi * (x + y + z))'",
    );
    scratch.run().succeed();
    let frame = scratch.last();
    let power = frame.fluid("dye").iter().map(|(_, value)| 2. * (value - 300.).powi(2)).sum::<f64>() / 32768.;
    assert_close(-power.ln() / (24. * PI * PI * frame.time), 0.01, 0.012);
}

#[test]
fn the_heated_cavity_has_its_nusselt_number() {
    let scratch = Scratch::bundled("heated-cavity");
    for (rayleigh, nusselt) in [(1e3, 1.118), (1e4, 2.243), (1e5, 4.519)] {
        scratch
            .run()
            .set("domain.cells=[48, 48]")
            .set(format!("scalar[0].expansion={}", 2.895e-8 * rayleigh))
            .succeed();
        assert_close(scratch.finding("/scalars/temperature/fluxes/x_min") / (1200. * 2e-5), nusselt, 0.01);
        // Hot air rises.
        assert!(scratch.last().at("velocity_y", [4, 24, 0]) > 0.);
    }
}

#[test]
fn the_time_step_allows_for_later_values_and_a_distant_reference() {
    let scratch = Scratch::bundled("heated-cavity");
    let step = |setting: &str| scratch.check().set(setting).succeed().json()["dt"].as_f64().unwrap();
    let usual = step("time.end=20");
    assert_close(step("scalar[0].reference=284.5"), usual / 4., 1e-9);
    assert_close(step("scalar[0].boundary.x_min.value='300 + 3.5 * min(t / 10, 1)'"), usual / 2., 1e-9);
}

#[test]
fn two_buoyant_scalars_add_up() {
    let scratch = Scratch::bundled("heated-cavity");
    let case = std::fs::read_to_string(scratch.path("case.toml")).unwrap();
    let twin = "[[scalar]]\nname = 'salt'\ndiffusivity = 2e-5\nexpansion = -1.895e-3\n\
        boundary = { x_min = { value = -0.5 }, x_max = { value = 0.5 } }";
    let both = Scratch::new(&format!("{}\n{twin}", case.replace("2.895e-3", "1e-3")));
    both.run().set("domain.cells=[48, 48]").succeed();
    assert_close(both.finding("/scalars/temperature/fluxes/x_min") / (1200. * 2e-5), 4.519, 0.01);
}

#[test]
fn a_varying_diffusivity_carries_a_given_flux() {
    let scratch = Scratch::with_fields(&format!(
        "{SLAB}capacity = 4\nboundary = {{ x_min = {{ flux = 2 }}, x_max = {{ value = 7 }} }}"
    ));
    scratch.run().set("scalar[0].diffusivity='0.1 * (1 + x)'").succeed();
    assert!(scratch.last().error("heat", |[x, ..]| 7. + 5. * (2. / (1. + x)).ln()) < 2e-4);
    assert_close(last(&scratch, "fluxes", "x_min", "heat"), 0.1, 1e-9);
    assert_close(last(&scratch, "fluxes", "x_max", "heat"), -0.1, 1e-4);
}

#[test]
fn sources_and_values_that_vary_in_time_follow_a_made_up_solution() {
    // The first source splits into products, and the second does not.
    let exact = |x: f64, t: f64| (3. * x - t).sin();
    for source in [
        "(0.9 * cos(t) - sin(t)) * sin(3 * x) - (cos(t) + 0.9 * sin(t)) * cos(3 * x)",
        "0.9 * sin(3 * x - t) - cos(3 * x - t)",
    ] {
        let scratch = Scratch::with_fields(&format!(
            "{SLAB}initial = 'sin(3 * x)'\nsource = '{source}'\nboundary = {{ x = {{ value = 'sin(3 * x - t)' }} }}"
        ));
        let errors = [0.05, 0.025].map(|size| {
            scratch.run().set("time.end=2").set(format!("domain.cell_size={size}")).succeed();
            let frame = scratch.last();
            frame.error("heat", |[x, ..]| exact(x, frame.time))
        });
        assert_second_order(&errors);
        assert!(errors[1] < 2e-3, "{errors:?}");
    }
}

#[test]
fn heat_passes_through_a_solid_and_is_stored_by_its_capacity() {
    let case = format!(
        "{SLAB}initial = 300\n[scalar.boundary]\nx_min = {{ value = 301 }}\nx_max = {{ value = 300 }}\n\
         plate = {{ diffusivity = 0.2, capacity = 3 }}\n[[body]]\nname = 'plate'\nbox = {{ min = [0.5, -1], max = [2, 1] }}\n\
         [[probe]]\nname = 'within'\nat = [0.81, 0.02]"
    );
    let scratch = Scratch::with_fields(&case);
    scratch.run().succeed();
    // The resistances are 5 and 5/6.
    let (flux, frame) = (6. / 35., scratch.last());
    assert_close(last(&scratch, "fluxes", "plate", "heat"), -0.05 * flux, 1e-6);
    assert_close(frame.at("heat", [30, 0, 0]) - 300., flux * (1. - frame.centre([30, 0, 0])[0]) / 0.6, 1e-6);
    assert_close(last(&scratch, "probes", "within", "heat") - 300., flux * 0.19 / 0.6, 1e-6);

    // Shut in, the plate's own source warms a capacity of 1/2 + 3/2.
    let shut = Scratch::with_fields(&case.replace("x_m", "#").replace("capacity = 3", "capacity = 3, source = 0.8"));
    shut.run().set("time.end=5").succeed();
    assert_close(last(&shut, "scalars", "heat", "mean") - 300., 0.8 * 0.5 * shut.finding("/time") / 2., 1e-9);
}

/// Still fluid between two circles.
const RING: &str = "[domain]\nsize = [2.2, 2.2]\norigin = [-1.1, -1.1]\ncell_size = 0.05\n[flow]\nviscosity = 0.1\ndensity = 1\n\
    reference_velocity = 0.01\n[boundary]\nx = 'wall'\ny = 'wall'\n[time]\nend = 20\n\
    [[body]]\nname = 'core'\nsphere = { center = [0, 0], radius = 0.37 }\n\
    [[body]]\nname = 'shell'\nsphere = { center = [0, 0], radius = 1 }\ncontainer = true\n\
    [[probe]]\nname = 'between'\nat = [0.6, 0]\n\
    [[scalar]]\nname = 'heat'\ndiffusivity = 0.1\n[scalar.boundary]\nshell = { value = 0 }\n";

#[test]
fn a_fixed_value_on_a_curved_wall_is_of_second_order() {
    let scratch = Scratch::with_fields(&format!("{RING}core = {{ value = 1 }}"));
    let exact = |radius: f64| radius.ln() / 0.37f64.ln();
    let errors = [0.1, 0.025].map(|size| {
        scratch.run().set(format!("domain.cell_size={size}")).succeed();
        scratch.last().error("heat", |[x, y, _]| exact(x.hypot(y)))
    });
    assert!(errors[0] > 9. * errors[1] && errors[1] < 2e-4, "{errors:?}");
    assert_close(last(&scratch, "fluxes", "core", "heat"), -0.2 * PI / 0.37f64.ln(), 2e-3);
    assert_close(last(&scratch, "probes", "between", "heat"), exact(0.6), 2e-3);
}

#[test]
fn a_flux_on_a_curved_wall_covers_its_true_area() {
    let scratch = Scratch::with_fields(&format!("{RING}core = {{ flux = 1 }}"));
    scratch.run().set("time.end=40").succeed();
    assert_close(last(&scratch, "fluxes", "shell", "heat"), -2. * PI * 0.37, 0.015);
    assert!(scratch.last().error("heat", |[x, y, _]| -3.7 * x.hypot(y).ln()) < 0.015);
}

/// A channel with a cylinder, at Re 20.
const PLUME: &str = "[domain]\nsize = [1.2, 0.4]\ncell_size = 0.01\n[flow]\nviscosity = 1e-3\ndensity = 1\n[time]\nend = 40\n\
    [boundary]\nx_min = { type = 'inlet', velocity = [0.2, 0], ramp = 1 }\nx_max = 'outlet'\ny = 'slip'\n\
    [[body]]\nname = 'rod'\nsphere = { center = [0.3, 0.2], radius = 0.05 }\n\
    [[scalar]]\nname = 'heat'\ndiffusivity = 1e-3\ninitial = 300\n";

#[test]
fn what_enters_a_channel_leaves_it() {
    let scratch = Scratch::with_fields(&format!("{PLUME}boundary = {{ rod = {{ value = 310 }} }}"));
    scratch.run().succeed();
    let [inlet, outlet, rod] = ["x_min", "x_max", "rod"].map(|surface| last(&scratch, "fluxes", surface, "heat"));
    assert_close(inlet, 300. * 0.08, 1e-3);
    assert_close(-outlet - inlet, rod, 0.01);
    // Churchill and Bernstein (1977) give Nu 2.9 without the walls.
    assert!((2.8..3.4).contains(&(rod / (PI * 1e-3 * 10.))), "{rod}");
}

#[test]
fn a_uniform_scalar_stays_so_and_a_front_is_stable_without_diffusion() {
    let scratch = Scratch::with_fields(PLUME);
    scratch.run().set("time.end=2").succeed();
    assert!(scratch.last().fluid("heat").iter().all(|&(_, value)| value == 300.));

    let front = Scratch::with_fields(&format!("{PLUME}boundary = {{ x_min = {{ value = 301 }} }}"));
    front.run().set("scalar[0].diffusivity=1e-9").set("flow.viscosity=1e-4").succeed();
    assert!(last(&front, "scalars", "heat", "max") < 301.05);
    assert_close(last(&front, "scalars", "heat", "mean") - 300., 1., 1e-3);

    // With enough diffusion to flush the cells behind the rod, the shedding flow leaves it uniform.
    front.run().set("scalar[0].diffusivity=1e-4").set("flow.viscosity=1e-4").succeed();
    ["min", "max"]
        .into_iter()
        .for_each(|column| assert_close(last(&front, "scalars", "heat", column) - 300., 1., 0.015));
}

#[test]
fn eddies_mix_a_scalar_by_the_turbulent_schmidt_number() {
    let scratch = Scratch::with_fields(
        "[domain]\nsize = [1, 16]\ncell_size = 1\n[flow]\nviscosity = 0.01\ndensity = 1\nturbulence = 'smagorinsky'\n\
         turbulence_constant = 1\n[time]\nend = 20000\n[initial]\nvelocity = ['y / 16', 0]\n\
         [boundary]\nx = 'periodic'\ny_min = 'wall'\ny_max = { type = 'wall', velocity = [1, 0] }\n\
         [[scalar]]\nname = 'heat'\ndiffusivity = 0.02\nturbulent_schmidt = 2\ninitial = 'y / 16'\n\
         boundary = { y_min = { value = 0 }, y_max = { value = 1 } }",
    );
    scratch.run().set("time.end=3000").succeed();
    assert_close(last(&scratch, "fluxes", "y_max", "heat"), (0.02 + 1. / 32.) / 16., 0.01);
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new(PLUME);
    for (setting, words) in [
        ("name='Pressure'", "such a name"),
        ("name='velocity_x'", "such a name"),
        ("diffusivity='x - 0.5'", "greater than 0"),
        ("diffusivity='1 + t'", "not with t"),
        ("expansion=0.1", "needs gravity"),
        ("reference=1", "without `expansion`"),
        ("turbulent_schmidt=1", "without a turbulence model"),
        ("initial='1 / (y - y)'", "not a finite number"),
        ("boundary={ rood = { value = 1 } }", "did you mean `rod`"),
        ("boundary={ x_max = { flux = 1 } }", "an inlet or outlet takes"),
        ("boundary={ y = { diffusivity = 1 } }", "a wall or slip face takes"),
        ("boundary={ rod = { value = 1, flux = 1 } }", "a body takes"),
        ("boundary={ rod = { diffusivity = 1, capacity = 0.01 } }", "at least 0.4"),
    ] {
        scratch.check().set(format!("scalar[0].{setting}")).exit(2).mentions(&[words]);
    }
    scratch.check().set("flow.gravity=[0, -9.81]").exit(2).mentions(&["use `acceleration`"]);
}
