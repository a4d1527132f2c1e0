//! Every operator and function, once. Transcendental ones come from `libm`, because platforms differ in the last bit.

/// Defines [`Function`] from rows of `Variant "name" |operands| value;`.
macro_rules! functions {
    ($($variant:ident $name:literal |$first:ident $(, $other:ident)*| $value:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Function {
            $($variant),*
        }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            pub fn operands(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[stringify!($first) $(, stringify!($other))*]),*
                }
            }

            /// Replaces the column `first` by the results. `others` holds the remaining operands, column after column.
            #[inline(always)]
            pub fn apply_to_columns(self, first: &mut [f64], others: &[f64]) {
                let length = first.len();
                match self {
                    $(Self::$variant => {
                        let _unread = others;
                        $(let ($other, _unread) = _unread.split_at(length);)*
                        for (_row, result) in first.iter_mut().enumerate() {
                            let $first = *result;
                            $(let $other = $other[_row];)*
                            *result = $value;
                        }
                    })*
                }
            }
        }
    };
}

functions! {
    Negate "-" |a| -a;
    Add "+" |a, b| a + b;
    Subtract "-" |a, b| a - b;
    Multiply "*" |a, b| a * b;
    Divide "/" |a, b| a / b;
    Less "<" |a, b| f64::from(a < b);
    LessOrEqual "<=" |a, b| f64::from(a <= b);
    Greater ">" |a, b| f64::from(a > b);
    GreaterOrEqual ">=" |a, b| f64::from(a >= b);
    Equal "==" |a, b| f64::from(a == b);
    NotEqual "!=" |a, b| f64::from(a != b);
    If "if" |condition, then, otherwise| if condition != 0.0 { then } else { otherwise };
    Sin "sin" |a| libm::sin(a);
    Cos "cos" |a| libm::cos(a);
    Tan "tan" |a| libm::tan(a);
    Asin "asin" |a| libm::asin(a);
    Acos "acos" |a| libm::acos(a);
    Atan "atan" |a| libm::atan(a);
    Atan2 "atan2" |y, x| libm::atan2(y, x);
    Sinh "sinh" |a| libm::sinh(a);
    Cosh "cosh" |a| libm::cosh(a);
    Tanh "tanh" |a| libm::tanh(a);
    Asinh "asinh" |a| libm::asinh(a);
    Acosh "acosh" |a| libm::acosh(a);
    Atanh "atanh" |a| libm::atanh(a);
    Exp "exp" |a| libm::exp(a);
    Ln "ln" |a| libm::log(a);
    Log "log" |a| libm::log(a);
    Log2 "log2" |a| libm::log2(a);
    Log10 "log10" |a| libm::log10(a);
    Power "pow" |base, exponent| power(base, exponent);
    // IEEE 754 fixes every bit of a square root, so the processor's own will do.
    Sqrt "sqrt" |a| a.sqrt();
    Cbrt "cbrt" |a| libm::cbrt(a);
    Hypot "hypot" |a, b| libm::hypot(a, b);
    Erf "erf" |a| libm::erf(a);
    Erfc "erfc" |a| libm::erfc(a);
    Abs "abs" |a| a.abs();
    Sign "sign" |a| if a == 0.0 { 0.0 } else { a.signum() };
    Floor "floor" |a| libm::floor(a);
    Ceil "ceil" |a| libm::ceil(a);
    Round "round" |a| libm::round(a);
    Mod "mod" |a, period| modulo(a, period);
    Min "min" |a, b| min(a, b);
    Max "max" |a, b| max(a, b);
    Clamp "clamp" |a, low, high| min(max(a, low), high);
}

impl Function {
    pub fn arity(self) -> usize {
        self.operands().len()
    }

    /// Whether it is written as a symbol, and not as a call.
    pub fn is_operator(self) -> bool {
        !self.name().starts_with(char::is_alphabetic)
    }

    pub fn apply(self, operands: &[f64]) -> f64 {
        let mut result = [operands[0]];
        self.apply_to_columns(&mut result, &operands[1..]);
        result[0]
    }
}

/// Small powers are common in profiles, and multiplying is many times faster than `pow`.
#[inline]
fn power(base: f64, exponent: f64) -> f64 {
    let square = base * base;
    match exponent {
        2.0 => square,
        3.0 => square * base,
        4.0 => square * square,
        _ => libm::pow(base, exponent),
    }
}

/// Takes the sign of `period`, so that a pattern repeats unchanged through zero.
fn modulo(a: f64, period: f64) -> f64 {
    let remainder = libm::fmod(a, period);
    if remainder != 0.0 && (remainder < 0.0) != (period < 0.0) { remainder + period } else { remainder }
}

// Unlike the standard library's, these two pass a NaN on, and pick the same zero on every machine.

fn min(a: f64, b: f64) -> f64 {
    if a < b || a.is_nan() { a } else { b }
}

fn max(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}
