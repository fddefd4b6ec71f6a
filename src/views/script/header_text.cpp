#include <fmt/format.h>

#include "base/text.h"
#include "perf/file/hardware.h"
#include "views/script/attribute_text.h"
#include "views/script/header_view.h"
#include "views/script/line_start.h"

namespace scorch::script {
namespace {

using perfdata::Feature;

class HeaderComments {
 public:
  HeaderComments(Output& output, const perfdata::Header& header)
      : output_(output),
        header_(header),
        features_(header.features),
        hardware_(perfdata::hardware_of(header.features)) {}

  void write() {
    comment("========");
    write_system();
    write_events();
    write_cpus();
    write_memory();
    write_pmus();
    write_times();
    write_contents();
    comment("========");
    output_.write("#\n");
  }

 private:
  template <class... Args>
  void comment(fmt::format_string<Args...> format, Args&&... args) {
    output_.print("# {}\n", printable(fmt::format(format, std::forward<Args>(args)...)));
  }
  bool has(Feature feature) const { return features_.sections.contains(feature); }

  void write_system() {
    if (has(Feature::hostname)) comment("hostname : {}", features_.hostname);
    if (has(Feature::os_release)) comment("os release : {}", features_.os_release);
    if (has(Feature::version)) comment("perf version : {}", features_.version);
    if (has(Feature::arch)) comment("arch : {}", features_.machine);
    if (has(Feature::cpu_count)) {
      comment("nrcpus online : {}", features_.cpus_online);
      comment("nrcpus avail : {}", features_.cpus_available);
    }
    if (has(Feature::cpu_description)) comment("cpudesc : {}", features_.cpu_description);
    if (has(Feature::cpu_id)) comment("cpuid : {}", features_.cpu_id);
    if (has(Feature::total_memory)) comment("total memory : {} kB", features_.total_memory_kb);
    if (has(Feature::command_line)) comment("cmdline : {} ", fmt::join(features_.command_line, " "));
    if (ByteCursor id = perfdata::section_cursor(features_, Feature::boot_id); !id.at_end()) {
      comment("boot id : {}", perfdata::read_section_string(id));
    }
  }

  void write_events() {
    const std::vector<records::Event>& events = header_.events.all();
    for (const records::Event& event : events) {
      std::string text = event.ids.empty() ? "" : fmt::format(", id = {{ {} }}", fmt::join(event.ids, ", "));
      for (const AttributeSetting& setting : settings_of(event.attr)) {
        text += fmt::format(", {} = {}", setting.name, setting.value);
      }
      comment("event : name = {}, {}", event.name, text);
    }
    for (const perfdata::EventGroup& group : features_.groups) {
      std::vector<std::string_view> members;
      for (size_t index = group.leader; index < events.size() && members.size() < group.members; ++index) {
        members.emplace_back(events[index].name);
      }
      comment("group: {}{{{}}}", group.name == "{anon_group}" ? "" : group.name, fmt::join(members, ","));
    }
  }

  void write_cpus() {
    for (const std::string& cpus : hardware_.sockets) {
      comment("sibling sockets : {}", cpus);
    }
    for (const std::string& cpus : hardware_.dies) {
      comment("sibling dies    : {}", cpus);
    }
    for (const std::string& cpus : hardware_.cores) {
      comment("sibling threads : {}", cpus);
    }
    for (size_t index = 0; index < hardware_.cpus.size(); ++index) {
      const perfdata::Hardware::Cpu& cpu = hardware_.cpus[index];
      const std::string die = cpu.die ? fmt::format(", Die ID {}", *cpu.die) : "";
      comment("CPU {}: Core ID {}{}, Socket ID {}", index, cpu.core, die, cpu.socket);
    }
    if (!hardware_.core_types.empty()) comment("hybrid cpu system:");
    for (const perfdata::Hardware::CoreType& type : hardware_.core_types) {
      comment("{} cpu list : {}", type.pmu, type.cpus);
    }
    if (!hardware_.caches.empty()) comment("CPU cache info:");
    for (const perfdata::Hardware::Cache& cache : hardware_.caches) {
      comment(" L{} {:<15} {:>8} [{}]", cache.level, cache.type, cache.size, cache.cpus);
    }
    if (ByteCursor size = perfdata::section_cursor(features_, Feature::cache_line_size); !size.at_end()) {
      comment("cacheline size: {}", size.u32());
    }
  }

  void write_memory() {
    for (const perfdata::Hardware::NumaNode& node : hardware_.numa_nodes) {
      comment("node{} meminfo  : total = {} kB, free = {} kB", node.number, node.total_kb, node.free_kb);
      comment("node{} cpu list : {}", node.number, node.cpus);
    }
    if (hardware_.memory_block_bytes == 0) return;
    comment("memory nodes (nr {}, block size 0x{:x}):", hardware_.memory_nodes.size(), hardware_.memory_block_bytes);
    for (const perfdata::Hardware::MemoryNode& node : hardware_.memory_nodes) {
      LineBuffer size;
      size.page_size(node.size_bytes);
      comment(" {:3} [{}]: {}", node.number, node.size_bytes == 0 ? "0B" : size.view(), node.blocks);
    }
  }

  void write_pmus() {
    std::vector<std::string> items;
    for (const auto& [type, name] : features_.pmu_names) {
      items.push_back(fmt::format("{} = {}", name, type));
    }
    if (!items.empty()) comment("pmu mappings: {}", fmt::join(items, ", "));
    for (const auto& [pmu, capabilities] : features_.pmu_capabilities) {
      items.clear();
      for (const auto& [name, value] : capabilities) {
        items.push_back(fmt::format("{}={}", name, value));
      }
      if (!items.empty()) comment("{} pmu capabilities: {}", pmu, fmt::join(items, ", "));
    }
  }

  static std::string seconds(Nanoseconds time) {
    return fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000);
  }

  void write_times() {
    if (has(Feature::sample_time)) {
      comment("time of first sample : {}", seconds(features_.first_sample_time));
      comment("time of last sample : {}", seconds(features_.last_sample_time));
      const auto duration = static_cast<double>(features_.last_sample_time - features_.first_sample_time);
      comment("sample duration : {:10.3f} ms", duration / 1e6);
    }
    if (const uint64_t resolution = perfdata::section_cursor(features_, Feature::clock_id).u64()) {
      comment("clockid frequency: {} MHz", 1000 / resolution);
    }
    if (!features_.clock) return;
    static constexpr std::array<std::string_view, 12> clocks = {
        "realtime", "monotonic", "", "", "monotonic_raw", "", "", "boottime", "", "", "", "tai"};
    const perfdata::ClockReference& clock = *features_.clock;
    const auto index = static_cast<uint32_t>(clock.clock_id);
    const std::string_view name = index < clocks.size() && !clocks[index].empty() ? clocks[index] : "unknown";
    comment("clockid: {} ({})", name, clock.clock_id);
    comment("reference time: {}.{:06} = {} (TOD) = {}.{:09} ({})", local_time_text(clock.wall_time),
            clock.wall_time % 1'000'000'000 / 1000, seconds(clock.wall_time), clock.clock_time / 1'000'000'000,
            clock.clock_time % 1'000'000'000, name);
  }

  void write_contents() {
    if (has(Feature::branch_stack)) comment("contains samples with branch stack");
    if (has(Feature::auxtrace)) comment("contains AUX area data (e.g. instruction trace)");
    if (has(Feature::stat)) comment("contains stat data");
    if (!features_.tracing_data.empty()) comment("contains tracepoint formats");
    if (has(Feature::directory_format)) {
      comment("directory data version : {}", perfdata::section_cursor(features_, Feature::directory_format).u64());
    }
    if (const uint32_t count = perfdata::section_cursor(features_, Feature::bpf_program_info).u32())
      comment("bpf programs : {}", count);
    if (const uint32_t count = perfdata::section_cursor(features_, Feature::bpf_btf).u32())
      comment("btf sections : {}", count);
    if (ByteCursor compression = perfdata::section_cursor(features_, Feature::compressed); !compression.at_end()) {
      compression.u32();
      const bool is_zstd = compression.u32() == 1;
      const uint32_t level = compression.u32();
      comment("compressed : {}, level = {}, ratio = {}", is_zstd ? "Zstd" : "Unknown", level, compression.u32());
    }
    if (!features_.build_ids.empty()) comment("build ids : {}", features_.build_ids.size());
    for (const auto& [feature, bytes] : features_.sections) {
      if (feature > Feature::boot_id) comment("unknown feature {} : {} bytes", raw(feature), bytes.size());
    }
    if (features_.byte_swapped) comment("byte order : not this machine's");
    comment("scorch trailer : {}",
            header_.trailer ? fmt::format("{} bytes of names", header_.trailer->names.size()) : "none");
  }

  Output& output_;
  const perfdata::Header& header_;
  const perfdata::Features& features_;
  perfdata::Hardware hardware_;
};

}  // namespace

void write_header_text(Output& output, const perfdata::Header& header) {
  HeaderComments(output, header).write();
}

}  // namespace scorch::script
