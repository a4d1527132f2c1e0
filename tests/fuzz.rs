//! Seeded mutations of cases, cuts, checkpoints and bricks, under a memory cap. SEG-Y has its own in `io/segy`.
//!
//! `RHEON_FUZZ=A..B` tries those seeds in place of the usual few.

use crate::select::{SELECT, events};
use crate::support::{Call, Scratch};
use fastrand::Rng;
use std::ops::Range;
use std::{env, fs};

const EXTREMES: &str =
    "0 -0.0 -1 1 2 3 0.5 1e-9 1e-300 5e-324 1e9 1e300 -1e308 65536 4294967296 9223372036854775807 nan inf";

fn seeds(usual: Range<u64>) -> impl Iterator<Item = (u64, Rng)> {
    let given = |text: String| text.split_once("..").map(|(from, to)| from.parse().unwrap()..to.parse().unwrap());
    env::var("RHEON_FUZZ").ok().and_then(given).unwrap_or(usual).map(|seed| (seed, Rng::with_seed(seed)))
}

/// Whether it succeeded. Anything but success, or a refusal with one of these statuses, is a fault.
fn survives(call: Call, refusals: &[i32]) -> Result<bool, String> {
    let output = call.command(&["timeout", "60", "prlimit", "--data=4000000000"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(true),
        Some(status) if refusals.contains(&status) && said.contains("error: ") && !said.contains("panicked") => {
            Ok(false)
        }
        _ => Err(format!("{}: {said}", output.status)),
    }
}

/// Runs of letters, digits and what a number holds, and each other character alone.
fn tokens(text: &str) -> Vec<String> {
    let is_wordy = |letter: &char| letter.is_alphanumeric() || "_.-".contains(*letter);
    text.chars().collect::<Vec<_>>().chunk_by(|a, b| is_wordy(a) && is_wordy(b)).map(String::from_iter).collect()
}

/// Mostly a number becomes an extreme one, which gets past the syntax.
fn mutated(text: &str, vocabulary: &[String], random: &mut Rng) -> String {
    let mut tokens = tokens(text);
    for _ in 0..random.usize(1..=2) {
        let numbers: Vec<_> = (0..tokens.len()).filter(|&at| tokens[at].parse::<f64>().is_ok()).collect();
        let (anywhere, word) = (random.usize(..tokens.len()), random.choice(vocabulary).unwrap());
        match (random.u8(..10), random.choice(numbers)) {
            (0..7, Some(at)) => tokens[at] = random.choice(EXTREMES.split(' ').collect::<Vec<_>>()).unwrap().into(),
            (7, _) => tokens[anywhere].clear(),
            _ => tokens[anywhere] = word.clone(),
        }
    }
    tokens.concat()
}

#[test]
fn a_mutated_case_gets_a_plan_or_a_refusal() {
    static CASES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/../../cases");
    let code = |line: &'static str| Some(line.split('#').next()?.trim()).filter(|line| !line.is_empty());
    let cases: Vec<Vec<_>> =
        CASES.files().map(|file| file.contents_utf8().unwrap().lines().filter_map(code).collect()).collect();
    let (lines, mut faults, mut planned) = (cases.concat(), Vec::new(), 0);
    let vocabulary = tokens(&lines.join("\n"));
    for (seed, mut random) in seeds(0..100) {
        let mut case = random.choice(&cases).unwrap().clone();
        let at = random.usize(..case.len());
        match random.u8(..6) {
            0 => _ = case.remove(at),
            1 => case.insert(at + 1, random.choice(&lines).unwrap()),
            _ => {}
        }
        let case = mutated(&case.join("\n"), &vocabulary, &mut random);
        match survives(Scratch::new(&case).check(), &[2]) {
            Ok(is_planned) => planned += usize::from(is_planned),
            Err(fault) => faults.push(format!("seed {seed}: {fault}\n{case}\n")),
        }
    }
    assert!(faults.is_empty() && planned > 0, "{}", faults.join("\n"));
}

#[test]
fn a_moving_body_that_dwarfs_the_domain_is_refused_at_once() {
    let scratch = Scratch::bundled("towed-cylinder");
    scratch.check().set("body[0].sphere.radius=2").exit(2).mentions(&["far larger than the domain"]);
}

#[test]
fn a_mutated_cut_gets_a_count_or_a_refusal() {
    let Some(scratch) = events() else { return };
    let cuts = [
        "calE between 0.5 and 3 or not any ( rec.vtx.n % 2 = 1 and rec.vtx.z < calE * 1.5 )",
        "coalesce ( first ( rec.vtx.n ) filter ( where rec.vtx.z = max ( rec.vtx.z ) ) , 9 ) - id * 3 > time / 7",
        "case when note in ( 'a' , '' ) then dir.3d [ 1 ] ^ 2 else sum ( rec.vtx.n & 3 ) end >= count ( rec.pid ) + 1",
        "if ( spill.good , least ( rec.pid.best , 4 ) , abs ( - 2 ) ) not in ( 1 , 2 ) and all ( rec.vtx.z is null | true )",
    ];
    let vocabulary: Vec<_> = cuts.iter().flat_map(|cut| cut.split(' ')).map(String::from).collect();
    let mut counted = 0;
    for (seed, mut random) in seeds(0..100) {
        let cut = mutated(random.choice(cuts).unwrap(), &vocabulary, &mut random);
        let select =
            scratch.rheon(SELECT).args(["--where", &cut, "--columns", &format!("{cut} as c"), "--out", "rows.csv"]);
        counted += usize::from(survives(select, &[2]).unwrap_or_else(|fault| panic!("seed {seed}: {cut}: {fault}")));
    }
    assert!(counted > 0);
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    // Headers are small, and matter most.
    let reach = random.choice([16, 256, usize::MAX]).unwrap();
    let at = random.usize(..bytes.len().min(reach));
    match random.u8(..5) {
        0 => bytes.truncate(at),
        1 => bytes.extend(vec![random.u8(..); random.usize(1..100)]),
        2 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = 0xff),
        3 => _ = bytes.remove(at),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
}

/// A run that goes on from a damaged file must end as if it were sound, or fail.
fn goes_on_or_fails(run: impl Fn(&Scratch) -> Call, is_target: impl Fn(&str) -> bool) {
    let (sound, stopped) = (Scratch::bundled("sod"), Scratch::bundled("sod"));
    let leg = |scratch: &Scratch, steps: u32| run(scratch).set("time.end=").set(format!("time.steps={steps}"));
    leg(&sound, 4).succeed();
    leg(&sound, 8).succeed();
    let mut failed = 0;
    for (seed, mut random) in seeds(0..12) {
        leg(&stopped, 4).args(["--fresh"]).succeed();
        let mut files = stopped.files("case.out");
        files.retain(|path| is_target(&path.to_string_lossy()));
        files.sort();
        let path = random.choice(files).unwrap();
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes, &mut random);
        fs::write(&path, bytes).unwrap();
        match survives(leg(&stopped, 8), &[1, 2]).unwrap_or_else(|fault| panic!("seed {seed}: {fault}")) {
            true => sound.last().assert_same_bits(&stopped.last(), &format!("seed {seed}")),
            false => failed += 1,
        }
    }
    assert!(failed > 0);
}

#[test]
fn a_mutated_checkpoint_never_changes_the_result() {
    goes_on_or_fails(Scratch::resume, |path| path.contains("checkpoint"));
}

#[test]
fn a_mutated_brick_never_changes_the_result() {
    let farm = |scratch: &Scratch| scratch.farm(1).args(["--brick", "100", "--farm-set", "retries=0"]);
    goes_on_or_fails(farm, |path| path.contains("brick-"));
}
