#include "io/piece.h"

#include <math.h>
#include <stdlib.h>

#define MISSING DX_NO_WORD
#define NO_PART (-1)
#define MEMO_BITS 8
#define MOST_CELLS ((size_t)1 << 27)
#define TIMES_TO_TELL 8

/* A part while it is being filled. Both of its arrays are filled only as far as they are needed. */
typedef struct dx_filling {
    double *numbers;
    int32_t *codes;
    size_t number_capacity, code_capacity;
    size_t number_rows, code_rows, rows;
    dx_memo_entry *memos;
    bool memos_clean;
} slot;

/* One column of the grid, on its way into a part. */
typedef struct pour {
    const dx_parser *parser;
    size_t column;
    size_t first; /* the piece's row for the grid's row 0 */
    dx_part *part;
    slot *slot;
    dx_dealt *outcome;
} pour;

/* Makes room for `room` numbers, and gives those not yet set, up to `rows`, this value. */
static bool pad_numbers(slot *to, size_t rows, size_t room, double value)
{
    if (room > to->number_capacity &&
        !dx_grow(&to->numbers, &to->number_capacity, room, sizeof(double)))
        return false;
    for (; to->number_rows < rows; to->number_rows++)
        to->numbers[to->number_rows] = value;
    return true;
}

static bool pad_codes(slot *to, size_t rows)
{
    if (!dx_grow(&to->codes, &to->code_capacity, rows, sizeof(int32_t)))
        return false;
    memset(to->codes + to->code_rows, 0xff, (rows - to->code_rows) * sizeof(int32_t));
    to->code_rows = rows;
    return true;
}

/* In a sparse format, the rows that came before a column's first mention hold 0. */
static bool fill_sparse_gap(dx_part *part, slot *to, size_t rows)
{
    part->number_count += rows - to->rows;
    return pad_numbers(to, to->rows, rows, NAN) && pad_numbers(to, rows, rows, 0);
}

static dx_status add_word(const pour *into, size_t row, dx_span word, int32_t *code)
{
    dx_part *part = into->part;
    dx_error *error = &into->outcome->error;
    size_t known = part->words.count;
    part->wordy = true;
    *code = dx_words_add(&part->words, word.text, word.size);
    if (*code == DX_NO_WORD)
        return dx_no_memory(error);
    *code += (int32_t)part->settled;
    if (part->words.count == known)
        return DX_OK;
    if (known == part->line_capacity &&
        !dx_grow(&part->lines, &part->line_capacity, known + 1, sizeof(size_t)))
        return dx_no_memory(error);
    part->lines[known] = into->parser->rows[row].line;
    if (dx_is_text(word))
        return DX_OK;
    into->outcome->bad_line = part->lines[known];
    return dx_fail_garbled(error, word);
}

/* Gives the field's code, or MISSING and stores its number if it has one, which sets `*numeric`. */
static dx_status read_field(const pour *into, size_t row, dx_field field, int32_t *code,
                            bool *numeric)
{
    const dx_plan *plan = &into->part->plan;
    dx_span text = dx_field_text(into->parser, into->column, plan, field);
    dx_digits digits;
    double number = NAN;
    /* A word that is wrongly taken for new costs only time. */
    bool memo_has_all = plan->memo && plan->memo->count == plan->settled->count;
    *code = plan->settled && !memo_has_all ? dx_words_find(plan->settled, text.text, text.size)
                                           : MISSING;
    if (*code != MISSING) {
        into->part->wordy = true;
        return DX_OK;
    }
    if (plan->want == DX_WANT_WORDS) {
        text = dx_convert_word(into->parser, plan, text, &digits);
        return text.size ? add_word(into, row, text, code) : DX_OK;
    }
    if (!dx_convert_number(into->parser, plan, text, &number))
        return add_word(into, row, dx_usual_word(plan, text), code);
    if (isnan(number))
        return DX_OK;
    size_t end = into->first + into->parser->row_count;
    if (into->slot->number_rows < end && !pad_numbers(into->slot, end, end, NAN))
        return dx_no_memory(&into->outcome->error);
    into->slot->numbers[into->first + row] = number;
    into->part->number_count++;
    *numeric = true;
    return DX_OK;
}

static bool ready_memos(slot *of)
{
    size_t bytes = sizeof(dx_memo_entry) << MEMO_BITS;
    if (!of->memos)
        of->memos = calloc(1, bytes);
    if (of->memos && !of->memos_clean)
        memset(of->memos, 0, bytes);
    of->memos_clean = of->memos != NULL;
    return of->memos_clean;
}

/* Through the block's own memo, in which a field takes the place of any other. */
static inline dx_status read_word(const pour *into, dx_fields fields, size_t row, int32_t *codes)
{
    dx_field field = fields.first[row * fields.step];
    dx_memo_entry key = dx_memo_key(fields.bytes, field);
    dx_memo_entry *held = &into->slot->memos[dx_memo_hash(key) % (1 << MEMO_BITS)];
    if (dx_memo_holds(held, key)) {
        codes[row] = held->code;
        return DX_OK;
    }
    bool numeric = false;
    DX_TRY(read_field(into, row, field, &codes[row], &numeric));
    key.code = codes[row];
    if (!numeric && field.end - field.start <= DX_LONGEST_MEMOISED)
        *held = key;
    return DX_OK;
}

/* Reads every row, or with `plain` only those in which it holds NaN. */
static dx_status read_words(const pour *into, const double *plain)
{
    dx_fields fields = dx_parser_column(into->parser, into->column);
    dx_part *part = into->part;
    bool singly = plain || !part->plan.memo;
    if ((singly && !ready_memos(into->slot)) || !pad_codes(into->slot, into->first + fields.count))
        return dx_no_memory(&into->outcome->error);
    int32_t *codes = into->slot->codes + into->first;
    if (singly) {
        for (size_t row = 0; row < fields.count; row++)
            if (!plain || isnan(plain[row]))
                DX_TRY(read_word(into, fields, row, codes));
        return DX_OK;
    }
    part->wordy = true;
    for (size_t first = 0; first < fields.count; first += DX_MEMO_AT_ONCE) {
        uint32_t missed[DX_MEMO_AT_ONCE];
        size_t count = dx_memo_find(part->plan.memo, fields, first, codes, missed);
        if (count > 0 && !ready_memos(into->slot))
            return dx_no_memory(&into->outcome->error);
        for (size_t i = 0; i < count; i++)
            DX_TRY(read_word(into, fields, missed[i], codes));
    }
    return DX_OK;
}

/* Times are nearly all distinct, so they are told early and kept out of the dictionary. */
static bool starts_with_times(const pour *into)
{
    dx_fields fields = dx_parser_column(into->parser, into->column);
    size_t times = 0;
    for (size_t row = 0; row < fields.count && times < TIMES_TO_TELL; row++) {
        dx_span text = dx_field_text(into->parser, into->column, &into->part->plan,
                                     fields.first[row * fields.step]);
        double seconds = 0;
        if (text.size > 0 && !dx_parse_time(text, DX_ORDER_UNKNOWN, &seconds))
            return false;
        times += text.size > 0;
    }
    return times > 0;
}

static dx_status pour_column(const pour *into)
{
    dx_part *part = into->part;
    slot *to = into->slot;
    size_t count = into->parser->row_count;
    if (into->parser->layout.format->sparse && !fill_sparse_gap(part, to, into->first))
        return dx_no_memory(&into->outcome->error);
    to->rows = into->first + count;
    bool blank = part->number_count == 0 && !part->wordy;
    if (blank && part->plan.want == DX_WANT_ANY && !part->plan.label && starts_with_times(into))
        part->plan.want = DX_WANT_TIMES;
    bool wordy = part->wordy || (part->plan.memo && part->plan.want == DX_WANT_ANY);
    if (part->plan.want == DX_WANT_WORDS || (wordy && part->number_count == 0))
        return read_words(into, NULL);
    if (!pad_numbers(to, into->first, to->rows, NAN))
        return dx_no_memory(&into->outcome->error);
    double *values = to->numbers + into->first;
    size_t unread = dx_convert_plain(into->parser, into->column, &part->plan, values);
    to->number_rows = to->rows;
    part->number_count += count - unread;
    return unread ? read_words(into, values) : DX_OK;
}

/* As dx_grow, with the new items zeroed. */
static bool grow_zeroed(void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t before = *capacity;
    char *array = NULL;
    if (!dx_grow(items, capacity, needed, size))
        return false;
    memcpy(&array, items, sizeof array);
    if (*capacity > before)
        memset(array + before * size, 0, (*capacity - before) * size);
    return true;
}

static int32_t find_part(dx_piece *piece, dx_worker *worker, dx_span name, dx_plan plan)
{
    size_t count = piece->names.count;
    if (!grow_zeroed(&piece->parts, &piece->part_capacity, count + 1, sizeof(dx_part)) ||
        !grow_zeroed(&worker->slots, &worker->slot_capacity, count + 1, sizeof(slot)))
        return NO_PART;
    int32_t index = dx_words_add(&piece->names, name.text, name.size);
    if (index == (int32_t)count) {
        dx_part *part = &piece->parts[count];
        slot *fresh = &worker->slots[count];
        part->plan = plan;
        part->number_count = 0;
        part->wordy = false;
        part->settled = plan.settled ? plan.settled->count : 0;
        dx_words_clear(&part->words);
        *fresh = (slot){fresh->numbers, fresh->codes, fresh->number_capacity, fresh->code_capacity,
                        .memos = fresh->memos};
    }
    return index;
}

/* Finds the parts for the layout's columns from `first` on. */
static bool bind(dx_piece *piece, dx_worker *worker, const dx_layout *layout, dx_planner planner,
                 size_t first)
{
    size_t width = layout->names.count;
    if (!dx_grow(&worker->part_of, &worker->part_of_capacity, width, sizeof(int32_t)))
        return false;
    for (size_t column = first; column < width; column++) {
        dx_plan plan;
        worker->part_of[column] = NO_PART;
        if (!planner.plan(planner.user, layout, column, &plan))
            continue;
        int32_t index = find_part(piece, worker, dx_word_span(&layout->names, column), plan);
        if (index == NO_PART)
            return false;
        if (plan.want != DX_WANT_NOTHING)
            worker->part_of[column] = index;
    }
    return true;
}

static dx_status parse_grids(dx_piece *piece, dx_worker *worker, dx_seat *seat, dx_planner planner,
                             dx_dealt *outcome)
{
    const dx_parser *parser = &seat->parser;
    const dx_layout *layout = &parser->layout;
    const dx_text *text = &seat->block.text;
    size_t version = layout->version;
    for (size_t bound = 0; text->at < text->end;) {
        DX_TRY(dx_seat_split(seat, outcome));
        if (!bind(piece, worker, layout, planner, version == layout->version ? bound : 0))
            return dx_no_memory(&outcome->error);
        if ((outcome->rows + parser->row_count) * piece->names.count > MOST_CELLS) {
            outcome->bad_line = text->line;
            return dx_fail(&outcome->error, DX_BAD_INPUT,
                           "rows of %zu columns, nearly all left out, are too sparse to hold as a "
                           "table; keep the commonest columns",
                           piece->names.count);
        }
        version = layout->version;
        bound = layout->names.count;
        for (size_t column = 0; parser->row_count > 0 && column < bound; column++) {
            int32_t index = worker->part_of[column];
            if (index != NO_PART)
                DX_TRY(pour_column(&(pour){parser, column, outcome->rows, &piece->parts[index],
                                           &worker->slots[index], outcome}));
        }
        outcome->rows += parser->row_count;
    }
    return DX_OK;
}

static size_t stored_size(dx_array values, size_t rows)
{
    return dx_divide_up((values.stride ? rows : 1) * dx_type_size(values.type), 8) * 8;
}

static bool store_codes(dx_piece *piece, dx_part *part, slot *from, size_t rows)
{
    if (!pad_codes(from, rows))
        return false;
    if (part->words.count == 0) {
        part->final_codes = dx_narrow_codes(from->codes, rows, &piece->arena);
        return part->final_codes.data != NULL;
    }
    if (!dx_renew(&part->codes, &part->code_capacity, rows, sizeof(int32_t)))
        return false;
    memcpy(part->codes, from->codes, rows * sizeof(int32_t));
    return true;
}

/* Completes every part, and moves its numbers into the piece, each in its narrowest type. */
static bool store(dx_piece *piece, dx_worker *worker, const dx_parser *parser, size_t rows)
{
    const dx_text_kernels *kernels = parser->kernels;
    bool sparse = parser->layout.format->sparse;
    for (size_t i = 0; i < piece->names.count; i++) {
        dx_part *part = &piece->parts[i];
        slot *from = &worker->slots[i];
        if ((sparse && part->plan.want != DX_WANT_NOTHING && !fill_sparse_gap(part, from, rows)) ||
            (part->wordy && !store_codes(piece, part, from, rows)) ||
            (part->number_count > 0 && !pad_numbers(from, rows, rows, NAN)))
            return false;
        if (part->number_count == 0)
            continue;
        part->numbers = kernels->narrowest(from->numbers, rows, part->plan.want == DX_WANT_TIMES);
        piece->memory += stored_size(part->numbers, rows);
    }
    char *memory = dx_new(&piece->arena, char, piece->memory);
    for (size_t i = 0; memory && i < piece->names.count; i++) {
        dx_array *numbers = &piece->parts[i].numbers;
        if (piece->parts[i].number_count == 0)
            continue;
        kernels->pack(worker->slots[i].numbers, numbers->stride ? rows : 1, numbers->type, memory);
        numbers->data = memory;
        memory += stored_size(*numbers, rows);
    }
    return memory != NULL;
}

dx_status dx_piece_parse(dx_piece *piece, dx_worker *worker, dx_seat *seat, dx_planner planner,
                         dx_dealt *outcome)
{
    piece->memory = 0;
    dx_words_clear(&piece->names);
    DX_TRY(parse_grids(piece, worker, seat, planner, outcome));
    return outcome->rows == 0 || store(piece, worker, &seat->parser, outcome->rows)
               ? DX_OK
               : dx_no_memory(&outcome->error);
}

void dx_piece_free(dx_piece *piece)
{
    for (size_t i = 0; i < piece->part_capacity; i++) {
        dx_words_free(&piece->parts[i].words);
        free(piece->parts[i].codes);
        free(piece->parts[i].lines);
    }
    free(piece->parts);
    dx_words_free(&piece->names);
    dx_arena_free(&piece->arena);
}

void dx_worker_free(dx_worker *worker)
{
    for (size_t i = 0; i < worker->slot_capacity; i++) {
        free(worker->slots[i].numbers);
        free(worker->slots[i].codes);
        free(worker->slots[i].memos);
    }
    free(worker->slots);
    free(worker->part_of);
}
