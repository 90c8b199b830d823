// The only C++ in the library: fast_float is a header, and needs no C++ runtime.
#include "base/number.h"

#include <fast_float/fast_float.h>

bool dx_parse_double(const char *text, size_t size, double *value)
{
    const char *end = text + size;
    if (size > 1 && text[0] == '+' && text[1] != '-')
        text++;
    fast_float::from_chars_result result = fast_float::from_chars(text, end, *value);
    return result.ptr == end && result.ec != std::errc::invalid_argument;
}
