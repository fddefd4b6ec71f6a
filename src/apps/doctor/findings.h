// What the trials mean for the user, and what mends each lack. These are pure functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/doctor/trials.h"

namespace scorch::doctor {

/// `unknown` is for what cannot be tried until something else is mended.
enum class Verdict : uint8_t { yes, partly, no, unknown };
std::string_view name_of(Verdict verdict);

struct Finding {
  /// For scripts, such as "kernel-samples", and for people.
  std::string name;
  std::string title;
  Verdict verdict = Verdict::unknown;
  /// A part of one line.
  std::string detail;
  /// A command. Empty if nothing is lacking, or if no command helps.
  std::string fix;
  /// The whole message of the refusal, if there was one.
  std::string refusal;
};

/// Always the same names in the same order. Fixes that change one setting stand so that a later one keeps what an
/// earlier one gave.
std::vector<Finding> findings_of(const Trials& trials);

/// One line on the kernel, the CPUs and the user's privilege.
std::string describe_machine(const Trials& trials);

/// The message with which record fails, if it does and the paranoid level is not the cause. Otherwise empty.
std::string unexplained_failure(const Trials& trials);

}  // namespace scorch::doctor
