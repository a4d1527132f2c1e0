//! Small cases that mix every kind of face and body on awkward grids.

use fastrand::Rng;
use std::fmt::Write;

/// Successive seeds go through every lattice, collision and precision of population storage.
pub fn population_case(seed: u64) -> String {
    let third = if seed.is_multiple_of(3) { "cumulant4" } else { "regularised" };
    let collision = ["cumulant", "trt", third, "srt"][seed as usize % 4];
    random_case(seed, [collision, ["f32", "f64"][seed as usize / 6 % 2], "populations"])
}

/// Eighteen successive seeds go through every lattice and precision of MRT, central moments and KBC.
pub fn multi_rate_case(seed: u64) -> String {
    let collision = ["mrt", "central", "kbc"][seed as usize / 3 % 3];
    let case = random_case(seed, [collision, ["f32", "f64"][seed as usize % 2], "populations"]);
    let rates = "[flow]\nrelaxation_rates = { bulk = 1.2, third_order = 1.4, higher = 0.9 }";
    if collision == "kbc" || seed.is_multiple_of(4) { case } else { case.replace("[flow]", rates) }
}

/// As `population_case`, for moment storage.
pub fn moment_case(seed: u64) -> String {
    let collision = if seed % 4 == 3 { "regularised" } else { "cumulant" };
    random_case(seed, [collision, ["f32", "f16", "f64"][seed as usize / 3 % 3], "moments"])
}

/// The cases of some seeds, in both storages.
pub fn random_cases(seeds: impl IntoIterator<Item = u64>) -> impl Iterator<Item = String> {
    seeds.into_iter().flat_map(|seed| [population_case(seed), moment_case(seed)])
}

/// One of the cases above, with two or three scalars, immersed bodies, tracers and statistics; and for some seeds a
/// non-Newtonian fluid or the wall function.
pub fn rider_case(seed: u64) -> String {
    let mut case = if seed.is_multiple_of(2) { moment_case(seed / 2) } else { population_case(seed / 2) };
    let flat = case.contains("D2Q9");
    let vector = |parts: [&str; 3]| format!("[{}]", parts[..if flat { 2 } else { 3 }].join(", "));
    let mut more = format!("gravity = {}\n", vector(["0", "-0.5", if seed.is_multiple_of(3) { "0.2" } else { "0" }]));
    if seed % 3 == 1 && !case.contains("wale") && !case.contains("cumulant4") {
        case = case.replace("viscosity = 0.4\n", "");
        more += "rheology = { model = 'power_law', consistency = 0.6, index = 0.7 }\n";
    } else if seed % 3 == 2 && !case.contains("type = 'wall'") {
        more += "wall_function = true\n";
    }
    let face = if case.contains("y_max") { "y_max = { value = '2 + sin(x - t)' }" } else { "" };
    case.replace("[flow]\n", &format!("[flow]\n{more}"))
        + &format!(
            "[[scalar]]\nname = 'heat'\ndiffusivity = '0.3 + 0.1 * sin(x)'\ninitial = '2 + cos(x * y + z)'\n\
             source = '0.1 * sin(y) * t'\nexpansion = 0.02\n[scalar.boundary]\nbody1 = {{ value = '3 + t' }}\n\
             body2 = {{ flux = 0.2 }}\nbody3 = {{ diffusivity = 0.5, capacity = 2, source = 0.3 }}\n{face}\n\
             [[scalar]]\nname = 'dye'\ndiffusivity = 0.01\ninitial = 'x < 4'\n\
             [[scalar]]\nname = 'salt'\ndiffusivity = 0.1\ninitial = 'sin(x + y)'\nexpansion = {}\n\
             [[body]]\nname = 'free'\nsphere = {{ center = {}, radius = 2.4 }}\ndensity = 3\nvelocity = {}\n\
             [[body]]\nname = 'paddle'\nbox = {{ min = {}, max = {} }}\n\
             motion = {{ translation = {}, rotation = [0, 0, '0.1 * t'] }}\n\
             [immersed]\nkernel = '{}'\niterations = 2\n\
             [[tracer]]\nname = 'all'\nbox = {{ min = [0, 0, 0], max = [99, 99, 99] }}\ncount = 300\nevery = 0.4\n\
             [statistics]\nfrom = 0.1\nevery_steps = 2\n",
            seed % 2,
            vector(["4.2", "5.7", "3.9"]),
            vector(["0.3", "0.1", "0"]),
            vector(["-1", "1", "2"]),
            vector(["3", "2.5", "6"]),
            vector(["'-0.4 * t'", "'0.3 * sin(t)'", "0"]),
            ["roma", "peskin", "hat"][seed as usize % 3],
        )
        .replace("expansion = 1", "expansion = -0.01")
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
