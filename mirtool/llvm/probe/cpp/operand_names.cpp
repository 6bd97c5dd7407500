// Prints, as JSON, which operands of AMDGPU's opcodes have the same name: for each of the first
// COUNT opcodes, its operands' positions mapped to the numbers of their names.
//
//   operand_names COUNT
//
// This is a program of its own because only the static library exports the function it calls.
// With a shared library, DISTANCE is how far that function lies from LLVMInitializeAMDGPUTarget.

#include "llvm/Config/llvm-config.h"
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

namespace llvm::AMDGPU {
#if LLVM_VERSION_MAJOR >= 21
enum class OpName;
#else
using OpName = uint16_t;
#endif
#if LLVM_VERSION_MAJOR >= 23
int16_t getNamedOperandIdx(uint32_t Opcode, OpName Name);
#else
int16_t getNamedOperandIdx(uint16_t Opcode, OpName Name);
#endif
} // namespace llvm::AMDGPU

#ifdef DISTANCE
extern "C" void LLVMInitializeAMDGPUTarget();
static const auto PositionOf = reinterpret_cast<decltype(&llvm::AMDGPU::getNamedOperandIdx)>(
    reinterpret_cast<char *>(&LLVMInitializeAMDGPUTarget) + DISTANCE);
#else
static const auto PositionOf = llvm::AMDGPU::getNamedOperandIdx;
#endif

using Names = std::vector<std::map<int, int>>;

// Nothing says how many names there are. The first number past them reads the next row of
// LLVM's table, which shows as an operand with a second name.
static bool addName(Names &Opcodes, int Name) {
  std::vector<int> Positions;
  for (unsigned Opcode = 0; Opcode < Opcodes.size(); ++Opcode) {
    Positions.push_back(PositionOf(Opcode, llvm::AMDGPU::OpName(Name)));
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
  for (int Name = 0; Name < 1000 && addName(Opcodes, Name); ++Name) {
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
