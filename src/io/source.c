#include "io/source.h"

#include "base/arena.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER ((size_t)1 << 16)

/* Gives at least one byte, or none at the end. */
typedef dx_status read_fn(dx_source *source, char *bytes, size_t size, size_t *got,
                          dx_error *error);

typedef struct packing {
    const char *suffix, *name;
    read_fn *read;
    int (*enable)(struct archive *); /* NULL unless libarchive reads it */
} packing;

struct dx_source {
    const char *name;
    const dx_options *options;
    pthread_t opener; /* the one thread that may run callbacks */
    const packing *packing;
    int descriptor;
    bool owned, ended;
    uint64_t size, taken;
    struct inflate_state *gzip;
    struct archive *archive;
    const char *encoding;
    iconv_t decoder;
    char *packed;             /* BUFFER bytes for gzip */
    char *coded, *decoded;    /* BUFFER bytes each, for iconv */
    size_t coded_size;        /* waiting in `coded` */
    size_t given, given_size; /* of `decoded` */
    dx_arena arena;
};

static dx_status read_plain(dx_source *source, char *bytes, size_t size, size_t *got,
                            dx_error *error)
{
    ssize_t count = 0;
    while ((count = read(source->descriptor, bytes, size)) < 0 && errno == EINTR)
        if (pthread_equal(pthread_self(), source->opener))
            DX_TRY(dx_progress(source->options, "reading", -1, error));
    if (count < 0)
        return dx_fail_system(error, "read", source->name);
    *got = (size_t)count;
    source->taken += *got;
    return DX_OK;
}

static dx_status damaged(const dx_source *source, const char *detail, dx_error *error)
{
    return dx_fail(error, DX_BAD_INPUT,
                   "%s is damaged, cut short or not a %s file (%s); fetch or pack it again",
                   source->name, source->packing->name, detail ? detail : "unreadable");
}

/* Members follow one another when gzip files are joined, and zeros may pad the last. */
static void start_next_member(struct inflate_state *gzip)
{
    for (; gzip->avail_in > 0 && *gzip->next_in == 0; gzip->avail_in--)
        gzip->next_in++;
    if (gzip->avail_in > 0) {
        isal_inflate_reset(gzip);
        gzip->crc_flag = ISAL_GZIP;
    }
}

static dx_status read_gzip(dx_source *source, char *bytes, size_t size, size_t *got,
                           dx_error *error)
{
    struct inflate_state *gzip = source->gzip;
    for (*got = 0; *got == 0;) {
        size_t fresh = gzip->avail_in;
        if (fresh == 0) {
            DX_TRY(read_plain(source, source->packed, BUFFER, &fresh, error));
            gzip->next_in = (uint8_t *)source->packed;
            gzip->avail_in = (uint32_t)fresh;
        }
        if (gzip->block_state == ISAL_BLOCK_FINISH) {
            if (fresh == 0)
                break;
            start_next_member(gzip);
            continue;
        }
        gzip->next_out = (uint8_t *)bytes;
        gzip->avail_out = (uint32_t)dx_min(size, INT32_MAX);
        int result = isal_inflate(gzip);
        if (result != ISAL_DECOMP_OK)
            return damaged(source, result == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : NULL,
                           error);
        *got = (size_t)((char *)gzip->next_out - bytes);
        if (*got == 0 && fresh == 0 && gzip->block_state != ISAL_BLOCK_FINISH)
            return damaged(source, "it ends early", error);
    }
    return DX_OK;
}

/* Passes over folders and the metadata that macOS adds. */
static dx_status find_member(dx_source *source, bool *found, dx_error *error)
{
    for (struct archive_entry *entry = NULL;;) {
        int result = archive_read_next_header(source->archive, &entry);
        *found = result != ARCHIVE_EOF;
        if (!*found)
            return DX_OK;
        if (result < ARCHIVE_WARN)
            return damaged(source, archive_error_string(source->archive), error);
        const char *name = archive_entry_pathname(entry);
        bool metadata = name && (strstr(name, "__MACOSX/") || strstr(name, ".DS_Store"));
        if (archive_entry_filetype(entry) == AE_IFREG && !metadata)
            return DX_OK;
    }
}

static dx_status not_one_member(const dx_source *source, dx_error *error)
{
    return dx_fail(error, DX_BAD_INPUT,
                   "%s must hold exactly one file; unpack it, and name the files to read",
                   source->name);
}

static dx_status read_archive(dx_source *source, char *bytes, size_t size, size_t *got,
                              dx_error *error)
{
    la_ssize_t count = archive_read_data(source->archive, bytes, size);
    if (count < 0)
        return damaged(source, archive_error_string(source->archive), error);
    *got = (size_t)count;
    source->taken = (uint64_t)archive_filter_bytes(source->archive, -1);
    bool another = false;
    if (count == 0)
        DX_TRY(find_member(source, &another, error));
    return another ? not_one_member(source, error) : DX_OK;
}

/* libarchive does not check gzip's CRC, and its "all formats" mode takes CSV for mtree. */
static const packing packings[] = {
    {".gz", "gzip", read_gzip},
    {".zst", "zstd", read_archive, archive_read_support_filter_zstd},
    {".xz", "xz", read_archive, archive_read_support_filter_xz},
    {".bz2", "bzip2", read_archive, archive_read_support_filter_bzip2},
    {".zip", "zip", read_archive, archive_read_support_format_zip_seekable},
    {"", NULL, read_plain}};

static const packing *packing_of(const char *path)
{
    size_t size = strlen(path);
    const packing *each = packings;
    while (strlen(each->suffix) > size ||
           strcasecmp(path + size - strlen(each->suffix), each->suffix) != 0)
        each++;
    return each;
}

static dx_status open_archive(dx_source *source, dx_error *error)
{
    struct archive *archive = source->archive = archive_read_new();
    if (!archive)
        return dx_no_memory(error);
    bool stream = source->packing->enable != archive_read_support_format_zip_seekable;
    if (source->packing->enable(archive) != ARCHIVE_OK ||
        (stream && archive_read_support_format_raw(archive) != ARCHIVE_OK) ||
        archive_read_open_fd(archive, source->descriptor, BUFFER) != ARCHIVE_OK)
        return damaged(source, archive_error_string(archive), error);
    if (stream && archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        return damaged(source, "wrong signature", error);
    bool found = false;
    DX_TRY(find_member(source, &found, error));
    return found ? DX_OK : not_one_member(source, error);
}

static dx_status open_gzip(dx_source *source, dx_error *error)
{
    source->gzip = dx_new(&source->arena, struct inflate_state, 1);
    source->packed = dx_new(&source->arena, char, BUFFER);
    if (source->arena.failed)
        return dx_no_memory(error);
    isal_inflate_init(source->gzip);
    source->gzip->crc_flag = ISAL_GZIP;
    return DX_OK;
}

static dx_status open_decoder(dx_source *source, const char *encoding, dx_error *error)
{
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder == -1)
        return dx_fail(error, DX_BAD_USAGE, "unknown --encoding '%s'; `iconv -l` lists them",
                       encoding);
    source->decoder = decoder;
    source->encoding = encoding;
    source->coded = dx_new(&source->arena, char, BUFFER);
    source->decoded = dx_new(&source->arena, char, BUFFER);
    return source->arena.failed ? dx_no_memory(error) : DX_OK;
}

static dx_status decode_more(dx_source *source, dx_error *error)
{
    source->given = source->given_size = 0;
    while (source->given_size == 0) {
        char *in = source->coded;
        char *out = source->decoded;
        size_t room = BUFFER;
        bool wrong = iconv(source->decoder, &in, &source->coded_size, &out, &room) == (size_t)-1 &&
                     errno == EILSEQ;
        memmove(source->coded, in, source->coded_size);
        source->given_size = BUFFER - room;
        if (source->given_size > 0)
            break;
        size_t fresh = 0;
        if (!wrong)
            DX_TRY(source->packing->read(source, source->coded + source->coded_size,
                                         BUFFER - source->coded_size, &fresh, error));
        if (fresh == 0 && source->coded_size > 0)
            return dx_fail(error, DX_BAD_INPUT, "%s is not %s text; name its true --encoding",
                           source->name, source->encoding);
        if (fresh == 0)
            break;
        source->coded_size += fresh;
    }
    return DX_OK;
}

static dx_status read_decoded(dx_source *source, char *bytes, size_t size, size_t *got,
                              dx_error *error)
{
    if (source->given == source->given_size)
        DX_TRY(decode_more(source, error));
    *got = dx_min(size, source->given_size - source->given);
    memcpy(bytes, source->decoded + source->given, *got);
    source->given += *got;
    return DX_OK;
}

const char *dx_source_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

dx_status dx_source_open(const char *path, const char *encoding, const dx_options *options,
                         dx_source **opened, dx_error *error)
{
    dx_source *source = *opened = calloc(1, sizeof *source);
    if (!source)
        return dx_no_memory(error);
    source->name = dx_source_name(path);
    source->options = options;
    source->opener = pthread_self();
    source->packing = packing_of(path);
    if (strcmp(path, "-") != 0) {
        source->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        source->owned = source->descriptor >= 0;
    }
    struct stat file;
    if (source->descriptor < 0 || fstat(source->descriptor, &file) != 0)
        return dx_fail_system(error, "open", source->name);
    source->size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    if (encoding)
        DX_TRY(open_decoder(source, encoding, error));
    if (source->packing->read == read_gzip)
        return open_gzip(source, error);
    return source->packing->enable ? open_archive(source, error) : DX_OK;
}

void dx_source_close(dx_source *source)
{
    if (!source)
        return;
    if (source->encoding)
        iconv_close(source->decoder);
    if (source->archive)
        archive_read_free(source->archive);
    if (source->owned)
        close(source->descriptor);
    dx_arena_free(&source->arena);
    free(source);
}

dx_status dx_source_read(dx_source *source, char *bytes, size_t size, size_t *got, dx_error *error)
{
    read_fn *read_some = source->encoding ? read_decoded : source->packing->read;
    for (*got = 0; *got < size && !source->ended;) {
        size_t part = 0;
        DX_TRY(read_some(source, bytes + *got, size - *got, &part, error));
        source->ended = part == 0;
        *got += part;
    }
    return DX_OK;
}

bool dx_source_is_pipe(const dx_source *source) { return source->size == 0; }
const char *dx_source_compression(const dx_source *source) { return source->packing->name; }
uint64_t dx_source_taken(const dx_source *source) { return source->taken; }

double dx_source_fraction(const dx_source *source)
{
    return source->size ? (double)dx_min(source->taken, source->size) / (double)source->size : -1;
}
