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

