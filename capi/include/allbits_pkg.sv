// The allbits oracle for SystemVerilog. allbits.h describes each import and constant.
package allbits_pkg;
  // verilator lint_off UNUSEDPARAM
  localparam int ALLBITS_ERROR = -1;

  localparam int ALLBITS_INEXACT = 1;
  localparam int ALLBITS_UNDERFLOW = 2;
  localparam int ALLBITS_OVERFLOW = 4;
  localparam int ALLBITS_DIVIDE_BY_ZERO = 8;
  localparam int ALLBITS_INVALID = 16;
  localparam int ALLBITS_NO_FLAGS = 256;

  localparam int ALLBITS_FIXED = 0;
  localparam int ALLBITS_ANY_NAN = 1;
  localparam int ALLBITS_OPEN = 2;

  localparam int ALLBITS_RIGHT = 0;
  localparam int ALLBITS_WRONG_RESULT = 1;
  localparam int ALLBITS_WRONG_FLAGS = 2;
  // verilator lint_on UNUSEDPARAM

  import "DPI-C" function chandle allbits_open(input string options);
  import "DPI-C" function void allbits_close(input chandle oracle);
  import "DPI-C" function string allbits_error();
  import "DPI-C" function int allbits_operands(input chandle oracle);
  import "DPI-C" function int allbits_eval(
    input chandle oracle,
    input longint unsigned a,
    input longint unsigned b,
    input longint unsigned c,
    output longint unsigned result,
    output byte unsigned flags
  );
  import "DPI-C" function int allbits_check(
    input chandle oracle,
    input longint unsigned a,
    input longint unsigned b,
    input longint unsigned c,
    input longint unsigned result,
    input int flags
  );

  // allbits_check for four-state signals, whose X and Z would reach C as 0. Those are fatal, as an
  // error is. If it returns 0, allbits_error says what is wrong.
  function automatic bit allbits_conforms(chandle oracle, logic [63:0] a, logic [63:0] b,
                                          logic [63:0] c, logic [63:0] result, logic [4:0] flags);
    int verdict;
    if ($isunknown({a, b, c, result, flags}))
      $fatal(1, "allbits: X or Z in %0h %0h %0h %0h %h", a, b, c, result, flags);
    verdict = allbits_check(oracle, a, b, c, result, int'(flags));
    if (verdict == ALLBITS_ERROR) $fatal(1, "allbits: %s", allbits_error());
    return verdict == ALLBITS_RIGHT;
  endfunction
endpackage
