// A combinational adder and multiplier for an IEEE-style format, with RISC-V's conventions: five
// rounding modes, tininess after rounding, the canonical NaN and the flags of `fflags`.
module fpu #(
    parameter int EXP   = 5,
    parameter int FRAC  = 2,
    // A planted fault: 1 loses the adder's sticky bit, and 2 detects tininess before rounding.
    parameter int FAULT = 0
) (
    input  logic              multiply,
    input  logic              subtract,
    input  logic [       2:0] rm,
    input  logic [EXP+FRAC:0] a,
    input  logic [EXP+FRAC:0] b,
    output logic [EXP+FRAC:0] result,
    output logic [       4:0] flags      // invalid, divide by zero, overflow, underflow, inexact
);
  localparam logic [2:0] RNE = 0, RTZ = 1, RDN = 2, RUP = 3, RMM = 4;
  localparam int BIAS = 2 ** (EXP - 1) - 1;
  localparam int PRECISION = FRAC + 1;
  // Two integer bits, and room for a whole product or for the three guard bits of a sum.
  localparam int WIDE = 2 * PRECISION + 2;

  typedef logic [EXP+FRAC-1:0] magnitude_t;
  typedef logic [WIDE-1:0] wide_t;

  localparam magnitude_t INFINITY = {{EXP{1'b1}}, {FRAC{1'b0}}};
  localparam magnitude_t QUIET_NAN = INFINITY | magnitude_t'(1) << (FRAC - 1);

  function automatic int exponent_of(magnitude_t x);
    return x >> FRAC == 0 ? 1 : int'(x) >> FRAC;
  endfunction

  function automatic wide_t significand_of(magnitude_t x);
    return wide_t'({x >> FRAC != 0, x[FRAC-1:0]});
  endfunction

  function automatic logic is_signalling(magnitude_t x);
    return x > INFINITY && x < QUIET_NAN;
  endfunction

  // The lowest bit records whether anything was shifted out.
  function automatic wide_t shift_sticky(wide_t x, int distance);
    return x >> distance | wide_t'((x & ~(~wide_t'(0) << distance)) != 0);
  endfunction

  // Whether to add one to the top PRECISION bits.
  function automatic logic rounds_up(logic [2:0] mode, logic negative, wide_t x);
    logic odd = x[WIDE-PRECISION];
    logic half = x[WIDE-PRECISION-1];
    logic rest = |x[WIDE-PRECISION-2:0];
    case (mode)
      RNE: return half && (rest || odd);
      RDN: return negative && (half || rest);
      RUP: return !negative && (half || rest);
      RMM: return half;
      default: return 0;
    endcase
  endfunction

  logic sign_a, sign_b;
  magnitude_t size_a, size_b, larger, smaller;
  assign {sign_a, size_a} = a;
  assign {sign_b, size_b} = {b[EXP+FRAC] ^ subtract, b[EXP+FRAC-1:0]};
  assign {larger, smaller} = size_a < size_b ? {size_b, size_a} : {size_a, size_b};

  // The result before rounding is sum_or_product * 2^(exponent - BIAS - (WIDE - 2)).
  logic sign;
  int exponent, gap;
  wide_t augend, addend, sum_or_product;
  always_comb begin
    gap = exponent_of(larger) - exponent_of(smaller);
    augend = significand_of(larger) << (PRECISION + 1);
    addend = significand_of(smaller) << (PRECISION + 1);
    addend = FAULT == 1 ? addend >> gap : shift_sticky(addend, gap);
    if (multiply) begin
      sum_or_product = significand_of(size_a) * significand_of(size_b) << 2;
      exponent = exponent_of(size_a) + exponent_of(size_b) - BIAS;
      sign = sign_a ^ sign_b;
    end else begin
      sum_or_product = sign_a == sign_b ? augend + addend : augend - addend;
      exponent = exponent_of(larger);
      if (sign_a != sign_b && size_a == size_b) sign = rm == RDN;
      else sign = size_a < size_b ? sign_b : sign_a;
    end
  end

  // Normalise, shift a subnormal back down, and round.
  int zeros, field, rounded;
  wide_t normalised, placed;
  logic inexact, tiny, overflow;
  always_comb begin
    zeros = WIDE;
    for (int i = 0; i < WIDE; i++) if (sum_or_product[i]) zeros = WIDE - 1 - i;
    normalised = sum_or_product << zeros;
    field = sum_or_product == 0 ? 0 : exponent + 1 - zeros;
    placed = field < 1 ? shift_sticky(normalised, 1 - field) : normalised;
    // The hidden bit adds one to the exponent, and so does a carry out of the fraction.
    rounded = (field < 1 ? 0 : (field - 1) << FRAC) + int'(placed[WIDE-1-:PRECISION]) +
        int'(rounds_up(rm, sign, placed));
    inexact = |placed[WIDE-PRECISION-1:0];
    overflow = rounded >= int'(INFINITY);
    // What would round to the smallest normal number with all its precision is not tiny.
    tiny = field < 1;
    if (FAULT != 2 && field == 0 && &normalised[WIDE-1-:PRECISION])
      tiny = !rounds_up(rm, sign, normalised);
  end

  logic undefined, invalid, clamps;
  assign undefined = larger == INFINITY &&
      (multiply ? smaller == 0 : smaller == INFINITY && sign_a != sign_b);
  assign invalid = undefined || is_signalling(size_a) || is_signalling(size_b);
  assign clamps = rm == RTZ || rm == (sign ? RUP : RDN);

  always_comb begin
    if (larger > INFINITY || undefined) {result, flags} = {1'b0, QUIET_NAN, invalid, 4'b0000};
    else if (larger == INFINITY) {result, flags} = {sign, INFINITY, 5'b00000};
    else if (overflow) {result, flags} = {sign, INFINITY - magnitude_t'(clamps), 5'b00101};
    else {result, flags} = {sign, magnitude_t'(rounded), 3'b000, tiny && inexact, inexact};
  end
endmodule
