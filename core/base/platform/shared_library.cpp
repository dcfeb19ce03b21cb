#include "core/base/platform/shared_library.h"

#include <dlfcn.h>

namespace graft {

std::expected<SharedLibrary, std::string> SharedLibrary::open(const std::filesystem::path& path) {
    if (void* handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))
        return SharedLibrary(handle);
    std::string cause = ::dlerror();
    const std::string ownPath = path.string() + ": ";
    if (cause.starts_with(ownPath))
        cause.erase(0, ownPath.size());
    return std::unexpected(cause);
}

SharedLibrary SharedLibrary::linked() {
    return SharedLibrary(RTLD_NEXT);
}

void* SharedLibrary::address(const char* name) const {
    return ::dlsym(m_handle, name);
}

std::string libraryFileName(std::string_view name) {
    return "lib" + std::string(name) + ".so";
}

const char* libraryFilePatterns() {
    return "*.so *.so.*";
}

} // namespace graft
