//! What a case will take.

use crate::case::{Electromagnetic, Kind, Precision, Seismic, Task, Wave};
use anyhow::Result;
use bytesize::ByteSize;
use rheon_runtime::case::rounded;
use rheon_runtime::{BadInput, Fact, Machine, Needs};
use serde_json::json;

const SEGY_HEADER_BYTES: usize = 240;

impl Seismic {
    pub(crate) fn value_bytes(&self) -> usize {
        if self.precision == Precision::F64 { 8 } else { 4 }
    }

    /// That of a shot's result.
    pub(crate) fn result_bytes(&self, shot: usize) -> u64 {
        (match self.task {
            Task::Model => self.survey.shots[shot].layout.receivers * self.timing.record.count * size_of::<f32>(),
            _ => self.mesh(shot).crop.cells() * (1 + self.speeds()) * size_of::<f64>(),
        }) as u64
    }

    fn facts(&self, wave: &Wave, largest: usize) -> Vec<Fact> {
        let (wavelet, record, shot) = (self.sharpest(), self.timing.record, &self.survey.shots[largest]);
        let (points, distance, steps) =
            (self.points_per_wavelength(), self.accurate_distance(), self.timing.steps(&shot.signal.wavelet).count);
        let [slowest, highest, shown, at_peak] =
            [self.ranges.slowest(), wavelet.highest, points, points * wavelet.highest / wavelet.peak]
                .map(|it| rounded(it, 3));
        let traces: usize = self.survey.shots.iter().map(|shot| shot.layout.receivers).sum();
        let (results, model) = (
            wave.good_shots().map(|shot| self.result_bytes(shot)).sum::<u64>(),
            (self.grid.whole().cells() * 8 * (1 + self.speeds())) as u64,
        );
        let evaluations =
            self.inversion.as_ref().map_or(1, |inversion| inversion.frequencies.len() * (2 + inversion.iterations));
        let disk = match self.task {
            Task::Model => 2 * results + (traces * SEGY_HEADER_BYTES) as u64,
            _ => results.min(self.disk.max(self.result_bytes(largest))) + model * (2 + evaluations as u64),
        };
        let size = self.mesh(largest).size;
        vec![
            Fact::new("traces", traces)
                .shown("traces", format!("{traces}, of {} samples at {} s", record.count, record.interval)),
            Fact::new("samples", record.count),
            Fact::new("sample_interval", record.interval),
            Fact::new("shot_cells", self.mesh(largest).cells())
                .shown("largest shot", format!("{} cells, with its layers", self.grid.describe(size))),
            Fact::new("steps", steps).shown(
                "steps",
                format!(
                    "{steps} of {} s, for a record of {} s",
                    rounded(self.timing.dt, 4),
                    rounded(self.timing.end(), 6)
                ),
            ),
            Fact::new("dt", self.timing.dt),
            Fact::new("end", self.timing.end()),
            Fact::new("points_per_wavelength", points).shown(
                "resolution",
                format!(
                    "{shown} points per wavelength at {highest} Hz and {slowest} m/s; {at_peak} at the peak frequency"
                ),
            ),
            Fact::new("accurate_distance", distance)
                .shown("dispersion", format!("under 1% for {} m", rounded(distance, 2))),
            Fact::new("disk_bytes", disk).shown("disk", ByteSize(disk).to_string()),
        ]
    }
}

impl Electromagnetic {
    fn facts(&self, largest: usize) -> Result<Vec<Fact>> {
        let (plan, receivers) = (self.plan(largest)?, self.receivers.len());
        let (depth, cells) = (rounded(plan.least_skin_depth, 3), rounded(plan.cells_per_skin_depth, 3));
        Ok(vec![
            Fact::new("receivers", receivers).shown("receivers", receivers.to_string()),
            Fact::new("shot_cells", plan.cells.iter().product::<usize>())
                .shown("first shot", format!("{} cells, stretched", self.grid.describe(plan.cells))),
            Fact::new("skin_depth", plan.least_skin_depth)
                .shown("resolution", format!("{cells} cells in the least skin depth, of {depth} m")),
            Fact::new("cells_per_skin_depth", plan.cells_per_skin_depth),
        ])
    }
}

impl Wave {
    /// The good shot with the most cells; or the first source at the highest frequency.
    pub(crate) fn largest_shot(&self) -> usize {
        let size = |shot: usize| match &self.0 {
            Kind::Seismic(case) => case.mesh(shot).cells() as f64,
            Kind::Electromagnetic(case) => case.shot(shot).1,
        };
        self.good_shots().min_by(|&a, &b| size(b).total_cmp(&size(a))).expect("a case has a good shot")
    }

    /// The least that each of so many ranks needs, and what more would save an image from stepping twice.
    pub(crate) fn needs(&self, ranks: usize, on_gpu: bool) -> Result<(Needs, u64)> {
        let case = match &self.0 {
            Kind::Seismic(case) => case,
            Kind::Electromagnetic(case) => {
                return Ok((Needs { gpu: 0, host: case.plan(self.largest_shot())?.bytes / ranks as u64 }, 0));
            }
        };
        let (shot, smallest) = (self.largest_shot(), self.good_shots().min_by_key(|&shot| case.mesh(shot).cells()));
        smallest.map(|shot| case.mesh(shot).split(ranks)).transpose()?;
        let block = case
            .mesh(shot)
            .split(ranks)?
            .blocks()
            .map(|block| block.region)
            .max_by_key(|block| block.cells())
            .unwrap_or_default();
        let ([device, beside], [least, most]) = case.needs(shot, block, case.value_bytes());
        let store = case.memory.map_or(least, |budget| budget.min(most));
        if store < least {
            let problem = format!(
                "wave.memory is {}, and a shot needs at least {}",
                ByteSize(store),
                ByteSize(least + least / 100)
            );
            return Err(BadInput(problem).into());
        }
        let needs = if on_gpu {
            Needs { gpu: device + store, host: beside }
        } else {
            Needs { gpu: 0, host: device + store + beside }
        };
        Ok((needs, case.memory.map_or(most - least, |_| 0)))
    }

    /// Refuses a machine that cannot hold a shot. Collective.
    pub fn check_fit(&self, Machine { world, device, .. }: &Machine) -> Result<()> {
        self.needs(world.size(), device.is_gpu())?.0.check_fit(device, world)
    }

    /// What `rheon check` says, for shots on so many ranks.
    pub fn facts(&self, ranks: usize) -> Result<Vec<Fact>> {
        let (grid, bad) = (self.grid(), self.shots() - self.good_shots().count());
        let cells =
            format!("{} = {}, of {} m", grid.describe(grid.size), grid.whole().cells(), rounded(grid.spacing, 4));
        let mut facts = vec![
            Fact::new("cells", grid.whole().cells()).shown("cells", cells),
            Fact::new("grid", grid.own(grid.size)),
            Fact::new("cell_size", grid.spacing),
            Fact::new("shots", self.shots()).shown(
                "shots",
                format!("{}{}", self.shots(), if bad > 0 { format!(", {bad} of them bad") } else { String::new() }),
            ),
            Fact::new(
                "bad_shots",
                Vec::from_iter(
                    (0..self.shots())
                        .filter_map(|shot| Some(json!({ "shot": self.number(shot), "reason": self.fault(shot)? }))),
                ),
            ),
        ];
        facts.extend(match &self.0 {
            Kind::Seismic(case) => case.facts(self, self.largest_shot()),
            Kind::Electromagnetic(case) => case.facts(self.largest_shot())?,
        });
        let ((cpu, more), (gpu, _)) = (self.needs(ranks, false)?, self.needs(ranks, true)?);
        let mut memory = format!("{} on a CPU", ByteSize(cpu.host));
        memory.extend(
            (gpu.gpu > 0)
                .then(|| format!("; or {} on a GPU and {} on its host", ByteSize(gpu.gpu), ByteSize(gpu.host))),
        );
        memory.extend((more > 0).then(|| format!("; with {} more, no step is taken twice", ByteSize(more))));
        facts.extend([
            Fact::new("ranks", ranks).shown("ranks", format!("{ranks} to a shot")),
            Fact::new("memory_bytes", cpu.host).shown("memory per rank", memory),
            Fact::new("gpu_memory_bytes", gpu.gpu),
            Fact::new("case", self.resolved()),
        ]);
        Ok(facts)
    }

    /// As in "8 shots in 500 x 174 cells".
    pub fn describe(&self) -> String {
        format!(
            "{} shot{} in {} cells",
            self.shots(),
            if self.shots() == 1 { "" } else { "s" },
            self.grid().describe(self.grid().size)
        )
    }
}
