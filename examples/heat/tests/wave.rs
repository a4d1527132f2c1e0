//! The example against the exact solution, and against itself on ranks and across a restart.

use rheon_io::{Piece, Reader};
use std::f64::consts::PI;
use std::path::Path;
use std::process::Command;

/// Returns the last temperatures, and their time.
fn run(folder: &Path, ranks: usize, setting: &str) -> (Vec<f64>, f64) {
    let launcher = format!("mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm -n {ranks}");
    let mut words = launcher.split(' ').filter(|_| ranks > 1).chain([env!("CARGO_BIN_EXE_heat"), "wave.toml"]);
    let ran = Command::new(words.next().unwrap()).args(words).arg(folder).arg(setting).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let mut reader = Reader::open(&folder.join("plate.pvd")).unwrap();
    let time = reader.seek(reader.frames().unwrap() - 1).unwrap().time;
    (reader.read("temperature", Piece { start: [0; 3], size: reader.points() }).unwrap(), time)
}

#[test]
fn a_wave_decays_at_its_exact_rate_on_any_ranks_and_across_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, time) = run(&folder.path().join("whole"), 1, "time.end=1");
    let amplitude = 20. * (-2. * (20. * PI).powi(2) * 1.1e-4 * time).exp();
    for (cell, temperature) in whole.iter().enumerate() {
        let [x, y] = [cell % 48, cell / 48].map(|at| (at as f64 + 0.5) / 48. * 2. * PI);
        assert!((temperature - 300. - amplitude * x.sin() * y.cos()).abs() < 1e-3 * amplitude, "cell {cell}");
    }

    let in_legs = folder.path().join("legs");
    run(&in_legs, if cfg!(feature = "mpi") { 3 } else { 1 }, "time.end=0.3");
    assert_eq!(run(&in_legs, if cfg!(feature = "mpi") { 2 } else { 1 }, "time.end=1").0, whole);
}
