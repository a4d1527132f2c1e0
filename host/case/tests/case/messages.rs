//! The exact words for bad input in a file.

use rheon_case::Invalid;

use crate::schema::{CASE, refusal, source};

/// Checks rows of `line of [flow] => column: message => help`.
fn check(rows: &[&str]) {
    for row in rows {
        let (line, expected) = row.split_once(" => ").unwrap();
        let message = refusal(&format!("[flow]\n{line}\n"), &[]);
        let words: Vec<&str> = message.lines().filter(|line| !line.starts_with(' ')).collect();
        assert_eq!(words.join(" => ").replace("help: ", ""), format!("case.toml:2:{expected}"));
    }
}

#[test]
fn the_line_is_shown_with_a_marker() {
    let expected = "\
case.toml:2:1: flow.viscosty: unknown key
  2 | viscosty = 1e-3
    | ^^^^^^^^
help: did you mean `viscosity`?";
    assert_eq!(refusal(&CASE.replace("viscosity", "viscosty"), &[]), expected);
}

#[test]
fn the_marker_reaches_into_an_expression() {
    let expected = "\
case.toml:3:23: flow.velocity[0]: unknown name `Y` (character 10 of the expression)
  3 | velocity = [\"4*y*(1 - Y)\", 0]
    |                       ^
help: did you mean `y`?";
    assert_eq!(refusal(&CASE.replace("- y", "- Y"), &[]), expected);
}

#[test]
fn an_impossible_value_is_traced_to_where_it_was_set() {
    let locate = |key, overrides| {
        source(CASE, overrides).unwrap().locate(Invalid::new(key, "impossible").help("change it")).to_string()
    };
    let expected = "\
case.toml:7:41: body[0].sphere.radius: impossible
  7 | sphere = { center = [0, 0, 0], radius = 1 }
    |                                         ^
help: change it";
    assert_eq!(locate("body[0].sphere.radius", &[]), expected);
    assert!(locate("body[0].name", &[]).starts_with("case.toml:6:1: body[0].name: impossible\n  6 | [[body]]\n"));
    assert_eq!(locate("time.end", &[]), "case.toml: time.end: impossible\nhelp: change it");
    assert_eq!(locate("flow.steps", &["flow.steps=0"]), "--set flow.steps=0: flow.steps: impossible\nhelp: change it");
}

#[test]
fn tables() {
    for (text, first, last) in [
        ("", "case.toml: flow: missing table", "add a [flow] table"),
        ("[Flow]", "case.toml:1:2: Flow: unknown key", "did you mean `flow`?"),
        ("[mesh]", "case.toml:1:2: mesh: unknown key", "the keys here are `flow`, `body`"),
        ("[[flow]]", "case.toml:1:1: flow: expected a table, found a list", "there is only one, so write [flow]"),
        ("[flow]\n[body]", "case.toml:2:1: body: expected a list, found a table", "and body[0] after --set"),
        ("[flow]\n[flow]", "case.toml:2:2: this table is given twice", "is written [[name]] each time"),
        ("[flow]\nsteps = 1\nsteps = 2", "case.toml:3:1: this key is given twice", "remove one of the two"),
        (&CASE.replace(", radius = 1", ""), "case.toml:7:10: body[0].sphere: missing key `radius`", "add radius = ..."),
        (
            &CASE.replace("0, 0, 0", "0, 0"),
            "case.toml:7:21: body[0].sphere.center: expected a list of 3, found a list of 2",
            "^",
        ),
        (
            &CASE.replace("0, 0, 0", "0, 0, 0, 0"),
            "case.toml:7:21: body[0].sphere.center: expected a list of 3, found a list of 4",
            "^",
        ),
    ] {
        let message = refusal(text, &[]);
        assert!(message.lines().next() == Some(first) && message.ends_with(last), "{message}");
    }
}

#[test]
fn keys_and_choices() {
    check(&[
        "Steps = 1 => 1: flow.Steps: unknown key => did you mean `steps`?",
        "lattice = 'D3Q15' => 11: flow.lattice: unknown choice `D3Q15` => did you mean `D3Q19`?",
        "lattice = 19 => 11: flow.lattice: expected one of `D2Q9`, `D3Q19`, found 19",
        "wall = 'open' => 8: flow.wall: unknown choice `open` => the choices are `wall`, `slip`",
        "wall = { typ = 'wall' } => 10: flow.wall.typ: unknown key => did you mean `type`?",
        "wall = 0 => 8: flow.wall: expected a name or a table, found 0",
    ]);
}

#[test]
fn wrong_types() {
    check(&[
        "viscosity = '0.5' => 13: flow.viscosity: expected a number, found the text \"0.5\" => \
         write 0.5, without quotes",
        "viscosity = '1/4' => 13: flow.viscosity: expected a number, found the text \"1/4\" => \
         write 0.25, without quotes",
        "viscosity = '1 cSt' => 13: flow.viscosity: expected a number, found the text \"1 cSt\" => \
         give it in SI units, with no unit and no quotes",
        "viscosity = nan => 13: flow.viscosity: expected a finite number, found nan",
        "velocity = [-inf] => 13: flow.velocity[0]: expected a finite number, found -inf",
        "viscosity = 1e999 => 13: flow.viscosity: expected a finite number, found 1e999",
        "reference_velocity = 1e50 => 22: flow.reference_velocity: 1e50 is too large",
        "steps = 1.5 => 9: flow.steps: expected a whole number, 0 or more, found 1.5",
        "steps = -1 => 9: flow.steps: expected a whole number, 0 or more, found -1",
        "steps = 1e10 => 9: flow.steps: 10000000000 is too large",
        "steps = 1e30 => 9: flow.steps: 1e30 is too large",
        "stride = 0 => 10: flow.stride: expected a whole number, 1 or more, found 0",
        "quiet = 'True' => 9: flow.quiet: expected true or false, found the text \"True\" => \
         write true, without quotes",
        "name = 7 => 8: flow.name: expected text, found 7 => write \"7\", in quotes",
        "velocity = 1 => 12: flow.velocity: expected a list, found 1 => a list is written in brackets: [a, b, ...]",
        "velocity = [true] => 13: flow.velocity[0]: expected a number or an expression in quotes, found true",
    ]);
}

#[test]
fn syntax() {
    check(&[
        "viscosity = 0,5 => 14: numbers take a decimal point, not a comma => write viscosity = 0.5",
        "viscosity = .5 => 13: malformed number => write viscosity = 0.5",
        "viscosity = 5 mm => 13: a number takes no unit => \
         write viscosity = NUMBER in SI units, or \"5 mm\" if it is text",
        "viscosity = −1 => 13: a typographic dash is not a minus sign => use -",
        "viscosity = => 12: this key has no value => write viscosity = VALUE, or remove the line",
        "name = “a” => 8: curly quotes cannot enclose text => use straight quotes: \"",
        "name = \"C:\\meshes\" => 12: a backslash in double quotes starts an escape => write paths with /",
        "lattice = D2Q9 # flat => 11: text needs quotes => write lattice = \"D2Q9\"",
        "quiet = True => 9: true and false are written in lower case => write quiet = true",
        "viscosity = 2*pi => 13: an expression needs quotes => write viscosity = \"2*pi\"",
        "velocity = [sin(y), 0] => 13: an expression needs quotes => write velocity = [\"sin(y)\", 0]",
        "// water => 4: this is not a comment => start comments with #",
    ]);
}
