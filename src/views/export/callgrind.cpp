#include "views/export/callgrind.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "base/numbering.h"
#include "base/text.h"
#include "model/analysis/call_graph.h"

namespace scorch::exports {
namespace {

class CallgrindWriter {
 public:
  CallgrindWriter(Output& output, const profile::Profile& profile, const CallgrindLayout& layout)
      : output_(output), profile_(profile), layout_(layout) {
    for (const EventId event : profile.events.ids()) {
      if (profile.events[event].total.samples > 0) gather(event);
    }
    // A function belongs to the file of its first instruction that has one.
    homes_.resize(profile.functions.size());
    for (const profile::LocationId id : profile.locations.ids()) {
      std::string_view& home = homes_[profile.locations[id].symbol];
      if (home.empty()) home = own_frame(id).file;
    }
  }

  void write() {
    write_header();
    if (!roots_.empty()) start_function(layout_.root_object, "", layout_.root_function);
    for (const auto& [callee, call] : roots_) {
      write_call(callee, call, "0 0");
    }
    for (const auto& [function, sites] : functions_) {
      start_function(object_of(function), homes_[function], profile_.functions[function].name);
      for (const auto& [location, site] : sites) {
        write_site(location, site);
      }
    }
  }

 private:
  using Costs = std::vector<uint64_t>;
  struct Call {
    profile::LocationId target{};
    uint64_t count = 0;
    Costs costs;
  };
  using Calls = std::map<profile::FunctionId, Call>;
  struct Site {
    Costs costs;
    Calls calls;
  };

  void gather(EventId event) {
    const auto add = [&](Costs& costs, const profile::Weight& weight) {
      costs.resize(layout_.columns.size());
      for (size_t index = 0; index < costs.size(); ++index) {
        if (layout_.columns[index].event == event) costs[index] += weight.*layout_.columns[index].counted;
      }
    };
    const auto add_call = [&](Calls& calls, const analysis::CallGraph::Arc& arc) {
      Call& call = calls.try_emplace(arc.callee, Call{.target = arc.target}).first->second;
      call.count += arc.count;
      add(call.costs, arc.weight);
    };
    const auto site_at = [&](profile::LocationId id) -> Site& { return functions_[profile_.locations[id].symbol][id]; };

    const analysis::CallGraph graph = analysis::build_call_graph(profile_, {event});
    for (const analysis::CallGraph::Cost& cost : graph.costs) {
      add(site_at(cost.location).costs, cost.weight);
    }
    for (const analysis::CallGraph::Arc& arc : graph.arcs) {
      add_call(site_at(arc.site).calls, arc);
    }
    for (const analysis::CallGraph::Arc& arc : graph.roots) {
      add_call(roots_, arc);
    }
  }

  void write_header() {
    output_.print("# callgrind format\nversion: 1\ncreator: {}\n", layout_.creator);
    if (const std::vector<std::string>& words = profile_.metadata.command_line; !words.empty()) {
      output_.print("cmd: {}\n", printable(fmt::format("{}", fmt::join(words, " "))));
    }
    output_.write("positions: instr line\n");
    std::string names;
    Costs totals;
    for (const CallgrindLayout::Column& column : layout_.columns) {
      if (!column.description.empty()) output_.print("event: {} : {}\n", column.name, printable(column.description));
      names += ' ' + column.name;
      totals.push_back(profile_.events[column.event].total.*column.counted);
    }
    output_.print("events:{}\nsummary: {}\n", names, fmt::join(totals, " "));
  }

  void start_function(std::string_view object, std::string_view file, std::string_view name) {
    output_.put('\n');
    write_name("ob", objects_, object);
    write_name("fl", files_, file);
    write_name("fn", names_, name);
    current_file_ = file;
  }

  void write_site(profile::LocationId location, const Site& site) {
    const std::string_view file = own_frame(location).file;
    if (!file.empty() && std::exchange(current_file_, file) != file) write_name("fi", files_, file);
    const std::string position = position_of(location);
    if (!site.costs.empty()) output_.print("{} {}\n", position, fmt::join(site.costs, " "));
    for (const auto& [callee, call] : site.calls) {
      write_call(callee, call, position);
    }
  }

  void write_call(profile::FunctionId callee, const Call& call, std::string_view position) {
    write_name("cob", objects_, object_of(callee));
    // callgrind_annotate takes the working folder off "fl" but not off "cfl", and would list the callee twice.
    if (!layout_.compress_names || homes_[callee] != current_file_) write_name("cfl", files_, homes_[callee]);
    write_name("cfn", names_, profile_.functions[callee].name);
    output_.print("calls={} {}\n{} {}\n", call.count, position_of(call.target), position, fmt::join(call.costs, " "));
  }

  void write_name(std::string_view key, Numbering<std::string_view>& known, std::string_view name) {
    if (trimmed(name).empty()) name = "???";
    const size_t count = known.values().size();
    const uint32_t index = known(name);
    // A bare name that starts with a bracket could be taken for a number.
    if (!layout_.compress_names && !trimmed(name).starts_with('(')) {
      output_.print("{}={}\n", key, printable(name));
    } else if (index == count) {
      output_.print("{}=({}) {}\n", key, index + 1, printable(name));
    } else {
      output_.print("{}=({})\n", key, index + 1);
    }
  }

  /// Inlined code counts on the line that it was inlined at, which keeps a function's cost in one piece.
  const profile::Frame& own_frame(profile::LocationId id) const { return profile_.frames_at(id).back(); }

  std::string position_of(profile::LocationId id) const {
    return fmt::format("{:#x} {}", raw(profile_.locations[id].link_address), own_frame(id).line);
  }

  std::string_view object_of(profile::FunctionId function) const {
    const Module& module = profile_.modules[profile_.functions[function].module];
    return module.kind == ModuleKind::file ? module.path : module.name;
  }

  Output& output_;
  const profile::Profile& profile_;
  const CallgrindLayout& layout_;
  std::map<profile::FunctionId, std::map<profile::LocationId, Site>> functions_;
  Calls roots_;
  IdVector<profile::FunctionId, std::string_view> homes_;
  Numbering<std::string_view> objects_;
  Numbering<std::string_view> files_;
  Numbering<std::string_view> names_;
  std::string_view current_file_;
};

}  // namespace

std::string callgrind_event_name(std::string_view name) {
  std::string word(name);
  std::ranges::replace_if(
      word, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
  return word;
}

CallgrindLayout default_callgrind_layout(const profile::Profile& profile) {
  CallgrindLayout layout;
  const auto add = [&](CallgrindLayout::Column column) {
    if (std::isalpha(static_cast<unsigned char>(column.name[0])) == 0) column.name.insert(0, "e");
    while (std::ranges::count(layout.columns, column.name, &CallgrindLayout::Column::name) > 0) {
      column.name += '_';
    }
    layout.columns.push_back(std::move(column));
  };
  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    if (event.total.samples == 0) continue;
    const std::string name = callgrind_event_name(event.name);
    if (event.total.period > 0)
      add({name, id, &profile::Weight::period, event.name + (event.unit == profile::Unit::nanoseconds ? " (ns)" : "")});
    add({name + "_samples", id, &profile::Weight::samples, event.name + " (samples)"});
  }
  // Readers refuse a file without a column.
  if (layout.columns.empty() && !profile.events.empty()) add({.name = "samples"});
  return layout;
}

void write_callgrind(Output& output, const profile::Profile& profile, const CallgrindLayout& layout) {
  CallgrindWriter(output, profile, layout).write();
}

}  // namespace scorch::exports
