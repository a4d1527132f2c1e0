//! Small cases that mix every kind of face and body on awkward grids.

use fastrand::Rng;
use std::fmt::Write;

/// Successive seeds go through every lattice, collision and precision. Cells are 1 m across.
pub fn random_case(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let lattice = ["D3Q27", "D3Q19", "D2Q9"][seed as usize % 3];
    let collision =
        ["cumulant", "trt", if lattice == "D3Q27" { "cumulant4" } else { "cumulant" }, "srt"][seed as usize % 4];
    let turbulence = ["none", "wale", "none", "smagorinsky", "none"][seed as usize % 5];
    let precision = ["f32", "f64"][seed as usize / 6 % 2];
    let dimensions = if lattice == "D2Q9" { 2 } else { 3 };
    let mut size: Vec<usize> =
        (0..dimensions).map(|_| random.usize(8..if dimensions == 2 { 90 } else { 20 })).collect();
    size[seed as usize / 2 % dimensions] += random.usize(0..60);

    let vector = |parts: [&str; 3]| format!("{:?}", &parts[..dimensions]);
    let mut case = format!(
        "[domain]\nsize = {size:?}\ncell_size = 1\n[time]\nsteps = {}\nsample_every = 0.3\n\
         [flow]\nviscosity = 0.4\ndensity = 2\nreference_velocity = 1\nacceleration = {}\n\
         lattice = '{lattice}'\ncollision = '{collision}'\nprecision = '{precision}'\nturbulence = '{turbulence}'\n\
         [initial]\nvelocity = {}\n[boundary]\n",
        random.usize(17..24),
        vector(["0.002", "0.001 * cos(t)", "-0.001"]),
        vector(["0.3 * sin(y)", "0.2 * cos(x + z)", "0.1 * sin(x * y)"]),
    );
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate().take(dimensions) {
        if random.u8(0..3) == 0 {
            writeln!(case, "{name} = 'periodic'").unwrap();
            continue;
        }
        for side in ["min", "max"] {
            let mut sliding = ["0.2", "0.1 * sin(x + z) * cos(t)", "0.1 * t"];
            sliding[axis] = "0";
            let face = match random.u8(0..7) {
                0 => "'wall'".into(),
                1 => "'slip'".into(),
                2 => format!("{{ type = 'wall', velocity = {} }}", vector(sliding)),
                3 => format!(
                    "{{ type = 'inlet', velocity = {} }}",
                    vector(["0.2 + 0.01 * y", "0.1 * sin(x - t)", "0.05"])
                ),
                4 => "{ type = 'outlet', pressure = '0.1 * cos(y + z) * t' }".into(),
                _ => format!("{{ type = 'outlet', pressure = 0.3, absorb = {}, sponge = 3 }}", random.bool()),
            };
            writeln!(case, "{name}_{side} = {face}").unwrap();
        }
    }
    for shape in 0..3 {
        let mut point = || -> Vec<f64> { size.iter().map(|&cells| random.f64() * cells as f64).collect() };
        let (from, to) = (point(), point());
        let far: Vec<f64> = from.iter().zip([0.3, 4.2, 3.1]).map(|(from, width)| from + width).collect();
        match shape {
            0 => writeln!(
                case,
                "[[body]]\nangular_velocity = [0, 0, 0.1]\nsphere = {{ center = {from:?}, radius = 2.7 }}"
            ),
            1 => writeln!(case, "[[body]]\nbox = {{ min = {from:?}, max = {far:?} }}"),
            _ => writeln!(case, "[[body]]\ncylinder = {{ from = {from:?}, to = {to:?}, radius = 1.3 }}"),
        }
        .unwrap();
    }
    writeln!(case, "[[probe]]\nname = 'line'\nfrom = [0, 0, 0]\nto = {size:?}\ncount = 7").unwrap();
    case
}
