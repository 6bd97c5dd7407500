// A 16-bit machine with more byte registers than words, whose patterns name types, not classes.

include "llvm/Target/Target.td"

let Namespace = "Bytes" in {
  def lo : SubRegIndex<8>;
  def hi : SubRegIndex<8, 8>;
  foreach i = 0-3 in
  def B#i : Register<"b"#i>;
  def CARRY : Register<"carry">;
  def MASK : Register<"mask">;
}
def Pairs : RegisterTuples<[lo, hi], [(add B0, B2), (add B1, B3)]>;
def Byte : RegisterClass<"Bytes", [i8], 8, (sequence "B%u", 0, 3)>;
def Word : RegisterClass<"Bytes", [i16, f16], 16, (add Pairs)>;
def Mask : RegisterClass<"Bytes", [v2i1], 8, (add MASK)> { let Size = 8; }

def any_real : FPImmLeaf<fAny, [{ return Imm.isFinite(); }]>;

class Inst<dag outs, dag ins, list<dag> pattern = []> : Instruction {
  let Namespace = "Bytes";
  let OutOperandList = outs;
  let InOperandList = ins;
  let Pattern = pattern;
}

def LDB : Inst<(outs Byte:$d), (ins Word:$p), [(set i8:$d, (load i16:$p))]>;
def STB : Inst<(outs), (ins Byte:$v, Word:$p), [(store i8:$v, i16:$p)]>;
def FADD : Inst<(outs Word:$d), (ins Word:$a, Word:$b), [(set f16:$d, (any_fadd f16:$a, f16:$b))]>;
def REAL : Inst<(outs Word:$d), (ins), [(set f16:$d, any_real)]>;
def BOTH : Inst<(outs Mask:$d), (ins Mask:$a, Mask:$b), [(set v2i1:$d, (and v2i1:$a, v2i1:$b))]>;
def SYNC : Inst<(outs), (ins), [(atomic_fence timm, 0)]>;
let Uses = [CARRY] in
def ROLC : Inst<(outs Byte:$d), (ins Byte:$a), [(set i8:$d, (bitreverse i8:$a))]>;

def Narrow : Pat<(i8 (trunc i16:$a)), (EXTRACT_SUBREG $a, lo)>;

def Info : InstrInfo;
def Bytes : Target { let InstructionSet = Info; }
