// Stands in for base/shared_library.cpp. A static program cannot safely load the machine's libraries, since they would
// bring a second C library of another version. Capstone and libpfm4 are linked in instead, and found here by name.
#include <capstone/capstone.h>
#include <perfmon/pfmlib.h>

#include <string_view>

#include "base/shared_library.h"

namespace scorch {

SharedLibrary::SharedLibrary(const char* /*file*/) {}

bool SharedLibrary::is_supported() {
  return false;
}

void* SharedLibrary::find(const char* name) const {
#define SCORCH_OFFER(function) \
  if (std::string_view(name) == #function) return reinterpret_cast<void*>(&(function))
  SCORCH_OFFER(cs_open);
  SCORCH_OFFER(cs_close);
  SCORCH_OFFER(cs_disasm);
  SCORCH_OFFER(cs_free);
  SCORCH_OFFER(pfm_initialize);
  SCORCH_OFFER(pfm_get_os_event_encoding);
  SCORCH_OFFER(pfm_find_event);
  SCORCH_OFFER(pfm_get_pmu_info);
  SCORCH_OFFER(pfm_get_event_info);
  SCORCH_OFFER(pfm_get_event_attr_info);
  SCORCH_OFFER(pfm_get_event_next);
  SCORCH_OFFER(pfm_strerror);
#undef SCORCH_OFFER
  return nullptr;
}

}  // namespace scorch
