#include "daemon/service/auth/tokens.h"

#include "core/base/json_fields.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_VERSION = 1, ID_OFFSET = sizeof ANIMA_TOKEN_PREFIX - 1 };

uint32_t anima_tokens_count(const anima_tokens *tokens)
{
    return tokens->all.count;
}

anima_token *anima_tokens_at(const anima_tokens *tokens, uint32_t index)
{
    return index < tokens->all.count ? tokens->all.items[index] : NULL;
}

uint32_t anima_tokens_after(const anima_tokens *tokens, uint64_t order)
{
    uint32_t low = 0, high = tokens->all.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (tokens->all.items[middle]->order <= order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

anima_token *anima_tokens_find(const anima_tokens *tokens, const char *id)
{
    return anima_names_find(&tokens->by_id, id);
}

anima_account *anima_tokens_account(const anima_tokens *tokens, const char *id)
{
    const anima_token *token = anima_tokens_find(tokens, id);
    return token ? anima_token_account(token) : anima_names_find(&tokens->accounts, id);
}

/* Tokens that use one account have the same `share`. */
static void apply_share(const anima_tokens *tokens, const anima_token *token)
{
    bool mints = token->grant.role == ANIMA_ROLE_ADMIN && anima_grant_sees_all(&token->grant);
    unsigned fallback = mints ? ANIMA_WHOLE_SHARE : tokens->default_share;
    anima_account_set_share(anima_token_account(token), token->share ? token->share : fallback);
}

void anima_tokens_set_default_share(anima_tokens *tokens, unsigned percent)
{
    tokens->default_share = percent;
    for (uint32_t i = 0; i < tokens->all.count; i++)
        apply_share(tokens, tokens->all.items[i]);
}

static bool join_account(anima_tokens *tokens, anima_token *token)
{
    const char *id = *token->charged_to ? token->charged_to : token->id;
    anima_account *account = anima_account_retain(anima_names_find(&tokens->accounts, id));
    if (!account)
        account = anima_account_new(id);
    bool joined = account && anima_names_put(&tokens->accounts, anima_account_id(account), account);
    if (joined) {
        anima_charge_set(&token->charge, account, ANIMA_SHARED_TOKENS, 1);
        apply_share(tokens, token);
    }
    anima_account_release(account);
    return joined;
}

static void free_token(anima_tokens *tokens, anima_token *token)
{
    const anima_account *account = anima_token_account(token);
    if (account && anima_account_used(account, ANIMA_SHARED_TOKENS) == 1)
        anima_names_remove(&tokens->accounts, anima_account_id(account));
    anima_charge_release(&token->charge);
    free(token);
}

static void hash_text(const char *text, unsigned char hash[ANIMA_TOKEN_HASH_BYTES])
{
    crypto_generichash(hash, ANIMA_TOKEN_HASH_BYTES, (const unsigned char *)text,
                       ANIMA_TOKEN_BYTES - 1, NULL, 0);
}

static anima_status start_sodium(anima_error *err)
{
    return sodium_init() < 0 ? anima_fail(err, ANIMA_IO, "libsodium would not start") : ANIMA_OK;
}

static void random_digits(char *digits, size_t count)
{
    unsigned char bytes[ANIMA_TOKEN_SECRET_DIGITS / 2];
    randombytes_buf(bytes, count / 2);
    sodium_bin2hex(digits, count + 1, bytes, count / 2);
}

anima_status anima_token_mint(const anima_tokens *tokens, anima_token *token,
                              char text[ANIMA_TOKEN_BYTES], anima_error *err)
{
    ANIMA_TRY(start_sodium(err));
    do
        random_digits(token->id, ANIMA_TOKEN_ID_DIGITS);
    while (anima_tokens_account(tokens, token->id));
    int start = snprintf(text, ANIMA_TOKEN_BYTES, ANIMA_TOKEN_PREFIX "%s_", token->id);
    random_digits(text + start, ANIMA_TOKEN_SECRET_DIGITS);
    hash_text(text, token->hash);
    return ANIMA_OK;
}

anima_token *anima_tokens_verify(const anima_tokens *tokens, const char *text)
{
    if (strnlen(text, ANIMA_TOKEN_BYTES) != ANIMA_TOKEN_BYTES - 1)
        return NULL;
    char id[ANIMA_TOKEN_ID_DIGITS + 1] = "";
    memcpy(id, text + ID_OFFSET, ANIMA_TOKEN_ID_DIGITS);
    anima_token *token = anima_names_find(&tokens->by_id, id);
    if (!token)
        return NULL;
    unsigned char hash[ANIMA_TOKEN_HASH_BYTES];
    hash_text(text, hash);
    return sodium_memcmp(hash, token->hash, sizeof hash) == 0 ? token : NULL;
}

/* The copy is one allocation: the token, its patterns' pointers, their index, then its strings. */
static anima_token *copy_of(const anima_token *token)
{
    const anima_grant *grant = &token->grant;
    size_t size = sizeof *token + strlen(token->name) + 1;
    for (uint32_t i = 0; i < grant->pattern_count; i++)
        size += sizeof(char *) + sizeof *grant->index + strlen(grant->patterns[i]) + 1;
    anima_token *copy = malloc(size);
    if (!copy)
        return NULL;
    *copy = *token;
    const char **patterns = (const char **)(copy + 1);
    anima_pattern_anchor *index = (anima_pattern_anchor *)(patterns + grant->pattern_count);
    char *free_space = (char *)(index + grant->pattern_count);
    copy->grant.index = index;
    copy->grant.patterns = patterns;
    copy->name = free_space;
    free_space = stpcpy(free_space, token->name) + 1;
    for (uint32_t i = 0; i < grant->pattern_count; i++) {
        patterns[i] = free_space;
        free_space = stpcpy(free_space, grant->patterns[i]) + 1;
    }
    anima_pattern_index_fill(index, patterns, grant->pattern_count);
    return copy;
}

anima_token *anima_tokens_add(anima_tokens *tokens, const anima_token *token)
{
    anima_token *copy = ANIMA_RESERVE(&tokens->all, 1) ? copy_of(token) : NULL;
    if (!copy)
        return NULL;
    if (!join_account(tokens, copy) || !anima_names_put(&tokens->by_id, copy->id, copy)) {
        free_token(tokens, copy);
        return NULL;
    }
    copy->order = ++tokens->added;
    return tokens->all.items[tokens->all.count++] = copy;
}

void anima_tokens_revoke(anima_tokens *tokens, anima_token *token)
{
    anima_streams_revoke(tokens->streams, &token->grant);
    uint32_t index = anima_tokens_after(tokens, token->order - 1);
    ANIMA_REMOVE(&tokens->all, index);
    anima_names_remove(&tokens->by_id, token->id);
    free_token(tokens, token);
}

void anima_tokens_free(anima_tokens *tokens)
{
    for (uint32_t i = 0; i < tokens->all.count; i++)
        free_token(tokens, tokens->all.items[i]);
    free(tokens->all.items);
    anima_names_free(&tokens->by_id);
    anima_names_free(&tokens->accounts);
}

void anima_token_write(const anima_token *token, anima_out *out)
{
    anima_out_text(out, "name", token->name);
    anima_out_text(out, "role", anima_role_word(token->grant.role));
    anima_out_array(out, "avatars");
    for (uint32_t i = 0; i < token->grant.pattern_count; i++)
        anima_out_text(out, NULL, token->grant.patterns[i]);
    anima_out_end_array(out);
    anima_out_bool(out, "files", token->grant.files);
    if (*token->charged_to)
        anima_out_text(out, "charged_to", token->charged_to);
}

void anima_token_write_record(const anima_token *token, anima_out *out)
{
    char hash[2 * ANIMA_TOKEN_HASH_BYTES + 1];
    anima_out_object(out, NULL);
    anima_out_integer(out, "version", RECORD_VERSION);
    anima_token_write(token, out);
    anima_out_bool(out, "first", token->is_first);
    if (token->share)
        anima_out_integer(out, "share", token->share);
    anima_out_text(out, "blake2b",
                   sodium_bin2hex(hash, sizeof hash, token->hash, sizeof token->hash));
    anima_out_end_object(out);
}

/* The token borrows from the record, and from `patterns`. */
static bool read_record(const cJSON *record, anima_token *token, const char **patterns)
{
    const char *role = anima_json_text(record, "role", NULL);
    const char *hash = anima_json_text(record, "blake2b", NULL);
    anima_grant *grant = &token->grant;
    *grant =
        (anima_grant){.files = cJSON_IsTrue(anima_json_get(record, "files")), .patterns = patterns};
    for (unsigned i = 0; role && anima_role_words[i]; i++)
        if (strcmp(role, anima_role_words[i]) == 0)
            grant->role = (anima_role)(ANIMA_ROLE_VIEW + i);
    const cJSON *avatars = anima_json_get(record, "avatars");
    for (const cJSON *item = avatars ? avatars->child : NULL; item; item = item->next) {
        if (!cJSON_IsString(item) || grant->pattern_count == ANIMA_MAX_TOKEN_PATTERNS)
            return false;
        patterns[grant->pattern_count++] = item->valuestring;
    }
    token->name = anima_json_text(record, "name", NULL);
    token->is_first = cJSON_IsTrue(anima_json_get(record, "first"));
    double share = cJSON_GetNumberValue(anima_json_get(record, "share"));
    token->share = share >= 1 && share <= ANIMA_WHOLE_SHARE ? (unsigned)share : 0;
    snprintf(token->charged_to, sizeof token->charged_to, "%s",
             anima_json_text(record, "charged_to", ""));
    return cJSON_GetNumberValue(anima_json_get(record, "version")) == RECORD_VERSION &&
           grant->role && token->name && hash && strlen(hash) == 2 * sizeof token->hash &&
           sodium_hex2bin(token->hash, sizeof token->hash, hash, strlen(hash), NULL, NULL, NULL) ==
               0;
}

anima_status anima_tokens_add_record(anima_tokens *tokens, const char *id, const char *json,
                                     anima_error *err)
{
    ANIMA_TRY(start_sodium(err));
    anima_token token = {0};
    const char *patterns[ANIMA_MAX_TOKEN_PATTERNS];
    snprintf(token.id, sizeof token.id, "%s", id);
    cJSON *record = cJSON_Parse(json);
    anima_status status = ANIMA_OK;
    if (strlen(id) != ANIMA_TOKEN_ID_DIGITS || !read_record(record, &token, patterns))
        status = anima_fail(err, ANIMA_BAD_FILE,
                            "the stored token \"%s\" is damaged, or from a newer version", id);
    else if (!anima_tokens_add(tokens, &token))
        status = anima_no_memory(err);
    cJSON_Delete(record);
    return status;
}
