//! Treating subnormal numbers as zero. Products of rounding noise fall that low wherever a flow is smooth, and
//! each then costs a CPU up to a hundred cycles.

/// Puts the thread's floating-point mode back when dropped.
pub struct FlushToZero(u64);

impl FlushToZero {
    pub fn new() -> Self {
        let mode = read();
        write(mode | FLUSH);
        Self(mode)
    }
}

impl Drop for FlushToZero {
    fn drop(&mut self) {
        write(self.0);
    }
}

cfg_select! {
    target_arch = "x86_64" => {
        /// MXCSR's bits for results and for operands.
        const FLUSH: u64 = 1 << 15 | 1 << 6;

        fn read() -> u64 {
            let mut mode = 0u32;
            // SAFETY: writes only `mode`.
            unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
            mode.into()
        }

        fn write(mode: u64) {
            // SAFETY: the compiler assumes the default mode only to fold constants, and none of ours is subnormal.
            unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &(mode as u32), options(nostack)) };
        }
    }
    target_arch = "aarch64" => {
        /// FPCR's bit for both.
        const FLUSH: u64 = 1 << 24;

        fn read() -> u64 {
            let mode;
            // SAFETY: reads a register.
            unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) mode, options(nostack)) };
            mode
        }

        fn write(mode: u64) {
            // SAFETY: the compiler assumes the default mode only to fold constants, and none of ours is subnormal.
            unsafe { std::arch::asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
        }
    }
    _ => {
        const FLUSH: u64 = 0;

        fn read() -> u64 {
            0
        }

        fn write(_mode: u64) {}
    }
}
