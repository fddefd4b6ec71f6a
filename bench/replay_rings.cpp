// Feeds the recorder's pipeline the rings of a large machine, as fast as it takes them, and prints what that cost.
//
//   replay_rings IN OUT CPUS SECONDS [DRAINING_THREADS UNWINDING_THREADS]
//
// IN is from `scorch record --raw-stacks`. Each CPU runs a copy of its busiest process, and its ring holds a different
// stretch of that one's samples, laid out as the BPF program writes them. Everything from the drain to the compressed
// file OUT is the product's. Without a number of threads, it takes those of a real machine with that many CPUs.
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <latch>

#include "base/clock.h"
#include "base/text.h"
#include "perf/kernel/event_parser.h"
#include "sources/capture/bpf_plan.h"
#include "sources/capture/drain.h"
#include "sources/capture/piece_joiner.h"
#include "sources/capture/pipeline.h"
#include "sources/capture/ring_layout.h"
#include "sources/ingest/time_order.h"
#include "sources/recorder/recording_file.h"

namespace scorch::capture {
namespace {

using records::RecordType;
using records::RecordView;

constexpr Nanoseconds period = 1'000'000'000 / default_frequency;
constexpr size_t samples_in_a_ring = 256;
/// The rings of a large machine wake the drain every few milliseconds.
constexpr size_t samples_per_reading = 4;
/// The ids of a CPU's events, and its process, are these plus its number. No real process has such a pid.
constexpr uint64_t first_sample_id = 100'000;
constexpr uint64_t first_piece_id = 200'000;
constexpr Pid first_pid = 10'000'000;
constexpr uint64_t sideband_id = 1;

struct RecordedProcess {
  ByteBuffer mappings;
  std::vector<ByteBuffer> samples;
};

Result<RecordedProcess> busiest_process(ingest::Recording& recording) {
  std::map<Pid, RecordedProcess> processes;
  SCORCH_TRY(ingest::read_in_time_order(recording, [&](const ingest::OrderedRecord& next) {
    const Bytes bytes = next.record.bytes();
    records::Sample sample;
    if (next.record.type() == RecordType::sample && parse_sample(next.events[EventId{}].attr, next.record, sample)) {
      if (!sample.user_stack.empty()) processes[sample.pid].samples.emplace_back(bytes.begin(), bytes.end());
    } else if (const auto mmap = next.record.type() == RecordType::mmap2 ? parse_mmap(next.record) : std::nullopt) {
      if ((mmap->protection & PROT_EXEC) != 0) ByteWriter(processes[mmap->pid].mappings).bytes(bytes);
    }
    return true;
  }));
  const auto busiest = std::ranges::max_element(processes, {}, [](auto& each) { return each.second.samples.size(); });
  if (busiest == processes.end() || busiest->second.samples.empty()) return fail("the recording has no raw stacks");
  return std::move(busiest->second);
}

/// Appends the pieces of the sample's stack, and then the sample without it.
void append_as_bpf_does(records::Sample sample, const perf_event_attr& attr, ByteBuffer& ring) {
  const uint64_t start = unwind::sampled_stack_pointer(host_architecture, sample.user_registers).value_or(0);
  const Bytes stack = std::exchange(sample.user_stack, {});
  for (size_t offset = 0; offset < stack.size(); offset += SCORCH_PIECE_SIZE) {
    const auto size = static_cast<uint32_t>(std::min<size_t>(SCORCH_PIECE_SIZE, stack.size() - offset));
    ByteBuffer piece;
    ByteWriter writer(piece);
    writer.write(scorch_piece_header{.address = start + offset, .size = size, .periods = 1, .is_first = offset == 0});
    writer.bytes(stack.subspan(offset, size));
    // With its size, raw data fills whole words.
    writer.zeros(-(piece.size() + sizeof size) % sizeof(uint64_t));
    records::append_sample(stack_piece_spec().attr,
                           {.tid = sample.tid, .id = first_piece_id + sample.cpu, .raw = piece}, ring);
  }
  append_sample(attr, sample, ring);
}

/// The rings of some CPUs. Each is played again and again, at later times.
struct ReplayedRings final : SampleSource {
  struct Ring {
    ByteBuffer records;
    Timestamp next_time = 0;
    size_t position = 0;
  };

  std::vector<int> descriptors() const override { return {always_readable.get()}; }

  void drain(records::RecordSink& sink) override {
    if (readings_left == 0) return;
    wait_for_room();
    for (Ring& ring : rings) {
      for (size_t count = 0; count < samples_per_reading;) {
        uint8_t* start = &ring.records[ring.position];
        const RecordView record(start);
        ring.position = (ring.position + record.size()) % ring.records.size();
        if (ring_record_id(record) < first_piece_id) {
          store_unaligned(start + ring_time_offset(record), ring.next_time += period);
          ++count;
        }
        sink.add(record);
      }
    }
    if (--readings_left == 0) ended->count_down();
  }

  std::vector<Ring> rings;
  size_t readings_left = 0;
  /// Holds the replay back, where real rings would be waiting for time to pass.
  std::function<void()> wait_for_room;
  std::latch* ended = nullptr;
  FileDescriptor always_readable{eventfd(1, EFD_CLOEXEC)};
};

struct ReplayedMachine {
  records::EventTable opened;
  PieceJoiner::Ids ids{.for_losses = first_sample_id};
  ByteBuffer mappings;
  std::deque<ReplayedRings> lanes;
};

Result<> build_machine(ingest::Recording& recording, int cpus, unsigned lanes, ReplayedMachine& machine) {
  SCORCH_ASSIGN(const RecordedProcess process, busiest_process(recording));
  SCORCH_ASSIGN(const auto specs, kernel::parse_events("cpu-clock"));
  records::Event clock = opened_event(sampling_spec({.spec = specs.front()}, nullptr, {}, {}), std::nullopt);
  take_role({.copies_stacks = true}, clock.attr);
  const records::Event sideband{sideband_spec(false).attr, "mappings", {sideband_id}};

  machine.lanes.resize(lanes);
  for (int cpu = 0; cpu < cpus; ++cpu) {
    const Pid pid = first_pid + cpu;
    clock.ids.push_back(first_sample_id + cpu);
    machine.ids.samples.emplace(first_sample_id + cpu, cpu);
    machine.ids.pieces.emplace(first_piece_id + cpu, cpu);
    for (const RecordView record : records::RecordRange(process.mappings)) {
      records::Mmap mmap = parse_mmap(record).value_or(records::Mmap{});
      mmap.pid = mmap.tid = pid;
      append_mmap(sideband.attr, mmap, {pid, pid, 0, sideband_id}, machine.mappings);
    }
    ReplayedRings::Ring ring{.next_time = period * cpu / cpus};
    for (size_t index = 0; index < samples_in_a_ring; ++index) {
      const ByteBuffer& record =
          process.samples[(process.samples.size() * cpu / cpus + index) % process.samples.size()];
      records::Sample sample;
      parse_sample(recording.header().events[EventId{}].attr, RecordView(record.data()), sample);
      sample.pid = sample.tid = pid;
      sample.cpu = cpu;
      sample.id = first_sample_id + cpu;
      sample.period = period;
      append_as_bpf_does(sample, clock.attr, ring.records);
    }
    machine.lanes[cpu * lanes / cpus].rings.push_back(std::move(ring));
  }
  machine.opened = records::EventTable({clock, sideband});
  return {};
}

/// Works on the rounds on this thread, as a capture's worker does.
Result<CaptureStats> play(ReplayedMachine& machine, size_t readings, Pipeline& pipeline,
                          recorder::RecordingFile& file) {
  constexpr size_t most_queued_for_a_lane = 4 << 20;
  RoundQueue queue;
  std::latch ended(static_cast<ptrdiff_t>(machine.lanes.size()));
  std::deque<PieceJoiner> joiners;
  ReplayedRings no_sideband;
  DrainSources sources{.sideband = &no_sideband};
  for (ReplayedRings& lane : machine.lanes) {
    lane.readings_left = readings;
    lane.ended = &ended;
    lane.wait_for_room = [&] {
      // The drain wakes the worker only once that much is queued, so this must be more.
      while (queue.queued_bytes() > most_queued_for_a_lane * (machine.lanes.size() + 1)) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    };
    SampleSource* joiner = &joiners.emplace_back(lane, machine.ids);
    (sources.samples.empty() ? sources.samples : sources.further_lanes).push_back(joiner);
  }
  Drain drain(sources, machine.opened, queue, CaptureOptions().batch_time);
  SCORCH_TRY(drain.start(0));
  const std::jthread stopper([&] {
    ended.wait();
    drain.stop();
  });
  Result<> committed;
  while (std::optional<Round> round = queue.pop()) {
    const bool ends_batch = round->ends_batch;
    queue.give_back(pipeline.add_round(std::move(*round)));
    if (ends_batch && committed) committed = file.commit();
  }
  SCORCH_TRY(committed);
  pipeline.finish(0, 0);
  SCORCH_TRY(file.finish());
  return pipeline.stats();
}

Result<> replay(const std::vector<std::string>& arguments) {
  const auto number = [&](size_t index) { return parse_integer<unsigned>(arguments[index]).value_or(0); };
  const Error usage{.message = "usage: replay_rings IN OUT CPUS SECONDS [DRAINING_THREADS UNWINDING_THREADS]"};
  if (arguments.size() != 4 && arguments.size() != 6) return Failure(usage);
  const unsigned cpus = number(2);
  const size_t readings = number(3) * default_frequency / samples_per_reading;
  const CaptureThreads threads = arguments.size() == 6 ? CaptureThreads{number(4), number(5)} : threads_for(cpus, cpus);
  if (cpus == 0 || readings == 0 || threads.draining == 0 || threads.unwinding == 0) return Failure(usage);

  SCORCH_ASSIGN(ingest::Recording recording, ingest::Recording::open({.path = arguments[0]}));
  ReplayedMachine machine;
  SCORCH_TRY(build_machine(recording, static_cast<int>(cpus), threads.draining, machine));
  const records::EventTable delivered = delivered_events(machine.opened, false, {});
  SCORCH_ASSIGN(const auto file,
                recorder::RecordingFile::create({.path = arguments[1], .keep_old = false}, delivered, {}));
  file->note_addresses();
  store::BinaryStore binaries;
  Pipeline pipeline({.opened = machine.opened, .delivered = delivered, .unwinding_threads = threads.unwinding},
                    binaries, *file);
  pipeline.add_existing(machine.mappings);

  const auto seconds_on = [](clockid_t clock) { return static_cast<double>(read_clock(clock)) / 1e9; };
  const double cpu_before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  const double wall_before = seconds_on(CLOCK_MONOTONIC);
  SCORCH_ASSIGN(const CaptureStats stats, play(machine, readings, pipeline, *file));
  const double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  const double wall = seconds_on(CLOCK_MONOTONIC) - wall_before;

  const uint64_t fed = readings * samples_per_reading * cpus;
  if (stats.samples != fed || stats.shortened_stacks != 0) {
    return fail("of {} samples, {} arrived and {} were shortened", fed, stats.samples, stats.shortened_stacks);
  }
  fmt::print(R"({{"samples": {}, "cut": {}, "cpu": {}, "wall": {}, "draining": {}, "unwinding": {}}})"
             "\n",
             stats.samples, stats.truncated_stacks, cpu, wall, threads.draining, threads.unwinding);
  return file->publish();
}

}  // namespace
}  // namespace scorch::capture

int main(int argc, char** argv) {
  const scorch::Result<> done = scorch::capture::replay({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
