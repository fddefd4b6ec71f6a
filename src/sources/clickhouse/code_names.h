#pragma once

#include <map>

#include "base/hash_map.h"
#include "model/profile/builder.h"
#include "sources/clickhouse/server.h"

namespace scorch::clickhouse {

/// The stacks and locations behind the ids in a server's answer.
class CodeNames {
 public:
  struct Code {
    std::string_view event;
    std::string_view comm;
    CpuLevel level{};
    /// Innermost first.
    std::vector<profile::LocationId> stack;
    /// The module and the function of the sampled instruction.
    const Module* module = nullptr;
    profile::Function function;
  };

  /// `ids` are of stacks, and may repeat.
  Result<> fetch(const Server& server, std::vector<uint64_t> ids, const profile::Detail& detail,
                 profile::Builder& builder);
  /// For an id that was fetched.
  const Code& at(uint64_t id) const { return code_.at(id); }
  /// Adds why modules lack names, and a warning if rows held values that only a newer scorch knows.
  void add_problems_to(profile::Profile& profile) const;

 private:
  struct Location {
    profile::LocationId id{};
    const Module* module = nullptr;
    profile::Function function;
  };

  Result<> fetch_locations(const Server& server, std::vector<uint64_t> ids, const profile::Detail& detail,
                           profile::Builder& builder);

  std::string stack_rows_;
  std::string location_rows_;
  std::string signature_rows_;
  std::map<ModuleId, Module> modules_;
  std::map<std::pair<std::string, BuildId>, std::string> problems_;
  HashMap<uint64_t, Location> locations_;
  HashMap<uint64_t, Code> code_;
  bool has_signatures_ = true;
  bool met_unknown_level_ = false;
  bool met_unknown_kind_ = false;
};

}  // namespace scorch::clickhouse
