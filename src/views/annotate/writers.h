#pragma once

#include "base/output.h"
#include "views/annotate/listing.h"

namespace scorch::annotate {

/// The title, the notes, the hottest lines and the listing.
void write_text(Output& output, const Annotation& annotation, const View& view = {}, const TextStyle& style = {});

/// One line, with every instruction.
void write_json(Output& output, const Annotation& annotation);

}  // namespace scorch::annotate
