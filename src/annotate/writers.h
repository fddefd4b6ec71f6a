#pragma once

#include "annotate/listing.h"
#include "base/output.h"

namespace scorch::annotate {

/// The title, the notes, the hottest lines and the listing.
void write_text(Output& output, const Annotation& annotation, const View& view = {},
                const formats::TextStyle& style = {});

/// One line, with every instruction.
void write_json(Output& output, const Annotation& annotation);

}  // namespace scorch::annotate
