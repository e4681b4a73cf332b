#include "daemon/service/state/parts.h"

#include "core/base/digest.h"
#include "daemon/service/base/alloc.h"

#include <string.h>

/* A value of fewer bytes stays where it is. */
enum { SMALLEST_PART = 256 };

enum { DIGEST_DIGITS = 16 };

/* Items with the same JSON have an entry each, and share one record. */
typedef struct {
    uint64_t digest;
    uint64_t stamp; /* of the item that it holds; 0 if that is not known, or if it has none */
    uint64_t pass;  /* the last that referred to it */
} part;

struct anima_part_list {
    ANIMA_LIST(part) parts;
    uint64_t passes;
    char avatar[];
};

typedef struct {
    char text[DIGEST_DIGITS + 1];
} reference_text;

static reference_text reference_to(uint64_t digest)
{
    reference_text reference = {{0}};
    for (int i = DIGEST_DIGITS; i-- > 0; digest >>= 4)
        reference.text[i] = "0123456789abcdef"[digest & 15];
    return reference;
}

static uint64_t digest_in(const char *name)
{
    return strtoull(name, NULL, 16);
}

static anima_out part_name(uint64_t digest, const char *avatar)
{
    anima_out name = {0};
    anima_out_format(&name, "%s/%s", reference_to(digest).text, avatar);
    return name;
}

/* The index ----------------------------------------------------------------------------------- */

static anima_part_list *list_of(const anima_part_index *index, const char *avatar)
{
    return index->by_avatar.count > 0 ? anima_names_find(&index->by_avatar, avatar) : NULL;
}

/* Returns NULL when memory runs out. */
static anima_part_list *ensure_list(anima_part_index *index, const char *avatar)
{
    anima_part_list *list = list_of(index, avatar);
    return list ? list : ANIMA_NEW_NAMED(&index->by_avatar, anima_part_list, avatar, avatar);
}

static void free_list(anima_part_list *list)
{
    if (list)
        free(list->parts.items);
    free(list);
}

void anima_part_index_free(anima_part_index *index)
{
    for (size_t i = 0; i < index->by_avatar.capacity; i++)
        free_list(index->by_avatar.cells[i].thing);
    anima_names_free(&index->by_avatar);
}

bool anima_has_parts(const anima_part_index *index, const char *avatar)
{
    return list_of(index, avatar) != NULL;
}

void anima_forget_parts(anima_part_index *index, const char *avatar)
{
    anima_part_list *list = list_of(index, avatar);
    if (list)
        anima_names_remove(&index->by_avatar, avatar);
    free_list(list);
}

/* Returns the first entry with this digest, other than `except`; or NULL. */
static part *find_digest(const anima_part_list *list, uint64_t digest, const part *except)
{
    for (uint32_t i = 0; list && i < list->parts.count; i++)
        if (list->parts.items[i].digest == digest && &list->parts.items[i] != except)
            return &list->parts.items[i];
    return NULL;
}

anima_status anima_note_part(anima_part_index *index, const char *avatar, const char *name,
                             anima_error *err)
{
    anima_part_list *list = ensure_list(index, avatar);
    uint64_t digest = digest_in(name);
    if (list && (find_digest(list, digest, NULL) || ANIMA_APPEND(&list->parts, (part){digest})))
        return ANIMA_OK;
    return anima_no_memory(err);
}

bool anima_part_is_intact(const anima_record *record)
{
    return anima_digest(0, record->json, strlen(record->json)) == digest_in(record->name);
}

bool anima_write_part_name(const anima_part_index *index, const char *avatar, uint64_t stamp,
                           anima_out *name)
{
    const anima_part_list *list = list_of(index, avatar);
    for (uint32_t i = 0; list && i < list->parts.count; i++) {
        if (list->parts.items[i].stamp == stamp) {
            anima_out_free(name);
            *name = part_name(list->parts.items[i].digest, avatar);
            return !name->failed;
        }
    }
    return false;
}

/* Writing ------------------------------------------------------------------------------------- */

/* Queues a part's record, or with NULL for `json` its deletion. */
static anima_status queue_change(const anima_part_writer *writer, uint64_t digest, const char *json,
                                 anima_error *err)
{
    anima_out name = part_name(digest, writer->avatar);
    anima_record change = {ANIMA_PART_RECORD, name.bytes, json, writer->avatar};
    anima_status status =
        name.failed ? anima_no_memory(err) : anima_commit_queue_add(writer->commits, &change, err);
    anima_out_free(&name);
    return status;
}

void anima_begin_parts(anima_part_writer *writer)
{
    writer->list = list_of(writer->index, writer->avatar);
    if (writer->list)
        writer->list->passes++;
}

static void refer_to(const anima_part_writer *writer, part *found, anima_out *out)
{
    found->pass = writer->list->passes;
    anima_out_text(out, NULL, reference_to(found->digest).text);
}

bool anima_part_is_wanted(anima_part_writer *writer, uint64_t stamp, anima_out *out)
{
    uint32_t count = writer->list ? writer->list->parts.count : 0;
    for (uint32_t i = 0, at = writer->cursor; i < count; i++, at++) {
        at = at < count ? at : 0;
        if (writer->list->parts.items[at].stamp == stamp) {
            writer->cursor = at + 1;
            refer_to(writer, &writer->list->parts.items[at], out);
            return false;
        }
    }
    writer->unfinished |= writer->spent >= writer->budget;
    return !writer->unfinished;
}

/* Returns the entry for this JSON, whose record is then stored or queued. NULL means that memory
 * ran out. */
static part *ensure_part(anima_part_writer *writer, uint64_t stamp, const char *json, size_t size)
{
    if (!writer->list)
        writer->list = ensure_list(writer->index, writer->avatar);
    anima_part_list *list = writer->list;
    if (!list || !ANIMA_RESERVE(&list->parts, 1))
        return NULL;
    uint64_t digest = anima_digest(0, json, size);
    part *found = find_digest(list, digest, NULL);
    anima_error err;
    if (!found && queue_change(writer, digest, json, &err) != ANIMA_OK)
        return NULL;
    if (!found || (stamp && found->stamp))
        found = &list->parts.items[list->parts.count++];
    else if (!stamp)
        return found;
    *found = (part){digest, stamp};
    return found;
}

void anima_cut_part(anima_part_writer *writer, uint64_t stamp, anima_out *out, size_t start)
{
    if (out->failed || writer->unfinished || out->size - start < SMALLEST_PART)
        return;
    part *found = ensure_part(writer, stamp, out->bytes + start, out->size - start);
    writer->out_of_memory |= !found;
    if (!found)
        return;
    writer->spent += stamp ? out->size - start : 0;
    writer->written += out->size - start;
    anima_out_rewind(out, start, false);
    refer_to(writer, found, out);
}

anima_status anima_end_parts(anima_part_writer *writer, anima_error *err)
{
    anima_part_list *list = writer->list;
    if (!list)
        return ANIMA_OK;
    for (uint32_t i = list->parts.count; i-- > 0;) {
        const part *entry = &list->parts.items[i];
        if (entry->pass == list->passes)
            continue;
        if (!find_digest(list, entry->digest, entry))
            ANIMA_TRY(queue_change(writer, entry->digest, NULL, err));
        ANIMA_REMOVE(&list->parts, i);
    }
    if (list->parts.count == 0)
        anima_forget_parts(writer->index, writer->avatar);
    return ANIMA_OK;
}

/* Reading ------------------------------------------------------------------------------------- */

typedef struct {
    anima_part_reader *reader;
    anima_arena *arena; /* where to parse the part; if NULL, it is copied to `out` */
    const cJSON **json;
    anima_out *out;
    bool found;
} part_request;

static anima_status take_part(void *context, const anima_record *record, anima_error *err)
{
    part_request *request = context;
    request->found = true;
    request->reader->bytes += strlen(record->json);
    if (!record->tree && !anima_part_is_intact(record))
        return anima_fail_damaged(record, err);
    ANIMA_TRY(anima_note_part(request->reader->index, request->reader->avatar, record->name, err));
    if (request->arena)
        return anima_parse_record(record, request->arena, request->json, err);
    anima_out_json(request->out, NULL, record->json);
    return ANIMA_OK;
}

static anima_status read_part(part_request request, const cJSON *reference, anima_error *err)
{
    const anima_part_reader *reader = request.reader;
    anima_out name = part_name(digest_in(reference->valuestring), reader->avatar);
    anima_status status = name.failed ? anima_no_memory(err)
                                      : reader->get(reader->context, ANIMA_PART_RECORD, name.bytes,
                                                    take_part, &request, err);
    if (status == ANIMA_OK && !request.found)
        status = anima_fail(err, ANIMA_BAD_FILE, "the record of %s \"%s\" is missing",
                            ANIMA_PART_RECORD, name.bytes);
    anima_out_free(&name);
    return status;
}

anima_status anima_parse_part(anima_part_reader *reader, const cJSON *reference, anima_arena *arena,
                              const cJSON **json, anima_error *err)
{
    return read_part((part_request){reader, arena, json}, reference, err);
}

anima_status anima_copy_part(anima_part_reader *reader, const cJSON *reference, anima_out *out,
                             anima_error *err)
{
    return read_part((part_request){reader, .out = out}, reference, err);
}
