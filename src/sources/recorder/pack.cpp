#include "sources/recorder/pack.h"

#include "base/text.h"
#include "code/unwind/call_chain.h"
#include "sources/capture/stack_rewriter.h"
#include "sources/ingest/time_order.h"
#include "sources/ingest/workspace.h"

namespace scorch::recorder {
namespace {

using records::RecordType;

/// These describe how the input was laid out, or data that is not copied.
bool is_left_behind(RecordType type) {
  return type == RecordType::finished_round || type == RecordType::callchain_deferred ||
         type == RecordType::auxtrace_info || type == RecordType::auxtrace || type == RecordType::auxtrace_error ||
         type == RecordType::compressed || type == RecordType::compressed2 || !is_known(type);
}

records::EventTable packed_events(const perfdata::Header& header, Architecture architecture) {
  const bool can_unwind = !header.features.byte_swapped && unwind::needed_registers(architecture) != 0;
  std::vector<records::Event> events = header.events.all();
  for (records::Event& event : events) {
    if (can_unwind) event.attr = capture::with_unwound_stacks(event.attr, architecture);
  }
  return records::EventTable(std::move(events));
}

class Packer {
 public:
  Packer(ingest::Recording& recording, records::EventTable events, RecordingFile& file)
      : machine_(recording.machine()),
        rewriter_(machine_, recording.rules(), recording.workspace().architecture),
        events_(std::move(events)),
        file_(file) {}

  Result<> add(const ingest::OrderedRecord& next) {
    // Rounds let a reader work in bounded memory.
    constexpr uint64_t records_per_round = 16384;
    if (next.events.size() != events_.size()) return fail("cannot pack a stream that adds events after its samples");
    if (is_left_behind(next.record.type())) return {};

    if (next.record.type() == RecordType::sample) {
      add_sample(next);
    } else {
      machine_.apply(next.record, next.time);
      file_.add(next.record);
    }
    if (++record_count_ % records_per_round != 0) return {};
    machine_.forget_before(next.time);
    return file_.commit();
  }

  PackOutcome outcome() const {
    PackOutcome outcome = outcome_;
    if (truncated_ * 20 > outcome.unwound) {
      outcome.warnings.push_back(fmt::format(
          "{} of {} stacks could not be followed to their root. If binaries are missing here, keep the original.",
          with_separators(truncated_), with_separators(outcome.unwound)));
    }
    if (malformed_ != 0) outcome.warnings.push_back(fmt::format("{} damaged samples were left out.", malformed_));
    return outcome;
  }

 private:
  void add_sample(const ingest::OrderedRecord& next) {
    const std::optional<EventId> event = next.events.owner_of(next.record);
    records::Sample sample;
    if (!event || !parse_sample(next.events[*event].attr, next.record, sample)) {
      ++malformed_;
      return;
    }
    ++outcome_.samples;
    const perf_event_attr& original = next.events[*event].attr;
    const perf_event_attr& packed = events_[*event].attr;
    // simpleperf can announce an id after the header of the copy has been written.
    const bool has_listed_id = events_.owner_of(next.record).has_value();
    if (!has_listed_id) sample.id = events_[*event].ids.empty() ? 0 : events_[*event].ids.front();
    if (unwind::has_raw_stacks(original) && !unwind::has_raw_stacks(packed)) {
      ++outcome_.unwound;
      if (rewriter_.rewrite(original, sample) != records::StackEnd::root) ++truncated_;
    } else if (unwind::deferred_cookie(sample.callchain) || capture::needs_unwinding(original, packed)) {
      rewriter_.rewrite(original, sample, next.deferred_chain);
    } else if (has_listed_id) {
      return file_.add(next.record);
    }
    output_.clear();
    append_sample(packed, sample, output_);
    file_.add(records::RecordView(output_.data()));
  }

  process::Machine& machine_;
  capture::StackRewriter rewriter_;
  records::EventTable events_;
  RecordingFile& file_;
  PackOutcome outcome_;
  uint64_t record_count_ = 0;
  uint64_t truncated_ = 0;
  uint64_t malformed_ = 0;
  ByteBuffer output_;
};

Result<> append_packed_names(ingest::Recording& recording, RecordingFile& file) {
  const perfdata::Header& header = recording.header();
  perfdata::RecorderNotes notes = header.trailer ? header.trailer->notes : perfdata::RecorderNotes();
  // The copy is a sound file, so it has to be told what its original lacked.
  notes.end_cause = recording.reader().end_cause();
  for (const std::string& warning : recording.reader().damage_warnings()) {
    notes.advice.push_back("before it was packed: " + warning);
  }
  // Names that the input carries are kept: they were read while its binaries were sure to be there.
  if (header.trailer && !header.trailer->names.empty()) return file.append_trailer({header.trailer->names, notes});

  for (const records::Event& event : header.events.all()) {
    if (unwind::has_raw_stacks(event.attr)) notes.stack_size = event.attr.sample_stack_user;
  }
  // The input's store knows when the recording was made, and so which files are too new.
  ingest::ReadOptions reading = recording.options();
  reading.binaries = std::shared_ptr<store::BinaryStore>(std::shared_ptr<void>(), &recording.binaries());
  return file.append_names(std::move(reading), notes);
}

}  // namespace

Result<PackOutcome> pack(ingest::Recording& recording, const Destination& destination) {
  const records::EventTable events = packed_events(recording.header(), recording.workspace().architecture);
  SCORCH_ASSIGN(const auto file, RecordingFile::create(destination, events, recording.header().features));
  if (file->is_stream())
    return fail_usage("a packed recording must go to a regular file: a stream has no room for names");

  Packer packer(recording, events, *file);
  Result<> copied;
  SCORCH_TRY(ingest::read_in_time_order(recording, [&](const ingest::OrderedRecord& next) {
    copied = packer.add(next);
    return copied.has_value();
  }));
  SCORCH_TRY(copied);
  SCORCH_TRY(file->finish());
  SCORCH_TRY(append_packed_names(recording, *file));
  SCORCH_TRY(file->publish());
  file->hand_over();

  PackOutcome outcome = packer.outcome();
  outcome.bytes = file->size();
  for (std::string& warning : recording.reader().warnings()) {
    outcome.warnings.push_back(std::move(warning));
  }
  return outcome;
}

}  // namespace scorch::recorder
