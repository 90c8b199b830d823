#include "base/listing.h"

#include <stdio.h>

void dx_list_item(dx_listing *list, const char *format, ...)
{
    char *end = list->text + list->size;
    size_t room = sizeof list->text - list->size;
    if (++list->count > DX_MOST_LISTED) {
        snprintf(end, room, " and %zu more", list->count - DX_MOST_LISTED);
        return;
    }
    char item[91];
    va_list arguments;
    va_start(arguments, format);
    dx_format_message(item, sizeof item, format, arguments);
    va_end(arguments);
    list->size += (size_t)snprintf(end, room, "%s%s", list->count > 1 ? ", " : "", item);
}
