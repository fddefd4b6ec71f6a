#include "apps/pmcstat/measure.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "apps/pmcstat/analyses.h"
#include "apps/pmcstat/count_table.h"
#include "apps/pmcstat/events.h"
#include "apps/pmcstat/log_sink.h"
#include "apps/pmcstat/network.h"
#include "apps/pmcstat/plan.h"
#include "apps/pmcstat/text_log.h"
#include "apps/pmcstat/top_view.h"
#include "code/store/binary_store.h"
#include "perf/kernel/event_clock.h"
#include "sources/capture/capture.h"
#include "sources/capture/host_features.h"
#include "sources/counting/counter_set.h"
#include "sources/ingest/live_profiler.h"
#include "views/tui/terminal.h"

namespace scorch::pmcstat {
namespace {

using Clock = kernel::TargetRun::Clock;

bool uses_screen(const Arguments& arguments) {
  return arguments.analysis == Analysis::top && !arguments.text_path && tui::Terminal::available();
}

class Measurement {
 public:
  Measurement(const Context& context, kernel::TargetRun& run, Plan plan)
      : context_(context), arguments_(context.arguments), run_(run), plan_(std::move(plan)), top_(arguments_.top) {}

  Result<> run() {
    SCORCH_TRY(open_counters());
    if (plan_.capture.events.empty()) return print_table();

    SCORCH_TRY(open_log());
    SCORCH_TRY(capture_->start(*log_, *binaries_, [this](const capture::CaptureStats&) { commit(); }));
    if (!start()) return {};
    if (file_ != nullptr) SCORCH_TRY(file_->publish());
    SCORCH_TRY(follow());
    return finish_log();
  }

 private:
  Result<> open_counters() {
    const auto log_count = [this](const counting::TaskCount& count) { log_->add_count(count); };
    SCORCH_ASSIGN(counters_, counting::CounterSet::open(plan_.counts, run_.command_pid(), log_count));
    for (const counting::Counter& counter : counters_->counters()) {
      if (counter.unsupported) return fail("cannot count {}: {}", counter.event.name, *counter.unsupported);
      if (counter.left_out_kernel) context_.warn(counter.event.name + " leaves out the kernel, which needs sudo.");
      if (arguments_.verbosity > 1) context_.say("counting " + counter.event.name);
    }
    return {};
  }

  /// As in pmcstat, a command that cannot be run is no failure of ours.
  bool start() {
    counters_->start();
    const Result<> started = run_.start();
    if (!started) context_.say(started.error().message);
    return started.has_value();
  }

  Clock::duration interval() const {
    return std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(arguments_.interval_seconds));
  }

  Result<> print_table() {
    // A column is a counter, on one CPU if it is the system's.
    const auto read_columns = [this] {
      std::map<std::pair<size_t, int>, counting::Count> sums;
      for (const counting::Reading& reading : counters_->read()) {
        const size_t owner = plan_.owners[reading.request];
        sums[{owner, arguments_.counters[owner].system_wide ? reading.place.cpu : -1}] += reading.count;
      }
      return sums;
    };
    std::vector<CountTable::Column> columns;
    for (const auto& [key, count] : read_columns()) {
      const Counter& counter = arguments_.counters[key.first];
      const std::string prefix = counter.system_wide ? fmt::format("s/{:02}/", key.second) : "p/";
      columns.push_back({prefix + event_name(counter.spec), counter.cumulative});
    }
    winsize window{};
    const bool has_height =
        !arguments_.text_path && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 1;
    CountTable table(std::move(columns), has_height ? window.ws_row - 1U : 256U);

    bool goes_on = start();
    bool is_scaled = false;
    for (Clock::time_point next = Clock::now(); goes_on && context_.text.ok();) {
      next = std::max(next + interval(), Clock::now());
      goes_on = !run_.wait(next);
      std::vector<counting::Count> totals;
      for (const auto& [key, count] : read_columns()) {
        totals.push_back(count);
        is_scaled = is_scaled || count.coverage() < 0.999;
      }
      table.print_row(context_.text, totals);
    }
    if (!arguments_.text_path) context_.text.put('\n');
    context_.text.flush();
    if (is_scaled) context_.warn("the counters took turns, so the counts are estimates. Count fewer events at once.");
    run_.finish();
    return {};
  }

  Result<> open_log() {
    SCORCH_ASSIGN(capture::Capture opened, capture::Capture::open(plan_.capture, run_.command_pid()));
    capture_.emplace(std::move(opened));
    if (arguments_.verbosity > 1) context_.say("sampling " + capture_->describe());
    for (const std::string& warning : capture_->warnings()) {
      context_.warn(warning);
    }
    // The kernel numbers its events from 1.
    constexpr uint64_t first_own_id = uint64_t{1} << 62;
    std::vector<records::Event> all = capture_->events().all();
    for (const counting::CounterRequest& request : plan_.counts) {
      all.push_back(LogSink::counting_event(request, first_own_id + all.size()));
    }
    const records::EventTable events(std::move(all));
    log_.emplace(events, capture_->events().size());
    SCORCH_ASSIGN(const perfdata::Features features, capture::host_features(capture_->specs(), {"pmcstat"}));
    return open_readers({events, features, std::nullopt});
  }

  Result<> open_readers(const perfdata::Header& header) {
    if (const auto& path = arguments_.log_path) {
      if (is_network_address(*path)) {
        SCORCH_ASSIGN(socket_, connect_to(*path));
      }
      recorder::Destination destination{.path = *path, .descriptor = socket_.get(), .keep_old = false, .option = "-O"};
      // A stream that breaks off then loses one record, and not a whole compressed block.
      if (socket_) destination.compression_level = 0;
      const auto file = log_->write_to(destination, header.features);
      if (!file && socket_) return fail("cannot log to {}: {}", *path, file.error().message);
      if (!file) return Failure(file.error());
      file_ = *file;
    }
    if (arguments_.analysis == Analysis::top) {
      log_->send_to(profiler_.emplace(header, reading()));
    } else if (arguments_.analysis != Analysis::none) {
      memory_ = FileDescriptor(memfd_create("pmcstat", MFD_CLOEXEC));
      if (!memory_) return fail_system(errno, "cannot make a temporary file");
      SCORCH_ASSIGN(copy_, log_->write_to({.descriptor = memory_.get()}, header.features));
    } else if (file_ == nullptr) {
      log_->send_to(text_log_.emplace(context_.text, std::vector<int>()));
      text_log_->start(header.events, header.features.cpu_description);
    }
    return {};
  }

  ingest::ReadOptions reading() const {
    ingest::ReadOptions options = context_.reading;
    if (arguments_.root.empty()) options.binaries = binaries_;
    return options;
  }

  /// On the capture's thread.
  void commit() {
    constexpr Nanoseconds longest_delay = 1'000'000'000;
    if (written_) written_ = log_->commit(kernel::event_time_now() - longest_delay);
    if (text_log_) context_.text.flush();
    if (!written_ || (text_log_ && !context_.text.ok())) run_.request_stop();
  }

  Result<> follow() {
    std::unique_ptr<tui::Terminal> terminal;
    if (uses_screen(arguments_)) {
      SCORCH_ASSIGN(terminal, tui::Terminal::open());
      terminal->draw(top_);
    }
    const Clock::duration step = plan_.counts.empty() ? interval() : std::chrono::milliseconds(10);
    Clock::time_point refresh = Clock::now() + interval();
    while (!run_.wait(std::min(refresh, Clock::now() + step), terminal ? terminal->descriptor() : -1)) {
      counters_->deliver_task_counts();
      if (Clock::now() >= refresh) {
        if (profiler_) top_.add(profiler_->take(top_detail));
        if (profiler_ && !terminal) top_.print(context_.text);
        refresh = Clock::now() + interval();
      }
      if (terminal ? !terminal->feed(top_) : profiler_ && !context_.text.ok()) run_.request_stop();
      if (terminal) terminal->draw(top_);
    }
    return {};
  }

  /// With no table, the counters that -E and -W do not cover would leave no trace.
  void log_last_counts() {
    counters_->stop();
    const counting::CoreSums& sums = counters_->core_sums();
    const std::vector<counting::Count> totals = counters_->sum_by_event(counters_->finish());
    for (size_t index = 0; index < totals.size(); ++index) {
      if (plan_.counts[index].at_exit || plan_.counts[index].at_switch || sums.first_part(index) != index) continue;
      log_->add_count({.request = index, .time = kernel::event_time_now(), .count = totals[index]});
    }
    if (counters_->overflowed()) {
      context_.warn("records of -E or -W were dropped. Their counts are part of later ones.");
    }
    if (const auto warning = counters_->missing_exit_counts()) context_.warn(*warning);
  }

  Result<> finish_log() {
    const capture::CaptureStats stats = capture_->stop();
    log_last_counts();
    run_.finish();
    // An analysis finds the losses in its copy of the log.
    if (copy_ == nullptr) warn_of_losses(stats.lost_samples(), stats.throttles, context_.warn);

    if (written_) written_ = log_->commit(UINT64_MAX);
    if (written_ && file_ != nullptr) written_ = file_->finish();
    if (written_ && socket_) written_ = finish_sending(socket_.get());
    if (!written_) {
      return fail("stopped logging to {}: {}. What arrived there can be read.", arguments_.log_path.value_or("memory"),
                  written_.error().message);
    }
    if (file_ != nullptr) {
      const Result<> named = file_->append_names({.binaries = binaries_}, {.stack_size = capture_->stack_size()});
      if (!named) context_.warn("the log carries no names: " + named.error().message);
    }
    if (text_log_) text_log_->finish();
    if (profiler_) {
      top_.add(profiler_->take(top_detail));
      top_.print(context_.text);
    }
    if (copy_ == nullptr) return {};
    SCORCH_TRY(copy_->finish());
    ingest::ReadOptions options = reading();
    options.path = fmt::format("/proc/self/fd/{}", memory_.get());
    SCORCH_ASSIGN(ingest::Recording recording, ingest::Recording::open(std::move(options)));
    return analyse(recording, arguments_, context_.text, context_.warn);
  }

  const Context& context_;
  const Arguments& arguments_;
  kernel::TargetRun& run_;
  Plan plan_;
  TopView top_;
  std::shared_ptr<store::BinaryStore> binaries_ = std::make_shared<store::BinaryStore>();
  std::optional<counting::CounterSet> counters_;

  FileDescriptor socket_;
  FileDescriptor memory_;
  std::optional<TextLog> text_log_;
  std::optional<ingest::LiveProfiler> profiler_;
  std::optional<LogSink> log_;
  /// That of -O, and the one in memory that an analysis reads. Both belong to `log_`.
  recorder::RecordingFile* file_ = nullptr;
  recorder::RecordingFile* copy_ = nullptr;
  Result<> written_;
  /// Last, so that its threads end before what they use.
  std::optional<capture::Capture> capture_;
};

}  // namespace

Result<> measure(const Context& context) {
  SCORCH_ASSIGN(const kernel::Target target, find_target(context.arguments));
  const kernel::LaunchOptions launch{.stdout_to_stderr = context.arguments.log_path == "-",
                                     .away_from_terminal = uses_screen(context.arguments),
                                     .say = context.warn};
  SCORCH_ASSIGN(const auto run, kernel::TargetRun::prepare(target, launch));
  SCORCH_ASSIGN(Plan plan, make_plan(context.arguments, target, run->command_pid()));
  for (const std::string& warning : plan.warnings) {
    context.warn(warning);
  }
  Result<> done = Measurement(context, *run, std::move(plan)).run();
  const int code = done ? 0 : done.error().system_code;
  if (target.attaches() && (code == EACCES || code == EPERM)) return bad_data(done.error().message);
  return done;
}

}  // namespace scorch::pmcstat
