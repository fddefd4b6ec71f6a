#include "support/profiles.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/text.h"
#include "model/profile/builder.h"

namespace scorch::test {
namespace {

/// Removes the last `mark` and what follows it from `text`, and returns what followed.
std::string_view take_suffix(std::string_view& text, char mark) {
  const size_t position = text.rfind(mark);
  if (position == std::string_view::npos) return {};
  const std::string_view suffix = text.substr(position + 1);
  text = text.substr(0, position);
  return suffix;
}

class ProfileLines {
 public:
  void add(std::string_view line) {
    const std::vector<std::string_view> attributes = split(take_suffix(line, ' '), ',');
    const std::vector<std::string_view> names = split(line, ';');
    std::vector<profile::LocationId> stack;
    for (size_t index = names.size() - 1; index > 0; --index) {
      stack.push_back(location(names[index]));
    }

    const uint64_t samples = parse_integer<uint64_t>(attributes.at(0)).value();
    profile::Entry entry{.weight = {samples, samples * 1000},
                         .level = names.back().starts_with("kernel!") ? CpuLevel::kernel : CpuLevel::user};
    std::string_view event_name = "cpu-clock";
    for (std::string_view key : std::span(attributes).subspan(1)) {
      const std::string_view value = take_suffix(key, '=');
      if (key == "event") {
        event_name = value;
      } else if (!set_field(entry, key, value)) {
        entry.attributes = builder_.attributes().with(entry.attributes, key, value);
      }
    }
    entry.event = event(event_name);
    entry.thread = thread(names[0]);
    builder_.add(entry, stack);
  }

  profile::Profile finish() && { return std::move(builder_).finish(); }

 private:
  static bool set_field(profile::Entry& entry, std::string_view key, std::string_view value) {
    const std::map<std::string_view, CpuLevel> levels = {{"kernel", CpuLevel::kernel},
                                                         {"user", CpuLevel::user},
                                                         {"hypervisor", CpuLevel::hypervisor},
                                                         {"guest-kernel", CpuLevel::guest_kernel},
                                                         {"guest-user", CpuLevel::guest_user}};
    if (key == "period") {
      entry.weight.period = parse_integer<uint64_t>(value).value();
    } else if (key == "cpu") {
      entry.cpu = parse_integer<int32_t>(value).value();
    } else if (key == "time") {
      entry.time = parse_integer<uint64_t>(value).value();
    } else if (key == "level") {
      entry.level = levels.at(value);
    } else {
      return false;
    }
    return true;
  }

  EventId event(std::string_view name) {
    const auto [place, is_new] = events_.try_emplace(name);
    profile::EventKind kind = name.ends_with("-clock") ? profile::EventKind::cpu_time : profile::EventKind::occurrences;
    if (name == "off-cpu") kind = profile::EventKind::blocked_time;
    if (is_new)
      place->second = builder_.event({.name = std::string(name), .kind = kind, .unit = records::unit_of(kind)});
    return place->second;
  }

  profile::ThreadId thread(std::string_view text) {
    profile::Thread thread{.pid = 1, .tid = 1, .comm = text};
    const std::vector<std::string_view> parts = split(text, '/');
    if (parts.size() == 3 && parse_integer<Pid>(parts[1])) {
      thread = {parse_integer<Pid>(parts[1]).value(), parse_integer<Pid>(parts[2]).value(), parts[0]};
    }
    return builder_.thread(thread);
  }

  ModuleId module(std::string_view name) {
    if (name == "unknown") return ModuleId::unknown;
    if (name == "kernel") return builder_.module({.kind = ModuleKind::kernel, .path = "[kernel.kallsyms]"});
    if (name == "jit") return builder_.module({.kind = ModuleKind::jit, .name = "[JIT] tid 1", .pid = 1});
    return builder_.module({.kind = ModuleKind::file, .path = "/bin/" + std::string(name)});
  }

  profile::LocationId location(std::string_view text) {
    if (text == "[truncated]") return builder_.truncation();
    std::string_view binary = "app";
    if (text.find('!') != std::string_view::npos) {
      binary = text;
      text = take_suffix(binary, '!');
    }
    const uint64_t offset = parse_integer<uint64_t>(take_suffix(text, '+'), 0).value_or(0);

    std::vector<profile::Builder::NamedFrame> frames;
    for (std::string_view function : split(text, '>')) {
      std::string_view file = take_suffix(function, '@');
      const uint32_t line = parse_integer<uint32_t>(take_suffix(file, ':')).value_or(0);
      frames.push_back({function, file, line});
    }
    std::reverse(frames.begin(), frames.end());
    return builder_.location(module(binary), offset, frames);
  }

  profile::Builder builder_;
  std::map<std::string_view, EventId> events_;
};

}  // namespace

profile::Profile profile_of(const std::vector<std::string_view>& lines) {
  ProfileLines parser;
  for (const std::string_view line : lines) {
    parser.add(line);
  }
  return std::move(parser).finish();
}

}  // namespace scorch::test
