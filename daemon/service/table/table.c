#include "daemon/service/table/table.h"

#include <stdlib.h>

static anima_status add_row(anima_table *table, const anima_method *method, anima_error *err)
{
    if (anima_names_find(&table->methods, method->name))
        return anima_fail(err, ANIMA_EXISTS, "there is already a method \"%s\"", method->name);
    return anima_names_put(&table->methods, method->name, method) ? ANIMA_OK : anima_no_memory(err);
}

anima_status anima_table_add(anima_table *table, anima_family family, anima_error *err)
{
    if (!ANIMA_RESERVE(&table->families, 1))
        return anima_no_memory(err);
    for (size_t i = 0; family.methods[i].name; i++) {
        anima_status status = add_row(table, &family.methods[i], err);
        if (status != ANIMA_OK) {
            while (i > 0)
                anima_names_remove(&table->methods, family.methods[--i].name);
            return status;
        }
    }
    table->families.items[table->families.count++] = family;
    return ANIMA_OK;
}

void anima_table_free(anima_table *table)
{
    free(table->families.items);
    anima_names_free(&table->methods);
}

anima_status anima_table_find(const anima_table *table, const char *name,
                              const anima_method **method, anima_error *err)
{
    *method = anima_names_find(&table->methods, name);
    if (*method)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = name, .budget = table->suggestion_budget};
    anima_suggest_from(&suggestion, &table->methods);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_METHOD, "method", &suggestion);
}

void *anima_table_context(const anima_table *table, const anima_method *method)
{
    for (uint32_t i = 0; i < table->families.count; i++) {
        const anima_family *family = &table->families.items[i];
        for (const anima_method *row = family->methods; family->context && row->name; row++)
            if (row == method)
                return family->context;
    }
    return NULL;
}
