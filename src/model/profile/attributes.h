// What only some samples have: the memory level that served a load, a branch's target, the labels of a fleet.
//
// A source gives an entry a set of named values. A row in the registry of keys (model/analysis/key_registry.cpp) then
// lets users sort and filter by one, and pprof's export writes them all as labels.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "base/hash_map.h"
#include "base/string_arena.h"
#include "base/trie.h"
#include "model/profile/ids.h"

namespace scorch::profile {

/// The names of the attributes that scorch sets, and their values. A fleet's labels go by their own keys.
namespace attribute {
/// On a hybrid processor, the PMU of the kind of core that took the sample, such as "cpu_atom".
inline constexpr std::string_view pmu = "pmu";
/// On a server, a process's arguments. A file's profile has them in `Thread::command_line`.
inline constexpr std::string_view command_line = "cmdline";
/// "load", "store", "prefetch", "execute" or "unknown"
inline constexpr std::string_view operation = "op";
/// What served an access: "l1", "fill_buffer", "l2", "l3", "other_cache", "dram", "remote", "other" or "unknown".
inline constexpr std::string_view memory_level = "mem";
/// "hit" or "miss" in the first-level cache. Absent where the hardware does not tell.
inline constexpr std::string_view l1_cache = "l1";
/// "miss" if every level of the TLB missed. For an access, otherwise which level hit.
inline constexpr std::string_view tlb = "tlb";
/// "miss" if a fetch missed the first level of the TLB.
inline constexpr std::string_view l1_tlb = "l1_tlb";
/// "hitm" if the data was found modified in another core's cache.
inline constexpr std::string_view snoop = "snoop";
/// "locked" for an atomic access.
inline constexpr std::string_view lock = "lock";
/// "skid" if the hardware could not tell the instruction, so that the entry's leaf is a later one.
inline constexpr std::string_view skid = "skid";
/// The variable that holds the data, or else the kind of memory, such as "[heap]"; and the mapping's name.
inline constexpr std::string_view data_symbol = "symbol_daddr";
inline constexpr std::string_view data_module = "dso_daddr";
/// A number. See `Detail::data_addresses`.
inline constexpr std::string_view data_address = "daddr";
/// A location.
inline constexpr std::string_view branch_target = "target";
/// "predicted" or "mispredicted". Absent where the hardware does not tell, and for an op that is no branch.
inline constexpr std::string_view prediction = "prediction";

/// The entries of `off-cpu`, `runnable` and `wall` have one of the three values below.
inline constexpr std::string_view state = "state";
inline constexpr std::string_view running = "running";
inline constexpr std::string_view runnable = "runnable";
inline constexpr std::string_view blocked = "blocked";
/// What a blocked thread waited for, such as "lock", and the name of the thread that ended the wait, or "[timer]".
inline constexpr std::string_view wait_kind = "kind";
inline constexpr std::string_view waker = "waker";
/// With `WaitDetail::by_waker`, the name of the thread that waited.
inline constexpr std::string_view waiter = "waiter";
/// The innermost function of the user's own code, the library's function that it called, and "file.c:12" of that call.
inline constexpr std::string_view caller = "caller";
inline constexpr std::string_view call = "call";
inline constexpr std::string_view call_site = "callsite";
/// For a wait, the next few of the user's functions that led to `caller`, as in "lock_row < update < main".
inline constexpr std::string_view called_from = "calledfrom";
/// Has the value below for time that is on the critical path by a guess.
inline constexpr std::string_view link = "link";
inline constexpr std::string_view guessed = "guessed";
/// In the event of wakers that `Detail::history` adds, the id of the thread that waited.
inline constexpr std::string_view waiter_tid = "waiter_tid";
/// Numbers, on the clock of samples. See `WaitDetail::marks_longest` and `Detail::history`. Without a
/// `Measure::duration`, the entry is of many short waits that lie somewhere between the two.
inline constexpr std::string_view began_at = "began_at";
inline constexpr std::string_view ended_at = "ended_at";
}  // namespace attribute

using AttributeValue = std::variant<std::string_view, uint64_t, LocationId>;

struct Attribute {
  std::string_view name;
  AttributeValue value;

  bool operator==(const Attribute&) const = default;
  bool operator<(const Attribute& other) const { return name != other.name ? name < other.name : value < other.value; }
};

/// Interns sets of attributes, and owns their text. Each set is another set plus one attribute, so sets that start
/// alike share their memory: add the attribute that varies most last, and always add in the same order.
///
/// Ids depend on the order in which sets were made, so they must not reach an output.
class AttributeSets {
 public:
  /// `set`, which may be none, plus an attribute that it does not have yet.
  AttributeSetId with(AttributeSetId set, std::string_view name, const AttributeValue& value);

  /// Nothing if the set has no such attribute, or if its value is of another type.
  template <class Value>
  std::optional<Value> find(AttributeSetId set, std::string_view name) const {
    return value_as<Value>(holder_of(set, name));
  }
  /// In the order in which they were added.
  std::vector<Attribute> list(AttributeSetId set) const;

  /// Whether any set has the attribute.
  bool has_any(std::string_view name) const;

  /// One attribute of every set, for a pass over many entries. It looks each set up once, and not once per entry.
  class Column {
   public:
    template <class Value>
    std::optional<Value> find(AttributeSetId set) const {
      return sets_->value_as<Value>(set == AttributeSetId::none ? set : holders_[set]);
    }
    std::string_view text(AttributeSetId set) const { return find<std::string_view>(set).value_or(""); }

   private:
    friend class AttributeSets;
    const AttributeSets* sets_ = nullptr;
    IdVector<AttributeSetId, AttributeSetId> holders_;
  };
  /// Valid while these sets stay where they are.
  Column column(std::string_view name) const;

  /// Copies all of `other`, whose locations `relocate` translates. Returns the id here of each set there.
  /// Like stacks, equal sets may then stand twice: there may be one for each sample, and views compare their values.
  IdVector<AttributeSetId, AttributeSetId> add_all(const AttributeSets& other,
                                                   const std::function<LocationId(LocationId)>& relocate);

  size_t size() const { return sets_.nodes().size(); }

 private:
  enum class Type : uint32_t { text, number, location };

  /// An attribute with its texts replaced by their numbers.
  struct Packed {
    uint32_t name = 0;
    Type type = Type::text;
    uint64_t value = 0;

    bool operator==(const Packed&) const = default;
    friend size_t hash_value(const Packed& packed) { return packed.value * 0x9e3779b97f4a7c15 + packed.name; }
  };

  uint32_t number_of(std::string_view text);
  /// The part of `set` whose last attribute has that name, or none.
  AttributeSetId holder_of(AttributeSetId set, std::string_view name) const;
  AttributeValue last_value(AttributeSetId set) const;

  template <class Value>
  std::optional<Value> value_as(AttributeSetId holder) const {
    if (holder == AttributeSetId::none) return std::nullopt;
    const AttributeValue value = last_value(holder);
    return std::holds_alternative<Value>(value) ? std::optional(std::get<Value>(value)) : std::nullopt;
  }

  Trie<AttributeSetId, Packed> sets_;
  std::vector<std::string_view> texts_;
  HashMap<std::string_view, uint32_t> text_numbers_;
  StringArena strings_;
};

}  // namespace scorch::profile
