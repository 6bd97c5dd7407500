// Prints, as JSON, what the LLVM that it is linked to knows about its targets.
//
//   probe common ARCH...          the version, the intrinsics, and each architecture's target
//   probe target TRIPLE           the tables of one target
//   probe branches TRIPLE         a line for each branch that the target can analyse
//   probe immediates TRIPLE TYPE  the immediates that an operand type accepts
//   probe subtargets              a line for each input line "TRIPLE|CPU|FEATURES"

#include "subtarget.h"
#include "llvm/Support/TargetSelect.h"
#include <iostream>
#if __has_include("llvm/TargetParser/AMDGPUTargetParser.h")
#include "llvm/TargetParser/AMDGPUTargetParser.h"
#endif

// LLVM 23 calls amdgcn amdgpu. The tables keep one name for an architecture in all versions.
static StringRef archName(Triple::ArchType Arch) {
  StringRef Name = Triple::getArchTypeName(Arch);
  return Name == "amdgpu" ? "amdgcn" : Name;
}

// The spellings that name a GPU, such as amdgpu9.00, with that GPU.
static json::Object describeImpliedCPUs() {
  json::Object CPUs;
#if __has_include("llvm/TargetParser/AMDGPUTargetParser.h") && LLVM_VERSION_MAJOR >= 23
  for (int Number = Triple::FirstAMDGPUSubArch; Number <= Triple::LastAMDGPUSubArch; ++Number) {
    auto SubArch = Triple::SubArchType(Number);
    CPUs[Triple::getArchName(Triple::amdgpu, SubArch)] = AMDGPU::getArchNameFromSubArch(SubArch);
  }
#endif
  return CPUs;
}

static json::Object describeArchitectures(ArrayRef<char *> OtherSpellings) {
  std::vector<std::string> Spellings(OtherSpellings.begin(), OtherSpellings.end());
  for (int Arch = 1; Arch <= Triple::LastArchType; ++Arch)
    Spellings.push_back(Triple::getArchTypeName(Triple::ArchType(Arch)).str());
  for (const auto &Entry : describeImpliedCPUs())
    Spellings.push_back(Entry.first.str());
  json::Object Architectures;
  for (const std::string &Spelling : Spellings) {
    Triple TT(Spelling);
    const Target *T = findTarget(TT);
    if (T && T->hasTargetMachine())
      Architectures[Spelling] = json::Array{T->getBackendName(), archName(TT.getArch())};
  }
  return Architectures;
}

static json::Object describeCommon(ArrayRef<char *> Spellings) {
  json::Object Marches;
  for (const Target &T : TargetRegistry::targets())
    Marches[T.getName()] = archName(Triple::getArchTypeForLLVMName(T.getName()));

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
                      {"implied_cpus", describeImpliedCPUs()},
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
  } else if (Command == "branches" && Count == 3) {
    Machine M(Arguments[2], "", "");
    printBranches(M.function());
  } else if (Command == "immediates" && Count == 4) {
    Machine M(Arguments[2], "", "");
    outs() << json::Value(acceptedImmediates(M.function(), std::atoi(Arguments[3])));
  } else if (Command == "subtargets") {
    printSubtargets();
  } else {
    errs() << "usage: probe common | target | branches | immediates | subtargets ...\n";
    return 2;
  }
}
