//! The two descriptions of the grid by which ParaView opens a BP5 file. Both give the values as point data.

use crate::Dataset;
use crate::vector::{components, vector_of};
use crate::xml::{list, prologue};
use quick_xml::escape::escape;
use serde_json::{Value, json};

/// For the VTX reader, which has no vectors on image data.
pub fn vtx(dataset: &Dataset) -> String {
    // The reader takes extents in z, y, x order, but the origin in x, y, z.
    let extent = list(dataset.points.iter().rev().flat_map(|points| [0, points - 1]));
    let (origin, spacing) = (list(dataset.origin), list([dataset.spacing; 3]));
    let mut text = prologue("ImageData");
    text += &format!("  <ImageData WholeExtent=\"{extent}\" Origin=\"{origin}\" Spacing=\"{spacing}\">\n");
    text += &format!("    <Piece Extent=\"{extent}\">\n      <PointData>\n");
    for array in &dataset.arrays {
        text += &format!("        <DataArray Name=\"{}\"/>\n", escape(&array.name));
    }
    text += "        <DataArray Name=\"TIME\">time</DataArray>\n";
    text + "      </PointData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n"
}

/// For the Fides reader, in which `NAME_x`, `NAME_y` and `NAME_z` are the one vector `NAME`.
pub fn fides(dataset: &Dataset) -> String {
    let dimensions =
        json!({ "source": "variable_dimensions", "data_source": "file", "variable": dataset.arrays[0].name });
    let fields: Vec<_> = dataset.arrays.iter().filter_map(|array| field(dataset, &array.name)).collect();
    let schema = json!({ "rheon": {
        "data_sources": [{ "name": "file", "filename_mode": "input" }],
        "step_information": { "data_source": "file", "variable": "time" },
        "coordinate_system": { "array": {
            "array_type": "uniform_point_coordinates",
            "dimensions": dimensions,
            "origin": { "source": "array", "values": dataset.origin },
            "spacing": { "source": "array", "values": ([dataset.spacing; 3]) },
        }},
        "cell_set": { "cell_set_type": "structured", "dimensions": dimensions },
        "fields": fields,
    }});
    schema.to_string()
}

/// The field that an array stands for. A vector is stood for by its first component.
fn field(dataset: &Dataset, name: &str) -> Option<Value> {
    let basic = |name: &str| json!({ "array_type": "basic", "data_source": "file", "variable": name });
    let (name, array) = match vector_of(&dataset.arrays, name) {
        None => (name, basic(name)),
        Some(vector) if name.ends_with("_x") => {
            let [x, y, z] = components(vector).map(|name| basic(&name));
            (vector, json!({ "array_type": "composite", "x_array": x, "y_array": y, "z_array": z }))
        }
        Some(_) => return None,
    };
    Some(json!({ "name": name, "association": "points", "array": array }))
}
