//! `rheon select` against known answers and pandas.

use crate::support::{Scratch, has_feature, lacks_feature, lacks_modules, sample};
use serde_json::{Value, json};
use std::fs;

pub fn lacks_tables() -> bool {
    lacks_feature("hdf5") || lacks_modules("h5py, pandas, pyarrow")
}

/// The words of a command line, with `_` between those of one argument.
pub fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(|word| word.replace('_', " ")).collect()
}

#[test]
fn the_nova_sample_has_its_known_answer_whole_in_parts_and_joined_anew() {
    let (false, Some(folder)) = (lacks_feature("hdf5") || lacks_feature("mpi"), sample("nova")) else { return };
    let (scratch, track) = (Scratch::new(""), "rec.me.trkkalman");
    let cut = format!("hitfracx > 100 and any({track}.meanpos.z > 100 and abs({track}.meanpos.x) < 150)");
    let select =
        |keys| scratch.rheon(["select", "--table", "rec.training.cvnmaps", "--keys", keys, "--where", &cut, "--json"]);
    let parts = [9, 7, 8, 6].map(|subrun| folder.join(format!("sample_r11981_s0{subrun}.h5")));
    for (files, ranks) in
        [(&[folder.join("sample_output.h5")][..], 1), (&[folder.join("sample_output.h5")], 3), (&parts, 1), (&parts, 3)]
    {
        let report = select("run,subrun,evt,subevt").args(files).ranks(ranks).succeed().json();
        assert_eq!([&report["selected"], &report["records"]], [2381, 28127]);
    }
    let joined = scratch
        .rheon(words("select concat --keys run,subrun,evt --out all.h5 --json"))
        .args(&parts)
        .ranks(2)
        .succeed()
        .json();
    assert_eq!(joined["events"], 9810);
    assert_eq!(joined["tables"], json!({ "neutrino": 0, track: 3320, "rec.training.cvnmaps": 28127, "spill": 9810 }));
    assert_eq!(select("evt.seq,subevt").args(["all.h5"]).succeed().json()["selected"], 2381);
    select("run,subrun,evt,subevt").args(["all.h5"]).exit(2).mentions(&[
        "all.h5",
        "not in the order of its keys",
        "sequence",
    ]);

    let described =
        scratch.rheon(words("select describe --table rec.training.cvnmaps --json")).args(&parts).succeed().json();
    assert_eq!(described["tables"][0]["rows"], 28127);
    assert_eq!(
        described["tables"][0]["columns"][0],
        json!({ "name": "cvnmap", "type": "uint8", "width": 16, "rows": 28127 })
    );
    assert!(
        scratch
            .rheon(words("select describe all.h5"))
            .succeed()
            .out
            .contains("spill: 9810 rows\n  evt      uint32\n  evt.seq  int64\n")
    );
}

fn agrees_with_pandas(seed: u32) {
    if lacks_tables() || lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new("");
    scratch.write("select_peers.py", include_str!("select_peers.py"));
    let peer = |line: &str| scratch.python(&format!("import sys; sys.argv += '{line}'.split(); import select_peers"));
    peer(&format!("write {seed}"));
    scratch.rheon(words("select concat in --keys run,evt --out all.h5 --threads 2")).ranks(3).succeed();
    let runs = [
        (1, "in --out 1.also.h5 --also rec.trk.kalman,spill --threads 5"),
        (2, "in --out 2.parquet --threads 2"),
        (3, "in --out 3.csv"),
        (7, "in --out 7.also.h5 --also spill,rec.trk.kalman"),
        (1, "all.h5 --keys evt.seq,sub --out again.h5"),
    ];
    for (number, (ranks, line)) in runs.into_iter().enumerate() {
        let report = scratch.rheon(words(&format!("select --cuts cuts.toml --json {line}"))).ranks(ranks).succeed().out;
        scratch.write(&format!("{number}.json"), report);
    }
    peer(&format!("check {seed} 0.json 1.json 2.json 3.json 4.json"));
    peer(&format!("check-joined {seed} all.h5"));
}

#[test]
fn random_cuts_on_one_large_file_agree_with_pandas() {
    agrees_with_pandas(0);
}

#[test]
fn random_cuts_on_several_files_with_wide_keys_agree_with_pandas() {
    agrees_with_pandas(1);
}

#[test]
fn more_ranks_than_events_agree_with_pandas() {
    agrees_with_pandas(2);
}

/// Six slices in three spills. The track of event 4 has no slice.
pub const EVENTS: &str = "
import h5py, numpy as np
nan = np.nan
tables = {
    'rec.slc': dict(evt=[1, 1, 2, 2, 2, 5], sub=[0, 1, 0, 1, 2, 0], calE=np.float32([0.1, 2, nan, 3, 4, 0.5]),
        id=np.uint64([2**64 - 1, 2**64 - 2, 2**53 + 1, 2**53, 0, 7]), time=np.int64([-2**63, -1, 0, 1, 2**53 + 1, 2**63 - 1]),
        note=[b'=1+1', b'plain', b'a,\"b\"', b'', b'-2', b'@x'], **{'dir.3d': np.arange(12).reshape(6, 2)}),
    'rec.vtx': dict(evt=[1, 1, 2, 2, 4, 5], sub=[0, 0, 1, 1, 0, 0], n=np.uint32([0, 3, 2, 1, 9, 0]), z=[nan, 5, 1, -1, 0, nan]),
    'rec.pid': dict(evt=[1, 2], sub=[1, 2], best=np.uint64([2**64 - 2, 1])),
    'spill': dict(evt=[1, 2, 3, 5], pot=[1e13, 2e13, 4e13, 8e13], good=[True, True, True, False]),
}
with h5py.File('events.h5', 'w') as file:
    for table, columns in tables.items():
        for name, values in columns.items():
            file[f'{table}/{name}'] = values
    file['rec.slc/calE'].attrs['units'] = 'GeV'
";

/// None if the test must be skipped.
pub fn events() -> Option<Scratch> {
    (!lacks_tables()).then(|| Scratch::new("")).inspect(|scratch| scratch.python(EVENTS))
}

pub const SELECT: [&str; 6] = ["select", "events.h5", "--table", "rec.slc", "--keys", "evt,sub"];

#[test]
fn expressions_have_their_documented_values() {
    let Some(scratch) = events() else { return };
    let cases = [
        ("calE > 1", "010110"),
        ("not calE > 1", "101001"),
        ("calE != 2", "101111"),
        ("calE = 0.1", "100000"),
        ("calE is null", "001000"),
        ("calE BETWEEN 0.5 AND 3 && !(sub == 1) || evt in (-1, 1)", "110001"),
        ("(calE > 1) & (sub > 1)", "000010"),
        ("id = 18446744073709551614", "010000"),
        ("id > 9007199254740992.0", "111000"),
        ("time > 9007199254740992.0 and time < 9223372036854775808.0", "000011"),
        ("id > time", "111100"),
        ("id + 1 > id and id > -1", "111111"),
        ("id & 0x3 = 3", "100001"),
        ("evt & ~4", "112221"),
        ("~(evt > 1)", "110000"),
        ("case when evt < 2 then id end = id and floor(id) = id", "110000"),
        ("if(sub = 0, 'a', null) is null", "010110"),
        ("rec.pid.best = id", "010000"),
        ("rec.pid.best = 1 or calE < 1", "100011"),
        ("rec.pid.best != 1", "111101"),
        ("any(rec.vtx.n - 1 < 0)", "100001"),
        ("all(rec.vtx.z > 0)", "011010"),
        ("count(rec.vtx)", "200201"),
        ("count(rec.vtx.z)", "100200"),
        ("count(rec.vtx.n > sub)", "100100"),
        ("sum(rec.vtx.n)", "300300"),
        ("2 * avg(rec.vtx.n) = 3", "100100"),
        ("coalesce(first(rec.vtx.n) filter (where rec.vtx.z = max(rec.vtx.z)), 9)", "399299"),
        ("coalesce(min(rec.vtx.n), 9)", "099190"),
        ("spill.good and spill.pot > 1.5e13", "001110"),
        ("dir.3d[1] % -4 + 3", "020202"),
        ("case when sub = 0 then 7 when evt = 1 then 8 else 9 end", "787997"),
        ("-evt^2 = -4 and 1/2 = 0.5", "001110"),
        ("least(evt, 3) + greatest(sub, 1)", "223344"),
        ("note in ('plain', '')", "010100"),
    ];
    let columns = cases.iter().enumerate().map(|(number, (text, _))| format!("--columns=({text}) + 0 as c{number}"));
    scratch.rheon(SELECT).args(columns).args(["--out", "values.csv"]).succeed();
    let rows: Vec<_> =
        csv::Reader::from_path(scratch.path("values.csv")).unwrap().records().map(Result::unwrap).collect();
    for (number, (text, wanted)) in cases.into_iter().enumerate() {
        assert_eq!(rows.iter().map(|row| &row[2 + number]).collect::<String>(), wanted, "{text}");
    }
    let best = "select events.h5 --table rec.slc --keys evt --where calE=max(calE)_and_count(rec.slc)>1 --columns sub --out best.csv";
    scratch.rheon(words(best)).succeed();
    assert_eq!(fs::read_to_string(scratch.path("best.csv")).unwrap(), "evt,sub\n1,1\n2,2\n");
}

#[test]
fn a_file_of_cuts_gives_a_cut_flow_histograms_and_exposure() {
    let Some(scratch) = events() else { return };
    scratch.write(
        "nue.toml",
        "\u{feff}table = 'rec.slc'\r\nkeys = ['evt', 'sub']\r\nweight = 'evt / 2'\r\nexposure = 'spill.pot * spill.good'\r\n\
         [variables]\r\nleast = 0.2\r\ncalE = 'calE * 2'\r\nreal = 'rec.vtx.n > 0'\r\n\
         [cuts]\r\nenergetic = 'calE > least'\r\nbare = 'not any(real)'\r\n\
         [[histogram]]\r\nname = 'energy'\r\nvalue = 'calE'\r\nedges = [2, 3, 8]\r\n",
    );
    let select = || scratch.rheon(words("select events.h5 --cuts nue.toml"));
    let report = select().args(["--json"]).succeed().json();
    let row = |cut: &str, passed: u32, weight: f64| json!({ "cut": cut, "passed": passed, "weight": weight });
    assert_eq!(report["cut_flow"], json!([row("all", 6, 6.5), row("energetic", 4, 5.), row("bare", 3, 4.)]));
    assert_eq!(report["exposure"], 7e13);
    let read = |name: &str| fs::read_to_string(scratch.path(&format!("nue.out/{name}"))).unwrap();
    let bins = "from,to,count,weight,error\n-inf,2.0,1,2.5,2.5\n2.0,3.0,0,0.0,0.0\n3.0,8.0,2,1.5,1.118033988749895\n8.0,inf,0,0.0,0.0\n";
    assert_eq!(read("histogram_energy.csv"), bins);
    assert!(read("cut_flow.csv").starts_with("cut,passed,weight,error\nall,6,6.5,"));
    assert!(fs::read(scratch.path("nue.out/histogram_energy.png")).unwrap().starts_with(b"\x89PNG"));

    let shown = select().args(["--where", "energetic and evt < 5"]).set("variables.least=5").succeed().out;
    let lines: Vec<_> = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        lines,
        ["passed kept weight cut", "6 100.00% 6.5 all", "2 33.33% 2 energetic", "2 100.00% 2 evt < 5", "exposure 7e13"]
    );
}

#[test]
fn written_rows_keep_their_text_and_units() {
    let Some(scratch) = events() else { return };
    scratch.rheon(SELECT).args(["--columns", "note, -calE", "--out", "rows.CSV"]).succeed();
    let rows = "evt,sub,note,'-calE\n1,0,'=1+1,-0.1\n1,1,plain,-2.0\n2,0,\"a,\"\"b\"\"\",NaN\n2,1,,-3.0\n2,2,-2,-4.0\n5,0,'@x,-0.5\n";
    assert_eq!(fs::read_to_string(scratch.path("rows.CSV")).unwrap(), rows);
    for cut in ["evt > 9", "evt = 5"] {
        scratch.rheon(SELECT).args(["--where", cut, "--exposure", "spill.pot", "--out", "rows.h5"]).succeed();
    }
    scratch.python(
        "import h5py, json\nfile = h5py.File('rows.h5')\nassert file['rec.slc/calE'].attrs['units'] == 'GeV'\n\
         assert file['rec.slc/dir.3d'][:].tolist() == [[10, 11]] and file['rec.slc/note'][0] == b'@x'\n\
         assert file.attrs['rheon_format_version'] == 1 and json.loads(file.attrs['rheon_report'])['exposure'] == 15e13",
    );
}

#[test]
fn files_that_repeat_their_keys_or_have_untyped_empty_tables_are_skimmed_whole() {
    let Some(scratch) = events() else { return };
    fs::copy(scratch.path("events.h5"), scratch.path("twin.h5")).unwrap();
    scratch.python(
        "import h5py, shutil\nfile = h5py.File(shutil.copy('events.h5', 'bare.h5'), 'r+')\nfile['rec.slc/about'] = 'a scalar'\n\
         for name in list(file['rec.vtx']):\n  del file['rec.vtx'][name]\n  file['rec.vtx'][name] = []",
    );
    let cut = ["--where", "evt = 1 and sub = 0 and (any(rec.vtx.n & 1) or count(rec.vtx) = 0)", "--json"];
    let skim = words("select bare.h5 events.h5 twin.h5 --table rec.slc --keys evt,sub --also rec.vtx --out skim.h5");
    let columns = ["--columns", "coalesce(max(rec.vtx.n), 7) as calE, coalesce(first(rec.pid.best), id) as id"];
    assert_eq!(scratch.rheon(skim).args(cut).args(columns).succeed().json()["selected"], 3);
    let again =
        "select skim.h5 --table rec.slc --keys file.seq,evt,sub --columns calE,id,count(rec.vtx)_as_n --out again.csv";
    scratch.rheon(words(again)).succeed();
    let most = u64::MAX;
    let rows = format!("file.seq,evt,sub,calE,id,n\n0,1,0,7,{most},0\n1,1,0,3,{most},2\n2,1,0,3,{most},2\n");
    assert_eq!(fs::read_to_string(scratch.path("again.csv")).unwrap(), rows);
    scratch.python("import h5py; assert not h5py.File('skim.h5')['rec.slc/calE'].attrs");
}

#[test]
fn many_records_may_share_many_rows() {
    let Some(scratch) = events() else { return };
    scratch.python(
        "import h5py, numpy as np\nfile, number = h5py.File('runs.h5', 'w'), np.arange(300_000)\n\
         file['slc/run'], file['slc/t'], file['slc/x'] = number // 200_000, number, np.float32(number % 10 / 10)\n\
         file['bad/run'], file['bad/t'] = np.repeat([0, 1], 50), 4000 * np.arange(100)\n\
         name = h5py.h5t.C_S1.copy(); name.set_size(6); name.set_strpad(h5py.h5t.STR_SPACEPAD)\n\
         file['runs/run'] = [0, 1]\n\
         h5py.h5d.create(file['runs'].id, b'name', name, h5py.h5s.create_simple((2,))).write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([b'muon  ', b'pi    ']), name)",
    );
    let select = |line: &str| {
        scratch.rheon(words(&format!("select runs.h5 --table slc --keys run --json {line}"))).succeed().json()
    };
    assert_eq!(select("--where t=max(t)")["selected"], 2);
    assert_eq!(select("--where any(bad.t=t) --also bad --threads 3 --out some.h5")["selected"], 75);
    scratch.python("import h5py; assert list(h5py.File('some.h5')['bad/t']) == list(range(0, 400_000, 4000))");
    let report = select("--where runs.name='muon'_and_x<=0.7 --histogram x,7,0,0.7");
    assert_eq!(report["histograms"][0]["counts"], json!([20_000, 20_000, 20_000, 20_000, 20_000, 20_000, 40_000]));
}

const SMOKE: &str = "[domain]\nsize = [2, 1]\ncells = [32, 16]\n[flow]\nviscosity = 0.05\ndensity = 1\n[time]\nsteps = 40\n\
    [initial]\nvelocity = [1, 0]\n[boundary]\nx = 'periodic'\ny = 'periodic'\n\
    [[tracer]]\nname = 'few'\nsphere = { center = [0.5, 0.5], radius = 0.1 }\ncount = 200\n\
    [[tracer]]\nname = 'more'\nsphere = { center = [1.5, 0.5], radius = 0.1 }\ncount = 300\n\
    [[output]]\nname = 'paths'\npoints = 'tracers'\nevery_steps = 10\nformat = 'hdf5'\ncompress = true\n\
    [[output]]\nname = 'twin'\npoints = 'tracers'\nevery_steps = 10\n\
    [[cluster]]\nname = 'clumps'\npoints = 'tracers'\neps = 0.05\nevery_steps = 20\nformat = 'hdf5'\n[checkpoint]\nevery_steps = 20\n";

#[test]
fn tracers_and_clusters_are_written_as_tables_that_can_be_selected() {
    let scratch = Scratch::new(SMOKE);
    if !has_feature("hdf5") {
        scratch.check().exit(2).mentions(&["output[0].format", "--features hdf5"]);
        return scratch.rheon(SELECT).exit(2).mentions(&["--features hdf5"]);
    }
    scratch.run().set("time.steps=20").succeed();
    // As a run that was killed after its checkpoint leaves it.
    scratch.write("case.out/paths.hdf5/000007.h5", "stale");
    scratch.resume().set("output[0].format=vtk").exit(2).mentions(&["`paths`", "another format"]);
    scratch.resume().ranks(if lacks_feature("mpi") { 1 } else { 2 }).succeed();
    let selected = |line: &str| -> Value { scratch.rheon(["select", "--json"]).args(words(line)).succeed().json() };
    let report = selected(
        "case.out/paths.hdf5 --table tracers --keys step --where frame.time>0_and_x<0.7 --out case.out/left.csv",
    );
    let frames = scratch.points("twin");
    let wanted: Vec<_> =
        frames[1..].iter().flat_map(|frame| &frame.positions).map(|at| at[0]).filter(|&x| x < 0.7).collect();
    assert!((201..800).contains(&wanted.len()) && report["records"] == 2500, "{}", wanted.len());
    assert_eq!(scratch.column("left", "x"), wanted);
    assert_eq!(selected("case.out/clumps.hdf5 --table cluster --where count=300_and_abs(y-0.5)<0.01")["selected"], 3);

    scratch
        .check()
        .set("output[1].points=")
        .set("output[1].format=hdf5")
        .exit(2)
        .mentions(&["output[1]", "is for points"]);
    scratch.check().set("cluster[0].format=bp5").exit(2).mentions(&["cluster[0].format", r#""vtk" or "hdf5""#]);
}
