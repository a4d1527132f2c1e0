//! Short tables, as waveforms use them. Long ones are tested with `rheon-points`.

use rheon_case::{Table, TableError};

fn second_column(text: &str) -> Result<Vec<f64>, TableError> {
    let table = Table::from_bytes("a.csv", text.as_bytes())?;
    table.numbers(table.column("2")?)
}

#[test]
fn titles_headings_units_and_decimal_commas_are_understood() {
    for text in [
        "0,0.25\r0.2,1.500\r",
        "\u{feff}time;flow\r\n\r\n0;0,25\r\n\r\n0,2;1,500\r\n",
        "Patient 7, at rest\nHeart rate,75\n\nTime,Flow\nms,m^2/s\n0,0.25,checked\n200,1.5\n,\n",
        "# time_ms, flow\n0\t0.25\n200\t\"1.5\"\n",
    ] {
        assert_eq!(second_column(text).unwrap(), [0.25, 1.5], "{text}");
    }
}

#[test]
fn a_fault_is_told_with_its_row() {
    for (text, part) in [
        ("", "a.csv has no row of two"),
        ("0 1\n1 2\n", "a.csv has no row of two"),
        ("t,q\r\n\r\n0,1\r\n\r\n1,NaN\r\n", "row 5 of a.csv has `NaN` in column `q`"),
        ("t,q\n0,\n1,2\n", "row 2 of a.csv has nothing in column `q`"),
        ("t,q\n0,1\n0,5,1,5\n", "row 3 of a.csv has 4 cells"),
        ("t;q\n0;900\n1;1,250\n", "row 3 of a.csv has `1,250`"),
    ] {
        let message = second_column(text).unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    }
}
