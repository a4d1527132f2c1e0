//! Streams, and readers that behave badly. SST listens on every interface, so each test runs in a network of its own.

#![cfg(feature = "adios2")]

mod common;

use common::*;
use rheon_comm::Session;
use rheon_io::{Format, Reader, Settings, Writer, view};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const RANKS: &[usize] = if cfg!(feature = "mpi") { &[1, 3] } else { &[1] };

/// Whether only loopback is up. If not, this runs the present test again where that is so.
fn is_isolated() -> bool {
    if std::env::var_os("RHEON_TEST_ISOLATED").is_some() {
        return true;
    }
    let isolated = |flags| {
        let mut command = Command::new("unshare");
        let script = "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec timeout 120 \"$@\"";
        command.args([flags, "sh", "-c", script, "sh"]).env("RHEON_TEST_ISOLATED", "1").env("ADIOS2_IP", "127.0.0.1");
        command
    };
    let works = |&flags: &_| isolated(flags).arg("true").output().is_ok_and(|output| output.status.success());
    let test = std::thread::current().name().unwrap().to_owned();
    if let Some(flags) = ["-n", "-rn"].into_iter().find(works) {
        let mut again = isolated(flags);
        let output = again.arg(std::env::current_exe().unwrap()).args(["--exact", &test]).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.contains("1 passed"), "{said}");
    } else {
        let reason = format!("{test}: `unshare -n` and `ip` cannot make a network for it");
        assert!(std::env::var_os("RHEON_TEST_NO_SKIP").is_none(), "{reason}");
        // The harness would hide `eprintln!`.
        std::io::stderr().write_all(format!("skipped {reason}\n").as_bytes()).unwrap();
    }
    false
}

fn status(name: &str, radix: u32) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    u64::from_str_radix(status.split_once(name).unwrap().1.split_whitespace().next().unwrap(), radix).unwrap()
}

fn peak_kilobytes() -> u64 {
    status("VmHWM:", 10)
}

/// Writes 20 frames if every step is wanted, and otherwise until the file `stop` appears.
#[test]
#[ignore = "a role"]
fn writer() {
    let Some([dir, every_step]) = orders() else { return };
    let (session, dir, every_step) = (Session::start().unwrap(), Path::new(&dir), every_step == "true");
    let world = session.world();
    let dataset = dataset(Format::Sst, Settings { every_step, ..Settings::default() }, world.size());
    let piece = dataset.pieces[world.rank()];
    let mut writer = Writer::resume(dir, dataset, 5, &world).unwrap();
    assert_eq!(status("SigCgt:", 16) & 2, 0, "SST has kept Ctrl-C");
    let (mut slowest, mut early_peak) = (Duration::ZERO, u64::MAX);
    for step in 0.. {
        if world.broadcast(u8::from(if every_step { step == 20 } else { dir.join("stop").exists() })) == 1 {
            break;
        }
        let start = Instant::now();
        write(&mut writer, piece, step).unwrap();
        writer.sync().unwrap();
        slowest = slowest.max(start.elapsed());
        if step == 10 {
            early_peak = peak_kilobytes();
        }
        if world.is_root() {
            say(step);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let start = Instant::now();
    writer.close().unwrap();
    let (closing, growth) = (start.elapsed(), peak_kilobytes().saturating_sub(early_peak));
    assert!(every_step || (slowest.as_secs() < 1 && closing.as_secs() < 2), "{slowest:?} {closing:?}");
    assert!(growth < 30_000, "{growth} kB");
}

#[test]
#[ignore = "a role"]
fn reader() {
    let Some([dir]) = orders() else { return };
    say("joining");
    let mut reader = Reader::open(&path(dir.as_ref(), Format::Sst)).unwrap();
    while let Some(step) = next_step(&mut reader) {
        say(step);
    }
}

fn start_writer(dir: &Path, ranks: usize, every_step: bool) -> Actor {
    Actor::start("writer", ranks, &[dir.to_str().unwrap(), &every_step.to_string()])
}

fn let_run(actor: &mut Actor, frames: usize) {
    assert_eq!(std::iter::from_fn(|| actor.hear()).take(frames).count(), frames);
}

fn stop(mut writer: Actor, dir: &Path) {
    std::fs::write(dir.join("stop"), "").unwrap();
    while writer.hear().is_some() {}
    writer.finish();
    assert_eq!(std::fs::read_dir(dir).unwrap().count(), 1);
}

#[test]
fn late_and_slow_readers_get_the_attributes_and_whole_frames() {
    for &ranks in if is_isolated() { RANKS } else { &[] } {
        let dir = tempfile::tempdir().unwrap();
        let mut writer = start_writer(dir.path(), ranks, false);
        let_run(&mut writer, 50);
        let mut last = 40;
        for _ in 0..2 {
            let mut reader = Reader::open(&path(dir.path(), Format::Sst)).unwrap();
            let dataset = dataset(Format::Sst, Settings::default(), 1);
            assert_eq!((reader.arrays(), reader.frames()), (&dataset.arrays[..], None));
            assert_eq!(reader.attribute("case"), Some(&*dataset.attributes[0].1));
            for _ in 0..5 {
                let step = next_step(&mut reader).unwrap();
                assert!(step > last);
                last = step - 1;
                std::thread::sleep(Duration::from_millis(50));
            }
        }
        stop(writer, dir.path());
    }
}

#[test]
fn a_frozen_or_killed_reader_holds_nothing_up() {
    for &ranks in if is_isolated() { RANKS } else { &[] } {
        for (signal, frames) in [("STOP", 4), ("KILL", 4), ("STOP", 0)] {
            let dir = tempfile::tempdir().unwrap();
            let mut writer = start_writer(dir.path(), ranks, false);
            let_run(&mut writer, 1);
            let mut reader = Actor::start("reader", 1, &[dir.path().to_str().unwrap()]);
            let_run(&mut reader, 1 + frames);
            std::thread::sleep(Duration::from_micros(fastrand::u64(..20_000)));
            reader.signal(signal);
            let_run(&mut writer, 500);
            stop(writer, dir.path());
        }
    }
}

#[test]
fn every_step_waits_for_a_reader_and_delivers_all() {
    for &ranks in if is_isolated() { RANKS } else { &[] } {
        let dir = tempfile::tempdir().unwrap();
        let mut writer = start_writer(dir.path(), ranks, true);
        std::thread::sleep(Duration::from_millis(700));
        let mut reader = Reader::open(&path(dir.path(), Format::Sst)).unwrap();
        for step in 0..20 {
            assert_eq!(next_step(&mut reader), Some(step));
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!([next_step(&mut reader), next_step(&mut reader)], [None; 2]);
        writer.finish();
    }
}

#[test]
fn a_reader_gives_up_on_an_absent_frozen_or_killed_writer() {
    if is_isolated() {
        let dir = tempfile::tempdir().unwrap();
        let path = path(dir.path(), Format::Sst);
        let fault = |seconds| Reader::open_within(&path, Duration::from_secs_f64(seconds)).err().unwrap().to_string();
        assert!(fault(0.1).contains("no run has started"));
        let mut writer = start_writer(dir.path(), 1, false);
        let_run(&mut writer, 1);
        let mut reader = Reader::open(&path).unwrap();
        writer.signal("STOP");
        assert!(fault(0.3).contains("no frame"));
        drop(writer);
        while let Ok(Some(_)) = reader.next_frame() {}
        drop(reader);
        assert!(fault(20.0).contains("has ended"));

        let mut writer = start_writer(dir.path(), 1, false);
        let_run(&mut writer, 1);
        let output = tempfile::NamedTempFile::with_suffix(".gif").unwrap();
        let (input, output) = (path.clone(), output.path().into());
        let request = view::Request {
            input,
            output,
            field: None,
            plane: None,
            time: None,
            range: None,
            frames: Some(3),
            fps: 5.0,
        };
        assert_eq!(view::draw(&request).unwrap().frames, 3);
        stop(writer, dir.path());
    }
}
