#include "code/dwarf/functions.h"

#include <dwarf.h>

#include "code/dwarf/ranges.h"

namespace scorch::dwarf {
namespace {

/// Visits an entry and those that it was derived from, until `visit` returns false. Real chains have three links at
/// most; a damaged one may be a loop.
template <class Visit>
void follow_origins(std::optional<EntryPlace> place, const Visit& visit) {
  constexpr int max_links = 8;
  for (int link = 0; place && link < max_links; ++link) {
    const Unit& unit = *place->unit;
    EntryReader reader = unit.entries_from(place->offset);
    const Abbreviation* entry = reader.next();
    if (entry == nullptr) return;
    const Attributes attributes = reader.read(*entry);
    if (!visit(unit, attributes)) return;
    place = unit.entry(attributes[Attribute::origin]);
  }
}

std::string_view function_name_at(std::optional<EntryPlace> place) {
  std::string_view linkage_name;
  std::string_view plain_name;
  follow_origins(place, [&](const Unit& unit, const Attributes& attributes) {
    linkage_name = unit.string(attributes[Attribute::linkage_name]);
    if (linkage_name.empty() && plain_name.empty()) plain_name = unit.string(attributes[Attribute::name]);
    return linkage_name.empty();
  });
  return linkage_name.empty() ? plain_name : linkage_name;
}

/// Unlike a linkage name, it is the same for a function's clones and for the variants of a constructor.
std::string_view plain_name_at(std::optional<EntryPlace> place) {
  std::string_view name;
  follow_origins(place, [&](const Unit& unit, const Attributes& attributes) {
    name = unit.string(attributes[Attribute::name]);
    return name.empty();
  });
  return name;
}

/// GCC's partial inlining splits `f.part.0` off `f`, and may then inline it back. It describes that as a call of `f`
/// from the very place where `f` is declared, whereas a real recursive call is in the function's body.
bool is_called_where_declared(const InlinedCall& call, std::optional<EntryPlace> callee) {
  uint64_t line = 0;
  uint64_t column = 0;
  follow_origins(callee, [&](const Unit& /*unit*/, const Attributes& attributes) {
    if (line == 0) line = attributes[Attribute::decl_line].number;
    if (column == 0) column = attributes[Attribute::decl_column].number;
    return line == 0 || (line == call.site.line && column == 0);
  });
  // Clang gives no column for a declaration. There, a function on one line can really call itself.
  return line == call.site.line && column == call.column;
}

bool may_hold_inlined_calls(uint32_t tag) {
  return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
         tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

bool may_hold_top_level_functions(uint32_t tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_compile_unit;
}

/// Right after an entry with children has been read: goes to its sibling.
void pass_children(EntryReader& reader, const Abbreviation& parent) {
  if (reader.jump_over_children(parent)) return;
  for (size_t depth = 1; depth > 0 && !reader.at_end();) {
    const Abbreviation* entry = reader.next();
    if (entry == nullptr) {
      --depth;
      continue;
    }
    reader.skip(*entry);
    if (entry->has_children && !reader.jump_over_children(*entry)) ++depth;
  }
}

}  // namespace

const Function::Body& Function::body() const {
  return body_.get([&] { return read_body(); });
}

Function::Body Function::read_body() const {
  Body body;
  EntryReader reader = unit_.entries_from(offset_);
  const Abbreviation* function = reader.next();
  if (function == nullptr || !function->has_children) return body;
  reader.skip(*function);

  // A call comes after the calls that it lies in, so the highest index at an address is the innermost.
  RangeCollector ranges;
  std::vector<uint32_t> callers = {InlinedCall::no_caller};
  while (!callers.empty() && !reader.at_end()) {
    const Abbreviation* entry = reader.next();
    if (entry == nullptr) {
      callers.pop_back();
      continue;
    }

    uint32_t caller = callers.back();
    if (entry->tag == DW_TAG_inlined_subroutine) {
      const Attributes call = reader.read(*entry);
      const FileLine site{.file = static_cast<uint32_t>(call[Attribute::call_file].number),
                          .line = static_cast<uint32_t>(call[Attribute::call_line].number)};
      body.calls.push_back({.callee = call[Attribute::origin],
                            .site = site,
                            .column = static_cast<uint32_t>(call[Attribute::call_column].number),
                            .caller = caller});
      caller = static_cast<uint32_t>(body.calls.size() - 1);
      ranges.add(unit_, call, caller);
    } else {
      reader.skip(*entry);
    }

    if (!entry->has_children) continue;
    if (may_hold_inlined_calls(entry->tag)) {
      callers.push_back(caller);
    } else {
      pass_children(reader, *entry);
    }
  }
  body.call_at = ranges.finish();
  body.callees = std::vector<Lazy<Callee>>(body.calls.size());
  return body;
}

const InlinedCall* Function::call_at(uint64_t address) const {
  const std::optional<uint32_t> index = body().call_at.find(address);
  return index ? &body().calls[*index] : nullptr;
}

const InlinedCall* Function::caller_of(const InlinedCall& call) const {
  return call.caller == InlinedCall::no_caller ? nullptr : &body().calls[call.caller];
}

const Function::Callee& Function::callee_of(const InlinedCall& call) const {
  const auto index = static_cast<size_t>(&call - body().calls.data());
  return body().callees[index].get([&] {
    const std::optional<EntryPlace> entry = unit_.entry(call.callee);
    Callee callee{.name = function_name_at(entry)};
    if (is_called_where_declared(call, entry)) {
      const InlinedCall* outer = caller_of(call);
      const std::optional<EntryPlace> caller =
          outer != nullptr ? unit_.entry(outer->callee) : EntryPlace{&unit_, offset_};
      callee.is_part_of_caller = plain_name_at(entry) == plain_name_at(caller);
    }
    return callee;
  });
}

std::string_view Function::callee_name(const InlinedCall& call) const {
  return callee_of(call).name;
}

bool Function::rejoins_caller(const InlinedCall& call) const {
  return callee_of(call).is_part_of_caller;
}

SourcePlace Function::declaration() const {
  const EntryPlace entry{&unit_, offset_};
  SourcePlace place{.function = function_name_at(entry)};
  // A definition repeats only what differs from its declaration.
  follow_origins(entry, [&](const Unit& unit, const Attributes& attributes) {
    const Value file = attributes[Attribute::decl_file];
    if (place.file.empty() && file) place.file = unit.lines().path_of(file.number);
    if (place.line == 0) place.line = static_cast<uint32_t>(attributes[Attribute::decl_line].number);
    return place.file.empty() || place.line == 0;
  });
  return place;
}

FunctionIndex::FunctionIndex(const Unit& unit, Reach reach) {
  RangeCollector ranges;
  EntryReader reader = unit.entries_from(unit.header().first_entry);
  while (!reader.at_end()) {
    const uint64_t offset = reader.position();
    const Abbreviation* entry = reader.next();
    if (entry == nullptr) continue;

    if (entry->tag == DW_TAG_subprogram && entry->has_addresses) {
      const auto index = static_cast<uint32_t>(functions_.size());
      if (ranges.add(unit, reader.read(*entry), index)) functions_.emplace_back(unit, offset);
    } else {
      reader.skip(*entry);
    }
    if (reach == Reach::top_level && entry->ends_with_sibling && !may_hold_top_level_functions(entry->tag)) {
      complete_ &= !reader.jump_over_children(*entry);
    }
  }
  function_at_ = ranges.finish();
  damaged_ = !reader.ok();
}

const Function* FunctionIndex::find(uint64_t address) const {
  const std::optional<uint32_t> index = function_at_.find(address);
  return index ? &functions_[*index] : nullptr;
}

}  // namespace scorch::dwarf
