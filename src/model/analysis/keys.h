// The keys that a user chose: parsing them, and reading and comparing their values.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/analysis/key_registry.h"

namespace scorch::analysis {

class Key {
 public:
  /// The key of that name in the registry, which must have it.
  static Key named(std::string_view name);
  /// One of a fleet's labels.
  static Key label(std::string_view name);
  /// A field of a tracepoint.
  static Key field(std::string_view name);

  enum class BranchEnd : uint8_t { source, target };
  /// This key, which describes code, for one end of a branch: "symbol_from" or "symbol_to".
  Key at(BranchEnd end) const;

  /// As JSON and CSV spell it.
  const std::string& name() const { return name_; }
  /// For a column: "Shared Object".
  const std::string& heading() const { return heading_; }
  const KeyDefinition& definition() const { return *definition_; }
  bool is_label() const { return definition_->name.empty() && definition_->scope == KeyScope::all; }
  bool is_field() const { return definition_->name.empty() && definition_->scope == KeyScope::files; }

  /// A branch's target is an attribute of its entry, whatever the key then reads of that code.
  Aspect aspect() const { return at_target_ ? Aspect::attributes : definition_->aspect; }
  /// Whether each frame of a stack has a value of its own, as opposed to the whole sample.
  bool describes_code() const { return aspect() >= Aspect::binary; }

  /// `values`, with the code that this key looks at.
  KeyValues looked_at(const profile::Profile& profile, KeyValues values) const;
  KeyValue value(const profile::Profile& profile, const KeyValues& values) const;
  /// Not yet printable. It is the same in every profile, so rows of two profiles match by it.
  std::string text(const profile::Profile& profile, const KeyValues& values) const;
  /// The same, except that a function goes by `Function::symbol`, which its namesakes share.
  std::string plain_text(const profile::Profile& profile, const KeyValues& values) const;
  /// For a key of functions.
  const profile::Function& function(const profile::Profile& profile, const KeyValues& values) const;
  /// `function` was once another name for the key `symbol`, so scripts read its values from the field of that name.
  /// This is that field, unless one of `keys` has it. Empty for any other key.
  std::string released_name(std::span<const Key> keys) const;
  /// For a key of functions: the field of JSON and CSV that has `text`, where that is not `plain_text`.
  std::string distinct_name() const { return "distinct_" + name_; }

 private:
  explicit Key(const KeyDefinition& definition)
      : definition_(&definition), name_(definition.name), heading_(definition.heading) {}

  const KeyDefinition* definition_;
  std::string name_;
  std::string heading_;
  bool at_target_ = false;
};

using Keys = std::vector<Key>;

/// Where the samples come from, which decides the keys that they have.
struct KeyContext {
  profile::Subject subject = profile::Subject::samples;
  /// Then a word that is no key names a label.
  bool from_server = false;
  /// Then it names a field of a tracepoint. Whoever reads the recording must check that there is such a field.
  bool has_fields = false;
};

/// "comm,dso,sym". As in perf, any start of a name will do. Among branches, "symbol" stands for both ends.
Result<Keys> parse_keys(std::string_view list, KeyContext context = {});
Failure no_such_key(std::string_view word, KeyContext context);
/// "comm, pid, tid, ...", for help and messages.
std::string key_names(KeyContext context = {});

bool has_aspect(const Keys& keys, Aspect aspect);
bool has_inlined_rows(const Keys& keys);
/// Whether rows stand for source lines or source files.
bool has_source_key(const Keys& keys);

/// The least that a profile must hold for these keys. `children` adds stacks.
profile::Detail detail_for(const Keys& keys, bool children);

std::strong_ordering compare_keys(const profile::Profile& profile, std::span<const Key> keys, const KeyValues& left,
                                  const KeyValues& right);

}  // namespace scorch::analysis
