// Every key that rows can be grouped, ordered and filtered by. A new key is one row in key_registry.cpp.
#pragma once

#include <compare>
#include <span>
#include <string_view>

#include "model/profile/profile.h"

namespace scorch::analysis {

/// Where a row's values come from. Each field means something only as far as the row's keys look at it.
struct KeyValues {
  profile::ThreadId thread{};
  int32_t cpu = -1;
  /// As `Entry::time`.
  Nanoseconds time = 0;
  CpuLevel level = CpuLevel::unknown;
  records::StackEnd stack_end = records::StackEnd::root;
  profile::AttributeSetId attributes = profile::AttributeSetId::none;
  /// Also gives the module.
  profile::FunctionId symbol{};
  /// An index into `Profile::frames`, for the source line and the inlined function.
  uint32_t frame = 0;
};

/// The part of `KeyValues` that a key reads. Samples that agree in it are grouped without a look at their values.
enum class Aspect : uint8_t {
  // These describe a whole sample.
  thread,
  cpu,
  time,
  level,
  stack_end,
  attributes,
  // These describe code, so each frame of a stack has a value of its own.
  binary,
  function,
  source_line,
  source_file,
};

/// Which fields of `KeyValue` a key fills, and so how it is written.
enum class KeyType : uint8_t { text, number, text_and_number, address, timestamp };

/// A key's value, in a form that compares without being formatted.
struct KeyValue {
  std::string_view text;
  int64_t number = 0;
  /// 0 where it is not known.
  uint64_t address = 0;

  auto operator<=>(const KeyValue&) const = default;
};

/// Which profiles have a key.
enum class KeyScope : uint8_t {
  all,
  /// A server does not store it. There the word names a label, as it did before the key existed.
  files,
  memory_accesses,
  branches,
};

struct KeyDefinition {
  /// As `--sort`, JSON and CSV spell it.
  std::string_view name;
  std::string_view alias;
  std::string_view heading;
  Aspect aspect = Aspect::attributes;
  KeyType type = KeyType::text;
  KeyScope scope = KeyScope::files;
  /// What a profile must keep apart for it.
  profile::Detail needs;
  /// For `Aspect::function`: an inlined function is a value of its own.
  bool sees_inlined = false;
  /// A key that comes with it, because its values mean nothing alone.
  std::string_view companion;
  /// Without one, the value is the text of the attribute that has the key's name.
  KeyValue (*value)(const profile::Profile&, const KeyValues&) = nullptr;
};

/// In the order in which help lists them, and in which an abbreviation is tried.
std::span<const KeyDefinition> key_registry();

/// "kernel", "guest-user"
std::string_view level_name(CpuLevel level);
/// perf's mark before a symbol: one of k . H g u
char level_mark(CpuLevel level);

}  // namespace scorch::analysis
