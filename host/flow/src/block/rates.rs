//! Each cell's relaxation rate, in a flow where they differ.

use super::moments::wrap_planes;
use anyhow::Result;
use rheon_kernels::MOST_LANES;
use rheon_kernels::flow::Rates;
use rheon_kernels::grid::Layout;
use rheon_runtime::Place;
use rheon_runtime::decomposition::Side;
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use rheon_runtime::step::{Exchange, Neighbour, Way};

pub struct OwnRates<'a, T> {
    place: Place<'a>,
    exchange: Exchange<'a, T>,
    values: Buffer<T>,
    layout: Layout,
    has_ghost_planes: bool,
}

impl<'a, T: Float> OwnRates<'a, T> {
    pub const NONE: Rates<T> = Rates { values: std::ptr::null_mut(), strides: [0; 2] };

    pub fn new(place: Place<'a>, dimensions: usize) -> Result<Self> {
        let (size, ghost_planes) = (place.block().region.size, dimensions - 2);
        let (row_stride, plane_stride) = (size[0] + 2, (size[0] + 2) * (size[1] + 2));
        let origin = MOST_LANES + ghost_planes * plane_stride + row_stride + 1;
        let length = (size[2] + 2 * ghost_planes) * plane_stride + 2 * MOST_LANES;
        let layout = Layout { size, origin, row_stride, plane_stride, array_stride: 0, length };
        let values = Buffer::zeroed(place.device, length)?;
        let neighbours = Neighbour::around(place.decomposition, place.world.rank(), |_, layer| vec![layer]);
        // SAFETY: the values have this layout, and live as long as the exchange.
        let exchange = unsafe { Exchange::new(place, values.pointer(), layout, &neighbours)? };
        Ok(Self { place, exchange, values, layout, has_ghost_planes: ghost_planes > 0 })
    }

    #[inline(always)]
    pub fn arguments(&self) -> Rates<T> {
        let Layout { origin, row_stride, plane_stride, .. } = self.layout;
        Rates {
            values: self.values.pointer().wrapping_add(origin),
            strides: [row_stride as isize, plane_stride as isize],
        }
    }

    /// Gives the ghost cells their rates, for a storage that collides them. Collective.
    pub fn fill_ghosts(&self) -> Result<()> {
        self.exchange.at_once(Way::Fill)?;
        if self.has_ghost_planes && self.place.block().sides[2][0] == Side::Wrapped {
            let Layout { plane_stride, size, .. } = self.layout;
            // SAFETY: the first plane follows a spare vector and a ghost plane.
            unsafe {
                wrap_planes(
                    self.place.device,
                    self.values.pointer().add(MOST_LANES + plane_stride),
                    plane_stride,
                    size[2],
                )?
            };
        }
        Ok(())
    }
}
