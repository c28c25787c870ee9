//! A small soft-float that rounds to nearest-even, with a switch for each planted fault.

use super::Bug::{self, *};

/// The widths of the exponent and fraction fields.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape(pub u32, pub u32);

impl Shape {
    fn sign(self, negative: bool) -> u64 {
        u64::from(negative) << (self.0 + self.1)
    }

    fn infinity(self) -> u64 {
        ((1 << self.0) - 1) << self.1
    }

    /// The weight of the smallest subnormal value, as a power of two.
    fn finest(self) -> i32 {
        2 - (1 << (self.0 - 1)) - self.1 as i32
    }

    fn max_exponent(self) -> i32 {
        (1 << (self.0 - 1)) - 1
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Finite,
    Infinite,
    Nan,
}
use Class::*;

/// If it is finite, it is worth `digits * 2^scale`.
#[derive(Clone, Copy)]
pub struct Number {
    class: Class,
    negative: bool,
    digits: u128,
    scale: i32,
}

const NAN: Number = Number { class: Nan, negative: false, digits: 0, scale: 0 };

impl Number {
    fn is_zero(self) -> bool {
        self.class == Finite && self.digits == 0
    }

    fn exponent(self) -> i32 {
        self.scale + self.digits.max(1).ilog2() as i32
    }

    /// The same value, with its leading bit at `position`.
    fn aligned(self, position: u32) -> Self {
        let shift = position - self.digits.max(1).ilog2();
        Self { digits: self.digits << shift, scale: self.scale - shift as i32, ..self }
    }

    pub fn negated(self) -> Self {
        Self { negative: !self.negative, ..self }
    }
}

/// What is left after a right shift, and what fell off.
fn shifted(digits: u128, count: u32) -> (u128, u128) {
    let kept = digits.unbounded_shr(count);
    (kept, digits - kept.unbounded_shl(count))
}

/// An arithmetic unit with at most one fault.
#[derive(Clone, Copy)]
pub struct Unit {
    pub from: Shape,
    pub to: Shape,
    pub bug: Option<Bug>,
}

impl Unit {
    fn has(self, bug: Bug) -> bool {
        self.bug == Some(bug)
    }

    pub fn unpack(self, bits: u64) -> Number {
        let shape = self.from;
        let (negative, size) = (bits >= shape.sign(true), bits & !shape.sign(true));
        let (field, fraction) = (size >> shape.1, size & ((1 << shape.1) - 1));
        let payload = match self.bug {
            Some(PayloadIgnores(count)) => fraction >> count,
            _ => fraction,
        };
        let class = match (size >= shape.infinity(), payload) {
            (false, _) => Finite,
            (true, 0) => Infinite,
            (true, _) => Nan,
        };
        let digits = (fraction | u64::from(field > 0) << shape.1).into();
        let negative = negative && !(self.has(ZeroUnsigned) && size == 0);
        Number { class, negative, digits, scale: shape.finest() + field.max(1) as i32 - 1 }
    }

    pub fn pack(self, number: Number) -> u64 {
        let (to, sound) = (self.to, Self { bug: None, ..self });
        let sign = to.sign(number.negative);
        match (number.class, self.bug) {
            (Nan, _) => return to.infinity() | 1 << (to.1 - 1),
            (Infinite, _) => return sign | to.infinity(),
            _ if number.is_zero() => return sign,
            (_, Some(ExponentWrapsBelow(lowest))) if number.exponent() < lowest => {
                return sound.pack(Number { scale: number.scale - 2 * lowest, ..number });
            }
            (_, Some(Through(wide))) => {
                let first = Self { to: wide, ..sound }.pack(number);
                return sound.pack(Self { from: wide, ..sound }.unpack(first));
            }
            _ => {}
        }
        let last = (number.exponent() - to.1 as i32).max(to.finest());
        let Number { digits, scale, .. } = number.aligned(120);
        let dropped = ((last - scale) as u32).min(127);
        let (kept, mut rest) = shifted(digits, dropped);
        let (half, all_ones) = (1 << (dropped - 1), kept + 1 == 2 << to.1);
        if let Some(StickyIgnores(mask)) = self.bug {
            rest &= half | !(u128::from(mask) << (number.scale - scale));
        }
        if self.has(StickyIgnoredAt(number.exponent())) {
            // Only the guard bit and the eight after it are left.
            rest -= shifted(rest, dropped - 9).1;
        }
        let size = (((last - to.finest()) as u64) << to.1) + kept as u64;
        let (is_max, is_subnormal) = (size + 1 == to.infinity(), size >> to.1 == 0);
        if let (Some(DenormalisingKeeps(count)), true) = (self.bug, is_subnormal) {
            rest -= shifted(rest, dropped.saturating_sub(count)).1;
        }
        let up = match self.bug {
            Some(SubnormalTiesToOdd) if rest == half && is_subnormal => kept & 1 == 0,
            Some(NegativeCarryLost) if number.negative && all_ones => false,
            Some(TiesAway) if rest == half => true,
            Some(SubnormalTiesAway) if rest == half && is_subnormal => true,
            Some(LowestTieUp) if rest == half && size == 0 => true,
            Some(HighestTieDown) if rest == half && is_max => false,
            Some(TieCannotCarry) if rest == half && all_ones => false,
            Some(OverflowBeforeRounding) if rest > 0 && is_max => true,
            Some(StaysSubnormal) if size + 1 == 1 << to.1 => false,
            _ => rest > half || (rest == half && kept & 1 == 1),
        };
        let lost = match self.bug {
            Some(IncrementStopsAt(count)) if up && size.trailing_ones() == count => 1 << count,
            _ => 0,
        };
        sign | (size + u64::from(up) - lost).min(to.infinity())
    }

    pub fn add(self, a: Number, b: Number) -> Number {
        let opposed = a.negative != b.negative;
        match (a.class, b.class) {
            (Nan, _) | (_, Nan) => return NAN,
            (Infinite, Infinite) if opposed => return NAN,
            (Infinite, _) => return a,
            (_, Infinite) => return b,
            _ if b.is_zero() && a.is_zero() => {
                return Number { negative: a.negative && !opposed, ..a };
            }
            _ if b.is_zero() => return a,
            _ if a.is_zero() => return b,
            _ => {}
        }
        let (x, y) = (a.aligned(110), b.aligned(110));
        let (large, small) =
            if (x.scale, x.digits) >= (y.scale, y.digits) { (x, y) } else { (y, x) };
        let distance = (large.scale - small.scale) as u32;
        let (kept, lost) = shifted(small.digits, distance);
        let addend = match self.bug {
            Some(NegligibleFrom(limit)) if distance >= limit => 0,
            Some(NegligibleAt(limit)) if distance == limit => 0,
            Some(AlignedWidth(width)) => kept >> (111 - width) << (111 - width),
            _ => kept | u128::from(lost != 0),
        };
        let subtracts = opposed && !(self.has(FarAddendAdds) && distance > 100);
        let digits = if subtracts { large.digits - addend } else { large.digits + addend };
        let sum = Number { digits, ..large };
        let cancelled = large.exponent() - sum.exponent();
        match self.bug {
            Some(CancelsToFirstSign) if digits == 0 => Number { negative: a.negative, ..sum },
            Some(SubnormalsCancelToMinus) if digits == 0 => {
                Number { negative: a.digits >> self.from.1 == 0, ..sum }
            }
            _ if digits == 0 => Number { negative: false, ..sum },
            Some(BorrowStopsAt(count))
                if subtracts && distance == count + 1 && large.digits == 1 << 110 =>
            {
                large
            }
            Some(CarryLosesSticky) if cancelled < 0 => {
                // It is the third bit below the result's last, and stands for all that follow.
                let sticky = 110 - self.to.1 - 2;
                Number { digits: digits >> sticky << sticky, ..sum }
            }
            Some(TinyDifferenceFlushed)
                if a.digits.min(b.digits) >> self.from.1 == 1
                    && sum.exponent() < 1 - self.to.max_exponent() =>
            {
                Number { digits: 0, ..sum }
            }
            Some(NormalisesUpTo(most)) if cancelled > most => {
                Number { scale: sum.scale + 1, ..sum }
            }
            _ => sum,
        }
    }

    pub fn mul(self, a: Number, b: Number) -> Number {
        let negative = a.negative != b.negative;
        let looks_zero = |x: Number| {
            x.is_zero() || (self.has(ZeroTestIgnoresLastBit) && x.class == Finite && x.digits == 1)
        };
        match (a.class, b.class) {
            (Finite, Finite) => {
                let zeros =
                    self.from.1 - 1 - a.digits.min(b.digits).max(1).ilog2().min(self.from.1 - 1);
                let short = matches!(self.bug, Some(LeadingZerosUpTo(most)) if zeros > most);
                let scale = a.scale + b.scale + i32::from(short);
                Number { negative, digits: a.digits * b.digits, scale, ..a }
            }
            (Nan, _) | (_, Nan) => NAN,
            _ if looks_zero(a) || looks_zero(b) => NAN,
            _ => Number { class: Infinite, negative, ..NAN },
        }
    }

    pub fn fma(self, a: Number, b: Number, c: Number) -> Number {
        let product = self.mul(a, b);
        let overflows = product.digits > 0 && product.exponent() > self.to.max_exponent();
        let product = match self.bug {
            Some(ZeroFactorGivesAddend) if (a.is_zero() || b.is_zero()) && c.digits > 0 => {
                return if a.class == Nan || b.class == Nan { NAN } else { c };
            }
            Some(InfiniteAddendWins) if c.class == Infinite && product.class != Nan => return c,
            Some(ProductOverflows) if overflows && c.class == Finite => {
                Number { class: Infinite, ..product }
            }
            Some(ZeroAddendAddedLate) if c.is_zero() => {
                Self { from: self.to, ..self }.unpack(self.pack(product))
            }
            Some(ProductLosesLastBit) => Number { digits: product.digits & !1, ..product },
            _ => product,
        };
        self.add(product, c)
    }

    pub fn div(self, a: Number, b: Number) -> Number {
        let negative = a.negative != b.negative;
        let infinite = Number { class: Infinite, negative, ..NAN };
        match (a.class, b.class) {
            (Nan, _) | (_, Nan) | (Infinite, Infinite) => return NAN,
            _ if a.is_zero() && b.is_zero() => return NAN,
            _ if a.class == Infinite || b.is_zero() => return infinite,
            _ if b.class == Infinite || a.is_zero() => return Number { class: Finite, ..infinite },
            _ => {}
        }
        if self.has(OverflowByExponents) && a.exponent() - b.exponent() > self.to.max_exponent() {
            return infinite;
        }
        if let Some(ReciprocalIn(wide)) = self.bug {
            let unit = Self { from: wide, to: wide, bug: None };
            let one = Number { class: Finite, negative: false, digits: 1, scale: 0 };
            let reciprocal = unit.unpack(unit.pack(unit.div(one, b)));
            return unit.unpack(unit.pack(unit.mul(a, reciprocal)));
        }
        let (a, b) = (a.aligned(self.from.1), b.aligned(self.from.1));
        let extra = self.to.1 + 1 + u32::from(a.digits < b.digits);
        let (quotient, remainder) =
            ((a.digits << extra) / b.digits, (a.digits << extra) % b.digits);
        let [row, column] = [a, b].map(|x| x.digits << 6 >> self.from.1 & 63);
        let quotient = quotient - u128::from(self.has(TableEntry(row, column)));
        let quotient = match self.bug {
            Some(QuotientOnesSaturate(count))
                if (quotient << quotient.leading_zeros()).leading_ones() == count =>
            {
                u128::MAX >> quotient.leading_zeros()
            }
            _ => quotient,
        };
        let scale = a.scale - b.scale - extra as i32 - 1;
        Number { negative, digits: quotient << 1 | self.sticky(remainder), scale, ..a }
    }

    pub fn sqrt(self, a: Number) -> Number {
        match a.class {
            _ if a.is_zero() => return a,
            _ if a.negative => return NAN,
            Nan | Infinite => return a,
            Finite => {}
        }
        let a = a.aligned(2 * self.to.1 + 2 + (a.exponent() & 1) as u32);
        let root = a.digits.isqrt();
        Number {
            digits: root << 1 | self.sticky(a.digits - root * root),
            scale: a.scale / 2 - 1,
            ..a
        }
    }

    fn sticky(self, remainder: u128) -> u128 {
        match self.bug {
            Some(RemainderIgnores(count)) => (remainder >> count != 0).into(),
            _ => (remainder != 0).into(),
        }
    }
}
