#include "core/base/pattern.h"
#include "daemon/cluster/membership/map_order.h"
#include "daemon/service/internal.h"
#include "daemon/service/methods/families.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PAGE = 100000,
    MOST_PASSED_OVER = 20000, /* by a cluster's page, so that a search never costs a tick */
    MOST_GATHERED = 4096,
};

static const anima_field list_fields[] = {
    {"pattern", &anima_name_type, "Only names that match this, where `*` stands for anything.",
     .fallback = "\"*\""},
    {"limit", &anima_integer_type, "The most to list.", ANIMA_RANGE(1, LONGEST_PAGE),
     .fallback = "10000"},
    {"after", &anima_integer_type, "The `next` of the page before.",
     ANIMA_RANGE(0, ANIMA_MAX_INTEGER)},
    {0},
};

typedef struct {
    anima_call *call;
    const anima_map *map;
    const char *pattern;
    const anima_arg *after; /* NULL on the first page */
    unsigned limit;
} page;

static bool is_wanted(const page *p, const char *name)
{
    return anima_pattern_matches(p->pattern, name) &&
           anima_grant_sees(anima_grant_of(p->call), name);
}

static void open_entry(anima_out *out, const char *name, const char *model)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "name", name);
    anima_out_text(out, "model", model);
}

static void write_ending(const page *p, double next)
{
    anima_call *call = p->call;
    anima_out_integer(call->out, "total",
                      anima_grant_count_avatars(anima_grant_of(call), call->world, p->map));
    anima_out_double(call->out, "next", next);
}

/* One daemon ---------------------------------------------------------------------------------- */

static void write_dormant(const page *p)
{
    anima_out *out = p->call->out;
    anima_out_array(out, "dormant");
    for (const anima_dormant *avatar = TAILQ_FIRST(&p->call->service->ledger.dormant); avatar;
         avatar = TAILQ_NEXT(avatar, link)) {
        if (!is_wanted(p, avatar->name))
            continue;
        open_entry(out, avatar->name, avatar->model);
        anima_out_text(out, "reason", avatar->reason);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void list_world(const page *p)
{
    anima_out *out = p->call->out;
    const anima_avatar *avatar = anima_world_first_avatar(p->call->world);
    while (p->after && avatar && avatar->id <= (uint64_t)p->after->number)
        avatar = avatar->next;

    uint64_t last = 0;
    anima_out_array(out, "avatars");
    for (unsigned room = p->limit; avatar; avatar = avatar->next) {
        if (!is_wanted(p, avatar->name))
            continue;
        if (room-- == 0)
            break;
        last = avatar->id;
        open_entry(out, avatar->name, avatar->model->name);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    if (!p->after && !TAILQ_EMPTY(&p->call->service->ledger.dormant))
        write_dormant(p);
    write_ending(p, avatar ? (double)last : NAN);
}

/* A cluster ----------------------------------------------------------------------------------- */

/* NULL if the avatar is awake, or has no owner to wake it. */
static const char *why_dormant(const page *p, const anima_listing *listing, const anima_node *owner)
{
    if (!owner || (owner->id == p->map->self && anima_world_find(p->call->world, listing->name)))
        return NULL;
    const anima_dormant *own =
        anima_names_find(&p->call->service->ledger.dormant_names, listing->name);
    if (own)
        return own->reason;
    return anima_names_find(&owner->models, listing->model) ? NULL : "its node lacks the model";
}

/* Writes it to the list that it belongs in. */
static void write_listing(const page *p, const anima_listing *listing, anima_out *dormant)
{
    const anima_node *owner = anima_map_node(p->map, listing->owner);
    const char *reason = why_dormant(p, listing, owner);
    anima_out *out = reason ? dormant : p->call->out;
    open_entry(out, listing->name, listing->model);
    anima_out_text(out, "node", owner ? owner->name : NULL);
    anima_out_integer(out, "revision", (int64_t)listing->since);
    if (reason)
        anima_out_text(out, "reason", reason);
    anima_out_end_object(out);
}

typedef struct {
    const page *page;
    anima_out dormant;
    unsigned listed, passed_over;
    uint64_t last; /* the birth of the last that was either */
} progress;

static bool consider(void *context, const anima_listing *listing)
{
    progress *so_far = context;
    const page *p = so_far->page;
    bool wanted = *listing->model && is_wanted(p, listing->name);
    if (wanted ? so_far->listed++ == p->limit : so_far->passed_over++ == MOST_PASSED_OVER)
        return false;
    if (wanted)
        write_listing(p, listing, &so_far->dormant);
    so_far->last = listing->born;
    return true;
}

typedef ANIMA_LIST(const anima_listing *) listings;

static bool gather(void *context, const anima_listing *listing)
{
    listings *few = context;
    if (few->count == MOST_GATHERED || !ANIMA_RESERVE(few, 1))
        return false;
    few->items[few->count++] = listing;
    return true;
}

/* All that the page could hold, if the token or the pattern leads to them at once and they are few.
 */
static bool gather_few(const page *p, listings *few)
{
    const anima_grant *grant = anima_grant_of(p->call);
    size_t fixed = strcspn(p->pattern, "*");
    if (fixed > 0 &&
        anima_visit_prefixed(p->map, p->pattern, fixed + !p->pattern[fixed], gather, few))
        return true;
    few->count = 0;
    return !anima_grant_sees_all(grant) && anima_grant_visit(grant, p->map, gather, few);
}

static int by_birth(const void *a, const void *b)
{
    uint64_t first = (*(const anima_listing *const *)a)->born;
    uint64_t second = (*(const anima_listing *const *)b)->born;
    return (first > second) - (first < second);
}

/* False if there is more for another page. */
static bool consider_all(const page *p, progress *so_far)
{
    uint64_t after = p->after ? (uint64_t)p->after->number : 0;
    listings few = {0};
    bool whole = true;
    if (!gather_few(p, &few)) {
        whole = anima_visit_born_after(p->map, after, consider, so_far);
    } else if (few.count > 0) {
        qsort(few.items, few.count, sizeof(const anima_listing *), by_birth);
        for (uint32_t i = 0; whole && i < few.count; i++)
            whole = few.items[i]->born <= after || consider(so_far, few.items[i]);
    }
    free(few.items);
    return whole;
}

static anima_status list_cluster(const page *p)
{
    anima_out *out = p->call->out;
    progress so_far = {.page = p};
    anima_out_array(out, "avatars");
    bool whole = consider_all(p, &so_far);
    anima_out_end_array(out);
    if (so_far.dormant.size > 0) {
        anima_out_array(out, "dormant");
        anima_out_raw(out, so_far.dormant.bytes, so_far.dormant.size);
        anima_out_end_array(out);
    }
    write_ending(p, whole ? NAN : (double)so_far.last);
    bool failed = so_far.dormant.failed;
    anima_out_free(&so_far.dormant);
    return failed ? anima_no_memory(p->call->err) : ANIMA_OK;
}

static anima_status on_list(anima_call *call)
{
    const anima_args *args = &call->args;
    page p = {call, anima_service_map(call->service), anima_text(args, "pattern"),
              anima_given(args, "after"), anima_whole(args, "limit")};
    if (p.map)
        return list_cluster(&p);
    list_world(&p);
    return ANIMA_OK;
}

const anima_method anima_avatar_list_methods[] = {
    {"avatar.list", "Lists avatars, oldest first, a page at a time.",
     "`avatars` (`name`, `model`); `total`, the count of all avatars; and `next`, which is null on "
     "the last page. If stored avatars wait for their models, the first page has `dormant` "
     "(`name`, `model`, `reason`). In a cluster, every node lists the avatars of all. Each also "
     "has its `node`, which is null until one takes it over, and the `revision` at which that node "
     "took it. There, dormant avatars come on the page where their age puts them, and count "
     "towards `limit` and `total`; and a page ends early, perhaps empty, once it has passed over "
     "20,000 names that do not match.",
     list_fields, ANIMA_QUERY, .run = on_list},
    {0},
};
