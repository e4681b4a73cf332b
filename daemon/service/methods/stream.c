/* The methods `stream.*`, with which a renderer opens a stream and pulls its messages. */
#include "daemon/service/base/alloc.h"
#include "daemon/service/rpc/replies.h"
#include "daemon/service/table/method.h"

#include <stdlib.h>

#define RATE_RANGE ANIMA_RANGE(ANIMA_MIN_STREAM_RATE, ANIMA_MAX_VALUE)

enum { JSON, BINARY };
static const char *const formats[] = {"json", "binary", NULL};

static const anima_field choice_fields[] = {
    {"avatar", &anima_name_type, .required = true},
    {"rate", &anima_number_type, RATE_RANGE},
    {0},
};

/* Reads one choice, which is an item of a list or, if it has a key, a member of an object. */
static anima_status read_choice(anima_call *call, const cJSON *item, anima_stream_choice *choice)
{
    anima_arg name = {.json = item}, rate = {.json = item, .field = &choice_fields[1]};
    const cJSON key = {.type = cJSON_String, .valuestring = item->string};
    if (item->string) {
        name.json = &key;
        ANIMA_TRY(anima_number_type.check(call, &rate));
    } else if (cJSON_IsObject(item)) {
        anima_args args;
        ANIMA_TRY(anima_check_args(call, choice_fields, item, &args));
        name.json = anima_arg_at(&args, "avatar")->json;
        rate.number = anima_number(&args, "rate");
    }
    ANIMA_TRY(anima_name_type.check(call, &name));
    *choice = (anima_stream_choice){name.json->valuestring, rate.number};
    return ANIMA_OK;
}

static anima_status check_choices(anima_call *call, anima_arg *arg)
{
    if (!cJSON_IsArray(arg->json) && !cJSON_IsObject(arg->json))
        return anima_wrong_type(call, arg->json, "an array of names, or an object of rates");
    anima_stream_choice *choices =
        ANIMA_NEW(call->arena, anima_stream_choice, (size_t)cJSON_GetArraySize(arg->json));
    if (!choices)
        return anima_no_memory(call->err);
    for (const cJSON *item = arg->json->child; item; item = item->next, arg->count++)
        if (read_choice(call, item, &choices[arg->count]) != ANIMA_OK)
            return anima_error_within(call->err, "item %u", arg->count);
    arg->stream_choices = choices;
    return ANIMA_OK;
}

static const anima_type choices_type = {
    "list of names, patterns and {avatar, rate}; or an object of name to rate",
    "\"type\":[\"array\",\"object\"]", check_choices};

static anima_status check_name(void *context, const char *name, bool exists)
{
    anima_call *call = context;
    anima_avatar *avatar;
    if (exists || anima_flag(&call->args, "wait"))
        return anima_grant_check_avatar(anima_grant_of(call), name, call->err);
    return anima_find_avatar(call->modules->directory, anima_grant_of(call), name, &avatar,
                             call->err);
}

static anima_stream_settings given_settings(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *avatars = anima_arg_at(args, "avatars");
    return (anima_stream_settings){.choices = avatars->stream_choices,
                                   .choice_count = avatars->count,
                                   .rate = anima_number(args, "rate"),
                                   .check_name = check_name,
                                   .context = call};
}

static anima_status given_stream(anima_call *call, anima_stream **stream)
{
    return anima_stream_find(call->modules->streams, (uint64_t)anima_number(&call->args, "stream"),
                             anima_grant_of(call), stream, call->err);
}

/* A command that follows the reply may go straight to an avatar's owner, which must by then know
 * that this stream needs its events. */
static void hold_reply(anima_call *call, uint64_t id, const char *open_result)
{
    anima_pending **held = anima_streams_hold_reply(call->modules->streams, id, open_result);
    if (held)
        (void)anima_call_defer(call, held); /* failing that, it is answered at once */
}

/* Patterns are tried on every avatar. */
enum { AVATARS_TRIED_PER_WORK = 16, WATCHES_PER_WORK = 4 };

static uint32_t count_watches(const anima_call *call)
{
    return anima_streams_count(call->modules->streams).watches;
}

/* Tells the call's batch what it cost to choose avatars, and to change the count of watches. */
static void count_work(anima_call *call, bool may_list, uint32_t watches_before)
{
    const anima_directory *directory = call->modules->directory;
    size_t tried = may_list ? (size_t)directory->ops->count_avatars(directory, NULL) : 0;
    size_t changed = (size_t)llabs((long long)count_watches(call) - watches_before);
    call->work += tried / AVATARS_TRIED_PER_WORK + changed / WATCHES_PER_WORK;
}

/* Whether the stream may choose by a pattern. It keeps its choices if it is given none. */
static bool may_list(const anima_stream_settings *settings)
{
    for (size_t i = 0; i < settings->choice_count; i++)
        if (anima_choice_is_pattern(&settings->choices[i]))
            return true;
    return !settings->choices;
}

static uint64_t token_number(const anima_call *call)
{
    return call->token ? anima_name_hash(call->token->id) : 0;
}

static anima_status on_open(anima_call *call)
{
    anima_stream_settings settings = given_settings(call);
    const anima_caller *caller = call->request ? &call->request->reply->caller : &(anima_caller){0};
    const anima_stream_owner owner = {anima_grant_of(call), token_number(call),
                                      anima_account_of(call), call->connection, caller->sender};
    uint64_t id;
    uint32_t watches = count_watches(call);
    anima_status status =
        anima_stream_open(call->modules->streams, &owner, &settings,
                          anima_whole(&call->args, "format") == BINARY, &id, call->err);
    count_work(call, may_list(&settings), watches);
    ANIMA_TRY(status);
    size_t start = call->out->size - 1; /* of the open result */
    anima_out_integer(call->out, "stream", (int64_t)id);
    anima_out_double(call->out, "tick_rate", anima_world_settings(call->world)->rate);
    if (caller->takes_credit)
        anima_out_integer(call->out, "credit",
                          anima_streams_config_of(call->modules->streams)->limits.pulls);
    if (!call->out->failed)
        hold_reply(call, id, call->out->bytes + start);
    return ANIMA_OK;
}

static anima_status on_set(anima_call *call)
{
    anima_stream *stream;
    ANIMA_TRY(given_stream(call, &stream));
    anima_stream_settings settings = given_settings(call);
    uint32_t watches = count_watches(call);
    anima_status status = anima_stream_set(stream, &settings, call->err);
    count_work(call, may_list(&settings), watches);
    ANIMA_TRY(status);
    hold_reply(call, (uint64_t)anima_number(&call->args, "stream"), "{");
    return ANIMA_OK;
}

static anima_status on_close(anima_call *call)
{
    anima_stream *stream;
    ANIMA_TRY(given_stream(call, &stream));
    uint32_t watches = count_watches(call);
    anima_stream_close(stream);
    count_work(call, false, watches);
    return ANIMA_OK;
}

/* A pull of the streams' own sender, for a caller that has none. */
typedef struct {
    anima_pull pull;
    anima_caller caller;
} local_pull;

static void answer_locally(anima_pull *pull, const anima_pull_answer *answer)
{
    local_pull *local = (local_pull *)pull;
    anima_answer_caller(&local->caller, anima_pull_answer_text(pull, answer));
    if (!answer->last)
        return;
    anima_out_free(&pull->response);
    free(local);
}

static anima_status pull_locally(anima_call *call, const anima_pull *pull)
{
    local_pull *local = ANIMA_ALLOC(local_pull, *pull, call->request->reply->caller);
    if (!local)
        return anima_no_memory(call->err);
    local->pull.answer = answer_locally;
    anima_status status = anima_streams_pull(call->modules->streams, &local->pull, call->err);
    if (status != ANIMA_OK)
        free(local);
    return status;
}

/* A pull is answered by a sender and not by the service, since a binary message has no JSON around
 * it, and credit brings many messages. */
static anima_status on_next(anima_call *call)
{
    const anima_rpc_request *request = call->request;
    anima_caller *caller = &request->reply->caller;
    if (request->batched || request->key || !request->answered)
        return anima_fail(call->err, ANIMA_BAD_REQUEST,
                          "stream.next must be a request of its own: in no batch, with no key");
    anima_pull pull = {.stream = (uint64_t)anima_number(&call->args, "stream"),
                       .after = (uint64_t)anima_number(&call->args, "after"),
                       .credit = (uint32_t)anima_number(&call->args, "credit"),
                       .chain = anima_flag(&call->args, "chain"),
                       .connection = call->connection,
                       .token = token_number(call),
                       .checked = true};
    if (pull.credit > 1 && !caller->takes_credit)
        return anima_fail(call->err, ANIMA_BAD_REQUEST,
                          "credit: only a WebSocket can bring many messages for one request");
    anima_stream *stream;
    ANIMA_TRY(given_stream(call, &stream));
    anima_pull_set_id(&pull, request->id);
    anima_out_raw(&pull.response, request->reply->text.bytes, request->offset);
    anima_status status = pull.response.failed ? anima_no_memory(call->err) : ANIMA_OK;
    if (status == ANIMA_OK && caller->take_pull)
        caller->take_pull(caller->target, &pull);
    else if (status == ANIMA_OK)
        status = pull_locally(call, &pull);
    if (status == ANIMA_OK)
        caller->answer = NULL;
    else
        anima_out_free(&pull.response);
    return status;
}

/* clang-format off */
#define STREAM_FIELD                                                                               \
    {"stream", &anima_integer_type, "The id that `stream.open` gave.", .required = true,           \
     ANIMA_RANGE(0, ANIMA_MAX_INTEGER)}
#define WAIT_FIELD                                                                                 \
    {"wait", &anima_flag_type, "Allow names that no avatar has yet.", .fallback = "false"}

const anima_method anima_stream_methods[] = {
    {"stream.open", "Opens a stream of poses and events; see [Streams](streams.md).",
     "`stream`, its id, and `tick_rate`. Over a WebSocket also `credit`, the most that may be granted.",
     (const anima_field[]){
         {"avatars", &choices_type, "Which avatars it carries.", .required = true},
         {"rate", &anima_number_type,
          "Poses a second, for avatars with no rate of their own. By default, the tick rate.",
          RATE_RANGE},
         {"format", &anima_choice_type, "Of its messages.", .choices = formats,
          .fallback = "\"json\""},
         WAIT_FIELD,
         {0}},
     ANIMA_QUERY, .run = on_open},

    {"stream.set", "Changes a stream's avatars or their rates.", NULL,
     (const anima_field[]){
         STREAM_FIELD,
         {"avatars", &choices_type, "Replaces the whole list."},
         {"rate", &anima_number_type, "Poses a second, for avatars with no rate of their own.",
          RATE_RANGE},
         WAIT_FIELD,
         {0}},
     ANIMA_QUERY, .run = on_set},

    {"stream.next", "Waits for a stream's next message. It cannot be in a batch or have a `key`.",
     "`seq`, `base`, `frames` and `events`, and where there are any, `gone` and `held`. A binary "
     "stream answers with [bytes](binary-format.md) instead.",
     (const anima_field[]){
         STREAM_FIELD,
         {"after", &anima_integer_type, "The `seq` of the newest message applied.",
          ANIMA_RANGE(0, ANIMA_MAX_INTEGER), .fallback = "0"},
         {"chain", &anima_flag_type, "Build on the message before, even if it is still on its way.",
          .fallback = "false"},
         {"credit", &anima_integer_type,
          "Over a WebSocket, how many messages answer this request.",
          ANIMA_RANGE(1, ANIMA_MAX_CREDIT), .fallback = "1"},
         {0}},
     ANIMA_QUERY, .unmetered = true, .run = on_next},

    {"stream.close", "Closes a stream, and refuses the pulls that wait on it.", NULL,
     (const anima_field[]){STREAM_FIELD, {0}},
     ANIMA_QUERY, .run = on_close},
    {0},
};
/* clang-format on */
