#include "report/grid.h"

#include "report/page.h"

#include <string.h>

/* How many characters fit across each kind of page. */
enum { TERMINAL_ROOM = 100, HTML_ROOM = 132, LATEX_ROOM = 112, GAP = 2 };

bool dx_grid_start(dx_grid *grid, size_t columns, size_t most_rows, dx_arena *arena)
{
    *grid = (dx_grid){.columns = columns};
    grid->groups = dx_new(arena, const char *, columns);
    grid->headings = dx_new(arena, const char *, columns);
    grid->cells = dx_new(arena, dx_grid_cell, (columns * most_rows));
    return !arena->failed;
}

dx_grid_cell *dx_grid_add_row(dx_grid *grid, const char *name)
{
    dx_grid_cell *row = grid->cells + grid->rows++ * grid->columns;
    row->text = name;
    return row + 1;
}

/* ---- Layout ---- */

static const dx_grid_cell *cell_at(const dx_grid *grid, size_t row, size_t column)
{
    return &grid->cells[row * grid->columns + column];
}

static const char *text_of(const dx_grid_cell *cell) { return cell->text ? cell->text : "-"; }

static size_t length(const char *text)
{
    size_t characters = 0;
    for (; text && *text; text++)
        characters += (*text & 0xc0) != 0x80;
    return characters;
}

/* The column after the group that `column` is in. */
static size_t group_end(const dx_grid *grid, size_t column)
{
    const char *group = grid->groups[column];
    size_t end = column + 1;
    while (group && end < grid->columns && grid->groups[end] && !strcmp(group, grid->groups[end]))
        end++;
    return end;
}

/* Values are aligned on their right, and what follows them (a spread, a star) on its left. */
typedef struct widths {
    size_t value, tail;
} widths;

static size_t tail_length(const dx_grid_cell *cell)
{
    return (cell->spread ? 2 + length(cell->spread) : 0) + cell->best;
}

static widths column_widths(const dx_grid *grid, size_t column)
{
    widths most = {0, 0};
    for (size_t row = 0; row < grid->rows; row++) {
        most.value = dx_max(most.value, length(text_of(cell_at(grid, row, column))));
        most.tail = dx_max(most.tail, tail_length(cell_at(grid, row, column)));
    }
    most.value = dx_max(most.value + most.tail, length(grid->headings[column])) - most.tail;
    return most;
}

/* The width of columns `first` to `end` - 1, with the gap before each. */
static size_t span_width(const dx_grid *grid, size_t first, size_t end)
{
    size_t total = 0;
    for (size_t column = first; column < end; column++) {
        widths width = column_widths(grid, column);
        total += GAP + width.value + width.tail;
    }
    return total;
}

/* Columns `first` to `end` - 1, which are written together. */
typedef struct block {
    const dx_grid *grid;
    size_t first, end;
} block;

static size_t end_within(block b, size_t column)
{
    return dx_min(group_end(b.grid, column), b.end);
}

/* Steps to the next block, which breaks between groups where it can. Start from {grid, 1, 1}. */
static bool next_block(block *b, size_t room)
{
    const dx_grid *grid = b->grid;
    b->first = b->end;
    size_t used = dx_min(span_width(grid, 0, 1), room / 3);
    size_t whole_groups = b->first;
    for (; b->end < grid->columns; b->end++) {
        used += span_width(grid, b->end, b->end + 1);
        if (used > room && b->end > b->first)
            break;
        if (group_end(grid, b->end) == b->end + 1)
            whole_groups = b->end + 1;
    }
    if (whole_groups > b->first)
        b->end = whole_groups;
    return b->end > b->first;
}

static bool has_groups(block b)
{
    for (size_t column = b.first; column < b.end; column++)
        if (b.grid->groups[column])
            return true;
    return false;
}

static const char *group_of(block b, size_t column)
{
    return b.grid->groups[column] ? b.grid->groups[column] : "";
}

/* ---- Terminal ---- */

void dx_put_wrapped(dx_writer *out, const char *text)
{
    while (*text) {
        size_t size = strlen(text);
        const char *blank = size > TERMINAL_ROOM ? memrchr(text, ' ', TERMINAL_ROOM + 1) : NULL;
        size = blank ? (size_t)(blank - text) : size;
        dx_put_bytes(out, text, size);
        dx_put(out, "\n");
        text += size + (blank != NULL);
    }
}

/* Writes text at given positions, so that no line ends in blanks. */
typedef struct line {
    dx_writer *out;
    size_t at;
} line;

static void put_at(line *l, size_t position, const char *text)
{
    for (; *text && l->at < position; l->at++)
        dx_put(l->out, " ");
    dx_put(l->out, text);
    l->at += length(text);
}

/* A group's heading may be wider than its columns, which then move right to end with it. */
static size_t group_slack(block b, size_t column)
{
    if (column > b.first && group_end(b.grid, column - 1) > column)
        return 0;
    size_t width = span_width(b.grid, column, end_within(b, column));
    return dx_max(width, length(group_of(b, column)) + GAP) - width + (has_groups(b) ? 1 : 0);
}

static void put_text_groups(dx_writer *out, block b)
{
    line l = {out, 0};
    size_t edge = span_width(b.grid, 0, 1) - GAP;
    for (size_t column = b.first; column < b.end; column = end_within(b, column)) {
        size_t width = group_slack(b, column) + span_width(b.grid, column, end_within(b, column));
        const char *group = group_of(b, column);
        put_at(&l, edge + GAP + (width - GAP - length(group) + 1) / 2, group);
        edge += width;
    }
    dx_put(out, "\n");
}

/* Writes the row `cells`, or the headings for NULL, and returns the block's width. */
static size_t put_text_row(dx_writer *out, block b, const dx_grid_cell *cells)
{
    line l = {out, 0};
    put_at(&l, 0, cells ? text_of(cells) : b.grid->headings[0]);
    size_t edge = span_width(b.grid, 0, 1) - GAP;
    for (size_t column = b.first; column < b.end; column++) {
        widths width = column_widths(b.grid, column);
        edge += group_slack(b, column) + GAP + width.value + width.tail;
        if (!cells) {
            put_at(&l, edge - length(b.grid->headings[column]), b.grid->headings[column]);
            continue;
        }
        const dx_grid_cell *cell = &cells[column];
        put_at(&l, edge - width.tail - length(text_of(cell)), text_of(cell));
        put_at(&l, 0, cell->spread ? " \u00b1" : "");
        put_at(&l, 0, cell->spread ? cell->spread : "");
        put_at(&l, 0, cell->best ? "*" : "");
    }
    dx_put(out, "\n");
    return edge;
}

void dx_put_grid_text(dx_writer *out, const dx_grid *grid)
{
    dx_put_wrapped(out, grid->title);
    for (block b = {grid, 1, 1}; next_block(&b, TERMINAL_ROOM);) {
        dx_put(out, "\n");
        if (has_groups(b))
            put_text_groups(out, b);
        size_t width = put_text_row(out, b, NULL);
        for (size_t row = 0; row < grid->rows; row++) {
            if (row == 0 || row == grid->rows - grid->totals)
                for (size_t i = 0; i <= width; i++)
                    dx_put(out, i < width ? "-" : "\n");
            put_text_row(out, b, cell_at(grid, row, 0));
        }
    }
    dx_put(out, "\n");
    if (grid->note) {
        dx_put_wrapped(out, grid->note);
        dx_put(out, "\n");
    }
}

/* ---- HTML ---- */

static const char *edge_class(block b, size_t column)
{
    return has_groups(b) && group_end(b.grid, column - 1) == column ? " class=\"edge\"" : "";
}

static void put_html_head(dx_writer *out, block b)
{
    dx_put(out, "<thead>");
    if (has_groups(b)) {
        dx_put(out, "<tr><td></td>");
        for (size_t column = b.first; column < b.end; column = end_within(b, column)) {
            dx_putf(out, "<th class=\"edge\" colspan=\"%zu\">", end_within(b, column) - column);
            dx_put_html(out, group_of(b, column));
            dx_put(out, "</th>");
        }
        dx_put(out, "</tr>\n");
    }
    dx_put(out, "<tr><th>");
    dx_put_element(out, "span", NULL, "%s", b.grid->headings[0]);
    for (size_t column = b.first; column < b.end; column++) {
        dx_putf(out, "</th><th scope=\"col\"%s>", edge_class(b, column));
        dx_put_html(out, b.grid->headings[column]);
    }
    dx_put(out, "</th></tr></thead>\n");
}

static void put_html_row(dx_writer *out, block b, size_t row)
{
    dx_put(out, row < b.grid->rows - b.grid->totals ? "<tr>" : "<tr class=\"total\">");
    dx_put(out, "<th scope=\"row\">");
    dx_put_element(out, "span", NULL, "%s", text_of(cell_at(b.grid, row, 0)));
    dx_put(out, "</th>");
    for (size_t column = b.first; column < b.end; column++) {
        const dx_grid_cell *cell = cell_at(b.grid, row, column);
        dx_putf(out, "<td%s>%s", edge_class(b, column), cell->best ? "<b>" : "");
        dx_put_html(out, text_of(cell));
        dx_put(out, cell->best ? "</b>" : "");
        if (cell->spread)
            dx_put_element(out, "small", NULL, " \u00b1%s", cell->spread);
        dx_put(out, "</td>");
    }
    dx_put(out, "</tr>\n");
}

void dx_put_grid_html(dx_writer *out, const dx_grid *grid)
{
    dx_put_element(out, "h3", NULL, "%s", grid->title);
    for (block b = {grid, 1, 1}; next_block(&b, HTML_ROOM);) {
        dx_put(out, "<div class=\"scroll\" tabindex=\"0\"><table>\n");
        put_html_head(out, b);
        dx_put(out, "<tbody>\n");
        for (size_t row = 0; row < grid->rows; row++)
            put_html_row(out, b, row);
        dx_put(out, "</tbody></table></div>\n");
    }
    if (grid->note)
        dx_put_element(out, "p", "note", "%s", grid->note);
}

/* ---- LaTeX ---- */

static void put_latex_head(dx_writer *out, block b)
{
    dx_putf(out, "\\begin{tabular}{l*{%zu}{r}}\n\\toprule\n", b.end - b.first);
    if (has_groups(b)) {
        for (size_t column = b.first; column < b.end; column = end_within(b, column)) {
            dx_putf(out, " & \\multicolumn{%zu}{c}{", end_within(b, column) - column);
            dx_put_latex(out, group_of(b, column));
            dx_put(out, "}");
        }
        dx_put(out, " \\\\\n");
    }
    dx_put_latex(out, b.grid->headings[0]);
    for (size_t column = b.first; column < b.end; column++) {
        dx_put(out, " & ");
        dx_put_latex(out, b.grid->headings[column]);
    }
    dx_put(out, " \\\\\n");
}

static void put_latex_row(dx_writer *out, block b, size_t row)
{
    /* The braces keep a name in parentheses from becoming an argument of a rule. */
    dx_put(out, row == 0 || row == b.grid->rows - b.grid->totals ? "\\midrule\n{" : "{");
    dx_put_latex(out, text_of(cell_at(b.grid, row, 0)));
    dx_put(out, "}");
    for (size_t column = b.first; column < b.end; column++) {
        const dx_grid_cell *cell = cell_at(b.grid, row, column);
        dx_put(out, cell->best ? " & \\textbf{" : " & ");
        dx_put_latex(out, text_of(cell));
        dx_put(out, cell->best ? "}" : "");
        if (cell->spread)
            dx_putf(out, " $\\pm$ %s", cell->spread);
    }
    dx_put(out, " \\\\\n");
}

void dx_put_grid_latex(dx_writer *out, const dx_grid *grid)
{
    for (block b = {grid, 1, 1}; next_block(&b, LATEX_ROOM);) {
        dx_put(out, "\\begin{table*}\n\\centering\\footnotesize\n\\caption{");
        dx_put_latex(out, grid->title);
        dx_put(out, b.first > 1 ? " (continued). " : ". ");
        dx_put_latex(out, grid->note ? grid->note : "");
        dx_put(out, "}\n");
        put_latex_head(out, b);
        for (size_t row = 0; row < grid->rows; row++)
            put_latex_row(out, b, row);
        dx_put(out, "\\bottomrule\n\\end{tabular}\n\\end{table*}\n\n");
    }
}
