/* The methods that create, revoke and list tokens. */
#include "daemon/service/state/records.h"
#include "daemon/service/table/method.h"

#include <stdio.h>

static anima_status check_patterns(anima_call *call, anima_arg *arg)
{
    if (!cJSON_IsArray(arg->json))
        return anima_wrong_type(call, arg->json, "an array of names and patterns");
    for (const cJSON *item = arg->json->child; item; item = item->next, arg->count++)
        if (anima_name_type.check(call, &(anima_arg){.json = item}) != ANIMA_OK)
            return anima_error_within(call->err, "item %u", arg->count);
    if (arg->count == 0 || arg->count > ANIMA_MAX_TOKEN_PATTERNS)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must have from 1 to %d items",
                          ANIMA_MAX_TOKEN_PATTERNS);
    return ANIMA_OK;
}

static const anima_type patterns_type = {"list of names and patterns",
                                         "\"type\":\"array\",\"items\":{\"type\":\"string\"}",
                                         check_patterns};

static const anima_field create_fields[] = {
    {"role", &anima_choice_type, "What it may do.", .required = true, .choices = anima_role_words},
    {"avatars", &patterns_type, "To which avatars, where `*` stands for anything.",
     .fallback = "[\"*\"]"},
    {"files", &anima_flag_type, "If false, it gets frames but not the files of models.",
     .fallback = "true"},
    {"name", &anima_name_type, "A reminder of whom it is for."},
    {"share", &anima_integer_type,
     "Its [share](limits.md#shares) of each shared limit, in percent. If left out, 100 for an "
     "admin token for all avatars, and `limits.token_share` for any other.",
     ANIMA_RANGE(1, ANIMA_WHOLE_SHARE)},
    {0},
};

/* A minter that has only a share passes its account on, in place of giving a new share. */
static anima_status choose_account(const anima_call *call, anima_token *token)
{
    const anima_account *minter = anima_account_of(call);
    bool given = anima_given(&call->args, "share") != NULL;
    if (!minter || anima_account_share(minter) == ANIMA_WHOLE_SHARE) {
        token->share = given ? (unsigned)anima_whole(&call->args, "share") : 0;
        return ANIMA_OK;
    }
    if (given)
        return anima_fail(call->err, ANIMA_FORBIDDEN,
                          "share: the tokens that this token makes use its own share of %u%%",
                          anima_account_share(minter));
    token->share = anima_account_share(minter);
    snprintf(token->charged_to, sizeof token->charged_to, "%s", anima_account_id(minter));
    return anima_account_check(minter, ANIMA_SHARED_TOKENS, 1, call->limits->tokens, call->err);
}

static anima_status on_create(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_tokens *tokens = call->modules->tokens;
    if (anima_tokens_count(tokens) >= call->limits->tokens)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %u tokens is reached",
                          call->limits->tokens);
    const char *patterns[ANIMA_MAX_TOKEN_PATTERNS];
    anima_token token = {
        .name = anima_given(args, "name") ? anima_text(args, "name") : "",
        .grant = {.role = (anima_role)(ANIMA_ROLE_VIEW + anima_whole(args, "role")),
                  .files = anima_flag(args, "files"),
                  .patterns = patterns}};
    for (const cJSON *item = anima_arg_at(args, "avatars")->json->child; item; item = item->next)
        patterns[token.grant.pattern_count++] = item->valuestring;

    ANIMA_TRY(choose_account(call, &token));
    char text[ANIMA_TOKEN_BYTES];
    ANIMA_TRY(anima_token_mint(tokens, &token, text, call->err));
    anima_out json = {0};
    anima_token_write_record(&token, &json);
    ANIMA_TRY(anima_record_put(call, ANIMA_TOKEN_RECORD, token.id, &json));
    if (!anima_tokens_add(call->modules->tokens, &token))
        return anima_no_memory(call->err);
    anima_out_text(call->out, "token", text);
    anima_out_text(call->out, "id", token.id);
    anima_token_write(&token, call->out);
    return ANIMA_OK;
}

static const anima_field revoke_fields[] = {
    {"id", &anima_text_type, "As `token.list` gives it."},
    {"token", &anima_text_type, "The token itself, in place of its id."},
    {0},
};

static anima_status on_revoke(anima_call *call)
{
    const char *id = anima_text(&call->args, "id"), *text = anima_text(&call->args, "token");
    if (!id == !text)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "give one of \"id\" and \"token\"");
    /* A client may put either value in either field, so the error repeats neither: it may be a
     * secret. */
    const anima_tokens *tokens = call->modules->tokens;
    anima_token *token = anima_tokens_find(tokens, id ? id : text);
    if (!token)
        token = anima_tokens_verify(tokens, id ? id : text);
    if (!token)
        return anima_fail(call->err, ANIMA_UNKNOWN_NAME, "there is no such token");
    ANIMA_TRY(anima_record_delete(call, ANIMA_TOKEN_RECORD, token->id));
    anima_out_text(call->out, "id", token->id);
    if (call->token == token)
        call->token = NULL;
    anima_tokens_revoke(call->modules->tokens, token);
    return ANIMA_OK;
}

/* Enough for the default limit of tokens, unless they have many patterns. */
enum { PAGE_BYTES = 4 << 20 };

static const anima_field list_fields[] = {
    {"after", &anima_integer_type, "The `next` of the page before, from the same daemon.",
     ANIMA_RANGE(0, ANIMA_MAX_INTEGER), .fallback = "0"},
    {"uses", &anima_flag_type, "Also give each token's share, and what it uses.",
     .fallback = "false"},
    {0},
};

static anima_status on_list(anima_call *call)
{
    const anima_tokens *tokens = call->modules->tokens;
    anima_out_array(call->out, "tokens");
    size_t page_end = call->out->size + PAGE_BYTES;
    uint32_t i = anima_tokens_after(tokens, (uint64_t)anima_number(&call->args, "after"));
    for (; i < anima_tokens_count(tokens) && call->out->size < page_end; i++) {
        const anima_token *token = anima_tokens_at(tokens, i);
        anima_out_object(call->out, NULL);
        anima_out_text(call->out, "id", token->id);
        anima_token_write(token, call->out);
        if (anima_flag(&call->args, "uses"))
            anima_account_write(anima_token_account(token), call->out);
        anima_out_end_object(call->out);
    }
    anima_out_end_array(call->out);
    if (i < anima_tokens_count(tokens))
        anima_out_integer(call->out, "next", (int64_t)anima_tokens_at(tokens, i)->order - 1);
    return ANIMA_OK;
}

const anima_method anima_token_methods[] = {
    {"token.create", "Makes a token; see [Security](security.md).",
     "`token`, which is shown this once, and its `id`, `name`, `role`, `avatars` and `files`.",
     create_fields, ANIMA_ROLE_ADMIN, .lasting = true, .immediate = true, .secret = true, .work = 6,
     .run = on_create},
    {"token.revoke", "Ends a token, with its streams and its scheduled commands.", "`id`.",
     revoke_fields, ANIMA_ROLE_ADMIN, .lasting = true, .immediate = true, .secret = true,
     .run = on_revoke},
    {"token.list", "Lists the tokens, oldest first.",
     "`tokens` (`id`, `name`, `role`, `avatars`, `files`, and `charged_to` if it uses the share of "
     "another token; with `uses`, its [`share`](limits.md#shares) and what it `uses` of each "
     "shared "
     "limit). A list that passes 4 MiB ends there, and has `next`.",
     list_fields, ANIMA_ROLE_ADMIN, .immediate = true, .run = on_list},
    {0},
};
