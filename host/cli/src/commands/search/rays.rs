//! A file of rays.

use super::Job;
use super::input::Part;
use anyhow::{Result, ensure};
use rheon_points::Matrix;
use rheon_runtime::case::AXES;
use rheon_runtime::{Agreement, BadInput};
use rheon_search::Ray;
use std::path::Path;

/// What may stand before or after an axis in a heading.
const ORIGIN_WORDS: [&str; 8] = ["o", "origin", "start", "from", "p", "position", "0", ""];
const DIRECTION_WORDS: [&str; 6] = ["d", "dir", "direction", "u", "v", "n"];
const REACH_WORDS: [&str; 6] = ["reach", "length", "distance", "maxdistance", "tmax", "max"];
const HELP: &str = "help: head the columns x, y, z, dx, dy, dz, and optionally reach";

/// Which columns hold what.
struct Columns {
    origin: Vec<usize>,
    direction: Vec<usize>,
    reach: Option<usize>,
}

impl Columns {
    fn headed(names: &[String]) -> Result<Self, String> {
        let names: Vec<String> = names
            .iter()
            .map(|name| name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect())
            .collect();
        let vector = |word: &&str| {
            let column = |axis: &&str| {
                names.iter().position(|name| [format!("{word}{axis}"), format!("{axis}{word}")].contains(name))
            };
            Some(AXES.iter().map_while(column).collect::<Vec<_>>()).filter(|columns| columns.len() >= 2)
        };
        match (ORIGIN_WORDS.iter().find_map(vector), DIRECTION_WORDS.iter().find_map(vector)) {
            (Some(origin), Some(direction)) if origin.len() == direction.len() => Ok(Self {
                origin,
                direction,
                reach: names.iter().position(|name| REACH_WORDS.contains(&name.as_str())),
            }),
            _ => Err("has no columns of numbers for each part of an origin and of a direction".into()),
        }
    }

    fn in_order(Matrix { width, values, .. }: &Matrix) -> Result<Self, String> {
        let firsts: Vec<_> = values.iter().step_by(*width).collect();
        let counts_rows = firsts.len() > 1 && firsts.windows(2).all(|pair| *pair[1] == pair[0] + 1.);
        let (axes, reach) = (width / 2, (width % 2 == 1).then(|| width - 1));
        match width {
            5 | 7 if counts_rows => Err("has a first column that counts its rows, and no headings".into()),
            4..=7 => Ok(Self { origin: (0..axes).collect(), direction: (axes..2 * axes).collect(), reach }),
            _ => Err(format!("has {width} columns, but a ray is an origin and a direction, of 2 or 3 each")),
        }
    }
}

/// This rank's share, with directions of length 1 so that `t` is a distance. They are cast at `targets`. Collective.
pub fn read<'a>(job: Job, path: &Path, mut targets: impl Iterator<Item = &'a [f64; 3]>) -> Result<Vec<Ray>> {
    let (matrix, shown) = (job.read_matrix(path, Part::Share)?, path.display());
    let rows = matrix.values.chunks(matrix.width.max(1));
    let first = job.world.total_before(rows.len());
    let read = || {
        if matrix.values.is_empty() {
            return Ok(Vec::new());
        }
        let columns = if matrix.names.is_empty() { Columns::in_order(&matrix) } else { Columns::headed(&matrix.names) };
        let columns = columns.map_err(|problem| BadInput(format!("{shown} {problem}\n{HELP}")))?;
        let problem = format!("{shown} has rays without z, but what they are cast at does not lie in z = 0\n{HELP}");
        ensure!(columns.origin.len() == 3 || targets.all(|point| point[2] == 0.), BadInput(problem));
        let ray = |(row, numbers): (usize, &[f64])| {
            let vector =
                |columns: &[usize]| [0, 1, 2].map(|axis| columns.get(axis).map_or(0., |&column| numbers[column]));
            let (origin, direction @ [x, y, z]) = (vector(&columns.origin), vector(&columns.direction));
            let (length, reach) = (x.hypot(y).hypot(z), columns.reach.map_or(f64::INFINITY, |column| numbers[column]));
            let is_sound = length.is_normal() && origin.iter().all(|at| at.is_finite()) && reach >= 0.;
            let problem = || {
                format!("{shown}: ray {row}, counted from 0, needs a finite origin, a direction, and no negative reach")
            };
            ensure!(is_sound, BadInput(problem()));
            Ok(Ray::new(origin, direction.map(|part| part / length), reach))
        };
        (first..).zip(rows).map(ray).collect()
    };
    job.world.agree({ read }())
}
