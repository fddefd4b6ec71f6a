#include "apps/top/session.h"

#include <algorithm>
#include <array>

#include "apps/top/decay.h"
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "code/store/binary_store.h"
#include "code/store/running_system.h"
#include "code/symbols/symbolizer.h"
#include "perf/kernel/event_clock.h"
#include "sources/capture/host_features.h"
#include "sources/recorder/recording_file.h"

namespace scorch::top {
namespace {

using profile::Profile;

/// About the longest that a sample takes to come through the rings and the sorter.
constexpr Nanoseconds delivery_time = 500'000'000;
constexpr Nanoseconds live_batch_time = 125'000'000;

/// Gives lines to the samples that were taken before a view asked for them. JIT code may have gone since.
void add_missing_lines(Profile& profile, symbols::Symbolizer& symbolizer) {
  StringArena& strings = profile.strings.emplace_back();
  std::vector<symbols::SourceFrame> source;
  for (const profile::Location& location : profile.locations) {
    const Module& module = profile.modules[location.address.module];
    profile::Frame& frame = profile.frames[location.first_frame];
    if (!frame.file.empty() || !(module.uses_file_offsets() || module.in_kernel())) continue;
    source.clear();
    symbolizer.names_for(module).append_source(location.address, source);
    if (!source.empty()) frame = {frame.function, source.front().line, strings.keep(source.front().file)};
  }
}

/// Why the file that -k names cannot be the running kernel's image.
std::optional<std::string> kernel_image_problem(const std::string& path) {
  if (path.empty()) return std::nullopt;
  auto file = open_regular_file(path);
  if (!file) return file.error().message;
  const auto image = elf::ElfFile::open(std::move(*file), path);
  if (!image) return fmt::format("{} is not an ELF file (a vmlinuz must be unpacked first)", path);
  const BuildId running = store::running_kernel_build_id();
  if (running.empty() || running.matches((*image)->build_id())) return std::nullopt;
  return fmt::format("{} is not the running kernel, whose build id is {}", path, running.hex());
}

/// As perf names the files of --switch-output, to the second.
std::string stamped_path() {
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), "perf.data.%Y%m%d%H%M%S", &local)};
}

}  // namespace

Session::~Session() = default;

Result<std::unique_ptr<Session>> Session::start(SessionOptions options) {
  std::unique_ptr<Session> owner(new Session(std::move(options)));
  Session& session = *owner;
  const kernel::Target& target = session.options_.capture.target;
  const bool interactive = session.options_.interactive;
  kernel::LaunchOptions launch{.stdout_to_stderr = !interactive,
                               .away_from_terminal = interactive,
                               .end_descendants = true,
                               .say = session.options_.say};
  if (session.options_.capture.runtimes) session.node_maps_.prepare(target.command, launch);
  SCORCH_ASSIGN(session.run_, kernel::TargetRun::prepare(target, launch));
  session.node_maps_.follow(session.run_->command_pid());
  session.options_.capture.batch_time = live_batch_time;
  SCORCH_ASSIGN(capture::Capture opened, capture::Capture::open(session.options_.capture, session.run_->command_pid()));
  session.capture_ = std::make_unique<capture::Capture>(std::move(opened));
  capture::Capture& capture = *session.capture_;

  session.subject_ = {target.is_command() ? std::string(base_name(target.command.front())) : describe(target),
                      capture.describe(), target.system_wide()};
  for (const std::string& warning : capture.warnings()) {
    session.capture_warnings_.push_back({.text = warning});
  }
  if (const auto problem = kernel_image_problem(session.options_.reading.vmlinux)) {
    session.capture_warnings_.push_back({.text = *problem + ", so -k is ignored. Give the running kernel's vmlinux."});
    session.options_.reading.vmlinux.clear();
  }
  session.header_.events = capture.events();
  SCORCH_ASSIGN(session.header_.features, capture::host_features(capture.specs(), {"scorch", "top"}));
  session.header_.trailer = {.notes = {.metrics = session.options_.capture.metrics}};
  session.options_.reading.binaries = std::make_shared<store::BinaryStore>();
  session.profiler_ = std::make_unique<ingest::LiveProfiler>(session.header_, session.options_.reading);
  session.counts_ = std::make_shared<const Profile>(session.take_interval(false));

  SCORCH_TRY(capture.start(session, session.profiler_->binaries(), [&session, &capture](const capture::CaptureStats&) {
    capture.cut_waits();
    session.count_backlog();
    if (!session.options_.interactive) return;
    const auto now = recorder::RecentRecords::Clock::now();
    session.recent_.age(now, [&](records::RecordSink& sink) { capture.restate(sink); });
    session.recent_.drop_before_stretch(now);
  }));
  session.rates_until_ = kernel::event_time_now();
  SCORCH_TRY(session.run_->start());
  return owner;
}

void Session::add(records::RecordView record) {
  node_maps_.note(record);
  profiler_->add(record);
  waiting_bytes_ += record.bytes().size();
  if (options_.interactive) recent_.add(record);
}

void Session::count_backlog() {
  if (waiting_bytes_ <= options_.most_waiting_bytes) return;
  const std::unique_lock lock(counting_, std::try_to_lock);
  if (lock) pending_ = take_interval(false);
}

/// Returns the samples that no refresh has shown yet.
Profile Session::take_interval(bool lines) {
  waiting_bytes_ = 0;
  Profile interval = profiler_->take({.stacks = options_.capture.stacks != capture::StackMode::none,
                                      .threads = true,
                                      .lines = lines,
                                      .waits = {.with_wall = true}});
  if (pending_) interval = combined(*pending_, pending_->entries, interval);
  pending_.reset();
  return interval;
}

std::optional<std::string> Session::stop() {
  if (!run_) return std::nullopt;
  const auto ending = run_->wait(kernel::TargetRun::Clock::now());
  ended_at_ = capture_->stop().ended_at;
  const int status = run_->finish();
  // The run holds the limit on descriptors raised, so the events must be closed first.
  capture_.reset();
  run_.reset();
  if (ending == kernel::TargetRun::Ending::target_gone) return subject_.target + " has gone";
  if (ending != kernel::TargetRun::Ending::command_exited) return std::nullopt;
  return fmt::format("{} has ended with status {}", base_name(options_.capture.target.command.front()), status);
}

/// Divides by the time that the samples themselves cover. They arrive in batches, so dividing by the time between
/// refreshes would make the rate jump.
void Session::update_rates(const Profile& interval, Timestamp now, Timestamp ended_at) {
  const Timestamp begun =
      interval.entries.empty() ? rates_until_ : std::min(rates_until_, interval.metadata.first_sample);
  Timestamp reached = ended_at;
  if (ended_at == 0) {
    // A target that ran only for a moment has its last sample right at the start, but was watched for longer.
    const Timestamp earliest = std::max(now - std::min(now, delivery_time), std::min(now, begun + live_batch_time));
    reached = std::clamp(interval.metadata.last_sample, earliest, now);
  }
  if (reached <= begun) return;
  rates_ = measure_rates(interval, static_cast<double>(reached - begun) / 1e9);
  rates_until_ = reached;
}

void Session::update_counts(const Request& request) {
  const Settings& settings = request.settings;
  const bool lines = settings.ranking.grouping == tui::Grouping::line;
  // Read the clock first: loading symbols may take seconds, which these samples do not cover.
  const Timestamp taken_at = kernel::event_time_now();
  const Timestamp ended_at = ended_at_;
  Profile interval = take_interval(lines);

  if (request.refresh) {
    update_rates(interval, taken_at, ended_at);
    drop_hidden(interval, options_.hide_kernel, options_.hide_user);
  } else {
    Profile nothing{.metadata = interval.metadata, .detail = interval.detail, .events = interval.events};
    nothing.health.frame_pointer_stacks = interval.health.frame_pointer_stacks;
    pending_ = std::exchange(interval, std::move(nothing));
  }
  std::vector<profile::Entry> kept;
  if (!request.refresh || settings.paused) {
    interval.entries.clear();
    kept = counts_->entries;
  } else if (!settings.zero) {
    kept = decayed_entries(*counts_, rounds_++);
  }
  Profile sum = combined(*counts_, kept, interval);
  if (lines) add_missing_lines(sum, profiler_->symbolizer());
  counts_ = std::make_shared<const Profile>(std::move(sum));
}

Snapshot Session::serve(const Request& request) {
  const std::lock_guard lock(counting_);
  update_counts(request);
  Snapshot snapshot{
      .profile = counts_, .rates = rates_, .findings = capture_warnings_, .symbol = request.settings.symbol};
  std::ranges::move(analysis::check_health(*counts_, true), std::back_inserter(snapshot.findings));
  if (!snapshot.symbol.empty()) snapshot.annotation = annotation_for(request.settings);
  if (request.save) {
    const Result<std::string> saved = save();
    snapshot.message = saved ? "Saved. To open it: scorch report -i " + *saved : saved.error().message;
  }
  return snapshot;
}

Result<annotate::Annotation> Session::annotation_for(const Settings& settings) {
  const Profile& profile = *counts_;
  const analysis::Selection selection = settings.ranking.selection(profile);
  SCORCH_ASSIGN(const auto functions, annotate::find_functions(profile, selection, settings.symbol));
  for (const profile::FunctionId function : functions) {
    if (!settings.dso.empty() && profile.modules[profile.functions[function].module].name != settings.dso) continue;
    return annotate::annotate_function(profile, function, selection, profiler_->binaries(), profiler_->symbolizer(),
                                       options_.annotating);
  }
  return fail("{} has no samples in {}", settings.symbol, settings.dso);
}

Result<std::string> Session::save() {
  SCORCH_ASSIGN(const auto file, recorder::RecordingFile::create({.path = stamped_path(), .option = ""}, header_.events,
                                                                 header_.features));
  SCORCH_TRY(recent_.stretch(recorder::RecentRecords::Clock::now()).write_to(*file));
  SCORCH_TRY(file->finish());
  SCORCH_TRY(file->publish());
  SCORCH_TRY(file->append_names(options_.reading, {.metrics = options_.capture.metrics}));
  file->hand_over();
  return file->path();
}

void Session::write_symbols(Output& output) {
  for (const ModuleId id : counts_->modules.ids()) {
    if (id <= ModuleId::truncated) continue;
    const Module& module = counts_->modules[id];
    const symbols::ModuleNames& names = profiler_->symbolizer().names_for(module);
    output.print("Symbols of {}:\n", printable(module.name));
    for (const symbols::Symbol& symbol : names.all_symbols()) {
      output.print("  {:016x} {:8} {}\n", raw(names.link_address({.offset = symbol.start, .module = id})), symbol.size,
                   printable(symbols::demangled(symbol.name)));
    }
  }
}

}  // namespace scorch::top
