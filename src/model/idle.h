/* Options that were given, but that the chosen method and optimiser never read. */
#ifndef DX_MODEL_IDLE_H
#define DX_MODEL_IDLE_H

#include "base/options.h"

/* A note and not an error, because one set of options may serve several methods or optimisers. */
void dx_note_idle_options(const dx_options *options);

#endif
