#include "model/analysis/blocking_calls.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace scorch::analysis {
namespace {

namespace attribute = profile::attribute;
using profile::Frame;
using profile::Profile;

enum class Owner : uint8_t { kernel, library, user };

/// How the names of files and of functions start that belong to a language's own library, separated by spaces. The
/// functions count wherever they are, since they get inlined and linked statically.
constexpr std::string_view library_files =
    "libc.so libc- libc.musl ld-linux ld-musl libpthread librt libstdc++ libc++ libgcc_s libgomp libaio liburing "
    "[vdso]";
constexpr std::string_view library_functions =
    "std:: <std:: core:: <core:: alloc:: __ _IO_ _dl_ pthread_ futex_ lll_ sem_ runtime. runtime/ internal/ syscall. "
    "sync. sync/ os. net. time. io. bufio. golang.org/x/sys/";
/// The whole names of the C library's functions that wait, for a program that links it statically.
constexpr std::string_view library_calls =
    "accept accept4 clock_nanosleep connect epoll_pwait epoll_wait fdatasync flock fread fsync fwrite nanosleep open "
    "pause poll ppoll pread pread64 pselect pwrite pwrite64 read readv recv recvfrom recvmsg select send sendmsg "
    "sendto "
    "sleep syscall usleep vfork wait wait4 waitid waitpid write writev";

Owner owner_of(const Profile& profile, const profile::Function& function) {
  static const std::vector<std::string_view> files = split(library_files, ' ');
  static const std::vector<std::string_view> functions = split(library_functions, ' ');
  static const std::vector<std::string_view> calls = split(library_calls, ' ');
  const Module& module = profile.modules[function.module];
  if (module.in_kernel()) return Owner::kernel;
  const bool is_library =
      std::ranges::any_of(files, [&](std::string_view start) { return module.name.starts_with(start); }) ||
      std::ranges::any_of(functions, [&](std::string_view start) { return function.symbol.starts_with(start); }) ||
      std::ranges::count(calls, function.symbol) > 0;
  return is_library ? Owner::library : Owner::user;
}

/// "usleep" for the C library's own aliases of it, such as "__GI___usleep".
std::string_view public_name(std::string_view name) {
  name = name.substr(0, name.find('@'));
  for (const std::string_view prefix : {"__GI_", "___", "__libc_", "__new_", "_IO_new_", "_IO_", "__"}) {
    if (name.starts_with(prefix) && name.size() > prefix.size()) name.remove_prefix(prefix.size());
  }
  return name;
}

struct BlockingCall {
  /// The innermost frame of the user's own code, and the library's frame that it called. Either may be null.
  const Frame* caller = nullptr;
  const Frame* call = nullptr;
};

BlockingCall find_call(const Profile& profile, const profile::Entry& entry,
                       const IdVector<profile::FunctionId, Owner>& owners) {
  const Frame* innermost_library = nullptr;
  const Frame* call = nullptr;
  const Frame* last = nullptr;
  profile::LocationId location = entry.leaf;
  for (profile::StackId next = entry.callers;; next = profile.stacks[next].caller) {
    for (const Frame& frame : profile.frames_at(location)) {
      const bool is_cut = profile.functions[frame.function].module == ModuleId::truncated;
      if (owners[frame.function] == Owner::user) return {&frame, is_cut ? innermost_library : call};
      if (owners[frame.function] == Owner::library) call = &frame;
      if (innermost_library == nullptr) innermost_library = call;
      last = &frame;
    }
    if (next == profile::StackId::none) break;
    location = profile.stacks[next].location;
  }
  // A library's or the kernel's own thread.
  return {innermost_library != nullptr ? innermost_library
          : entry.callers == profile::StackId::none
              ? last
              : &profile.frames_at(profile.stacks[entry.callers].location).back()};
}

}  // namespace

void add_blocking_calls(Profile& profile) {
  if (!profile.detail.stacks || !profile.attributes.has_any(attribute::state)) return;
  IdVector<profile::FunctionId, Owner> owners;
  for (const profile::Function& function : profile.functions) {
    owners.add(owner_of(profile, function));
  }
  profile::AttributeSets& sets = profile.attributes;
  for (profile::Entry& entry : profile.entries) {
    if (!records::has_waits(profile.events[entry.event].kind)) continue;
    const auto [caller, call] = find_call(profile, entry, owners);
    entry.attributes = sets.with(entry.attributes, attribute::caller, profile.functions[caller->function].name);
    if (call != nullptr) {
      entry.attributes =
          sets.with(entry.attributes, attribute::call, public_name(profile.functions[call->function].symbol));
    }
    if (caller->line != 0 && sets.find<std::string_view>(entry.attributes, attribute::state) == attribute::blocked) {
      entry.attributes = sets.with(entry.attributes, attribute::call_site,
                                   fmt::format("{}:{}", base_name(caller->file), caller->line));
    }
  }
}

}  // namespace scorch::analysis
