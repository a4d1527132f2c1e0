//! Loops unrolled at compile time. Left as loops, they would keep a cell's values in a GPU's slow local memory.

/// Repeats `$body` with the constant `$index` set to each value.
macro_rules! unroll {
    ($index:ident in [$($value:literal),*] $body:block) => {
        $({ const $index: usize = $value; $body })*
    };
}

/// Repeats `$body` for 0, 1 and 2.
macro_rules! thrice {
    ($index:ident $body:block) => { unroll!($index in [0, 1, 2] $body) };
}

/// Repeats `$body` for each number below a constant, which is at most 10.
macro_rules! up_to {
    ($index:ident < $count:expr, $body:block) => {
        unroll!($index in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] { if const { $index < $count } $body })
    };
}

/// Repeats `$body` for each direction of a lattice.
macro_rules! each_direction {
    ($index:ident in $lattice:ty, $body:block) => {
        unroll!($index in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26] {
            if const { $index < <$lattice>::Q } $body
        })
    };
}

/// The array of `$value` for 0, 1 and 2.
macro_rules! triple {
    ($index:ident => $value:expr) => {
        [
            {
                const $index: usize = 0;
                $value
            },
            {
                const $index: usize = 1;
                $value
            },
            {
                const $index: usize = 2;
                $value
            },
        ]
    };
}

/// The array of `$value` for each number below 9.
macro_rules! nine {
    ($index:ident => $value:expr) => { nine!($index in [0, 1, 2, 3, 4, 5, 6, 7, 8] $value) };
    ($index:ident in [$($number:literal),*] $value:expr) => { [$({ const $index: usize = $number; $value }),*] };
}
