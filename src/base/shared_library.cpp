#include "base/shared_library.h"

#include <dlfcn.h>

namespace scorch {

SharedLibrary::SharedLibrary(const char* file) : handle_(dlopen(file, RTLD_LAZY | RTLD_LOCAL)) {}

bool SharedLibrary::is_supported() {
  return true;
}

void* SharedLibrary::find(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

}  // namespace scorch
