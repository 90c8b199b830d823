/* Delimited text, and the choice of format. */
#include "reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_format(NULL, data, size);
}
