//! Tracers against exact paths.

use crate::support::{Scratch, assert_close, lacks_feature};

#[test]
fn a_solid_rotation_keeps_each_radius_and_each_tracer_for_ten_turns() {
    let scratch = Scratch::bundled("turntable");
    let ranks = if lacks_feature("mpi") { 1 } else { 2 };
    scratch.run().set("domain.cells=[44, 44]").set("tracer[0].box.max=[0.08, 0]").ranks(ranks).succeed();
    let [first, last] = &scratch.points("tracers")[..] else { panic!("two frames") };
    assert_eq!(last.ids, Vec::from_iter(0..1000));
    for (start, [x, y, _]) in first.positions.iter().zip(&last.positions) {
        assert_close(x.hypot(*y), start[0], 1e-3);
        assert!(y.atan2(*x).abs() < 0.01 * 62.8, "{x}, {y}");
    }
    assert!(scratch.column("tracer_counts", "present").iter().all(|&count| count == 1000.));
}

const STREAM: &str = "[domain]\nsize = [3, 1, 1]\ncell_size = 0.125\n[flow]\nviscosity = 0.01\ndensity = 1\n[time]\nend = 5\n\
    [initial]\nvelocity = [1, 0.5, 0]\n[boundary]\nx_min = { type = 'inlet', velocity = [1, 0.5, 0], name = 'mouth' }\n\
    x_max = 'outlet'\ny = 'periodic'\nz = 'slip'\n[[tracer]]\nname = 'smoke'\ninlet = 'mouth'\ncount = 50\nevery = 0.4\nuntil = 4\n";

#[test]
fn tracers_enter_wrap_and_leave() {
    let ball = "[[tracer]]\nname = 'ball'\nsphere = { center = [1, 0.5, 0.5], radius = 0.2 }\ncount = 400\nfrom = 4.5";
    let scratch = Scratch::new(&format!("{STREAM}{ball}\n[[output]]\nname = 'all'\npoints = 'tracers'\nevery = 0.25"));
    scratch.run().succeed();
    let frames = scratch.points("all");
    let last = frames.last().unwrap();
    // Those of the last three seconds.
    assert_eq!(last.ids[..250], Vec::from_iter(300..550));
    assert_eq!(scratch.series("tracer_counts", "smoke", "released").pop(), Some(550.));
    assert_eq!(last.ids.len(), 650);
    for (number, (id, [x, y, z])) in last.ids.iter().zip(&last.positions).enumerate() {
        let age = last.arrays["age"][number];
        let drift = last.arrays["velocity_y"][number];
        assert_close(drift, 0.5, 0.01);
        if last.arrays["set"][number] == 1. {
            assert!((x - 1. - age).hypot(y - 0.5 - drift * age).hypot(z - 0.5) < 0.2001);
            continue;
        }
        let (young, place) = frames.iter().find_map(|frame| Some((frame, frame.ids.binary_search(id).ok()?))).unwrap();
        assert!((x - age).abs() < 1e-3, "{x} at the age {age}");
        assert!(
            ((young.positions[place][1] + drift * (last.time - young.time) - y + 0.5).rem_euclid(1.) - 0.5).abs()
                < 1e-3
        );
    }
}

#[test]
fn tracers_are_released_only_into_the_fluid_and_stay_there() {
    let body = "[[body]]\nbox = { min = [1, -1, 0.25], max = [1.5, 2, 0.75] }\n";
    let scratch = Scratch::new(&format!("{STREAM}{body}[[output]]\nname = 'all'\npoints = 'tracers'\nevery = 1"));
    let tracers = |corners: &str| format!("tracer=[{{ name = 'dust', count = 2000, box = {{ {corners} }} }}]");
    scratch.run().set(tracers("min = [0, 0, 0], max = [2, 1, 1]")).succeed();
    let (frames, depth) = (scratch.points("all"), |[x, _, z]: &[f64; 3]| 0.25 - (x - 1.25).abs().max((z - 0.5).abs()));
    assert!(frames[0].ids.len() > 1950 && frames[0].positions.iter().all(|place| depth(place) <= 0.));
    assert!(
        frames
            .iter()
            .flat_map(|frame| &frame.positions)
            .all(|place| depth(place) < 0.0625 && (0.0..1.).contains(&place[2]))
    );
    scratch.run().set(tracers("min = [1.1, 0, 0.4], max = [1.4, 1, 0.6]")).exit(2).mentions(&["dust holds no fluid"]);
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new(STREAM);
    for (setting, words) in [
        ("inlet='moth'", "did you mean `mouth`"),
        ("inlet=", "exactly one of"),
        ("count=0", "must be from 1"),
        ("every=", "without `every`"),
        ("every=1e-12", "too many tracers"),
        ("from=9", "before `from`"),
    ] {
        scratch.check().set(format!("tracer[0].{setting}")).exit(2).mentions(&[words]);
    }
}
