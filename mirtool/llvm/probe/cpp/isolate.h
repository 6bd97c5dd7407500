// LLVM ends the process, or crashes, when it is asked about something that a target lacks.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Runs `Work` in a child process, and tells whether it came to its end.
inline bool survives(llvm::function_ref<void()> Work) {
  llvm::outs().flush();
  pid_t Child = fork();
  if (Child == 0) {
    // R600's branch analysis, for one, can loop for ever.
    rlimit Seconds{3, 3}, NoCore{0, 0};
    setrlimit(RLIMIT_CPU, &Seconds);
    setrlimit(RLIMIT_CORE, &NoCore);
    Work();
    llvm::outs().flush();
    _exit(0);
  }
  int Status = 1;
  return Child > 0 && waitpid(Child, &Status, 0) == Child && Status == 0;
}
