#include "perf/kernel/tracing_data.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "base/file.h"
#include "perf/kernel/probe.h"
#include "perf/kernel/tracepoints.h"

namespace scorch::kernel {
namespace {

/// The names of tracepoints, by system.
using TracepointNames = std::map<std::string, std::set<std::string>>;

Result<TracepointNames> tracepoint_names(std::span<const EventSpec> events, const std::string& tracefs) {
  TracepointNames names;
  std::vector<Tracepoint> everything;
  for (const EventSpec& event : events) {
    if (event.attr.type != PERF_TYPE_TRACEPOINT) continue;
    if (const size_t colon = event.tracepoint.find(':'); colon != std::string::npos) {
      names[event.tracepoint.substr(0, colon)].insert(event.tracepoint.substr(colon + 1));
      continue;
    }
    // It was given by number, as in tracepoint/config=316/.
    SCORCH_TRY(check_tracefs(tracefs));
    if (everything.empty()) everything = find_tracepoints(tracefs, "*", "*");
    const auto found = std::ranges::find(everything, event.attr.config, &Tracepoint::id);
    if (found == everything.end()) return fail("no tracepoint has the number {}", event.attr.config);
    names[found->system].insert(found->name);
  }
  return names;
}

Result<> append_sized_file(ByteWriter& writer, const std::string& path) {
  SCORCH_ASSIGN(const std::string text, read_file(path));
  writer.u64(text.size());
  writer.bytes(as_bytes(text));
  return {};
}

Result<> append_formats(ByteWriter& writer, const std::string& system_folder, const std::set<std::string>& names) {
  writer.u32(static_cast<uint32_t>(names.size()));
  for (const std::string& name : names) {
    SCORCH_TRY(append_sized_file(writer, fmt::format("{}/{}/format", system_folder, name)));
  }
  return {};
}

}  // namespace

Result<ByteBuffer> tracing_data(std::span<const EventSpec> events, const EventRoots& roots) {
  const auto probed = std::ranges::find_if(events, [](const EventSpec& event) { return event.probe != nullptr; });
  const std::string& tracefs = probed != events.end() ? probed->probe->tracefs() : roots.tracefs;
  SCORCH_ASSIGN(TracepointNames names, tracepoint_names(events, tracefs));
  ByteBuffer buffer;
  if (names.empty()) return buffer;

  ByteWriter writer(buffer);
  writer.bytes(as_bytes("\027\010Dtracing"));
  writer.c_string("0.6");
  writer.u8(std::endian::native == std::endian::big ? 1 : 0);
  writer.u8(sizeof(long));
  writer.u32(static_cast<uint32_t>(sysconf(_SC_PAGESIZE)));

  const std::string folder = tracefs + "/events/";
  for (const char* header : {"header_page", "header_event"}) {
    writer.c_string(header);
    SCORCH_TRY(append_sized_file(writer, folder + header));
  }
  SCORCH_TRY(append_formats(writer, folder + "ftrace", names["ftrace"]));
  names.erase("ftrace");
  writer.u32(static_cast<uint32_t>(names.size()));
  for (const auto& [system, members] : names) {
    writer.c_string(system);
    SCORCH_TRY(append_formats(writer, folder + system, members));
  }

  // No kernel symbols; the strings that some fields point to; no names of processes.
  writer.u32(0);
  const std::string strings = read_file(tracefs + "/printk_formats").value_or("");
  writer.u32(static_cast<uint32_t>(strings.size()));
  writer.bytes(as_bytes(strings));
  writer.u64(0);
  return buffer;
}

}  // namespace scorch::kernel
