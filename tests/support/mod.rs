//! Running cases in scratch folders, and reading what they leave.

mod farm;
mod postgres;
mod random_case;
mod vtk;
mod waves;

pub use farm::Running;
pub use postgres::{PASSWORD, Postgres};
pub use random_case::{moment_case, multi_rate_case, population_case, random_cases, rider_case};
pub use vtk::{Frame, PointFrame};
pub use waves::lacks_segyio;

use serde_json::Value;
use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs};

/// A test that runs longer than this has hung.
const TIME_LIMIT: &str = "180";
/// Lets any user start more ranks than there are cores, on shared memory alone.
const MPI_SETTINGS: [(&str, &str); 7] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_mpi_yield_when_idle", "true"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,sm"),
    ("OMPI_MCA_osc", "^ucx"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
];

/// The binary under test. `ci/gpu` runs these tests away from the build, and so names it.
pub fn binary() -> PathBuf {
    env::var_os("RHEON_TEST_BINARY").map_or(env!("CARGO_BIN_EXE_rheon").into(), PathBuf::from)
}

pub static INFO: LazyLock<Value> = LazyLock::new(|| Scratch::new("").rheon(["info", "--json"]).succeed().json());

pub fn has_feature(name: &str) -> bool {
    INFO["features"].as_array().unwrap().contains(&name.into())
}

/// Whether a test must be skipped for want of something. It says so, past the harness's capture.
pub fn lacks(what: &str, present: bool) -> bool {
    if !present {
        assert!(env::var_os("RHEON_TEST_NO_SKIP").is_none(), "this test needs {what}");
        skip(what);
    }
    !present
}

pub fn skip(what: &str) {
    let _ = writeln!(std::io::stderr(), "skipped {}: needs {what}", std::thread::current().name().unwrap_or_default());
}

pub fn lacks_feature(name: &str) -> bool {
    lacks(&format!("the feature {name}"), has_feature(name))
}

pub fn lacks_gpu() -> bool {
    lacks("a GPU, or cudasim", INFO["gpus"].as_array().is_some_and(|gpus| !gpus.is_empty()))
}

pub fn lacks_program(name: &str) -> bool {
    lacks(name, Command::new(name).arg("--version").output().is_ok())
}

/// Python's, between commas.
pub fn lacks_modules(names: &str) -> bool {
    let imported = Command::new("python").args(["-c", &format!("import {names}")]).output();
    lacks(&format!("Python with {names}"), imported.is_ok_and(|imported| imported.status.success()))
}

/// Whether this user cannot have a network or mounts of their own.
pub fn lacks_namespaces() -> bool {
    lacks(
        "user namespaces",
        Command::new("unshare").args(["-rnm", "true"]).status().is_ok_and(|status| status.success()),
    )
}

/// Polls until `happened`, for at most the time limit.
#[track_caller]
pub fn wait_until(mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(TIME_LIMIT.parse().unwrap());
    while !happened() {
        assert!(Instant::now() < deadline, "waited in vain");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A public sample file, if the tests were told where they are.
pub fn sample(name: &str) -> Option<PathBuf> {
    let folder = env::var_os("RHEON_TEST_DATA");
    lacks("the sample files that RHEON_TEST_DATA names", folder.is_some());
    Some(PathBuf::from(folder?).join(name))
}

/// A folder with a `case.toml`, whose results go to `case.out`.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new(case: &str) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::write(scratch.path("case.toml"), case).unwrap();
        scratch
    }

    /// Adds an output called `fields`, of the first and last state, in the format that tests read.
    pub fn with_fields(case: &str) -> Self {
        Self::new(&format!("{case}\n[[output]]\nname = 'fields'\nformat = 'vtk'\n"))
    }

    /// One of the cases that `rheon new` writes, with `fields` as its output.
    pub fn bundled(name: &str) -> Self {
        let scratch = Self::new("");
        scratch.rheon(["new", name]).succeed();
        let case = fs::read_to_string(scratch.path(&format!("{name}.toml"))).unwrap();
        Self::with_fields(case.split("[[output]]").next().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn python(&self, script: &str) {
        let ran = Command::new("python").args(["-c", script]).current_dir(self.path("")).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    }

    pub fn rheon(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().into()).collect();
        Call { folder: self.path(""), arguments, variables: Vec::new(), ranks: 1 }
    }

    /// A fresh run on the CPU.
    pub fn run(&self) -> Call {
        self.run_on("cpu")
    }

    /// A run on the CPU that goes on from what the folder holds.
    pub fn resume(&self) -> Call {
        self.rheon(["run", "case.toml", "--device", "cpu"])
    }

    pub fn run_on(&self, device: &str) -> Call {
        self.rheon(["run", "case.toml", "--fresh", "--device", device])
    }

    /// Runs a shell script, in which `$RHEON` is the binary, with only loopback for a network and its own mounts.
    pub fn isolated(&self, script: &str) -> Said {
        let mut command = Command::new("timeout");
        command.args([
            TIME_LIMIT,
            "unshare",
            "-rnm",
            "--pid",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-ec",
            &format!("ip link set lo up\n{script}"),
        ]);
        Said::of(command.env("RHEON", binary()).envs(MPI_SETTINGS).current_dir(self.path("")).output().unwrap(), 0)
    }

    pub fn check(&self) -> Call {
        self.rheon(["check", "case.toml", "--json"])
    }

    pub fn frames(&self, output: &str) -> Vec<Frame> {
        vtk::read_all(&self.path(&format!("case.out/{output}.pvd")))
    }

    pub fn points(&self, output: &str) -> Vec<PointFrame> {
        vtk::read_points(&self.path(&format!("case.out/{output}.pvd")))
    }

    /// The last frame of `fields`.
    pub fn last(&self) -> Frame {
        self.frames("fields").pop().unwrap()
    }

    pub fn summary(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("case.out/summary.json")).unwrap()).unwrap()
    }

    /// A number in the summary, by its JSON pointer.
    pub fn finding(&self, pointer: &str) -> f64 {
        self.summary().pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {pointer} in the summary"))
    }

    /// A column of a CSV file, in the rows that have a label.
    pub fn series(&self, table: &str, label: &str, name: &str) -> Vec<f64> {
        let mut reader = csv::Reader::from_path(self.path(&format!("case.out/{table}.csv"))).unwrap();
        let is_its = reader.records().map(|record| &record.unwrap()[1] == label);
        self.column(table, name).into_iter().zip(is_its).filter_map(|(value, is_its)| is_its.then_some(value)).collect()
    }

    /// A column of a CSV file.
    pub fn column(&self, table: &str, name: &str) -> Vec<f64> {
        let mut reader = csv::Reader::from_path(self.path(&format!("case.out/{table}.csv"))).unwrap();
        let column = reader.headers().unwrap().iter().position(|heading| heading == name).unwrap();
        reader.records().map(|record| record.unwrap()[column].parse().unwrap()).collect()
    }
}

pub struct Call {
    folder: PathBuf,
    arguments: Vec<std::ffi::OsString>,
    variables: Vec<(String, String)>,
    ranks: usize,
}

impl Call {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn set(self, assignment: impl AsRef<str>) -> Self {
        self.args(["--set", assignment.as_ref()])
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn ranks(self, ranks: usize) -> Self {
        Self { ranks, ..self }
    }

    /// The command, with no time limit.
    pub fn command(self, prefix: &[&str]) -> Command {
        let ranks = self.ranks.to_string();
        let launcher = ["mpirun", "--bind-to", "none", "-n", &ranks].into_iter().filter(|_| self.ranks > 1);
        let mut words = prefix.iter().copied().chain(launcher).map(PathBuf::from).chain([binary()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(self.arguments).current_dir(self.folder).envs(MPI_SETTINGS).envs(self.variables);
        command
    }

    pub fn exit(self, status: i32) -> Said {
        Said::of(self.command(&["timeout", TIME_LIMIT]).output().unwrap(), status)
    }

    pub fn spawn(self) -> Child {
        self.command(&[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn succeed(self) -> Said {
        self.exit(0)
    }
}

pub struct Said {
    pub out: String,
    pub err: String,
}

impl Said {
    pub fn of(Output { status, stdout, stderr }: Output, expected: i32) -> Self {
        let said = Self { out: String::from_utf8(stdout).unwrap(), err: String::from_utf8_lossy(&stderr).into() };
        assert_eq!(status.code(), Some(expected), "{}", said.err);
        assert!(!said.err.contains("panicked"), "{}", said.err);
        said
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// Asserts that standard error holds each of `parts`.
    #[track_caller]
    pub fn mentions(&self, parts: &[&str]) {
        for part in parts {
            assert!(self.err.contains(part), "{part:?} is not in:\n{}", self.err);
        }
    }
}

#[track_caller]
pub fn assert_close(value: f64, exact: f64, tolerance: f64) {
    assert!((value / exact - 1.).abs() <= tolerance, "{value} is not within {tolerance} of {exact}");
}

/// Asserts that errors at doubling resolutions fall at second order or better.
#[track_caller]
pub fn assert_second_order(errors: &[f64]) {
    let orders: Vec<_> = errors.windows(2).map(|pair| (pair[0] / pair[1]).log2()).collect();
    assert!(orders.iter().all(|&order| order > 1.85), "errors {errors:?} have orders {orders:?}");
}
