//! Reading what a survey leaves.

use super::Scratch;

pub fn lacks_segyio() -> bool {
    super::lacks_modules("numpy, segyio")
}

impl Scratch {
    /// A file of the output folder.
    pub fn result(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(&format!("case.out/{name}"))).unwrap()
    }

    /// Those of a SEG-Y file there: a shot's, or the columns of a model.
    pub fn traces(&self, name: &str) -> Vec<Vec<f32>> {
        let file = rheon_segy::Reader::open(&self.path(&format!("case.out/{name}.sgy"))).unwrap();
        let read = |trace: usize| {
            let mut values = vec![0.; file.samples()];
            file.read(trace, 0, &mut values);
            values
        };
        (0..file.traces()).map(read).collect()
    }

    /// Models the case in an earth of this vp, and keeps the traces as `observed.sgy`.
    pub fn observe(&self, vp: &str) {
        self.run().set(format!("wave.vp='{vp}'")).set("wave.task=model").set("wave.observed=").succeed();
        std::fs::rename(self.path("case.out/shots.sgy"), self.path("observed.sgy")).unwrap();
        std::fs::remove_dir_all(self.path("case.out")).unwrap();
    }
}
