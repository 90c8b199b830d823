/* Zeek's tab-separated logs. */
#include "reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_format("zeek", data, size);
}
