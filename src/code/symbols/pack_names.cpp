#include <algorithm>
#include <tuple>

#include "base/hash_map.h"
#include "base/text.h"
#include "code/symbols/packed_format.h"
#include "code/symbols/packed_variables.h"
#include "code/symbols/signature.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {
namespace {

struct NamedAddress {
  CodeAddress address;
  LinkAddress link_address{};
  Timestamp generation_start = 0;
  std::optional<Symbol> symbol;
  size_t frame_count = 0;
  OtherNames others;
};

/// A run of one module's addresses, which one thread names.
struct NamingTask {
  std::span<const CodeAddress> addresses;
  std::vector<NamedAddress> named;
  /// Those of each address in turn, outermost first.
  std::vector<SourceFrame> frames;

  ModuleId module() const { return addresses.front().module; }
};

std::vector<CodeAddress> distinct_addresses(const Modules& modules, std::span<const CodeAddress> addresses) {
  std::vector<CodeAddress> sorted(addresses.begin(), addresses.end());
  std::erase_if(sorted, [&](const CodeAddress& address) {
    const ModuleKind kind = modules[address.module].kind;
    return kind == ModuleKind::unknown || kind == ModuleKind::truncated || kind == ModuleKind::anonymous ||
           is_of_a_runtime(modules[address.module]);
  });
  std::ranges::sort(sorted, {}, [](const CodeAddress& address) {
    return std::tuple(address.module, address.offset, address.generation);
  });
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

std::vector<NamingTask> split_into_tasks(std::span<const CodeAddress> sorted) {
  constexpr size_t addresses_per_task = 256;
  std::vector<NamingTask> tasks;
  while (!sorted.empty()) {
    size_t count = 1;
    while (count < std::min(sorted.size(), addresses_per_task) && sorted[count].module == sorted.front().module) {
      ++count;
    }
    tasks.push_back({.addresses = sorted.first(count)});
    sorted = sorted.subspan(count);
  }
  return tasks;
}

/// For the last of `named`. In a file, all the addresses of a function have the same other names.
void note_other_names(const ModuleNames& names, const Module& module, std::vector<NamedAddress>& named) {
  NamedAddress& last = named.back();
  if (!last.symbol) return;
  const NamedAddress* before = named.size() > 1 ? &named[named.size() - 2] : nullptr;
  const bool same_function = before != nullptr && before->symbol && before->symbol->start == last.symbol->start;
  last.others = same_function && module.kind == ModuleKind::file ? before->others : names.other_names(last.address);
}

void run_naming_task(Symbolizer& symbolizer, const Module& module, NamingTask& task) {
  const ModuleNames& names = symbolizer.names_for(module);
  for (const CodeAddress& address : task.addresses) {
    if (address.generation == variable_generation) {
      task.named.push_back(
          {.address = address, .link_address = LinkAddress{address.offset}, .symbol = names.data_symbol_at(address)});
      continue;
    }
    const size_t first_frame = task.frames.size();
    names.append_source(address, task.frames);
    std::reverse(task.frames.begin() + static_cast<ptrdiff_t>(first_frame), task.frames.end());
    task.frames.resize(std::min(task.frames.size(), first_frame + packed::deepest_inlining));
    task.named.push_back(
        {.address = address,
         .link_address = names.link_address(address),
         .generation_start = address.generation != 0 ? symbolizer.generation_start(module, address.generation) : 0,
         .symbol = names.symbol_at(address),
         .frame_count = task.frames.size() - first_frame});
    note_other_names(names, module, task.named);
  }
}

void run_naming_tasks(Symbolizer& symbolizer, const Modules& modules, std::vector<NamingTask>& tasks,
                      WorkerPool& pool) {
  // A module's first task loads it. Those go first, so that threads load side by side instead of waiting for each
  // other, and the kernel's, which takes longest, before all.
  const auto urgency = [&](const NamingTask* task) {
    const bool loads = task == tasks.data() || (task - 1)->module() != task->module();
    return loads ? 1 + static_cast<int>(modules[task->module()].kind == ModuleKind::kernel) : 0;
  };
  std::vector<NamingTask*> order;
  order.reserve(tasks.size());
  for (NamingTask& task : tasks) {
    order.push_back(&task);
  }
  std::ranges::stable_sort(order, std::greater(), urgency);
  pool.for_each(order.size(), [&](size_t index, unsigned /*worker*/) {
    run_naming_task(symbolizer, modules[order[index]->module()], *order[index]);
  });
}

/// Numbers strings in order of first use.
class PackedStringTable {
 public:
  uint32_t next_number() const { return static_cast<uint32_t>(numbers_.size()); }

  /// `text` must outlive the table. Returns its number.
  uint32_t write_reference(ByteWriter writer, std::string_view text, uint32_t expected) {
    const auto [entry, is_new] = numbers_.try_emplace(text, next_number());
    if (is_new) {
      ByteWriter(sizes_).uleb128(text.size());
      ByteWriter(text_).bytes(as_bytes(text));
      writer.uleb128(packed::first_unused);
    } else {
      writer.uleb128(entry->second == expected ? uint64_t{packed::as_expected}
                                               : packed::by_number + uint64_t{entry->second});
    }
    return entry->second;
  }

  void write(ByteWriter& writer) const {
    writer.counted_bytes(sizes_);
    writer.counted_bytes(text_);
  }

 private:
  HashMap<std::string_view, uint32_t> numbers_ = {{std::string_view(), 0}};
  ByteBuffer sizes_;
  ByteBuffer text_;
};

class ModulePacker {
 public:
  explicit ModulePacker(PackedStringTable& strings) : strings_(strings) {}

  void add_identity(const Module& module, const std::string& problem, const std::string& source_problem) {
    ByteWriter writer = column(packed::identity);
    writer.u8(raw(module.kind));
    writer.counted_bytes(as_bytes(module.path));
    writer.counted_bytes(module.build_id.bytes());
    const Inode& inode = module.inode;
    for (const uint64_t number : {uint64_t{inode.major}, uint64_t{inode.minor}, inode.number, inode.generation}) {
      writer.uleb128(number);
    }
    writer.sleb128(module.kind == ModuleKind::jit ? module.pid : -1);
    writer.uleb128(module.process_start);
    writer.uleb128(raw(module.anchor_address));
    writer.counted_bytes(as_bytes(problem));
    writer.counted_bytes(as_bytes(source_problem));
  }

  void add_addresses(std::span<const NamingTask> tasks) {
    column(packed::symbol_names).uleb128(strings_.next_number());
    for (const NamingTask& task : tasks) {
      for (const NamedAddress& named : task.named) {
        add_address(named);
        add_symbol(named);
        add_other_names(named.others);
      }
    }
  }

  /// After `add_addresses`. Only a function that another file could also define needs its file.
  void add_units() {
    if (std::ranges::all_of(units_, &std::string_view::empty)) return;
    column(packed::symbol_units).uleb128(strings_.next_number());
    uint32_t previous = 0;
    for (const std::string_view unit : units_) {
      previous = strings_.write_reference(column(packed::symbol_units), unit, previous);
    }
  }

  void add_frames(std::span<const NamingTask> tasks) {
    if (std::ranges::all_of(tasks, [](const NamingTask& task) { return task.frames.empty(); })) return;
    column(packed::frame_functions).uleb128(strings_.next_number());
    for (const NamingTask& task : tasks) {
      std::span<const SourceFrame> rest = task.frames;
      for (const NamedAddress& named : task.named) {
        add_frames_of_address(rest.first(named.frame_count));
        rest = rest.subspan(named.frame_count);
      }
    }
  }

  void write(ByteWriter& writer) const {
    // The columns that were added after the first release are left out if they are empty.
    std::span<const ByteBuffer> written = columns_;
    while (written.size() > packed::frame_lines + 1 && written.back().empty()) {
      written = written.first(written.size() - 1);
    }
    writer.uleb128(written.size());
    for (const ByteBuffer& bytes : written) {
      writer.counted_bytes(bytes);
    }
  }

 private:
  ByteWriter column(packed::Column which) { return ByteWriter(columns_[which]); }

  void add_address(const NamedAddress& named) {
    column(packed::offsets).uleb128(named.address.offset - std::exchange(offset_, named.address.offset));
    column(packed::generations).uleb128(named.address.generation);
    if (named.address.generation != 0) {
      const uint64_t elapsed = named.generation_start - std::exchange(generation_start_, named.generation_start);
      column(packed::generations).sleb128(static_cast<int64_t>(elapsed));
    }
    const uint64_t bias = raw(named.link_address) - named.address.offset;
    column(packed::link_biases).sleb128(static_cast<int64_t>(bias - std::exchange(link_bias_, bias)));
  }

  void add_symbol(const NamedAddress& named) {
    if (!named.symbol) return column(packed::symbol_steps).u8(raw(packed::SymbolStep::none));
    const Symbol& symbol = *named.symbol;
    if (symbol_ && symbol_->start == symbol.start && symbol_->size == symbol.size && symbol_->name == symbol.name) {
      return column(packed::symbol_steps).u8(raw(packed::SymbolStep::same));
    }
    column(packed::symbol_steps).u8(raw(packed::SymbolStep::next));
    column(packed::symbol_bounds).uleb128(named.address.offset - symbol.start);
    column(packed::symbol_bounds).uleb128(symbol.size);
    strings_.write_reference(column(packed::symbol_names), symbol.name, 0);
    units_.push_back(may_be_private_to_its_file(symbol.name) ? base_name(symbol.unit) : "");
    symbol_ = symbol;
  }

  void add_other_names(const OtherNames& others) {
    ++rows_since_others_;
    if (others == others_) return;
    ByteWriter writer = column(packed::other_names);
    writer.uleb128(std::exchange(rows_since_others_, 0));
    writer.uleb128(others.count);
    for (const std::string_view name : others.first) {
      writer.counted_bytes(as_bytes(name));
    }
    others_ = others;
  }

  void add_frames_of_address(std::span<const SourceFrame> frames) {
    const auto same_frame = [](const SourceFrame& one, const SourceFrame& other) {
      return one.line == other.line && one.function == other.function && one.file == other.file;
    };
    const auto kept = static_cast<size_t>(std::ranges::mismatch(frames, frames_, same_frame).in1 - frames.begin());
    column(packed::frame_counts).uleb128(kept);
    column(packed::frame_counts).uleb128(frames.size() - kept);
    last_at_depth_.resize(std::max(last_at_depth_.size(), frames.size()));
    for (size_t depth = kept; depth < frames.size(); ++depth) {
      const SourceFrame& frame = frames[depth];
      packed::Frame& last = last_at_depth_[depth];
      last.function = strings_.write_reference(column(packed::frame_functions), frame.function, last.function);
      last.file = strings_.write_reference(column(packed::frame_files), frame.file, last.file);
      column(packed::frame_lines).sleb128(int64_t{frame.line} - std::exchange(last.line, frame.line));
    }
    frames_ = frames;
  }

  PackedStringTable& strings_;
  std::array<ByteBuffer, packed::column_count> columns_;
  /// For each symbol.
  std::vector<std::string_view> units_;

  // What the previous address had.
  uint64_t offset_ = 0;
  uint64_t link_bias_ = 0;
  Timestamp generation_start_ = 0;
  std::optional<Symbol> symbol_;
  OtherNames others_;
  uint64_t rows_since_others_ = 0;
  std::span<const SourceFrame> frames_;
  std::vector<packed::Frame> last_at_depth_;
};

}  // namespace

ByteBuffer pack_names(Symbolizer& symbolizer, const Modules& modules, std::span<const CodeAddress> addresses,
                      WorkerPool& pool) {
  const std::vector<CodeAddress> sorted = distinct_addresses(modules, addresses);
  std::vector<NamingTask> tasks = split_into_tasks(sorted);
  run_naming_tasks(symbolizer, modules, tasks, pool);

  PackedStringTable strings;
  ByteBuffer packed_modules;
  ByteWriter module_writer(packed_modules);
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto last =
        std::find_if(first, tasks.end(), [&](const NamingTask& task) { return task.module() != first->module(); });
    const Module& module = modules[first->module()];
    const ModuleNames& names = symbolizer.names_for(module);
    ModulePacker packer(strings);
    packer.add_identity(module, names.problem(), names.source_problem());
    packer.add_addresses({first, last});
    packer.add_frames({first, last});
    packer.add_units();
    packer.write(module_writer);
    first = last;
  }

  ByteBuffer result;
  ByteWriter writer(result);
  writer.bytes(as_bytes(packed::magic));
  writer.uleb128(packed::version);
  strings.write(writer);
  writer.counted_bytes(packed_modules);
  return result;
}

}  // namespace scorch::symbols
