/* Study files; docs/compare.md gives the format.
 *
 * Each is listed in `study->files` as {"settings": {...}, "experiments": [...]}.
 * Members that are not options are taken out of an object as they are read, so that what remains of
 * it is its settings. */
#include "study/settings.h"
#include "study/study.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A larger .json file is data. */
#define MOST_BYTES (4 << 20)

typedef struct reader {
    dx_study *study;
    const char *folder; /* of the data */
    json_t *settings;   /* the study's own */
    dx_error *error;
} reader;

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/* JSON logs are data too, so a study is known by its list of data sets. */
static dx_status parse(const char *text, json_t **document, dx_error *error)
{
    if (!strstr(text, "\"data_sets\"") && !strstr(text, "\"datasets\""))
        return DX_OK;
    json_error_t fault;
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *document = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (*document || json_error_code(&fault) == json_error_end_of_input_expected)
        return DX_OK;
    return dx_fail(error, DX_BAD_INPUT, "line %d: %s", fault.line, fault.text);
}

/* Leaves `document` NULL if the file is not a study. */
static dx_status load(const char *path, json_t **document, dx_error *error)
{
    const char *extension = strrchr(path, '.');
    struct stat about;
    if (!extension || strcasecmp(extension, ".json") != 0 || stat(path, &about) != 0 ||
        !S_ISREG(about.st_mode) || about.st_size > MOST_BYTES)
        return DX_OK;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return DX_OK; /* reading it as data will say why */
    char *text = calloc((size_t)about.st_size + 1, 1);
    dx_status status = text ? DX_OK : dx_no_memory(error);
    if (text && fread(text, 1, (size_t)about.st_size, file) > 0)
        status = parse(text, document, error);
    free(text);
    fclose(file);
    return status;
}

/* Removes a member and returns it, or NULL. It lives as long as the study. */
static json_t *take(reader *r, json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    if (value && json_array_append(r->study->kept, value) != 0) {
        r->study->arena.failed = true;
        return NULL;
    }
    json_object_del(object, key);
    return value;
}

static dx_status take_text(reader *r, json_t *object, const char *key, const char **text)
{
    json_t *value = take(r, object, key);
    *text = json_string_value(value);
    if (value && json_string_length(value) == 0)
        return dx_fail(r->error, DX_BAD_INPUT, "\"%s\" must be text in quotes", key);
    return DX_OK;
}

/* Checks that each member is a valid option with one of the `allowed` purposes. */
static dx_status check_settings(json_t *settings, unsigned allowed, dx_error *error)
{
    /* These choose the threads, or files to write: that is for whoever runs the study. */
    static const char *const personal[] = {"journal", "data", "test", "threads"};
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *name = json_object_iter_key(at);
        bool refused = dx_option_named(name, ~0U) && !dx_option_named(name, allowed);
        for (size_t i = 0; i < DX_COUNT(personal); i++)
            refused |= strcmp(name, personal[i]) == 0;
        if (refused)
            return dx_fail(error, DX_BAD_INPUT, "\"%s\" cannot be set here", name);
    }
    dx_options *trial = NULL;
    dx_status status = dx_settings_join(NULL, settings, NULL, NULL, &trial, error);
    dx_options_free(trial);
    return status;
}

/* A data set cannot choose its contenders, nor an experiment its seeds. */
static dx_status refuse(const json_t *settings, const char *key, dx_error *error)
{
    if (json_object_get(settings, key))
        return dx_fail(error, DX_BAD_INPUT, "\"%s\" belongs at the top of the study", key);
    return DX_OK;
}

static bool is_published_figure(const char *key, const json_t *value)
{
    for (dx_measure measure = 0; measure < DX_MEASURE_FITNESS; measure++)
        if (strcmp(key, dx_measure_named(measure)->key) == 0)
            return json_is_number(value) && fabs(json_number_value(value)) <= 100;
    return false;
}

static dx_status check_published(json_t *published, dx_error *error)
{
    bool sound = !published || json_is_object(published);
    for (void *at = json_object_iter(published); at; at = json_object_iter_next(published, at)) {
        json_t *figures = json_object_iter_value(at);
        sound &= json_is_object(figures);
        for (void *in = json_object_iter(figures); in; in = json_object_iter_next(figures, in))
            sound &= is_published_figure(json_object_iter_key(in), json_object_iter_value(in));
    }
    return sound ? DX_OK
                 : dx_fail(error, DX_BAD_INPUT,
                           "\"published\" takes percentages, as in {\"ga\": {\"accuracy\": 97.1}}");
}

/* Paths are not phrases: they must keep every byte. */
static const char *joined(reader *r, const char *name, const char *suffix)
{
    const char *folder = *name == '/' ? "" : r->folder;
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    size_t size = strlen(folder) + strlen(name) + strlen(suffix) + 2;
    char *path = dx_new(&r->study->arena, char, size);
    if (path)
        snprintf(path, size, "%s%s%s%s", folder, slash, name, suffix);
    return path ? path : "";
}

/* The file as named, or gzipped, or either without its subfolder. NULL if none is there. */
static const char *locate(reader *r, const char *name)
{
    for (int way = 0; way < 4; way++) {
        const char *path = joined(r, way < 2 ? name : base_name(name), way % 2 ? ".gz" : "");
        if (access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

static const char *find_data(reader *r, dx_study_set *set, const char *name)
{
    const char *path = name ? locate(r, name) : NULL;
    if (name && !path && !set->missing) {
        set->missing = true;
        set->problem = dx_phrase(&r->study->arena, "there is no file %s", joined(r, name, ""));
    }
    return path;
}

/* The fallback's members replace the set's when only the fallback's file is there. */
static dx_status fall_back(reader *r, json_t *entry)
{
    json_t *fallback = take(r, entry, "fallback");
    const char *other = json_string_value(json_object_get(fallback, "file"));
    const char *file = json_string_value(json_object_get(entry, "file"));
    if (fallback && !other)
        return dx_fail(r->error, DX_BAD_INPUT, "\"fallback\" needs a \"file\"");
    if (other && file && !locate(r, file) && locate(r, other) &&
        json_object_update(entry, fallback))
        return dx_no_memory(r->error);
    return DX_OK;
}

static dx_status read_set(reader *r, json_t *entry)
{
    const char *name = NULL;
    const char *group = NULL;
    const char *file = NULL;
    const char *test = NULL;
    DX_TRY(fall_back(r, entry));
    DX_TRY(take_text(r, entry, "name", &name));
    DX_TRY(take_text(r, entry, "group", &group));
    DX_TRY(take_text(r, entry, "file", &file));
    DX_TRY(take_text(r, entry, "test", &test));
    if (!file)
        return dx_fail(r->error, DX_BAD_INPUT, "it needs a \"file\"");
    json_t *published = take(r, entry, "published");
    DX_TRY(check_published(published, r->error));
    DX_TRY(refuse(entry, "method", r->error));
    DX_TRY(refuse(entry, "optimiser", r->error));
    DX_TRY(refuse(entry, "optimizer", r->error));
    DX_TRY(check_settings(entry, DX_FOR_READING | DX_FOR_COLUMNS | DX_FOR_TRAINING | DX_FOR_FOLDS,
                          r->error));
    dx_study_set *set = dx_study_add_set(r->study, name ? name : base_name(file));
    if (!set)
        return dx_no_memory(r->error);
    set->group = group ? dx_phrase(&r->study->arena, "%s", group) : NULL;
    set->settings = entry;
    set->inherited = r->settings;
    set->published = published;
    set->path = find_data(r, set, file);
    set->test_path = find_data(r, set, test);
    return DX_OK;
}

/* Its name stays in it, for the line-up. */
static dx_status read_experiment(reader *r, json_t *experiment)
{
    const char *name = NULL;
    if (!json_is_object(experiment))
        return dx_fail(r->error, DX_BAD_INPUT, "it must be an object of options");
    DX_TRY(take_text(r, experiment, "name", &name));
    DX_TRY(refuse(experiment, "seed", r->error));
    DX_TRY(refuse(experiment, "rank-by", r->error));
    DX_TRY(check_settings(experiment, DX_FOR_TRAINING | DX_FOR_COMPARING, r->error));
    if (name && json_object_set_new(experiment, "name", json_string(name)) != 0)
        return dx_no_memory(r->error);
    return DX_OK;
}

static dx_status read_list(reader *r, json_t *list, const char *key,
                           dx_status (*read_item)(reader *r, json_t *item))
{
    if (json_array_size(list) == 0)
        return dx_fail(r->error, DX_BAD_INPUT,
                       "a study needs a list named \"%s\", with at least one item", key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        dx_status status = read_item(r, json_array_get(list, i));
        if (status != DX_OK) {
            dx_error_prefix(r->error, "item %zu of \"%s\"", i + 1, key);
            return status;
        }
    }
    return DX_OK;
}

static dx_status read_study(reader *r)
{
    const char *title = NULL;
    DX_TRY(take_text(r, r->settings, "title", &title));
    if (title && !r->study->title)
        r->study->title = dx_phrase(&r->study->arena, "%s", title);
    DX_TRY(read_list(r, take(r, r->settings, "data_sets"), "data_sets", read_set));
    json_t *experiments = take(r, r->settings, "experiments");
    if (experiments)
        DX_TRY(read_list(r, experiments, "experiments", read_experiment));
    DX_TRY(check_settings(r->settings, ~0U, r->error));
    json_t *file = json_pack("{sOsO*}", "settings", r->settings, "experiments", experiments);
    dx_json_append(&r->study->files, file);
    return r->study->files ? DX_OK : dx_no_memory(r->error);
}

static dx_status add_data_file(dx_study *study, const char *path, const dx_options *options,
                               dx_error *error)
{
    dx_study_set *set = dx_study_add_set(study, base_name(path));
    if (!set)
        return dx_no_memory(error);
    set->path = dx_arena_text(&study->arena, path);
    set->test_path =
        dx_arena_text(&study->arena, dx_option_text(options, dx_compare_option(DX_COMPARE_TEST)));
    return DX_OK;
}

dx_status dx_study_read(dx_study *study, const char *path, const dx_options *options,
                        dx_error *error)
{
    reader r = {.study = study, .error = error};
    dx_status status = load(path, &r.settings, error);
    if (status == DX_OK && !r.settings)
        return add_data_file(study, path, options, error);
    if (status == DX_OK && json_array_append_new(study->kept, r.settings) != 0)
        return dx_no_memory(error);
    r.folder = dx_option_text(options, dx_compare_option(DX_COMPARE_DATA));
    if (!r.folder) {
        char *folder = dx_arena_text(&study->arena, path);
        if (!folder)
            return dx_no_memory(error);
        folder[base_name(path) - path] = '\0';
        r.folder = folder;
    }
    if (status == DX_OK)
        status = read_study(&r);
    /* A wrong option in a file is bad input, not bad usage. */
    if (status == DX_BAD_USAGE || status == DX_BAD_INPUT) {
        dx_error_prefix(error, "%s", path);
        status = DX_BAD_INPUT;
        if (error)
            error->status = status;
    }
    return status;
}
