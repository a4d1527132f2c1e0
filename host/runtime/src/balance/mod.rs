//! Giving the ranks equal work where cells differ in cost, as in a domain that is mostly solid.

mod cuts;
mod workload;

use crate::case::Grid;
use crate::decomposition::{Decomposition, factorisations, surface};
use crate::device::Cpu;
use crate::{BadInput, Problem};
use rayon::prelude::*;
use rheon_comm::World;
use workload::Workload;

/// The even split stays unless it is this much slower than another.
const WORTHWHILE: f64 = 1.1;
/// Exchanging a cell of a block's face, over stepping the dearest kind of cell.
const FACE_COST: f64 = 1.;
/// How much slower a CPU steps without time tiles.
const UNTILED_COST: f64 = 1.5;
/// With more, a block would span too few of the workload's bins to place its cuts.
const MOST_RANKS: usize = 1 << 16;
/// About the most blocks in all the factorisations that are tried, which keeps the search short.
const MOST_BLOCKS_TRIED: usize = 1 << 14;
const FEWEST_TRIED: usize = 3;

/// The ways to split a problem, which are the same on every rank.
pub struct Balance<'a> {
    grid: &'a Grid,
    ranks: usize,
    /// None if all cells count the same.
    workload: Option<Workload>,
}

impl<'a> Balance<'a> {
    /// The ranks of `world` share the looking, and need not be `ranks` in number. Collective.
    pub fn measure(problem: &'a dyn Problem, ranks: usize, cpu: &Cpu, world: &World) -> Self {
        let (grid, costs) = (problem.grid(), problem.cell_costs().filter(|_| (2..=MOST_RANKS).contains(&ranks)));
        Self { grid, ranks, workload: costs.and_then(|costs| Workload::measure(grid.cells, &costs, cpu, world)) }
    }

    /// Into blocks of equal size, with the imbalance of work that this leaves.
    pub fn even(&self, on_gpu: bool) -> Result<Decomposition, BadInput> {
        Decomposition::even(self.grid, self.ranks, on_gpu).map(|split| self.weighed(split))
    }

    /// The split whose slowest rank should be quickest.
    pub fn best(&self, on_gpu: bool, cpu: &Cpu) -> Result<Decomposition, BadInput> {
        let (grid, ranks, even) = (self.grid, self.ranks as f64, self.even(on_gpu)?);
        let Some(workload) = &self.workload else { return Ok(even) };
        let cost = |split: &Decomposition, imbalance: f64| {
            let slowness = if on_gpu || split.suits_tiles() { 1. } else { UNTILED_COST };
            let halos = FACE_COST * workload.dearest() * 2. * surface(grid, split.parts) as f64;
            (slowness * imbalance * workload.total() + halos) / ranks
        };
        let to_beat = cost(&even, even.imbalance) / WORTHWHILE;

        let at_best = |parts: [usize; 3]| (cost(&Decomposition::with_parts(grid, parts), 1.), parts);
        let mut hopeful: Vec<_> =
            factorisations(grid, self.ranks).map(at_best).filter(|&(cost, _)| cost < to_beat).collect();
        hopeful.sort_by(|a, b| a.0.total_cmp(&b.0));
        hopeful.truncate((MOST_BLOCKS_TRIED / self.ranks).max(FEWEST_TRIED));
        let place = |(_, parts): (f64, [usize; 3])| {
            let split = self.weighed(cuts::place(workload, grid, parts));
            (cost(&split, split.imbalance), split)
        };
        let placed: Vec<_> = cpu.install(|| hopeful.into_par_iter().map(place).collect());
        let best = placed.into_iter().filter(|&(cost, _)| cost < to_beat).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.map_or(even, |(_, split)| split))
    }

    fn weighed(&self, mut split: Decomposition) -> Decomposition {
        if let Some(workload) = &self.workload {
            split.imbalance = cuts::heaviest(workload, &split) * self.ranks as f64 / workload.total();
        }
        split
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CellCosts;
    use crate::decomposition::tests::grid;
    use std::rc::Rc;

    thread_local!(static CPU: Rc<Cpu> = Rc::new(Cpu::new(2).unwrap()));

    /// The best split of 200 x 150 x 130 cells, with its imbalance counted cell by cell, and the even split.
    fn split(is_fluid: fn([usize; 3]) -> bool, ranks: usize, on_gpu: bool) -> (Decomposition, f64, Decomposition) {
        let (grid, cpu) = (grid([200, 150, 130], [false; 3]), CPU.with(Rc::clone));
        let cost = |cell: [usize; 3]| if is_fluid(cell) { 20 } else { 1 };
        let costs: CellCosts =
            Box::new(|ys, z| ys.iter().flat_map(|&y| (0..200).map(move |x| cost([x, y, z]))).collect());
        let workload = Workload::measure(grid.cells, &costs, &cpu, &World::alone());
        let balance = Balance { grid: &grid, ranks, workload };
        let best = balance.best(on_gpu, &cpu).unwrap();
        let work: Vec<f64> = best.blocks().map(|block| block.region.iter().map(cost).map(f64::from).sum()).collect();
        let imbalance = work.iter().copied().fold(0., f64::max) * ranks as f64 / work.iter().sum::<f64>();
        (best, imbalance, balance.even(on_gpu).unwrap())
    }

    #[test]
    fn every_rank_gets_its_share_of_a_pipe() {
        let along_an_edge: fn([usize; 3]) -> bool = |[_, y, z]| y < 50 && z < 40;
        let diagonal: fn([usize; 3]) -> bool = |[x, y, z]| y.abs_diff(x * 3 / 4) < 30 && z.abs_diff(x * 2 / 3) < 30;
        for (pipe, ranks, on_gpu) in
            [(along_an_edge, 4, false), (along_an_edge, 12, true), (diagonal, 4, false), (diagonal, 8, true)]
        {
            let (best, imbalance, even) = split(pipe, ranks, on_gpu);
            assert!(imbalance < 1.15 && even.imbalance > 1.3, "{imbalance}: {best:?} {even:?}");
            assert!((best.imbalance / imbalance - 1.).abs() < 0.05, "{imbalance}: {best:?}");
            assert!(on_gpu || best.suits_tiles(), "{best:?}");
        }
    }

    #[test]
    fn work_that_is_nearly_even_keeps_the_even_split() {
        let small_box: fn([usize; 3]) -> bool = |cell| cell.iter().any(|&at| at >= 50);
        let fine_pores: fn([usize; 3]) -> bool = |[x, y, z]| (x / 3 + y / 2 + z) % 2 == 0;
        for (is_fluid, on_gpu) in [(small_box, false), (small_box, true), (fine_pores, false), (fine_pores, true)] {
            let (best, _, even) = split(is_fluid, 8, on_gpu);
            assert_eq!(best.cuts, even.cuts);
        }
    }
}
