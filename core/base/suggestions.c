/* Finds the known name that a typing mistake most likely meant, with a bounded amount of work. */
#include "core/base/names.h"

#include <string.h>
#include <strings.h>

/* The cost of each edit. Leaving a letter out is cheap, because that is the commonest slip. */
enum { OMITTED = 1, SWAPPED = 1, EXTRA = 2, WRONG = 2, MOST_DISTANCE = 3 * WRONG };

/* A name of this many bytes or more is also near to any name that starts or ends with it. */
enum { SHORTEST_PART = 3 };

/* In units of work: one search, and fetching one name. */
enum { WORK_PER_SEARCH = 1 << 16, WORK_PER_NAME = 8 };

enum { LONGEST_WANTED = 256, QUOTED_BYTES = 200 };

bool anima_suggestion_spend(anima_suggestion *suggestion, size_t work)
{
    size_t *budget = suggestion->budget;
    suggestion->gave_up |= suggestion->spent >= WORK_PER_SEARCH || (budget && *budget == 0);
    if (suggestion->gave_up)
        return false;
    suggestion->spent += work;
    if (budget)
        *budget -= work < *budget ? work : *budget;
    return true;
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* A name in lower case and without underscores, so that PARAM_ANGLE_X equals ParamAngleX. */
typedef struct {
    unsigned char bytes[LONGEST_WANTED + MOST_DISTANCE];
    size_t length;
} folded_name;

static unsigned char lower(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static void fold(const char *name, size_t size, folded_name *folded)
{
    folded->length = 0;
    for (size_t i = 0; i < size; i++)
        if (name[i] != '_')
            folded->bytes[folded->length++] = lower(name[i]);
}

/* The cost of the edits from `typed` to `known`, or any number above `limit` if it is more than
 * that. Each edit that changes the length costs at least 1, so only the cells within `limit` of the
 * table's diagonal are worked out. They are added to *work. */
static unsigned edit_distance(const folded_name *typed, const folded_name *known, unsigned limit,
                              size_t *work)
{
    const unsigned char *a = typed->bytes, *b = known->bytes;
    const unsigned far = limit + 1;
    if (typed->length > known->length + limit / EXTRA || known->length > typed->length + limit)
        return far;
    unsigned rows[3][sizeof known->bytes + 2];
    for (unsigned j = 0; j <= far; j++)
        rows[0][j] = j * OMITTED;
    for (size_t i = 1; i <= typed->length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        size_t first = i > limit ? i - limit : 1;
        size_t last = i + limit < known->length ? i + limit : known->length;
        unsigned best = row[first - 1] = first == 1 ? (unsigned)i * EXTRA : far;
        for (size_t j = first; j <= last; j++) {
            row[j] = least(above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : WRONG),
                           least(above[j] + EXTRA, row[j - 1] + OMITTED));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + SWAPPED);
            best = least(best, row[j]);
        }
        row[last + 1] = far;
        *work += 2 * (last + 1 - first);
        if (best > limit)
            return far;
    }
    return rows[typed->length % 3][known->length];
}

static bool is_part_of(const char *part, size_t size, const char *whole, size_t whole_size)
{
    return size >= SHORTEST_PART && size <= whole_size &&
           (strncasecmp(part, whole, size) == 0 ||
            strcasecmp(part, whole + whole_size - size) == 0);
}

static size_t count_underscores(const char *name)
{
    size_t count = 0;
    for (; (name = strchr(name, '_')); name++)
        count++;
    return count;
}

/* Returns more than MOST_DISTANCE unless the names are near. They are near if the edits cost less
 * than the wanted name is long, so that "Wave" is near to "Wavy" but not to "Walk". */
static unsigned distance_to(const anima_suggestion *suggestion, const char *known, size_t *work)
{
    const char *wanted = suggestion->wanted;
    size_t size = strnlen(wanted, LONGEST_WANTED + 1), known_size = strlen(known);
    folded_name typed, candidate;
    if (size == 0 || size > LONGEST_WANTED)
        return MOST_DISTANCE + 1;
    unsigned otherwise = MOST_DISTANCE + !is_part_of(wanted, size, known, known_size);
    unsigned limit =
        least((unsigned)size - 1, suggestion->nearest ? suggestion->distance : MOST_DISTANCE);
    size_t underscores = count_underscores(known);
    *work += underscores + known_size / 16;
    if (known_size - underscores > size + limit)
        return otherwise;
    fold(wanted, size, &typed);
    fold(known, known_size, &candidate);
    *work += size + known_size;
    unsigned distance = edit_distance(&typed, &candidate, limit, work);
    return distance <= limit ? distance : otherwise;
}

void anima_suggest(anima_suggestion *suggestion, const char *known)
{
    if (!anima_suggestion_spend(suggestion, WORK_PER_NAME))
        return;
    suggestion->offered = true;
    size_t work = 0;
    unsigned distance = distance_to(suggestion, known, &work);
    anima_suggestion_spend(suggestion, work);
    if (distance > MOST_DISTANCE)
        return;
    if (!suggestion->nearest || distance < suggestion->distance ||
        (distance == suggestion->distance && strcmp(known, suggestion->nearest) < 0)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

void anima_suggest_from(anima_suggestion *suggestion, const anima_names *names)
{
    for (size_t i = 0; i < names->capacity && anima_suggestion_spend(suggestion, 1); i++)
        if (names->cells[i].name)
            anima_suggest(suggestion, names->cells[i].name);
}

/* How much of a name an error quotes: all of it, or whole characters up to the limit. */
static int quoted_length(const char *name)
{
    size_t length = strnlen(name, QUOTED_BYTES + 1);
    if (length > QUOTED_BYTES)
        for (length = QUOTED_BYTES; length > 0 && ((unsigned char)name[length] & 0xC0) == 0x80;)
            length--;
    return (int)length;
}

void anima_error_unknown(anima_error *err, anima_status code, const char *kind,
                         const anima_suggestion *suggestion)
{
    const char *wanted = suggestion->wanted;
    if (suggestion->nearest)
        anima_error_set(err, code, "unknown %s \"%.*s\"; did you mean \"%s\"?", kind,
                        quoted_length(wanted), wanted, suggestion->nearest);
    else
        anima_error_set(err, code, "unknown %s \"%.*s\"%s", kind, quoted_length(wanted), wanted,
                        suggestion->offered || suggestion->gave_up ? "" : "; there are none");
}
