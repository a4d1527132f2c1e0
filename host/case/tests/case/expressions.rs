//! Values, errors and separation of chosen expressions.

use std::f64::consts::{E, FRAC_PI_4, PI};

use rheon_case::{Expr, MAX_EXPR_BYTES, MAX_EXPR_NESTING, MAX_PRODUCTS};

fn expr(text: &str) -> Expr {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn values() {
    for (text, expected) in [
        ("1/2", 0.5),
        ("x + 10*y + 100*z + 1000*t", 4321.0),
        ("-y^2", -4.0),
        ("y^z^y", 512.0),
        ("y**-1", 0.5),
        ("t - z - x", 0.0),
        ("t / y / y", 1.0),
        (".5e1 + 5. + +1E-1", 10.1),
        ("(x < y) + (y <= y) + (x > y) + (z >= t) + (x == 1) + (x != 1)", 3.0),
        ("x + 1 < y * 2", 1.0),
        ("if(x > 1, sqrt(-x), 7)", 7.0),
        ("min(t, z, x, y) + max(x, y)", 3.0),
        ("mod(-x, z) + mod(t, z)", 3.0),
        ("sign(x - 1) + sign(-t) + abs(-y)", 1.0),
        ("floor(-x/2) + ceil(x/2) + round(z/2) + clamp(t, 0, z)", 5.0),
        ("atan2(y, y)", FRAC_PI_4),
        ("acos(-x) + sin(pi*x)", PI),
        ("exp(x) * ln(exp(x)) * log(exp(x)) * log10(10*x) * log2(y)", E),
        ("hypot(z, t) + cbrt(8*x) + pow(t, 0.5)", 9.0),
    ] {
        let value = expr(text).eval([1.0, 2.0, 3.0], 4.0);
        assert!((value - expected).abs() <= 1e-15 * expected.abs(), "{text} = {value}");
    }
}

#[test]
fn constants_are_folded() {
    assert_eq!(expr("2^3 * if(1 < 2, 0.5, x)").as_constant(), Some(4.0));
    assert_eq!(expr("x").as_constant(), None);
    let folded = expr("if(0, x*t, y + z)");
    assert_eq!([0, 1, 2].map(|axis| folded.uses_axis(axis)), [false, true, true]);
    assert!(!folded.uses_time() && expr("t").uses_time() && !expr("t").uses_axis(3));
}

#[test]
fn it_serialises_as_written() {
    let json = r#"[1.5,"2*pi","x  + 1"]"#;
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Vec<Expr>>(json).unwrap()).unwrap(), json);
}

#[test]
fn errors_give_the_position_and_the_fix() {
    for (text, message, position, help) in [
        ("2x", "an operator is missing before `x`", 2, "to multiply, write 2*x"),
        ("y(1-y)", "an operator is missing before `(`", 2, "to multiply, write y*("),
        ("sqr(x)", "unknown function `sqr`", 1, "did you mean `sqrt`?"),
        ("np.arctan(x)", "unknown function `np.arctan`", 1, "did you mean `atan`?"),
        ("2*PI", "unknown name `PI`", 3, "did you mean `pi`?"),
        ("U*y", "unknown name `U`", 1, "the names are x, y, z, t and pi; write anything else as a number"),
        ("sin x", "`sin` needs parentheses", 1, "write sin(a)"),
        ("if(x, 1)", "`if` takes 3 values, not 2", 1, "write if(condition, then, otherwise)"),
        ("min(x)", "`min` takes 2 values, not 1", 1, "write min(a, b)"),
        ("2*(x", "this `(` is never closed", 3, "add a `)`"),
        ("x)", "this `)` closes nothing", 2, "remove it, or add a `(`"),
        (
            "0<x<1",
            "comparisons cannot be chained",
            4,
            "for \"and\" write (a < b)*(b < c), and for \"or\" max(a < b, b < c)",
        ),
        ("0,5*x", "unexpected `,`", 2, "numbers take a decimal point, and each component its own quotes"),
        ("2*π", "unexpected `π`", 3, "write pi"),
        ("", "a value is missing at the end", 1, ""),
        ("x + * y", "a value is missing before `*`", 5, ""),
        ("1.2.3", "malformed number `1.2.3`", 1, ""),
        ("x + 1/(2 - 2)", "`1/(2 - 2)` is not a finite number", 5, ""),
        ("1e999", "`1e999` is not a finite number", 1, ""),
    ] {
        let expected = format!("{message} (character {position} of the expression)\nhelp: {help}");
        assert_eq!(text.parse::<Expr>().unwrap_err().to_string(), expected.trim_end_matches("\nhelp: "));
    }
}

#[test]
fn the_limits_can_be_reached_and_not_passed() {
    let refusal = |text: String| text.parse::<Expr>().unwrap_err().to_string();
    for (opening, closing) in [("(", ")"), ("-", ""), ("x^", ""), ("abs(1<x+x*", ")")] {
        let nested = |depth| format!("{}x{}", opening.repeat(depth), closing.repeat(depth));
        assert!(expr(&nested(MAX_EXPR_NESTING)).eval([1.0; 3], 0.0).is_finite());
        assert!(refusal(nested(MAX_EXPR_NESTING + 1)).starts_with("nested more than 200 levels deep"));
    }
    assert!(refusal("x+".repeat(MAX_EXPR_BYTES)).starts_with("longer than 64 KiB"));
    for link in ["+x", "*x", "-t", "*(x+t)"] {
        let longest = expr(&format!("x*t{}", link.repeat((MAX_EXPR_BYTES - 3) / link.len())));
        assert!(longest.eval([1.0; 3], 0.0).is_finite());
        assert!(longest.separate().products.len() <= MAX_PRODUCTS);
    }
}

#[test]
fn separation() {
    for (text, products, rest) in [
        ("0", &[][..], None),
        ("2", &[("2", "1")], None),
        ("y*(1 - y)", &[("y*(1 - y)", "1")], None),
        ("1 + sin(t)", &[("1", "1 + sin(t)")], None),
        ("4*y*min(t, 1)*z", &[("4*y*z", "min(t, 1)")], None),
        ("x*sin(t) + z - y*sin(t)", &[("z", "1"), ("x + -y", "sin(t)")], None),
        ("(x + t)/(y*exp(t))", &[("x/y", "1/exp(t)"), ("1/y", "t/exp(t)")], None),
        ("if(t > 0, y/t, z)", &[("y", "if(t > 0, 1/t, 0)"), ("z", "if(t > 0, 0, 1)")], None),
        ("if(y > 0, sqrt(y)*t, 0)", &[("if(y > 0, sqrt(y), 0)", "t")], None),
        ("y*t - sin(x - t)", &[("y", "t")], Some("-sin(x - t)")),
        ("y/(x + t)", &[], Some("y/(x + t)")),
        ("if(x < t, 1, 0)", &[], Some("if(x < t, 1, 0)")),
    ] {
        let separated = expr(text).separate();
        let products: Vec<_> = products.iter().map(|&(space, time)| (expr(space), expr(time))).collect();
        assert_eq!((separated.products, separated.rest), (products, rest.map(expr)), "{text}");
    }
}

#[test]
fn too_many_products_become_the_rest() {
    let series = |terms| expr(&(1..=terms).map(|k| format!("y^{k}*cos({k}*t)")).collect::<Vec<_>>().join("+"));
    let (most, more) = (series(MAX_PRODUCTS).separate(), series(MAX_PRODUCTS + 1).separate());
    assert_eq!((most.products.len(), most.rest), (MAX_PRODUCTS, None));
    assert_eq!((more.products.len(), more.rest), (0, Some(series(MAX_PRODUCTS + 1))));
}
