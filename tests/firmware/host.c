#include "board.h"

#include <stdio.h>

static FILE *records, *verdicts;

bool board_read(void *bytes, size_t size) { return fread(bytes, 1, size, records) == size; }
void board_write(const void *bytes, size_t size) { fwrite(bytes, 1, size, verdicts); }

int main(void)
{
    records = fopen("records.bin", "rb");
    verdicts = fopen("verdicts.bin", "wb");
    return records && verdicts && replay() ? 0 : 1;
}
