// `scorch evlist`, in the layout of perf's.
#pragma once

#include "base/output.h"
#include "perf/file/header.h"

namespace scorch::script {

struct EventListView {
  bool rates = false;
  bool settings = false;
  bool groups = false;
};

void write_event_list(Output& output, const perfdata::Header& header, const EventListView& view);

}  // namespace scorch::script
