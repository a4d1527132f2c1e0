//! `[[cluster]]` and `[[sample]]`.

use crate::support::{Scratch, assert_close, lacks_feature, lacks_gpu};
use std::f64::consts::PI;
use std::fs;

/// Taylor and Green's vortices, whose Q is π² (cos 2πx + cos 2πy) / 2. One lies on the corner and two on the faces.
const VORTICES: &str = "[domain]\nsize = [2, 2]\ncells = [64, 64]\n[flow]\nviscosity = 0.05\ndensity = 1\n[time]\nsteps = 40\n\
    [initial]\nvelocity = ['-cos(pi * x) * sin(pi * y)', 'sin(pi * x) * cos(pi * y)']\n\
    pressure = '-(cos(2 * pi * x) + cos(2 * pi * y)) / 4'\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
    [[tracer]]\nname = 'few'\nsphere = { center = [1, 1], radius = 0.1 }\ncount = 200\n\
    [[tracer]]\nname = 'left'\nsphere = { center = [0, 1], radius = 0.1 }\ncount = 150\n\
    [[tracer]]\nname = 'right'\nsphere = { center = [2, 1], radius = 0.1 }\ncount = 150\n\
    [[cluster]]\nname = 'vortices'\nabove = 3\nevery_steps = 10\n\
    [[cluster]]\nname = 'clumps'\npoints = 'tracers'\neps = 0.05\n\
    [[sample]]\nname = 'line'\npoints = { file = 'line.csv' }\nevery_steps = 20\n";

fn vortices() -> Scratch {
    let scratch = Scratch::new(VORTICES);
    fs::write(scratch.path("line.csv"), "x,y\n0,0.3\n1,1.4\n2.7,0.2\n").unwrap();
    scratch
}

#[test]
fn taylor_and_green_s_vortices_have_their_places_sizes_and_strengths() {
    let scratch = vortices();
    scratch.run().succeed();
    let column = |name| scratch.column("vortices", name);
    assert_eq!(column("cluster"), [0., 1., 2., 3.].repeat(5));
    let fine = (0..1_000_000).map(|n| [n % 1000, n / 1000].map(|at| (f64::from(at) + 0.5) / 1000. - 0.5));
    let q = |[x, y]: [f64; 2]| PI * PI * ((2. * PI * x).cos() + (2. * PI * y).cos()) / 2.;
    let integral =
        |value: &dyn Fn([f64; 2]) -> f64| fine.clone().filter(|&at| q(at) > 3.).map(value).sum::<f64>() / 1e6;
    let (area, turning) = (integral(&|_| 1.), integral(&|[x, y]| 2. * PI * (PI * x).cos() * (PI * y).cos()));
    for (row, (centre, sign)) in
        [([0., 0.], 1.), ([1., 0.], -1.), ([0., 1.], -1.), ([1., 1.], 1.)].into_iter().enumerate()
    {
        for (axis, at) in ["x", "y"].into_iter().zip(centre) {
            assert!(((column(axis)[row] - at + 1.) % 2. - 1.).abs() < 1e-9, "{axis} of {row}");
        }
        assert_close(column("volume")[row], area, 0.02);
        assert_close(column("radius")[row], (integral(&|[x, y]| x * x + y * y) / area).sqrt(), 0.02);
        assert_close(column("strength")[row], integral(&q), 0.02);
        assert_close(column("peak")[row], PI * PI, 0.02);
        assert_close(column("vorticity_z")[row] * column("volume")[row], sign * turning, 0.02);
    }
    assert_eq!(scratch.points("vortices")[0].arrays["strength"], column("strength")[..4]);

    let column = |name| scratch.column("clumps", name);
    assert_eq!(column("count"), [200., 300., 200., 300.]);
    for (row, x) in [1., 0.].into_iter().enumerate() {
        assert!(((column("x")[row] - x + 1.) % 2. - 1.).hypot(column("y")[row] - 1.) < 0.01);
        assert_close(column("strength")[row], column("count")[row] / (PI * 0.01), 0.1);
    }
    let line = &scratch.points("line")[0];
    for ([x, y, _], found) in line.positions.iter().zip(&line.arrays["velocity_x"]) {
        assert_close(*found, -(PI * x).cos() * (PI * y).sin(), 0.005);
    }
}

#[test]
fn ranks_devices_and_restarts_change_no_catalogue_or_sample() {
    let scratch = vortices();
    let results = || {
        let columns = ["time", "cluster", "count", "radius", "strength"];
        let numbers =
            ["vortices", "clumps"].map(|table| columns.map(|name| scratch.column(table, name)).concat()).concat();
        (numbers, Vec::from_iter(scratch.points("line").into_iter().map(|frame| frame.arrays)))
    };
    scratch.run().set("cluster[1].every_steps=20").succeed();
    let exact = results();
    let compare = || {
        let (numbers, samples) = results();
        assert_eq!((numbers.len(), &samples), (exact.0.len(), &exact.1));
        numbers.iter().zip(&exact.0).for_each(|(a, b)| assert!((a - b).abs() <= 1e-12 * b.abs(), "{a} is not {b}"));
    };
    scratch.run().set("cluster[1].every_steps=20").set("time.steps=20").succeed();
    scratch.resume().set("cluster[1].every_steps=20").succeed();
    compare();
    scratch.resume().set("cluster[0].above=4").exit(2).mentions(&["`vortices`", "new name"]);
    if !lacks_feature("mpi") {
        scratch.run().set("cluster[0].above=1e9").ranks(2).succeed();
        assert_eq!(scratch.column("vortices", "count"), [0.; 0]);
        scratch.run().set("cluster[1].every_steps=20").ranks(4).succeed();
        compare();
    }
    if !lacks_gpu() {
        scratch.run_on("gpu").set("cluster[1].every_steps=20").succeed();
        compare();
    }
}

#[test]
fn a_mesh_on_a_wall_gets_the_wall_s_own_values() {
    let scratch = Scratch::new(
        "[domain]\nsize = [1, 2, 1]\ncell_size = 0.125\n[flow]\nviscosity = 1\ndensity = 3\n[time]\nend = 3\n\
         [boundary]\nx = 'periodic'\ny_min = 'wall'\ny_max = { type = 'wall', velocity = [0.7, 0, 0] }\nz = 'periodic'\n\
         [[body]]\nbox = { min = [-1, -1, -1], max = [2, 0.6, 2] }\n[[sample]]\nname = 'skin'\n\
         mesh = { file = 'floor.obj', unit = 'mm', translate = [0, 0.6, 0] }\nfields = ['velocity', 'wall_shear_stress']",
    );
    let mesh = "v 0 0 0\nv 900 0 100\nv 430 0 770\nv 500 -500 500\nv 0 1500 0\nf 1 2 3\nf 1 4 5";
    fs::write(scratch.path("floor.obj"), mesh).unwrap();
    scratch.run().succeed().mentions(&["2 of a sample's 5 points"]);
    let last = scratch.points("skin").pop().unwrap();
    for point in 0..3 {
        assert!(last.arrays["velocity_x"][point].abs() < 1e-3, "{:?}", last.arrays);
        assert_close(last.arrays["wall_shear_stress_x"][point], 1.5, 0.01);
    }
    assert!(last.arrays["velocity_x"][3..].iter().all(|value| value.is_nan()));
    let frame = fs::read_dir(scratch.path("case.out/skin.vtk")).unwrap().next().unwrap().unwrap();
    assert!(String::from_utf8_lossy(&fs::read(frame.path()).unwrap()).contains(r#"NumberOfPolys="2""#));
}

#[test]
fn a_long_lopsided_cluster_has_its_centre_wherever_it_lies_in_the_period() {
    for start in [3., 45.] {
        let scratch = Scratch::new(&format!(
            "[domain]\nsize = [64, 16]\ncell_size = 1\n[flow]\nviscosity = 1\ndensity = 1\nreference_velocity = 1\n[time]\nsteps = 0\n\
             [boundary]\nx = 'periodic'\ny = 'wall'\n[[cluster]]\nname = 'streak'\nfield = 'dye'\nabove = 0.5\n[[scalar]]\n\
             name = 'dye'\ndiffusivity = 1\ninitial = 'if(mod(x + 64 - {start}, 64) < 10, 1, (y < 1) * (mod(x + 64 - {start}, 64) < 56))'"
        ));
        scratch.run().succeed();
        assert_eq!(scratch.column("streak", "count"), [206.]);
        assert_close(scratch.column("streak", "x")[0], start + (160. * 5. + 46. * 33.) / 206., 1e-12);
    }
}

#[test]
fn mistakes_are_named_at_their_keys() {
    let scratch = vortices();
    for (setting, parts) in [
        ("cluster[0].above=", &["cluster[0]", "needs `above` or `points`"][..]),
        ("cluster[0].field=presure", &["cluster[0].field", "did you mean `pressure`"]),
        ("cluster[0].field=velocity", &["several components"]),
        ("cluster[0].eps=1", &["cluster[0].eps", "is for `points`"]),
        ("cluster[0].name=History", &["cluster[0].name", "writes files of this name"]),
        ("cluster[1].name=vortices", &["cluster[1].name"]),
        ("cluster[1].name='../up'", &["cannot be a name"]),
        ("cluster[1].points=dust", &["no points called `dust`", "tracers"]),
        ("cluster[1].min_points=0", &["cluster[1].min_points"]),
        ("sample[0].points.file=gone.csv", &["gone.csv"]),
    ] {
        scratch.check().set(setting).exit(2).mentions(parts);
    }
    let walled = scratch.check().set("boundary.y=slip").set("sample[0].points.translate=[0, 9]");
    walled.exit(2).mentions(&["none of its 3 points lies in the domain"]);
}
