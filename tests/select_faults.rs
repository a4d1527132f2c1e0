//! `rheon select` on bad requests and bad files.

use crate::select::{SELECT, events, lacks_tables, words};
use crate::support::{Scratch, lacks_feature};
use std::fs;

#[test]
fn mistakes_in_cuts_are_named() {
    let Some(scratch) = events() else { return };
    let (deep, long) = (format!("{}1{}", "(".repeat(200), ")".repeat(200)), ["evt"; 5000].join("+"));
    for (cut, parts) in [
        ("rec.slc.cale > 1", &["no column `rec.slc.cale`", "nearest are `rec.slc.calE`"][..]),
        ("best > 1", &["nearest are `rec.pid.best`"]),
        ("calE >", &["--where", "found: the end"]),
        ("calE > 1 evt", &["found: evt"]),
        ("calE", &["in `calE`", "no condition"]),
        ("0 < calE < 3", &["do not chain"]),
        ("evt > 1 & sub < 2", &["do not chain"]),
        ("evt--1 > 2", &["starts a comment"]),
        ("rec.vtx.n > 0", &["`rec.vtx` has several rows for evt 1, sub 0", "any, all"]),
        ("dir.3d > 0", &["2 values in a row", "`rec.slc.dir.3d[0]`"]),
        ("dir.3d[2] > 0", &["no value 2"]),
        ("note > 1", &["text cannot be compared"]),
        ("sqroot(calE) > 1", &["no function `sqroot`", "sqrt"]),
        ("max(calE, 1) > 1", &["`greatest`"]),
        ("count(*) > 1", &["a column or a table"]),
        ("evt like 'a'", &["found: like"]),
        ("id * id * id > 0", &["127 bits"]),
        (&deep, &["nested more than 100"]),
        (&long, &["more than 1000 operations"]),
    ] {
        scratch.rheon(SELECT).args(["--where", cut]).exit(2).mentions(parts);
    }
}

#[test]
fn mistakes_in_requests_are_named_and_nothing_is_lost() {
    let Some(scratch) = events() else { return };
    fs::copy(scratch.path("events.h5"), scratch.path("more.h5")).unwrap();
    scratch.write("loop.toml", "[variables]\na = 'b + 1'\nb = 'a'\n[cuts]\nc = 'a > 0'");
    scratch.write("typo.toml", "[cuts]\ngood = 'calE >> 1 or'");
    for (line, parts) in [
        ("--table rec.slice", &["no table `rec.slice`", "`rec.slc`"][..]),
        ("--where calE>1", &["--table"]),
        ("--table rec.slc --where any(rec.vtx.n>0)", &["--keys"]),
        ("--table rec.slc --keys evt,subb", &["no column `subb`", "`rec.slc.sub`"]),
        ("--table rec.slc --keys sub,evt --where spill.good", &["`spill` lacks a key"]),
        ("--table rec.vtx --keys evt,z --where spill.good", &["`rec.vtx.z` holds float64"]),
        ("--table rec.slc --cuts loop.toml", &["defined through itself"]),
        ("--table rec.slc --cuts typo.toml", &["typo.toml:2", "cuts.good"]),
        ("--table rec.slc --set wher=1", &["did you mean `where`"]),
        ("--table rec.slc --histogram calE,0,5", &["VALUE,BINS,MIN,MAX"]),
        ("--table rec.slc --histogram calE,9,5,0", &["edges must be finite, and rise"]),
        ("--table rec.slc --histogram calE,99999999999,0,5", &["1000000 bins"]),
        ("--table rec.slc --histogram calE_as_\"../x\",9,0,5", &["becomes a file's"]),
        ("--table rec.slc --keys evt --exposure sum(spill.pot)/2", &["summed over its table anyway"]),
        (
            "--table rec.slc --set variables.calE=evt --set variables.evt=calE --where evt>0",
            &["defined through itself"],
        ),
        ("--table rec.slc --set variables.margn=1", &["no expression uses `margn`"]),
        ("--table rec.slc --exposure calE", &["is NaN"]),
        ("--table rec.slc --keys evt,sub --columns rec.pid.best --out x.h5", &["has no value", "coalesce"]),
        ("--table rec.slc --columns calE,evt_as_calE --out x.h5", &["two columns"]),
        ("--table rec.slc --keys evt,sub --also spill --out x.csv", &["only an HDF5 file"]),
        ("--table rec.slc --out x.txt", &[".h5, .parquet or .csv"]),
        ("--table rec.slc --out gone/x.h5", &["cannot write gone/x.h5"]),
        ("--table rec.slc --out ./events.h5", &["one of the inputs"]),
        ("--table rec.slc --out more.h5", &["did not write it"]),
        ("--table rec.slc ./events.h5", &["would count twice"]),
        ("--table rec.slc gone.h5", &["cannot read gone.h5"]),
        ("--table rec.slc loop.toml", &["loop.toml", "not an HDF5 file"]),
    ] {
        scratch.rheon(["select", "events.h5"]).args(words(line)).exit(2).mentions(parts);
    }
    scratch.rheon(words("select . --table rec.slc --out x.h5")).exit(2).mentions(&["folder of inputs"]);
    assert_eq!(fs::read(scratch.path("events.h5")).unwrap(), fs::read(scratch.path("more.h5")).unwrap());
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 5);
}

/// `write(NAME, a=..., b=...)` leaves two tables of 100,000 rows, with the given functions applied to their keys.
const WRITE: &str = "
import h5py, numpy as np
def write(name, a=lambda keys: keys, b=lambda keys: keys):
    with h5py.File(name, 'w') as file:
        for table, keys in dict(a=a(np.arange(100_000)), b=b(np.arange(100_000))).items():
            for column in ('evt', 'x'):
                file.create_dataset(f'{table}/{column}', data=keys, chunks=(4000,), compression='gzip')
def patch(name, at, replacement):
    with open(name, 'r+b') as file:
        file.seek(at)
        file.write(replacement)
write('good.h5')
";
const MATCHED: &str = "select --table a --keys evt --where any(b.x=x) --json --out out.csv";

#[test]
fn keys_out_of_order_are_refused_wherever_they_lie() {
    if lacks_tables() || lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new("");
    scratch.python(&format!(
        "{WRITE}\nswap = lambda at: lambda keys: np.r_[keys[:at - 1], keys[at], keys[at - 1], keys[at + 1:]]\n\
         write('0.h5', a=swap(50_000))\nwrite('1.h5', b=swap(50_000))\nwrite('2.h5', b=swap(50_001))\nwrite('3.h5', a=swap(8191))\n\
         write('4.h5', b=lambda keys: np.r_[keys + 200_000, keys])\nwrite('5.h5', a=lambda keys: np.roll(keys, 50_000))\n\
         write('6.h5', b=lambda keys: np.r_[keys[1:] * 9, 0])"
    ));
    for file in 0..7 {
        for (threads, ranks) in [(1, 1), (2, 1), (7, 1), (1, 2)].into_iter().take(if file < 2 { 4 } else { 3 }) {
            let said = scratch.rheon(words(&format!("{MATCHED} {file}.h5 --threads {threads}"))).ranks(ranks).exit(2);
            said.mentions(&[&format!("{file}.h5"), "not in the order of its keys"]);
        }
    }
    // One table alone needs no order.
    assert_eq!(
        scratch.rheon(words("select 5.h5 --table a --keys evt --where x<7 --json")).succeed().json()["selected"],
        7
    );
}

#[test]
fn a_damaged_file_is_named_and_leaves_the_earlier_result_alone() {
    if lacks_tables() || lacks_feature("mpi") {
        return;
    }
    let scratch = Scratch::new("");
    scratch.python(&format!(
        "{WRITE}\nimport struct\nwhole = open('good.h5', 'rb').read()\n\
         for name in 'chunk index mask short ragged other virtual'.split(): open(name + '.h5', 'wb').write(whole)\n\
         chunk = h5py.File('good.h5')['b/x'].id.get_chunk_info(20)\n\
         entry = whole.index(struct.pack('<Q', chunk.byte_offset)) - 24\n\
         patch('chunk.h5', chunk.byte_offset + 900, b'spoilt')\npatch('index.h5', entry + 8, struct.pack('<Q', 4000))\n\
         patch('mask.h5', entry + 4, b'\\1')\nopen('short.h5', 'wb').write(whole[:-999])\n\
         with h5py.File('ragged.h5', 'r+') as file: file['b/x'].resize((99_999,))\n\
         with h5py.File('other.h5', 'r+') as file: del file['b']\n\
         with h5py.File('huge.h5', 'w') as file: file.create_dataset('a/evt', (2**50,), 'i8', chunks=(9,)); file['a/x'] = file['a/evt']\n\
         layout = h5py.VirtualLayout((100_000,), 'i8'); layout[:] = h5py.VirtualSource('gone.h5', 'x', (100_000,))\n\
         with h5py.File('virtual.h5', 'r+') as file: del file['b/x']; file.create_virtual_dataset('b/x', layout)\n\
         write('sparse.h5')\n\
         with h5py.File('sparse.h5', 'r+') as file:\n  del file['b/x']\n  \
           file.create_dataset('b/x', (100_000,), 'i8', chunks=(4000,), compression='gzip', fillvalue=9000)[:5] = range(5)"
    ));
    assert_eq!(scratch.rheon(words(MATCHED)).args(["sparse.h5"]).succeed().json()["selected"], 6);
    let before = fs::read(scratch.path("out.csv")).unwrap();
    for (file, cause) in [
        ("chunk.h5", "`b.x`: a chunk is damaged"),
        ("index.h5", "index of chunks is damaged"),
        ("mask.h5", "index of chunks is damaged"),
        ("short.h5", "truncated"),
        ("ragged.h5", "`b.x` has 99999"),
        ("other.h5", "no table `b`"),
        ("virtual.h5", "gone.h5 is gone"),
        ("huge.h5", "the limit is 2^44"),
    ] {
        let said =
            scratch.rheon(words(MATCHED)).args(["good.h5", file]).ranks(if file == "chunk.h5" { 3 } else { 1 }).exit(2);
        said.mentions(&[&format!("error: {file}: "), cause]);
        assert!(said.out.is_empty());
        scratch.rheon(words("select concat --keys evt --out all.h5 good.h5")).args([file]).exit(2).mentions(&[file]);
    }
    assert_eq!(fs::read(scratch.path("out.csv")).unwrap(), before);
    let names: Vec<_> = fs::read_dir(scratch.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!names.iter().any(|name| name == "all.h5" || name.to_string_lossy().starts_with('.')), "{names:?}");
}
