#include "views/annotate/source_text.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace scorch::annotate {
namespace {

constexpr off_t largest_source_file = 64 << 20;
constexpr size_t longest_source_line = 1000;

struct FoundSource {
  std::string path;
  std::string text;
};

/// A file that states no size is not read: some under /proc never end.
Result<FoundSource> read_source_file(const std::string& path) {
  SCORCH_ASSIGN(const FileDescriptor file, open_regular_file(path));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || status.st_size == 0) return fail("{} is empty", path);
  if (status.st_size > largest_source_file) return fail("{} is too large for source", path);
  SCORCH_ASSIGN(std::string text, read_all(file.get()));
  return FoundSource{path, std::move(text)};
}

std::vector<std::string> places_to_look(const std::string& path, const SourceSearch& search) {
  std::vector<std::string> places;
  for (const SourcePrefix& prefix : search.prefixes) {
    if (!path.starts_with(prefix.from)) continue;
    const std::string rest = path.substr(prefix.from.size());
    const bool at_boundary = prefix.from.empty() || prefix.from.ends_with('/') || rest.empty() || rest[0] == '/';
    if (!at_boundary) continue;
    const bool needs_slash = !rest.empty() && rest[0] != '/' && !prefix.to.empty() && !prefix.to.ends_with('/');
    places.push_back(prefix.to + (needs_slash ? "/" : "") + rest);
  }
  if (!search.symfs.empty()) places.push_back(search.symfs + "/" + path);
  places.push_back(path);
  return places;
}

/// Fails as the first place did, which is the one that the user asked for.
Result<FoundSource> find_source(const std::string& path, const SourceSearch& search) {
  std::optional<Error> first_error;
  for (const std::string& place : places_to_look(path, search)) {
    auto found = read_source_file(place);
    if (found) return found;
    if (!first_error) first_error = found.error();
  }
  return Failure(first_error.value_or(Error()));
}

std::string shown_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string shown;
  for (const std::string_view piece : split(line.substr(0, longest_source_line), '\t')) {
    if (piece.data() != line.data()) shown.append(4 - display_width(shown) % 4, ' ');
    shown += printable(piece);
  }
  return shown;
}

struct LineRange {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
};

/// Returns whether the text reaches to the last line that is needed.
bool keep_lines(SourceFile& file, std::string_view text, LineRange needed) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  const std::vector<std::string_view> lines = split(text, '\n');
  file.first_line = std::max(needed.first, source_margin + 1) - source_margin;
  const uint64_t last = std::min<uint64_t>(uint64_t{needed.last} + source_margin, lines.size());
  for (uint64_t number = file.first_line; number <= last; ++number) {
    file.lines.push_back(shown_line(lines[number - 1]));
  }
  return needed.last <= lines.size();
}

/// One note for all files with the same trouble.
void note_once(Annotation& annotation, const std::vector<std::string>& troubles, std::string_view advice) {
  if (troubles.empty()) return;
  const std::string others = troubles.size() > 1 ? fmt::format(" (and {} more)", troubles.size() - 1) : "";
  annotation.notes.push_back({fmt::format("{}{}. {}", troubles.front(), others, advice)});
}

}  // namespace

Result<SourcePrefix> parse_source_prefix(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) return fail("'{}' is not of the form OLD=NEW", text);
  return SourcePrefix{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

std::optional<uint64_t> modification_time(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(status.st_mtim.tv_nsec);
}

void read_source_text(Annotation& annotation, const SourceSearch& search) {
  IdVector<FileId, LineRange> needed;
  needed.resize(annotation.files.size());
  for (const SourceLine& line : annotation.lines) {
    if (line.number == 0) continue;
    needed[line.file] = {std::min(needed[line.file].first, line.number), std::max(needed[line.file].last, line.number)};
  }

  std::vector<std::string> missing;
  std::vector<std::string> changed;
  for (const FileId id : annotation.files.ids()) {
    if (needed[id].last == 0) continue;
    const Result<FoundSource> found = find_source(annotation.files[id].path, search);
    if (!found) {
      missing.push_back("no source: " + found.error().message);
    } else if (!keep_lines(annotation.files[id], found->text, needed[id])) {
      changed.push_back(fmt::format("{} is shorter than what was compiled", found->path));
    } else if (search.built_at && modification_time(found->path) > search.built_at) {
      changed.push_back(fmt::format("{} is newer than the code that ran", found->path));
    }
  }
  note_once(annotation, missing, "If it has moved, give --source-prefix OLD=NEW.");
  note_once(annotation, changed, "The lines shown may not be those that ran.");
}

}  // namespace scorch::annotate
