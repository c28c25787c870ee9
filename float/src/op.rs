//! The table of operations.

/// A group of operations that behave alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Arithmetic and conversions.
    Arithmetic,
    /// Changes only the sign bit, even of a NaN.
    Sign,
    /// Compares operands or steps between neighbours.
    Order,
    /// Says what kind of pattern the operand is.
    Class,
    /// A function of the C library.
    Function,
    /// An activation function, correctly rounded as a whole.
    Neural,
    /// What a matrix unit computes.
    Matrix,
}

named_table! {
    /// An operation on the operands a, b and c.
    enum Op, called "operation";
    struct OpRow {
        /// How many operands it takes. For `dot` that varies: see [`crate::Job::arity`].
        arity: usize,
        /// The group that it belongs to.
        family: Family,
    }
    Add "add" [] "a + b" { arity: 2, family: Family::Arithmetic }
    Sub "sub" ["subtract"] "a - b" { arity: 2, family: Family::Arithmetic }
    Mul "mul" ["multiply"] "a * b" { arity: 2, family: Family::Arithmetic }
    Div "div" ["divide"] "a / b" { arity: 2, family: Family::Arithmetic }
    Fma "fma" ["mul_add"] "a * b + c, rounded once" { arity: 3, family: Family::Arithmetic }
    Sqrt "sqrt" [] "square root" { arity: 1, family: Family::Arithmetic }
    Recip "recip" ["rcp", "reciprocal"] "1 / a" { arity: 1, family: Family::Arithmetic }
    Rsqrt "rsqrt" [] "1 / sqrt(a), rounded once" { arity: 1, family: Family::Arithmetic }
    Remainder "remainder" ["rem"] "a - n * b, for the integer n nearest a / b" { arity: 2, family: Family::Arithmetic }
    Fmod "fmod" [] "a - n * b, for a / b truncated to n" { arity: 2, family: Family::Arithmetic }
    Convert "convert" ["cvt", "cast"] "a, in another format" { arity: 1, family: Family::Arithmetic }
    Rint "rint" ["round_to_int"] "a, rounded to an integral value" { arity: 1, family: Family::Arithmetic }
    Neg "neg" ["negate", "negative"] "-a" { arity: 1, family: Family::Sign }
    Abs "abs" ["fabs"] "a with a positive sign" { arity: 1, family: Family::Sign }
    Copysign "copysign" [] "a with the sign of b" { arity: 2, family: Family::Sign }
    Nextafter "nextafter" [] "the neighbour of a on the side of b" { arity: 2, family: Family::Order }
    Minimum "minimum" [] "the lesser operand; NaN if either is" { arity: 2, family: Family::Order }
    Maximum "maximum" [] "the greater operand; NaN if either is" { arity: 2, family: Family::Order }
    MinimumNumber "minimum_number" [] "the lesser operand; a number beats NaN" { arity: 2, family: Family::Order }
    MaximumNumber "maximum_number" [] "the greater operand; a number beats NaN" { arity: 2, family: Family::Order }
    Fmin "fmin" [] "C's minimum_number: the order of zeros and signalling NaNs are open" { arity: 2, family: Family::Order }
    Fmax "fmax" [] "C's maximum_number: the order of zeros and signalling NaNs are open" { arity: 2, family: Family::Order }
    Eq "eq" [] "a = b; only a signalling NaN is invalid" { arity: 2, family: Family::Order }
    Lt "lt" [] "a < b; any NaN is invalid" { arity: 2, family: Family::Order }
    Le "le" [] "a <= b; any NaN is invalid" { arity: 2, family: Family::Order }
    Isnan "isnan" [] "whether a is NaN" { arity: 1, family: Family::Class }
    Isinf "isinf" [] "whether a is infinite" { arity: 1, family: Family::Class }
    Classify "classify" ["class"] "which of the ten classes a is in" { arity: 1, family: Family::Class }
    Exp "exp" [] "e^a" { arity: 1, family: Family::Function }
    Exp2 "exp2" [] "2^a" { arity: 1, family: Family::Function }
    Exp10 "exp10" [] "10^a" { arity: 1, family: Family::Function }
    Expm1 "expm1" [] "e^a - 1" { arity: 1, family: Family::Function }
    Log "log" ["ln"] "natural logarithm" { arity: 1, family: Family::Function }
    Log2 "log2" [] "logarithm to base 2" { arity: 1, family: Family::Function }
    Log10 "log10" [] "logarithm to base 10" { arity: 1, family: Family::Function }
    Log1p "log1p" [] "log(1 + a)" { arity: 1, family: Family::Function }
    Sin "sin" [] "sine" { arity: 1, family: Family::Function }
    Cos "cos" [] "cosine" { arity: 1, family: Family::Function }
    Tan "tan" [] "tangent" { arity: 1, family: Family::Function }
    Sinpi "sinpi" [] "sin(pi * a)" { arity: 1, family: Family::Function }
    Cospi "cospi" [] "cos(pi * a)" { arity: 1, family: Family::Function }
    Tanpi "tanpi" [] "tan(pi * a)" { arity: 1, family: Family::Function }
    Asin "asin" ["arcsin"] "inverse sine" { arity: 1, family: Family::Function }
    Acos "acos" ["arccos"] "inverse cosine" { arity: 1, family: Family::Function }
    Atan "atan" ["arctan"] "inverse tangent" { arity: 1, family: Family::Function }
    Sinh "sinh" [] "hyperbolic sine" { arity: 1, family: Family::Function }
    Cosh "cosh" [] "hyperbolic cosine" { arity: 1, family: Family::Function }
    Tanh "tanh" [] "hyperbolic tangent" { arity: 1, family: Family::Function }
    Asinh "asinh" ["arcsinh"] "inverse hyperbolic sine" { arity: 1, family: Family::Function }
    Acosh "acosh" ["arccosh"] "inverse hyperbolic cosine" { arity: 1, family: Family::Function }
    Atanh "atanh" ["arctanh"] "inverse hyperbolic tangent" { arity: 1, family: Family::Function }
    Cbrt "cbrt" [] "cube root" { arity: 1, family: Family::Function }
    Erf "erf" [] "error function" { arity: 1, family: Family::Function }
    Erfc "erfc" [] "1 - erf(a)" { arity: 1, family: Family::Function }
    Lgamma "lgamma" [] "log(abs(gamma(a)))" { arity: 1, family: Family::Function }
    Tgamma "tgamma" ["gamma"] "gamma function" { arity: 1, family: Family::Function }
    Pow "pow" ["power"] "a^b" { arity: 2, family: Family::Function }
    Atan2 "atan2" ["arctan2"] "the angle of the point (b, a)" { arity: 2, family: Family::Function }
    Hypot "hypot" [] "sqrt(a^2 + b^2)" { arity: 2, family: Family::Function }
    Sigmoid "sigmoid" ["logistic"] "1 / (1 + e^-a)" { arity: 1, family: Family::Neural }
    Silu "silu" ["swish"] "a * sigmoid(a)" { arity: 1, family: Family::Neural }
    Gelu "gelu" [] "a * (1 + erf(a / sqrt(2))) / 2" { arity: 1, family: Family::Neural }
    Softplus "softplus" [] "log(1 + e^a)" { arity: 1, family: Family::Neural }
    Dot "dot" ["mma"] "a1 * b1 + ... + an * bn + c, rounded once" { arity: 33, family: Family::Matrix }
}

impl Op {
    /// The operation whose answers it has. `fmin` and `fmax` differ from IEEE 754's operations only
    /// in the other results that an [`crate::Acceptance`] lets them give.
    pub fn answered_as(self) -> Self {
        match self {
            Self::Fmin => Self::MinimumNumber,
            Self::Fmax => Self::MaximumNumber,
            other => other,
        }
    }
}
