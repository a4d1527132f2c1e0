//! What is written is read back, or refused.

use crate::{plain, read};
use fastrand::Rng;
use rheon_segy::{Axis, Component, TraceHeader, Writer};
use std::array::from_fn;

/// Coordinates are whole multiples of 1 / `per_metre`.
fn random_header(random: &mut Rng, per_metre: f64) -> TraceHeader {
    let components = [Component::Pressure, Component::Vertical, Component::CrossLine, Component::InLine];
    let is_live = random.bool();
    let place = |random: &mut Rng| f64::from(random.i32(-700_000_000..700_000_000)) / per_metre;
    TraceHeader {
        shot: random.i32(..),
        channel: random.i32(..),
        component: components.get(random.usize(..5)).copied().filter(|_| is_live),
        is_live,
        source: from_fn(|_| place(random)),
        receiver: from_fn(|_| place(random)),
        midpoint: from_fn(|_| place(random)),
        lines: from_fn(|_| random.i32(..)),
        delay: f64::from(random.i16(-i16::MAX..)) / 10f64.powi(random.i32(0..8)),
    }
}

#[test]
fn random_files_come_back() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let samples =
            if seed % 10 == 0 { [32_767, 32_768, 65_535, 65_536][random.usize(..4)] } else { random.usize(1..50) };
        let is_whole = random.bool();
        let stored = if is_whole { random.u32(1..100_000).into() } else { 10f64.powf(12. * random.f64() - 6.) };
        let axis =
            if random.bool() { Axis::Time { interval: stored / 1e6 } } else { Axis::Depth { interval: stored / 1e3 } };
        let (ensemble, per_metre) = (random.usize(..40_000), 10f64.powi(random.i32(0..5)));
        let headers: Vec<_> = (0..random.usize(1..5)).map(|_| random_header(random, per_metre)).collect();
        let bits: Vec<_> = (0..headers.len() * samples).map(|_| random.u32(..)).collect();

        let mut writer = Writer::new(Vec::new(), axis, samples, ensemble, 7e8 / per_metre, &[]).unwrap();
        for (header, bits) in headers.iter().zip(bits.chunks(samples)) {
            writer.write(header, &bits.iter().copied().map(f32::from_bits).collect::<Vec<_>>()).unwrap();
        }
        let bytes = writer.finish().unwrap();
        let fits = is_whole && stored < 32_768. && samples.max(ensemble) < 32_768;
        assert_eq!(bytes[3500], if fits { 1 } else { 2 }, "seed {seed}");

        let file = read(&bytes).unwrap();
        let tolerance = if is_whole { 0. } else { 2. * f64::EPSILON };
        assert!((file.interval.unwrap() / (stored / 1e6) - 1.).abs() <= tolerance, "seed {seed}");
        assert_eq!(file.headers.into_iter().map(Result::unwrap).collect::<Vec<_>>(), headers, "seed {seed}");
        assert!(file.values.into_iter().map(f32::to_bits).eq(bits), "seed {seed}");
    }
}

#[test]
fn any_description_makes_forty_ebcdic_cards() {
    let description = ["Größe\nab".into(), "x".repeat(5000)];
    let mut writer = Writer::new(Vec::new(), Axis::Time { interval: 0.002 }, 1, 1, 0., &description).unwrap();
    writer.write(&TraceHeader::default(), &[0.]).unwrap();
    let bytes = writer.finish().unwrap();
    assert!(bytes[2 * 80..].starts_with(b"\xc3\x40\xf3\x40\xc7\x99\x6f\x6f\x85\x40"), "C 3 Gr??e");
    assert!(bytes[..3200].chunks(80).all(|card| card[0] == 0xc3));
    assert_eq!(bytes[38 * 80..3200], plain()[38 * 80..3200]);
}

#[test]
fn what_the_format_cannot_hold_is_refused() {
    let new = |interval, samples, reach| Writer::new(Vec::new(), Axis::Time { interval }, samples, 1, reach, &[]);
    for interval in [0., -1., f64::NAN, f64::INFINITY] {
        assert!(new(interval, 1, 1.).is_err());
    }
    assert!(new(1., 0, 1.).is_err() && new(1., usize::MAX, 1.).is_err());
    assert!(new(1., 1, 1e20).is_err() && new(1., 1, f64::NAN).is_err());

    let mut writer = new(1., 1, 1.).unwrap();
    let mut refusal = |header, values: &[f32]| writer.write(&header, values).unwrap_err().to_string();
    let zero = TraceHeader::default();
    assert_eq!(refusal(zero, &[0.; 2]), "trace 1: it has 2 samples, but the file's have 1");
    let far = TraceHeader { receiver: [3e5, 0., 0.], ..zero };
    assert_eq!(refusal(far, &[0.]), "trace 1: receiver x (bytes 81-84) cannot hold 300000 m");
    assert!(refusal(TraceHeader { source: [0., 0., f64::NAN], ..zero }, &[0.]).contains("bytes 49-52"));
    assert!(refusal(TraceHeader { delay: f64::NAN, ..zero }, &[0.]).contains("bytes 109-110"));
    assert!(writer.finish().is_err());
}
