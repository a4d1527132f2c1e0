//! Small cases that mix every kind of face and body on awkward grids.

use fastrand::Rng;
use std::fmt::Write;

/// Successive seeds go through every lattice, collision and precision of population storage.
pub fn population_case(seed: u64) -> String {
    let third = if seed.is_multiple_of(3) { "cumulant4" } else { "regularised" };
    let collision = ["cumulant", "trt", third, "srt"][seed as usize % 4];
    random_case(seed, [collision, ["f32", "f64"][seed as usize / 6 % 2], "populations"])
}

/// As above, for moment storage.
pub fn moment_case(seed: u64) -> String {
    let collision = if seed % 4 == 3 { "regularised" } else { "cumulant" };
    random_case(seed, [collision, ["f32", "f16", "f64"][seed as usize / 3 % 3], "moments"])
}

/// The cases of some seeds, in both storages.
pub fn random_cases(seeds: impl IntoIterator<Item = u64>) -> impl Iterator<Item = String> {
    seeds.into_iter().flat_map(|seed| [population_case(seed), moment_case(seed)])
}

/// Cells are 1 m across.
fn random_case(seed: u64, [collision, precision, storage]: [&str; 3]) -> String {
    let mut random = Rng::with_seed(seed);
    let lattice = ["D3Q27", "D3Q19", "D2Q9"][seed as usize % 3];
    let turbulence = ["none", "wale", "none", "smagorinsky", "none"][seed as usize % 5];
    let (periodic, hollow) = (seed % 5 == 4, seed % 7 == 2);
    let dimensions = if lattice == "D2Q9" { 2 } else { 3 };
    let mut size: Vec<usize> =
        (0..dimensions).map(|_| random.usize(8..if dimensions == 2 { 90 } else { 20 })).collect();
    size[seed as usize / 2 % dimensions] += random.usize(0..60);

    let vector = |parts: [&str; 3]| format!("{:?}", &parts[..dimensions]);
    let mut case = format!(
        "# Seed {seed}\n[domain]\nsize = {size:?}\ncell_size = 1\n[time]\nsteps = {}\nsample_every = 0.3\n\
         [flow]\nviscosity = 0.4\ndensity = 2\nreference_velocity = 1\nacceleration = {}\n\
         lattice = '{lattice}'\ncollision = '{collision}'\nprecision = '{precision}'\nstorage = '{storage}'\nturbulence = '{turbulence}'\n\
         [initial]\nvelocity = {}\n[boundary]\n",
        random.usize(17..24),
        vector(["0.002", if seed % 2 == 1 { "0.001 * cos(t)" } else { "0.001" }, "-0.001"]),
        vector(["0.3 * sin(y)", "0.2 * cos(x + z)", "0.1 * sin(x * y)"]),
    );
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate().take(dimensions) {
        if random.u8(0..3) == 0 || periodic {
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
    if hollow {
        let [from, to] = [-1., 2.].map(|share| size.iter().map(|&cells| share * cells as f64).collect::<Vec<_>>());
        writeln!(case, "[[body]]\ncontainer = true\ncylinder = {{ from = {from:?}, to = {to:?}, radius = 6.1 }}")
            .unwrap();
    }
    writeln!(case, "[[probe]]\nname = 'line'\nfrom = [0, 0, 0]\nto = {size:?}\ncount = 7").unwrap();
    case
}
