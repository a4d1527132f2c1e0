//! `rheon search`.

use crate::support::{Call, Scratch, lacks_feature, lacks_gpu, lacks_program, sample};
use fastrand::Rng;
use std::fs;
use std::process::Command;

const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 1 2 3\nf 1 3 4\nf 5 6 7\nf 5 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";

impl Scratch {
    fn with_files(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new("");
        files.iter().for_each(|(name, text)| fs::write(scratch.path(name), text).unwrap());
        scratch
    }

    pub fn search_on(&self, device: &str, command: &str) -> Call {
        self.rheon(["search"].into_iter().chain(command.split(' ')).chain(["--out", "out", "--device", device]))
    }

    pub fn search(&self, command: &str) -> Call {
        self.search_on("cpu", command)
    }

    /// The shape and the values of one of a search's files.
    pub fn array<V: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<V>) {
        let file = npyz::NpyFile::new(fs::File::open(self.path(&format!("out/{name}.npy"))).unwrap()).unwrap();
        (file.shape().into(), file.into_vec().unwrap())
    }

    fn results(&self) -> Vec<Vec<u8>> {
        let names = ["indices", "distances", "offsets", "labels", "edges", "weights", "values"];
        let results =
            names.into_iter().filter_map(|name| fs::read(self.path(&format!("out/{name}.npy"))).ok()).collect();
        fs::remove_dir_all(self.path("out")).unwrap();
        results
    }
}

fn compare_with_peers(device: &str, count: usize) {
    if lacks_program("python") {
        return;
    }
    let (scratch, mut python) = (Scratch::new(""), Command::new("python"));
    python.args(["-c", include_str!("search_peers.py")]).arg(crate::support::binary());
    let ran = python.args([device, &count.to_string()]).current_dir(scratch.path("")).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

#[test]
fn scipy_and_scikit_learn_agree() {
    compare_with_peers("cpu", 3000);
}

#[test]
fn scipy_and_scikit_learn_agree_with_the_gpu() {
    if !lacks_gpu() {
        compare_with_peers("gpu", 600);
    }
}

/// Clumps on a lattice, so that there are many ties and some equal points, as `points.npy` and `points.csv`.
fn clumps(count: usize) -> Scratch {
    let (scratch, mut random) = (Scratch::with_files(&[("cube.obj", CUBE)]), Rng::with_seed(8));
    let mut coordinate = |clump: usize| ((clump % 5 * 13 + random.usize(..10 + 3 * (clump % 7))) % 64) as f32 / 64.;
    let points: Vec<_> = (0..count).map(|number| [0, 1, 2].map(|axis| coordinate(number % 9 * (axis + 1)))).collect();
    let header = rheon_points::npy_header::<f32>(&[count as u64, 3]);
    fs::write(scratch.path("points.npy"), [&header, bytemuck::cast_slice(&points)].concat()).unwrap();
    let rows = |row: fn(&[f32; 3]) -> String| points.iter().map(row).collect::<String>();
    fs::write(
        scratch.path("points.csv"),
        "x,y,z,heat\n".to_owned() + &rows(|[x, y, z]| format!("{x},{y},{z},{}\n", x * y)),
    )
    .unwrap();
    fs::write(scratch.path("far.csv"), "x,y,z\n0.5,0.5,0.5\n-3,9,2\n").unwrap();
    fs::write(scratch.path("rays.csv"), rows(|[x, y, z]| format!("{x},{y},-1,{z},{x},2\n"))).unwrap();
    scratch
}

const COMMANDS: [&str; 13] = [
    "knn points.npy --k 9",
    "knn points.csv --k 130 --queries far.csv",
    "knn points.npy --k 4 --period 1,1,inf",
    "radius points.npy --radius 0.0625",
    "radius points.csv --radius 0.3 --queries far.csv --period 1",
    "dbscan points.npy --eps 0.0625 --min-points 6",
    "dbscan points.csv --eps 0.08 --min-points 1 --period 1",
    "emst points.npy",
    "hdbscan points.csv --min-cluster-size 12",
    "rays cube.obj --queries rays.csv --all",
    "rays points.npy --radius 0.02 --queries rays.csv",
    "knn cube.obj --triangles --k 2 --queries points.npy",
    "interpolate points.csv --fields heat --queries far.csv",
];

fn assert_same_files(scratch: &Scratch, commands: &[&str], other: impl Fn(usize, &str) -> Call) {
    for (number, command) in commands.iter().enumerate() {
        scratch.search(command).args(["--threads", "1"]).succeed();
        let exact = scratch.results();
        other(number, command).succeed();
        assert!(!exact.is_empty() && exact == scratch.results(), "{command}");
    }
}

#[test]
fn the_files_are_the_same_on_any_threads_and_ranks() {
    let scratch = clumps(6000);
    assert_same_files(&scratch, &COMMANDS, |_, command| scratch.search(command).args(["--threads", "3"]));
    if lacks_feature("mpi") {
        return;
    }
    assert_same_files(&scratch, &COMMANDS, |number, command| scratch.search(command).ranks([3, 2, 5][number % 3]));
    let report = scratch.search(COMMANDS[5]).args(["--json"]).ranks(4).succeed().json();
    assert!(report["points"] == 6000 && report["largest_part"].as_u64().unwrap() < 1700, "{report}");
    for few in [clumps(0), clumps(2)] {
        assert_same_files(&few, &[COMMANDS[0], COMMANDS[3], COMMANDS[6]], |_, command| few.search(command).ranks(3));
    }
}

#[test]
fn the_files_are_the_same_from_a_gpu_in_any_order() {
    if lacks_gpu() {
        return;
    }
    let scratch = clumps(700);
    let on_gpu = |number: usize, command: &str| {
        scratch.search_on("gpu", command).env("CUDASIM_ORDER", ["reverse", "serial", "serial-reverse"][number % 3])
    };
    assert_same_files(&scratch, &COMMANDS, on_gpu);
    if !lacks_feature("mpi") {
        assert_same_files(&scratch, &[COMMANDS[0], COMMANDS[5]], |number, command| on_gpu(number, command).ranks(2));
    }
    // Enough for the sort to take several chunks.
    let scratch = clumps(9000);
    assert_same_files(&scratch, &[COMMANDS[5], COMMANDS[7]], |_, command| scratch.search_on("gpu", command));
}

#[test]
fn short_rows_are_padded_and_no_points_give_no_rows() {
    let scratch = Scratch::with_files(&[("two.csv", "Survey\n\nX;Y\n0,0;0,0\n3,0;4,0\n"), ("none.csv", "x,y,z\n")]);
    scratch.search("knn two.csv --k 3").succeed();
    assert_eq!(scratch.array::<i32>("indices"), (vec![2, 3], vec![0, 1, -1, 1, 0, -1]));
    assert_eq!(scratch.array::<f64>("distances").1, [0., 5., f64::INFINITY].repeat(2));
    scratch.search("knn none.csv --k 2 --queries two.csv").succeed();
    assert_eq!(scratch.array::<i32>("indices"), (vec![2, 2], vec![-1; 4]));
    for (command, name, shape) in [
        ("knn none.csv --k 2", "indices", vec![0, 2]),
        ("dbscan none.csv --eps 1", "labels", vec![0]),
        ("hdbscan none.csv", "edges", vec![0, 2]),
    ] {
        scratch.search(command).succeed();
        assert_eq!(scratch.array::<i32>(name), (shape, vec![]));
    }
}

#[test]
fn rays_and_nearest_triangles_of_a_cube() {
    let rays = "0.75,0.25,-2,0,0,5,inf\n0.75,0.25,-2,0,0,1,2.5\n2,2,2,1,0,0,9\n";
    let scratch = Scratch::with_files(&[("cube.obj", CUBE), ("rays.csv", rays), ("at.csv", "0.25,0.75,1.5\n4,5,1\n")]);
    scratch.search("rays cube.obj --queries rays.csv --all").succeed();
    assert_eq!(scratch.array::<i64>("offsets").1, [0, 2, 3, 3]);
    assert_eq!(
        (scratch.array::<i32>("indices").1, scratch.array::<f64>("distances").1),
        (vec![0, 2, 0], vec![2., 3., 2.])
    );
    scratch.search("rays cube.obj --queries rays.csv").succeed();
    assert_eq!(scratch.array::<i32>("indices"), (vec![3], vec![0, 0, -1]));
    assert!(!scratch.path("out/offsets.npy").exists());
    scratch.search("knn cube.obj --triangles --k 1 --queries at.csv").succeed();
    assert_eq!((scratch.array::<i32>("indices").1, scratch.array::<f64>("distances").1), (vec![3, 2], vec![0.5, 5.]));
}

#[test]
fn the_columns_of_rays_are_found_by_their_headings_or_refused() {
    let scratch = Scratch::with_files(&[("cube.obj", CUBE)]);
    let cast = |text: &str| {
        fs::write(scratch.path("rays.csv"), text).unwrap();
        scratch.search("rays cube.obj --queries rays.csv")
    };
    for text in
        ["id,ox,oy,oz,dx,dy,dz\n7,0.75,0.25,-2,0,0,1\n", "Dir Z;Dir X;Dir Y;X;Y;Z;Reach\n1;0;0;0,75;0,25;-2;5\n"]
    {
        cast(text).succeed();
        assert_eq!(scratch.array::<f64>("distances").1, [2.], "{text}");
    }
    cast("x,y,z,dx,dy,dz\n0.75,0.25,-2,0,1,\n").exit(2).mentions(&["rays.csv"]);
    cast("0.75,0.25,-2,0,1\n").exit(2).mentions(&["without z"]);
    cast("1,0.75,0.25,-2,0,0,1\n2,0.75,0.25,-2,0,0,1\n").exit(2).mentions(&["counts its rows"]);
}

#[test]
fn a_ray_from_outside_crosses_a_closed_mesh_an_even_number_of_times() {
    let Some(mesh) = sample("meshes/HalfDonut_binary.stl") else { return };
    let mut random = Rng::with_seed(9);
    let rays: String = (0..2000)
        .map(|_| format!("-99,{},{},1,0.001,0.002\n", 0.5 * random.f64() - 0.1, 3. * random.f64() - 0.2))
        .collect();
    let scratch = Scratch::with_files(&[("rays.csv", &rays)]);
    scratch.search("rays --queries rays.csv --all").args([mesh]).succeed();
    let offsets = scratch.array::<i64>("offsets").1;
    assert!(offsets[2000] > 500 && offsets.iter().all(|offset| offset % 2 == 0), "{}", offsets[2000]);
}

#[test]
fn a_run_s_own_outputs_are_searched_and_interpolated() {
    let scratch = Scratch::new(
        "[domain]\nsize = [8, 8]\ncell_size = 1\n[flow]\nviscosity = 1\ndensity = 1\nprecision = 'f64'\n[time]\nsteps = 1\n\
         [initial]\nvelocity = ['0.01 * x * y', 0]\n[boundary]\nx = 'slip'\ny = 'slip'\n[[output]]\nname = 'fields'\n\
         [[tracer]]\nname = 'dust'\nsphere = { center = [4, 4], radius = 1 }\ncount = 30",
    );
    scratch.run().succeed();
    fs::write(scratch.path("at.csv"), "x,y\n2.25,3.5\n").unwrap();
    let fields =
        ["case.out/fields.bp", "case.out/fields.pvd"].into_iter().find(|name| scratch.path(name).exists()).unwrap();
    scratch.search(&format!("interpolate {fields} --time 0 --fields velocity --queries at.csv")).succeed();
    let (shape, velocity) = scratch.array::<f64>("values");
    assert!(shape == [1, 3] && (velocity[0] - 0.07875).abs() < 1e-12, "{velocity:?}");
    scratch.search("dbscan case.out/tracers.pvd --eps 2 --period 8,inf").succeed();
    assert_eq!(scratch.array::<i32>("labels").1, [0; 30]);
}

#[test]
fn the_benchmark_reports_its_times() {
    let report = Scratch::new("").rheon("bench --search 3000 --device cpu --json".split(' ')).succeed().json();
    let seconds = |key: &str| report[key].as_f64().unwrap();
    assert!(report["points"] == 3000 && seconds("dbscan_seconds") > 0., "{report}");
    assert_eq!(seconds("emst_seconds"), seconds("emst_seconds_without_copies"));
}

#[test]
fn bad_input_is_named_and_nothing_is_lost() {
    let files =
        [("nan.csv", "x,y\n0,0\n1,nan\n"), ("flat.csv", "0,0\n1,5\n"), ("deep.csv", "0,0,3\n"), ("cube.obj", CUBE)];
    let scratch = Scratch::with_files(&files);
    for (command, parts) in [
        ("emst nan.csv", &["nan.csv", "row 3"][..]),
        ("emst missing.npy", &["missing.npy"]),
        ("knn flat.csv --k 0", &["--k"]),
        ("knn flat.csv --k 1 --queries deep.csv", &["deep.csv has 3 coordinates", "flat.csv has 2"]),
        ("knn flat.csv --k 1 --period 1,1,1", &["3 sides", "2 coordinates"]),
        ("dbscan flat.csv --eps -1", &["--eps", "0 or more"]),
        ("dbscan flat.csv --eps 1 --min-points 0", &["min-points"]),
        ("rays flat.csv --queries deep.csv", &["flat.csv", "--radius"]),
        ("rays cube.obj --queries deep.csv", &["deep.csv has 3 columns"]),
        ("interpolate flat.csv --values deep.csv --queries flat.csv", &["deep.csv has 1 rows", "2 points"]),
    ] {
        scratch.search(command).exit(2).mentions(parts);
    }
    assert!(!scratch.path("out").exists());
    scratch.search("emst flat.csv").succeed();
    scratch.search("emst out/edges.npy").exit(2).mentions(&["edges.npy", "is an input"]);
    fs::write(scratch.path("out/labels.npy"), "mine").unwrap();
    scratch.search("dbscan flat.csv --eps 1").exit(2).mentions(&["labels.npy", "did not write"]);
    assert_eq!(fs::read(scratch.path("out/labels.npy")).unwrap(), b"mine");
    if !lacks_feature("mpi") {
        assert_eq!(scratch.search("knn nan.csv --k 1").ranks(2).exit(2).err.matches("row 3").count(), 1);
    }
}
