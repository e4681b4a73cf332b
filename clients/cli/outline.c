/* Lays out JSON as aligned text. */
#include "clients/cli/outline.h"

#include "clients/cli/text.h"
#include "core/base/json_fields.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    INDENT = 2,
    GAP = 2,
    MAX_COLUMNS = 24,
    WIDEST_ALIGNED = 40, /* a longer cell pushes its own row along, not the whole column */
    WIDEST_INLINE = 60,  /* a longer list gets a line for each item */
};

static const char *const NOTHING_HIDDEN[] = {NULL};

/* With NULL for `out`, these two only measure. They return the width. */
static size_t print_text(FILE *out, const char *text)
{
    if (out)
        text_print(out, text);
    return text_width(text);
}

static size_t print_inline(FILE *out, const cJSON *value)
{
    if (cJSON_IsString(value))
        return print_text(out, value->valuestring);
    if (cJSON_IsBool(value))
        return print_text(out, cJSON_IsTrue(value) ? "yes" : "no");
    if (cJSON_IsNumber(value)) {
        char digits[32];
        double number = value->valuedouble + 0.0; /* no minus sign on a zero */
        bool whole = number == floor(number) && fabs(number) < 1e17;
        snprintf(digits, sizeof digits, whole ? "%.0f" : "%.6g", number);
        return print_text(out, digits);
    }
    if (!value || !value->child)
        return print_text(out, "-");
    size_t width = 0;
    for (const cJSON *item = value->child; item; item = item->next) {
        if (item->string) {
            width += print_text(out, item->string);
            width += print_text(out, "=");
        }
        width += print_inline(out, item);
        if (item->next)
            width += print_text(out, item->string ? " " : ", ");
    }
    return width;
}

static void pad(FILE *out, size_t used, size_t width)
{
    fprintf(out, "%*s", (int)(used < width ? width - used : 0), "");
}

static size_t widen(size_t column, size_t cell)
{
    return cell > column && cell <= WIDEST_ALIGNED ? cell : column;
}

typedef struct {
    const char *keys[MAX_COLUMNS];
    size_t widths[MAX_COLUMNS];
    size_t count;
} table_layout;

static void measure_cell(table_layout *table, const cJSON *cell)
{
    size_t i = 0;
    while (i < table->count && strcmp(table->keys[i], cell->string) != 0)
        i++;
    if (i == MAX_COLUMNS)
        return;
    if (i == table->count) {
        table->keys[table->count++] = cell->string;
        table->widths[i] = text_width(cell->string);
    }
    table->widths[i] = widen(table->widths[i], print_inline(NULL, cell));
}

static size_t print_heading(FILE *out, const char *key)
{
    char heading[WIDEST_ALIGNED + 1] = {0};
    for (size_t i = 0; key[i] && i < WIDEST_ALIGNED; i++)
        heading[i] = (char)toupper((unsigned char)key[i]);
    return print_text(out, heading);
}

/* With NULL for `row`, the headings. */
static void print_row(FILE *out, const table_layout *table, const cJSON *row, size_t indent)
{
    pad(out, 0, indent);
    for (size_t i = 0; i < table->count; i++) {
        const char *key = table->keys[i];
        size_t used = row ? print_inline(out, anima_json_get(row, key)) : print_heading(out, key);
        if (i + 1 < table->count) {
            pad(out, used, table->widths[i]);
            pad(out, 0, GAP);
        }
    }
    fputc('\n', out);
}

void outline_table(FILE *out, const cJSON *rows, size_t indent)
{
    if (!rows || !rows->child)
        return;
    table_layout table = {0};
    for (const cJSON *row = rows->child; row; row = row->next)
        for (const cJSON *cell = row->child; cell && cell->string; cell = cell->next)
            measure_cell(&table, cell);
    print_row(out, &table, NULL, indent);
    for (const cJSON *row = rows->child; row; row = row->next)
        print_row(out, &table, row, indent);
}

static bool is_table(const cJSON *value)
{
    return cJSON_IsArray(value) && cJSON_IsObject(value->child);
}

static bool holds_tables(const cJSON *rows)
{
    for (const cJSON *row = rows->child; row; row = row->next)
        for (const cJSON *cell = row->child; cell; cell = cell->next)
            if (is_table(cell))
                return true;
    return false;
}

static bool fits_inline(const cJSON *value)
{
    return !value->child || (!is_table(value) && print_inline(NULL, value) <= WIDEST_INLINE);
}

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

static void print_members(FILE *out, const cJSON *object, const char *const *hidden, size_t indent);

static void print_block(FILE *out, const cJSON *value, size_t indent)
{
    if (cJSON_IsObject(value)) {
        print_members(out, value, NOTHING_HIDDEN, indent);
        return;
    }
    if (is_table(value) && !holds_tables(value)) {
        outline_table(out, value, indent);
        return;
    }
    for (const cJSON *item = value->child; item; item = item->next) {
        if (cJSON_IsObject(item)) {
            print_members(out, item, NOTHING_HIDDEN, indent);
            fputs(item->next ? "\n" : "", out);
        } else {
            pad(out, 0, indent);
            print_inline(out, item);
            fputc('\n', out);
        }
    }
}

static void print_members(FILE *out, const cJSON *object, const char *const *hidden, size_t indent)
{
    size_t width = 0;
    for (const cJSON *member = object->child; member; member = member->next)
        if (!is_among(member->string, hidden) && fits_inline(member))
            width = widen(width, text_width(member->string));
    for (const cJSON *member = object->child; member; member = member->next) {
        if (is_among(member->string, hidden))
            continue;
        pad(out, 0, indent);
        size_t used = print_text(out, member->string);
        if (fits_inline(member)) {
            pad(out, used, width);
            pad(out, 0, GAP);
            print_inline(out, member);
            fputc('\n', out);
        } else {
            fputs(":\n", out);
            print_block(out, member, indent + INDENT);
        }
    }
}

void outline_object(FILE *out, const cJSON *object, const char *const *hidden)
{
    if (cJSON_IsObject(object))
        print_members(out, object, hidden, 0);
}
