use super::{error, traces};
use rustfft::num_complex::Complex64;
use std::f64::consts::{PI, TAU};

/// Of 10 Hz.
fn ricker(time: f64) -> f64 {
    let square = (PI * (10. * time - 1.5)).powi(2);
    (1. - 2. * square) * (-square).exp()
}

fn ricker_rate(time: f64) -> f64 {
    (ricker(time + 1e-6) - ricker(time - 1e-6)) / 2e-6
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

fn spherical(from: [f64; 3], to: [f64; 3], speed: f64, time: f64) -> f64 {
    ricker(time - distance(from, to) / speed) / (4. * PI * distance(from, to))
}

fn integral(from: f64, to: f64, value: impl Fn(f64) -> f64) -> f64 {
    (0..2000).map(|n| value(from + (f64::from(n) + 0.5) * (to - from) / 2000.)).sum::<f64>() * (to - from) / 2000.
}

fn within(what: &str, found: f64, most: f64) {
    println!("{what}: {:.3}%", 100. * found);
    assert!(found < most, "{what}: {found}");
}

fn spectrum(trace: &[f64], interval: f64, frequency: f64) -> Complex64 {
    trace.iter().enumerate().map(|(n, value)| Complex64::cis(-TAU * frequency * n as f64 * interval) * value).sum()
}

#[test]
fn pressure_is_exact_twenty_wavelengths_away() {
    let (source, receivers) = ([53., 204., 196.5], [[3053., 211., 190.], [400., 333., 101.]]);
    let (traces, interval) = traces(&format!(
        "domain = {{ size = [3100, 400, 400], cell_size = 10 }}\nwave = {{ physics = 'acoustic', vp = 1500 }}\ntime.end = 2.3
         source = [{{ at = {source:?}, ricker = 10 }}]\nreceiver = [{{ at = {:?} }}, {{ at = {:?} }}]",
        receivers[0], receivers[1]
    ));
    for (trace, at) in traces.iter().zip(receivers) {
        within("acoustic", error(trace, |n| spherical(source, at, 1500., n as f64 * interval)), 0.01);
    }
}

#[test]
fn a_line_source_is_exact_in_every_physics() {
    for physics in ["'acoustic'", "'elastic', vs = 0, density = 1300", "'viscoelastic', vs = 0, density = 900, q = 1e6"]
    {
        let (traces, interval) = traces(&format!(
            "domain = {{ size = [1000, 800], cell_size = 10, origin = [-100, 50] }}\nwave = {{ physics = {physics}, vp = 2000 }}
             time.end = 0.8\nsource = [{{ at = [3, 204], ricker = 10 }}]\nreceiver = [{{ at = [603, 654] }}]"
        ));
        let exact = |time: f64| integral(0., 3., |angle| ricker(time - 750. / 2000. * angle.cosh())) / TAU;
        within(physics, error(&traces[0], |n| exact(n as f64 * interval)), 0.002);
    }
}

/// Between equal speeds, a step in density reflects the same share at every angle.
#[test]
fn a_free_surface_and_a_step_in_density_are_mirrors() {
    let (source, at) = ([104., 101., 23.], [355., 133., 16.5]);
    let kinds = ["'acoustic'", "'elastic', vs = 0"];
    for (physics, (below, reflected, most)) in
        kinds.into_iter().flat_map(|kind| [(kind, (1000, 0., 0.005)), (kind, (2000, 1f64 / 3., 0.035))])
    {
        let (traces, interval) = traces(&format!(
            "domain = {{ size = [450, 250, 300], cell_size = 10 }}\ntime.end = 0.6\nboundary.z_min = 'free'
             wave = {{ physics = {physics}, vp = 2000, density = 'if(z < 205, 1000, {below})' }}
             source = [{{ at = {source:?}, ricker = 10 }}]\nreceiver = [{{ at = {at:?} }}]"
        ));
        let pair = |round: i32, time: f64| {
            let image =
                |depth: f64| spherical([source[0], source[1], f64::from(round) * 410. + depth], at, 2000., time);
            (-reflected).powi(round.abs()) * (image(source[2]) - image(-source[2]))
        };
        within(physics, error(&traces[0], |n| (-4..=4).map(|round| pair(round, n as f64 * interval)).sum()), most);
    }
}

/// Stokes's solution (Aki and Richards, equation 4.23), and the pressure of an explosion.
#[test]
fn elastic_waves_are_exact() {
    let (source, at, force, [vp, vs, density]) =
        ([52., 47., 55.5], [451., 263., 338.], [2., -1., 3.], [3000., 1700., 2400.]);
    let run = |kind: &str, components: &str| {
        traces(&format!(
            "domain = {{ size = [500, 300, 400], cell_size = 10 }}\ntime.end = 0.65
             wave = {{ physics = 'elastic', vp = {vp}, vs = {vs}, density = {density} }}
             source = [{{ at = {source:?}, ricker = 10 {kind} }}]\nreceiver = [{{ at = {at:?}, components = [{components}] }}]"
        ))
    };
    let ((traces, interval), far) = (run(&format!(", force = {force:?}"), "'vx', 'vy', 'vz'"), distance(source, at));
    let way = [0, 1, 2].map(|axis| (at[axis] - source[axis]) / far);
    for (axis, trace) in traces.iter().enumerate() {
        let along = way[axis] * (0..3).map(|other| way[other] * force[other]).sum::<f64>();
        let exact = |time: f64| {
            let near = (3. * along - force[axis]) / far.powi(3)
                * integral(far / vp, far / vs, |lag| lag * ricker_rate(time - lag));
            let [first, second] = [vp, vs].map(|speed| ricker_rate(time - far / speed) / (speed * speed * far));
            (near + along * first - (along - force[axis]) * second) / (4. * PI * density)
        };
        within("force", error(trace, |n| exact(n as f64 * interval)), 0.005);
    }
    let (traces, share) = (run("", "'pressure'").0, (1. - 4. / 3. * (vs / vp).powi(2)).powi(2));
    within("explosion", error(&traces[0], |n| share * spherical(source, at, vp, n as f64 * interval)), 0.005);
}

/// In a solid with equal Lamé parameters it has 0.9194 of the shear speed.
#[test]
fn a_rayleigh_wave_has_its_speed() {
    let (traces, interval) = traces(
        "domain = { size = [4200, 600], cell_size = 10 }\ntime.end = 2.6\nboundary.y_min = 'free'
         wave = { physics = 'elastic', vp = 3464.1, vs = 2000, density = 2000 }
         source = [{ at = [100, 0], ricker = 10, force = [0, 1] }]
         receiver = [{ from = [3000, 0], to = [4000, 0], count = 2, components = ['vz'] }]",
    );
    let [near, far] = [0, 1].map(|trace| spectrum(&traces[trace], interval, 10.));
    let phase = TAU * 10. * 1000. / (0.9194 * 2000.);
    within("Rayleigh's speed", ((far / near * Complex64::cis(phase)).arg() / phase).abs(), 0.005);
    within("Rayleigh's amplitude", ((far / near).norm() - 1.).abs(), 0.03);
}

#[test]
fn waves_fade_by_their_q_and_keep_their_speed() {
    for (q, force, speed) in [(20., "[1, 0]", 3000.), (20., "[0, 1]", 1800.), (100., "[0, 1]", 1800.)] {
        // The two kinds of wave are told apart by the pressure, and by the time.
        let run = |physics: &str| {
            traces(&format!(
                "domain = {{ size = [3200, 1000], cell_size = 10 }}\ntime.end = 2.2
                 wave = {{ physics = {physics}, vp = 3000, vs = 1800, density = 2000 }}
                 source = [{{ at = [100, 500], ricker = 10, force = {force} }}]
                 receiver = [{{ from = [2100, 500], to = [3100, 500], count = 2, components = ['{}'] }}]",
                if speed > 2000. { "pressure" } else { "vz" }
            ))
        };
        let ((lossless, interval), (lossy, _)) = (run("'elastic'"), run(&format!("'viscoelastic', q = {q}")));
        for frequency in [4., 10., 18.] {
            let passage = |traces: &[Vec<f64>]| {
                let arrival = |trace: usize| {
                    let first = (((2000. + 1000. * trace as f64) / speed - 0.2) / interval) as usize;
                    spectrum(&traces[trace][first..], interval, frequency)
                };
                arrival(1) / arrival(0)
            };
            let (change, phase) = (passage(&lossy) / passage(&lossless), TAU * frequency * 1000. / speed);
            let found = (phase - change.arg()) / (-2. * change.norm().ln());
            within(&format!("Q of {q} at {frequency} Hz"), (found / q - 1.).abs(), 0.04);
            assert!(frequency != 10. || change.arg().abs() < 1e-3 * phase, "{change}");
        }
    }
}

/// Against a model so large that nothing comes back. Waves graze the absorbing layers, which a sponge cannot bear.
#[test]
fn layers_reflect_little() {
    for (physics, kind) in [("'acoustic'", ""), ("'elastic', vs = 1300, density = 2000", ", force = [1, 1]")] {
        let run = |margin: f64, face: &str, source: &str| {
            let (size, start) = (1200. + 2. * margin, -margin);
            let components = if kind.is_empty() { "'pressure'" } else { "'vx', 'vz'" };
            traces(&format!(
                "domain = {{ size = [{size}, {size}], origin = [{start}, {start}], cell_size = 10 }}\ntime.end = 1.6
                 wave = {{ physics = {physics}, vp = 2400 }}\nboundary = {{ x = '{face}', y = '{face}' }}
                 source = [{{ at = {source}, ricker = 10 {kind} }}]
                 receiver = [{{ from = [1190, 10], to = [1190, 1190], count = 3, components = [{components}] }},
                             {{ from = [0, 0], to = [0, 1190], count = 3, components = [{components}] }}]"
            ))
            .0
        };
        for (face, source, most) in [("absorbing", "[100, 20]", 0.001), ("sponge", "[500, 700]", 0.1)] {
            let unbounded = run(2400., "absorbing", source);
            let peak = |values: &mut dyn Iterator<Item = f64>| values.fold(0., |most, value| value.abs().max(most));
            let share = |(found, right): (&Vec<f64>, &Vec<f64>)| {
                peak(&mut found.iter().zip(right).map(|(a, b)| a - b)) / peak(&mut right.iter().copied())
            };
            let shares = Vec::from_iter(run(0., face, source).iter().zip(&unbounded).map(share));
            within(&format!("{physics}, {face}"), peak(&mut shares.into_iter()), most);
        }
    }
}

/// Densities and speeds jump about from sample to sample, as far as they may.
#[test]
fn the_roughest_models_are_stable() {
    let noise = |seed: u32| format!("(sin({seed}e3 * x + 7.7 * x * y + {seed}.3 * y * y) > 0)");
    for (seed, physics) in [
        (1, "'acoustic'".into()),
        (2, "'elastic', vs = 0".into()),
        (3, format!("'elastic', vs = '1500 * {}'", noise(9))),
    ] {
        for density in [noise(seed), "(y == 200)".into(), "(y != 200)".into(), "(y > 200)".into()] {
            let (traces, _) = traces(&format!(
                "domain = {{ size = [400, 400], cell_size = 10 }}\ntime.end = 6\nboundary = {{ y_min = 'free', x = 'sponge', y_max = 'sponge' }}
                 wave = {{ physics = {physics}, vp = 2000, density = '1000 + 9000 * {density}' }}
                 source = [{{ at = [203, 196], ricker = 10 }}]\nreceiver = [{{ at = [150, 210] }}]"
            ));
            let energies = Vec::from_iter(
                traces[0]
                    .chunks(traces[0].len() / 2 + 1)
                    .map(|half| half.iter().map(|value| value * value).sum::<f64>()),
            );
            assert!(energies[1] < 2. * energies[0], "{physics} {density}: {energies:?}");
        }
    }
}

/// Under a fluid's surface, a level velocity is odd as the pressure is.
#[test]
fn velocities_are_exact_just_under_a_fluids_surface() {
    let (traces, interval) = traces(
        "domain = { size = [500, 300], cell_size = 10 }\ntime.end = 0.5\nboundary.y_min = 'free'
         wave = { physics = 'elastic', vp = 2000, vs = 0, density = 1000 }
         source = [{ at = [100, 200], ricker = 10 }]\nreceiver = [{ at = [400, 3], components = ['vx', 'vz'] }]",
    );
    for (trace, axis) in traces.iter().zip([0, 2]) {
        let from = |depth: f64, time: f64| {
            let far = distance([100., 0., depth], [400., 0., 3.]);
            let radial = integral(0., 3., |angle| angle.cosh() * ricker(time - far / 2000. * angle.cosh()))
                / (TAU * 1000. * 2000.);
            radial * [300., 0., 3. - depth][axis] / far
        };
        within("velocity", error(trace, |n| from(200., n as f64 * interval) - from(-200., n as f64 * interval)), 0.01);
    }
}

/// Some of its guided waves run backwards, and a bare absorbing layer amplifies those.
#[test]
fn waves_die_away_in_a_soft_soil() {
    let (traces, _) = traces(
        "domain = { size = [600, 200], cell_size = 5 }\ntime.end = 20\nboundary.y_min = 'free'
         wave = { physics = 'elastic', vp = 'if(z < 30, 1500, 3500)', vs = 'if(z < 30, 250, 2000)', density = 2000 }
         source = [{ at = [300, 10], ricker = 4, force = [0, 1] }]\nreceiver = [{ at = [20, 0], components = ['vz'] }]",
    );
    let peaks = Vec::from_iter(
        traces[0].chunks(traces[0].len() / 4 + 1).map(|part| part.iter().fold(0., |most, value| value.abs().max(most))),
    );
    assert!(peaks[3] < peaks[1] && peaks[3] < 0.1 * peaks[0], "{peaks:?}");
}
