// Hands C++'s allocations to mimalloc. A large model is millions of small blocks, and with the C library's allocator it
// takes half as long again to open.

#include <mimalloc.h>

#include <cstddef>

void* operator new(std::size_t size) {
    // Memory beyond this first part comes in huge pages. They are quicker, but would double what a small model takes.
    constexpr std::size_t inSmallPages = std::size_t{64} << 20;
    [[maybe_unused]] static const int reserved = mi_reserve_os_memory(inSmallPages, true, false);
    return mi_new(size);
}

void operator delete(void* block) noexcept {
    mi_free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept {
    mi_free(block);
}
