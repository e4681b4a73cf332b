#include "daemon/service/state/avatar_charges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const anima_account *account_of(const anima_modules *modules, const char *avatar)
{
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, avatar);
    return meta ? meta->charge.account : NULL;
}

anima_status anima_check_avatar_share(const anima_call *call, const char *avatar)
{
    const anima_account *account = anima_account_of(call);
    if (account == account_of(call->modules, avatar)) /* it replaces one of its own */
        return ANIMA_OK;
    return anima_account_check(account, ANIMA_SHARED_AVATARS, 1,
                               anima_world_settings(call->world)->limits.avatars, call->err);
}

void anima_charge_avatar(anima_avatar_meta *meta, anima_account *account)
{
    anima_charge_set(&meta->charge, account, ANIMA_SHARED_AVATARS, 1);
}

static void release_charge(void *charge)
{
    anima_charge_release(charge);
    free(charge);
}

bool anima_charge_clip(anima_given_clip *given, anima_account *account)
{
    if (!account || given->context)
        return true;
    anima_charge *charge = given->context = calloc(1, sizeof *charge);
    if (!charge)
        return false;
    anima_charge_set(charge, account, ANIMA_SHARED_DEFINED_BYTES,
                     ANIMA_DEFINITION_BYTES + anima_given_clip_bytes(given));
    given->on_free = release_charge;
    return true;
}

void anima_write_avatar_account(const anima_modules *modules, const char *avatar, anima_out *out)
{
    const anima_account *account = account_of(modules, avatar);
    if (account)
        anima_out_text(out, "by", anima_account_id(account));
}

anima_account *anima_account_in_record(const anima_modules *modules, const char *record)
{
    static const char start[] = "{\"by\":\"";
    if (strncmp(record, start, strlen(start)) != 0)
        return NULL;
    char id[ANIMA_TOKEN_ID_DIGITS + 1];
    snprintf(id, sizeof id, "%.*s", ANIMA_TOKEN_ID_DIGITS, record + strlen(start));
    return anima_tokens_account(modules->tokens, id);
}

void anima_charge_restored_avatar(const anima_modules *modules, const char *avatar,
                                  anima_account *account)
{
    anima_avatar_meta *meta = account ? anima_metadata_ensure(modules->metadata, avatar, 0) : NULL;
    if (meta)
        anima_charge_avatar(meta, account);
    const anima_avatar *found = meta ? anima_world_find(modules->env->world, avatar) : NULL;
    for (uint32_t i = 0; found && i < found->definitions.count; i++)
        if (found->definitions.items[i]->motion)
            anima_charge_clip(found->definitions.items[i]->motion->given, account);
}
