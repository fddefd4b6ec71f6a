// Sysfs and tracefs trees of machines that this one is not.
#pragma once

#include <fmt/format.h>

#include <map>

#include "perf/kernel/event_roots.h"
#include "support/paths.h"

namespace scorch::test {

class FakeMachine {
 public:
  using Files = std::map<std::string, std::string>;

  kernel::EventRoots roots() const { return {.sysfs = folder_ / "sys", .tracefs = folder_ / "tracing"}; }

  void add_pmu(const std::string& name, unsigned type, Files files) const {
    files["type"] = fmt::to_string(type);
    for (const auto& [file, text] : files) {
      folder_.write(fmt::format("sys/bus/event_source/devices/{}/{}", name, file), text + "\n");
    }
  }

  /// As AMD's, whose event number has two parts.
  void add_core(const std::string& name, unsigned type, Files files = {}) const {
    files.insert({{"format/event", "config:0-7,32-35"},
                  {"format/umask", "config:8-15"},
                  {"format/edge", "config:18"},
                  {"format/cmask", "config:24-31"},
                  {"format/ldlat", "config1:0-15"},
                  {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"}});
    add_pmu(name, type, files);
  }

  void add_hybrid_cores() const {
    add_core("cpu_core", 4, {{"cpus", "0-3"}, {"events/slots", "event=0x00,umask=0x4"}});
    add_core("cpu_atom", 8, {{"cpus", "4-5"}});
  }

  void add_memory_controllers() const {
    for (unsigned number = 0; number < 2; ++number) {
      add_pmu(fmt::format("uncore_imc_{}", number), 20 + number,
              {{"cpumask", "0"},
               {"format/event", "config:0-7"},
               {"format/umask", "config:8-15"},
               {"events/cas_count_read", "event=0x04,umask=0x03"},
               {"events/cas_count_read.scale", "6.103515625e-5"},
               {"events/cas_count_read.unit", "MiB"},
               {"events/clockticks", "event=0x00"}});
    }
  }

  /// A file below /sys/devices/system/cpu.
  void describe_cpus(const std::string& file, const std::string& text) const {
    folder_.write("sys/devices/system/cpu/" + file, text + "\n");
  }

  void add_tracepoint(const std::string& system, const std::string& name, unsigned id) const {
    folder_.write(fmt::format("tracing/events/{}/{}/id", system, name), fmt::format("{}\n", id));
    folder_.write(fmt::format("tracing/events/{}/{}/format", system, name),
                  fmt::format("name: {}\nID: {}\nformat:\n"
                              "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                              "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
                              "\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:0;\n\n"
                              "print fmt: \"comm=%s\", REC->comm\n",
                              name, id));
    folder_.write("tracing/events/header_page",
                  "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n");
    folder_.write("tracing/events/header_event", "# compressed entry header\n");
  }

 private:
  ScratchFolder folder_;
};

}  // namespace scorch::test
