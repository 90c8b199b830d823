/* A bare Cortex-M4 with no C library. It reaches files through Arm semihosting, and after the last
 * verdict it writes how many bytes of stack were used. */
#include "board.h"

#include <stdint.h>

enum { OPEN = 0x01, WRITE = 0x05, READ = 0x06, EXIT = 0x18 };
enum { READ_BINARY = 1, WRITE_BINARY = 5, EXITED = 0x20026, FAILED = 0x20023 };

#define STACK_WORDS 16384
#define PAINT 0xdeadbeefU
#define BUFFER 65536

/* From cortex_m4.ld. `spare` is RAM that belongs to this rig, and is not counted as the model's. */
extern volatile uint32_t stack_bottom[STACK_WORDS];
extern unsigned char spare[];

static uintptr_t records, verdicts;
static size_t buffered, taken;

/* A C compiler may call these two even in freestanding code. */
void *memset(void *to, int byte, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = (char)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

static uintptr_t ask_host(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t use_file(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t size)
{
    const uintptr_t block[] = {first, second, size};
    return ask_host(operation, (uintptr_t)block);
}

bool board_read(void *bytes, size_t size)
{
    for (unsigned char *out = bytes; size--;) {
        if (taken == buffered) {
            buffered = BUFFER - use_file(READ, records, (uintptr_t)spare, BUFFER);
            taken = 0;
        }
        if (buffered == 0)
            return false;
        *out++ = spare[taken++];
    }
    return true;
}

void board_write(const void *bytes, size_t size)
{
    use_file(WRITE, verdicts, (uintptr_t)bytes, size);
}

static void fault(void) { ask_host(EXIT, FAILED); }

/* QEMU starts with RAM zeroed, and the program has no initialised variables. */
static void reset(void)
{
    *(volatile uint32_t *)0xe000ed88 |= 0xfU << 20; /* NOLINT: CPACR, to turn the FPU on */
    __asm__ volatile("dsb; isb");
    volatile uint32_t *stack = stack_bottom;
    for (size_t i = 0; i < STACK_WORDS - 32; i++)
        stack[i] = PAINT;
    records = use_file(OPEN, (uintptr_t) "records.bin", READ_BINARY, sizeof "records.bin" - 1);
    verdicts = use_file(OPEN, (uintptr_t) "verdicts.bin", WRITE_BINARY, sizeof "verdicts.bin" - 1);
    bool sound = replay();
    uint32_t used = STACK_WORDS * sizeof *stack;
    for (; *stack == PAINT; stack++)
        used -= sizeof *stack;
    board_write(&used, sizeof used);
    ask_host(EXIT, sound ? EXITED : FAILED);
}

__attribute__((section(".vectors"), used)) static const struct {
    volatile uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_bottom + STACK_WORDS, {reset, fault, fault}};
