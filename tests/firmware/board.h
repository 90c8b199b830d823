/* What the replay program needs of the machine that it runs on. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>

/* From the file records.bin, and to verdicts.bin. Reading is false at the end. */
bool board_read(void *bytes, size_t size);
void board_write(const void *bytes, size_t size);

/* False if the model misbehaved. */
bool replay(void);

#endif
