// What the two forms of `script` share.
#pragma once

#include <memory>

#include "code/unwind/call_chain.h"
#include "perf/records/sideband.h"
#include "sources/ingest/ibs_events.h"
#include "sources/ingest/sample_stream.h"
#include "views/script/code_names.h"
#include "views/script/script.h"
#include "views/script/tracepoints.h"

namespace scorch::script {

struct ScriptContext {
  const ScriptOptions& options;
  const perfdata::Header& header;
  Output& output;
  CodeNames& names;
  ingest::IbsEvents& ibs;
  /// Null unless the recording has a tracepoint event.
  Tracepoints* tracepoints = nullptr;
};

/// A record that is no sample, and whose it is.
struct ShownRecord {
  records::RecordView record;
  const records::Event& event;
  records::SampleId id;
  std::string_view comm;
};

class SamplePrinter {
 public:
  virtual ~SamplePrinter() = default;
  virtual void print(const ingest::ResolvedSample& resolved) = 0;
  virtual void print(const ShownRecord& shown) = 0;
};

/// `context` must outlive the printer.
std::unique_ptr<SamplePrinter> make_text_printer(const ScriptContext& context);
std::unique_ptr<SamplePrinter> make_json_printer(const ScriptContext& context);

/// Whether the event's samples are shown with their callers.
inline bool shows_stacks(const perf_event_attr& attr, const ScriptOptions& options) {
  return options.stacks && unwind::has_stacks(attr);
}

}  // namespace scorch::script
