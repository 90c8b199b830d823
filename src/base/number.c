#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* printf writes the decimal mark of the caller's locale, which may be a comma or several bytes. */
static dx_digits with_decimal_point(dx_digits digits)
{
    char *mark = digits.text + strspn(digits.text, "-0123456789infa");
    size_t width = strcspn(mark, "0123456789e");
    if (width > 0) {
        *mark = '.';
        memmove(mark + 1, mark + width, strlen(mark + width) + 1);
    }
    return digits;
}

dx_digits dx_significant(double value, int digits)
{
    dx_digits out;
    snprintf(out.text, sizeof out.text, "%.*g", digits, value);
    return with_decimal_point(out);
}

dx_digits dx_fixed(double value, int decimals)
{
    if (fabs(value) >= 1e15)
        return dx_significant(value, 15);
    dx_digits out;
    snprintf(out.text, sizeof out.text, "%.*f", decimals, value);
    return with_decimal_point(out);
}

static double read_back(const dx_digits *digits)
{
    double value = NAN;
    dx_parse_double(digits->text, strlen(digits->text), &value);
    return value;
}

dx_digits dx_exact_double(double value)
{
    dx_digits out = dx_significant(value, 15);
    for (int digits = 16; digits <= 17 && read_back(&out) != value; digits++)
        out = dx_significant(value, digits);
    return out;
}

dx_digits dx_exact_float(float value)
{
    dx_digits out = dx_significant(value, 7);
    for (int digits = 8; digits <= 9 && (float)read_back(&out) != value; digits++)
        out = dx_significant(value, digits);
    return out;
}
