// Prints, as lines of JSON, the passes that llc can be asked for by name.
//
//   passes TRIPLE...    one triple for each target, since some register passes only on first use
//
// It reads private members, and so is compiled with -fno-access-control.

#include "isolate.h"
#include "machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/InitializePasses.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

static json::Array propertyNames(const MachineFunctionProperties &Properties) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Properties.print(Stream);
  json::Array Names;
  for (StringRef Name : split(Text, ", "))
    if (!Name.empty())
      Names.push_back(Name.str());
  return Names;
}

// What only an instance can tell. LLVM has no RTTI, but a machine pass has its own printer.
static void printInstance(const PassInfo &Info) {
  Pass *P = Info.getNormalCtor()();
  json::Object Found{{"name", Info.getPassArgument()}, {"title", P->getPassName()}};
  if (P->getPassKind() == PT_Function &&
      P->createPrinterPass(nulls(), "")->getPassID() == &MachineFunctionPrinterPassID) {
    auto *MachinePass = static_cast<MachineFunctionPass *>(P);
    Found["is_machine"] = true;
    Found["requires"] = propertyNames(MachinePass->getRequiredProperties());
    Found["sets"] = propertyNames(MachinePass->getSetProperties());
    Found["clears"] = propertyNames(MachinePass->getClearedProperties());
  }
  outs() << json::Value(std::move(Found)) << "\n";
}

struct LegacyPrinter : PassRegistrationListener {
  std::vector<const PassInfo *> Passes;
  void passEnumerate(const PassInfo *Info) override { Passes.push_back(Info); }

  void print() {
    enumeratePasses();
    for (const PassInfo *Info : Passes) {
      outs() << json::Value(json::Object{{"name", Info->getPassArgument()},
                                         {"title", Info->getPassName()},
                                         {"is_analysis", Info->isAnalysis()}})
             << "\n";
      if (Info->getNormalCtor())
        survives([&] { printInstance(*Info); });
    }
  }
};

// The names for -passes=. LLVM lists its own; a target's are only in the instrumentation's map.
static void printPipelineNames(TargetMachine &TM) {
  PassInstrumentationCallbacks Callbacks;
  PassBuilder Builder(&TM, PipelineTuningOptions(), std::nullopt, &Callbacks);
  std::string Text;
  raw_string_ostream Stream(Text);
  Builder.printPassNames(Stream);
  Callbacks.getPassNameForClassName("VerifierPass"); // This fills the map.
  for (const auto &Entry : Callbacks.ClassToPassName)
    Stream << "  " << Entry.second << "\n";
  outs() << json::Value(json::Object{{"listing", Text}}) << "\n";
}

int main(int Count, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  for (auto Initialize : {initializeCore, initializeCodeGen, initializeAnalysis,
                          initializeScalarOpts, initializeVectorization, initializeTransformUtils,
                          initializeGlobalISel, initializeScavengerTestPass})
    Initialize(Registry);
  for (const char *Name : ArrayRef(Arguments + 1, Count - 1)) {
    TargetMachine *TM = createMachine(Triple(Triple::normalize(Name)), "", "");
    survives([&] { printPipelineNames(*TM); });
  }
  LegacyPrinter().print();
}
