// What a target has whatever its triple, CPU and features. Things refer to each other by number.
#pragma once

#include "machine.h"

// In the order of OpcodeFlag in mirtool/target/records.py.
constexpr MCID::Flag OpcodeFlags[] = {
    MCID::PreISelOpcode, MCID::Variadic, MCID::HasOptionalDef, MCID::Pseudo, MCID::Meta,
    MCID::Return, MCID::EHScopeReturn, MCID::Call, MCID::Barrier, MCID::Terminator, MCID::Branch,
    MCID::IndirectBranch, MCID::Compare, MCID::MoveImm, MCID::MoveReg, MCID::Bitcast,
    MCID::Select, MCID::DelaySlot, MCID::FoldableAsLoad, MCID::MayLoad, MCID::MayStore,
    MCID::MayRaiseFPException, MCID::Predicable, MCID::NotDuplicable, MCID::UnmodeledSideEffects,
    MCID::Commutable, MCID::ConvertibleTo3Addr, MCID::UsesCustomInserter, MCID::HasPostISelHook,
    MCID::Rematerializable, MCID::CheapAsAMove, MCID::ExtraSrcRegAllocReq,
    MCID::ExtraDefRegAllocReq, MCID::RegSequence, MCID::ExtractSubreg, MCID::InsertSubreg,
    MCID::Convergent, MCID::Add, MCID::Trap, MCID::VariadicOpsAreDefs, MCID::Authenticated};

// The value of OperandKind in mirtool/target/records.py.
inline int operandKind(const MCOperandInfo &Operand) {
  if (Operand.OperandType >= MCOI::OPERAND_FIRST_TARGET)
    return 7;
  return Operand.isGenericImm() ? 6 : Operand.isGenericType() ? 5 : Operand.OperandType;
}

inline json::Value describeOperand(const MCInstrDesc &Desc, unsigned Index) {
  const MCOperandInfo &Operand = Desc.operands()[Index];
  return json::Array{operandKind(Operand),
                     Operand.OperandType,
                     Operand.isGenericType() ? int(Operand.getGenericTypeIndex()) : -1,
                     Desc.getOperandConstraint(Index, MCOI::TIED_TO),
                     Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) != -1,
                     Operand.isPredicate(),
                     Operand.isOptionalDef(),
                     Operand.isBranchTarget()};
}

inline json::Value describeOpcode(const TargetInstrInfo &TII, unsigned Number) {
  const MCInstrDesc &Desc = TII.get(Number);
  uint64_t Flags = 0;
  for (unsigned Bit = 0; Bit < std::size(OpcodeFlags); ++Bit)
    Flags |= (Desc.getFlags() >> OpcodeFlags[Bit] & 1) << Bit;
  json::Array Operands;
  for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
    Operands.push_back(describeOperand(Desc, Index));
  return json::Object{{"name", TII.getName(Number)},
                      {"operands", std::move(Operands)},
                      {"num_defs", Desc.getNumDefs()},
                      {"flags", Flags},
                      {"ts_flags", Desc.TSFlags},
                      {"size", Desc.getSize()},
                      {"implicit_uses", json::Array(Desc.implicit_uses())},
                      {"implicit_defs", json::Array(Desc.implicit_defs())}};
}

inline json::Value describeRegister(const TargetRegisterInfo &TRI, MCRegister Reg) {
  json::Array Units, Roots, Subregs, Indices, Superregs;
  for (auto Unit : TRI.regunits(Reg)) {
    Units.push_back(static_cast<unsigned>(Unit));
    for (MCRegUnitRootIterator Root(Unit, &TRI); Root.isValid(); ++Root)
      Roots.push_back(MCRegister(*Root).id());
  }
  for (MCSubRegIndexIterator Sub(Reg, &TRI); Sub.isValid(); ++Sub) {
    Subregs.push_back(Sub.getSubReg().id());
    Indices.push_back(Sub.getSubRegIndex());
  }
  for (MCRegister Super : TRI.superregs(Reg))
    Superregs.push_back(Super.id());
  return json::Object{{"name", StringRef(TRI.getName(Reg)).lower()},
                      {"units", std::move(Units)},
                      {"unit_roots", std::move(Roots)},
                      {"subregs", std::move(Subregs)},
                      {"subreg_indices", std::move(Indices)},
                      {"superregs", std::move(Superregs)},
                      {"encoding", TRI.getEncodingValue(Reg)},
                      {"is_constant", TRI.isConstantPhysReg(Reg)},
                      {"is_allocatable", TRI.isInAllocatableClass(Reg)}};
}

inline json::Value describeClass(const TargetRegisterInfo &TRI, const TargetRegisterClass &RC) {
  json::Array Superclasses;
  for (SuperRegClassIterator It(&RC, &TRI); It.isValid(); ++It)
    Superclasses.push_back(json::Array{It.getSubReg(), classesIn(It.getMask(), TRI)});
  return json::Object{{"name", StringRef(TRI.getRegClassName(&RC)).lower()},
                      {"members", json::Array(RC.getRegisters())},
                      {"is_allocatable", RC.isAllocatable()},
                      {"subclasses", classesIn(RC.getSubClassMask(), TRI)},
                      {"superreg_classes", std::move(Superclasses)},
                      {"lane_mask", RC.getLaneMask().getAsInteger()},
                      {"ts_flags", RC.TSFlags}};
}

inline json::Value describeBank(const TargetRegisterInfo &TRI, const RegisterBank &Bank) {
  json::Array Classes;
  for (unsigned Number = 0; Number < TRI.getNumRegClasses(); ++Number)
    if (Bank.covers(*TRI.getRegClass(Number)))
      Classes.push_back(Number);
  return json::Object{{"name", StringRef(Bank.getName()).lower()}, {"classes", std::move(Classes)}};
}

inline json::Value describeMask(const TargetRegisterInfo &TRI, unsigned Number) {
  json::Array Preserved;
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    if (!MachineOperand::clobbersPhysReg(TRI.getRegMasks()[Number], Reg))
      Preserved.push_back(Reg);
  return json::Object{{"name", StringRef(TRI.getRegMaskNames()[Number]).lower()},
                      {"preserved", std::move(Preserved)}};
}

inline json::Array featureNames(const MCSubtargetInfo &STI, const FeatureBitset &Bits) {
  json::Array Names;
  for (const auto &Feature : STI.getAllProcessorFeatures())
    if (Bits.test(Feature.Value))
      Names.push_back(keyOf(Feature));
  return Names;
}

template <typename Pairs> json::Value valuesByName(const Pairs &Values) {
  json::Object Object;
  for (const auto &[Value, Name] : Values)
    Object[Name] = int64_t(Value);
  return Object;
}

inline void printTarget(json::OStream &Out, const MachineFunction &MF) {
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetInstrInfo &TII = *STI.getInstrInfo();
  const TargetRegisterInfo &TRI = *STI.getRegisterInfo();
  const RegisterBankInfo *RBI = STI.getRegBankInfo();
  auto Table = [&](StringRef Name, unsigned First, unsigned End,
                   function_ref<json::Value(unsigned)> Describe) {
    Out.attributeArray(Name, [&] {
      for (unsigned Number = First; Number < End; ++Number)
        Out.value(Describe(Number));
    });
  };

  Table("opcodes", 0, TII.getNumOpcodes(), [&](unsigned N) { return describeOpcode(TII, N); });
  Table("registers", 1, TRI.getNumRegs(), [&](unsigned N) { return describeRegister(TRI, N); });
  Table("classes", 0, TRI.getNumRegClasses(),
        [&](unsigned N) { return describeClass(TRI, *TRI.getRegClass(N)); });
  Table("subreg_indices", 1, TRI.getNumSubRegIndices(), [&](unsigned N) {
    return json::Object{{"name", TRI.getSubRegIndexName(N)},
                        {"lane_mask", TRI.getSubRegIndexLaneMask(N).getAsInteger()}};
  });
  Table("banks", 0, RBI ? RBI->getNumRegBanks() : 0,
        [&](unsigned N) { return describeBank(TRI, RBI->getRegBank(N)); });
  Table("register_masks", 0, TRI.getRegMasks().size(),
        [&](unsigned N) { return describeMask(TRI, N); });
  Table("features", 0, STI.getAllProcessorFeatures().size(), [&](unsigned N) {
    const auto &Feature = STI.getAllProcessorFeatures()[N];
    return json::Object{{"name", keyOf(Feature)},
                        {"description", helpOf(Feature)},
                        {"implies", featureNames(STI, Feature.Implies.getAsBitset())}};
  });
  Table("cpus", 0, STI.getAllProcessorDescriptions().size(), [&](unsigned N) {
    const auto &CPU = STI.getAllProcessorDescriptions()[N];
    FeatureBitset Bits = CPU.Implies.getAsBitset() | CPU.TuneImplies.getAsBitset();
    return json::Object{{"name", keyOf(CPU)}, {"features", featureNames(STI, Bits)}};
  });
  Out.attribute("cpu_aliases", cpuAliases(STI.getTargetTriple()));

  // LLVM lists no virtual register flags; it only answers for a name.
  json::Object VRegFlags;
  if (auto Value = vregFlag(TRI, "WWM_REG"))
    VRegFlags["WWM_REG"] = *Value;
  Out.attribute(
      "flags",
      json::Object{
          {"direct", valuesByName(TII.getSerializableDirectMachineOperandTargetFlags())},
          {"bitmask", valuesByName(TII.getSerializableBitmaskMachineOperandTargetFlags())},
          {"memory", valuesByName(TII.getSerializableMachineMemOperandTargetFlags())},
          {"index", valuesByName(TII.getSerializableTargetIndices())},
          {"vreg", std::move(VRegFlags)}});
}
