#include "sources/pmclog/log.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/file.h"

namespace scorch::pmclog {
namespace {

constexpr uint32_t record_magic = 0xEE;
constexpr uint64_t nanoseconds_per_second = 1'000'000'000;

using FirstWord = std::array<uint8_t, 4>;

bool opens_log(uint32_t word) {
  return word >> 16 == (record_magic << 8 | 2) || word >> 16 == (record_magic << 8 | 3);
}

/// Zeros where the bytes cannot be looked at without taking them.
FirstWord peek(int descriptor) {
  FirstWord word{};
  if (pread(descriptor, word.data(), word.size(), lseek(descriptor, 0, SEEK_CUR)) >= 0) return word;
  if (recv(descriptor, word.data(), word.size(), MSG_PEEK | MSG_WAITALL) >= 0) return word;

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return word;
  const FileDescriptor reading(ends[0]);
  const FileDescriptor writing(ends[1]);
  const bool copied = tee(descriptor, writing.get(), word.size(), 0) > 0;
  return copied && read_some(reading.get(), word) ? word : FirstWord{};
}

/// Reads the fields after a record's prefix.
class BodyDecoder {
 public:
  BodyDecoder(ByteCursor& body, bool is_modern, bool is_64_bit)
      : body_(body), is_modern_(is_modern), is_64_bit_(is_64_bit) {}

  void decode(Entry& entry) {
    switch (entry.kind) {
      case Kind::initialize:
        return initialize(entry);
      case Kind::sample:
      case Kind::call_chain:
        return sample(entry);
      case Kind::allocate:
      case Kind::allocate_named:
        return allocate(entry);
      case Kind::attach:
      case Kind::detach:
        entry.counter = body_.u32();
        entry.pid = body_.i32();
        return text(entry);
      case Kind::switch_value:
      case Kind::exit_value:
        return count(entry);
      case Kind::exec:
        return exec(entry);
      case Kind::fork:
        entry.pid = body_.i32();
        entry.tid = body_.i32();
        return;
      case Kind::exit:
        entry.pid = body_.i32();
        return;
      case Kind::user_data:
        entry.value = body_.u32();
        return;
      case Kind::map_in:
      case Kind::map_out:
        return mapping(entry);
      case Kind::thread_create:
        entry.tid = body_.i32();
        entry.pid = body_.i32();
        body_.skip(8);
        return text(entry);
      case Kind::thread_exit:
        entry.tid = body_.i32();
        return;
      case Kind::process_create:
        entry.pid = body_.i32();
        body_.skip(4);
        return text(entry);
      default:
        return;
    }
  }

 private:
  uint64_t pointer() { return is_64_bit_ ? body_.u64() : body_.u32(); }
  void padding() { body_.skip(is_modern_ ? 4 : 0); }
  void text(Entry& entry) { entry.text = text_before_nul(body_.rest()); }

  void initialize(Entry& entry) {
    entry.value = body_.u32();
    entry.text = fmt::format("cputype-{:#x}", body_.u32());
    const size_t before_name = is_64_bit_ ? 24 : 16;
    if (!is_modern_ || body_.remaining() <= before_name) return;
    body_.skip(before_name);
    text(entry);
  }

  void sample(Entry& entry) {
    entry.tid = entry.pid = body_.i32();
    if (entry.kind == Kind::sample) {
      entry.addresses.push_back(pointer());
      entry.counter = body_.u32();
      entry.in_user = body_.u32() != 0;
      constexpr uint32_t any_cpu = 0xff;
      if (entry.counter >> 24 != any_cpu) entry.cpu = static_cast<int>(entry.counter >> 24);
      return;
    }
    if (is_modern_) entry.tid = body_.i32();
    entry.counter = body_.u32();
    const uint32_t flags = body_.u32();
    entry.cpu = static_cast<int>(flags >> 16);
    entry.in_user = (flags & 1) != 0;
    while (!body_.at_end()) {
      entry.addresses.push_back(pointer());
    }
  }

  void allocate(Entry& entry) {
    entry.counter = body_.u32();
    // The numbers index tables that differ between releases.
    entry.text = fmt::format("event-{:#x}", body_.u32());
    entry.flags = body_.u32();
    padding();
    if (entry.kind == Kind::allocate_named) return text(entry);
    if (is_modern_) entry.value = body_.u64();
  }

  void count(Entry& entry) {
    const bool value_is_first = is_modern_ && entry.kind == Kind::switch_value;
    if (value_is_first) entry.value = body_.u64();
    entry.counter = body_.u32();
    if (!is_modern_) entry.value = body_.u64();
    entry.pid = body_.i32();
    if (is_modern_ && !value_is_first) entry.value = body_.u64();
  }

  void exec(Entry& entry) {
    entry.pid = body_.i32();
    if (is_modern_) entry.counter = body_.u32();
    entry.start = pointer();
    if (!is_modern_) entry.counter = body_.u32();
    // No path is empty, whereas a base address starts with a zero byte in either order.
    if (is_modern_ && !body_.at_end() && body_.rest().front() == 0) entry.program_base = pointer();
    text(entry);
  }

  void mapping(Entry& entry) {
    entry.pid = body_.i32();
    padding();
    entry.start = pointer();
    if (entry.kind == Kind::map_in) return text(entry);
    entry.end = pointer();
  }

  ByteCursor& body_;
  bool is_modern_;
  bool is_64_bit_;
};

}  // namespace

bool starts_log(Bytes start) {
  const uint32_t word = ByteCursor(start).u32();
  return opens_log(word) || opens_log(byte_swapped(word));
}

Result<std::optional<std::string>> read_if_log(int descriptor) {
  if (!starts_log(peek(descriptor))) return std::nullopt;
  return read_all(descriptor);
}

Result<Log> Log::parse(Bytes bytes) {
  if (!starts_log(bytes)) return fail("it is not a FreeBSD pmc log");
  Log log;
  log.bytes_ = bytes;
  log.is_swapped_ = !opens_log(ByteCursor(bytes).u32());
  ByteCursor first(bytes, log.is_swapped_);
  log.is_modern_ = (first.u32() >> 16 & 0xff) == raw(Kind::initialize);
  first.seek(log.prefix_size() + 8);
  if (log.is_modern_) log.ticks_per_second_ = first.u64();

  SCORCH_TRY(log.find_records());
  log.find_word_size();
  Entry entry;
  for (Place& place : log.places_) {
    if (!log.decode(place.offset, entry)) return fail("the record at byte {} is too short for its type", place.offset);
    place.time = entry.time;
  }
  std::stable_sort(log.places_.begin() + 1, log.places_.end(),
                   [](const Place& a, const Place& b) { return a.time < b.time; });
  return log;
}

Result<> Log::find_records() {
  size_t unknown = 0;
  for (size_t offset = 0; offset < bytes_.size();) {
    ByteCursor cursor(bytes_.subspan(offset), is_swapped_);
    const uint32_t word = cursor.u32();
    const size_t size = word & 0xffff;
    if (cursor.ok() && (word >> 24 != record_magic || size < prefix_size())) {
      return fail("it is corrupt at byte {0}. `head -c {0}` keeps the part that can be read", offset);
    }
    if (!cursor.ok() || size > bytes_.size() - offset) {
      warnings_.push_back(fmt::format("the log is cut short within the record at byte {}", offset));
      break;
    }
    if ((word >> 16 & 0xff) <= raw(Kind::process_create)) {
      places_.push_back({0, offset});
    } else {
      ++unknown;
    }
    offset += size;
  }
  if (places_.empty()) return fail("it is cut short within its first record");
  if (unknown > 0) warnings_.push_back(fmt::format("skipped {} records of types that scorch does not know", unknown));
  return {};
}

/// The log does not say, so the first record that fits only one size decides.
void Log::find_word_size() {
  const auto is_letter = [](uint8_t byte) { return byte > ' ' && byte < 0x7f; };
  Entry entry;
  for (const Place& place : places_) {
    ByteCursor body = record_at(place.offset, entry);
    if (entry.kind == Kind::map_in || entry.kind == Kind::exec) {
      // With 32 bits the path starts here. With 64, these bytes are part of an address or of a counter's id.
      body.skip(is_modern_ || entry.kind == Kind::exec ? 12 : 8);
      const Bytes four = body.bytes(4);
      is_64_bit_ = !body.ok() || !std::all_of(four.begin(), four.end(), is_letter);
      if (entry.kind == Kind::map_in || !is_64_bit_) return;
    } else if (entry.kind == Kind::sample || entry.kind == Kind::call_chain) {
      is_64_bit_ = body.remaining() % 8 == (is_modern_ ? 0 : 4);
      if (!is_64_bit_) return;
    }
  }
}

/// Fills in the kind and the time, and returns the body.
ByteCursor Log::record_at(size_t offset, Entry& entry) const {
  const uint32_t word = ByteCursor(bytes_.subspan(offset), is_swapped_).u32();
  ByteCursor cursor(bytes_.subspan(offset + 4, (word & 0xffff) - 4), is_swapped_);
  const uint32_t type = word >> 16 & 0xff;
  entry.kind = static_cast<Kind>(!is_modern_ && type < raw(Kind::initialize) ? type + 1 : type);
  if (is_modern_) {
    cursor.skip(4);
    const __uint128_t ticks = cursor.u64();
    entry.time =
        static_cast<Timestamp>(ticks_per_second_ == 0 ? ticks : ticks * nanoseconds_per_second / ticks_per_second_);
  } else {
    entry.time = cursor.u32() * nanoseconds_per_second;
    entry.time += cursor.u32();
  }
  return cursor;
}

bool Log::decode(size_t offset, Entry& entry) const {
  entry.addresses.clear();
  entry = {.addresses = std::move(entry.addresses)};
  ByteCursor body = record_at(offset, entry);
  BodyDecoder(body, is_modern_, is_64_bit_).decode(entry);
  return body.ok();
}

void Log::for_each(const std::function<void(const Entry&)>& visit) const {
  Entry entry;
  for (const Place& place : places_) {
    decode(place.offset, entry);
    visit(entry);
  }
}

}  // namespace scorch::pmclog
