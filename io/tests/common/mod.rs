//! A dataset whose every value is known, and processes that are this test program in another role.

#![allow(dead_code, reason = "each test program uses a part")]

use rheon_comm::World;
use rheon_io::{Array, Dataset, Element, Error, Format, Frame, Piece, Reader, Settings, Writer};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

pub const POINTS: [usize; 3] = [48, 30, 14];
pub const WHOLE: Piece = Piece { start: [0; 3], size: POINTS };
const ARRAYS: [(&str, Element); 3] =
    [("pressure", Element::F32), ("density", Element::F64), ("cell_type", Element::I32)];

pub fn file_formats() -> Vec<Format> {
    [Format::Vtk, Format::Bp5].into_iter().filter(|format| format.check_built_in().is_ok()).collect()
}

pub fn path(dir: &Path, format: Format) -> PathBuf {
    dir.join(&format.paths("volume")[0])
}

/// Split along y. Of three ranks or more, the root holds nothing.
pub fn dataset(format: Format, settings: Settings, ranks: usize) -> Dataset {
    let idle = usize::from(ranks > 2);
    let edge = |rank: usize| rank.saturating_sub(idle) * POINTS[1] / (ranks - idle);
    let piece = |rank| Piece { start: [0, edge(rank), 0], size: [POINTS[0], edge(rank + 1) - edge(rank), POINTS[2]] };
    Dataset {
        name: "volume".into(),
        format,
        points: POINTS,
        origin: [1.25, 2.25, 0.25],
        spacing: 0.5,
        arrays: ARRAYS.map(|(name, element)| Array { name: name.into(), unit: "Pa".into(), element }).into(),
        pieces: (0..ranks).map(piece).collect(),
        attributes: vec![("case".into(), "a <long> case\n".repeat(1000))],
        settings,
    }
}

pub fn values(piece: Piece, step: u64) -> Vec<f64> {
    let [xs, ys, zs] = [0, 1, 2].map(|axis| piece.start[axis]..piece.start[axis] + piece.size[axis]);
    let rows = zs.flat_map(|z| ys.clone().map(move |y| 100 * y + 10_000 * z));
    rows.flat_map(|row| xs.clone().map(move |x| (row + x) as f64 + 7.0 * step as f64)).collect()
}

pub fn write(writer: &mut Writer, piece: Piece, step: u64) -> Result<(), Error> {
    let double = values(piece, step);
    let (single, whole): (Vec<_>, Vec<_>) = double.iter().map(|&value| (value as f32, value as i32)).unzip();
    let arrays = [bytemuck::cast_slice(&single), bytemuck::cast_slice(&double), bytemuck::cast_slice(&whole)];
    writer.write(&Frame { step, time: step as f64 / 4.0, arrays: &arrays })
}

/// Keeps some frames and adds those of `steps`, on one rank.
pub fn extend(dir: &Path, dataset: &Dataset, kept: u64, steps: std::ops::Range<u64>) -> Result<(), Error> {
    let mut writer = Writer::resume(dir, dataset.clone(), kept, &World::alone())?;
    for step in steps {
        write(&mut writer, WHOLE, step)?;
    }
    writer.sync()?;
    writer.close()
}

/// Goes to the next frame, checks all its values, and returns its step.
pub fn next_step(reader: &mut Reader) -> Option<u64> {
    let stamp = reader.next_frame().unwrap()?;
    assert_eq!(stamp.time, stamp.step as f64 / 4.0);
    for (name, _) in ARRAYS {
        assert!(reader.read(name, WHOLE).unwrap() == values(WHOLE, stamp.step), "{name} at step {}", stamp.step);
    }
    Some(stamp.step)
}

pub fn steps_in(path: &Path) -> Vec<u64> {
    let mut reader = Reader::open(path).unwrap();
    std::iter::from_fn(|| next_step(&mut reader)).collect()
}

/// A process that runs the ignored test `role` of this program. It is killed when dropped.
pub struct Actor {
    pub process: Child,
    said: BufReader<ChildStdout>,
}

impl Actor {
    pub fn start(role: &str, ranks: usize, orders: &[&str]) -> Self {
        let program = std::env::current_exe().unwrap();
        let mut command = Command::new(if ranks > 1 { Path::new("mpirun") } else { &program });
        if ranks > 1 {
            command.args(["--oversubscribe", "--bind-to", "none", "-n", &ranks.to_string()]).arg(&program);
            command.envs(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"].map(|name| (name, "1")));
            command.envs([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,sm"), ("OMPI_MCA_osc", "^ucx")]);
            command.envs([("OMPI_MCA_mpi_yield_when_idle", "true"), ("OMPI_MCA_mtl", "^ofi")]);
        }
        command.args(["--exact", role, "--ignored", "--nocapture"]).env("RHEON_TEST_ORDERS", orders.join("\n"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { said: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// The next thing it says; `None` when it has ended.
    pub fn hear(&mut self) -> Option<String> {
        (&mut self.said).lines().find_map(|line| Some(line.unwrap().split_once("says ")?.1.to_owned()))
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Closes its input, and waits for it to succeed.
    pub fn finish(&mut self) {
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// What [`Actor::start`] gave this process; `None` if it is not an actor.
pub fn orders<const N: usize>() -> Option<[String; N]> {
    std::env::var("RHEON_TEST_ORDERS").ok()?.split('\n').map(String::from).collect::<Vec<_>>().try_into().ok()
}

pub fn say(news: impl std::fmt::Display) {
    std::io::stdout().write_all(format!("says {news}\n").as_bytes()).unwrap();
}
