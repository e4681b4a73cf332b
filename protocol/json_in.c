/* A strict JSON parser that builds cJSON trees in an arena. */
#include "protocol/json_in.h"

#include "core/base/list.h"
#include "core/base/names.h"
#include "core/base/random.h"
#include "core/base/utf8.h"
#include "protocol/digits.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    /* Both point into a copy that ends in a word of NULs, where strings are decoded in place. */
    char *start, *at;
    unsigned max_nesting;
    anima_arena *arena;
    anima_error *err;
    cJSON *spare_nodes;
    unsigned spare_count, handful;
} json_parser;

static anima_status refuse(const json_parser *in, const char *what)
{
    return anima_fail(in->err, ANIMA_BAD_JSON, "invalid JSON at byte %td: %s",
                      in->at - in->start + 1, what);
}

static inline void skip_space(json_parser *in)
{
    while (*in->at <= ' ' &&
           (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t'))
        in->at++;
}

static bool take(json_parser *in, char c)
{
    bool there = *in->at == c;
    in->at += there;
    return there;
}

static bool take_word(json_parser *in, const char *word)
{
    bool there = strncmp(in->at, word, strlen(word)) == 0;
    in->at += there ? strlen(word) : 0;
    return there;
}

/* Reads \uXXXX. Gives 0 if it is anything else. */
static uint32_t read_code_unit(json_parser *in)
{
    char digits[5] = {0};
    if (!take_word(in, "\\u"))
        return 0;
    for (size_t i = 0; i < 4; i++, in->at++) {
        if (!*in->at || !strchr("0123456789abcdefABCDEF", *in->at))
            return 0;
        digits[i] = *in->at;
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

static anima_status read_escape(json_parser *in, char **to)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = in->at[1] ? strchr(letters, in->at[1]) : NULL;
    if (letter) {
        *(*to)++ = meanings[letter - letters];
        in->at += 2;
        return ANIMA_OK;
    }
    uint32_t code = read_code_unit(in);
    if (code == 0)
        return refuse(in, "a string holds a NUL or an unknown escape");
    if (code >= 0xD800 && code <= 0xDFFF) {
        uint32_t low = code < 0xDC00 ? read_code_unit(in) : 0;
        if (low < 0xDC00 || low > 0xDFFF)
            return refuse(in, "a string holds half of a surrogate pair");
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    *to += anima_utf8_encode(code, *to);
    return ANIMA_OK;
}

/* Passes whole words that hold no quote, backslash or control character. */
static inline char *skip_plain_words(char *at)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (uint64_t word;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        uint64_t suspects =
            (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        suspects &= ~word & ones * 0x80;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
        if (suspects)
            return at + __builtin_ctzll(suspects) / 8;
#else
        if (suspects)
            return at;
#endif
    }
}

/* Decodes the rest of a string, and leaves `end` at the NUL that it puts after it. */
static anima_status read_escaped(json_parser *in, char **end)
{
    for (;;) {
        char *from = in->at;
        while ((unsigned char)*from >= ' ' && *from != '"' && *from != '\\')
            *(*end)++ = *from++;
        in->at = from;
        if (take(in, '"'))
            break;
        if (*from != '\\')
            return refuse(in, *from ? "a string holds a control character" : "a string never ends");
        ANIMA_TRY(read_escape(in, end));
    }
    **end = '\0';
    return ANIMA_OK;
}

static inline anima_status read_string(json_parser *in, char **text, size_t *length)
{
    if (*in->at != '"')
        return refuse(in, "expected a string in double quotes");
    char *first = in->at + 1, *end = skip_plain_words(first);
    if (*end == '"') {
        *end = '\0';
        in->at = end + 1;
    } else {
        char *decoded_end = in->at = end;
        ANIMA_TRY(read_escaped(in, &decoded_end));
        end = decoded_end;
    }
    *text = first;
    *length = (size_t)(end - first);
    return ANIMA_OK;
}

/* Appends a run of digits to *units, which may wrap, and returns how many there were. */
static inline ptrdiff_t read_digits(json_parser *in, uint64_t *units)
{
    char *first = in->at, *at = first;
    for (unsigned digit; (digit = (unsigned char)*at - (unsigned)'0') <= 9; at++)
        *units = *units * 10 + digit;
    in->at = at;
    return at - first;
}

/* units / 10^places, rounded just as strtod would round it, or NAN if that takes more work. */
static double divide_long(uint64_t units, ptrdiff_t places)
{
#ifdef __SIZEOF_INT128__
    __extension__ typedef unsigned __int128 double_word;
    if (units == 0 || places > ANIMA_EXACT_POWER)
        return NAN;
    uint64_t fives = (uint64_t)(anima_power_of_ten((int)places) / (1 << places));
    int units_shift = __builtin_clzll(units) + 63, fives_shift = __builtin_clzll(fives);
    double_word dividend = (double_word)units << units_shift;
    uint64_t divisor = fives << fives_shift, quotient = (uint64_t)(dividend / divisor);
    /* It has ten bits to spare, and the lowest of them stands for the remainder. */
    quotient |= (double_word)quotient * divisor != dividend;
    return ldexp((double)quotient, fives_shift - units_shift - (int)places);
#else
    (void)units, (void)places;
    return NAN;
#endif
}

/* The size of a number with no exponent, whose `count` digits start at `text`. */
static inline double size_of(const char *text, uint64_t units, ptrdiff_t count, ptrdiff_t places)
{
    enum { UNWRAPPED_DIGITS = 19 };
    /* The quotient of two exact doubles is rounded as it should be. */
    if (count <= UNWRAPPED_DIGITS && units <= UINT64_C(1) << 53)
        return (double)(int64_t)units / anima_power_of_ten((int)places);
    ptrdiff_t zeros = text[0] == '0' ? 1 + (ptrdiff_t)strspn(text + 2, "0") : 0;
    double size = count - zeros <= UNWRAPPED_DIGITS ? divide_long(units, places) : NAN;
    return isnan(size) ? strtod(text, NULL) : size;
}

static anima_status keep_digits(json_parser *in, const char *first, cJSON *value)
{
    value->valuestring = ANIMA_NEW(in->arena, char, (size_t)(in->at - first) + 1);
    if (!value->valuestring)
        return anima_no_memory(in->err);
    memcpy(value->valuestring, first, (size_t)(in->at - first));
    return ANIMA_OK;
}

static inline anima_status read_number(json_parser *in, cJSON *value)
{
    const char *first = in->at;
    bool negative = take(in, '-'), leading_zero = *in->at == '0';
    uint64_t units = 0, exponent = 0;
    ptrdiff_t whole = read_digits(in, &units), places = 0;
    if (whole == 0 && (strncmp(in->at, "NaN", 3) == 0 || strncmp(in->at, "Infinity", 8) == 0))
        return refuse(in, "a number must be finite, not NaN or Infinity");
    if (whole == 0)
        return refuse(in, "expected a value");
    if ((leading_zero && whole > 1) || (take(in, '.') && (places = read_digits(in, &units)) == 0))
        return refuse(in, "a malformed number");

    double size;
    if (*in->at == 'e' || *in->at == 'E') {
        in->at += in->at[1] == '-' || in->at[1] == '+' ? 2 : 1;
        if (read_digits(in, &exponent) == 0)
            return refuse(in, "a malformed number");
        size = strtod(first + negative, NULL);
    } else {
        size = size_of(first + negative, units, whole + places, places);
    }
    value->valuedouble = copysign(size, -(int)negative);
    value->valueint = size < INT_MAX ? (int)value->valuedouble : 0;
    value->type = cJSON_Number;
    bool is_id = value->string && value->string[0] == 'i' && strcmp(value->string, "id") == 0;
    return is_id ? keep_digits(in, first, value) : ANIMA_OK;
}

/* A small filter of an object's keys. It proves nearly every object free of repeated keys, and sets
 * `suspect` if the keys must be compared in full. */
enum { MARKED_KEYS = 80 };
typedef struct {
    uint16_t marks[128];
    uint64_t filled[2]; /* a bit for each mark in use, so that the marks need no clearing */
    bool suspect;
} key_sieve;

static inline void sift(key_sieve *sieve, const char *key, size_t length)
{
    static const unsigned char halves[] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
                                           0,    0,    0,    0,    0,    0,    0,    0};
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = 0, word, kept;
    for (; length >= sizeof word; key += sizeof word, length -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = (hash >> 32 ^ hash ^ word) * odd;
    }
    memcpy(&word, key, sizeof word);
    memcpy(&kept, halves + sizeof kept - length, sizeof kept);
    hash = (hash >> 32 ^ hash ^ (word & kept)) * odd;

    uint16_t mark = (uint16_t)(hash >> 41);
    size_t cell = hash >> 57;
    while (sieve->filled[cell / 64] >> cell % 64 & 1) {
        sieve->suspect |= sieve->marks[cell] == mark;
        cell = (cell + 1) % ANIMA_COUNT(sieve->marks);
    }
    sieve->filled[cell / 64] |= UINT64_C(1) << cell % 64;
    sieve->marks[cell] = mark;
}

static anima_status refuse_key(const json_parser *in, const char *key)
{
    return anima_fail(in->err, ANIMA_BAD_JSON, "duplicate key \"%s\"", key);
}

/* `keys` has room for them all. */
static anima_status refuse_by_sorting(const json_parser *in, const cJSON *object, const char **keys)
{
    size_t count = 0;
    for (const cJSON *member = object->child; member; member = member->next)
        keys[count++] = member->string;
    qsort(keys, count, sizeof *keys, anima_compare_texts);
    for (size_t i = 1; i < count; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            return refuse_key(in, keys[i]);
    return ANIMA_OK;
}

/* Keys can be chosen so that their hashes collide. Such keys are sorted instead. */
static anima_status refuse_repeated_keys(const json_parser *in, const cJSON *object, size_t count)
{
    size_t capacity = 4;
    while (capacity < 4 * count)
        capacity *= 2;
    const char *room[256]; /* spares the arena for all but the largest objects */
    const char **seen = capacity <= ANIMA_COUNT(room)
                            ? memset(room, 0, capacity * sizeof *room)
                            : ANIMA_NEW(in->arena, const char *, capacity);
    if (!seen)
        return anima_no_memory(in->err);
    size_t collisions = 0;
    for (const cJSON *member = object->child; member; member = member->next) {
        size_t cell = anima_name_hash(member->string) & (capacity - 1);
        for (; seen[cell]; cell = (cell + 1) & (capacity - 1)) {
            if (strcmp(seen[cell], member->string) == 0)
                return refuse_key(in, member->string);
            if (++collisions > capacity)
                return refuse_by_sorting(in, object, seen);
        }
        seen[cell] = member->string;
    }
    return ANIMA_OK;
}

/* Nodes are taken from the arena several at a time. */
static inline cJSON *new_node(json_parser *in)
{
    if (in->spare_count == 0) {
        in->spare_count = in->handful;
        in->spare_nodes = ANIMA_NEW(in->arena, cJSON, in->spare_count);
    }
    in->spare_count--;
    return in->spare_nodes ? in->spare_nodes++ : NULL;
}

static inline anima_status read_value(json_parser *in, cJSON *value, unsigned depth);

static anima_status read_members(json_parser *in, cJSON *parent, unsigned depth)
{
    if (depth > in->max_nesting)
        return anima_fail(in->err, ANIMA_LIMIT, "the message is nested deeper than the limit of %u",
                          in->max_nesting);
    bool keyed = *in->at++ == '{';
    char closer = keyed ? '}' : ']';
    parent->type = keyed ? cJSON_Object : cJSON_Array;
    skip_space(in);
    if (take(in, closer))
        return ANIMA_OK;

    size_t count = 0, length = 0;
    key_sieve sieve;
    sieve.filled[0] = sieve.filled[1] = 0;
    sieve.suspect = false;
    cJSON **link = &parent->child;
    do {
        cJSON *member = *link = new_node(in);
        if (!member)
            return anima_no_memory(in->err);
        link = &member->next;
        count++;
        if (keyed) {
            skip_space(in);
            ANIMA_TRY(read_string(in, &member->string, &length));
            if (count <= MARKED_KEYS)
                sift(&sieve, member->string, length);
            skip_space(in);
            if (!take(in, ':'))
                return refuse(in, "expected a colon");
        }
        ANIMA_TRY(read_value(in, member, depth));
    } while (take(in, ','));
    if (!take(in, closer))
        return refuse(in, keyed ? "expected a comma or }" : "expected a comma or ]");
    return keyed && (sieve.suspect || count > MARKED_KEYS) ? refuse_repeated_keys(in, parent, count)
                                                           : ANIMA_OK;
}

static inline anima_status read_value(json_parser *in, cJSON *value, unsigned depth)
{
    skip_space(in);
    char first = *in->at;
    if (first == '{' || first == '[') {
        ANIMA_TRY(read_members(in, value, depth + 1));
    } else if (first == '"') {
        value->type = cJSON_String;
        ANIMA_TRY(read_string(in, &value->valuestring, &(size_t){0}));
    } else if (first == 't' && take_word(in, "true")) {
        value->type = cJSON_True;
    } else if (first == 'f' && take_word(in, "false")) {
        value->type = cJSON_False;
    } else if (first == 'n' && take_word(in, "null")) {
        value->type = cJSON_NULL;
    } else {
        ANIMA_TRY(read_number(in, value));
    }
    skip_space(in);
    return ANIMA_OK;
}

anima_status anima_read_json(const char *bytes, size_t size, unsigned max_nesting,
                             anima_arena *arena, const cJSON **value, anima_error *err)
{
    char *copy = ANIMA_NEW(arena, char, size + sizeof(uint64_t));
    cJSON *root = ANIMA_NEW(arena, cJSON, 1);
    if (!copy || !root)
        return anima_no_memory(err);
    if (size > 0)
        memcpy(copy, bytes, size);

    json_parser in = {copy,        copy + anima_utf8_span(copy, strlen(copy)),
                      max_nesting, arena,
                      err,         .handful = size < 1024 ? 8 : 64};
    if (in.at != copy + size)
        return refuse(&in, *in.at ? "not valid UTF-8" : "a NUL byte");
    in.at = copy;
    take_word(&in, "\xEF\xBB\xBF"); /* the byte-order mark that Windows tools write */
    ANIMA_TRY(read_value(&in, root, 0));
    if (*in.at)
        return refuse(&in, "more text follows the value");
    *value = root;
    return ANIMA_OK;
}

uint32_t anima_json_values(const cJSON *value)
{
    uint32_t count = 1;
    for (const cJSON *member = value->child; member; member = member->next)
        count += anima_json_values(member);
    return count;
}

static uint64_t scramble(uint64_t bits)
{
    return anima_random_bits(&(anima_random){bits});
}

uint64_t anima_json_hash(const cJSON *value)
{
    uint64_t hash = 0;
    if (cJSON_IsString(value))
        hash = anima_name_hash(value->valuestring);
    else if (cJSON_IsNumber(value) && value->valuedouble != 0)
        memcpy(&hash, &value->valuedouble, sizeof hash);
    for (const cJSON *member = value->child; member; member = member->next) {
        if (member->string)
            hash += scramble(anima_name_hash(member->string) ^ anima_json_hash(member));
        else
            hash = scramble(hash) ^ anima_json_hash(member);
    }
    return scramble(scramble(hash) + (uint64_t)value->type);
}
