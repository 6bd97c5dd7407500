// What depends on the triple, the CPU and the features.
#pragma once

#include "branches.h"
#include "target.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/Support/xxhash.h"
#include <set>

using Numbers = std::vector<int32_t>;

// Long lists take few values over many subtargets: each is printed once, then named by its hash.
inline std::string share(const Numbers &List) {
  static std::set<uint64_t> Printed;
  uint64_t Hash = xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(List.data()), List.size() * sizeof(int32_t)));
  std::string Key = std::to_string(Hash);
  if (Printed.insert(Hash).second)
    outs() << json::Value(json::Object{{"key", Key}, {"list", json::Array(List)}}) << "\n";
  return Key;
}

inline int32_t classNumber(const TargetRegisterClass *RC) { return RC ? RC->getID() : -1; }

// The class of every operand of every opcode.
inline Numbers operandClasses(const MachineFunction &MF) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  Numbers Classes;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
      Classes.push_back(Desc.operands()[Index].RegClass < 0
                            ? -1
                            : classNumber(operandClass(MF, TII, Desc, Index)));
  }
  return Classes;
}

// For each class: its size, its largest legal superclass, its subclass for each subregister
// index, and the number of its types. Then each type as bits (-1: untyped), lanes, scalable.
inline Numbers classDetails(const MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  Numbers List;
  for (unsigned Number = 0; Number < TRI.getNumRegClasses(); ++Number) {
    const TargetRegisterClass *RC = TRI.getRegClass(Number);
    List.push_back(TRI.getRegSizeInBits(*RC).getKnownMinValue());
    List.push_back(classNumber(TRI.getLargestLegalSuperClass(RC, MF)));
    for (unsigned Index = 1, End = TRI.getNumSubRegIndices(); Index < End; ++Index)
      List.push_back(classNumber(TRI.getSubClassWithSubReg(RC, Index)));
    auto Types = make_range(TRI.legalclasstypes_begin(*RC), TRI.legalclasstypes_end(*RC));
    List.push_back(size(Types));
    for (MVT Type : Types) {
      bool Untyped = Type == MVT::Untyped;
      List.push_back(Untyped ? -1 : Type.getScalarType().getSizeInBits().getKnownMinValue());
      List.push_back(Type.isVector() ? Type.getVectorMinNumElements() : 1);
      List.push_back(Type.isScalableVector());
    }
  }
  return List;
}

inline Numbers reservedRegisters(const MachineFunction &MF) {
  BitVector Reserved = MF.getSubtarget().getRegisterInfo()->getReservedRegs(MF);
  Numbers List;
  for (unsigned Reg : Reserved.set_bits())
    List.push_back(Reg);
  return List;
}

// The reserved registers of each kind of function that a target is known to tell apart.
inline json::Object reservedByKind(Machine &M, const MachineFunction &Plain) {
  const Triple &TT = Plain.getTarget().getTargetTriple();
  json::Object Kinds{{"plain", share(reservedRegisters(Plain))}};
  auto Add = [&](StringRef Kind, CallingConv::ID Convention,
                 ArrayRef<std::pair<StringRef, StringRef>> Attributes,
                 function_ref<void(MachineFunction &)> Prepare = nullptr) {
    MachineFunction &MF = M.function([&](Function &F) {
      F.setCallingConv(Convention);
      for (auto [Name, Value] : Attributes)
        F.addFnAttr(Name, Value);
    });
    if (Prepare)
      Prepare(MF);
    Kinds[Kind] = share(reservedRegisters(MF));
  };

  Add("base-pointer", CallingConv::C, {{"frame-pointer", "all"}, {"stackrealign", ""}},
      [](MachineFunction &MF) {
        MF.getFrameInfo().CreateStackObject(1 << 16, Align(256), false);
        MF.getFrameInfo().CreateVariableSizedObject(Align(1), nullptr);
        MF.getFrameInfo().CreateFixedObject(8, 0, true);
      });
  if (TT.isAMDGCN()) {
    Add("kernel", CallingConv::AMDGPU_KERNEL, {});
    Add("shader", CallingConv::AMDGPU_PS, {});
    Add("most-registers", CallingConv::AMDGPU_PS,
        {{"amdgpu-waves-per-eu", "1,1"}, {"amdgpu-agpr-alloc", "256"}});
    Add("fewest-registers", CallingConv::C,
        {{"amdgpu-num-vgpr", "1"}, {"amdgpu-num-sgpr", "16"}, {"amdgpu-agpr-alloc", "0"}});
    return Kinds;
  }
  Add("frame-pointer", CallingConv::C, {{"frame-pointer", "all"}});
  Add("inline-asm", CallingConv::C, {}, [](MachineFunction &MF) { MF.setHasInlineAsm(true); });
  Add("load-hardening", CallingConv::C, {}, [](MachineFunction &MF) {
    MF.getFunction().addFnAttr(Attribute::SpeculativeLoadHardening);
  });
  // AArch64 keeps its frame pointer for as long as the size of the call frame is not known.
  Add("known-call-frame", CallingConv::C, {},
      [](MachineFunction &MF) { MF.getFrameInfo().setMaxCallFrameSize(0); });
  // RISC-V with 16 registers ends the process on Graal's convention.
  bool Embedded = TT.isRISCV() && Plain.getSubtarget().checkFeatures("+e");
  Add("graal", Embedded ? CallingConv::C : CallingConv::GRAAL, {});
  return Kinds;
}

// Small values and the neighbours of each power of two: every known range ends at one of them.
inline std::vector<int64_t> trialImmediates() {
  std::set<int64_t> Values;
  for (int64_t Value = -1100; Value <= 1100; ++Value)
    Values.insert(Value);
  for (int Power = 11; Power <= 34; ++Power)
    for (int64_t Offset = -64; Offset <= 64; ++Offset)
      Values.insert({Offset + (int64_t(1) << Power), Offset - (int64_t(1) << Power)});
  return {Values.begin(), Values.end()};
}

// The trial values that verifyInstruction accepts in an instruction made up of one operand.
inline json::Object acceptedImmediates(MachineFunction &MF, uint8_t OperandType) {
  // MCInstrDesc finds the operands of opcode 0 right behind itself.
  static struct {
    MCInstrDesc Desc;
    MCOperandInfo Operand;
  } Made;
  Made.Desc.NumOperands = 1;
  Made.Operand.RegClass = -1;
  Made.Operand.OperandType = OperandType;
  MachineInstr *MI = MF.CreateMachineInstr(Made.Desc, DebugLoc());
  MF.push_back(MF.CreateMachineBasicBlock());
  MF.front().push_back(MI);
  MI->addOperand(MachineOperand::CreateImm(0));

  std::vector<int64_t> Trials = trialImmediates();
  json::Array Accepted;
  for (int64_t Value : Trials) {
    StringRef Complaint;
    MI->getOperand(0).setImm(Value);
    if (MF.getSubtarget().getInstrInfo()->verifyInstruction(*MI, Complaint))
      Accepted.push_back(Value);
  }
  return json::Object{{"trials", json::Array(Trials)}, {"accepted", std::move(Accepted)}};
}

inline json::Object describeSubtarget(Machine &M) {
  MachineFunction &MF = M.function();
  // The MIR parser does this before it verifies, and AMDGPU's operand classes depend on it.
  freezeReservedRegisters(MF);
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetInstrInfo &TII = *STI.getInstrInfo();
  const TargetRegisterInfo &TRI = *STI.getRegisterInfo();
  const TargetFrameLowering &TFL = *STI.getFrameLowering();
  const TargetLowering &TLI = *STI.getTargetLowering();
  const DataLayout &DL = MF.getDataLayout();
  const MCAsmInfo &AsmInfo = pointee(MF.getTarget().getMCAsmInfo());
  auto OpcodeName = [&](unsigned Opcode) {
    return Opcode < TII.getNumOpcodes() ? json::Value(TII.getName(Opcode)) : nullptr;
  };
  auto TrueValue = [&](bool IsVector, bool IsFloat) {
    switch (TLI.getBooleanContents(IsVector, IsFloat)) {
    case TargetLowering::ZeroOrOneBooleanContent:
      return json::Value(1);
    case TargetLowering::ZeroOrNegativeOneBooleanContent:
      return json::Value(-1);
    default:
      return json::Value(nullptr);
    }
  };
  Register SP = TLI.getStackPointerRegisterToSaveRestore();

  Numbers Subregs, Banks, Dwarf, CalleeSaved, StackIDs;
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    Subregs.insert(Subregs.end(),
                   {int32_t(TRI.getSubRegIdxSize(Index)), int32_t(TRI.getSubRegIdxOffset(Index))});
  if (const RegisterBankInfo *RBI = STI.getRegBankInfo())
    for (unsigned Bank = 0; Bank < RBI->getNumRegBanks(); ++Bank)
      Banks.push_back(RBI->getMaximumSize(Bank));
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    Dwarf.push_back(TRI.getDwarfRegNum(Reg, true));
  for (const MCPhysReg *Reg = TRI.getCalleeSavedRegs(&MF); Reg && *Reg; ++Reg)
    CalleeSaved.push_back(*Reg);
  for (int ID : {0, 1, 2, 3, 4, 255})
    if ((ID != 4 || LLVM_VERSION_MAJOR >= 22) && TFL.isSupportedStackID(TargetStackID::Value(ID)))
      StackIDs.push_back(ID);

  return json::Object{
      {"features", featureNames(STI, STI.getFeatureBits())},
      {"reserved", reservedByKind(M, MF)},
      {"lists", json::Object{{"opcodes", share(operandClasses(MF))},
                             {"classes", share(classDetails(MF))},
                             {"subreg_indices", share(Subregs)},
                             {"banks", share(Banks)},
                             {"dwarf_numbers", share(Dwarf)},
                             {"callee_saved", share(CalleeSaved)},
                             {"stack_ids", share(StackIDs)}}},
      {"values",
       json::Object{
           {"data_layout", DL.getStringRepresentation()},
           {"pointer_size", DL.getPointerSizeInBits(0)},
           {"vector_index_size", TLI.getVectorIdxTy(DL).getFixedSizeInBits()},
           {"hw_mode", registerHwMode(STI)},
           {"call_frame_setup", OpcodeName(TII.getCallFrameSetupOpcode())},
           {"call_frame_destroy", OpcodeName(TII.getCallFrameDestroyOpcode())},
           {"stack_grows_down",
            TFL.getStackGrowthDirection() == TargetFrameLowering::StackGrowsDown},
           {"local_area_offset", TFL.getOffsetOfLocalArea()},
           {"stack_alignment", TFL.getStackAlign().value()},
           {"stack_pointer", SP ? json::Value(StringRef(TRI.getName(SP)).lower()) : nullptr},
           {"jump", describeJump(M)},
           {"scalar_true", TrueValue(false, false)},
           {"float_true", TrueValue(false, true)},
           {"vector_true", TrueValue(true, false)},
           {"uses_sjlj_exceptions", AsmInfo.getExceptionHandlingType() == ExceptionHandling::SjLj},
           {"tracks_subreg_liveness", STI.enableSubRegLiveness()}}}};
}
