// An empty machine function, through which the probe reaches a subtarget. All that differs
// between LLVM versions is in this file.
#pragma once

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 20
using CodeGenMachine = TargetMachine;
#else
using CodeGenMachine = LLVMTargetMachine;
#endif

// The main branch changes these between releases, so its version number cannot tell.
template <typename T> const T &pointee(const T &Value) { return Value; }
template <typename T> const T &pointee(const T *Pointer) { return *Pointer; }
template <typename T> auto keyOf(const T &Entry) -> decltype(Entry.Key) { return Entry.Key; }
template <typename T> auto keyOf(const T &Entry) -> decltype(Entry.key()) { return Entry.key(); }
template <typename T> auto helpOf(const T &Entry) -> decltype(Entry.Desc) { return Entry.Desc; }
template <typename T> auto helpOf(const T &Entry) -> decltype(Entry.desc()) { return Entry.desc(); }

inline const Target *findTarget(const Triple &TT) {
  std::string Error;
#if LLVM_VERSION_MAJOR >= 21
  return TargetRegistry::lookupTarget(TT, Error);
#else
  return TargetRegistry::lookupTarget(TT.str(), Error);
#endif
}

inline CodeGenMachine *createMachine(const Triple &TT, StringRef CPU, StringRef Features) {
  const Target *T = findTarget(TT);
  if (!T || !T->hasTargetMachine())
    report_fatal_error("no target for " + Twine(TT.str()), false);
#if LLVM_VERSION_MAJOR >= 21
  const Triple &Name = TT;
#else
  StringRef Name = TT.str();
#endif
  return static_cast<CodeGenMachine *>(
      T->createTargetMachine(Name, CPU, Features, TargetOptions(), std::nullopt));
}

inline AttributeSet intrinsicAttributes(LLVMContext &Context, Intrinsic::ID ID) {
#if LLVM_VERSION_MAJOR >= 21
  return Intrinsic::getFnAttributes(Context, ID);
#else
  return Intrinsic::getAttributes(Context, ID).getFnAttrs();
#endif
}

inline std::optional<uint8_t> vregFlag(const TargetRegisterInfo &TRI, StringRef Name) {
#if LLVM_VERSION_MAJOR >= 20
  return TRI.getVRegFlagValue(Name);
#else
  return std::nullopt;
#endif
}

// Further names of CPUs, which the subtarget accepts but does not list.
inline json::Object cpuAliases(const Triple &TT) {
  json::Object Aliases;
  SmallVector<StringRef> Names;
  if (TT.isAArch64())
    AArch64::fillValidCPUArchList(Names);
  for (StringRef Name : Names)
    if (AArch64::resolveCPUAlias(Name) != Name)
      Aliases[Name] = AArch64::resolveCPUAlias(Name);
  return Aliases;
}

inline const TargetRegisterClass *operandClass(const MachineFunction &MF,
                                               const TargetInstrInfo &TII,
                                               const MCInstrDesc &Desc, unsigned Index) {
#if LLVM_VERSION_MAJOR >= 22
  return TII.getRegClass(Desc, Index);
#else
  // A few shared opcodes take a pointer, and asking crashes a target that has no class for one.
  static const StringRef HavePointerClass[] = {
      "AArch64", "AMDGPU", "ARM",   "AVR",     "Hexagon", "LoongArch",   "MSP430", "Mips",
      "PPC",     "RISCV",  "Sparc", "SystemZ", "VE",      "WebAssembly", "X86"};
  if (Desc.getOpcode() <= TargetOpcode::GENERIC_OP_END &&
      (!is_contained(HavePointerClass, MF.getTarget().getTarget().getBackendName()) ||
       MF.getTarget().getTargetTriple().getArch() == Triple::r600))
    return nullptr;
  return TII.getRegClass(Desc, Index, MF.getSubtarget().getRegisterInfo(), MF);
#endif
}

inline void freezeReservedRegisters(MachineFunction &MF) {
#if LLVM_VERSION_MAJOR >= 19
  MF.getRegInfo().freezeReservedRegs();
#else
  MF.getRegInfo().freezeReservedRegs(MF);
#endif
}

inline unsigned registerHwMode(const MCSubtargetInfo &STI) {
#if LLVM_VERSION_MAJOR >= 19
  return STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo);
#else
  return STI.getHwMode();
#endif
}

// What llc sets up for a triple, a CPU and features.
class Machine {
  LLVMContext Context;
  std::unique_ptr<CodeGenMachine> TM;
  Module M;
  MachineModuleInfo MMI;
  std::vector<std::unique_ptr<MachineFunction>> Functions;

public:
  Machine(StringRef Name, StringRef CPU, StringRef Features)
      : TM(createMachine(Triple(Triple::normalize(Name)), CPU, Features)), M("probe", Context),
        MMI(TM.get()) {
    M.setDataLayout(TM->createDataLayout());
  }

  // A new function, whose IR `Prepare` may first give attributes.
  MachineFunction &function(function_ref<void(Function &)> Prepare = nullptr) {
    Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                   Function::ExternalLinkage, "f", M);
    if (Prepare)
      Prepare(*F);
    const TargetSubtargetInfo &STI = *TM->getSubtargetImpl(*F);
#if LLVM_VERSION_MAJOR >= 20
    Functions.push_back(std::make_unique<MachineFunction>(*F, *TM, STI, MMI.getContext(), 0));
#else
    Functions.push_back(std::make_unique<MachineFunction>(*F, *TM, STI, 0, MMI));
#endif
    Functions.back()->initTargetMachineFunctionInfo(STI);
    return *Functions.back();
  }
};

// The numbers of the register classes in one of TableGen's bit masks.
inline json::Array classesIn(const uint32_t *Mask, const TargetRegisterInfo &TRI) {
  json::Array Numbers;
  for (BitMaskClassIterator It(Mask, TRI); It.isValid(); ++It)
    Numbers.push_back(It.getID());
  return Numbers;
}
