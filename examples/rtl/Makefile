# `make` checks the unit in every way. docs/hardware.md describes the flows and these variables.

# The unit.
SOURCES      = fpu.sv
FORMAT       = e5m2
TO           =
OPERAND_BITS = 8
RESULT_BITS  = $(OPERAND_BITS)
OPERANDS     = 2
OPS          = add mul
MODES        = rne rtz rdn rup rna
RULES        = --profile riscv
MOST_CYCLES  = 100

# The parameters of fpu.sv.
EXP     = 5
FAULT   = 0
DEFINES = -DEXP=$(EXP) -DFAULT=$(FAULT)

# The cases. INPUTS can be `--inputs edges` or `--cases 5000`, or narrow an operand.
INPUTS       =
MOST_VECTORS = 1048576
RANDOM_CASES = 100000
TESTFLOAT    = -level 1

# A checkout of allbits, after `cargo build --release -p allbits -p allbits-capi`.
ALLBITS = ../..
BIN     = $(abspath $(ALLBITS))/target/release
LIB     = $(BIN)
PACKAGE = $(ALLBITS)/capi/include/allbits_pkg.sv
BUILD   = build

SHELL       = bash
.SHELLFLAGS = -euo pipefail -c
CORES      := $(shell getconf _NPROCESSORS_ONLN)

$(if $(and $(strip $(OPS)),$(strip $(MODES))),,$(error OPS and MODES must not be empty))

comma := ,
list = $(subst $() ,$(comma),$(strip $1))
# Runs a command for each $op and $round.
each = @for op in $(OPS); do for round in $(MODES); do $1; done; done $(QUIET)
QUIET = 2>&1 | sed '/Verilog .finish/d'
RUN   = +op=$$op +round=$$round
JOB   = --format $(FORMAT) --op $$op --round $$round $(RULES)$(if $(TO), --to $(TO))
# Sends a testbench's answers to stdout, and the simulator's own messages to stderr.
PIPED = +out=/dev/fd/3 3>&1 >&2

# runner tells a program what it asks for in the environment.
ASKED  = +op=$$ALLBITS_OP +round=$$ALLBITS_ROUND
RUNNER = $(BIN)/runner --format $(FORMAT) --op $(call list,$(OPS)) --round $(call list,$(MODES)) \
         $(RULES) $(TO:%=--to %) $(INPUTS) --flags --strict-nan --processes $(CORES)

.PHONY: all memh runner pipe testfloat dpi clean always
.NOTPARALLEL:
all: memh runner pipe testfloat dpi

memh: $(BUILD)/memh_tb
	$(call each,file=$(BUILD)/$$op-$$round.memh; \
	    $(BIN)/allbits export $(JOB) $(INPUTS) --as memh --out $$file; $< $(RUN) +vectors=$$file)

runner: $(BUILD)/agent
	@$(RUNNER) --binary --target 'exec:$< $(ASKED)'

pipe: $(BUILD)/pipe_tb
	@$(RUNNER) --target 'exec:$< $(ASKED) $(PIPED)' $(QUIET)

# Told the level or the count, `ver` also fails a simulation that stops early. ALIKE gives it the
# defaults of the other flows.
ALIKE = -exact -profile ieee -checkAll
testfloat: $(BUILD)/pipe_tb
	$(call each,words="$(ALIKE) $(TESTFLOAT) -round $$round $(RULES) $(FORMAT)_$${op}$(TO:%=_to_%)"; \
	    $(BIN)/allbits testfloat gen $$words | $< $(RUN) $(PIPED) | $(BIN)/allbits testfloat ver $$words)

dpi: $(BUILD)/dpi_tb
	$(call each,$< $(RUN) +oracle="$(JOB) --strict-nan" +cases=$(RANDOM_CASES))

clean:
	rm -rf $(BUILD)

PROGRAMS = memh_tb pipe_tb dpi_tb agent
VERILATE = verilator --cc --exe -Wall --Mdir $(BUILD) --prefix V$* -o $* \
           -DOPERANDS=$(OPERANDS) -DOPERAND_BITS=$(OPERAND_BITS) -DRESULT_BITS=$(RESULT_BITS) \
           -DMOST_CYCLES=$(MOST_CYCLES) -DMOST_VECTORS=$(MOST_VECTORS) $(DEFINES) $(SOURCES) dut.sv
BENCH = --main --timing --top $* driver.sv $*.sv

$(BUILD)/Vmemh_tb.mk $(BUILD)/Vpipe_tb.mk: MORE = $(BENCH)
$(BUILD)/Vdpi_tb.mk: MORE = $(PACKAGE) $(BENCH) -LDFLAGS "-L$(LIB) -Wl,-rpath,$(LIB) -lallbits_c"
$(BUILD)/Vagent.mk: MORE = --top dut $(CURDIR)/agent.cpp -CFLAGS -DMOST_CYCLES=$(MOST_CYCLES)

# Verilator leaves a model alone if its sources and options have not changed.
$(BUILD)/V%.mk: always
	@$(VERILATE) $(MORE)

# With all models made first, and in one folder, Verilator's own library is compiled only once.
$(PROGRAMS:%=$(BUILD)/%): $(BUILD)/%: $(PROGRAMS:%=$(BUILD)/V%.mk) always
	@$(MAKE) -s -j $(CORES) -C $(BUILD) -f V$*.mk OPT_GLOBAL=-O1 >/dev/null
