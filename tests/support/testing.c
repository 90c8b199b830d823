#include "testing.h"

#include "base/arena.h"

dx_options *options_from(const char *settings)
{
    dx_error error;
    dx_options *options = dx_options_new();
    char *copy = strdup(settings);
    char *rest = NULL;
    for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        char *equals = strchr(name, '=');
        if (equals)
            *equals = '\0';
        assert_ok(dx_options_set(options, name, equals ? equals + 1 : "true", &error));
    }
    free(copy);
    return options;
}

static bool append(void *user, const char *bytes, size_t size)
{
    collected *into = user;
    if (!dx_grow(&into->bytes, &into->capacity, into->size + size + 1, 1))
        return false;
    memcpy(into->bytes + into->size, bytes, size);
    into->size += size;
    into->bytes[into->size] = '\0';
    return true;
}

dx_sink collect(collected *into) { return (dx_sink){append, into}; }
