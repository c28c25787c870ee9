//! Subtle faults to measure a set of inputs by. They share no arithmetic with allbits.

mod soft;

use Bug::*;
use allbits_float::{Batch, Exact, Inputs, Rules, Solver};
use soft::{Shape, Unit};

/// A switch in the soft-float.
#[derive(Clone, Copy, PartialEq)]
enum Bug {
    Through(Shape),
    StickyIgnores(u64),
    PayloadIgnores(u32),
    RemainderIgnores(u32),
    NegligibleFrom(u32),
    NegligibleAt(u32),
    AlignedWidth(u32),
    NormalisesUpTo(i32),
    TiesAway,
    SubnormalTiesAway,
    LowestTieUp,
    HighestTieDown,
    TieCannotCarry,
    OverflowBeforeRounding,
    OverflowByExponents,
    StaysSubnormal,
    ZeroUnsigned,
    ZeroTestIgnoresLastBit,
    CancelsToFirstSign,
    SubnormalsCancelToMinus,
    FarAddendAdds,
    ZeroFactorGivesAddend,
    ZeroAddendAddedLate,
    ProductOverflows,
    ProductLosesLastBit,
    IncrementStopsAt(u32),
    DenormalisingKeeps(u32),
    ExponentWrapsBelow(i32),
    CarryLosesSticky,
    TinyDifferenceFlushed,
    InfiniteAddendWins,
    LeadingZerosUpTo(u32),
    TableEntry(u128, u128),
    ReciprocalIn(Shape),
    SubnormalTiesToOdd,
    StickyIgnoredAt(i32),
    BorrowStopsAt(u32),
    NegativeCarryLost,
    QuotientOnesSaturate(u32),
}

/// One operation, rounded to nearest-even, with one thing wrong.
#[derive(Clone, Copy)]
pub struct Fault {
    /// The operands' format, in capitals.
    pub format: &'static str,
    /// The operation.
    pub op: &'static str,
    /// The result's format, in capitals.
    pub to: &'static str,
    /// What is wrong.
    pub description: &'static str,
    unit: Unit,
    operation: fn(Unit, [u64; 3]) -> u64,
}

impl Fault {
    /// What it computes.
    pub fn job(&self) -> allbits_float::Job {
        crate::job(&format!("{} {} {}", self.format, self.op, self.to))
    }

    /// The faulty result. Operands past the operation's are ignored.
    pub fn result(&self, operands: [u64; 3]) -> u64 {
        (self.operation)(self.unit, operands)
    }

    /// The index of the first case of a set on which it is wrong.
    ///
    /// # Panics
    /// If the mended operation differs from allbits there.
    pub fn first_catch(&self, inputs: &Inputs) -> Option<u64> {
        let (mut batch, mended, mut next) = (Batch::new(inputs.job()), self.mended(), 0);
        let exact = Exact::new(inputs.job()).expect("planted faults are in exact operations");
        let mut solver = Solver::new(&exact, Rules::default());
        while next < inputs.count() {
            inputs.fill(next..inputs.count(), &mut batch);
            let answers = solver.solve(&batch);
            for index in 0..batch.len() {
                let operands =
                    [0, 1, 2].map(|at| batch.columns().get(at).map_or(0, |it| it.get(index)));
                let want = answers.get(index).bits;
                if self.result(operands) != want {
                    assert_eq!(mended.result(operands), want, "{} {operands:X?}", inputs.job());
                    return Some(next + index as u64);
                }
            }
            next += batch.len() as u64;
        }
        None
    }

    /// The same operation with the fault switched off.
    pub fn mended(&self) -> Self {
        Self { unit: Unit { bug: None, ..self.unit }, ..*self }
    }
}

const FP16: Shape = Shape(5, 10);
const BF16: Shape = Shape(8, 7);
const TF32: Shape = Shape(8, 10);
const EF32: Shape = Shape(8, 11);
const FP32: Shape = Shape(8, 23);
const FP64: Shape = Shape(11, 52);
const E5M2: Shape = Shape(5, 2);

fn convert(unit: Unit, [a, ..]: [u64; 3]) -> u64 {
    unit.pack(unit.unpack(a))
}

fn add(unit: Unit, [a, b, _]: [u64; 3]) -> u64 {
    unit.pack(unit.add(unit.unpack(a), unit.unpack(b)))
}

fn sub(unit: Unit, [a, b, _]: [u64; 3]) -> u64 {
    unit.pack(unit.add(unit.unpack(a), unit.unpack(b).negated()))
}

fn mul(unit: Unit, [a, b, _]: [u64; 3]) -> u64 {
    unit.pack(unit.mul(unit.unpack(a), unit.unpack(b)))
}

fn div(unit: Unit, [a, b, _]: [u64; 3]) -> u64 {
    unit.pack(unit.div(unit.unpack(a), unit.unpack(b)))
}

fn sqrt(unit: Unit, [a, ..]: [u64; 3]) -> u64 {
    unit.pack(unit.sqrt(unit.unpack(a)))
}

fn fma(unit: Unit, [a, b, c]: [u64; 3]) -> u64 {
    unit.pack(unit.fma(unit.unpack(a), unit.unpack(b), unit.unpack(c)))
}

macro_rules! faults {
    ($($from:ident $op:ident $to:ident $description:literal $bug:expr;)*) => {
        &[$(Fault {
            format: stringify!($from),
            op: stringify!($op),
            to: stringify!($to),
            description: $description,
            unit: Unit { from: $from, to: $to, bug: Some($bug) },
            operation: $op,
        }),*]
    };
}

/// The faults that were planted before the fuzzer's generator was written.
pub const FAULTS: &[Fault] = faults! {
    FP64 convert FP16 "rounds to fp32 first" Through(FP32);
    FP64 convert FP16 "a NaN's payload is read from the high word only" PayloadIgnores(32);
    FP64 convert FP16 "the tie at the overflow threshold goes down" HighestTieDown;
    FP64 convert FP16 "subnormal results are rounded to 11 bits first" Through(Shape(8, 10));
    FP64 convert BF16 "the sticky bit leaves out the low word" StickyIgnores(0xFFFF_FFFF);
    FP64 convert BF16 "ties go away from zero" TiesAway;
    FP64 convert BF16 "a tie cannot carry into the next binade" TieCannotCarry;
    FP64 convert TF32 "the sticky bit leaves out bit 0" StickyIgnores(1);
    FP64 convert TF32 "half of the smallest subnormal value goes up" LowestTieUp;
    FP64 convert EF32 "the sticky bit leaves out bit 29" StickyIgnores(1 << 29);
    FP64 convert EF32 "-0 loses its sign" ZeroUnsigned;
    FP64 convert FP32 "anything above the largest finite value overflows" OverflowBeforeRounding;
    FP64 convert FP32 "a subnormal result cannot round up to a normal one" StaysSubnormal;
    FP64 convert FP32 "a NaN's last payload bit is not read" PayloadIgnores(1);

    TF32 add TF32 "three extra bits and no sticky bit" AlignedWidth(14);
    TF32 add TF32 "a NaN's last payload bit is not read" PayloadIgnores(1);
    TF32 sub TF32 "an operand 12 binades down is ignored" NegligibleFrom(12);
    TF32 mul TF32 "rounds to fp32 first" Through(FP32);
    TF32 mul TF32 "the sticky bit leaves out bit 0" StickyIgnores(1);
    TF32 mul TF32 "a subnormal result cannot round up to a normal one" StaysSubnormal;
    TF32 mul TF32 "the tie at the overflow threshold goes down" HighestTieDown;
    TF32 div TF32 "subnormal ties go away from zero" SubnormalTiesAway;
    TF32 div TF32 "overflow is judged by the exponents" OverflowByExponents;
    EF32 add EF32 "the tie at the overflow threshold goes down" HighestTieDown;
    EF32 add EF32 "subnormal operands cancel to -0" SubnormalsCancelToMinus;
    EF32 sub EF32 "the deepest cancellation is normalised one place short" NormalisesUpTo(11);
    EF32 mul EF32 "rounds to fp32 first" Through(FP32);
    EF32 mul EF32 "half of the smallest subnormal value goes up" LowestTieUp;
    EF32 mul EF32 "infinity times the smallest subnormal value is NaN" ZeroTestIgnoresLastBit;
    EF32 div EF32 "a remainder of 1 counts as none" RemainderIgnores(1);
    EF32 sqrt EF32 "a remainder under 64 counts as none" RemainderIgnores(6);

    FP16 fma FP16 "rounds to fp32 first" Through(FP32);
    BF16 fma BF16 "rounds to fp64 first" Through(FP64);
    TF32 fma TF32 "an operand 64 or more binades down is ignored" NegligibleFrom(64);
    TF32 fma TF32 "the product overflows before the addend brings it back" ProductOverflows;
    TF32 fma TF32 "the tie at the overflow threshold goes down" HighestTieDown;
    EF32 fma EF32 "a far-off operand is added whatever its sign" FarAddendAdds;
    EF32 fma EF32 "an exact zero has the product's sign" CancelsToFirstSign;
    EF32 fma EF32 "cancellation of over 20 bits is normalised one place short" NormalisesUpTo(20);
    FP32 fma FP32 "rounds to fp64 first" Through(FP64);
    FP32 fma FP32 "the product loses its last bit" ProductLosesLastBit;
    FP32 fma FP32 "a shift by exactly 64 loses the sticky bit" NegligibleAt(64);
    FP32 fma FP32 "a zero addend is added to the rounded product" ZeroAddendAddedLate;
    FP32 fma FP32 "zero times infinity gives the addend" ZeroFactorGivesAddend;
    FP32 fma FP32 "a tie cannot carry into the next binade" TieCannotCarry;
    FP32 fma FP32 "cancellation of over 40 bits is normalised one place short" NormalisesUpTo(40);
};

/// Faults that were written after the sized sets. Only the two of `sqrt` then led to a change in those.
pub const LATER_FAULTS: &[Fault] = faults! {
    FP32 convert FP16 "a subnormal result's sticky bit sees only 13 dropped bits" DenormalisingKeeps(13);
    FP32 convert FP16 "the rounding increment does not carry past 8 bits" IncrementStopsAt(8);
    FP32 convert FP16 "an exponent below -64 wraps around" ExponentWrapsBelow(-64);
    FP32 convert BF16 "a NaN's payload is read from the high half only" PayloadIgnores(16);
    FP32 convert BF16 "the sticky bit leaves out bit 7" StickyIgnores(1 << 7);
    FP16 add FP16 "the shift after a carry loses the sticky bit" CarryLosesSticky;
    FP16 sub FP16 "a subnormal difference of normal operands is flushed" TinyDifferenceFlushed;
    FP16 mul FP16 "a factor with 9 leading zeros is normalised one place short" LeadingZerosUpTo(8);
    FP16 mul FP16 "a subnormal result's sticky bit sees only 16 dropped bits" DenormalisingKeeps(16);
    FP16 div FP16 "one of 4,096 table entries gives a quotient one too low" TableEntry(0b10_1101, 0b01_0011);
    FP16 sqrt FP16 "a remainder under 16 counts as none" RemainderIgnores(4);
    FP16 fma FP16 "an infinite addend wins over an infinite product" InfiniteAddendWins;
    FP16 fma FP16 "a subnormal result's sticky bit sees only 20 dropped bits" DenormalisingKeeps(20);
    FP32 add FP32 "the shift after a carry loses the sticky bit" CarryLosesSticky;
    FP32 mul FP32 "the rounding increment does not carry past 16 bits" IncrementStopsAt(16);
    FP32 mul FP32 "a subnormal result's sticky bit sees only 40 dropped bits" DenormalisingKeeps(40);
    FP32 div FP32 "a remainder under 16 counts as none" RemainderIgnores(4);
    FP32 sqrt FP32 "a remainder under 4,096 counts as none" RemainderIgnores(12);
};

/// Division by a reciprocal in doubles, which is wrong only at some subnormal ties.
pub const RECIPROCAL_FAULTS: &[Fault] = faults! {
    FP32 div FP32 "multiplies by a reciprocal in fp64" ReciprocalIn(FP64);
    TF32 div TF32 "multiplies by a reciprocal in fp64" ReciprocalIn(FP64);
    EF32 div EF32 "multiplies by a reciprocal in fp64" ReciprocalIn(FP64);
};

/// Faults that were written after version 2 of `edges`. Only the one of `sqrt` then led to a change in it.
pub const LATEST_FAULTS: &[Fault] = faults! {
    FP32 div E5M2 "multiplies by a reciprocal in fp32" ReciprocalIn(FP32);
    FP32 div FP32 "subnormal ties go to odd" SubnormalTiesToOdd;
    FP32 div FP32 "a quotient that starts with 20 ones gets all ones" QuotientOnesSaturate(20);
    FP32 mul FP32 "the sticky bit is lost at exponent -130" StickyIgnoredAt(-130);
    FP32 mul FP32 "a negative result cannot carry into the next binade" NegativeCarryLost;
    FP32 add FP32 "a borrow does not pass exactly 19 zeros" BorrowStopsAt(19);
    FP32 add FP32 "the sticky bit is lost at exponent 77" StickyIgnoredAt(77);
    FP32 sqrt FP32 "a remainder under 64 counts as none" RemainderIgnores(6);
    FP32 fma FP32 "a borrow does not pass exactly 22 zeros" BorrowStopsAt(22);
    FP32 fma FP32 "subnormal ties go to odd" SubnormalTiesToOdd;
    BF16 fma BF16 "a negative result cannot carry into the next binade" NegativeCarryLost;
    FP64 convert FP32 "the sticky bit is lost at exponent -140" StickyIgnoredAt(-140);
};
