#include "perf/file/byte_order.h"

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch::perfdata {
namespace {

using records::RecordType;
using records::RecordView;

/// Big-endian compilers lay out bit fields from the top of a word, and little-endian ones from the bottom.
uint64_t mirror_bit_fields(uint64_t word, std::initializer_list<unsigned> leading_widths) {
  uint64_t mirrored = 0;
  const unsigned* listed = leading_widths.begin();
  for (unsigned low = 0; low < 64;) {
    const unsigned width = listed != leading_widths.end() ? *listed++ : 1;
    const unsigned high = 64 - low - width;
    const uint64_t mask = (uint64_t{1} << width) - 1;
    if constexpr (std::endian::native == std::endian::little) {
      mirrored |= ((word >> high) & mask) << low;
    } else {
      mirrored |= ((word >> low) & mask) << high;
    }
    low += width;
  }
  return mirrored;
}

/// Swaps in place from front to back, and does nothing once the bytes have run out.
class FieldSwapper {
 public:
  explicit FieldSwapper(std::span<uint8_t> bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::span<uint8_t> take(uint64_t count) {
    const std::span<uint8_t> taken = rest_.first(std::min<uint64_t>(count, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  /// Gives the value in this machine's order.
  template <class T>
  T field() {
    const std::span<uint8_t> bytes = take(sizeof(T));
    if (bytes.size() < sizeof(T)) return 0;
    std::reverse(bytes.begin(), bytes.end());
    return load_unaligned<T>(bytes.data());
  }

  void fields(std::initializer_list<size_t> widths) {
    for (const size_t width : widths) {
      const std::span<uint8_t> bytes = take(width);
      if (bytes.size() == width) std::reverse(bytes.begin(), bytes.end());
    }
  }

  template <class T = uint64_t>
  void array(uint64_t count = UINT64_MAX) {
    for (; count > 0 && !at_end(); --count) {
      field<T>();
    }
  }

  /// A word of bit fields. Those after the listed ones have one bit each.
  void bit_fields(std::initializer_list<unsigned> widths) {
    const std::span<uint8_t> bytes = take(8);
    if (bytes.size() == 8)
      store_unaligned(bytes.data(), mirror_bit_fields(byte_swapped(load_unaligned<uint64_t>(bytes.data())), widths));
  }

 private:
  std::span<uint8_t> rest_;
};

void swap_attr(std::span<uint8_t> attr) {
  FieldSwapper swapper(attr);
  swapper.fields({4, 4, 8, 8, 8, 8});
  swapper.bit_fields({1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2});
  swapper.fields({4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2, 2, 4, 4});
  swapper.array();
}

void swap_read_values(uint64_t format, FieldSwapper& swapper) {
  const uint64_t count = (format & PERF_FORMAT_GROUP) ? swapper.field<uint64_t>() : 1;
  swapper.array(std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
  swapper.array(count * (1 + std::popcount(format & (PERF_FORMAT_ID | records::read_lost_flag))));
}

void swap_branches(uint64_t branch_type, FieldSwapper& swapper) {
  const auto count = swapper.field<uint64_t>();
  if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX) swapper.array(1);
  for (uint64_t index = 0; index < count && !swapper.at_end(); ++index) {
    swapper.array(2);
    // mispred, predicted, in_tx, abort, cycles, type, spec, new_type, priv
    swapper.bit_fields({1, 1, 1, 1, 16, 4, 2, 4, 3});
  }
  if (branch_type & records::branch_counters_flag) swapper.array(count);
}

void swap_registers(uint64_t mask, FieldSwapper& swapper) {
  if (swapper.field<uint64_t>() != PERF_SAMPLE_REGS_ABI_NONE) swapper.array(std::popcount(mask));
}

void swap_sample(const perf_event_attr& attr, FieldSwapper& swapper) {
  const uint64_t fields = attr.sample_type;
  const auto words = [&](uint64_t wanted) { swapper.array(std::popcount(fields & wanted)); };
  words(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP);
  if (fields & PERF_SAMPLE_TID) swapper.fields({4, 4});
  words(PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
  if (fields & PERF_SAMPLE_CPU) swapper.fields({4, 4});
  words(PERF_SAMPLE_PERIOD);
  if (fields & PERF_SAMPLE_READ) swap_read_values(attr.read_format, swapper);
  if (fields & PERF_SAMPLE_CALLCHAIN) swapper.array(swapper.field<uint64_t>());
  if (fields & PERF_SAMPLE_RAW) swapper.take(swapper.field<uint32_t>());
  if (fields & PERF_SAMPLE_BRANCH_STACK) swap_branches(attr.branch_sample_type, swapper);
  if (fields & PERF_SAMPLE_REGS_USER) swap_registers(attr.sample_regs_user, swapper);
  if (fields & PERF_SAMPLE_STACK_USER) {
    const bool has_stack = !swapper.take(swapper.field<uint64_t>()).empty();
    if (has_stack) swapper.array(1);
  }
  if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)) swapper.array(1);
  words(PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION);
  if (fields & PERF_SAMPLE_REGS_INTR) swap_registers(attr.sample_regs_intr, swapper);
  words(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE |
        PERF_SAMPLE_AUX);
}

void swap_sample_id(uint64_t fields, FieldSwapper swapper) {
  if (fields & PERF_SAMPLE_TID) swapper.fields({4, 4});
  swapper.array(std::popcount(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
  if (fields & PERF_SAMPLE_CPU) swapper.fields({4, 4});
  swapper.array();
}

void swap_sideband(RecordView record, FieldSwapper swapper) {
  switch (record.type()) {
    case RecordType::mmap:
      return swapper.fields({4, 4, 8, 8, 8});
    case RecordType::mmap2:
      swapper.fields({4, 4, 8, 8, 8});
      if (record.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        swapper.take(4 + BuildId::max_size);
      } else {
        swapper.fields({4, 4, 8, 8});
      }
      return swapper.fields({4, 4});
    case RecordType::comm:
    case RecordType::itrace_start:
    case RecordType::context_switch_cpu_wide:
      return swapper.fields({4, 4});
    case RecordType::exit:
    case RecordType::fork:
      return swapper.fields({4, 4, 4, 4, 8});
    case RecordType::read:
    case RecordType::namespaces:
      swapper.fields({4, 4});
      return swapper.array();
    case RecordType::ksymbol:
      return swapper.fields({8, 4, 2, 2});
    case RecordType::bpf_event:
      return swapper.fields({2, 2, 4});
    case RecordType::cgroup:
      return swapper.fields({8});
    case RecordType::text_poke:
      return swapper.fields({8, 2, 2});
    default:
      if (is_known(record.type())) swapper.array();
  }
}

void swap_cpu_map(FieldSwapper& swapper) {
  enum Kind : uint16_t { list, mask, range };
  const auto kind = swapper.field<uint16_t>();
  if (kind == range) swapper.take(2);
  if (kind != mask) return swapper.array<uint16_t>();
  swapper.fields({2});
  if (swapper.field<uint16_t>() == 4) return swapper.array<uint32_t>();
  swapper.take(4);
  swapper.array();
}

void swap_event_update(FieldSwapper& swapper) {
  enum Kind : uint64_t { unit, scale, name, cpus };
  const auto kind = swapper.field<uint64_t>();
  swapper.array(kind == scale ? 2 : 1);
  if (kind == cpus) swap_cpu_map(swapper);
}

void swap_user_record(RecordView record, FieldSwapper swapper) {
  switch (record.type()) {
    case RecordType::header_attr: {
      ByteCursor cursor(record.body(), true);
      cursor.skip(offsetof(perf_event_attr, size));
      swap_attr(swapper.take(std::max<uint32_t>(cursor.u32(), PERF_ATTR_SIZE_VER0)));
      return swapper.array();
    }
    case RecordType::header_event_type:
    case RecordType::header_feature:
    case RecordType::compressed2:
      return swapper.fields({8});
    case RecordType::header_tracing_data:
    case RecordType::header_build_id:
      return swapper.fields({4});
    case RecordType::id_index:
    case RecordType::stat_config:
    case RecordType::stat_round:
      return swapper.array();
    case RecordType::auxtrace_info:
      swapper.fields({4, 4});
      return swapper.array();
    case RecordType::auxtrace:
      return swapper.fields({8, 8, 8, 4, 4, 4, 4});
    case RecordType::auxtrace_error:
      return swapper.fields({4, 4, 4, 4, 4, 4, 8, 8});
    case RecordType::thread_map:
      for (swapper.array(1); !swapper.at_end(); swapper.take(16)) {
        swapper.array(1);
      }
      return;
    case RecordType::cpu_map:
      return swap_cpu_map(swapper);
    case RecordType::stat:
      return swapper.fields({8, 4, 4, 8, 8, 8});
    case RecordType::event_update:
      return swap_event_update(swapper);
    case RecordType::time_conv:
      return swapper.array(5);
    case RecordType::schedstat_cpu:
    case RecordType::schedstat_domain:
      return swapper.fields({8, 4, 2, 2});
    default:
      return;
  }
}

/// For a record of which only the header is swapped yet. An unknown id gets the first event, so that the id itself
/// comes out right.
const perf_event_attr& attr_of_swapped(RecordView record, const records::EventTable& events) {
  const std::optional<size_t> position = events.id_position(record);
  const uint64_t id = position ? byte_swapped(load_unaligned<uint64_t>(record.bytes().data() + *position)) : 0;
  return events[events.owner_of_id(id).value_or(EventId{})].attr;
}

}  // namespace

perf_event_attr decode_attr(Bytes bytes, bool swapped) {
  std::array<uint8_t, sizeof(perf_event_attr)> copy{};
  std::copy_n(bytes.begin(), std::min(bytes.size(), copy.size()), copy.begin());
  if (swapped) swap_attr(copy);
  return load_unaligned<perf_event_attr>(copy.data());
}

void swap_record(std::span<uint8_t> record, const records::EventTable& events) {
  FieldSwapper swapper(record);
  swapper.fields({4, 2, 2});
  const RecordView view(record.data());
  if (!view.from_kernel()) return swap_user_record(view, swapper);
  if (events.size() == 0) return;

  const perf_event_attr& attr = attr_of_swapped(view, events);
  if (view.type() == RecordType::sample) return swap_sample(attr, swapper);
  const size_t body_size = view.body().size();
  swap_sideband(view, FieldSwapper(swapper.take(body_size - std::min(records::sample_id_size(attr), body_size))));
  swap_sample_id(attr.sample_type, swapper);
}

}  // namespace scorch::perfdata
