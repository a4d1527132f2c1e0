//! The rank counts and grids of `--scaling`.

use rheon_comm::World;
use rheon_runtime::BadInput;
use std::iter::successors;

/// 1, 2, 4 and so on, and then all the ranks.
pub fn rank_counts(world: &World) -> Result<Vec<usize>, BadInput> {
    let ranks = world.size();
    if ranks == 1 {
        let (problem, first) = match cfg!(feature = "mpi") {
            true => ("there is only one", ""),
            false => ("this build has no MPI", "build with `./x build` or `--features mpi`, and "),
        };
        return Err(BadInput(format!(
            "--scaling compares numbers of ranks, but {problem}\n\
             help: {first}start the most that you want, as in `mpirun -n 8 rheon bench --scaling weak`"
        )));
    }
    Ok(successors(Some(1), |count| Some(2 * count)).take_while(|&count| count < ranks).chain([ranks]).collect())
}

/// A grid of one `unit` for each rank, about as many along every axis. The last axes grow first.
pub fn grown(unit: &[usize], mut ranks: usize) -> Vec<usize> {
    let mut factors = Vec::new();
    while let Some(factor) = (2..=ranks).find(|&factor| ranks.is_multiple_of(factor)) {
        factors.push(factor);
        ranks /= factor;
    }
    let mut copies = vec![1; unit.len()];
    for factor in factors.into_iter().rev() {
        *copies.iter_mut().rev().min().expect("a grid has axes") *= factor;
    }
    unit.iter().zip(copies).map(|(cells, copies)| cells * copies).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_grows_as_a_near_cube() {
        let grids = [1, 2, 4, 7, 12, 64].map(|ranks| grown(&[10; 3], ranks));
        assert_eq!(grids, [[10, 10, 10], [10, 10, 20], [10, 20, 20], [10, 10, 70], [20, 20, 30], [40, 40, 40]]);
        assert_eq!(grown(&[30, 20], 8), [60, 80]);
    }
}
