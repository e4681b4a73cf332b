/* Compares a name with each entry of a folder, and picks the nearest spelling. */
#include "core/base/utf8.h"
#include "core/import/mojibake.h"
#include "core/model/unicode.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

/* How far an entry is from the name. A garbled entry is at GARBLED plus its misreading's number. */
enum { OTHER_FORM, OTHER_CASE, GARBLED, NO_MATCH = GARBLED + ANIMA_MISREADINGS + 1 };

/* The name is garbled in each way once, since a folder may have many entries to compare. */
typedef struct {
    anima_code_pages *pages;
    const char *name;
    bool is_ascii;
    char garbled[ANIMA_MISREADINGS][NAME_MAX + 1]; /* composed; empty where there is none */
} wanted_name;

static void garble_every_way(wanted_name *wanted)
{
    for (anima_misreading way = 1; way <= ANIMA_MISREADINGS; way++) {
        char text[NAME_MAX + 1];
        anima_name_room room;
        const char *composed = anima_garble(wanted->pages, way, wanted->name, text, sizeof text)
                                   ? anima_composed(text, &room)
                                   : "";
        if (strlen(composed) <= NAME_MAX)
            memcpy(wanted->garbled[way - 1], composed, strlen(composed) + 1);
    }
}

static unsigned distance_to(const wanted_name *wanted, const char *entry)
{
    if (anima_same_name_in_any_case(entry, wanted->name))
        return anima_same_name(entry, wanted->name) ? OTHER_FORM : OTHER_CASE;
    anima_name_room room;
    const char *composed = anima_composed(entry, &room);
    for (anima_misreading way = 1; !wanted->is_ascii && way <= ANIMA_MISREADINGS; way++)
        if (strcasecmp(composed, wanted->garbled[way - 1]) == 0 &&
            anima_garbles_into(wanted->pages, way, wanted->name, entry))
            return GARBLED + way;
    return NO_MATCH;
}

static bool find_nearest(const wanted_name *wanted, const char *folder, char nearest[NAME_MAX + 1])
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    unsigned least = NO_MATCH;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        unsigned distance = distance_to(wanted, entry->d_name);
        size_t size = strlen(entry->d_name) + 1;
        if (size <= NAME_MAX + 1 &&
            (distance < least || (distance == least && strcmp(entry->d_name, nearest) < 0))) {
            memcpy(nearest, entry->d_name, size);
            least = distance;
        }
    }
    closedir(listing);
    return least != NO_MATCH;
}

bool anima_find_spelling(anima_code_pages *pages, const char *folder, char *name, size_t size)
{
    anima_code_pages own_pages = {0};
    wanted_name wanted = {pages ? pages : &own_pages, name, anima_utf8_is_ascii(name)};
    char nearest[NAME_MAX + 1] = "";
    if (!wanted.is_ascii)
        garble_every_way(&wanted);
    bool found = find_nearest(&wanted, folder, nearest) && strlen(nearest) < size;
    if (found)
        memcpy(name, nearest, strlen(nearest) + 1);
    anima_code_pages_close(&own_pages);
    return found;
}
