use rheon_case::{Curve, Expr};
use std::sync::Arc;

const TIMES: [f64; 6] = [0.1, 0.2, 0.25, 0.7, 0.8, 1.1];
const VALUES: [f64; 6] = [1., 1.1, 9., 9., -2., 1.];

fn curve(repeats: bool) -> Curve {
    Curve::new("beat".into(), TIMES.into(), VALUES.into(), repeats)
}

#[test]
fn a_curve_meets_its_samples_with_no_overshoot_and_no_kink() {
    for curve in [curve(true), curve(false)] {
        for (times, values) in TIMES.windows(2).zip(VALUES.windows(2)) {
            let range = values[0].min(values[1]) - 1e-12..values[0].max(values[1]) + 1e-12;
            assert!((0..100).all(|n| range.contains(&curve.at(times[0] + 0.01 * n as f64 * (times[1] - times[0])))));
        }
        for (time, value) in TIMES.into_iter().zip(VALUES) {
            let [before, at, after] = [-1e-7, 0., 1e-7].map(|shift| curve.at(time + shift));
            assert!((at - value).abs() < 1e-12 && (before - 2. * at + after).abs() < 1e-9, "at {time}");
        }
    }
    assert!((curve(true).at(0.05) - curve(true).at(7.05)).abs() < 1e-12);
}

#[test]
fn a_curve_is_a_factor_in_time() {
    let expression = Expr::with_curves("y * beat", &[Arc::new(curve(true))]).unwrap();
    let (separated, mut values) = (expression.separate(), [0.; 2]);
    assert!(expression.uses_time() && separated.rest.is_none());
    assert_eq!(separated.products[0].1.to_string(), "beat");
    expression.eval_many(&[0.], &[1., 2.], &[0.], 0.5, &mut values);
    assert_eq!(values, [9., 18.]);
}
