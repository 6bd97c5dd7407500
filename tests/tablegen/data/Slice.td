// A few RISC-V instructions in our own words, so that the bundled tables and a real llc fit them.

include "llvm/Target/Target.td"

def Zmmul : SubtargetFeature<"zmmul", "HasMultiply", "true", "">;
def HasMultiply : Predicate<"Subtarget->hasMultiply()">;

foreach i = 10-12 in
def X#i : Register<"x"#i> { let Namespace = "RISCV"; }
def GPR : RegisterClass<"RISCV", [i64], 64, (sequence "X%u", 10, 12)>;

class Binary<SDPatternOperator op = null_frag> : Instruction {
  let Namespace = "RISCV";
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins GPR:$a, GPR:$b);
  let Pattern = [(set GPR:$d, (op GPR:$a, GPR:$b))];
}

def ADD : Binary<add>;
def SUB : Binary<sub>;
def MUL : Binary<mul>, Requires<[HasMultiply]>;

// The real target selects the first in another way, and the second not at all.
def Wrong : Pat<(xor GPR:$a, GPR:$b), (SUB GPR:$a, GPR:$b)>;
def Missing : Pat<(sshlsat GPR:$a, GPR:$b), (ADD GPR:$a, GPR:$b)>;

#ifdef CHANGED
def NEW : Binary;
#endif

def Info : InstrInfo;
def RISCV : Target { let InstructionSet = Info; }
