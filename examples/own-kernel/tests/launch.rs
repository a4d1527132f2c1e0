//! The host's side. A real program would compile the PTX in its build script, as `examples/heat` does.

#[path = "../../ptx.rs"]
mod ptx;

use own_kernel::{Star, Weigh};
use rheon_runtime::device::{Buffer, Lent, Queue};
use rheon_search::{CPU, Choice, Device, Index, World};

fn weigh(device: &Device, stars: &[Star], radius: f64) -> Vec<f32> {
    let (index, given) = (Index::new(device, stars).unwrap(), Lent::new(device, stars).unwrap());
    let masses = Buffer::zeroed(device, stars.len()).unwrap();
    let kernel = Weigh { tree: index.tree(), stars: given.array(), radius, masses: masses.array() };
    // SAFETY: the tree and both arrays live until the masses are read.
    unsafe { device.for_each(Queue::Main, kernel, 0..stars.len()).unwrap() };
    masses.read(device, stars.len()).unwrap()
}

#[test]
fn each_star_on_a_line_weighs_itself_and_its_neighbours() {
    let stars: Vec<_> = (0..100u8).map(f32::from).map(|number| Star { at: [0., number, 0.], mass: number }).collect();
    let exact: Vec<_> = (0..100u8).map(|own| (own.max(1) - 1..=own.min(98) + 1).map(f32::from).sum::<f32>()).collect();
    assert_eq!(weigh(&CPU, &stars, 1.), exact);

    let device = Device::open(Choice::Auto, Some(1), &World::alone()).unwrap();
    if device.is_gpu() {
        assert!(format!("{:#}", Index::new(&device, &stars).err().unwrap()).contains("a type of your own"));
        device.offer(ptx::compile(concat!(env!("CARGO_TARGET_TMPDIR"), "/own-kernel").as_ref()).leak());
        assert_eq!(weigh(&device, &stars, 1.), exact);
    } else {
        assert!(std::env::var_os("RHEON_TEST_NO_SKIP").is_none(), "this test needs a GPU, or cudasim");
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped the example on a GPU: there is none\n").unwrap();
    }
}
