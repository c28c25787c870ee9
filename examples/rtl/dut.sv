// Fits the unit to the testbenches. This is the one source file to change for a unit of your own.
//
// `start` is high for one rising edge, and the operands hold until `done` is high after an edge.
// The flags are TestFloat's: invalid, divide by zero, overflow, underflow, inexact.
module dut (
    input  logic                     clk,
    input  logic                     reset,
    input  logic                     start,
    input  logic [`OPERAND_BITS-1:0] operands[`OPERANDS],
    output logic                     done,
    output logic [ `RESULT_BITS-1:0] result,
    output logic [              4:0] flags
);
  // A run is of one operation in one mode, by allbits' names: +op=add +round=rne.
  string op, round;
  logic multiply, subtract;
  logic [2:0] rm;
  initial begin
    if (!$value$plusargs("op=%s", op) || !$value$plusargs("round=%s", round))
      $fatal(1, "+op and +round are needed");
    if (op == "add") {multiply, subtract} = 2'b00;
    else if (op == "sub") {multiply, subtract} = 2'b01;
    else if (op == "mul") {multiply, subtract} = 2'b10;
    else $fatal(1, "the unit has no operation %s", op);
    if (round == "rne") rm = 0;
    else if (round == "rtz") rm = 1;
    else if (round == "rdn") rm = 2;
    else if (round == "rup") rm = 3;
    else if (round == "rna") rm = 4;
    else $fatal(1, "the unit has no rounding mode %s", round);
  end

  logic [`OPERAND_BITS-1:0] a, b;
  always_ff @(posedge clk) begin
    done <= start && !reset;
    if (start) {a, b} <= {operands[0], operands[1]};
  end

  fpu #(
      .EXP  (`EXP),
      .FRAC (`OPERAND_BITS - 1 - `EXP),
      .FAULT(`FAULT)
  ) unit (
      .*
  );
endmodule
