/* A parcel: all that a service holds under one name, as bytes. */
#include "protocol/cluster/parcel.h"

#include "core/base/wire.h"
#include "protocol/rpc/dispatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Change it with any change to wire_contents: a node that cannot read a parcel uses the store. */
#define PARCEL_MARK UINT32_C(0x31504E41)

typedef struct {
    anima_tick tick;
    uint64_t order, connection, play;
    const char *method, *params, *token;
    bool stored, orphaned;
} packed_command;

typedef struct {
    const char *name, *reply;
    uint64_t command;
    bool stored;
} packed_key;

/* Its texts are borrowed. */
typedef struct {
    anima_tick tick;
    const char *record; /* the avatar's, as the store has it; NULL if there is no avatar */
    uint64_t owner;     /* these three are its tenancy's */
    bool passing, driven;
    ANIMA_LIST(packed_command) commands; /* in order of arrival */
    ANIMA_LIST(packed_key) keys;         /* oldest first */
} contents;

static void free_contents(contents *all)
{
    free(all->commands.items);
    free(all->keys.items);
}

static void wire_head(anima_wire *wire, anima_tick *tick)
{
    uint32_t mark = PARCEL_MARK;
    ANIMA_WIRE(wire, mark);
    ANIMA_WIRE(wire, *tick);
    anima_wire_check(wire, mark == PARCEL_MARK && *tick >= 0);
}

static void wire_command(anima_wire *wire, packed_command *command)
{
    ANIMA_WIRE(wire, command->tick);
    ANIMA_WIRE(wire, command->connection);
    ANIMA_WIRE(wire, command->play);
    anima_wire_text(wire, &command->method);
    anima_wire_text(wire, &command->params);
    anima_wire_text(wire, &command->token);
    anima_wire_flag(wire, &command->stored);
    anima_wire_flag(wire, &command->orphaned);
    anima_wire_check(wire, command->method && command->params && command->token);
}

static void wire_key(anima_wire *wire, packed_key *key)
{
    anima_wire_text(wire, &key->name);
    anima_wire_text(wire, &key->reply);
    ANIMA_WIRE(wire, key->command);
    anima_wire_flag(wire, &key->stored);
    anima_wire_check(wire, key->name != NULL);
}

static void wire_contents(anima_wire *wire, contents *all)
{
    wire_head(wire, &all->tick);
    anima_wire_text(wire, &all->record);
    ANIMA_WIRE(wire, all->owner);
    anima_wire_flag(wire, &all->passing);
    anima_wire_flag(wire, &all->driven);
    ANIMA_WIRE_LIST(wire, &all->commands);
    for (uint32_t i = 0; i < all->commands.count; i++)
        wire_command(wire, &all->commands.items[i]);
    ANIMA_WIRE_LIST(wire, &all->keys);
    for (uint32_t i = 0; i < all->keys.count; i++)
        wire_key(wire, &all->keys.items[i]);
}

anima_tick anima_parcel_tick(const char *bytes, size_t size)
{
    anima_wire wire = anima_wire_reader(bytes, size);
    anima_tick tick;
    wire_head(&wire, &tick);
    return wire.status == ANIMA_OK ? tick : -1;
}

/* Packing -------------------------------------------------------------------------------------- */

static int compare_arrivals(const void *a, const void *b)
{
    uint64_t first = ((const packed_command *)a)->order;
    uint64_t second = ((const packed_command *)b)->order;
    return (first > second) - (first < second);
}

static bool gather_commands(const anima_schedule *schedule, const char *name, contents *all)
{
    const anima_scheduled *command;
    while ((command = anima_schedule_of(schedule, name, all->commands.count))) {
        if (!ANIMA_RESERVE(&all->commands, 1))
            return false;
        const anima_saved_call *call = &command->call;
        all->commands.items[all->commands.count++] = (packed_command){
            command->tick, command->order, call->connection, call->play,       call->method->name,
            call->params,  call->token,    command->stored,  command->orphaned};
    }
    if (all->commands.count > 1)
        qsort(all->commands.items, all->commands.count, sizeof(packed_command), compare_arrivals);
    return true;
}

static bool gather_keys(const anima_keys *keys, const char *name, contents *all)
{
    for (const anima_known_key *key = anima_keys_of(keys, name); key;
         key = TAILQ_NEXT(key, of_avatar)) {
        if (key->pending)
            continue;
        if (!ANIMA_RESERVE(&all->keys, 1))
            return false;
        all->keys.items[all->keys.count++] =
            (packed_key){key->name, key->reply, key->command, key->stored};
    }
    return true;
}

anima_status anima_service_pack(anima_service *service, const char *name, anima_out *parcel,
                                anima_error *err)
{
    const anima_avatar *avatar = anima_world_find(service->world, name);
    const anima_dormant *dormant = anima_names_find(&service->ledger.dormant_names, name);
    const anima_tenancy *tenancy = anima_names_find(&service->holds.tenancies, name);
    anima_out record = {0};
    if (avatar)
        anima_write_avatar_record(service, avatar, &record);
    contents all = {.tick = anima_world_tick(service->world),
                    .record = dormant ? dormant->record : record.bytes,
                    .owner = tenancy ? tenancy->owner : 0,
                    .passing = tenancy && tenancy->passing,
                    .driven = tenancy && tenancy->driven};
    anima_wire wire = {0};
    if (anima_wire_got(&wire, !record.failed && gather_commands(&service->schedule, name, &all) &&
                                  gather_keys(&service->keys, name, &all)))
        wire_contents(&wire, &all);
    if (wire.status == ANIMA_OK)
        anima_out_raw(parcel, wire.written.items, wire.written.count);
    anima_wire_got(&wire, !parcel->failed);
    free(wire.written.items);
    free_contents(&all);
    anima_out_free(&record);
    return anima_wire_end(&wire, "the avatar", err);
}

/* Unpacking ------------------------------------------------------------------------------------ */

static anima_status unpack_avatar(anima_service *service, const char *name, const contents *all,
                                  anima_error *err)
{
    ANIMA_TRY(anima_adopt_avatar(service, name, all->record, err));
    if (anima_service_is_dormant(service, name)) /* which only a lasting avatar can be */
        return all->passing ? anima_refuse_dormant(service, name, ANIMA_UNAVAILABLE, err)
                            : ANIMA_OK;
    if (all->passing || all->driven) {
        anima_tenancy *tenancy = anima_holds_tenancy(&service->holds, name, all->owner);
        if (!tenancy)
            return anima_no_memory(err);
        tenancy->owner = all->owner;
        tenancy->passing = all->passing;
        tenancy->driven = all->driven;
    }
    return all->passing ? ANIMA_OK : anima_ledger_note_changed(&service->ledger, name, err);
}

static anima_status unpack_command(anima_service *service, const char *name,
                                   const packed_command *packed, anima_error *err)
{
    anima_scheduled command = {.tick = packed->tick,
                               .call = {.connection = packed->connection, .play = packed->play},
                               .stored = packed->stored,
                               .orphaned = packed->orphaned};
    snprintf(command.call.token, sizeof command.call.token, "%s", packed->token);
    ANIMA_TRY(anima_table_find(&service->table, packed->method, &command.call.method, err));
    bool holds = !packed->orphaned && strstr(packed->params, "\"until_disconnect\":true");
    if ((holds && !anima_holds_add_holder(&service->holds, packed->connection)) ||
        !anima_saved_call_fill(&command.call, packed->params, name))
        return anima_no_memory(err);
    return anima_schedule_anew(service, command, err);
}

static anima_status unpack_key(anima_service *service, const char *name, const packed_key *packed,
                               anima_error *err)
{
    if (anima_names_find(&service->keys.by_name, packed->name))
        return ANIMA_OK;
    anima_known_key *key = anima_key_open(&service->keys, packed->name, packed->command, name);
    if (!key)
        return anima_no_memory(err);
    key->stored = packed->stored;
    anima_key_remember(&service->keys, key, packed->reply, &service->limits);
    return ANIMA_OK;
}

static anima_status unpack_contents(anima_service *service, const char *name, const contents *all,
                                    anima_error *err)
{
    for (uint32_t i = 0; i < all->commands.count; i++)
        ANIMA_TRY(unpack_command(service, name, &all->commands.items[i], err));
    if (all->record)
        ANIMA_TRY(unpack_avatar(service, name, all, err));
    for (uint32_t i = 0; i < all->keys.count; i++)
        ANIMA_TRY(unpack_key(service, name, &all->keys.items[i], err));
    return ANIMA_OK;
}

anima_status anima_service_unpack(anima_service *service, const char *name, const char *bytes,
                                  size_t size, anima_error *err)
{
    if (anima_service_has_avatar(service, name))
        return anima_fail(err, ANIMA_EXISTS, "avatar \"%s\" is here already", name);
    anima_wire wire = anima_wire_reader(bytes, size);
    contents all = {0};
    wire_contents(&wire, &all);
    anima_status status = anima_wire_end(&wire, "the parcel", err);
    if (status == ANIMA_OK && all.tick > anima_world_tick(service->world))
        status = anima_fail(err, ANIMA_BAD_VALUE, "the parcel is from a tick that is yet to come");
    uint32_t staged = service->ledger.staged.count;
    if (status == ANIMA_OK && (status = unpack_contents(service, name, &all, err)) != ANIMA_OK) {
        anima_ledger_take_back(&service->ledger, staged);
        anima_service_evict(service, name);
    }
    free_contents(&all);
    return status;
}
