#include "perf/records/stale_end.h"

#include <algorithm>

namespace scorch::records {

size_t written_size(RecordView record, size_t trailer_size) {
  if (!may_have_stale_end(record.type())) return record.size();
  ByteCursor cursor(record.body());
  if (record.type() == RecordType::text_poke) {
    // An address, and the lengths of the old and the new bytes, which follow.
    cursor.skip(8);
    const size_t old_length = cursor.u16();
    cursor.skip(old_length + cursor.u16());
  } else {
    cursor.skip(16);
    if (record.type() == RecordType::ksymbol) cursor.c_string();
  }
  if (!cursor.ok()) return record.size();
  const size_t padded_body = (cursor.position() + 7) / 8 * 8;
  return std::min<size_t>(record.size(), RecordView::header_size + padded_body + trailer_size);
}

}  // namespace scorch::records
