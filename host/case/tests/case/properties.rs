//! Properties that hold for seeded random input.

use fastrand::Rng;
use rheon_case::{Expr, MAX_PRODUCTS};

use crate::schema::{CASE, read};

/// Shapes of expressions, in which each `_` stands for a smaller one. These stay finite and well conditioned.
const TAME: &[&str] = &[
    "(_ + _)",
    "(_ - _)",
    "(_ * _)",
    "(_ * _)",
    "(_ / (2 + sin(_)))",
    "(_ / (exp(t) * cosh(y)))",
    "(-_)",
    "cos(_)",
    "(_^2)",
    "min(_, _)",
    "if(t < 0.3, _, _)",
    "if(x > y, _, _)",
    "if(z > t, _, _)",
];
const WILD: &[&str] =
    &["_ / _", "_ ^ _", "_ - _ * _", "-_", "sqrt(_)", "ln(_)", "(_ <= _)", "if(_, _, _)", "mod(_, _)", "max(_, _, _)"];

fn random_text(rng: &mut Rng, shapes: &[&str], depth: usize) -> String {
    if depth == 0 || rng.u8(..6) == 0 {
        return rng.choice(["x", "y", "z", "t", "t", "0", "1", "0.7"]).unwrap().to_owned();
    }
    let mut pieces = rng.choice(shapes).unwrap().split('_');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| text + &random_text(rng, shapes, depth - 1) + piece)
}

fn random_value(rng: &mut Rng) -> f64 {
    2.0 * rng.f64() - 1.0
}

#[test]
fn separated_parts_sum_back() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let whole: Expr = random_text(&mut rng, TAME, 4).parse().unwrap();
        let parts = whole.separate();
        assert!(parts.products.len() <= MAX_PRODUCTS);
        for (index, (space, time)) in parts.products.iter().enumerate() {
            assert!(!space.uses_time() && !(0..3).any(|axis| time.uses_axis(axis)), "{whole}");
            assert!(parts.products[..index].iter().all(|(_, earlier)| earlier != time), "{whole}");
            assert_eq!(&space.to_string().parse::<Expr>().unwrap(), space);
        }
        let (at, t) = ([(); 3].map(|()| random_value(&mut rng)), rng.f64());
        let products = parts.products.iter().map(|(space, time)| space.eval(at, t) * time.eval(at, t));
        let terms: Vec<f64> = products.chain(parts.rest.map(|rest| rest.eval(at, t))).collect();
        let scale = terms.iter().fold(1.0, |sum, term| sum + term.abs());
        assert!((terms.iter().sum::<f64>() - whole.eval(at, t)).abs() < 1e-13 * scale, "{whole}");
    }
}

#[test]
fn columns_have_the_bits_of_single_points() {
    let mut rng = Rng::with_seed(2);
    for shapes in [TAME, WILD].repeat(500) {
        let Ok(expr) = random_text(&mut rng, shapes, 4).parse::<Expr>() else { continue };
        let count = rng.choice([0, 1, 7, 256, 600]).unwrap();
        let axes = [(); 3].map(|()| {
            let length = if rng.bool() { 1 } else { count };
            (0..length).map(|_| random_value(&mut rng)).collect::<Vec<f64>>()
        });
        let (t, mut out) = (rng.f64(), vec![0.0; count]);
        expr.eval_many(&axes[0], &axes[1], &axes[2], t, &mut out);
        for (point, value) in out.into_iter().enumerate() {
            let single = expr.eval(axes.each_ref().map(|axis| axis[point % axis.len()]), t);
            assert!(value.to_bits() == single.to_bits() || value.is_nan() && single.is_nan(), "{expr}");
        }
    }
}

fn damaged(rng: &mut Rng, text: &str) -> String {
    let junk: Vec<char> = "[]{}()=.,\"'#\\\n\r\t\0 +-*/^<>!_019eExtπ“−\u{feff}\u{a0}🌊".chars().collect();
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..5) {
        let start = rng.usize(..=characters.len());
        let end = (start + rng.usize(..3)).min(characters.len());
        characters.splice(start..end, rng.choice(&junk).copied().filter(|_| rng.u8(..4) > 0));
    }
    characters.into_iter().collect()
}

#[test]
fn damaged_expressions_never_panic() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..20_000 {
        let text = random_text(&mut rng, WILD, 2);
        if let Ok(expr) = damaged(&mut rng, &text).parse::<Expr>() {
            expr.eval([0.5; 3], 0.5);
            expr.separate();
        }
    }
}

#[test]
fn damaged_cases_never_panic_or_speak_rust() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..20_000 {
        let (text, argument) = (damaged(&mut rng, CASE), damaged(&mut rng, "body[0].sphere.center=[1, 2, 3]"));
        for error in [read(&text, &[]), read(CASE, &[&argument])].into_iter().filter_map(Result::err) {
            let message = error.to_string();
            assert!(
                !["f64", "u32", "usize", "struct", "variant"].iter().any(|word| message.contains(word)),
                "{message}"
            );
        }
    }
}
