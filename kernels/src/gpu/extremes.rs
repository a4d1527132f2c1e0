//! The lesser and the greater of two numbers, in the fewest instructions.

pub mod f32 {
    #[inline(always)]
    pub fn lesser(a: f32, b: f32) -> f32 {
        a.min(b)
    }

    #[inline(always)]
    pub fn greater(a: f32, b: f32) -> f32 {
        a.max(b)
    }
}

/// `min.f64` becomes about eight instructions, for the sake of NaN, and these become three. Written in Rust, they would
/// often be turned into it.
pub mod f64 {
    macro_rules! choose {
        ($name:ident, $test:literal) => {
            #[inline(always)]
            pub fn $name(a: f64, b: f64) -> f64 {
                let chosen;
                // SAFETY: only registers are used.
                unsafe {
                    core::arch::asm!(
                        concat!("{{ .reg .pred first; setp.", $test, ".f64 first, {1}, {2}; selp.f64 {0}, {1}, {2}, first; }}"),
                        out(reg64) chosen, in(reg64) a, in(reg64) b, options(pure, nomem, nostack),
                    )
                };
                chosen
            }
        };
    }

    choose!(lesser, "lt");
    choose!(greater, "gt");
}
