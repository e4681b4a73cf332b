#include "daemon/cluster/migration/format.h"

#include "daemon/service/migration.h"

#include <stdlib.h>

/* Change it with any change to this file's format: a node that cannot read a parcel uses the store.
 * It also tells the byte order. The avatar's state has a version of its own. */
#define PARCEL_MARK UINT32_C(0x33504E41)

static void wire_tick(anima_archive *wire, anima_tick *tick, double earliest)
{
    ANIMA_ARCHIVE(wire, *tick);
    anima_archive_check(wire, (double)*tick >= earliest && (double)*tick <= 2 * ANIMA_MAX_INTEGER);
}

static void wire_head(anima_archive *wire, anima_tick *tick)
{
    uint32_t mark = PARCEL_MARK;
    ANIMA_ARCHIVE(wire, mark);
    anima_archive_check(wire, mark == PARCEL_MARK);
    wire_tick(wire, tick, 0);
}

anima_tick anima_migration_tick(const char *bytes, size_t size)
{
    anima_archive wire = anima_archive_reader(bytes, size);
    anima_tick tick = 0;
    wire_head(&wire, &tick);
    return wire.status == ANIMA_OK ? tick : -1;
}

static void wire_needed_text(anima_archive *wire, const char **text)
{
    anima_archive_text(wire, text);
    anima_archive_check(wire, *text != NULL);
}

static void wire_call(anima_archive *wire, anima_bundled_call *call)
{
    wire_needed_text(wire, &call->method);
    wire_needed_text(wire, &call->params);
    wire_needed_text(wire, &call->token);
    ANIMA_ARCHIVE(wire, call->connection);
    ANIMA_ARCHIVE(wire, call->play);
}

static void wire_command(anima_archive *wire, anima_bundled_command *command)
{
    wire_call(wire, &command->call);
    wire_tick(wire, &command->tick, -ANIMA_MAX_INTEGER);
    ANIMA_ARCHIVE(wire, command->stored);
    ANIMA_ARCHIVE(wire, command->orphaned);
}

static void wire_key(anima_archive *wire, anima_past_key *key)
{
    wire_needed_text(wire, &key->name);
    anima_archive_text(wire, &key->reply);
    ANIMA_ARCHIVE(wire, key->command);
    wire_tick(wire, &key->tick, 0);
    ANIMA_ARCHIVE(wire, key->stored);
}

void anima_wire_contents(anima_archive *wire, anima_avatar_bundle *contents)
{
    wire_head(wire, &contents->tick);
    anima_archive_text(wire, &contents->record);
    ANIMA_ARCHIVE(wire, contents->owner);
    ANIMA_ARCHIVE(wire, contents->passing);
    ANIMA_ARCHIVE(wire, contents->driven);
    ANIMA_ARCHIVE_LIST(wire, &contents->commands);
    for (uint32_t i = 0; i < contents->commands.count; i++)
        wire_command(wire, &contents->commands.items[i]);
    ANIMA_ARCHIVE(wire, contents->promises);
    ANIMA_ARCHIVE_LIST(wire, &contents->keys);
    for (uint32_t i = 0; i < contents->keys.count; i++)
        wire_key(wire, &contents->keys.items[i]);

    anima_archive_span(wire, &contents->state, &contents->state_size);
    ANIMA_ARCHIVE_LIST(wire, &contents->cues);
    for (uint32_t i = 0; i < contents->cues.count; i++) {
        wire_call(wire, &contents->cues.items[i].call);
        ANIMA_ARCHIVE(wire, contents->cues.items[i].time);
    }
    anima_archive_span(wire, &contents->audio, &contents->audio_size);
}

void anima_avatar_bundle_free(anima_avatar_bundle *contents)
{
    free(contents->commands.items);
    free(contents->keys.items);
    free(contents->cues.items);
}
