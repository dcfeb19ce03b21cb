#pragma once

#include <expected>
#include <filesystem>
#include <string>

namespace graft {

/// A library that has been loaded into this process. It is never unloaded.
class SharedLibrary {
public:
    /// On failure, gives the system's reason without the library's own path.
    static std::expected<SharedLibrary, std::string> open(const std::filesystem::path& path);
    /// Stands for the libraries that the program is linked to, without the program itself.
    static SharedLibrary linked();

    /// Null if it has no function of that name.
    template <class Function>
    Function* find(const char* name) const {
        return reinterpret_cast<Function*>(address(name));
    }

    /// Whether both addresses lie in one loaded library.
    static bool holdsBoth(const void* first, const void* second);

private:
    explicit SharedLibrary(void* handle) : m_handle(handle) {}
    void* address(const char* name) const;

    void* m_handle;
};

/// "libname.so" for "name".
std::string libraryFileName(std::string_view name);
/// What the names of libraries match, for a file dialog.
const char* libraryFilePatterns();

/// Of a library's file name: "name" for "libname.so.1". Empty if it is none.
std::string libraryNameOf(const std::filesystem::path& file);
/// The environment variable that lists the folders in which a process looks for libraries.
const char* librarySearchVariable();

} // namespace graft
