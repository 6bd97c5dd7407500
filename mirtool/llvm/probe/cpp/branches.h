// What a target's analyzeBranch, insertBranch and reverseBranchCondition say about its branches.
#pragma once

#include "isolate.h"
#include "machine.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

// Three empty blocks. The branch goes from the first to the last, so that it is no fallthrough.
struct BranchSite {
  MachineFunction &MF;
  const TargetInstrInfo &TII;
  MachineBasicBlock *From, *To;

  explicit BranchSite(MachineFunction &MF) : MF(MF), TII(*MF.getSubtarget().getInstrInfo()) {
    for (int Count = 0; Count < 3; ++Count)
      MF.push_back(MF.CreateMachineBasicBlock());
    MF.RenumberBlocks();
    From = &MF.front();
    To = &MF.back();
  }
};

// The unconditional branch that insertBranch makes, as MIR. It goes to %bb.2.
inline std::string insertedJump(MachineFunction &MF) {
  BranchSite Site(MF);
  Site.TII.insertBranch(*Site.From, Site.To, nullptr, {}, DebugLoc());
  std::string Text;
  raw_string_ostream Stream(Text);
  if (Site.From->size() == 1)
    Site.From->front().print(Stream, false, false, true, false, &Site.TII);
  return Text;
}

inline json::Value describeJump(Machine &M) {
  // One process serves one target, which either implements insertBranch or does not.
  static const bool CanInsert = survives([&] { insertedJump(M.function()); });
  std::string Text = CanInsert ? insertedJump(M.function()) : "";
  return Text.empty() ? json::Value(nullptr) : Text;
}

// Prints a line if analyzeBranch understands the opcode with a block as operand `Place`.
// A second line names the opcode of the opposite branch, if there is one.
inline void tryBranch(MachineFunction &MF, const MCInstrDesc &Desc, unsigned Place) {
  BranchSite Site(MF);
  MachineInstrBuilder Branch = BuildMI(Site.From, DebugLoc(), Desc);
  for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
    const TargetRegisterClass *RC =
        Desc.operands()[Index].RegClass < 0 ? nullptr : operandClass(MF, Site.TII, Desc, Index);
    if (Index == Place)
      Branch.addMBB(Site.To);
    else if (RC && RC->getNumRegs())
      Branch.addReg(RC->getRegister(0), getDefRegState(Index < Desc.getNumDefs()));
    else
      Branch.addImm(0);
  }
  MachineBasicBlock *Taken = nullptr, *Otherwise = nullptr;
  SmallVector<MachineOperand, 4> Condition;
  if (Site.TII.analyzeBranch(*Site.From, Taken, Otherwise, Condition, false) || Taken != Site.To)
    return;
  StringRef Name = Site.TII.getName(Desc.getOpcode());
  json::Object Found{{"opcode", Name}, {"place", Place}, {"conditional", !Condition.empty()}};
  outs() << json::Value(std::move(Found)) << "\n";
  outs().flush();

  if (Condition.empty() || Site.TII.reverseBranchCondition(Condition))
    return;
  Site.From->clear();
  Site.TII.insertBranch(*Site.From, Site.To, nullptr, Condition, DebugLoc());
  if (Site.From->size() == 1) {
    StringRef Opposite = Site.TII.getName(Site.From->front().getOpcode());
    outs() << json::Value(json::Object{{"opcode", Name}, {"opposite", Opposite}}) << "\n";
  }
}

// Few opcodes declare which operand is the block, so each that is no register is tried.
inline void printBranches(MachineFunction &MF) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    for (unsigned Place = 0; Desc.isTerminator() && Place < Desc.getNumOperands(); ++Place)
      if (Desc.operands()[Place].RegClass < 0 && !Desc.isReturn())
        survives([&] { tryBranch(MF, Desc, Place); });
  }
}
