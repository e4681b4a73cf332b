#include "daemon/service/speech/decodes.h"

#include "core/base/digest.h"
#include "daemon/service/access.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/envelope.h"

#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* What a call asks to have decoded. */
typedef struct {
    const char *field; /* the name that it gave its audio under */
    const char *base64;
    anima_audio_piece piece; /* without its bytes */
    bool starts;             /* a speech, so that no state comes before it */
} audio_request;

struct anima_decode {
    anima_service *service;
    TAILQ_ENTRY(anima_decode) link;
    enum { WAITING, RUNNING, DONE } phase;
    uint64_t connection;
    uint64_t ticket; /* 0 once that is released */
    anima_tick tick; /* that its request is for */
    bool routed, scheduled;
    size_t bytes; /* its share of the list's */

    /* While it is running, these belong to the thread that runs it. */
    audio_request request;
    char *base64; /* the request's, until it is done */
    anima_audio_state before;
    uint64_t digest; /* of the request */
    anima_decoded_audio decoded;
    anima_error err; /* ANIMA_OK if all went well */

    char avatar[];
};

/* Requests ------------------------------------------------------------------------------------- */

bool anima_call_has_audio(const anima_call *call)
{
    const anima_args *args = &call->args;
    return anima_given(args, "audio") || anima_given(args, "wav") ||
           anima_given(args, "sample_rate");
}

static audio_request request_of(const anima_call *call)
{
    const anima_args *args = &call->args;
    const char *field = anima_given(args, "wav") ? "wav" : "audio", *text = anima_text(args, field);
    unsigned rate = anima_whole(args, "sample_rate");
    return (audio_request){field,
                           text ? text : "",
                           {.sample_rate = rate,
                            .channels = rate ? anima_whole_or(args, "channels", 1) : 0,
                            .flush = !text,
                            .last = !anima_flag(args, "more")},
                           strcmp(call->method->name, "speech.play") == 0};
}

static uint64_t digest_of(const audio_request *request)
{
    const anima_audio_piece *piece = &request->piece;
    uint64_t terms = (uint64_t)piece->sample_rate << 32 | piece->channels << 3 | piece->flush << 2 |
                     piece->last << 1 | request->starts;
    return anima_digest(terms, request->base64, strlen(request->base64));
}

static anima_status decode_request(const anima_host *host, const audio_request *request,
                                   const anima_audio_state *before, anima_decoded_audio *decoded,
                                   anima_error *err)
{
    if (!host->read_audio)
        return anima_fail(err, ANIMA_UNAVAILABLE, "%s: this host reads no audio", request->field);
    size_t length = strlen(request->base64);
    unsigned char *bytes = malloc(length + 1);
    if (!bytes)
        return anima_no_memory(err);
    anima_audio_piece piece = request->piece;
    piece.bytes = bytes;
    anima_status status =
        sodium_base642bin(bytes, length, request->base64, length, "=\r\n ", &piece.size, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0
            ? host->read_audio(before, &piece, decoded, err)
            : anima_fail(err, ANIMA_BAD_VALUE, "must be base64");
    free(bytes);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(err, "%s", request->field);
}

/* Running -------------------------------------------------------------------------------------- */

static void drop(anima_decodes *decodes, anima_decode *decode)
{
    TAILQ_REMOVE(&decodes->all, decode, link);
    decodes->bytes -= decode->bytes;
    anima_decoded_audio_free(&decode->decoded);
    free(decode->before.items);
    free(decode->base64);
    free(decode);
}

static const anima_audio_state *state_of(const anima_service *service, const char *avatar)
{
    static const anima_audio_state none;
    const anima_utterance *utterance =
        anima_utterance_of(&service->utterances, anima_world_find(service->world, avatar));
    return utterance ? &utterance->audio : &none;
}

/* That of the piece which will run last before this one, or else the avatar's present state. */
static const anima_audio_state *expected_state(const anima_decode *decode)
{
    anima_tick now = anima_world_tick(decode->service->world);
    anima_tick due = decode->tick > now ? decode->tick : now;
    const anima_decode *latest = NULL;
    for (const anima_decode *earlier = TAILQ_FIRST(&decode->service->decodes.all);
         earlier != decode; earlier = TAILQ_NEXT(earlier, link))
        if (earlier->phase == DONE && earlier->err.code == ANIMA_OK && earlier->tick <= due &&
            (!latest || earlier->tick >= latest->tick || latest->tick <= now) &&
            strcmp(earlier->avatar, decode->avatar) == 0)
            latest = earlier;
    return latest ? &latest->decoded.state : state_of(decode->service, decode->avatar);
}

void anima_decode_run(anima_decode *decode, const atomic_bool *cancelled)
{
    decode->digest = digest_of(&decode->request);
    decode->request.piece.cancelled = cancelled;
    if (decode->err.code == ANIMA_OK)
        decode->err.code = decode_request(&decode->service->host, &decode->request, &decode->before,
                                          &decode->decoded, &decode->err);
    if (decode->err.code != ANIMA_OK)
        anima_decoded_audio_free(&decode->decoded);
    free(decode->base64);
    decode->request.base64 = decode->base64 = NULL;
}

static void settle(anima_decode *decode)
{
    anima_decodes *decodes = &decode->service->decodes;
    const anima_decoded_audio *decoded = &decode->decoded;
    decode->phase = DONE;
    decode->bytes = decoded->voice.keys.count * sizeof *decoded->voice.keys.items +
                    decoded->state.count + decode->before.count + sizeof *decode;
    decodes->bytes += decode->bytes;
    if (decode->ticket == 0 && !decode->scheduled)
        drop(decodes, decode);
}

static void start(anima_decode *decode, anima_decode **slot)
{
    const anima_service *service = decode->service;
    const anima_audio_state *before = decode->request.starts ? NULL : expected_state(decode);
    if (before && !anima_audio_state_copy(&decode->before, before->items, before->count))
        (void)anima_no_memory(&decode->err);
    if (service->decodes.bytes > service->limits.scheduled_bytes)
        anima_error_set(&decode->err, ANIMA_LIMIT,
                        "the decoded audio that waits is past the limit of %u bytes",
                        service->limits.scheduled_bytes);
    decode->phase = RUNNING;
    if (!service->host.start_decode) {
        anima_decode_run(decode, NULL);
    } else if (service->host.start_decode(service->host.context, decode)) {
        *slot = decode;
        return;
    }
    settle(decode);
}

/* An avatar's pieces run one at a time, since each starts from the state that the last leaves. */
static void start_waiting(anima_decodes *decodes)
{
    for (anima_decode *decode = TAILQ_FIRST(&decodes->all), *next; decode; decode = next) {
        next = TAILQ_NEXT(decode, link);
        anima_decode **slot = NULL;
        bool may_start = decode->phase == WAITING;
        for (size_t i = 0; i < ANIMA_MAX_RUNNING_DECODES && may_start; i++) {
            if (decodes->running[i])
                may_start = strcmp(decodes->running[i]->avatar, decode->avatar) != 0;
            else
                slot = &decodes->running[i];
        }
        if (may_start && slot)
            start(decode, slot);
    }
}

void anima_decode_finish(anima_decode *decode)
{
    anima_service *service = decode->service;
    for (size_t i = 0; i < ANIMA_MAX_RUNNING_DECODES; i++)
        if (service->decodes.running[i] == decode)
            service->decodes.running[i] = NULL;
    settle(decode);
    start_waiting(&service->decodes);
    anima_resume_messages(service);
}

bool anima_service_is_decoding(const anima_service *service, uint64_t connection)
{
    const anima_decode *decode;
    TAILQ_FOREACH_REVERSE(decode, &service->decodes.all, anima_decode_list, link)
    if (decode->phase != DONE && decode->connection == connection && decode->ticket)
        return true;
    return false;
}

/* Before a request runs ------------------------------------------------------------------------ */

static bool has_decodes(const anima_decodes *decodes, const char *avatar)
{
    const anima_decode *decode = TAILQ_FIRST(&decodes->all);
    while (decode && strcmp(decode->avatar, avatar) != 0)
        decode = TAILQ_NEXT(decode, link);
    return decode != NULL;
}

/* The first from `decode` on that has been done for this request, or NULL. */
static anima_decode *find_done(anima_decode *decode, const char *avatar, uint64_t digest)
{
    while (decode && !(decode->phase == DONE && decode->digest == digest &&
                       strcmp(decode->avatar, avatar) == 0))
        decode = TAILQ_NEXT(decode, link);
    return decode;
}

/* A request that its own node has put on a route was decoded when it arrived. */
static bool take_over(const anima_call *call, const audio_request *request, uint64_t ticket)
{
    const char *avatar = anima_call_avatar_name(call);
    anima_decode *decode = TAILQ_FIRST(&call->service->decodes.all);
    for (uint64_t digest = decode ? digest_of(request) : 0;
         (decode = find_done(decode, avatar, digest)); decode = TAILQ_NEXT(decode, link)) {
        if (!decode->routed && !decode->scheduled && decode->connection == call->connection) {
            decode->ticket = ticket;
            return decode->routed = true;
        }
    }
    return false;
}

/* With no ticket, it is kept until its tick. If memory runs out, the request decodes for itself. */
static bool add(const anima_call *call, bool routed, uint64_t ticket)
{
    anima_service *service = call->service;
    const char *avatar = anima_call_avatar_name(call);
    audio_request request = request_of(call);
    bool ends_audio = !request.starts && (state_of(service, avatar)->count > 0 ||
                                          has_decodes(&service->decodes, avatar));
    bool is_elsewhere = service->cluster.route && !anima_world_find(service->world, avatar);
    if (!(anima_call_has_audio(call) || ends_audio) || (is_elsewhere && !routed))
        return false;
    if (routed && take_over(call, &request, ticket))
        return true;
    size_t size = strlen(avatar) + 1;
    anima_decode *decode = calloc(1, sizeof *decode + size);
    if (!decode || !(request.base64 = decode->base64 = strdup(request.base64))) {
        free(decode);
        return false;
    }
    decode->service = service;
    decode->connection = call->connection;
    decode->ticket = ticket;
    decode->tick = call->tick;
    decode->routed = routed;
    decode->scheduled = ticket == 0;
    decode->request = request;
    memcpy(decode->avatar, avatar, size);
    TAILQ_INSERT_TAIL(&service->decodes.all, decode, link);
    return true;
}

static bool takes_audio(const char *method)
{
    return strcmp(method, "speech.play") == 0 || strcmp(method, "speech.append") == 0;
}

/* A request that fails these checks is told so when it runs. */
static bool add_request(anima_service *service, const anima_caller *caller, const cJSON *json,
                        uint64_t ticket)
{
    const char *method = anima_request_text(json, "method");
    if (!method || !takes_audio(method))
        return false;
    anima_arena arena = {0};
    anima_error err;
    anima_call call = anima_new_call(service, &arena, &(anima_out){.failed = true}, &err);
    call.connection = caller->connection;
    double at = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(json, "at"));
    if (at > (double)call.tick && at <= ANIMA_MAX_INTEGER)
        call.tick = (anima_tick)at;
    bool added =
        anima_identify(&call, caller, anima_request_text(json, "token")) == ANIMA_OK &&
        anima_table_find(&service->table, method, &call.method, &err) == ANIMA_OK &&
        anima_check_call(&call, cJSON_GetObjectItemCaseSensitive(json, "params")) == ANIMA_OK &&
        add(&call, caller->routed, ticket);
    anima_arena_free(&arena);
    return added;
}

uint64_t anima_decode_ahead(anima_service *service, const anima_caller *caller,
                            const cJSON *message)
{
    uint64_t ticket = service->decodes.newest_ticket + 1;
    bool added = add_request(service, caller, message, ticket);
    for (const cJSON *item = cJSON_IsArray(message) ? message->child : NULL; item;
         item = item->next)
        added |= add_request(service, caller, item, ticket);
    if (!added)
        return 0;
    service->decodes.newest_ticket = ticket;
    start_waiting(&service->decodes);
    return ticket;
}

uint64_t anima_service_decode_routed(anima_service *service, const anima_caller *caller,
                                     const char *request)
{
    static const char head[] = "{\"method\":\"speech."; /* see anima_write_routed_request */
    anima_arena arena = {0};
    anima_error err;
    const cJSON *json;
    bool read =
        strncmp(request, head, strlen(head)) == 0 &&
        anima_read_json(request, strlen(request), UINT_MAX, &arena, &json, &err) == ANIMA_OK;
    uint64_t ticket = read ? anima_decode_ahead(service, caller, json) : 0;
    anima_arena_free(&arena);
    return ticket;
}

void anima_decode_scheduled(anima_service *service, const char *method, const char *params,
                            anima_tick tick)
{
    anima_arena arena = {0};
    anima_error err;
    anima_call call = anima_new_call(service, &arena, &(anima_out){.failed = true}, &err);
    const cJSON *json;
    bool is_ahead = tick > call.tick;
    call.tick = tick;
    if (is_ahead && takes_audio(method) &&
        anima_table_find(&service->table, method, &call.method, &err) == ANIMA_OK &&
        anima_read_json(params, strlen(params), UINT_MAX, &arena, &json, &err) == ANIMA_OK &&
        anima_check_call(&call, json) == ANIMA_OK && add(&call, false, 0))
        start_waiting(&service->decodes);
    anima_arena_free(&arena);
}

void anima_service_release_audio(anima_service *service, uint64_t ticket)
{
    anima_decodes *decodes = &service->decodes;
    for (anima_decode *decode = ticket ? TAILQ_FIRST(&decodes->all) : NULL, *next; decode;
         decode = next) {
        next = TAILQ_NEXT(decode, link);
        if (decode->ticket != ticket)
            continue;
        decode->ticket = 0;
        if (decode->phase != RUNNING && !decode->scheduled)
            drop(decodes, decode);
    }
}

/* When it runs --------------------------------------------------------------------------------- */

static bool is_same_state(const anima_audio_state *a, const anima_audio_state *b)
{
    return a->count == b->count && (a->count == 0 || memcmp(a->items, b->items, a->count) == 0);
}

anima_status anima_decode_audio(anima_call *call, const anima_audio_state *before,
                                anima_decoded_audio *decoded)
{
    anima_decodes *decodes = &call->service->decodes;
    audio_request request = request_of(call);
    anima_decode *decode = TAILQ_FIRST(&decodes->all);
    uint64_t digest = decode ? digest_of(&request) : 0;
    while ((decode = find_done(decode, anima_call_avatar_name(call), digest)) &&
           (decode->tick > call->tick || !is_same_state(&decode->before, before)))
        decode = TAILQ_NEXT(decode, link);
    if (!decode)
        return decode_request(&call->service->host, &request, before, decoded, call->err);
    *decoded = decode->decoded;
    *call->err = decode->err;
    decode->decoded = (anima_decoded_audio){0};
    drop(decodes, decode);
    return call->err->code;
}

anima_status anima_schedule_audio(anima_call *call)
{
    audio_request request = request_of(call);
    anima_decode *decode = TAILQ_FIRST(&call->service->decodes.all);
    uint64_t digest = decode ? digest_of(&request) : 0;
    while ((decode = find_done(decode, anima_call_avatar_name(call), digest)) &&
           (decode->scheduled || decode->tick != call->tick))
        decode = TAILQ_NEXT(decode, link);
    if (!decode)
        return ANIMA_OK;
    /* A later piece may yet meet a state in which it can be read. */
    if (decode->err.code == ANIMA_LIMIT || (decode->err.code != ANIMA_OK && request.starts)) {
        *call->err = decode->err;
        return decode->err.code;
    }
    decode->scheduled = true;
    anima_write_audio_warnings(&decode->decoded, NULL, call->out);
    return ANIMA_OK;
}

void anima_write_audio_warnings(const anima_decoded_audio *decoded, const char *further,
                                anima_out *out)
{
    if (decoded->warnings.count == 0 && !further)
        return;
    anima_out_array(out, "warnings");
    for (uint32_t i = 0; i < decoded->warnings.count; i++)
        anima_out_text(out, NULL, decoded->warnings.items[i]);
    if (further)
        anima_out_text(out, NULL, further);
    anima_out_end_array(out);
}

void anima_decodes_expire(anima_service *service)
{
    for (anima_decode *decode = TAILQ_FIRST(&service->decodes.all), *next; decode; decode = next) {
        next = TAILQ_NEXT(decode, link);
        if (decode->scheduled && decode->phase != RUNNING &&
            decode->tick < anima_world_tick(service->world))
            drop(&service->decodes, decode);
    }
}

void anima_decodes_free(anima_decodes *decodes)
{
    for (anima_decode *decode = TAILQ_FIRST(&decodes->all), *next; decode; decode = next) {
        next = TAILQ_NEXT(decode, link);
        drop(decodes, decode);
    }
}
