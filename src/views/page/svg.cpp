#include "views/page/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/short_name.h"
#include "base/text.h"
#include "model/analysis/call_tree.h"
#include "views/page/frame_category.h"
#include "views/page/labels.h"
#include "views/page/titles.h"

namespace scorch::page {
namespace {

// In pixels.
constexpr double picture_width = 1200;
constexpr double margin = 10;
constexpr double graph_width = picture_width - 2 * margin;
constexpr double heading_height = 38;
constexpr double row_height = 18;
constexpr double narrowest_box = 0.3;
constexpr double letter_width = 6.7;

/// By `FrameCategory`. A runtime's inlined frames have the colour of its others.
constexpr std::array<std::string_view, 5> svg_kinds = {"user", "inlined", "kernel", "runtime", "truncated"};

std::string_view svg_kind(FrameCategory category) {
  return svg_kinds[raw(category == FrameCategory::inlined_runtime ? FrameCategory::runtime : category)];
}

constexpr std::string_view svg_style = R"(<style>
text{font:11px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#1f2328}
.heading{font:600 14px system-ui,sans-serif}.paper{fill:#fff}.all{fill:#e3e6ea}
.user{fill:#f9b572}.inlined{fill:#f7e0a0}.kernel{fill:#9cc7f2}.runtime{fill:#9edbb0}.truncated{fill:#d3b9ee}
@media(prefers-color-scheme:dark){text{fill:#f0f2f5}.paper{fill:#15171c}.all{fill:#363b45}
.user{fill:#a04e1c}.inlined{fill:#75602a}.kernel{fill:#2b5f96}.runtime{fill:#286e46}.truncated{fill:#684694}}
</style>
)";

/// At most `most_letters` of printable text, as XML.
std::string xml_text(std::string_view text, size_t most_letters = SIZE_MAX) {
  std::string xml;
  for (size_t letters = 0; !text.empty();) {
    const CodePoint point = decode_utf8(text);
    // East Asian scripts and emoji take two columns.
    letters += point.value >= 0x2e80 ? 2 : 1;
    const size_t size = std::max<size_t>(point.size, 1);
    if (letters >= most_letters && text.size() > size) return xml + "…";
    if (point.value == '<' || point.value == '>' || point.value == '&') {
      xml += fmt::format("&#{};", static_cast<uint32_t>(point.value));
    } else {
      // XML has no way to write these two.
      xml += point.value == 0xfffe || point.value == 0xffff ? "\ufffd" : text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return xml;
}

std::string weight_text(const profile::Event& event, const profile::Weight& weight) {
  const std::string samples = with_separators(weight.samples) + (weight.samples == 1 ? " sample" : " samples");
  if (event.unit == profile::Unit::bytes) return fmt::format("{}, {}", human_size(weight.period), samples);
  if (event.unit != profile::Unit::nanoseconds) {
    return fmt::format("{} {}, {}", with_separators(weight.period), profile::name_of(event.unit), samples);
  }
  const double milliseconds = static_cast<double>(weight.period) / 1e6;
  if (milliseconds < 1000) return fmt::format("{:.2f} ms, {}", milliseconds, samples);
  return fmt::format("{:.2f} s, {}", milliseconds / 1000, samples);
}

void write_legend(Output& output) {
  double x = picture_width - margin;
  for (size_t index = svg_kinds.size(); index-- > 0;) {
    x -= static_cast<double>(svg_kinds[index].size()) * letter_width + 26;
    output.print(R"(<rect class="{0}" x="{1:.0f}" y="14" width="10" height="10" rx="2"/>)"
                 R"(<text x="{2:.0f}" y="23">{0}</text>)",
                 svg_kinds[index], x + 12, x + 26);
  }
  output.put('\n');
}

struct SvgBox {
  std::string name;
  std::string_view kind;
  double x = 0;
  uint32_t row = 0;
  double share = 0;
};

void write_box(Output& output, const SvgBox& box, std::string_view weight) {
  const double width = box.share * graph_width;
  const double y = heading_height + box.row * row_height;
  output.print(R"(<g><title>{} ({:.2f}%, {})</title>)", xml_text(box.name), 100 * box.share, weight);
  output.print(R"(<rect class="{}" x="{:.1f}" y="{:.0f}" width="{:.1f}" height="{:.0f}" rx="2"/>)", box.kind, box.x, y,
               width > 2 ? width - 1 : width, row_height - 1);
  const auto letters = static_cast<size_t>(std::max(width - 8, 0.0) / letter_width);
  if (letters >= 3) {
    const std::string label = short_name(box.name);
    output.print(R"(<text x="{:.1f}" y="{:.0f}">{}</text>)", box.x + 4, y + 12,
                 xml_text(without_outer_scopes(label, letters), letters));
  }
  output.write("</g>\n");
}

}  // namespace

void write_flame_svg(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                     std::span<const std::string> filters) {
  const analysis::CallTree tree = analysis::build_call_tree(
      profile, {.selection = selection, .pruning = {.least_share = narrowest_box / graph_width}});
  const profile::Event event = profile.events.empty() ? profile::Event{} : profile.events[selection.event];
  const profile::Weight& whole = tree.root().total;
  uint32_t rows = 1;
  tree.walk([&](analysis::NodeId, uint32_t depth) { rows = std::max(rows, depth + 2); });

  const double bottom = heading_height + rows * row_height;
  output.print(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
               R"(viewBox="0 0 {0:.0f} {1:.0f}">)",
               picture_width, bottom + (filters.empty() ? 0 : row_height) + margin);
  output.write(svg_style);
  output.print(R"(<rect class="paper" width="100%" height="100%"/>)"
               R"(<text class="heading" x="{:.0f}" y="24">{}: {}{}</text>)",
               margin, xml_text(printable(event_title(profile, event)), 50), weight_text(event, whole),
               profile.health.stopped_early ? ", stopped early" : "");
  if (!filters.empty()) {
    output.print(R"(<text x="{:.0f}" y="{:.0f}">Only a part of the recording: {}</text>)", margin, bottom + 14,
                 xml_text(printable(fmt::format("{}", fmt::join(filters, ", "))), 140));
  }
  write_legend(output);
  write_box(output, {"all", "all", margin, 0, 1}, weight_text(event, whole));

  // For each depth, where its next box starts.
  std::vector<double> next_x(rows, margin);
  tree.walk([&](analysis::NodeId id, uint32_t depth) {
    const analysis::CallNode& node = tree.nodes[id];
    const SvgBox box = {printable(analysis::node_name(profile, node)),
                        svg_kind(frame_category(profile, node.function, node.inlined)), next_x[depth], depth + 1,
                        analysis::share(node.total, whole)};
    write_box(output, box, weight_text(event, node.total));
    next_x[depth + 1] = box.x;
    next_x[depth] += box.share * graph_width;
  });
  output.write("</svg>\n");
}

}  // namespace scorch::page
