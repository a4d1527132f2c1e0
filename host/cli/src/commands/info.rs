//! `rheon info`.

use super::print_facts;
use crate::arguments::Report;
use anyhow::Result;
use bytesize::ByteSize;
use rheon_comm::World;
use rheon_runtime::device::{Choice, Device, NoGpu, gpu_names};
use rheon_runtime::{Fact, Needs};
use serde_json::{Value, json};

pub fn info(report: &Report, world: &World) -> Result<()> {
    let versions = rheon_runtime::versions();
    let version = |key, heading| {
        let text = versions[key].as_str().unwrap_or("not built in; `./x build` has it");
        Fact::new(key, versions[key].clone()).shown(heading, text)
    };
    let features = [
        ("adios2", cfg!(feature = "adios2")),
        ("cuda", cfg!(feature = "cuda")),
        ("hdf5", cfg!(feature = "hdf5")),
        ("mpi", cfg!(feature = "mpi")),
        ("postgres", cfg!(feature = "postgres")),
    ];
    let features: Vec<_> = features.into_iter().filter_map(|(name, built_in)| built_in.then_some(name)).collect();
    let cpu = Device::open(Choice::Cpu, None, &World::alone())?;
    let (threads, memory) = (cpu.host().threads(), Needs::host_available());
    let gpus = match gpu_names() {
        Ok(Ok(gpus)) => {
            let list: Value = gpus.iter().map(|(name, bytes)| json!({ "name": name, "memory_bytes": bytes })).collect();
            let line =
                |fact: Fact, (name, bytes): &(String, u64)| fact.shown("GPU", format!("{name}, {}", ByteSize(*bytes)));
            gpus.iter().fold(Fact::new("gpus", list), line)
        }
        Ok(Err(NoGpu(why))) => Fact::new("gpus", json!([])).shown("GPU", format!("none: {why}")),
        Err(error) => Fact::new("gpu_error", format!("{error:#}")).shown("GPU", format!("{error:#}")),
    };
    let aware = world.is_cuda_aware();
    let mut cuda_aware = Fact::new("cuda_aware_mpi", (world.size() > 1).then_some(aware));
    if world.size() > 1 {
        cuda_aware = cuda_aware.shown("CUDA-aware MPI", if aware { "yes" } else { "no" });
    }
    let facts = vec![
        version("rheon", "Rheon"),
        Fact::new("features", &features[..])
            .shown("features", if features.is_empty() { "none".into() } else { features.join(", ") }),
        version("mpi", "MPI"),
        cuda_aware,
        version("adios2", "ADIOS2"),
        version("hdf5", "HDF5"),
        Fact::new("cpu", cpu.name()).shown("CPU", format!("{}, {threads} threads", cpu.name())),
        Fact::new("threads", threads),
        Fact::new("free_memory_bytes", memory).shown("free memory", ByteSize(memory).to_string()),
        gpus,
    ];
    print_facts(facts, report)
}
