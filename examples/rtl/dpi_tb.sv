// Makes up +cases=N operands, and asks the oracle for +oracle=OPTIONS about each outcome.
module dpi_tb;
  import allbits_pkg::*;

  driver unit ();

  string options;
  chandle oracle;
  int count, wrong = 0;
  logic [63:0] operands[3] = '{0, 0, 0};
  initial begin
    if (!$value$plusargs("oracle=%s", options) || !$value$plusargs("cases=%d", count) || count < 1)
      $fatal(1, "+oracle and +cases are needed");
    oracle = allbits_open(options);
    if (oracle == null) $fatal(1, "%s", allbits_error());
    repeat (count) begin
      for (int i = 0; i < `OPERANDS; i++) begin
        unit.operands[i] = `OPERAND_BITS'({$urandom, $urandom});
        operands[i] = 64'(unit.operands[i]);
      end
      unit.compute();
      if (!allbits_conforms(
              oracle, operands[0], operands[1], operands[2], 64'(unit.result), unit.flags
          )) begin
        if (wrong < 5) $display("%s", allbits_error());
        wrong++;
      end
    end
    allbits_close(oracle);
    if (wrong > 0) $fatal(1, "FAIL %s: %0d of %0d cases are wrong", options, wrong, count);
    $display("PASS %s: %0d cases", options, count);
    $finish;
  end
endmodule
