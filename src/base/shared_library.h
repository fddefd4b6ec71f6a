#pragma once

#include <dlfcn.h>

namespace scorch {

/// A library that is loaded on first use, so that commands which do not need it start no slower. It stays loaded.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file) : handle_(dlopen(file, RTLD_LAZY | RTLD_LOCAL)) {}

  /// False if the library or the function is missing.
  template <class Function>
  bool bind(Function& function, const char* name) const {
    function = handle_ == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(handle_, name));
    return function != nullptr;
  }

 private:
  void* handle_;
};

}  // namespace scorch
