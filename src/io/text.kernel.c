/* These kernels work on bytes and doubles, which base/simd/vector.h lacks, so they use the
 * compiler's own vectors. */
#include "io/text.h"

#include "table/column.h"

#include <math.h>

#if defined(DX_ISA_avx512)
#include <immintrin.h>
#define WIDTH 64
#elif defined(DX_ISA_avx2)
#include <immintrin.h>
#define WIDTH 32
#elif defined(DX_ISA_neon)
#include <arm_neon.h>
#define WIDTH 16
#else
#define WIDTH 16
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");

#define LANES ((size_t)WIDTH / 8)
#define BATCH ((size_t)256)
#define EACH_BYTE(value) (0x0101010101010101U * (uint64_t)(value))

typedef uint16_t u16s __attribute__((vector_size(WIDTH)));
typedef uint32_t u32s __attribute__((vector_size(WIDTH)));
typedef uint64_t u64s __attribute__((vector_size(WIDTH)));
typedef int64_t i64s __attribute__((vector_size(WIDTH)));
typedef double f64s __attribute__((vector_size(WIDTH)));
typedef float f32s __attribute__((vector_size(WIDTH / 2)));

static inline uint64_t load_word(const char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline f64s choose(i64s where, f64s yes, f64s no)
{
    return (f64s)((where & (i64s)yes) | (~where & (i64s)no));
}

static inline f64s all(double value) { return value - (f64s){0}; }

/* ---- Fields -------------------------------------------------------------------------------- */

/* One bit for each of 64 bytes that equals `wanted`. */
static inline uint64_t matches(const char *bytes, char wanted)
{
#if defined(DX_ISA_avx512)
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(wanted));
#elif defined(DX_ISA_avx2)
    uint64_t bits = 0;
    for (size_t at = 0; at < 64; at += 32) {
        __m256i equal = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(bytes + at)),
                                          _mm256_set1_epi8(wanted));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << at;
    }
    return bits;
#elif defined(DX_ISA_neon)
    uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201U));
    uint8x16_t part[4];
    for (size_t i = 0; i < 4; i++)
        part[i] = vandq_u8(weights, vceqq_u8(vld1q_u8((const uint8_t *)bytes + 16 * i),
                                             vdupq_n_u8((uint8_t)wanted)));
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(part[0], part[1]), vpaddq_u8(part[2], part[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    uint64_t bits = 0;
    for (size_t at = 0; at < 64; at += 8) {
        uint64_t differs = load_word(bytes + at) ^ EACH_BYTE((uint8_t)wanted);
        uint64_t zero = ~(((differs & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | differs) >> 7;
        bits |= ((zero & EACH_BYTE(1)) * 0x0102040810204080U >> 56) << at;
    }
    return bits;
#endif
}

/* A cut ends one field and starts the next, and those two offsets are neighbours in memory: so
 * each cut is one 64-bit store, from `field->end` on. Up to eight more may be written. */
static inline void put_cuts(uint64_t cuts, size_t at, dx_field *field)
{
    const uint64_t both = 0x100000001U;
    char *out = (char *)field + offsetof(dx_field, end);
    uint64_t base = at * both + (both - 1);
#if defined(DX_ISA_avx512)
    if (__builtin_popcountll(cuts) > 8) {
        u64s pairs = (u64s){0, 1, 2, 3, 4, 5, 6, 7} * both + base;
        for (size_t i = 0; i < 8; i++, cuts >>= 8, pairs += 8 * both) {
            _mm512_storeu_si512(out, _mm512_maskz_compress_epi64((__mmask8)cuts, (__m512i)pairs));
            out += 8 * (size_t)__builtin_popcountll(cuts & 0xff);
        }
    }
#endif
    while (cuts)
        for (size_t i = 0; i < 8; i++, cuts &= cuts - 1, out += 8) {
            uint64_t pair = base + (uint64_t)__builtin_ctzll(cuts | (uint64_t)1 << 63) * both;
            memcpy(out, &pair, sizeof pair);
        }
}

static inline uint32_t ones(uint64_t bits) { return (uint32_t)__builtin_popcountll(bits); }

/* One bit for each of the next 64 bytes that is among the `left`. */
static inline uint64_t inside(size_t left)
{
    return left < 64 ? ((uint64_t)1 << left) - 1 : UINT64_MAX;
}

static size_t tokenise(const char *bytes, size_t from, size_t to, char delimiter, dx_field *fields,
                       dx_line_end *lines)
{
    dx_line_end so_far = {0, 0};
    size_t line_count = 0;
    fields[0].start = (uint32_t)from;
    for (size_t at = from; at < to; at += 64) {
        uint64_t newlines = matches(bytes + at, '\n') & inside(to - at);
        uint64_t cuts = (matches(bytes + at, delimiter) & inside(to - at)) | newlines;
        uint64_t quotes = matches(bytes + at, '"');
        put_cuts(cuts, at, fields + so_far.fields);
        for (; newlines; newlines &= newlines - 1) {
            uint64_t through = newlines ^ (newlines - 1);
            lines[line_count++] = (dx_line_end){so_far.fields + ones(cuts & through),
                                                so_far.quotes + ones(quotes & through)};
        }
        so_far.fields += ones(cuts);
        so_far.quotes += ones(quotes);
    }
    return line_count;
}

static size_t unquoted_lines(dx_span text, char delimiter)
{
    uint64_t open = 0; /* all ones within quotes */
    uint64_t may_open = 1;
    size_t whole = 0;
    for (size_t at = 0; at < text.size; at += 64) {
        uint64_t newlines = matches(text.text + at, '\n') & inside(text.size - at);
        uint64_t quotes = matches(text.text + at, '"') & inside(text.size - at);
        uint64_t breaks = matches(text.text + at, delimiter) | newlines | quotes;
        uint64_t quoted = quotes; /* the parity of the quotes up to each byte */
        for (unsigned shift = 1; shift < 64; shift *= 2)
            quoted ^= quoted << shift;
        quoted ^= open;
        if (quotes & quoted & ~(breaks << 1 | may_open))
            return 0;
        newlines &= ~quoted;
        whole = newlines ? at + 64 - (size_t)__builtin_clzll(newlines) : whole;
        open = 0 - (quoted >> 63);
        may_open = breaks >> 63;
    }
    return whole;
}

/* ---- Decimals ------------------------------------------------------------------------------ */

/* Its power of ten is then at most 10^22, the largest that a double holds exactly. */
#define LONGEST_DECIMAL 23

typedef union lanes {
    u64s vectors[BATCH / LANES];
    f64s doubles[BATCH / LANES];
    uint64_t each[BATCH];
} lanes;

/* A batch of fields, one a lane. It is read in several short loops, because the processor overlaps
 * the turns of a loop only if their chains of dependent steps are short. */
typedef struct batch {
    size_t vectors;
    lanes sizes;
    lanes word;   /* the eight bytes in hand, and then their digits */
    lanes marks;  /* the bit at which the field starts in it, and then 1 in the byte of its mark */
    lanes flags;  /* NEGATIVE, and 1 if it is no plain decimal */
    lanes digits; /* all so far, as one integer */
    lanes scale;  /* 10 to the number of digits after the mark, or 0 before one is met */
} batch;

#define NEGATIVE ((uint64_t)1 << 63)

static inline bool any(u64s bits)
{
    uint64_t joined = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        joined |= bits[lane];
    return joined != 0;
}

/* The number that eight digits spell, one in each byte. */
static inline f64s eight_digits(u64s digits)
{
    u16s twos = ((u16s)digits * (10 * 256 + 1)) >> 8;
    u32s fours = ((u32s)twos * (100 * 65536 + 1)) >> 16;
    u64s scaled = (u64s)(fours * (u32s)((u64s){0} + 0x100000000U + 10000));
    u64s eights = (scaled & 0xffffffffU) + (scaled >> 32);
    return (f64s)(eights | (u64s)all(0x1p52)) - 0x1p52;
}

/* Returns the number of words in the longest field, at most three. Spare lanes hold a "0". */
static size_t gather_last_words(batch *in, dx_fields fields)
{
    const dx_field *field = fields.first;
#pragma GCC unroll 4
    for (size_t i = 0; i < fields.count; i++, field += fields.step) {
        uint64_t both = load_word((const char *)field);
        in->sizes.each[i] = both;
        in->word.each[i] = load_word(fields.bytes + (both >> 32) - 8);
    }
    for (size_t i = fields.count; i % LANES != 0; i++)
        in->sizes.each[i] = (uint64_t)1 << 32;
    in->vectors = dx_divide_up(fields.count, LANES);
    u64s beyond = {0};
    for (size_t i = 0; i < in->vectors; i++) {
        u64s size = (in->sizes.vectors[i] >> 32) - (in->sizes.vectors[i] & 0xffffffffU);
        in->sizes.vectors[i] = size;
        in->flags.vectors[i] = (u64s)((i64s)size > LONGEST_DECIMAL) & 1;
        beyond |= (size - 1) & (u64s)(size != 0);
    }
    return !any(beyond >> 3) ? 1 : !any(beyond >> 4) ? 2 : 3;
}

static void gather_words(batch *in, dx_fields fields, size_t back)
{
    const dx_field *field = fields.first;
#pragma GCC unroll 4
    for (size_t i = 0; i < fields.count; i++, field += fields.step)
        in->word.each[i] = load_word(fields.bytes + field->end - back - 8);
}

/* Turns characters into digits, and clears the bytes that precede the field. Returns whether any
 * other character is left. */
static bool isolate_digits(batch *in, size_t back)
{
    u64s others = {0};
    for (size_t i = 0; i < in->vectors; i++) {
        i64s size = (i64s)(in->sizes.vectors[i] - back);
        u64s first = (u64s)(8 - size) * 8 & (u64s)(size < 8) & 63;
        u64s kept = (((u64s){0} + UINT64_MAX) << first) & (u64s)(size > 0);
        u64s word = (in->word.vectors[i] ^ EACH_BYTE('0')) & kept;
        in->word.vectors[i] = word;
        in->marks.vectors[i] = first;
        others |= (word + EACH_BYTE(0x76)) | word;
    }
    return any(others & EACH_BYTE(0x80));
}

/* Takes out a leading minus and the decimal mark, over which the digits before it move up. */
static void remove_signs_and_marks(batch *in, size_t back, uint64_t mark)
{
    for (size_t i = 0; i < in->vectors; i++) {
        u64s word = in->word.vectors[i];
        u64s first = in->marks.vectors[i];
        u64s sign = (u64s)((word >> first & 0xff) == ('-' ^ '0')) &
                    (u64s)((i64s)in->sizes.vectors[i] <= (int64_t)back + 8);
        word &= ~((sign & 0xff) << first);
        u64s other = (((word + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80)) >> 7;
        u64s other_bytes = (other << 8) - other;
        u64s wrong = (other & (other - 1)) | ((word ^ mark) & other_bytes);
        u64s before = (other - 1) & (u64s)(other != 0);
        in->word.vectors[i] = (word & before) << 8 | (word & ~(before | other_bytes));
        in->marks.vectors[i] = other;
        in->flags.vectors[i] |= (sign & NEGATIVE) | ((u64s)(wrong != 0) & 1);
    }
}

static void start_digits(batch *in, bool marked)
{
    for (size_t i = 0; i < in->vectors; i++)
        in->digits.doubles[i] = eight_digits(in->word.vectors[i]);
    for (size_t i = 0; i < in->vectors; i++)
        in->scale.doubles[i] = marked ? eight_digits(in->marks.vectors[i]) : all(0);
}

static void append_digits(batch *in, bool marked)
{
    for (size_t i = 0; i < in->vectors; i++) {
        u64s marks = marked ? in->marks.vectors[i] : (u64s){0};
        i64s here = marks != 0;
        in->flags.vectors[i] |= (u64s)(here & (in->scale.vectors[i] != 0)) & 1;
        in->digits.doubles[i] = in->digits.doubles[i] * choose(here, all(1e7), all(1e8)) +
                                eight_digits(in->word.vectors[i]);
        in->scale.doubles[i] = in->scale.doubles[i] * 1e8 + (marked ? eight_digits(marks) : all(0));
    }
}

/* Up to 2^53, both operands are exact and so the quotient is exactly rounded (Clinger 1990). Above,
 * it is a few units off, which moves the nearest float only next to a midpoint between two. */
static void divide(batch *in, bool long_digits, bool exact)
{
    for (size_t i = 0; i < in->vectors; i++) {
        f64s digits = in->digits.doubles[i];
        f64s value = digits / choose(in->scale.vectors[i] != 0, in->scale.doubles[i], all(1));
        in->digits.doubles[i] = value;
        if (!long_digits)
            continue;
        i64s near_midpoint = (((i64s)value - (0x10000000 - 16)) & 0x1fffffff) < 32;
        i64s unsure = (digits >= 0x1p53) & (near_midpoint | (value >= (exact ? 0 : 0x1p23)));
        in->flags.vectors[i] |= (u64s)unsure & 1;
    }
}

/* Applies the signs, and gives NaN to each field that is wrong or has no digit. Returns their
 * number. Whole vectors go straight to `values`. */
static size_t finish(batch *in, size_t count, double *values)
{
    i64s unread = {0};
    for (size_t i = 0; i < in->vectors; i++) {
        u64s flags = in->flags.vectors[i];
        i64s digits = (i64s)(in->sizes.vectors[i] - (flags >> 63)) + (in->scale.vectors[i] != 0);
        i64s wrong = (i64s)((flags & 1) | (u64s)(digits - 1) >> 63);
        u64s value = in->digits.vectors[i] | (flags & NEGATIVE);
        f64s result = choose(-wrong, all(NAN), (f64s)value);
        memcpy((i + 1) * LANES <= count ? (void *)(values + i * LANES) : &in->digits, &result,
               sizeof result);
        unread += wrong;
    }
    for (size_t lane = 0; lane < LANES; lane++)
        if (lane < count % LANES)
            values[count - count % LANES + lane] = in->digits.doubles[0][lane];
    int64_t total = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        total += unread[lane];
    return (size_t)total;
}

static size_t read_batch(batch *in, dx_fields fields, uint64_t mark, bool exact, double *values)
{
    size_t words = gather_last_words(in, fields);
    bool fractions = false;
    for (size_t k = words; k-- > 0;) {
        if (words > 1)
            gather_words(in, fields, 8 * k);
        for (size_t i = fields.count; i % LANES != 0; i++)
            in->word.each[i] = EACH_BYTE('0');
        bool marked = isolate_digits(in, 8 * k);
        if (marked)
            remove_signs_and_marks(in, 8 * k, mark);
        if (k + 1 == words)
            start_digits(in, marked);
        else
            append_digits(in, marked);
        fractions |= marked;
    }
    if (fractions || words > 1)
        divide(in, words > 1, exact);
    return finish(in, fields.count, values);
}

static size_t decimals(dx_fields fields, char mark, bool exact, double *values)
{
    size_t unread = 0;
    batch in;
    for (size_t done = 0; done < fields.count; done += BATCH) {
        dx_fields some = {fields.bytes, fields.first + done * fields.step, fields.step,
                          dx_min(BATCH, fields.count - done)};
        unread += read_batch(&in, some, EACH_BYTE((uint8_t)(mark ^ '0')), exact, values + done);
    }
    return unread;
}

/* ---- Storage ------------------------------------------------------------------------------- */

typedef struct survey {
    f64s least, most;
    i64s fractional, wide, varied;
} survey;

static inline f64s survey_values(survey *seen, f64s value, i64s first, double rounded_below)
{
    f64s rounded = __builtin_convertvector(__builtin_convertvector(value, f32s), f64s);
    f64s size = (f64s)((i64s)value & INT64_MAX);
    seen->wide |= (size >= rounded_below) & (rounded != value);
    value = choose(size < rounded_below, rounded, value) + 0.0; /* -0 becomes 0 */
    seen->fractional |= (value + 0x1.8p52) - 0x1.8p52 != value; /* true of NaN too */
    seen->varied |= (i64s)value ^ first;
    seen->least = choose(value < seen->least, value, seen->least);
    seen->most = choose(value > seen->most, value, seen->most);
    return value;
}

static dx_type type_for(double least, double most, bool fractional, bool wide)
{
    static const struct {
        dx_type type;
        double least, most;
    } integers[] = {{DX_U8, 0, UINT8_MAX},          {DX_I8, INT8_MIN, INT8_MAX},
                    {DX_U16, 0, UINT16_MAX},        {DX_I16, INT16_MIN, INT16_MAX},
                    {DX_I32, INT32_MIN, INT32_MAX}, {DX_U32, 0, UINT32_MAX}};
    for (size_t i = 0; !fractional && i < sizeof integers / sizeof *integers; i++)
        if (least >= integers[i].least && most <= integers[i].most)
            return integers[i].type;
    return wide ? DX_F64 : DX_F32;
}

static dx_array narrowest(double *values, size_t count, bool exact)
{
    double rounded_below = exact ? 0 : DX_FLOAT_INTEGERS;
    survey seen = {all(INFINITY), all(-INFINITY)};
    i64s first = (i64s)survey_values(&seen, all(values[0]), (i64s){0}, rounded_below);
    seen.varied = (i64s){0};
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        f64s value;
        memcpy(&value, values + at, sizeof value);
        value = survey_values(&seen, value, first, rounded_below);
        memcpy(values + at, &value, sizeof value);
    }
    for (; at < count; at++)
        values[at] = survey_values(&seen, all(values[at]), first, rounded_below)[0];
    for (size_t lane = 1; lane < LANES; lane++) {
        seen.least[0] = seen.least[lane] < seen.least[0] ? seen.least[lane] : seen.least[0];
        seen.most[0] = seen.most[lane] > seen.most[0] ? seen.most[lane] : seen.most[0];
        seen.fractional[0] |= seen.fractional[lane];
        seen.wide[0] |= seen.wide[lane];
        seen.varied[0] |= seen.varied[lane];
    }
    dx_type type = type_for(seen.least[0], seen.most[0], seen.fractional[0], seen.wide[0]);
    return (dx_array){NULL, type, seen.varied[0] ? (ptrdiff_t)dx_type_size(type) : 0};
}

#define PACK(tag, stored, through)                                                                 \
    case tag:                                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            ((stored *)out)[i] = (stored)(through)values[i];                                       \
        break;

static void pack(const double *values, size_t count, dx_type type, void *restrict out)
{
    switch (type) {
        PACK(DX_I8, int8_t, int32_t)
        PACK(DX_U8, uint8_t, int32_t)
        PACK(DX_I16, int16_t, int32_t)
        PACK(DX_U16, uint16_t, int32_t)
        PACK(DX_I32, int32_t, int32_t)
        PACK(DX_U32, uint32_t, uint32_t)
    case DX_F32:
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] = (float)values[i] + 0.0F; /* -0 becomes 0 */
        break;
    default:
        memcpy(out, values, count * sizeof *values);
    }
}

const dx_text_kernels DX_KERNELS(dx_text_kernels) = {tokenise, unquoted_lines, decimals, narrowest,
                                                     pack};
