#include "daemon/streams/selection_index.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct {
    LIST_HEAD(, anima_index_entry) entries;
    uint64_t round; /* of its last visit */
    bool is_prefix;
    char key[];
} index_bucket;

typedef struct anima_index_entry {
    LIST_ENTRY(anima_index_entry) link;
    index_bucket *bucket;
    void *user;
} index_entry;

static anima_names *table_of(anima_selection_index *index, bool is_prefix)
{
    return is_prefix ? &index->prefixes : &index->names;
}

static index_bucket *find_or_add(anima_selection_index *index, const char *key, bool is_prefix)
{
    anima_names *table = table_of(index, is_prefix);
    index_bucket *bucket = anima_names_find(table, key);
    size_t length = strlen(key);
    if (bucket || !(bucket = calloc(1, sizeof *bucket + length + 1)))
        return bucket;
    bucket->is_prefix = is_prefix;
    if (!anima_names_put(table, memcpy(bucket->key, key, length + 1), bucket)) {
        free(bucket);
        return NULL;
    }
    if (is_prefix)
        index->lengths[length]++;
    return bucket;
}

static index_bucket *bucket_for(anima_selection_index *index, const anima_stream_choice *choice)
{
    if (!anima_choice_is_pattern(choice))
        return find_or_add(index, choice->avatar, false);
    char prefix[1 + ANIMA_LONGEST_INDEXED_PREFIX] = "";
    size_t length = strcspn(choice->avatar, "*");
    memcpy(prefix, choice->avatar, length < sizeof prefix ? length : sizeof prefix - 1);
    return find_or_add(index, prefix, true);
}

bool anima_selection_index_add(anima_selection_index *index, const anima_selection *selection,
                               void *user, anima_index_entries *entries)
{
    *entries = (anima_index_entries){calloc(selection->choice_count + 1, sizeof(index_entry))};
    if (!entries->items)
        return false;
    for (; entries->count < selection->choice_count; entries->count++) {
        index_entry *entry = &entries->items[entries->count];
        entry->user = user;
        entry->bucket = bucket_for(index, &selection->choices[entries->count]);
        if (!entry->bucket) {
            anima_selection_index_remove(index, entries);
            return false;
        }
        LIST_INSERT_HEAD(&entry->bucket->entries, entry, link);
    }
    return true;
}

void anima_selection_index_remove(anima_selection_index *index, anima_index_entries *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        index_bucket *bucket = entries->items[i].bucket;
        LIST_REMOVE(&entries->items[i], link);
        if (!LIST_EMPTY(&bucket->entries))
            continue;
        if (bucket->is_prefix)
            index->lengths[strlen(bucket->key)]--;
        anima_names_remove(table_of(index, bucket->is_prefix), bucket->key);
        free(bucket);
    }
    free(entries->items);
    *entries = (anima_index_entries){0};
}

void anima_selection_index_free(anima_selection_index *index)
{
    anima_names_free(&index->names);
    anima_names_free(&index->prefixes);
}

enum { MOST_BUCKETS = 2 + ANIMA_LONGEST_INDEXED_PREFIX };

/* Finds the buckets whose choices may match a name, and returns how many there are. */
static size_t find_buckets(const anima_selection_index *index, const char *name,
                           index_bucket *found[MOST_BUCKETS])
{
    size_t count = (found[0] = anima_names_find(&index->names, name)) != NULL;
    char prefix[2 + ANIMA_LONGEST_INDEXED_PREFIX] = "";
    for (size_t length = 0; length <= ANIMA_LONGEST_INDEXED_PREFIX; length++) {
        if (index->lengths[length] > 0)
            count += (found[count] = anima_names_find(&index->prefixes, prefix)) != NULL;
        if (!(prefix[length] = name[length]))
            break;
    }
    return count;
}

bool anima_selection_index_has(const anima_selection_index *index, const char *name)
{
    index_bucket *found[MOST_BUCKETS];
    return find_buckets(index, name, found) > 0;
}

void anima_selection_index_visit(const anima_selection_index *index, const char *name,
                                 uint64_t round, void (*visit)(void *context, void *user),
                                 void *context)
{
    index_bucket *found[MOST_BUCKETS];
    for (size_t i = find_buckets(index, name, found); i-- > 0;) {
        if (round != 0 && found[i]->round == round)
            continue;
        found[i]->round = round;
        const index_entry *entry;
        LIST_FOREACH(entry, &found[i]->entries, link)
        visit(context, entry->user);
    }
}
