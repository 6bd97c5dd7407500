// A machine of 32 or 64 bits, with no register banks, and with an intrinsic of its own.

include "llvm/Target/Target.td"

def Wide : SubtargetFeature<"wide", "IsWide", "true", "">;
def IsWide : Predicate<"Subtarget->isWide()">;
def WideMode : HwMode<[IsWide]>;
def Word : ValueTypeByHwMode<[DefaultMode, WideMode], [i32, i64]>;

foreach i = 0-3 in {
  def A#i : Register<"a"#i> { let Namespace = "Modes"; }
  def F#i : Register<"f"#i> { let Namespace = "Modes"; }
}
def Ints : RegisterClass<"Modes", [Word], 32, (sequence "A%u", 0, 3)> {
  let RegInfos = RegInfoByHwMode<[DefaultMode, WideMode],
                                 [RegInfo<32, 32, 32>, RegInfo<64, 64, 64>]>;
}
def Reals : RegisterClass<"Modes", [f32], 32, (sequence "F%u", 0, 3)>;

let TargetPrefix = "modes" in
def int_modes_turn : Intrinsic<[llvm_anyint_ty], [llvm_i32_ty, LLVMMatchType<0>],
                               [IntrNoMem, ImmArg<ArgIndex<0>>]>;
def small : Operand<i32>, TImmLeaf<i32, [{ return isUInt<3>(Imm); }]>;

class Inst<dag outs, dag ins, dag pattern> : Instruction {
  let Namespace = "Modes";
  let OutOperandList = outs;
  let InOperandList = ins;
  let Pattern = [pattern];
}

def ADD : Inst<(outs Ints:$d), (ins Ints:$a, Ints:$b), (set Ints:$d, (add Ints:$a, Ints:$b))>;
def TURN : Inst<(outs Ints:$d), (ins Ints:$a, small:$n),
                (set Ints:$d, (int_modes_turn small:$n, Ints:$a))>;
def LDI : Inst<(outs Ints:$d), (ins Ints:$p), (set Ints:$d, (load Ints:$p))>;
def LDR : Inst<(outs Reals:$d), (ins Ints:$p), (set Reals:$d, (load Ints:$p))>;
def NEGR : Inst<(outs Reals:$d), (ins Reals:$a), (set Reals:$d, (fneg Reals:$a))>;
def ADDM : Inst<(outs Ints:$d), (ins Ints:$a, Ints:$p),
                (set Ints:$d, (add Ints:$a, (load Ints:$p)))>;
def ST : Inst<(outs), (ins Ints:$v, Ints:$p), (store Ints:$v, Ints:$p)>;

def Info : InstrInfo;
def Modes : Target { let InstructionSet = Info; }
