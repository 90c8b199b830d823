#ifndef DX_MODEL_DESCRIBE_H
#define DX_MODEL_DESCRIBE_H

#include "model/model.h"

/* The document that dx_model_describe writes; docs/explain.md lists its members. */
json_t *dx_model_description(const dx_model *model);

#endif
