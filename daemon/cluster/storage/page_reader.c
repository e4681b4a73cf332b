/* Reads runs of pages: first a record's overflow, and then its segments. The pages of one run are
 * read in order, and different runs at the same time. */
#include "daemon/cluster/storage/page_reader.h"

#include "daemon/service/base/alloc.h"

/* No further run starts while those of one record that are under way hold this many bytes. */
enum { WINDOW_BYTES = 256 << 10 };

typedef struct {
    anima_bucket *bucket;
    anima_avatar_record *record;
    anima_pages_done *done;
    void *context;
    bool reads_keys;
    unsigned version;
    anima_out rest;             /* the end of the body, which follows the overflow */
    anima_record_segment *next; /* the first that has not been started */
    unsigned runs;              /* under way */
    uint64_t bytes;             /* of those runs */
    bool starting;              /* runs are being started, and one may end at once */
    anima_error failure;        /* the first; its code is ANIMA_OK while there is none */
} record_reader;

typedef struct {
    record_reader *reader;
    anima_record_segment *segment; /* NULL for the overflow */
    uint32_t pages_read;
    anima_out bytes;
} page_run;

static void read_next_page(page_run *run);

static void start_run(record_reader *reader, anima_record_segment *segment)
{
    page_run *run = ANIMA_ALLOC(page_run, reader, segment);
    if (!run) {
        (void)anima_no_memory(&reader->failure);
        return;
    }
    reader->runs++;
    reader->bytes += segment ? segment->size : 0;
    read_next_page(run);
}

/* Starts more runs, or ends the reading and frees the reader. */
static void go_on(record_reader *reader)
{
    if (reader->starting)
        return;
    reader->starting = true;
    while (reader->next && reader->failure.code == ANIMA_OK && reader->bytes < WINDOW_BYTES) {
        anima_record_segment *segment = reader->next;
        reader->next = TAILQ_NEXT(segment, link);
        if (segment->keys == 0 || reader->reads_keys)
            start_run(reader, segment);
    }
    reader->starting = false;
    if (reader->runs > 0)
        return;
    reader->done(reader->context, reader->failure.code == ANIMA_OK ? NULL : &reader->failure);
    anima_out_free(&reader->rest);
    free(reader);
}

static anima_status use_bytes(page_run *run, anima_error *err)
{
    record_reader *reader = run->reader;
    if (!run->segment && reader->rest.size > 0)
        anima_out_raw(&run->bytes, reader->rest.bytes, reader->rest.size);
    if (run->bytes.failed || reader->rest.failed)
        return anima_no_memory(err);
    anima_cursor bytes = {run->bytes.bytes, run->bytes.size};
    if (run->segment)
        return anima_record_read_segment(reader->record, run->segment, bytes, err);
    ANIMA_TRY(anima_record_read_body(reader->record, bytes, reader->version, err));
    reader->next = TAILQ_FIRST(&reader->record->segments);
    return ANIMA_OK;
}

static void end_run(page_run *run)
{
    record_reader *reader = run->reader;
    reader->runs--;
    reader->bytes -= run->segment ? run->segment->size : 0;
    anima_out_free(&run->bytes);
    free(run);
    go_on(reader);
}

/* An avatar is worth more than its older keys, so a missing page of those is passed over. */
static void on_page(void *context, const anima_kv_result *result)
{
    page_run *run = context;
    anima_error *failure = &run->reader->failure;
    if (result->outcome == ANIMA_KV_DONE && result->entry.exists) {
        anima_out_raw(&run->bytes, result->entry.bytes, result->entry.size);
        read_next_page(run);
        return;
    }
    if (result->outcome != ANIMA_KV_DONE)
        anima_error_set(failure, ANIMA_UNAVAILABLE, "%s", result->failure);
    else if (!run->segment || run->segment->keys == 0)
        anima_error_set(failure, ANIMA_BAD_FILE, "a page of its record is missing");
    end_run(run);
}

static void read_next_page(page_run *run)
{
    record_reader *reader = run->reader;
    const anima_revisions *pages = run->segment ? &run->segment->pages : &reader->record->overflow;
    if (reader->failure.code == ANIMA_OK && run->pages_read < pages->count) {
        anima_kv_read_revision(reader->bucket, pages->items[run->pages_read++], on_page, run);
        return;
    }
    if (reader->failure.code == ANIMA_OK)
        (void)use_bytes(run, &reader->failure);
    end_run(run);
}

static record_reader *new_reader(anima_bucket *bucket, anima_avatar_record *record,
                                 anima_pages_done *done, void *context)
{
    record_reader *reader = ANIMA_ALLOC(record_reader, bucket, record, done, context);
    if (!reader)
        done(context, &(anima_error){ANIMA_NO_MEMORY, "out of memory"});
    return reader;
}

void anima_pages_read_record(anima_bucket *bucket, anima_avatar_record *record, anima_cursor value,
                             anima_pages_done *done, void *context)
{
    record_reader *reader = new_reader(bucket, record, done, context);
    if (!reader)
        return;
    reader->reads_keys = reader->starting = true;
    if (anima_record_read_head(record, &value, &reader->version, &reader->failure) == ANIMA_OK) {
        anima_out_raw(&reader->rest, value.next, value.left);
        start_run(reader, NULL);
    }
    reader->starting = false;
    go_on(reader);
}

void anima_pages_read_segments(anima_bucket *bucket, anima_avatar_record *record,
                               anima_pages_done *done, void *context)
{
    record_reader *reader = new_reader(bucket, record, done, context);
    if (!reader)
        return;
    reader->next = TAILQ_FIRST(&record->segments);
    go_on(reader);
}
