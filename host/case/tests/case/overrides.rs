//! `--set KEY=VALUE`.

use crate::schema::{CASE, Lattice, read, refusal, source};

#[test]
fn values_are_toml_or_else_text() {
    let sets = ["flow.viscosity=2", "flow.lattice=D2Q9", "flow.name = a=b", "flow.velocity[1]=x<=1", "flow.steps=1"];
    let (flow, _) = read(CASE, &sets).unwrap();
    assert_eq!((flow.viscosity, flow.lattice, &*flow.name, flow.steps), (2.0, Some(Lattice::D2Q9), "a=b", 1));
    assert_eq!(flow.velocity[1], "x <= 1".parse().unwrap());
}

#[test]
fn tables_and_items_are_created_as_needed() {
    let sets = [
        "flow.viscosity=1e-3",
        "flow.velocity=['4*y*(1-y)', 0]",
        "flow.wall.type=slip",
        "body[0].sphere.radius=7",
        "body.0.sphere.radius=1",
        "body[0].sphere.center=[0, 0, 0]",
    ];
    assert_eq!(read("", &sets).unwrap(), read(CASE, &[]).unwrap());
}

#[test]
fn an_empty_value_removes_the_key() {
    let changed = source(CASE, &["flow.wall=", "body[0]=", "flow.steps=", "checkpoint.every="]).unwrap();
    assert!(changed.has("flow.viscosity") && !changed.has("flow.wall") && !changed.has("body[0]"));
    assert!(!changed.has("checkpoint"));
}

#[test]
fn errors_name_the_argument() {
    let example = "write it like --set body[0].sphere.radius=0.5";
    for (argument, message, help) in [
        ("flow.viscosity", "expected KEY=VALUE", example),
        ("flow..steps=1", "malformed key", example),
        ("flow.viscosty=1", "flow.viscosty: unknown key", "did you mean `viscosity`?"),
        ("flow.viscosty=", "flow.viscosty: no such key to remove", "did you mean `viscosity`?"),
        ("flwo.steps=1", "flwo: unknown key", "did you mean `flow`?"),
        ("flow.viscosity=.5", "flow.viscosity: expected a number, found the text \".5\"", "write 0.5, without quotes"),
        ("body[2].sphere.radius=1", "body: has no item 2", "items count from 0, and [1] adds one"),
        ("body.sphere.radius=1", "body: is a list", "pick an item, as in [0].sphere"),
        ("body.sphere=", "body: is a list", "pick an item, as in [0].sphere"),
        ("flow[0].steps=1", "flow: is not a list", "leave out the index"),
        ("flow.wall.type=wall", "flow.wall: is not a table", "set it as a whole, to { key = value, ... }"),
    ] {
        assert_eq!(refusal(CASE, &[argument]), format!("--set {argument}: {message}\nhelp: {help}"));
    }
    assert_eq!(refusal(CASE, &["a.b=[nan]"]), "--set a.b=[nan]: a.b[0]: expected a finite number, found nan");
}
