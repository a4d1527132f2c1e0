//! Live streams, compression and `rheon view`. SST listens on every interface, so it runs in a network of its own.

use crate::bad_input::CHANNEL;
use crate::support::{Scratch, lacks_feature, lacks_namespaces};
use rheon_io::{Piece, Reader};
use std::fs;

#[test]
fn a_stream_needs_no_reader_and_feeds_one_that_comes() {
    if lacks_feature("adios2") || lacks_feature("mpi") || lacks_namespaces() {
        return;
    }
    let scratch = Scratch::new(&CHANNEL.replace("\"vtk\"", "'sst'\nevery_steps = 2"));
    let said = scratch.isolated(
        "$RHEON run case.toml --device cpu\n\
         mpirun -n 2 $RHEON run case.toml --device cpu --out live --set 'output[0].deliver_all=true' & run=$!\n\
         $RHEON view live/fields.sst --out film.gif --json\nwait $run",
    );
    assert_eq!(said.json()["frames"], 11);
    assert!(fs::read(scratch.path("film.gif")).unwrap().starts_with(b"GIF89a"));
}

#[test]
fn compression_keeps_the_values_or_their_tolerance() {
    if lacks_feature("adios2") {
        return;
    }
    let outputs = "[[output]]\nname = 'packed'\ncompress = true\nevery_steps = 5\n[[output]]\nname = 'rough'\ntolerance = 1e-3\nevery_steps = 5";
    let scratch = Scratch::new(&format!("{CHANNEL}{outputs}"));
    // Pieces this small change their compressor as the flow fills them.
    scratch.run().set("domain.cell_size=0.025").ranks(if cfg!(feature = "mpi") { 3 } else { 1 }).succeed();
    let exact = &scratch.last().arrays["velocity_x"];
    for (name, tolerance) in [("packed", 0.), ("rough", 1e-3)] {
        let mut reader = Reader::open(&scratch.path(&format!("case.out/{name}.bp"))).unwrap();
        reader.seek(4).unwrap();
        let values = reader.read("velocity_x", Piece { start: [0; 3], size: reader.points() }).unwrap();
        assert!(values.iter().zip(exact).all(|(value, exact)| (value - exact).abs() <= tolerance));
    }
}

#[test]
fn view_draws_a_file_and_names_what_it_lacks() {
    let scratch = Scratch::new(CHANNEL);
    scratch.run().succeed();
    let view = |arguments: &[&str]| scratch.rheon(["view", "case.out/fields.pvd"]).args(arguments);
    view(&["--field", "pressure", "--range", "-1,1", "--time", "0"]).succeed();
    assert!(fs::read(scratch.path("fields.view.png")).unwrap().starts_with(b"\x89PNG"));
    view(&["--field", "heat"]).exit(2).mentions(&["heat", "pressure"]);
    scratch.rheon(["view", "absent.pvd"]).exit(2).mentions(&["absent.pvd"]);
}
