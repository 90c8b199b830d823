/* Giving each column its role, from the column options. */
#include "table/table.h"

enum { LABEL, NORMAL, ANOMALY, ALL_NORMAL, IGNORE, KEEP, WEIGHT, TIME, ORDERED, ANTIGEN, PEER };
static const dx_option known[] = {
    [LABEL] = {"label", DX_OPTION_TEXT, "COL",
               .help = "The label column: a name, or a position from 1"},
    [NORMAL] = {"normal", DX_OPTION_LIST, "V,..", .help = "The labels of normal rows"},
    [ANOMALY] = {"anomaly", DX_OPTION_LIST, "V,..", .help = "The labels of anomalies"},
    [ALL_NORMAL] = {"all-normal", DX_OPTION_FLAG, .help = "Train on normal rows alone"},
    [IGNORE] = {"ignore", DX_OPTION_LIST, "COL,..", .help = "Columns to leave out"},
    [KEEP] = {"keep", DX_OPTION_LIST, "COL,..", .help = "Columns to keep as features"},
    [WEIGHT] = {"weight", DX_OPTION_TEXT, "COL", .help = "A column of row weights"},
    [TIME] = {"time", DX_OPTION_TEXT, "COL", .help = "The time column; implies --ordered"},
    [ORDERED] = {"ordered", DX_OPTION_FLAG, .help = "The rows are a stream, in arrival order"},
    [ANTIGEN] = {"antigen", DX_OPTION_TEXT, "COL", .help = "Whom a row is about, such as a host"},
    [PEER] = {"peer", DX_OPTION_TEXT, "COL", .help = "Whom the antigen talks to, for fan-out"}};
const dx_option_group dx_column_options = DX_OPTION_GROUP("Columns", DX_FOR_COLUMNS, known);
