//! VTK's XML polygonal data, with a vertex for each point or with triangles between them.

use super::appended::{Appended, description, field_data};
use crate::vector::{components, vector_of};
use crate::{Array, PointDataset, PointFrame};
use std::io;
use std::path::Path;

/// Writes a `.vtp` file, with the points in the order of their ids.
pub fn write(path: &Path, dataset: &PointDataset, frame: &PointFrame) -> io::Result<()> {
    let (count, width) = (frame.ids.len(), dataset.arrays.len());
    let order = frame.order();
    let ids: Vec<_> = order.iter().map(|&point| frame.ids[point]).collect();
    let positions: Vec<_> = order.iter().map(|&point| frame.positions[point]).collect();
    let corners = dataset.triangles.as_flattened();
    if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= count) {
        return Err(io::Error::other(format!("a triangle uses point {corner}, but there are {count}")));
    }
    let (kind, corners_each, connectivity): (_, _, Vec<_>) = match corners {
        [] => ("Verts", 1, (0..count as i64).collect()),
        _ => ("Polys", 3, corners.iter().map(|&corner| corner.into()).collect()),
    };
    let cells = connectivity.len() / corners_each;
    let offsets: Vec<_> = (1..=cells).map(|cell| (cell * corners_each) as i64).collect();

    let mut data = Appended::new(dataset.compress);
    let mut xml = format!("  <PolyData>\n{}", field_data(frame.step, frame.time));
    xml += &format!("    <Piece NumberOfPoints=\"{count}\" NumberOf{kind}=\"{cells}\">\n      <PointData>\n");
    xml += &data.add(r#"type="UInt64" Name="id""#, bytemuck::cast_slice(&ids))?;
    for (array, columns) in fields(&dataset.arrays) {
        let values =
            order.iter().flat_map(|point| columns.iter().map(move |column| frame.values[point * width + column]));
        let description = format!("{} NumberOfComponents=\"{}\"", description(&array), columns.len());
        xml += &data.add(&description, array.element.narrow(values))?;
    }
    xml += "      </PointData>\n      <Points>\n";
    xml += &data
        .add(r#"type="Float64" Name="position" units="m" NumberOfComponents="3""#, bytemuck::cast_slice(&positions))?;
    xml += &format!("      </Points>\n      <{kind}>\n");
    xml += &data.add(r#"type="Int64" Name="connectivity""#, bytemuck::cast_slice(&connectivity))?;
    xml += &data.add(r#"type="Int64" Name="offsets""#, bytemuck::cast_slice(&offsets))?;
    data.write(path, "PolyData", &format!("{xml}      </{kind}>\n    </Piece>\n  </PolyData>\n"))
}

/// What is stored, and from which of a point's values. A vector is kept together, so that ParaView can draw arrows.
fn fields(arrays: &[Array]) -> impl Iterator<Item = (Array, Vec<usize>)> {
    let column_of = |name: &String| arrays.iter().position(|array| array.name == *name);
    arrays.iter().enumerate().filter_map(move |(column, array)| match vector_of(arrays, &array.name) {
        None => Some((array.clone(), vec![column])),
        Some(vector) if array.name.ends_with("_x") => Some((
            Array { name: vector.into(), ..array.clone() },
            components(vector).iter().filter_map(column_of).collect(),
        )),
        Some(_) => None,
    })
}
