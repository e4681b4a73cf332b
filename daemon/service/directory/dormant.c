#include "daemon/service/directory/dormant.h"

#include "daemon/service/base/alloc.h"

#include <string.h>

struct anima_dormant_set {
    TAILQ_HEAD(, anima_dormant) all; /* oldest first */
    anima_names by_name;
    anima_dormant *due;
};

anima_dormant_set *anima_dormant_set_new(void)
{
    anima_dormant_set *set = calloc(1, sizeof *set);
    if (set)
        TAILQ_INIT(&set->all);
    return set;
}

void anima_dormant_set_free(anima_dormant_set *set)
{
    if (!set)
        return;
    while (!TAILQ_EMPTY(&set->all))
        anima_dormant_remove(set, TAILQ_FIRST(&set->all)->name);
    anima_names_free(&set->by_name);
    free(set);
}

bool anima_dormant_put(anima_dormant_set *set, const char *name, const char *record,
                       const char *model, const char *reason)
{
    anima_dormant *dormant = anima_names_find(&set->by_name, name);
    if (dormant) {
        char *copy = strdup(reason);
        if (!copy)
            return false;
        free(dormant->reason);
        dormant->reason = copy;
        return true;
    }
    dormant = ANIMA_NEW_NAMED(&set->by_name, anima_dormant, name, name);
    if (!dormant)
        return false;
    TAILQ_INSERT_TAIL(&set->all, dormant, link);
    dormant->record = strdup(record);
    dormant->model = strdup(model);
    dormant->reason = strdup(reason);
    if (dormant->record && dormant->model && dormant->reason)
        return true;
    anima_dormant_remove(set, name);
    return false;
}

void anima_dormant_remove(anima_dormant_set *set, const char *name)
{
    anima_dormant *dormant = anima_names_find(&set->by_name, name);
    if (!dormant)
        return;
    if (dormant == set->due)
        anima_dormant_pass(set);
    anima_names_remove(&set->by_name, name);
    TAILQ_REMOVE(&set->all, dormant, link);
    free(dormant->record);
    free(dormant->model);
    free(dormant->reason);
    free(dormant);
}

const anima_dormant *anima_dormant_find(const anima_dormant_set *set, const char *name)
{
    return anima_names_find(&set->by_name, name);
}

const anima_dormant *anima_dormant_next(const anima_dormant_set *set, const anima_dormant *previous)
{
    return previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&set->all);
}

void anima_dormant_begin_round(anima_dormant_set *set)
{
    set->due = TAILQ_FIRST(&set->all);
}

const anima_dormant *anima_dormant_due(const anima_dormant_set *set)
{
    return set->due;
}

void anima_dormant_pass(anima_dormant_set *set)
{
    set->due = TAILQ_NEXT(set->due, link);
}

size_t anima_dormant_count(const anima_dormant_set *set)
{
    return set->by_name.count;
}

anima_status anima_refuse_dormant(const anima_dormant_set *set, const char *name, anima_status code,
                                  anima_error *err)
{
    const anima_dormant *dormant = anima_dormant_find(set, name);
    if (!dormant)
        return ANIMA_OK;
    return anima_fail(err, code,
                      "avatar \"%s\" lies dormant until a reload brings its model back, or it is "
                      "removed: %s",
                      name, dormant->reason);
}
