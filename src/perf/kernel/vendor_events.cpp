#include "perf/kernel/vendor_events.h"

#include <perfmon/pfmlib.h>

#include "base/shared_library.h"
#include "base/text.h"
#include "perf/kernel/spelling.h"

namespace scorch::kernel {
namespace {

/// libpfm4's `pfm_perf_encode_arg_t`, whose header redefines everything in <linux/perf_event.h>.
struct PfmEncoding {
  perf_event_attr* attr = nullptr;
  char** full_name = nullptr;
  size_t size = sizeof(PfmEncoding);
  int index = 0;
  int cpu = 0;
  int flags = 0;
  int padding = 0;
};

struct PfmLibrary {
  decltype(&pfm_get_os_event_encoding) encode = nullptr;
  decltype(&pfm_find_event) find_event = nullptr;
  decltype(&pfm_get_pmu_info) pmu_info = nullptr;
  decltype(&pfm_get_event_info) event_info = nullptr;
  decltype(&pfm_get_event_attr_info) attribute_info = nullptr;
  decltype(&pfm_get_event_next) next_event = nullptr;
  decltype(&pfm_strerror) error_text = nullptr;
};

std::optional<PfmLibrary> load_pfm() {
  const SharedLibrary shared("libpfm.so.4");
  PfmLibrary library;
  decltype(&pfm_initialize) initialize = nullptr;
  const bool complete =
      shared.bind(initialize, "pfm_initialize") && shared.bind(library.encode, "pfm_get_os_event_encoding") &&
      shared.bind(library.find_event, "pfm_find_event") && shared.bind(library.pmu_info, "pfm_get_pmu_info") &&
      shared.bind(library.event_info, "pfm_get_event_info") &&
      shared.bind(library.attribute_info, "pfm_get_event_attr_info") &&
      shared.bind(library.next_event, "pfm_get_event_next") && shared.bind(library.error_text, "pfm_strerror");
  if (!complete || initialize() != PFM_SUCCESS) return std::nullopt;
  return library;
}

const std::optional<PfmLibrary>& pfm_library() {
  static const std::optional<PfmLibrary> library = load_pfm();
  return library;
}

/// Leaves out the PMUs that this machine lacks, and those that only repeat the kernel's generic names.
std::optional<pfm_pmu_info_t> vendor_pmu(const PfmLibrary& pfm, pfm_pmu_t number) {
  pfm_pmu_info_t pmu{};
  pmu.size = sizeof pmu;
  if (pfm.pmu_info(number, &pmu) != PFM_SUCCESS) return std::nullopt;
  if (pmu.is_present == 0 || pmu.type == PFM_PMU_TYPE_OS_GENERIC) return std::nullopt;
  return pmu;
}

std::optional<pfm_event_info_t> pfm_event_at(const PfmLibrary& pfm, int index) {
  pfm_event_info_t event{};
  event.size = sizeof event;
  if (pfm.event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) return std::nullopt;
  return event;
}

void append_vendor_event(const PfmLibrary& pfm, const pfm_pmu_info_t& pmu, const pfm_event_info_t& event,
                         std::vector<VendorEvent>& events) {
  const std::string name = lower_case(event.name);
  const size_t before = events.size();
  for (int index = 0; index < event.nattrs; ++index) {
    pfm_event_attr_info_t mask{};
    mask.size = sizeof mask;
    if (pfm.attribute_info(event.idx, index, PFM_OS_NONE, &mask) != PFM_SUCCESS) continue;
    if (mask.type != PFM_ATTR_UMASK) continue;
    events.push_back({name + "." + lower_case(mask.name), pmu.name, fmt::format("{}: {}", event.desc, mask.desc)});
  }
  if (events.size() == before) events.push_back({name, pmu.name, event.desc});
}

}  // namespace

Result<> check_vendor_library() {
  if (!pfm_library()) return fail("the processor vendor's event names need libpfm4. Install the package libpfm4.");
  return {};
}

std::vector<VendorEvent> vendor_events() {
  std::vector<VendorEvent> events;
  const std::optional<PfmLibrary>& pfm = pfm_library();
  if (!pfm) return events;
  for (int number = PFM_PMU_NONE; number < PFM_PMU_MAX; ++number) {
    const std::optional<pfm_pmu_info_t> pmu = vendor_pmu(*pfm, static_cast<pfm_pmu_t>(number));
    if (!pmu) continue;
    for (int index = pmu->first_event; index != -1; index = pfm->next_event(index)) {
      if (const auto event = pfm_event_at(*pfm, index)) append_vendor_event(*pfm, *pmu, *event, events);
    }
  }
  return events;
}

Result<std::optional<perf_event_attr>> encode_vendor_event(const std::string& name) {
  const std::optional<PfmLibrary>& pfm = pfm_library();
  if (!pfm) return std::nullopt;
  // The library's idea of the attribute's size may be larger than ours.
  perf_event_attr attributes[4] = {};
  attributes[0].size = sizeof(perf_event_attr);
  PfmEncoding encoding{.attr = attributes};
  const pfm_err_t status = pfm->encode(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
  if (status == PFM_ERR_NOTFOUND || status == PFM_ERR_INVAL) return std::nullopt;

  const auto event = pfm_event_at(*pfm, status == PFM_SUCCESS ? encoding.index : pfm->find_event(name.c_str()));
  if (event && !vendor_pmu(*pfm, event->pmu)) return std::nullopt;
  if (status == PFM_SUCCESS) return attributes[0];

  std::vector<std::string> names;
  for (VendorEvent& known : vendor_events()) {
    names.push_back(std::move(known.name));
  }
  return fail("libpfm4 cannot encode '{}': {}.{} 'scorch list {}' shows its forms.", name, pfm->error_text(status),
              spelling_hint(name, names), lower_case(name.substr(0, name.find_first_of(".:"))));
}

}  // namespace scorch::kernel
