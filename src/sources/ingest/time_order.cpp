#include "sources/ingest/time_order.h"

#include <algorithm>
#include <list>

#include "base/hash_map.h"
#include "code/unwind/call_chain.h"
#include "sources/ingest/parsed_sample.h"

namespace scorch::ingest {
namespace {

using records::RecordType;
using records::RecordView;

/// A sample waits for its deferred chain until this many records have piled up behind it.
constexpr size_t most_records_waiting = 1 << 20;

/// At a round marker, no record still to come is older than the latest one read before the previous marker.
class TimeOrder {
 public:
  TimeOrder(process::Machine& machine, const std::function<bool(const OrderedRecord&)>& visit)
      : machine_(machine), visit_(visit) {}

  bool stopped() const { return stopped_; }

  void add(records::Chunk chunk) {
    events_ = chunk.events;
    defers_ = std::ranges::any_of(events_.all(),
                                  [](const records::Event& event) { return unwind::defers_chains(event.attr); });
    ordered_ = events_.size() > 0 && events_.all().front().attr.sample_id_all != 0;
    Held& held = chunks_.emplace_back(Held{std::move(chunk)});
    for (const RecordView record : records::RecordRange(held.chunk.bytes)) {
      add(record, held);
      if (stopped_) return;
    }
    chunks_.remove_if([](const Held& item) { return item.waiting == 0; });
  }

  void finish() { release(UINT64_MAX); }

 private:
  struct Held {
    records::Chunk chunk;
    size_t waiting = 0;
  };
  struct Queued {
    Timestamp time;
    RecordView record;
    Held* held;
  };

  void add(RecordView record, Held& held) {
    if (record.type() == RecordType::finished_round) release(std::exchange(latest_before_marker_, latest_));

    const Timestamp time = ordered_ ? events_.time_of(record).value_or(0) : 0;
    if (time == 0) {
      stopped_ = stopped_ || !visit_({record, events_});
      return;
    }
    if (defers_ && record.type() == RecordType::callchain_deferred) note_deferred_chain(record);
    latest_ = std::max(latest_, time);
    ++held.waiting;
    queue_.push_back({time, record, &held});
  }

  void note_deferred_chain(RecordView record) {
    ByteCursor cursor(record.body());
    const uint64_t cookie = cursor.u64();
    const Words frames = cursor.words(cursor.u64());
    if (cursor.ok()) deferred_[cookie] = frames;
  }

  /// Nothing if the sample has to wait for it.
  std::optional<Words> deferred_chain_of(RecordView record) {
    if (record.type() == RecordType::callchain_deferred) deferred_.erase(ByteCursor(record.body()).u64());
    ParsedSample sample;
    Tally ignored;
    if (record.type() != RecordType::sample || !sample.parse(record, events_, ignored)) return Words();
    const std::optional<uint64_t> cookie = unwind::deferred_cookie(sample.fields.callchain);
    if (!cookie) return Words();
    const auto found = deferred_.find(*cookie);
    return found != deferred_.end() ? std::optional(found->second) : std::nullopt;
  }

  void release(Timestamp latest) {
    const auto unsorted = queue_.begin() + static_cast<ptrdiff_t>(sorted_count_);
    std::ranges::stable_sort(unsorted, queue_.end(), {}, &Queued::time);
    std::ranges::inplace_merge(queue_, unsorted, {}, &Queued::time);

    size_t count = 0;
    for (; count < queue_.size() && queue_[count].time <= latest && !stopped_; ++count) {
      const Queued& item = queue_[count];
      const std::optional<Words> deferred = defers_ ? deferred_chain_of(item.record) : Words();
      if (!deferred && latest != UINT64_MAX && queue_.size() - count < most_records_waiting) break;
      stopped_ = !visit_({item.record, events_, item.time, deferred.value_or(Words())});
      --item.held->waiting;
    }
    if (count > 0) machine_.forget_before(queue_.front().time);
    queue_.erase(queue_.begin(), queue_.begin() + static_cast<ptrdiff_t>(count));
    sorted_count_ = queue_.size();
  }

  process::Machine& machine_;
  const std::function<bool(const OrderedRecord&)>& visit_;
  records::EventTable events_;
  std::list<Held> chunks_;
  std::vector<Queued> queue_;
  size_t sorted_count_ = 0;
  /// By cookie. Each points into a record that is still queued.
  HashMap<uint64_t, Words> deferred_;
  Timestamp latest_ = 0;
  Timestamp latest_before_marker_ = 0;
  bool ordered_ = false;
  bool defers_ = false;
  bool stopped_ = false;
};

}  // namespace

Result<> read_in_time_order(Recording& recording, const std::function<bool(const OrderedRecord&)>& visit) {
  TimeOrder order(recording.machine(), visit);
  while (!order.stopped()) {
    SCORCH_ASSIGN(std::optional<records::Chunk> chunk, recording.reader().next_chunk());
    recording.catch_up();
    if (!chunk) break;
    order.add(std::move(*chunk));
  }
  order.finish();
  return {};
}

}  // namespace scorch::ingest
