// Prints, as JSON, which operands have the same name: for each of the first OPCODES opcodes, its
// operands' positions mapped to the numbers of their names, of which there are at most NAMES.
//
//   operand_names OPCODES NAMES
//
// LLVM does not export the function that it calls, so it is compiled in one of three ways:
// - with GENERATED and NAMESPACE, from a build's *GenInstrInfo.inc, for any target;
// - with DISTANCE, against a shared library in which AMDGPU's function lies that many bytes
//   behind LLVMInitializeAMDGPUTarget;
// - with neither, against AMDGPU's static library.

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/ErrorHandling.h"
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

#ifdef GENERATED
#define GET_INSTRINFO_ENUM
#define GET_INSTRINFO_OPERAND_ENUM
#define GET_INSTRINFO_NAMED_OPS
#include GENERATED
#else
#define NAMESPACE AMDGPU
namespace llvm::AMDGPU {
#if LLVM_VERSION_MAJOR >= 23
enum class OpName;
int16_t getNamedOperandIdx(uint32_t Opcode, OpName Name);
#elif LLVM_VERSION_MAJOR >= 21
enum class OpName;
int16_t getNamedOperandIdx(uint16_t Opcode, OpName Name);
#else
int16_t getNamedOperandIdx(uint16_t Opcode, uint16_t Name);
#endif
} // namespace llvm::AMDGPU
#endif

#ifdef DISTANCE
extern "C" void LLVMInitializeAMDGPUTarget();
static const auto Lookup = reinterpret_cast<decltype(&llvm::AMDGPU::getNamedOperandIdx)>(
    reinterpret_cast<char *>(&LLVMInitializeAMDGPUTarget) + DISTANCE);
#else
static const auto Lookup = llvm::NAMESPACE::getNamedOperandIdx;
#endif

template <typename Index, typename OpcodeType, typename NameType>
static int positionOf(Index (*Function)(OpcodeType, NameType), unsigned Opcode, int Name) {
  return Function(Opcode, NameType(Name));
}

using Names = std::vector<std::map<int, int>>;

// A library does not say how many names it has. The first number past them reads the next row of
// LLVM's table, which shows as an operand with a second name.
static bool addName(Names &Opcodes, int Name) {
  std::vector<int> Positions;
  for (unsigned Opcode = 0; Opcode < Opcodes.size(); ++Opcode) {
    Positions.push_back(positionOf(Lookup, Opcode, Name));
    if (Opcodes[Opcode].count(Positions.back()))
      return false;
  }
  for (unsigned Opcode = 0; Opcode < Opcodes.size(); ++Opcode)
    if (Positions[Opcode] >= 0)
      Opcodes[Opcode][Positions[Opcode]] = Name;
  return true;
}

int main(int, char **Arguments) {
  Names Opcodes(std::atoi(Arguments[1]));
  for (int Name = 0; Name < std::atoi(Arguments[2]) && addName(Opcodes, Name); ++Name) {
  }
  for (const auto &Operands : Opcodes) {
    const char *Separator = "";
    std::printf("{");
    for (auto [Position, Name] : Operands) {
      std::printf("%s\"%d\":%d", Separator, Position, Name);
      Separator = ",";
    }
    std::printf("}\n");
  }
}
