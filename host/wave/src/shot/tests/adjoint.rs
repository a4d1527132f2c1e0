use super::{case, error, machine, shoot};
use crate::case::{Component, Earth, Property, Seismic, Station};
use crate::propagate::{Medium, Wavefield};
use crate::shot::Traces;
use crate::shot::traces::Transforms;
use fastrand::Rng;
use rheon_comm::World;
use rheon_segy::{Axis, TraceHeader, Writer};

/// A small, uneven model with any boundaries, and stations anywhere in it.
fn random_case(random: &mut Rng, axes: usize, is_elastic: bool, more: &str) -> String {
    let mut point =
        |depth: f64| format!("{:?}", &[30. + 120. * random.f64(), 30. + 120. * random.f64(), depth][3 - axes..]);
    let (source, receivers) = (point(13.), [point(4.), point(77.), point(160.)]);
    let mut face = || {
        format!(
            "{{ type = '{}', cells = {} }}",
            ["absorbing", "absorbing", "sponge"][random.usize(..3)],
            random.usize(8..12)
        )
    };
    let faces = ["x_min", "x_max", "z_max", "y_min", "y_max"][..2 * axes - 1]
        .iter()
        .map(|name| format!("{name} = {}, ", face()))
        .collect::<String>();
    let top = if face().contains("sponge") || face().contains("sponge") { "'free'".into() } else { face() };
    let (solid, force, components) = match is_elastic {
        true => (
            "'elastic', vs = '(z + 20 > x / 4) * (1200 + 3 * z + 100 * sin(x / 20))'",
            format!(", force = {:?}", &[1., 0.5, -2.][3 - axes..]),
            "'pressure', 'vx', 'vz'",
        ),
        false => ("'acoustic'", String::new(), "'pressure'"),
    };
    format!(
        "domain = {{ size = {:?}, cell_size = 10 }}\ntime = {{ end = 0.25, sample_interval = 0.004 }}\nboundary = {{ {faces} z_min = {top} }}
         wave = {{ physics = {solid}, vp = '2500 + 2 * z + 200 * sin(x / 30 + y / 50)', density = '1500 + 700 * (z + x / 3 > 90)' {more} }}
         source = [{{ at = {source}, ricker = 14 {} }}]\nreceiver = [{}]",
        &[180; 3][..axes],
        if random.bool() { &force } else { "" },
        receivers.map(|at| format!("{{ at = {at}, components = [{components}] }}")).join(", ")
    )
}

fn each_kind(mut test: impl FnMut(&mut Rng, usize, bool)) {
    let mut random = Rng::with_seed(3);
    for (axes, is_elastic) in [2, 2, 2, 2, 3].into_iter().flat_map(|axes| [(axes, false), (axes, true)]) {
        test(&mut random, axes, is_elastic);
    }
}

/// From any signals at the sources to the traces, and from any traces back.
#[test]
fn the_adjoint_passes_the_dot_product_test() {
    each_kind(|random, axes, is_elastic| {
        let (text, world) = (random_case(random, axes, is_elastic, ""), World::alone());
        let (case, machine) = (&case(&text), machine(&world));
        let (shot, mesh) = (&case.survey.shots[0], case.mesh(0));
        let (split, (transforms, ..)) = (mesh.split(1).unwrap(), Transforms::new::<f64>(case, shot));
        let medium = Medium::<f64>::new(case, &case.earth, mesh, machine.place(&split), 14.).unwrap();
        let (receivers, steps) = (case.survey.receivers(0).unwrap(), transforms.steps);
        let components = [Component::Pressure]
            .into_iter()
            .chain(case.grid.each_axis().filter(|_| is_elastic).map(Component::Velocity));
        let sources = Vec::from_iter(components.map(|component| Station { at: shot.layout.source, component }));
        let run = |from: &[Station], to: &[Station], inputs: &[f64]| {
            let mut field = Wavefield::new(&medium, from, to, steps).unwrap();
            field
                .set_inputs(inputs)
                .and_then(|()| field.advance_to(steps, &|_, _, _| Ok(())))
                .and_then(|()| field.outputs())
                .unwrap()
        };
        // So that velocities count as much as pressures.
        let mut noise =
            |station: &Station| (random.f64() - 0.5) * if station.component == Component::Pressure { 1. } else { 4e6 };
        let inputs = Vec::from_iter(sources.iter().cycle().take(steps * sources.len()).map(&mut noise));
        let pull = Traces(
            receivers.iter().map(|station| (0..case.timing.record.count).map(|_| noise(station)).collect()).collect(),
        );

        let traces = transforms.traces(&run(&sources, &receivers, &inputs), &receivers).unwrap();
        let there: f64 = traces.0.iter().flatten().zip(pull.0.iter().flatten()).map(|(a, b)| a * b).sum();
        let signals = &transforms.transposed(&pull, &receivers);
        let reversed = Vec::from_iter((0..steps).rev().flat_map(|step| signals.iter().map(move |signal| signal[step])));
        let outputs = run(&receivers, &sources, &reversed);
        let back: f64 =
            outputs.chunks(sources.len()).rev().flatten().zip(&inputs).map(|(a, b)| a * b * transforms.scale).sum();
        println!("{:.1e}", back / there - 1.);
        assert!((back / there - 1.).abs() < 1e-10, "{there} {back}\n{text}");
    });
}

/// The same case as an inversion, of traces from a faster earth.
fn inversion(text: impl Fn(&str) -> String, folder: &std::path::Path, more: &str) -> Seismic {
    let (truth, path) = (case(&text("").replace("2500 +", "2600 +")), folder.join("observed.sgy"));
    let (file, samples) = (std::fs::File::create(&path).unwrap(), truth.timing.record.count);
    let mut writer = Writer::new(file, Axis::Time { interval: 0.004 }, samples, 1, 1., &[]).unwrap();
    for trace in shoot(&truth, &truth.earth, |shooting| shooting.model::<f32>()).0 {
        let values = Vec::from_iter(trace.iter().map(|&value| value as f32));
        writer.write(&TraceHeader { is_live: true, ..TraceHeader::default() }, &values).unwrap();
    }
    case(&text(&format!(", task = 'invert', observed = {path:?} {more}")))
}

/// What the gradient leaves of a change in the misfit falls as the square of the step.
#[test]
fn the_gradient_passes_a_taylor_test() {
    let folder = tempfile::tempdir().unwrap();
    each_kind(|random, axes, is_elastic| {
        let seed = random.u64(..);
        let text = |more: &str| random_case(&mut Rng::with_seed(seed), axes, is_elastic, more);
        let (case, band) = (&inversion(text, folder.path(), ", precision = 'f64'"), random.bool().then_some(12.));
        let (grid, samples) = (&case.grid, case.grid.whole().cells());
        let start = [&case.earth.vp, &case.earth.vs]
            .map(|speed| Vec::from_iter(speed.read(grid, grid.whole()).into_iter().map(f32::round)));
        let sense = |speeds: &[Vec<f32>; 2]| {
            let [vp, vs] = speeds.each_ref().map(|values| Property::Values(values[..].into()));
            shoot(case, &Earth { vp, vs, ..case.earth.clone() }, |shooting| shooting.sense::<f64>(band))
        };
        let first = sense(&start);
        let usual = &inversion(text, folder.path(), "");
        let [vp, vs] = start.each_ref().map(|values| Property::Values(values[..].into()));
        let quick = shoot(usual, &Earth { vp, vs, ..usual.earth.clone() }, |shooting| shooting.sense::<f32>(band));
        for (quick, exact) in quick.values.chunks(samples).zip(first.values.chunks(samples)).skip(1) {
            println!("f32: {:.1e}", error(quick, |sample| exact[sample]));
            assert!(error(quick, |sample| exact[sample]) < 3e-3);
        }
        for (speed, gradient) in first.values.chunks(samples).skip(1).enumerate() {
            let is_free = |sample: [usize; 3]| {
                grid.each_axis().all(|axis| (case.boundary.0[axis][0].cells.min(1)..17).contains(&sample[axis]))
            };
            let free = grid.whole().iter().zip(&start[speed]).map(|(sample, &value)| is_free(sample) && value > 0.);
            let way = Vec::from_iter(free.map(|is_free| f32::from(is_free) * f32::from(random.i8(-4..8))));
            let slope: f64 = gradient.iter().zip(&way).map(|(gradient, &way)| gradient * f64::from(way)).sum();
            let [long, short] = [1. / 4., 1. / 16.].map(|step: f32| {
                let mut speeds = start.clone();
                speeds[speed].iter_mut().zip(&way).for_each(|(value, way)| *value += step * way);
                sense(&speeds).misfit.in_band - first.misfit.in_band - f64::from(step) * slope
            });
            println!("{:.2} {:.1e}", long / short, (16. * short - long) / 3. * 4. / slope);
            assert!((long / short - 16.).abs() < 0.3, "{long} {short} {slope}\n{}", text(""));
        }
    });
}

#[test]
fn a_gradient_has_the_same_bits_in_any_memory() {
    let folder = tempfile::tempdir().unwrap();
    for is_elastic in [false, true] {
        let text = |more: &str| random_case(&mut Rng::with_seed(5), 2, is_elastic, more);
        let [ample, tight, least] = ["1GB", if is_elastic { "500kB" } else { "150kB" }, "1B"].map(|memory| {
            let case = inversion(text, folder.path(), &format!(", memory = '{memory}'"));
            shoot(&case, &case.earth, |shooting| Ok((shooting.sense::<f32>(None)?.values, shooting.effort.updates)))
        });
        assert!(ample.0 == tight.0 && ample.0 == least.0);
        assert!(ample.1 < tight.1 && tight.1 < least.1, "{} {} {}", ample.1, tight.1, least.1);
    }
}
