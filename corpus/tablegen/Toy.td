// A small 32-bit machine, for mirtool's tests and examples.

include "llvm/Target/Target.td"

// Features and processors

def FeatureMul  : SubtargetFeature<"mul", "HasMul", "true", "Multiplication">;
def FeatureMac  : SubtargetFeature<"mac", "HasMac", "true", "Multiply and add", [FeatureMul]>;
def FeatureDiv  : SubtargetFeature<"div", "HasDiv", "true", "Division">;
def FeatureFPU  : SubtargetFeature<"fpu", "HasFPU", "true", "Floating point">;
def FeatureTiny : SubtargetFeature<"tiny", "IsTiny", "true", "No barrel shifter">;
def FeatureSlow : SubtargetFeature<"slow-mac", "HasFastMac", "false", "MAC is slow">;

def : Processor<"generic", NoItineraries, []>;
def : Processor<"t0", NoItineraries, [FeatureTiny]>;
def : Processor<"t1", NoItineraries, [FeatureMul]>;
def : Processor<"t2", NoItineraries, [FeatureMac, FeatureDiv, FeatureFPU]>;

def HasMul : Predicate<"Subtarget->hasMul()">, AssemblerPredicate<(all_of FeatureMul)>;
def HasMac : Predicate<"Subtarget->hasMac()">;
def HasFPU : Predicate<"Subtarget->hasFPU()">;
def NotTiny : Predicate<"!Subtarget->isTiny()">;
def HasDivider
    : Predicate<"(Subtarget->hasDiv() || Subtarget->hasFPU()) && !Subtarget->isTiny()">;
def UseMac : Predicate<"Subtarget->hasFastMac()">;
def ForSize : Predicate<"MF->getFunction().hasOptSize()">;

// Registers

let Namespace = "Toy" in {
  def lo : SubRegIndex<32>;
  def hi : SubRegIndex<32, 32>;

  let isConstant = true in
  def ZERO : Register<"zero">;
  foreach i = 0-7 in {
    def R#i : Register<"r"#i> { let HWEncoding = i; }
    def F#i : Register<"f"#i>;
  }
  def FLAGS : Register<"flags">;
  def CARRY : Register<"carry">;
}

def Pairs : RegisterTuples<[lo, hi], [(add R0, R2, R4, R6), (add R1, R3, R5, R7)]>;

def GPR  : RegisterClass<"Toy", [i32], 32, (add (sequence "R%u", 0, 7), ZERO)>;
def Low  : RegisterClass<"Toy", [i32], 32, (trunc GPR, 4)>;
def Pair : RegisterClass<"Toy", [i64], 64, (add Pairs)>;
def FPR  : RegisterClass<"Toy", [f32], 32, (sequence "F%u", 0, 7)>;
let isAllocatable = false in
def Status : RegisterClass<"Toy", [i32], 32, (add FLAGS, CARRY)>;

def IntBank   : RegisterBank<"IntB", [GPR, Pair]>;
def FloatBank : RegisterBank<"FloatB", [FPR]>;

def CSR : CalleeSavedRegs<(sequence "R%u", 4, 7)>;

// Operands and fragments

def simm12 : Operand<i32>, ImmLeaf<i32, [{ return isInt<12>(Imm); }]>;
def uimm5  : Operand<i32>, ImmLeaf<i32, [{ return (Imm & 31) == Imm; }]>;
def rotated : ImmLeaf<i32, [{ return Toy::encodeRotated(Imm) != -1; }]>;
def label : Operand<OtherVT>;
def address : Operand<i32> { let MIOperandInfo = (ops GPR, simm12); }
def shift : OperandWithDefaultOps<i32, (ops (i32 0))>;

def Negated : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(-N->getSExtValue(), SDLoc(N), MVT::i32);
}]>;
def Address : ComplexPattern<i32, 2, "selectAddress">;
def toy_return : SDNode<"ToyISD::RETURN", SDTNone, [SDNPHasChain]>;

def nand : PatFrag<(ops node:$a, node:$b), (not (and node:$a, node:$b))>;
def any_min : PatFrags<(ops node:$a, node:$b),
                       [(smin node:$a, node:$b), (umin node:$a, node:$b)]>;

// Instructions

class Inst<dag outs, dag ins, list<dag> pattern = []> : Instruction {
  let Namespace = "Toy";
  let OutOperandList = outs;
  let InOperandList = ins;
  let Pattern = pattern;
  let Size = 4;
}

class Binary<SDPatternOperator op, RegisterClass rc = GPR>
    : Inst<(outs rc:$d), (ins rc:$a, rc:$b), [(set rc:$d, (op rc:$a, rc:$b))]>;

multiclass WithImmediate<SDNode op, Operand type> {
  def rr : Binary<op>;
  def ri : Inst<(outs GPR:$d), (ins GPR:$a, type:$b), [(set GPR:$d, (op GPR:$a, type:$b))]>;
}

defm ADD : WithImmediate<add, simm12>;
defm AND : WithImmediate<and, simm12>;
let Predicates = [NotTiny] in
defm SHL : WithImmediate<shl, uimm5>;

def SUB  : Binary<sub>;
def NAND : Binary<nand>;
def MIN  : Binary<any_min, Low>;
def MUL  : Binary<mul>, Requires<[HasMul]>;
def DIV  : Binary<sdiv>, Requires<[HasDivider]>;
def FADD : Binary<fadd, FPR>, Requires<[HasFPU]>;
def XOR  : Inst<(outs GPR:$d), (ins GPR:$a, GPR:$b, shift:$by),
                [(set GPR:$d, (xor GPR:$a, GPR:$b))]>;
def MOVI : Inst<(outs GPR:$d), (ins simm12:$v), [(set GPR:$d, simm12:$v)]>;

let Constraints = "$d = $sum" in
def MAC : Inst<(outs GPR:$d), (ins GPR:$sum, GPR:$a, GPR:$b),
               [(set GPR:$d, (add GPR:$sum, (mul GPR:$a, GPR:$b)))]>,
          Requires<[HasMac, UseMac]>;

let hasSideEffects = false in {
  let Defs = [FLAGS] in
  def NEG : Inst<(outs GPR:$d), (ins GPR:$a)>;
  let Defs = [FLAGS, CARRY] in
  def SUBC : Inst<(outs GPR:$d), (ins GPR:$a, GPR:$b)>;
  def MAX : Inst<(outs GPR:$d), (ins GPR:$a, GPR:$b)>;
  let Constraints = "@earlyclobber $d" in
  def SWAP : Inst<(outs GPR:$d), (ins GPR:$a)>, Requires<[ForSize]>;
}

let Uses = [CARRY] in
def ADDC : Inst<(outs GPR:$d), (ins GPR:$a, GPR:$b)>;

def LW : Inst<(outs GPR:$d), (ins GPR:$p), [(set GPR:$d, (load GPR:$p))]>;
def LB : Inst<(outs GPR:$d), (ins GPR:$p), [(set GPR:$d, (sextloadi8 GPR:$p))]>;
def SW : Inst<(outs), (ins GPR:$v, GPR:$p), [(store GPR:$v, GPR:$p)]>;
def LH : Inst<(outs GPR:$d), (ins address:$p), [(set GPR:$d, (zextloadi16 Address:$p))]>;
def SLT : Inst<(outs GPR:$d), (ins GPR:$a, GPR:$b), [(set GPR:$d, (setlt GPR:$a, GPR:$b))]>;

let isTerminator = true, isBarrier = true in {
  let isBranch = true in
  def JMP : Inst<(outs), (ins label:$to), [(br bb:$to)]>;
  let isReturn = true in
  def RET : Inst<(outs), (ins), [(toy_return)]>;
}

// Patterns

def Negate : Pat<(sub 0, GPR:$a), (NEG GPR:$a)>;
def Absolute : Pat<(abs GPR:$a), (MAX GPR:$a, (NEG GPR:$a))>;
def Distance : Pat<(abs (sub GPR:$a, GPR:$b)),
                   (MAX (SUBC GPR:$a, GPR:$b), (SUBC GPR:$b, GPR:$a))>;
def Double : Pat<(mul GPR:$a, 2), (ADDrr GPR:$a, GPR:$a)>, Requires<[NotTiny]>;
def Clear : Pat<(xor GPR:$a, GPR:$a), (MOVI 0)>;
def Narrow : Pat<(i32 (trunc Pair:$a)), (EXTRACT_SUBREG Pair:$a, lo)>;
def Widen : Pat<(i64 (anyext GPR:$a)), (INSERT_SUBREG (i64 (IMPLICIT_DEF)), GPR:$a, lo)>;
def ZeroExtend : Pat<(i64 (zext GPR:$a)), (REG_SEQUENCE Pair, GPR:$a, lo, (MOVI 0), hi)>;
def FlipSign
    : Pat<(fneg FPR:$a),
          (COPY_TO_REGCLASS (XOR (COPY_TO_REGCLASS FPR:$a, GPR), (SHLri (MOVI 1), 31)), FPR)>,
      Requires<[NotTiny]>;
def ByteSwap : Pat<(bswap GPR:$a), (SWAP GPR:$a)>, Requires<[ForSize]>;

// These need C++.
def SubtractImmediate : Pat<(sub GPR:$a, simm12:$b), (ADDri GPR:$a, (Negated imm:$b))>;
def OrRotated : Pat<(or GPR:$a, rotated:$b), (ADDri GPR:$a, imm:$b)>;

def ToyInstrInfo : InstrInfo;
def Toy : Target { let InstructionSet = ToyInstrInfo; }
