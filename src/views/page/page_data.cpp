#include "views/page/page_data.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/short_name.h"
#include "base/text.h"

namespace scorch::page {
namespace {

using profile::StackId;

void append_row(std::string& table, std::initializer_list<uint64_t> numbers) {
  for (const uint64_t number : numbers) {
    append_uleb128(table, number);
  }
}

/// For each node, the first of its children and its next sibling, in the order of their sites.
struct Siblings {
  StackId first_root = StackId::none;
  IdVector<StackId, StackId> first_child;
  IdVector<StackId, StackId> next;

  explicit Siblings(const IdVector<StackId, profile::StackNode>& nodes) {
    std::vector<std::pair<profile::LocationId, StackId>> order;
    order.reserve(nodes.size());
    for (const StackId id : nodes.ids()) {
      order.emplace_back(nodes[id].location, id);
    }
    std::sort(order.rbegin(), order.rend());
    first_child.resize(nodes.size(), StackId::none);
    next.resize(nodes.size());
    for (const auto& [site, id] : order) {
      const StackId caller = nodes[id].caller;
      next[id] = std::exchange(caller == StackId::none ? first_root : first_child[caller], id);
    }
  }
};

}  // namespace

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t index = 0; index < 3; ++index) {
      bits = bits << 8 | (index < group.size() ? static_cast<uint8_t>(group[index]) : 0U);
    }
    for (size_t index = 0; index < 4; ++index) {
      text.push_back(index <= group.size() ? digits[bits >> (18 - 6 * index) & 63] : '=');
    }
  }
  return text;
}

uint32_t PageData::intern_string(std::string_view text) {
  const auto [place, is_new] = string_ids_.try_emplace(text, static_cast<uint32_t>(strings_.size()));
  if (is_new) strings_.push_back(text);
  return place->second;
}

uint32_t PageData::intern_function(const profile::Profile& profile, profile::FunctionId id) {
  profile::Function function = profile.functions[id];
  if (merge_names_ && !function.named) {
    const std::string& binary = profile.modules[function.module].name;
    const auto renamed = renames_.find(binary);
    const std::string merged = analysis::unnamed_code_in(renamed == renames_.end() ? binary : renamed->second);
    const auto known = string_ids_.find(merged);
    function.name = known == string_ids_.end() ? std::string_view(labels_.emplace_back(merged)) : known->first;
  }
  const uint32_t name = intern_string(function.name);
  const uint32_t module = intern_string(profile.modules[function.module].name);
  const auto [place, is_new] =
      function_ids_.try_emplace({name, merge_names_ ? 0 : module}, static_cast<uint32_t>(function_ids_.size()));
  if (is_new) append_row(functions_, {name, intern_string(labels_.emplace_back(short_name(function.name))), module});
  return place->second;
}

PageData::SiteId PageData::intern_site(uint32_t function, FrameCategory kind, const profile::Frame& frame) {
  const uint32_t file = intern_string(base_name(frame.file));
  const auto [place, is_new] =
      site_ids_.try_emplace({function, kind, file, frame.line}, static_cast<SiteId>(site_ids_.size()));
  if (is_new) append_row(sites_, {function, raw(kind), file, frame.line});
  return place->second;
}

void PageData::add(const profile::Profile& profile, std::optional<EventId> only, uint32_t series) {
  // Locations are sorted by content, so numbering in their order gives the same ids on every run.
  std::vector<SiteId> site_of_frame(profile.frames.size());
  for (const profile::Location& location : profile.locations) {
    for (uint32_t index = 0; index < location.frame_count; ++index) {
      const profile::Frame& frame = profile.frames[location.first_frame + index];
      const FrameCategory kind = frame_category(profile, frame.function, index + 1 < location.frame_count);
      site_of_frame[location.first_frame + index] = intern_site(intern_function(profile, frame.function), kind, frame);
    }
  }

  IdVector<StackId, StackId> node_of_stack;
  const auto descend = [&](StackId callers, profile::LocationId id) {
    StackId node = callers == StackId::none ? callers : node_of_stack[callers];
    const profile::Location& location = profile.locations[id];
    for (uint32_t index = location.frame_count; index-- > 0;) {
      node = tree_.add(site_of_frame[location.first_frame + index], node);
    }
    return node;
  };
  for (const profile::StackNode& stack : profile.stacks) {
    node_of_stack.add(descend(stack.caller, stack.location));
  }
  for (const profile::Entry& entry : profile.entries) {
    if (only && entry.event != *only) continue;
    const uint64_t step = entry.time / std::max<Nanoseconds>(profile.detail.time_step, 1);
    const StackId node = descend(entry.callers, entry.leaf);
    cells_.push_back(only ? Cell{node, series, 0, 0, entry.weight, analysis::cost_of(profile, entry).squares}
                          : Cell{node, raw(entry.event), raw(entry.thread), step, entry.weight});
  }
}

/// Depth first, each node as the levels to climb from the last one and its site. Nodes without samples are left out,
/// and cells get the new numbers.
std::string PageData::pack_nodes() {
  const IdVector<StackId, profile::StackNode> nodes = std::move(tree_).take();
  std::vector<bool> used(nodes.size());
  for (const Cell& cell : cells_) {
    for (StackId id = cell.node; id != StackId::none && !used[raw(id)]; id = nodes[id].caller) {
      used[raw(id)] = true;
    }
  }

  const Siblings siblings(nodes);
  std::vector<StackId> placed(nodes.size());
  std::vector<std::pair<StackId, uint32_t>> pending = {{siblings.first_root, 0}};
  std::string table;
  uint32_t count = 0;
  uint32_t open_levels = 0;
  while (!pending.empty()) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    if (id == StackId::none) continue;
    pending.emplace_back(siblings.next[id], depth);
    if (!used[raw(id)]) continue;
    pending.emplace_back(siblings.first_child[id], depth + 1);
    append_row(table, {open_levels - depth, raw(nodes[id].location)});
    open_levels = depth + 1;
    placed[raw(id)] = StackId{count++};
  }
  for (Cell& cell : cells_) {
    cell.node = placed[raw(cell.node)];
  }
  return table;
}

std::string PageData::pack_cells() {
  std::sort(cells_.begin(), cells_.end(), [](const Cell& left, const Cell& right) { return left.key() < right.key(); });
  std::string table;
  uint32_t last_node = 0;
  for (size_t index = 0; index < cells_.size();) {
    const Cell& cell = cells_[index];
    profile::Weight weight;
    __uint128_t squares = 0;
    for (; index < cells_.size() && cells_[index].key() == cell.key(); ++index) {
      weight += cells_[index].weight;
      squares += cells_[index].squares;
    }
    // The sum of the squared periods needs 128 bits. Divided by the sum of the periods it fits 64, and the page
    // multiplies it back.
    const auto grain = static_cast<uint64_t>(squares / std::max({weight.period, weight.samples, uint64_t{1}}));
    append_row(table,
               {raw(cell.node) - last_node, cell.series, cell.thread, cell.step, weight.samples, weight.period, grain});
    last_node = raw(cell.node);
  }
  return table;
}

void PageData::write_fields(JsonWriter& json) && {
  json.key("strings").begin_array();
  for (const std::string_view text : strings_) {
    json.value(printable(text));
  }
  json.end_array();
  json.field("functions", base64(functions_));
  json.field("sites", base64(sites_));
  json.field("nodes", base64(pack_nodes()));
  json.field("entries", base64(pack_cells()));
}

}  // namespace scorch::page
