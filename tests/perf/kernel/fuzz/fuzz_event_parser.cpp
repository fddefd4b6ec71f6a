// The first byte picks a plain or a hybrid machine; the rest is an event list, and also a PMU's format.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/bytes.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/pmu_catalog.h"

namespace {

class FuzzedMachine {
 public:
  explicit FuzzedMachine(bool hybrid) : root_((std::filesystem::temp_directory_path() / "scorch-XXXXXX").string()) {
    if (mkdtemp(root_.data()) == nullptr) std::abort();
    add_pmu(hybrid ? "cpu_core" : "cpu", "4", hybrid ? "cpus" : "other");
    add_pmu(hybrid ? "cpu_atom" : "uncore_i_0", "8", hybrid ? "cpus" : "cpumask");
    if (!hybrid) add_pmu("uncore_i_1", "9", "cpumask");
    write("events/s/t/id", "1");
    write("events/s/v/id", "2");
  }
  FuzzedMachine(const FuzzedMachine&) = delete;
  FuzzedMachine& operator=(const FuzzedMachine&) = delete;
  ~FuzzedMachine() { std::filesystem::remove_all(root_); }

  scorch::kernel::EventRoots roots() const { return {.sysfs = root_, .tracefs = root_}; }

 private:
  void add_pmu(const std::string& name, const char* type, const char* cpus_file) const {
    const std::string folder = "bus/event_source/devices/" + name + "/";
    write(folder + "type", type);
    write(folder + cpus_file, "0");
    write(folder + "format/event", "config:0-7,32-35");
    write(folder + "format/m", "config1:0-63");
    write(folder + "events/a", "event=1");
    write(folder + "events/b", "event=2,m=?");
  }

  void write(const std::string& name, const char* text) const {
    const std::filesystem::path path = root_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  std::string root_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const FuzzedMachine plain(false);
  static const FuzzedMachine hybrid(true);
  if (size == 0) return 0;
  const std::string_view text = scorch::as_text({data + 1, size - 1});

  if (const auto field = scorch::kernel::parse_pmu_field(text); field && (field->mask == 0 || field->word > 2))
    std::abort();
  const auto events = scorch::kernel::parse_events(text, (data[0] % 2 == 0 ? plain : hybrid).roots());
  if (!events && events.error().message.empty()) std::abort();
  if (!events) return 0;
  if (events->empty() || events->front().follows_leader) std::abort();
  for (const scorch::kernel::EventSpec& event : *events) {
    if (event.name.empty()) std::abort();
  }
  return 0;
}
