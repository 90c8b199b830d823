/* A short list for a message: "a, b and 3 more". A zeroed dx_listing is empty. */
#ifndef DX_BASE_LISTING_H
#define DX_BASE_LISTING_H

#include "base/error.h"

#define DX_MOST_LISTED 8

typedef struct dx_listing {
    char text[800];
    size_t count; /* of all the items, shown or not */
    size_t size;  /* of the text of those that are shown */
} dx_listing;

/* Adds an item, of up to 90 bytes. */
void dx_list_item(dx_listing *list, const char *format, ...) DX_PRINTF(2, 3);

#endif
