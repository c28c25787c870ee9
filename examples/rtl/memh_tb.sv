// Replays +vectors=FILE, from `allbits export --as memh`. Every bit has to match, in NaNs too.
module memh_tb;
  // A field of the file is a whole number of hexadecimal digits.
  localparam int OPERAND = (`OPERAND_BITS + 3) / 4 * 4, RESULT = (`RESULT_BITS + 3) / 4 * 4;
  localparam int WIDTH = `OPERANDS * OPERAND + RESULT + 8;
  // No case has all eight bits of its flags set.
  localparam logic [WIDTH-1:0] UNREAD = '1;

  logic [WIDTH-1:0] words[`MOST_VECTORS];

  driver unit ();

  // How many words the file should have. Its first line is as "// e5m2 add: 65536 words of 32 bits".
  function automatic int promised(string path);
    int file, count, width;
    file = $fopen(path, "r");
    if (file == 0) $fatal(1, "cannot open %s", path);
    while (!$feof(file) && $fgetc(file) != int'(":"));
    if ($fscanf(file, "%d words of %d bits", count, width) != 2 || count < 1)
      $fatal(1, "%s has no header that counts its vectors", path);
    if (width != WIDTH) $fatal(1, "%s has words of %0d bits, not %0d", path, width, WIDTH);
    if (count > `MOST_VECTORS) $fatal(1, "%s has %0d vectors: raise MOST_VECTORS", path, count);
    $fclose(file);
    return count;
  endfunction

  string path;
  int count, wrong = 0;
  logic [WIDTH-1:0] word;
  initial begin
    if (!$value$plusargs("vectors=%s", path)) $fatal(1, "+vectors is needed");
    count = promised(path);
    for (int n = 0; n < count; n++) words[n] = UNREAD;
    $readmemh(path, words);
    for (int n = 0; n < count; n++) begin
      word = words[n];
      if (word === UNREAD) $fatal(1, "%s ends after %0d of %0d vectors", path, n, count);
      for (int i = 0; i < `OPERANDS; i++)
        unit.operands[i] = word[WIDTH-OPERAND*(i+1)+:`OPERAND_BITS];
      unit.compute();
      if ({RESULT'(unit.result), 8'(unit.flags)} !== word[RESULT+7:0]) begin
        if (wrong < 5) $display("%s should end in %h %h", unit.line(), word[8+:RESULT], word[7:0]);
        wrong++;
      end
    end
    if (wrong > 0) $fatal(1, "FAIL %s: %0d of %0d vectors are wrong", path, wrong, count);
    $display("PASS %s: %0d vectors", path, count);
    $finish;
  end
endmodule
