#include "sources/capture/heap_transform.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/records/runtime_code.h"
#include "sources/capture/heap_reader.h"

namespace scorch::capture {

void HeapTransform::add_sample(EventId event, const records::Sample& sample, SampleSink& next) {
  if (event != event_) return next.add_sample(event, sample);
  records::Sample cut = sample;
  cut.raw = sample.raw.first(sample.raw.size() - sizeof(LibraryCode));
  const auto library = load_unaligned<LibraryCode>(sample.raw.data() + cut.raw.size());

  // The library's `new[]` calls the C++ library's, which calls the library's `new`, and so on down to malloc.
  constexpr size_t longest_detour = 3;
  const Words chain = sample.callchain;
  size_t caller = 1;
  for (size_t index = 1; index < std::min(chain.size(), caller + longest_detour); ++index) {
    if (chain[index] >= library.start && chain[index] < library.end) caller = index + 1;
  }
  size_t native = caller;
  while (native < chain.size() && records::runtime_number(RuntimeAddress{chain[native]})) {
    ++native;
  }
  if (native < chain.size() && !unwind::is_marker(chain[native])) {
    // The first frame is read as an instruction, and not as a return address. If a runtime's frames stand before it, it
    // comes again behind them, as in any other sample.
    chain_ = {PERF_CONTEXT_USER, chain[native] - 1};
    for (size_t index = caller + (native == caller ? 1 : 0); index < chain.size(); ++index) {
      chain_.push_back(chain[index]);
    }
    cut.callchain = Words(std::span<const uint64_t>(chain_));
  }
  unwind::place_at_first_frame(cut);
  next.add_sample(event, cut);
}

}  // namespace scorch::capture
