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

bool SharedLibrary::holdsBoth(const void* first, const void* second) {
    Dl_info ofFirst{};
    Dl_info ofSecond{};
    return ::dladdr(first, &ofFirst) != 0 && ::dladdr(second, &ofSecond) != 0 &&
           ofFirst.dli_fbase == ofSecond.dli_fbase;
}

std::string libraryNameOf(const std::filesystem::path& file) {
    constexpr std::string_view prefix = "lib";
    const std::string name = file.filename().string();
    const std::size_t ending = (name + ".").find(".so.");
    if (!name.starts_with(prefix) || ending == std::string::npos)
        return {};
    return name.substr(prefix.size(), ending - prefix.size());
}

const char* librarySearchVariable() {
    return "LD_LIBRARY_PATH";
}

} // namespace graft
