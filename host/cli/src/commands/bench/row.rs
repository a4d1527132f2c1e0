//! One line of the benchmark's report.

use super::measure::Measurement;
use bytesize::ByteSize;
use rheon_runtime::Plan;
use serde_json::{Value, json};

/// The words that name a row's method, as the user gave them.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    Flow { lattice: &'a str, collision: &'a str, precision: &'a str, storage: Option<&'a str> },
    Gas { precision: &'a str },
}

impl<'a> Method<'a> {
    /// The solver's table in a case, and the keys that it is given.
    fn settings(self) -> (&'static str, Vec<(&'static str, &'a str)>) {
        match self {
            Self::Flow { lattice, collision, precision, storage } => {
                let given = [("lattice", lattice), ("collision", collision), ("precision", precision)];
                ("flow", given.into_iter().chain(storage.map(|storage| ("storage", storage))).collect())
            }
            Self::Gas { precision } => ("gas", vec![("precision", precision)]),
        }
    }

    pub fn overrides(self) -> Vec<String> {
        let (table, given) = self.settings();
        given.into_iter().map(|(key, value)| format!("{table}.{key}={value}")).collect()
    }
}

pub struct Row<'a> {
    pub method: Method<'a>,
    pub geometry: &'a str,
    pub plan: &'a Plan,
    pub measured: Measurement,
    /// Of the row's ranks together, in bytes a second.
    pub bandwidth: f64,
    /// The rate of each rank over that of one alone, if that was measured.
    pub efficiency: Option<f64>,
}

impl Row<'_> {
    fn bandwidth_share(&self) -> f64 {
        self.measured.mlups * 1e6 * self.measured.bytes_per_update as f64 / self.bandwidth
    }

    fn storage(&self) -> Option<Value> {
        self.plan.problem.facts().into_iter().find(|fact| fact.key == "storage").map(|fact| fact.value)
    }

    fn title(&self) -> String {
        let (lattice, collision, precision) = match self.method {
            Method::Flow { lattice, collision, precision, .. } => (lattice, collision, precision),
            Method::Gas { precision } => ("gas", "PPM", precision),
        };
        let storage = self.storage().and_then(|storage| Some(format!(" {:<11}", storage.as_str()?)));
        format!("{lattice:<6} {collision:<11} {precision}{}  {:<8}", storage.unwrap_or_default(), self.geometry)
    }

    pub fn as_text(&self) -> String {
        let Measurement { split, mlups, fluid_fraction, exchange_share, bytes_sent_per_step, .. } = &self.measured;
        let percent = |share: f64| format!("{:.0}%", 100. * share);
        let (grid, fluid, share) =
            (self.plan.problem.grid().describe(), percent(*fluid_fraction), percent(self.bandwidth_share()));
        let Some(efficiency) = self.efficiency else {
            return format!("{} {grid}  {fluid:>4} fluid {mlups:9.1} MLUPS  {share:>4} of the bandwidth", self.title());
        };
        let line = columns([
            &split.ranks().to_string(),
            &grid,
            &split.describe(),
            &format!("{mlups:.1}"),
            &percent(efficiency),
            &percent(*exchange_share),
            &ByteSize(*bytes_sent_per_step).to_string(),
            &format!("{:.1}", self.bandwidth / 1e9),
            &share,
        ]);
        if split.ranks() > 1 {
            return line;
        }
        let headings =
            ["ranks", "grid", "blocks", "MLUPS", "efficiency", "exchange", "sent a step", "copy GB/s", "of it"];
        format!("\n{} {fluid} fluid\n{}\n{line}", self.title(), columns(headings))
    }

    pub fn as_json(&self) -> Value {
        let ((solver, given), measured, grid) = (self.method.settings(), &self.measured, self.plan.problem.grid());
        let mut row = json!({
            "solver": solver,
            "grid": grid.cells[..grid.dimensions], "geometry": self.geometry, "fluid_fraction": measured.fluid_fraction,
            "mlups": measured.mlups, "bytes_per_update": measured.bytes_per_update,
            "copy_bytes_per_second": self.bandwidth, "bandwidth_share": self.bandwidth_share(),
            "ranks": measured.split.ranks(), "blocks": measured.split.parts, "imbalance": measured.split.imbalance,
            "exchange_share": measured.exchange_share, "bytes_sent_per_step": measured.bytes_sent_per_step,
        });
        for (key, value) in given {
            row[key] = value.into();
        }
        for (key, value) in [("storage", self.storage()), ("efficiency", self.efficiency.map(Value::from))] {
            if let Some(value) = value {
                row[key] = value;
            }
        }
        row
    }
}

fn columns(texts: [&str; 9]) -> String {
    let widths = [5, 18, 11, 9, 10, 8, 11, 9, 5];
    texts.into_iter().zip(widths).map(|(text, width)| format!("{text:>width$}")).collect::<Vec<_>>().join("  ")
}
