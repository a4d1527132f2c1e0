use crate::{assert_refused, assert_survives_damage, points_in, read, saved};
use rheon_points::{Matrix, Request, read_matrix, read_points};

const PLAIN: &str = "x,y,z\n1.250,-2,0.5\n4,5.5,6\n";
const POINTS: [[f64; 3]; 2] = [[1.25, -2., 0.5], [4., 5.5, 6.]];

#[test]
fn files_as_people_save_them_give_the_same_points() {
    let rows = PLAIN.split_once('\n').unwrap().1;
    let spaced = rows.replace(',', " ");
    let texts = [
        PLAIN.into(),
        rows.trim_end().into(),
        format!("\u{feff}{}", PLAIN.replace(',', ";").replace('.', ",").replace('\n', "\r\n\r\n")),
        PLAIN.replace('\n', "\r").replace(',', "\t"),
        PLAIN.replace(',', ", "),
        format!("Scan 7, left wing\n\n{PLAIN},,\n# end\n"),
        format!("X,Y,Z\n(mm),(mm),(mm)\n{rows}"),
        format!("\"Points:0\",\"Points:1\",\"Points:2\"\n{rows}"),
        format!("position_x,position_y,position_z\n{rows}"),
        format!("# made by hand, twice\n{rows}"),
        format!("east,north,up\n{rows}"),
        "# x y z\n1.250000000000000000e+00 -2.000000000000000000e+00 5.0e-01\n4.0e+00 5.5e+00 6.0e+00\n".into(),
        format!("# x (m) y (m) z (m)\n{}", spaced.replace(' ', " \t  ")),
        format!("Run 7 of 12\n{}", spaced.replace('\n', " # checked\n")),
        format!("//X Y Z\n{}", spaced.replace('.', ",")),
        "# z y x\n0.5,-2,1.25\n6,5.5,4\n".into(),
        "id,Z [m],time,y_m,X (m),note\n# sorted\n1,0.5,9,-2,1.25,\"a, b\"\n2,6,9,5.5,4,\n".into(),
        ",0,1,2\n0,1.25,-2.0,0.5\n1,4.0,5.5,6.0\n".into(),
        ",a,b,c\n0,1.25,-2.0,0.5\n1,4.0,5.5,6.0\n".into(),
        "2\nwater\nH1 1.25 -2 0.5\nO 4 5.5 6\n".into(),
    ];
    for text in texts {
        let found = points_in("a.TXT", &text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(found, (3, POINTS.into()), "{text}");
    }
    let utf16: Vec<_> = format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(points_in("a.csv", utf16).unwrap().1, POINTS);
    for flat in ["1.250 2.500\n", "id,y,x\n7,2.5,1.25\n", ",a,b\n0,1.25,2.5\n"] {
        assert_eq!(points_in("a.dat", flat).unwrap(), (2, vec![[1.25, 2.5, 0.]]), "{flat}");
    }
}

#[test]
fn files_with_no_rows_are_empty_input() {
    for (text, dimensions) in [("", 3), ("\n\n", 3), ("x,y", 2), ("# x y\n", 2), ("Scan\nx;y;z\n", 3), ("a,b\n", 2)] {
        assert_eq!(points_in("a.csv", text).unwrap(), (dimensions, vec![]), "{text}");
        assert!(read_matrix(&saved("a.csv", text).path, None).unwrap().values.is_empty());
    }
}

#[test]
fn bad_and_ambiguous_files_are_refused_with_their_cause() {
    let files: [(&str, &[&str]); 21] = [
        ("id,x,y\n1,2,3\nTotal,2,3\n", &["row 3 of", "`Total`"]),
        ("x,y\r\n\r\n1,2\r\n\r\n3,NaN\r\n", &["row 5 of", "`NaN` in column `y`"]),
        ("1 2\n3 inf\n", &["row 2 of", "`inf` in column 2"]),
        ("x,y\nNA,NA\n1,2\n", &["row 2 of", "`NA`"]),
        ("x,y\n1,2\n#N/A,#N/A\n", &["row 3 of", "`#N/A`"]),
        ("x,y,z\n1,2,\n3,4,\n", &["row 2 of", "nothing in column `z`"]),
        ("x,y\n1,2\n0,5,1,5\n", &["row 3 of", "semicolons"]),
        ("x y\n1 0.5 2\n", &["row 2 of", "3 cells"]),
        ("x y mass\n1 2 3\n1 3\n", &["row 3 of", "2 cells"]),
        ("x;y\n0;900\n1;1,250\n", &["row 3 of", "thousands"]),
        ("x,y,note\n1,2,\"a\n3,4,b\n", &["row 2 of", "quotation mark"]),
        ("id,a,b\n5,0.5,1\n", &["`id` seems to be no coordinate"]),
        ("particle,a,b\n1,0.5,1\n2,0.1,2\n3,7,1\n", &["`particle` seems"]),
        ("0,1,2\n0.5,0.1,0.2\n", &["row 1", "pandas"]),
        ("1,2,3,4\n", &["4 columns", "help: head the columns"]),
        ("1\n2\n", &["one column"]),
        ("x,z\n1,2\n", &["none for y"]),
        ("x,y,x\n1,2,3\n", &["columns 1 and 3 for x"]),
        ("x (m),y (mm)\n1,2\n", &["`m` and in `mm`"]),
        ("1|2|3\n4|5|6\n", &["no row of numbers"]),
        ("some words\nand more of them\n", &["no row of numbers"]),
    ];
    for (text, parts) in files {
        assert_refused(points_in("a.csv", text), &[parts, &["a.csv"]].concat());
    }
    assert_refused(points_in("a.csv", "1 ".repeat(1 << 20)), &["line longer than 1 MiB"]);
    assert_survives_damage("a.csv", PLAIN.as_bytes());
    assert_survives_damage("a.xyz", b"# x y z\n1 2 3\n4.5 5 6\n");
}

#[test]
fn long_files_keep_their_order_and_their_line_numbers() {
    let points: Vec<_> = (0..40_000).map(|row| [f64::from(row), 0.125, f64::from(-row) / 8.]).collect();
    for (separator, ending) in [(",", "\r\n"), (" ", "\n"), (";", "\r")] {
        let line = |point: &[f64; 3]| point.map(|at| at.to_string()).join(separator) + ending;
        let text = format!("title{ending}{ending}") + &points.iter().map(line).collect::<String>();
        assert!(points_in("a.csv", &text).unwrap().1 == points);
        let spoilt = saved("a.csv", text + &line(&[1., f64::NAN, 1.]));
        let share = |part| read_points(&spoilt.path, &Request { share: Some((part, 2)), ..Request::default() });
        assert!(share(0).is_ok());
        assert_refused(share(1), &["row 40003 of"]);
    }
}

#[test]
fn a_catalogue_gives_its_nearest_time_and_its_values() {
    let text =
        "time,cluster,x,y,z,velocity_x,velocity_y,Mass (kg)\n0,0,1,1,1,1,2,3\n2,0,2,2,2,4,5,6\n2,1,3,3,3,7,8,nan\n";
    let file = saved("a.csv", text);
    let late = read(&file.path, Some(1.5), &["mass", "velocity", "2"]).unwrap();
    assert_eq!(late.points, [[2.; 3], [3.; 3]]);
    assert_eq!(late.names, ["Mass", "velocity_x", "velocity_y", "cluster"]);
    assert_eq!(format!("{:?}", late.values), "[6.0, 4.0, 5.0, 0.0, NaN, 7.0, 8.0, 1.0]");
    assert_eq!(read(&file.path, Some(1.), &[]).unwrap().points, [[1.; 3]]);
    assert_eq!(read(&file.path, None, &[]).unwrap().points.len(), 3);
    assert_refused(read(&file.path, None, &["clustre"]), &["did you mean `cluster`"]);

    let bare = read(&saved("a.xyz", "1 2 3 4\n").path, Some(7.), &["4"]).unwrap();
    assert_eq!((bare.points, bare.values), (vec![[1., 2., 3.]], vec![4.]));
}

#[test]
fn a_matrix_is_all_the_numeric_columns() {
    let matrix = |text| read_matrix(&saved("a.csv", text).path, None);
    let files: [(&str, usize, &[f64], &[&str]); 6] = [
        ("1.250\n2\n", 1, &[1.25, 2.], &[]),
        ("# heat\n1.5\n2\n", 1, &[1.5, 2.], &["heat"]),
        (",heat\n0,1.5\n1,2\n", 1, &[1.5, 2.], &["heat"]),
        ("name,heat\na,1.5\nb,2\n", 1, &[1.5, 2.], &["heat"]),
        ("p (Pa),m\n1,inf\n", 2, &[1., f64::INFINITY], &["p", "m"]),
        ("1 2 3 4 5 6\n", 6, &[1., 2., 3., 4., 5., 6.], &[]),
    ];
    for (text, width, values, names) in files {
        let names = names.iter().map(|&name| name.into()).collect();
        assert_eq!(matrix(text).unwrap(), Matrix { width, values: values.into(), names }, "{text}");
    }
    assert_refused(matrix("heat\n1\nnan\n"), &["row 3 of", "`nan`"]);
    assert_refused(matrix("0,5\n1,25\n"), &["or one with decimal commas"]);
    assert_refused(matrix("heat\n1,5\n2,25\n"), &["row 2 of", "decimal commas"]);
}
