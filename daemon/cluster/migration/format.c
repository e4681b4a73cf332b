#include "daemon/cluster/migration/format.h"

#include <stdlib.h>

/* The format's version, which also reveals the byte order. Change it with any change to the format:
 * a node that cannot read the bytes falls back on the stored records. The avatar's own state has a
 * separate version. */
#define FORMAT_MARK UINT32_C(0x33504E41)

static void archive_tick(anima_archive *archive, anima_tick *tick, double earliest)
{
    ANIMA_ARCHIVE(archive, *tick);
    anima_archive_check(archive,
                        (double)*tick >= earliest && (double)*tick <= 2 * ANIMA_MAX_INTEGER);
}

static void archive_head(anima_archive *archive, anima_tick *tick)
{
    uint32_t mark = FORMAT_MARK;
    ANIMA_ARCHIVE(archive, mark);
    anima_archive_check(archive, mark == FORMAT_MARK);
    archive_tick(archive, tick, 0);
}

anima_tick anima_migration_tick(const char *bytes, size_t size)
{
    anima_archive archive = anima_archive_reader(bytes, size);
    anima_tick tick = 0;
    archive_head(&archive, &tick);
    return archive.status == ANIMA_OK ? tick : -1;
}

static void archive_needed_text(anima_archive *archive, const char **text)
{
    anima_archive_text(archive, text);
    anima_archive_check(archive, *text != NULL);
}

static void archive_call(anima_archive *archive, anima_bundled_call *call)
{
    archive_needed_text(archive, &call->method);
    archive_needed_text(archive, &call->params);
    archive_needed_text(archive, &call->token);
    ANIMA_ARCHIVE(archive, call->connection);
    ANIMA_ARCHIVE(archive, call->play);
}

static void archive_command(anima_archive *archive, anima_bundled_command *command)
{
    archive_call(archive, &command->call);
    archive_tick(archive, &command->tick, -ANIMA_MAX_INTEGER);
    ANIMA_ARCHIVE(archive, command->stored);
    ANIMA_ARCHIVE(archive, command->orphaned);
}

static void archive_key(anima_archive *archive, anima_known_key *key)
{
    archive_needed_text(archive, &key->name);
    anima_archive_text(archive, &key->reply);
    ANIMA_ARCHIVE(archive, key->command);
    archive_tick(archive, &key->tick, 0);
    ANIMA_ARCHIVE(archive, key->stored);
}

static void archive_bundle(anima_archive *archive, anima_avatar_bundle *bundle)
{
    archive_head(archive, &bundle->tick);
    anima_archive_text(archive, &bundle->record);
    ANIMA_ARCHIVE(archive, bundle->owner);
    ANIMA_ARCHIVE(archive, bundle->ephemeral);
    ANIMA_ARCHIVE(archive, bundle->driven);
    ANIMA_ARCHIVE_LIST(archive, &bundle->commands);
    for (uint32_t i = 0; i < bundle->commands.count; i++)
        archive_command(archive, &bundle->commands.items[i]);
    ANIMA_ARCHIVE(archive, bundle->creations);
    ANIMA_ARCHIVE_LIST(archive, &bundle->keys);
    for (uint32_t i = 0; i < bundle->keys.count; i++)
        archive_key(archive, &bundle->keys.items[i]);

    anima_archive_span(archive, &bundle->state, &bundle->state_size);
    ANIMA_ARCHIVE_LIST(archive, &bundle->cues);
    for (uint32_t i = 0; i < bundle->cues.count; i++) {
        archive_call(archive, &bundle->cues.items[i].call);
        ANIMA_ARCHIVE(archive, bundle->cues.items[i].time);
    }
    anima_archive_span(archive, &bundle->audio, &bundle->audio_size);
}

anima_status anima_migration_write(anima_service *service, const char *name, const char *stored,
                                   anima_out *out, anima_error *err)
{
    anima_avatar_bundle bundle = {0};
    anima_archive archive = {0};
    if (anima_archive_check_alloc(&archive, anima_service_bundle(service, name, stored, &bundle)))
        archive_bundle(&archive, &bundle);
    if (archive.status == ANIMA_OK)
        anima_out_raw(out, archive.written.items, archive.written.count);
    anima_archive_check_alloc(&archive, !out->failed);
    anima_avatar_bundle_free(&bundle);
    free(archive.written.items);
    return anima_archive_end(&archive, "the avatar", err);
}

anima_status anima_migration_read(anima_service *service, const char *name, const char *bytes,
                                  size_t size, anima_records stored, bool *whole, anima_error *err)
{
    anima_archive archive = anima_archive_reader(bytes, size);
    anima_avatar_bundle bundle = {0};
    archive_bundle(&archive, &bundle);
    *whole = true;
    anima_status status = anima_archive_end(&archive, "the parcel", err);
    if (status == ANIMA_OK)
        status = anima_service_unbundle(service, name, &bundle, stored, whole, err);
    anima_avatar_bundle_free(&bundle);
    return status;
}
