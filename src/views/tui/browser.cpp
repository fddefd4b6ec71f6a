// The browser's state and keys. The drawing is in browser_drawing.cpp.
#include "views/tui/browser.h"

#include <algorithm>
#include <map>

namespace scorch::tui {
namespace {

using profile::Profile;

/// The thread with the most selected samples that pass through a function or, for `whole_binary`, its binary.
std::optional<profile::ThreadId> busiest_thread(const Profile& profile, const analysis::Selection& selection,
                                                profile::FunctionId function, bool whole_binary) {
  std::map<profile::ThreadId, uint64_t> samples;
  for (const profile::Entry& entry : profile.entries) {
    if (!selection.holds(entry)) continue;
    bool inside = false;
    profile.walk_stack(entry, [&](profile::LocationId id) {
      inside |= whole_binary ? profile.locations[id].address.module == profile.functions[function].module
                             : std::ranges::count(profile.frames_at(id), function, &profile::Frame::function) > 0;
    });
    if (inside) samples[entry.thread] += entry.weight.samples;
  }
  if (samples.empty()) return std::nullopt;
  return std::ranges::max_element(samples, {}, &decltype(samples)::value_type::second)->first;
}

size_t index_of_row(const Ranking& ranking, const std::string& identity, size_t otherwise) {
  const auto found = std::ranges::find(ranking.rows(), identity, &RankedRow::identity);
  return found == ranking.rows().end() ? otherwise : static_cast<size_t>(found - ranking.rows().begin());
}

}  // namespace

Browser::Browser(std::shared_ptr<const Profile> profile, Setup setup)
    : profile_(std::move(profile)), setup_(std::move(setup)), ranking_(*profile_, setup_.options) {}

void Browser::show(std::shared_ptr<const Profile> profile) {
  // Keep the earlier profile alive until the end: the views read it while they find their place in the new one.
  profile_.swap(profile);
  rebuild();
}

void Browser::set_warnings(std::span<const analysis::Finding> findings) {
  warnings_.resize(findings.size());
  std::ranges::transform(findings, warnings_.begin(), &analysis::Finding::text);
}

void Browser::set_options(RankingOptions options) {
  setup_.options = std::move(options);
  rebuild();
}

/// The cursor follows its row, except at the top, where it stays on whatever is hottest.
void Browser::rebuild() {
  const RankedRow* row = selected_row();
  const std::string identity = row != nullptr && cursor_.index() > 0 ? row->identity : "";
  ranking_ = Ranking(*profile_, setup_.options);
  const size_t last = std::max<size_t>(ranking_.rows().size(), 1) - 1;
  cursor_.select(index_of_row(ranking_, identity, std::min(cursor_.index(), last)));
  if (tree_) rebuild_tree();
}

void Browser::rebuild_tree() {
  const Profile& profile = *profile_;
  const analysis::Selection selection = options().selection(profile);
  if (view_ == View::flames) {
    analysis::CallTree tree =
        analysis::build_call_tree(profile, {.selection = selection,
                                            .threads = analysis::CallTreeOptions::Threads::by_comm,
                                            .order = analysis::ChildOrder::heaviest_first});
    const profile::Weight whole = tree.root().total;
    return tree_->show(profile, std::move(tree), whole);
  }
  const analysis::Keys keys = options().keys(profile);
  const analysis::Breakdown table(profile, {.selection = selection, .keys = keys, .children = true, .trees = true});
  const auto row = std::ranges::find(
      table.rows(), tree_row_, [&](const analysis::Row& item) { return analysis::row_identity(profile, keys, item); });
  const auto kind = view_ == View::callers ? analysis::RowTree::callers : analysis::RowTree::callees;
  tree_->show(profile, row == table.rows().end() ? analysis::CallTree() : table.tree(*row, kind), table.total());
}

const RankedRow* Browser::selected_row() const {
  return cursor_.index() < ranking_.rows().size() ? &ranking_.rows()[cursor_.index()] : nullptr;
}

std::optional<profile::FunctionId> Browser::selected_function() const {
  if (tree_) return tree_->selected();
  const RankedRow* row = selected_row();
  const bool of_code = options().grouping == Grouping::function || options().grouping == Grouping::line;
  return row != nullptr && of_code ? std::optional(row->row.values.symbol) : std::nullopt;
}

Reaction Browser::press(Key pressed) {
  if (page_) {
    const Reaction reaction = page_->press(pressed);
    if (reaction == Reaction::close) page_.reset();
    return reaction == Reaction::quit ? reaction : Reaction::handled;
  }
  const bool was_helping = help_.has_value();
  if (was_helping) {
    const Reaction reaction = help_->press(pressed);
    if (reaction != Reaction::handled) help_.reset();
    if (reaction != Reaction::ignored) return Reaction::handled;
  }
  if (status_.press(pressed)) return Reaction::handled;
  if (pressed == key('q') || pressed == key('Q')) return Reaction::quit;

  const Reaction reaction = tree_ ? tree_->press(pressed) : Reaction::ignored;
  if (reaction == Reaction::close) open_view(View::rows);
  if (reaction != Reaction::ignored || (!tree_ && cursor_.move(pressed, ranking_.rows().size()))) {
    return Reaction::handled;
  }
  if (!act_on(pressed) && !was_helping) help_.emplace(help());
  return Reaction::handled;
}

bool Browser::act_on(Key pressed) {
  RankingOptions& options = setup_.options;
  const size_t events = std::max<size_t>(profile_->events.size(), 1);
  if (pressed == Key::enter || pressed == Key::right || pressed == key('a')) {
    open_selected();
  } else if (pressed == Key::escape || pressed == Key::left || pressed == Key::backspace) {
    go_back();
  } else if (pressed == Key::tab || pressed == Key::back_tab) {
    options.event = static_cast<EventId>((raw(options.event) + (pressed == Key::tab ? 1 : events - 1)) % events);
    const bool has_calls = !profile_->events.empty() && is_made_of_calls(profile_->events[options.event].kind);
    if (options.grouping == Grouping::call && !has_calls) options.grouping = Grouping::function;
    if (options.grouping == Grouping::function && has_calls && profile_->detail.stacks)
      options.grouping = Grouping::call;
    rebuild();
  } else if (pressed == key('/')) {
    if (view_ != View::flames) open_view(View::rows);
    status_.ask_as_typed("Search: ", [this](const std::string& text) {
      setup_.options.search = text;
      cursor_.select(0);
      rebuild();
      return Result<>();
    });
  } else if (pressed == key('g')) {
    options.group_by_next(*profile_);
    regroup(options.grouping);
  } else if (pressed == key('t') || pressed == key('b')) {
    zoom(pressed == key('t'));
  } else if (pressed == key('c') || pressed == key('C')) {
    open_view(pressed == key('c') ? View::callers : View::callees);
  } else if (pressed == key('v')) {
    open_view(View::flames);
  } else if (pressed == key('T')) {
    options.total = !options.total && check_stacks("A total");
    rebuild();
  } else if (pressed == key('!')) {
    help_.emplace(std::vector<KeyHelp>(), warnings_.empty() ? std::vector<std::string>{"No warnings."} : warnings_);
  } else {
    return false;
  }
  return true;
}

bool Browser::check_stacks(std::string_view what) {
  if (!profile_->events.empty() && profile_->events[options().event].has_stacks) return true;
  status_.say(fmt::format("{} needs call stacks: {}", what, setup_.how_to_get_stacks));
  return false;
}

/// Opening the view that is open closes it.
void Browser::open_view(View view) {
  if (view == view_ || view == View::rows) {
    view_ = View::rows;
    return tree_.reset();
  }
  if (!check_stacks(view == View::flames ? "A flame graph" : "A call tree")) return;
  if (view == View::flames) {
    tree_ = std::make_unique<FlameGraph>(options().search);
  } else {
    if (selected_row() == nullptr) return;
    if (view_ == View::rows || view_ == View::flames) tree_row_ = selected_row()->identity;
    tree_ = std::make_unique<Outline>();
  }
  view_ = view;
  rebuild_tree();
}

void Browser::open_selected() {
  const std::optional<profile::FunctionId> function = selected_function();
  if (!function) {
    if (!tree_) zoom(options().grouping == Grouping::thread);
    return;
  }
  Result<std::unique_ptr<Screen>> opened = setup_.annotate(*profile_, *function, options().selection(*profile_));
  if (!opened) return status_.say(opened.error().message);
  page_ = std::move(*opened);
}

void Browser::zoom(bool into_thread) {
  const RankedRow* row = selected_row();
  const Grouping grouping = options().grouping;
  if (row == nullptr) return;
  if (options().is_by_attributes()) return status_.say("This row has no one thread or binary: c shows its code");
  if (tree_) return status_.say("Zooming starts from a row: Escape goes back to them");
  if (std::ranges::any_of(options().zooms, [&](const Zoom& made) { return made.tid.has_value() == into_thread; })) {
    return status_.say("Already zoomed in: Left goes back");
  }
  const Profile& profile = *profile_;
  const analysis::KeyValues& values = row->row.values;
  if (into_thread) {
    const std::optional<profile::ThreadId> thread =
        grouping == Grouping::thread
            ? values.thread
            : busiest_thread(profile, options().selection(profile), values.symbol, grouping == Grouping::binary);
    if (!thread) return status_.say("This row has no samples of this event");
    setup_.options.zooms.push_back({profile.threads[*thread].tid, std::string(profile.threads[*thread].comm)});
  } else {
    if (grouping == Grouping::thread) return status_.say("A thread has no one binary: Enter zooms into it");
    setup_.options.zooms.push_back({.name = profile.modules[profile.functions[values.symbol].module].name});
  }
  origins_.emplace_back(grouping, row->identity);
  setup_.options.search.clear();
  regroup(grouping == Grouping::line ? grouping : Grouping::function);
}

/// Undoes one step: a tree, else the search, else a zoom.
void Browser::go_back() {
  if (tree_) return open_view(View::rows);
  if (!options().search.empty()) {
    setup_.options.search.clear();
    return rebuild();
  }
  if (origins_.empty()) return;
  setup_.options.zooms.pop_back();
  regroup(origins_.back().first);
  cursor_.select(index_of_row(ranking_, origins_.back().second, 0));
  origins_.pop_back();
}

void Browser::regroup(Grouping grouping) {
  open_view(View::rows);
  setup_.options.grouping = grouping;
  cursor_.select(0);
  rebuild();
}

}  // namespace scorch::tui
