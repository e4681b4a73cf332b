/* The input picks an avatar with a long past, and then damages its bundle. Whatever is let in must
 * be safe to show, pack and free. It is not stepped: its times are trusted, as its sender is. */
#include "daemon/cluster/migration/format.h"
#include "tests/support/member.h"
#include "tests/support/random_requests.h"

#include <stdlib.h>
#include <string.h>

enum { BUNDLES = 16, REQUESTS = 250, EDIT_BYTES = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static anima_out make_bundle(unsigned seed)
{
    rpc *member = member_open(0);
    rpc_send(member, "{'method':'avatar.spawn','params':{'avatar':'a','model':'%s'}}",
             fixture_names[seed % FIXTURE_KINDS]);
    member_commit(member, NULL);
    anima_random random = {seed};
    for (anima_tick tick = 0; tick < REQUESTS; tick++) {
        if (tick == REQUESTS - 20 && seed % 3 == 0)
            member_put(member, seed % FIXTURE_KINDS, FIXTURE_REDUCED);
        request_setting setting = {anima_world_find(member_world(member), "a")->model,
                                   anima_world_tick(member_world(member))};
        anima_out request = {0};
        random_request_write(&setting, anima_random_bits(&random), &request);
        rpc_send(member, "%s", request.bytes);
        member_commit(member, NULL);
        anima_out_free(&request);
        rpc_step(member, tick % 4 == 0);
    }
    anima_out bundle = member_send(member);
    rpc_close(member);
    return bundle;
}

/* A bundle, and a service at its tick that has its models. */
typedef struct {
    anima_out bundle;
    rpc *member;
} delivery;

static delivery prepare(unsigned seed)
{
    delivery made = {make_bundle(seed), member_open(1)};
    if (seed % 3 == 0)
        member_put(made.member, seed % FIXTURE_KINDS, FIXTURE_REDUCED);
    anima_world_skip_to(member_world(made.member),
                        anima_migration_tick(made.bundle.bytes, made.bundle.size));
    return made;
}

static void take(rpc *member, const char *bytes, size_t size)
{
    anima_tick tick = anima_migration_tick(bytes, size);
    if (tick >= 0 && tick < anima_world_tick(member_world(member)))
        return;
    anima_error err;
    if (anima_migration_read(member->service, "a", bytes, size, (anima_records){0}, &(bool){false},
                             &err) == ANIMA_OK) {
        const anima_avatar *avatar = anima_world_find(member_world(member), "a");
        if (avatar)
            anima_service_write_frame(member->service, avatar, &member->text);
        anima_out again = member_send(member);
        anima_out_free(&again);
    }
    if (anima_service_model_of(member->service, "a") ||
        anima_service_needs_steps(member->service) || anima_service_remembers(member->service, "a"))
        abort();
    member_commit(member, NULL);
    anima_out_clear(&member->text);
    while (member->events->child)
        cJSON_DeleteItemFromArray(member->events, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static delivery deliveries[BUNDLES];
    if (size == 0)
        return 0;
    unsigned seed = data[0] % BUNDLES;
    const anima_out *bundle = &deliveries[seed].bundle;
    if (!bundle->bytes)
        deliveries[seed] = prepare(seed);
    size_t length = bundle->size - (data[0] >= 256 - BUNDLES ? size % bundle->size : 0);
    char *bytes = malloc(length);
    if (!bytes)
        abort();
    memcpy(bytes, bundle->bytes, length);
    for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES)
        bytes[(data[at] | (size_t)data[at + 1] << 8) % length] = (char)data[at + 2];
    take(deliveries[seed].member, bytes, length);
    free(bytes);
    return 0;
}
