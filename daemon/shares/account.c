#include "daemon/shares/account.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *key, *words; /* in `uses`, and in errors */
} resources[ANIMA_RESOURCE_COUNT] = {
    [ANIMA_SHARED_TOKENS] = {"tokens", "tokens"},
    [ANIMA_SHARED_AVATARS] = {"avatars", "avatars"},
    [ANIMA_SHARED_DEFINED_BYTES] = {"defined_bytes", "bytes of definitions"},
    [ANIMA_SHARED_SCHEDULED] = {"scheduled", "scheduled commands"},
    [ANIMA_SHARED_SCHEDULED_BYTES] = {"scheduled_bytes", "bytes of scheduled commands"},
    [ANIMA_SHARED_WAITING] = {"waiting", "waiting requests"},
    [ANIMA_SHARED_KEYS] = {"keys", "keys"},
    [ANIMA_SHARED_KEY_BYTES] = {"key_bytes", "bytes of keys"},
    [ANIMA_SHARED_CUE_BYTES] = {"cue_bytes", "bytes of waiting cues"},
    [ANIMA_SHARED_AUDIO_BYTES] = {"audio_bytes", "bytes of decoded audio"},
    [ANIMA_SHARED_STREAMS] = {"streams", "streams"},
    [ANIMA_SHARED_STREAMED_AVATARS] = {"streamed_avatars", "avatars in all streams"},
    [ANIMA_SHARED_CONNECTIONS] = {"connections", "connections"},
    [ANIMA_SHARED_UNFINISHED_BYTES] = {"unfinished_bytes", "bytes of unfinished messages"},
};

struct anima_account {
    char id[ANIMA_ACCOUNT_ID_BYTES];
    atomic_size_t references;
    atomic_uint percent;
    _Atomic uint64_t used[ANIMA_RESOURCE_COUNT];
};

anima_account *anima_account_new(const char *id)
{
    anima_account *account = malloc(sizeof *account);
    if (!account)
        return NULL;
    *account = (anima_account){.references = 1, .percent = ANIMA_WHOLE_SHARE};
    snprintf(account->id, sizeof account->id, "%s", id);
    return account;
}

anima_account *anima_account_retain(anima_account *account)
{
    if (account)
        account->references++;
    return account;
}

void anima_account_release(anima_account *account)
{
    if (account && --account->references == 0)
        free(account);
}

const char *anima_account_id(const anima_account *account)
{
    return account->id;
}

unsigned anima_account_share(const anima_account *account)
{
    return account->percent;
}

void anima_account_set_share(anima_account *account, unsigned percent)
{
    account->percent = percent;
}

uint64_t anima_account_used(const anima_account *account, anima_resource resource)
{
    return account->used[resource];
}

uint64_t anima_account_allowance(const anima_account *account, uint64_t limit)
{
    unsigned percent = account ? anima_account_share(account) : ANIMA_WHOLE_SHARE;
    return percent == ANIMA_WHOLE_SHARE
               ? UINT64_MAX
               : (limit * percent + ANIMA_WHOLE_SHARE - 1) / ANIMA_WHOLE_SHARE;
}

bool anima_account_has_room(const anima_account *account, anima_resource resource, uint64_t more,
                            uint64_t limit)
{
    return !account || account->used[resource] + more <= anima_account_allowance(account, limit);
}

anima_status anima_account_check(const anima_account *account, anima_resource resource,
                                 uint64_t more, uint64_t limit, anima_error *err)
{
    if (anima_account_has_room(account, resource, more, limit))
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT,
                      "past this token's share of %" PRIu64 " %s, which is %u%% of the limit of "
                      "%" PRIu64,
                      anima_account_allowance(account, limit), resources[resource].words,
                      anima_account_share(account), limit);
}

void anima_account_write(const anima_account *account, anima_out *out)
{
    anima_out_integer(out, "share", anima_account_share(account));
    anima_out_object(out, "uses");
    for (anima_resource resource = 0; resource < ANIMA_RESOURCE_COUNT; resource++) {
        uint64_t used = anima_account_used(account, resource);
        if (used > 0)
            anima_out_integer(out, resources[resource].key, (int64_t)used);
    }
    anima_out_end_object(out);
}

void anima_charge_set(anima_charge *charge, anima_account *account, anima_resource resource,
                      uint64_t amount)
{
    anima_account_retain(account); /* first, since the old charge may hold its last reference */
    anima_charge_release(charge);
    if (!account)
        return;
    account->used[resource] += amount;
    *charge = (anima_charge){account, resource, amount};
}

void anima_charge_release(anima_charge *charge)
{
    if (!charge->account)
        return;
    charge->account->used[charge->resource] -= charge->amount;
    anima_account_release(charge->account);
    *charge = (anima_charge){0};
}
