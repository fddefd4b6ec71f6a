#pragma once

#include "apps/doctor/trials.h"
#include "base/output.h"
#include "base/text_style.h"

namespace scorch::doctor {

/// At most 24 lines of 80 columns.
void write_screen(const Trials& trials, const TextStyle& style, Output& output);
void write_json(const Trials& trials, Output& output);

}  // namespace scorch::doctor
