// Clocks the unit through one case at a time, for the three testbenches.
module driver;
  logic [`OPERAND_BITS-1:0] operands[`OPERANDS];
  logic [`RESULT_BITS-1:0] result;
  logic [4:0] flags;

  // The unit's inputs change on falling edges. Were they set straight from a task, Verilator 5.006
  // would not update the logic that they feed.
  logic clk = 1, resetting = 1, starting = 0, reset, start, done;
  logic [`OPERAND_BITS-1:0] held[`OPERANDS];
  always_ff @(negedge clk) begin
    {reset, start} <= {resetting, starting};
    held <= operands;
  end

  dut dut (
      .operands(held),
      .*
  );

  task automatic tick();
    #1 clk = 0;
    #1 clk = 1;
    #1;
  endtask

  // Turns `operands` into `result` and `flags`.
  task automatic compute();
    if (resetting) tick();
    {resetting, starting} = 2'b01;
    tick();
    starting = 0;
    for (int cycles = 1; done !== 1; cycles++) begin
      if (cycles == `MOST_CYCLES) $fatal(1, "no result for %s after %0d cycles", inputs(), cycles);
      tick();
    end
  endtask

  function automatic string inputs();
    string text = "";
    foreach (operands[i]) text = {text, $sformatf("%h ", operands[i])};
    return text;
  endfunction

  // The last case as a TestFloat line.
  function automatic string line();
    string text = $sformatf("%s%h %h", inputs(), result, flags);
    return text.toupper();
  endfunction
endmodule
