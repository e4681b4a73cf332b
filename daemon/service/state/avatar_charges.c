#include "daemon/service/state/avatar_charges.h"

#include <stdio.h>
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
}
