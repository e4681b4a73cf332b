/* The methods `stream.*`, with which a renderer opens a stream and pulls its messages. */
#include "daemon/service/rpc/replies.h"
#include "daemon/service/table/method.h"

#include <stdlib.h>
#include <string.h>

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

static anima_status on_open(anima_call *call)
{
    anima_stream_settings settings = given_settings(call);
    uint64_t id;
    ANIMA_TRY(anima_stream_open(call->modules->streams, anima_grant_of(call), &settings,
                                anima_whole(&call->args, "format") == BINARY, &id, call->err));
    size_t start = call->out->size - 1; /* of the open result */
    anima_out_integer(call->out, "stream", (int64_t)id);
    anima_out_double(call->out, "tick_rate", anima_world_settings(call->world)->rate);
    if (!call->out->failed)
        hold_reply(call, id, call->out->bytes + start);
    return ANIMA_OK;
}

static anima_status on_set(anima_call *call)
{
    anima_stream *stream;
    ANIMA_TRY(given_stream(call, &stream));
    anima_stream_settings settings = given_settings(call);
    ANIMA_TRY(anima_stream_set(stream, &settings, call->err));
    hold_reply(call, (uint64_t)anima_number(&call->args, "stream"), "{");
    return ANIMA_OK;
}

static anima_status on_close(anima_call *call)
{
    anima_stream *stream;
    ANIMA_TRY(given_stream(call, &stream));
    anima_stream_close(stream);
    return ANIMA_OK;
}

/* A pull answers its caller by itself, since a binary message has no JSON around it. */
typedef struct {
    const anima_modules *modules;
    anima_caller caller;
    size_t size;
    char start[]; /* of a JSON response, up to where its outcome goes */
} pull_reply;

static void answer_pull(void *call, const anima_pull_answer *answer)
{
    pull_reply *reply = call;
    anima_out *out = reply->modules->pull_buffer;
    anima_out_clear(out);
    if (!answer->binary && (answer->message || answer->refusal)) {
        anima_out_raw(out, reply->start, reply->size);
        if (answer->refusal)
            anima_write_error(out, answer->refusal);
        else
            anima_out_json(out, "result", answer->message->bytes);
        anima_out_end_object(out);
    }
    anima_answer_caller(&reply->caller, answer->binary ? answer->message : out);
    free(reply);
}

static anima_pull given_pull(const anima_call *call)
{
    const cJSON *id = call->request->id;
    anima_pull pull = {.after = (uint64_t)anima_number(&call->args, "after"),
                       .chain = anima_flag(&call->args, "chain"),
                       .connection = call->connection,
                       .answer = answer_pull};
    pull.has_id = cJSON_IsNumber(id) && id->valuedouble >= 0 && id->valuedouble <= UINT32_MAX &&
                  id->valuedouble == floor(id->valuedouble);
    pull.id = pull.has_id ? (uint32_t)id->valuedouble : 0;
    return pull;
}

static anima_status on_next(anima_call *call)
{
    const anima_rpc_request *request = call->request;
    if (request->batched || request->key || !request->answered)
        return anima_fail(call->err, ANIMA_BAD_REQUEST,
                          "stream.next must be a request of its own: in no batch, with no key");
    anima_stream *stream;
    ANIMA_TRY(given_stream(call, &stream));
    pull_reply *reply = malloc(sizeof *reply + request->offset);
    if (!reply)
        return anima_no_memory(call->err);
    reply->modules = call->modules;
    reply->caller = request->reply->caller;
    reply->size = request->offset;
    memcpy(reply->start, request->reply->text.bytes, reply->size);

    anima_pull pull = given_pull(call);
    pull.call = reply;
    anima_status status = anima_stream_pull(stream, &pull, call->err);
    if (status == ANIMA_OK)
        request->reply->caller.answer = NULL;
    else
        free(reply);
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
     "`stream`, its id, and `tick_rate`.",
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
         {0}},
     ANIMA_QUERY, .unmetered = true, .run = on_next},

    {"stream.close", "Closes a stream, and refuses the pulls that wait on it.", NULL,
     (const anima_field[]){STREAM_FIELD, {0}},
     ANIMA_QUERY, .run = on_close},
    {0},
};
/* clang-format on */
