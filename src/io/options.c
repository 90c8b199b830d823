#include "base/options.h"

enum { ENCODING, MISSING, TIME_FORMAT };
static const dx_option known[] = {
    [ENCODING] = {"encoding", DX_OPTION_TEXT, "NAME", .help = "The text encoding (default: UTF-8)"},
    [MISSING] = {"missing", DX_OPTION_LIST, "WORD,..", .help = "More words that mean missing"},
    [TIME_FORMAT] = {"time-format", DX_OPTION_TEXT, "FORMAT", .help = "How times are spelled"}};
const dx_option_group dx_read_options = DX_OPTION_GROUP("Reading", DX_FOR_READING, known);
