#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace graft {

// The process and the machine that it runs on.

/// To be called first in main(). It allows many open files, makes text UTF-8, and tunes the allocator.
void prepareProcess();
/// Whether a window can be opened. Qt aborts if it is asked to open one where none can.
bool hasDisplay();

/// The processor's make and model, or its architecture where that cannot be told.
std::string processorName();
/// The cores that this process may use. Two hardware threads of one core count once.
int physicalCoreCount();
/// The most memory that this process has held so far. 0 where it cannot be told.
std::uint64_t peakResidentBytes();
/// How long all threads of this process have been ready to run with no core to run on. 0 where it cannot be told.
double millisecondsWaitedForCores();

/// Whether a child that crashed with this exit code was ended from outside, as the system does for want of memory.
bool meansKilled(int exitCode);

/// For a process that serves its parent over standard input and output. From now on what it prints goes to standard
/// error, its new files are private, and it ignores the signals of the terminal, so that it can clean up after its
/// parent. Returns the descriptor for its replies.
int becomeServer();
/// Blocks until the parent has closed standard input. It reads nothing.
void waitUntilInputCloses();
/// Has the system end this process after that time, whatever it is doing.
void endProcessAfter(std::chrono::seconds delay);

} // namespace graft
