#include "sources/capture/transform.h"

#include <utility>

namespace scorch::capture {

TransformChain::TransformChain(Transforms transforms, SampleSink& sink) : stages_(transforms.size()), first_(&sink) {
  for (size_t index = stages_.size(); index-- > 0;) {
    Stage& stage = stages_[index];
    stage.transform = std::move(transforms[index]);
    stage.next = std::exchange(first_, &stage);
  }
}

bool TransformChain::take_record(EventId event, records::RecordView record) {
  for (const Stage& stage : stages_) {
    if (stage.transform->take_record(event, record, *stage.next)) return true;
  }
  return false;
}

void TransformChain::flush(Timestamp now) {
  for (const Stage& stage : stages_) {
    stage.transform->flush(now, *stage.next);
  }
}

void TransformChain::finish(Timestamp end) {
  for (const Stage& stage : stages_) {
    stage.transform->finish(end, *stage.next);
  }
}

void TransformChain::add_to(CaptureStats& stats) const {
  for (const Stage& stage : stages_) {
    stage.transform->add_to(stats);
  }
}

}  // namespace scorch::capture
