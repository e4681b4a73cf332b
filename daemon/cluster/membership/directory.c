#include "daemon/cluster/membership/directory.h"

#include "core/base/pattern.h"
#include "daemon/cluster/membership/map_order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These bound the work of one request, so that a search cannot delay a tick. */
enum { MOST_PASSED_OVER = 20000, MOST_GATHERED = 4096 };

/* The avatars that a grant sees --------------------------------------------------------------- */

typedef struct {
    const anima_grant *grant;
    uint32_t pattern; /* the number of the one whose avatars are visited now */
    anima_listing_visitor *visit;
    void *context;
} pattern_filter;

static bool visit_if_matched(void *context, const anima_listing *listing)
{
    const pattern_filter *filter = context;
    return !*listing->model ||
           (filter->grant && anima_grant_match(filter->grant, listing->name) != filter->pattern) ||
           filter->visit(filter->context, listing);
}

/* Visits the names that start as the pattern does before its first `*`. */
static bool visit_candidates(const anima_map *map, const char *pattern,
                             anima_listing_visitor *visit, void *context)
{
    size_t fixed = strcspn(pattern, "*");
    fixed += !pattern[fixed]; /* without a star, the terminator must match too */
    return anima_visit_prefixed(map, pattern, fixed, visit, context);
}

/* Visits each avatar that the grant sees, once. Returns false if the visitor stopped early. */
static bool visit_seen(const anima_map *map, const anima_grant *grant, anima_listing_visitor *visit,
                       void *context)
{
    static const char *const everyone[] = {"*"};
    const char *const *patterns = grant ? grant->patterns : everyone;
    for (uint32_t i = 0; i < (grant ? grant->pattern_count : 1); i++) {
        pattern_filter filter = {grant, i, visit, context};
        if (!visit_candidates(map, patterns[i], visit_if_matched, &filter))
            return false;
    }
    return true;
}

static bool count_one(void *count, const anima_listing *listing)
{
    (void)listing;
    ++*(uint32_t *)count;
    return true;
}

static uint32_t count_avatars(const anima_directory *directory, const anima_grant *grant)
{
    const anima_map *map = directory->context;
    if (anima_grant_sees_all(grant))
        return map->avatars;
    uint32_t count = 0;
    visit_seen(map, grant, count_one, &count);
    return count;
}

static bool has_another_model(void *model, const anima_listing *listing)
{
    return listing->model != model;
}

static bool sees_avatar_of(const anima_directory *directory, const anima_grant *grant,
                           const char *model)
{
    const anima_map *map = directory->context;
    char *interned = anima_names_find(&map->model_names, model);
    return interned && !visit_seen(map, grant, has_another_model, interned);
}

/* One avatar ---------------------------------------------------------------------------------- */

static const char *model_of(const anima_directory *directory, const char *name)
{
    const anima_listing *listing = anima_map_avatar(directory->context, name);
    return listing ? listing->model : NULL;
}

static uint64_t revision_of(const anima_directory *directory, const char *name)
{
    const anima_listing *listing = anima_map_listing(directory->context, name);
    return listing ? listing->since : 0;
}

typedef struct {
    anima_suggestion suggestion;
    const char *pattern;
} name_search;

static bool offer(void *context, const anima_listing *listing)
{
    name_search *search = context;
    /* The map may still list an avatar that has just been removed. */
    if (*listing->model && anima_pattern_matches(search->pattern, listing->name) &&
        strcmp(listing->name, search->suggestion.wanted) != 0)
        anima_suggest(&search->suggestion, listing->name);
    return anima_suggestion_spend(&search->suggestion, ANIMA_WORK_PER_MATCH);
}

static anima_status refuse_unknown(const anima_directory *directory, const anima_grant *grant,
                                   const char *name, anima_error *err)
{
    name_search search = {anima_world_suggestion(directory->world, name)};
    for (uint32_t i = 0; i < (grant ? grant->pattern_count : 1) &&
                         anima_suggestion_spend(&search.suggestion, ANIMA_WORK_PER_MATCH);
         i++) {
        search.pattern = grant ? grant->patterns[i] : "*";
        visit_candidates(directory->context, search.pattern, offer, &search);
    }
    return anima_fail_unknown(err, ANIMA_UNKNOWN_AVATAR, "avatar", &search.suggestion);
}

static anima_status refuse_avatar(const anima_directory *directory, const anima_grant *grant,
                                  const char *name, anima_error *err)
{
    const anima_map *map = directory->context;
    const anima_listing *listing = anima_map_avatar(map, name);
    if (!listing || listing->owner == map->self)
        return refuse_unknown(directory, grant, name, err);
    const anima_node *owner = anima_map_node(map, listing->owner);
    if (!owner)
        return anima_fail(err, ANIMA_UNAVAILABLE, "avatar \"%s\" waits for a node to take it over",
                          name);
    return anima_fail(err, ANIMA_UNAVAILABLE, "avatar \"%s\" is on the node \"%s\"", name,
                      owner->name);
}

/* A page of avatars --------------------------------------------------------------------------- */

typedef struct {
    const anima_directory *directory;
    const anima_avatar_page *page;
    anima_out dormant; /* the entries of `dormant`, which is written after `avatars` */
    unsigned listed, passed_over;
    uint64_t last; /* the `born` of the last avatar that was listed or passed over */
} page_writer;

/* Returns NULL if the avatar is running, or has no owner that could run it. */
static const char *why_dormant(const anima_directory *directory, const anima_listing *listing,
                               const anima_node *owner)
{
    const anima_map *map = directory->context;
    if (!owner || (owner->id == map->self && anima_world_find(directory->world, listing->name)))
        return NULL;
    const anima_dormant *own = anima_dormant_find(directory->dormant, listing->name);
    if (own)
        return own->reason;
    return anima_names_find(&owner->models, listing->model) ? NULL : "its node lacks the model";
}

static void write_entry(page_writer *writer, const anima_listing *listing)
{
    const anima_node *owner = anima_map_node(writer->directory->context, listing->owner);
    const char *reason = why_dormant(writer->directory, listing, owner);
    anima_out *out = reason ? &writer->dormant : writer->page->out;
    anima_page_open_entry(out, listing->name, listing->model);
    anima_out_text(out, "node", owner ? owner->name : NULL);
    anima_out_integer(out, "revision", (int64_t)listing->since);
    if (reason)
        anima_out_text(out, "reason", reason);
    anima_out_end_object(out);
}

/* Lists an avatar or passes over it. Returns false once the page has ended. */
static bool consider(void *context, const anima_listing *listing)
{
    page_writer *writer = context;
    bool wanted = *listing->model && anima_page_wants(writer->page, listing->name);
    if (wanted ? writer->listed++ == writer->page->limit
               : writer->passed_over++ == MOST_PASSED_OVER)
        return false;
    if (wanted)
        write_entry(writer, listing);
    writer->last = listing->born;
    return true;
}

typedef ANIMA_LIST(const anima_listing *) candidate_list;

static bool gather(void *context, const anima_listing *listing)
{
    candidate_list *few = context;
    return few->count < MOST_GATHERED && ANIMA_APPEND(few, listing);
}

/* Collects every avatar that the page could hold, if the pattern or the token narrows them down to
 * a few. That spares a scan of the whole cluster. */
static bool gather_few(const anima_map *map, const anima_avatar_page *page, candidate_list *few)
{
    if (strcspn(page->pattern, "*") > 0 && visit_candidates(map, page->pattern, gather, few))
        return true;
    few->count = 0;
    return !anima_grant_sees_all(page->grant) && visit_seen(map, page->grant, gather, few);
}

static int by_birth(const void *a, const void *b)
{
    uint64_t first = (*(const anima_listing *const *)a)->born;
    uint64_t second = (*(const anima_listing *const *)b)->born;
    return (first > second) - (first < second);
}

/* Returns false if there is more for another page. */
static bool consider_all(page_writer *writer)
{
    const anima_map *map = writer->directory->context;
    uint64_t after = writer->page->after;
    candidate_list few = {0};
    bool complete = true;
    if (!gather_few(map, writer->page, &few)) {
        complete = anima_visit_born_after(map, after, consider, writer);
    } else if (few.count > 0) {
        qsort(few.items, few.count, sizeof(const anima_listing *), by_birth);
        for (uint32_t i = 0; complete && i < few.count; i++)
            complete = few.items[i]->born <= after || consider(writer, few.items[i]);
    }
    free(few.items);
    return complete;
}

static bool list_avatars(const anima_directory *directory, anima_avatar_page *page)
{
    page_writer writer = {directory, page};
    anima_out_array(page->out, "avatars");
    page->next = consider_all(&writer) ? NAN : (double)writer.last;
    anima_out_end_array(page->out);
    if (writer.dormant.size > 0) {
        anima_out_array(page->out, "dormant");
        anima_out_raw(page->out, writer.dormant.bytes, writer.dormant.size);
        anima_out_end_array(page->out);
    }
    bool failed = writer.dormant.failed;
    anima_out_free(&writer.dormant);
    return !failed;
}

/* Models -------------------------------------------------------------------------------------- */

static bool list_remote_models(const anima_directory *directory, anima_model_names *names)
{
    const anima_map *map = directory->context;
    for (uint32_t i = 0; i < map->nodes.count; i++) {
        const anima_names *models = &map->nodes.items[i]->models;
        for (size_t cell = 0; cell < models->capacity; cell++) {
            const char *name = models->cells[cell].name;
            if (name && !anima_world_find_model(directory->world, name) &&
                !ANIMA_APPEND(names, name))
                return false;
        }
    }
    if (names->count == 0)
        return true;
    qsort(names->items, names->count, sizeof *names->items, anima_compare_texts);
    uint32_t unique = 1;
    for (uint32_t i = 1; i < names->count; i++)
        if (strcmp(names->items[unique - 1], names->items[i]) != 0)
            names->items[unique++] = names->items[i];
    names->count = unique;
    return true;
}

static void write_model_copies(const anima_directory *directory, const char *model, anima_out *out)
{
    const anima_map *map = directory->context;
    const anima_node_model *first = NULL;
    bool differs = false;
    anima_out_array(out, "nodes");
    for (uint32_t i = 0; i < map->nodes.count; i++) {
        const anima_node_model *copy = anima_names_find(&map->nodes.items[i]->models, model);
        if (!copy)
            continue;
        first = first ? first : copy;
        differs |= copy->digest != first->digest;
        anima_out_text(out, NULL, map->nodes.items[i]->name);
    }
    anima_out_end_array(out);
    anima_out_bool(out, "differs", differs);
}

static const anima_directory_ops map_directory = {
    count_avatars, sees_avatar_of, model_of,           revision_of,
    refuse_avatar, list_avatars,   list_remote_models, write_model_copies,
};

anima_cluster_interface anima_map_interface(const anima_map *map, uint64_t epoch)
{
    return (anima_cluster_interface){map->self, epoch, &map_directory, map};
}
