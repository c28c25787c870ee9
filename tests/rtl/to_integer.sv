// e5m2 to i32 toward zero, with RISC-V's conventions. scripts/rtl puts it in place of dut.sv.
module dut (
    input  logic        clk,
    input  logic        reset,
    input  logic        start,
    input  logic [ 7:0] operands[1],
    output logic        done,
    output logic [31:0] result,
    output logic [ 4:0] flags
);
  logic sign;
  logic [4:0] exponent;
  logic [1:0] fraction;
  always_ff @(posedge clk) begin
    done <= start && !reset;
    if (start) {sign, exponent, fraction} <= operands[0];
  end

  logic [31:0] whole;
  logic [15:0] rest;
  assign {whole, rest} = exponent == 0 ? 48'(fraction) : 48'({1'b1, fraction}) << (exponent - 1);
  always_comb begin
    if (&exponent) {result, flags} = {sign && fraction == 0 ? 32'h80000000 : 32'h7FFFFFFF, 5'b10000};
    else {result, flags} = {sign ? -whole : whole, 4'b0000, |rest};
  end
endmodule
