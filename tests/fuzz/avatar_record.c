/* The input as an avatar's record, as a segment, as a note, as a key and as a list of servers. What
 * is read must be written so that it reads the same. */
#include "daemon/cluster/storage/note.h"
#include "daemon/cluster/storage/record_format.h"
#include "daemon/config/nats_urls.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void must(bool holds)
{
    if (!holds)
        abort();
}

static bool rewrite(const char *bytes, size_t size, anima_out *out)
{
    anima_avatar_record record;
    anima_avatar_record_init(&record);
    anima_cursor value = {bytes, size};
    unsigned version;
    anima_error err;
    bool read = anima_record_read_head(&record, &value, &version, &err) == ANIMA_OK &&
                anima_record_read_body(&record, value, version, &err) == ANIMA_OK;
    /* Entries this large are put in another order each time that they are read. */
    read &= record.loose.bytes < ANIMA_LARGE_ENTRY_BYTES;
    anima_record_write_head(&record, out);
    anima_record_write_body(&record, out);
    anima_avatar_record_clear(&record);
    return read;
}

/* However a segment's entries are regrouped, none is lost. */
static void try_segment(const char *bytes, size_t size)
{
    anima_avatar_record record;
    anima_avatar_record_init(&record);
    anima_error err;
    anima_record_segment *segment = anima_segment_add(&record);
    if (segment && anima_record_read_segment(&record, segment, (anima_cursor){bytes, size}, &err) ==
                       ANIMA_OK) {
        size_t count = segment->list.count;
        anima_segment_dissolve(&record, segment);
        while (anima_avatar_record_needs_segment(&record) &&
               (segment = anima_segment_fill(&record)))
            anima_segment_seal(&record, segment);
        anima_record_list entries = {0};
        must(!anima_avatar_record_list(&record, &entries) || entries.count == count);
        free(entries.items);
    }
    anima_avatar_record_clear(&record);
}

static void try_texts(const char *text)
{
    anima_kv_key name, key;
    if (anima_kv_key_read(text, "", &name) && anima_kv_key_make(&key, "", name.text))
        must(strcmp(key.text, text) == 0);

    anima_note note, again;
    anima_note_text written;
    if (anima_note_read(text, 1, &note) && anima_note_write(&note, &written))
        must(anima_note_read(written.text, 1, &again) && again.owner == note.owner &&
             again.since == note.since && strcmp(again.model.text, note.model.text) == 0);

    anima_nats_urls urls;
    anima_error err;
    if (anima_nats_urls_parse(text, &urls, &err) == ANIMA_OK)
        must(!strchr(urls.shown, '@'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    anima_out once = {0}, twice = {0};
    if (rewrite((const char *)data, size, &once))
        must(rewrite(once.bytes, once.size, &twice) && twice.size == once.size &&
             memcmp(twice.bytes, once.bytes, once.size) == 0);
    try_segment((const char *)data, size);
    anima_out_free(&once);
    anima_out_free(&twice);

    char *text = strndup((const char *)data, size);
    if (text)
        try_texts(text);
    free(text);
    return 0;
}
