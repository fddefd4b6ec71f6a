#include "model/profile/attributes.h"

#include <algorithm>

namespace scorch::profile {

uint32_t AttributeSets::number_of(std::string_view text) {
  if (const auto found = text_numbers_.find(text); found != text_numbers_.end()) return found->second;
  const auto number = static_cast<uint32_t>(texts_.size());
  text_numbers_.emplace(texts_.emplace_back(strings_.keep(text)), number);
  return number;
}

AttributeSetId AttributeSets::with(AttributeSetId set, std::string_view name, const AttributeValue& value) {
  const uint32_t name_number = number_of(name);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sets_.child(set, {name_number, Type::text, number_of(*text)});
  }
  if (const auto* number = std::get_if<uint64_t>(&value)) return sets_.child(set, {name_number, Type::number, *number});
  return sets_.child(set, {name_number, Type::location, raw(std::get<LocationId>(value))});
}

AttributeValue AttributeSets::last_value(AttributeSetId set) const {
  const Packed& packed = sets_.nodes()[set].label;
  if (packed.type == Type::text) return texts_[packed.value];
  if (packed.type == Type::location) return static_cast<LocationId>(packed.value);
  return packed.value;
}

AttributeSetId AttributeSets::holder_of(AttributeSetId set, std::string_view name) const {
  while (set != AttributeSetId::none && texts_[sets_.nodes()[set].label.name] != name) {
    set = sets_.nodes()[set].parent;
  }
  return set;
}

std::vector<Attribute> AttributeSets::list(AttributeSetId set) const {
  std::vector<Attribute> attributes;
  for (; set != AttributeSetId::none; set = sets_.nodes()[set].parent) {
    attributes.push_back({texts_[sets_.nodes()[set].label.name], last_value(set)});
  }
  std::ranges::reverse(attributes);
  return attributes;
}

bool AttributeSets::has_any(std::string_view name) const {
  const auto has_it = [&](const auto& node) { return texts_[node.label.name] == name; };
  return std::any_of(sets_.nodes().begin(), sets_.nodes().end(), has_it);
}

AttributeSets::Column AttributeSets::column(std::string_view name) const {
  Column column;
  column.sets_ = this;
  column.holders_.resize(size(), AttributeSetId::none);
  const auto wanted = text_numbers_.find(name);
  if (wanted == text_numbers_.end()) return column;
  // A set's id is above that of the set which it extends, so that one's holder is known by then.
  for (const AttributeSetId id : sets_.nodes().ids()) {
    const auto& node = sets_.nodes()[id];
    if (node.label.name == wanted->second) {
      column.holders_[id] = id;
    } else if (node.parent != AttributeSetId::none) {
      column.holders_[id] = column.holders_[node.parent];
    }
  }
  return column;
}

IdVector<AttributeSetId, AttributeSetId> AttributeSets::add_all(const AttributeSets& other,
                                                                const std::function<LocationId(LocationId)>& relocate) {
  std::vector<uint32_t> text_numbers(other.texts_.size());
  std::ranges::transform(other.texts_, text_numbers.begin(), [&](std::string_view text) { return number_of(text); });

  IdVector<AttributeSetId, AttributeSetId> ids;
  ids.reserve(other.size());
  sets_.reserve(size() + other.size());
  for (const auto& node : other.sets_.nodes()) {
    Packed packed = node.label;
    packed.name = text_numbers[packed.name];
    if (packed.type == Type::text) packed.value = text_numbers[packed.value];
    if (packed.type == Type::location) packed.value = raw(relocate(static_cast<LocationId>(packed.value)));
    ids.add(sets_.append(node.parent == AttributeSetId::none ? node.parent : ids[node.parent], packed));
  }
  return ids;
}

}  // namespace scorch::profile
