#include "base/number.h"

#include "base/ascii.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_POWER 19 /* of ten in 64 bits */
#define MOST_FIVES 27 /* and of five */
#define HIDDEN_BIT ((uint64_t)1 << 52)
#define LOG10_OF_2 0.30102999566398120

__extension__ typedef unsigned __int128 wide;

#define FIVE_POWERS(first) first, (first)*10, (first)*100, (first)*1000, (first)*10000
static const uint64_t tens[MOST_POWER + 1] = {FIVE_POWERS((uint64_t)1), FIVE_POWERS((uint64_t)1e5),
                                              FIVE_POWERS((uint64_t)1e10),
                                              FIVE_POWERS((uint64_t)1e15)};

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

char *dx_write_whole(char *out, uint64_t value, size_t least_digits)
{
    size_t count = 1;
    while (count < MOST_POWER + 1 && value >= tens[count])
        count++;
    char *end = out + (count > least_digits ? count : least_digits);
    char *at = end;
    for (; at - out >= 2; value /= 100) { /* in pairs, since each division waits for the last */
        unsigned pair = (unsigned)(value % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (at > out)
        *out = (char)('0' + value);
    return end;
}

/* size * 10^power, rounded as printf does: exactly, and a half to even. As 10 = 5 * 2, that is one
 * multiplication and a shift. The result must be under 2^63, and the power at most MOST_FIVES. */
static uint64_t scaled(double size, int power)
{
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    int first = power < MOST_POWER ? power : MOST_POWER;
    uint64_t fives = (tens[first] >> first) * (tens[power - first] >> (power - first));
    wide product = (wide)(bits % HIDDEN_BIT + HIDDEN_BIT) * fives;
    int shift = 1075 - (int)(bits / HIDDEN_BIT) - power;
    if (shift <= 0 || shift >= 128)
        return shift <= 0 ? (uint64_t)(product << -shift) : 0;
    wide half = (wide)1 << (shift - 1);
    return (uint64_t)((product + half - 1 + (product >> shift & 1)) >> shift);
}

/* Writes value / 10^decimals, and returns its end. */
static char *write_decimal(char *out, bool negative, uint64_t value, int decimals)
{
    *out = '-';
    char *end = dx_write_whole(out + negative, value, (size_t)decimals + 1);
    if (decimals == 0)
        return end;
    memmove(end - decimals + 1, end - decimals, (size_t)decimals);
    end[-decimals] = '.';
    return end + 1;
}

/* False for the rare value that is out of the range of `scaled`. */
static bool write_significant(char *out, double value, int digits)
{
    double size = fabs(value);
    if (!(size > 1e-30 && size < 1e17) || digits < 1 || digits > DBL_DECIMAL_DIG)
        return false;
    int exponent = (int)(ilogb(size) * LOG10_OF_2 + 64) - 64; /* right, or one too low */
    uint64_t whole = 0;
    for (;; exponent++) {
        if (exponent >= digits || digits - 1 - exponent > MOST_FIVES)
            return false;
        whole = scaled(size, digits - 1 - exponent);
        if (whole < tens[digits])
            break;
    }
    bool plain = exponent >= -4;
    int decimals = digits - 1 - (plain ? exponent : 0);
    for (; decimals > 0 && whole % 10 == 0; decimals--)
        whole /= 10;
    out = write_decimal(out, value < 0, whole, decimals);
    if (!plain)
        out = dx_write_whole(mempcpy(out, "e-", 2), (uint64_t)-exponent, 2);
    *out = '\0';
    return true;
}

dx_digits dx_significant(double value, int digits)
{
    dx_digits out;
    if (value == 0)
        return signbit(value) ? (dx_digits){"-0"} : (dx_digits){"0"};
    if (write_significant(out.text, value, digits))
        return out;
    snprintf(out.text, sizeof out.text, "%.*g", digits, value);
    return with_decimal_point(out);
}

dx_digits dx_fixed(double value, int decimals)
{
    if (fabs(value) >= 1e15)
        return dx_significant(value, 15);
    dx_digits out;
    if (decimals >= 0 && decimals <= MOST_POWER && fabs(value) * (double)tens[decimals] < 1e18) {
        *write_decimal(out.text, signbit(value), scaled(fabs(value), decimals), decimals) = '\0';
        return out;
    }
    snprintf(out.text, sizeof out.text, "%.*f", decimals, value);
    return with_decimal_point(out);
}

/* The eight digits of a number below 10^8, one in each byte, with the first in the lowest. Each
 * step halves every group at once, dividing by multiplying. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007fU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t firsts = twos * 103 >> 10 & 0x000f000f000f000fU;
    return firsts | (twos - 10 * firsts) << 8;
}

static void put_digits(char *out, uint64_t digits)
{
    digits += EACH_BYTE('0');
    memcpy(out, &digits, sizeof digits);
}

/* The usual scores take no branch that depends on them. */
char *dx_write_score(char *out, double score)
{
    if (score == 0 || score == 1) {
        *out = score == 1 ? '1' : '0';
        return out + 1;
    }
    if (!(score > 1e-8 && score < 1 - 1e-14))
        return stpcpy(out, dx_significant(score, 15).text);
    size_t zeros = (size_t)(score < 1e-1) + (score < 1e-2) + (score < 1e-3) + (score < 1e-4) +
                   (score < 1e-5) + (score < 1e-6) + (score < 1e-7);
    /* The first of sixteen digits is 1 only if rounding carried, and takes the place of a 0. */
    uint64_t digits = scaled(score, 15 + (int)zeros);
    uint64_t high = eight_digits(digits / 100000000);
    uint64_t low = eight_digits(digits % 100000000);
    put_digits(out + 1, 0);
    put_digits(out + 1 + zeros, high);
    put_digits(out + 9 + zeros, low);
    out[0] = '0';
    out[1] = '.';
    return out + zeros + (low ? 17 - __builtin_clzll(low) / 8 : 9 - __builtin_clzll(high) / 8);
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
