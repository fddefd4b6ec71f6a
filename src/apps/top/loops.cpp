#include "apps/top/loops.h"

#include <poll.h>

#include <algorithm>
#include <future>
#include <thread>

#include "apps/top/session.h"
#include "apps/top/top_screen.h"
#include "base/text.h"
#include "views/annotate/writers.h"
#include "views/report/report.h"
#include "views/tui/terminal.h"

namespace scorch::top {
namespace {

using Clock = kernel::TargetRun::Clock;
using Ending = kernel::TargetRun::Ending;

/// The first refresh comes after at most this long, whatever the delay.
constexpr std::chrono::milliseconds first_refresh{600};
/// Records pile up until a request has them counted. So with a long delay, requests are also made between refreshes.
constexpr std::chrono::seconds longest_wait{5};
constexpr size_t default_printed_rows = 20;
/// Wide enough for any name that a pipe's reader wants whole.
constexpr size_t unlimited_width = size_t{1} << 20;

Clock::duration delay_of(const Settings& settings) {
  return std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(settings.delay_seconds));
}

/// Runs `Session::serve` on another thread, one request at a time, so that the screen keeps answering keys.
class BackgroundRequest {
 public:
  bool under_way() const { return result_.valid(); }

  void start(Session& session, Request request, const tui::Terminal& terminal) {
    std::promise<Snapshot> promise;
    result_ = promise.get_future();
    thread_ = std::jthread([&, request = std::move(request), promise = std::move(promise)]() mutable {
      promise.set_value(session.serve(request));
      terminal.wake();
    });
  }

  std::optional<Snapshot> take() {
    if (!under_way() || result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
    return result_.get();
  }

 private:
  std::future<Snapshot> result_;
  std::jthread thread_;
};

/// Keeps counting samples until `deadline`. Returns whether the run ended before then.
bool count_until(Session& session, Clock::time_point deadline) {
  while (Clock::now() + longest_wait < deadline && !session.run()->wait(Clock::now() + longest_wait)) {
    session.serve({.refresh = false});
  }
  return session.run()->wait(deadline).has_value();
}

/// Waits for `printing`, which a stalled reader can block, and returns whether the run ended meanwhile. It waits on the
/// run because that is what receives signals.
bool ends_during(Session& session, const std::future<void>& printing) {
  constexpr std::chrono::milliseconds look_interval{100};
  while (session.run() != nullptr && printing.wait_for(look_interval) != std::future_status::ready) {
    if (session.run()->wait(Clock::now())) return true;
  }
  return false;
}

}  // namespace

Result<> run_on_screen(Session& session, const Settings& settings, uint64_t iterations) {
  SCORCH_ASSIGN(const std::unique_ptr<tui::Terminal> terminal, tui::Terminal::open());
  TopScreen screen(session.subject(), settings, session.counts());
  BackgroundRequest background;
  Clock::time_point last_refresh = Clock::now() - std::max(delay_of(settings) - first_refresh, Clock::duration(0));
  Clock::time_point last_request = Clock::now();
  uint64_t refreshes = 0;
  bool last_samples_wait = false;
  do {
    if (std::optional<Snapshot> snapshot = background.take()) screen.show(std::move(*snapshot));
    const Clock::time_point now = Clock::now();
    const Clock::time_point next_refresh = last_refresh + delay_of(screen.settings());
    if (!background.under_way()) {
      const bool due = session.run() != nullptr ? now >= next_refresh : std::exchange(last_samples_wait, false);
      if (due && ++refreshes > iterations && iterations != 0) break;
      if (due) last_refresh = now;
      const std::optional<Request> request = screen.take_request(due);
      if (request || now >= last_request + longest_wait) {
        background.start(session, request.value_or(Request{screen.settings(), false}), *terminal);
        last_request = now;
      }
    }
    terminal->draw(screen);

    if (session.run() == nullptr) {
      pollfd keys{terminal->descriptor(), POLLIN, 0};
      poll(&keys, 1, -1);
      continue;
    }
    const Clock::time_point deadline =
        background.under_way() ? Clock::time_point::max() : std::min(next_refresh, last_request + longest_wait);
    const std::optional<Ending> ending = session.run()->wait(deadline, terminal->descriptor());
    if (!ending) continue;
    if ((ending != Ending::command_exited && ending != Ending::target_gone) || iterations != 0) break;
    screen.show_ending(session.stop().value_or(""));
    last_samples_wait = true;
  } while (terminal->feed(screen));
  // The background request may still be loading a large symbol table. Give the terminal back before waiting for it.
  terminal->restore();
  return {};
}

std::optional<std::string> run_printing(Session& session, const Settings& settings, const PrintOptions& options,
                                        Output& output) {
  const report::ReportView view{.keys = analysis::parse_keys("comm,dso,symbol").value_or(analysis::Keys())};
  std::optional<std::string> why_ended;
  Clock::time_point next_refresh = Clock::now();
  bool is_last = false;
  for (uint64_t done = 0; !is_last && output.ok(); ++done) {
    if (options.iterations != 0 && done == options.iterations) break;
    next_refresh += delay_of(settings);
    if (next_refresh < Clock::now()) next_refresh = Clock::now() + delay_of(settings);
    if (session.run() != nullptr && count_until(session, next_refresh)) why_ended = session.stop();
    is_last = session.run() == nullptr;

    const Snapshot snapshot = session.serve({settings});
    std::future<void> printing = std::async(std::launch::async, [&] {
      if (options.json) {
        report::write_report_json(output, *snapshot.profile, view, snapshot.findings);
      } else {
        write_table(output, session.subject(), settings, snapshot, options.style);
      }
      output.flush();
    });
    if (ends_during(session, printing)) why_ended = session.stop();
    printing.get();
  }
  return why_ended;
}

void write_table(Output& output, const Subject& subject, const Settings& settings, const Snapshot& snapshot,
                 const TextStyle& style) {
  const profile::Profile& profile = *snapshot.profile;
  output.print("{}\n{}\n", rates_text(subject, snapshot.rates, profile.health.lost_samples), printable(subject.events));
  const size_t rows = settings.ranking.most_rows == 0 ? default_printed_rows : settings.ranking.most_rows;
  const tui::Ranking ranking(profile, settings.ranking);
  for (const tui::Line& line : ranking.lines(0, rows, style.width == 0 ? unlimited_width : style.width)) {
    for (const tui::Span& span : line.spans) {
      style.write(output, span.tone, span.text);
    }
    output.put('\n');
  }
  if (const auto& annotation = snapshot.annotation; annotation && *annotation) {
    output.put('\n');
    annotate::write_text(output, **annotation, {.threshold_percent = settings.threshold_percent}, style);
  } else if (annotation) {
    output.print("\n{}\n", printable(annotation->error().message));
  }
  for (const analysis::Finding& finding : snapshot.findings) {
    style.write(output, Tone::warning, "warning: " + printable(finding.text));
    output.put('\n');
  }
  output.put('\n');
}

}  // namespace scorch::top
