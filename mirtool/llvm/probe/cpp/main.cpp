// Prints, as JSON, what the LLVM that it is linked to knows about its targets.
//
//   probe common ARCH...          the version, the intrinsics, and each architecture's target
//   probe target TRIPLE           the tables of one target
//   probe immediates TRIPLE TYPE  the immediates that an operand type accepts
//   probe subtargets              a line for each input line "TRIPLE|CPU|FEATURES"

#include "subtarget.h"
#include "llvm/Support/TargetSelect.h"
#include <iostream>

static json::Object describeArchitectures(ArrayRef<char *> OtherSpellings) {
  std::vector<std::string> Spellings(OtherSpellings.begin(), OtherSpellings.end());
  for (int Arch = 1; Arch <= Triple::LastArchType; ++Arch)
    Spellings.push_back(Triple::getArchTypeName(Triple::ArchType(Arch)).str());
  json::Object Architectures;
  for (const std::string &Spelling : Spellings) {
    Triple TT(Spelling);
    const Target *T = findTarget(TT);
    if (T && T->hasTargetMachine())
      Architectures[Spelling] = json::Array{T->getBackendName(),
                                            Triple::getArchTypeName(TT.getArch())};
  }
  return Architectures;
}

static json::Object describeCommon(ArrayRef<char *> Spellings) {
  json::Object Marches;
  for (const Target &T : TargetRegistry::targets())
    Marches[T.getName()] = Triple::getArchTypeName(Triple::getArchTypeForLLVMName(T.getName()));

  LLVMContext Context;
  json::Array Intrinsics;
  for (Intrinsic::ID ID = 1; ID < Intrinsic::num_intrinsics; ++ID) {
    AttributeSet Attributes = intrinsicAttributes(Context, ID);
    ModRefInfo Effects = Attributes.getMemoryEffects().getModRef();
    Intrinsics.push_back(json::Array{Intrinsic::getBaseName(ID), isRefSet(Effects),
                                     isModSet(Effects),
                                     Attributes.hasAttribute(Attribute::Convergent),
                                     Intrinsic::isOverloaded(ID)});
  }
  return json::Object{{"version", LLVM_VERSION_STRING},
                      {"generic_opcodes", TargetOpcode::GENERIC_OP_END + 1},
                      {"architectures", describeArchitectures(Spellings)},
                      {"marches", std::move(Marches)},
                      {"intrinsics", std::move(Intrinsics)}};
}

static void printSubtargets() {
  for (std::string Line; std::getline(std::cin, Line);) {
    SmallVector<StringRef, 3> Fields;
    StringRef(Line).split(Fields, '|');
    Machine M(Fields[0], Fields[1], Fields[2]);
    json::Value Description = describeSubtarget(M);
    // LLVM ends the process on some combinations. The caller counts the lines and goes on.
    outs() << Description << "\n";
    outs().flush();
  }
}

int main(int Count, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  StringRef Command = Count > 1 ? Arguments[1] : "";
  if (Command == "common") {
    outs() << json::Value(describeCommon(ArrayRef(Arguments + 2, Count - 2)));
  } else if (Command == "target" && Count == 3) {
    Machine M(Arguments[2], "", "");
    json::OStream Out(outs());
    Out.object([&] { printTarget(Out, M.function()); });
  } else if (Command == "immediates" && Count == 4) {
    Machine M(Arguments[2], "", "");
    outs() << json::Value(acceptedImmediates(M.function(), std::atoi(Arguments[3])));
  } else if (Command == "subtargets") {
    printSubtargets();
  } else {
    errs() << "usage: probe common ARCH... | target TRIPLE | immediates TRIPLE TYPE | subtargets\n";
    return 2;
  }
}
