use crate::{assert_refused, assert_survives_damage, points_in, read};
use rheon_comm::World;
use rheon_io::{
    Array, Dataset, Element, Format, Frame, Piece, PointDataset, PointFrame, PointWriter, Settings, Writer,
};
use std::path::Path;

fn array(name: &str, element: Element) -> Array {
    Array { name: name.into(), unit: "1".into(), element }
}

/// A frame at each whole time. The point with id `n` is at x = n, and at y = the time.
fn write_points(dir: &Path, compress: bool, counts: &[u32]) {
    let arrays = ["force_x", "force_y", "force_z"].map(|name| array(name, Element::F32)).into();
    let dataset = PointDataset {
        name: "dots".into(),
        set: "tracers".into(),
        format: Format::Vtk,
        arrays,
        attributes: Vec::new(),
        compress,
        triangles: Vec::new(),
    };
    let mut writer = PointWriter::resume(dir, dataset, 0, &World::alone()).unwrap();
    for (step, &count) in (0..).zip(counts) {
        let (time, ids) = (step as f64, (0..count).rev());
        let positions = ids.clone().map(|id| [id.into(), time, 0.5]).collect();
        let values = ids.clone().flat_map(|id| [1., -f64::from(id), 3.]).collect();
        writer.write(&PointFrame { step, time, ids: ids.map(u64::from).collect(), positions, values }).unwrap();
    }
}

#[test]
fn points_come_from_the_nearest_frame_in_the_order_of_their_ids() {
    for compress in [false, true] {
        let dir = tempfile::tempdir().unwrap();
        write_points(dir.path(), compress, &[0, 8192, 2]);
        let (index, frame) = (dir.path().join("dots.pvd"), dir.path().join("dots.vtk/000002.vtp"));
        assert!(read(&index, Some(-5.), &["id"]).unwrap().points.is_empty());
        let middle = read(&index, Some(1.2), &["force_y"]).unwrap();
        assert!(middle.points.into_iter().eq((0..8192).map(|id| [f64::from(id), 1., 0.5])));
        assert!(middle.values.into_iter().eq((0..8192).map(|id| -f64::from(id))));
        for path in [&index, &frame] {
            let last = read(path, None, &["force", "id"]).unwrap();
            assert_eq!(last.points, [[0., 2., 0.5], [1., 2., 0.5]]);
            assert_eq!(last.names, ["force_x", "force_y", "force_z", "id"]);
            assert_eq!(last.values, [1., 0., 3., 0., 1., -1., 3., 1.]);
        }

        let sound = std::fs::read(frame).unwrap();
        let mut inflated = sound.clone();
        inflated[sound.windows(10).position(|text| text == b"Points=\"2\"").unwrap() + 8] = b'3';
        assert_refused(points_in("a.vtp", inflated), &["a.vtp", "does not fit its 3 points"]);
        assert_survives_damage("a.vtp", &sound);
    }
}

/// Two frames, in which the pressure is a cell's index plus the time.
fn write_grid(dir: &Path, points: [usize; 3], is_fluid: impl Fn(usize) -> bool) {
    let dataset = Dataset {
        name: "fields".into(),
        format: Format::Vtk,
        points,
        origin: [1., 2., 3.],
        spacing: 0.5,
        arrays: vec![array("pressure", Element::F32), array("cell_type", Element::I32)],
        pieces: vec![Piece { start: [0; 3], size: points }],
        attributes: Vec::new(),
        settings: Settings::default(),
    };
    let cells = 0..points.iter().product();
    let types: Vec<_> = cells.clone().map(|cell| i32::from(!is_fluid(cell))).collect();
    let mut writer = Writer::resume(dir, dataset, 0, &World::alone()).unwrap();
    for step in 0..2 {
        let pressure: Vec<_> = cells.clone().map(|cell| cell as f32 + step as f32).collect();
        let arrays = &[bytemuck::cast_slice(&pressure), bytemuck::cast_slice(&types)];
        writer.write(&Frame { step, time: step as f64, arrays }).unwrap();
    }
}

#[test]
fn a_grid_gives_the_centres_of_its_fluid_cells() {
    // The larger are read in several slabs, and all their fluid is in the second half.
    for (size @ [width, height, depth], every) in [([3, 2, 1], 1), ([1100, 1000, 1], 997), ([100, 100, 120], 997)] {
        let (dir, cells) = (tempfile::tempdir().unwrap(), width * height * depth);
        let is_fluid = |cell| cell >= cells / 2 && cell % every == 0;
        write_grid(dir.path(), size, is_fluid);
        let fluid: Vec<_> = (0..cells).filter(|&cell| is_fluid(cell)).collect();
        let centre = |&cell: &usize| {
            let [x, y, z] = [cell % width, cell / width % height, cell / width / height].map(|index| index as f64 / 2.);
            [1. + x, 2. + y, 3. + z]
        };
        for (time, added) in [(None, 1.), (Some(0.2), 0.)] {
            let found = read(&dir.path().join("fields.pvd"), time, &["pressure"]).unwrap();
            assert_eq!((found.dimensions, found.points), (3, fluid.iter().map(centre).collect()));
            assert!(found.values.into_iter().eq(fluid.iter().map(|&cell| cell as f64 + added)));
        }
        assert_refused(read(&dir.path().join("fields.pvd"), None, &["presure"]), &["did you mean `pressure`"]);
    }
}
