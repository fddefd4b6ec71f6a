// libtraceevent trusts its input, and a recording deserves no trust. These checks stand between the two.
#pragma once

#include <functional>
#include <optional>
#include <vector>

struct tep_event;
struct tep_format_field;

namespace scorch::script {

/// Runs `attempt(0)` to `attempt(count - 1)` in a child process, and tells for each whether it came back without a
/// crash or a hang. After a few that did not, the rest count as failed.
std::vector<bool> survivors_of(size_t count, const std::function<void(size_t)>& attempt);

/// Nothing if the event's print format could divide by zero, or read or write far beyond a record. Otherwise the
/// fields that it uses as lengths, whose values must be checked in each sample.
std::optional<std::vector<const tep_format_field*>> vet_print_format(const tep_event& event);

/// How far beyond a record's end a vetted format may read, given 16-bit offsets and lengths of 8-byte items.
inline constexpr size_t trace_overread_bytes = 1 << 20;

}  // namespace scorch::script
