// Reads a case from each line of stdin, and writes TestFloat's line for it to +out=FILE, apart from
// the simulator's own messages. That suits `runner --target exec:` and `allbits testfloat ver`.
module pipe_tb;
  driver unit ();

  string path, line;
  int in, out;
  logic [`OPERAND_BITS-1:0] fields[3];
  initial begin
    if (!$value$plusargs("out=%s", path)) $fatal(1, "+out is needed");
    in  = $fopen("/dev/stdin", "r");
    out = $fopen(path, "w");
    if (in == 0 || out == 0) $fatal(1, "cannot open stdin or %s", path);
    while ($fgets(line, in) > 0) begin
      if ($sscanf(line, "%h %h %h", fields[0], fields[1], fields[2]) < `OPERANDS)
        $fatal(1, "too few operands in %s", line);
      for (int i = 0; i < `OPERANDS; i++) unit.operands[i] = fields[i];
      unit.compute();
      $fdisplay(out, "%s", unit.line());
    end
    $fclose(out);
    $finish;
  end
endmodule
