#include "daemon/service/speech/decodes.h"

#include "daemon/service/base/alloc.h"

#include <string.h>
#include <sys/queue.h>

/* Half of libuv's threads, since those also serve the disk. */
enum { MOST_RUNNING = 2 };

struct anima_decode {
    anima_decodes *decodes;
    TAILQ_ENTRY(anima_decode) link;
    enum { WAITING, RUNNING, DONE } phase;
    uint64_t connection;
    uint64_t ticket; /* 0 once the ticket is released */
    anima_tick tick; /* when its request is to run */
    bool admitted, scheduled;
    size_t bytes;        /* its part of the queue's `bytes` */
    anima_charge charge; /* for the same */

    /* While the piece is running, these belong to the thread that runs it. */
    anima_audio_request request;
    char *base64; /* a copy of the request's text, freed once it is decoded */
    anima_audio_state before;
    uint64_t digest; /* of the request */
    anima_decoded_audio decoded;
    anima_error err; /* ANIMA_OK if all went well */

    char avatar[];
};

struct anima_decodes {
    const anima_service_env *env;
    const anima_utterances *utterances;
    void (*on_done)(void *context);
    void *context;
    TAILQ_HEAD(decode_list, anima_decode) all; /* oldest first */
    anima_decode *running[MOST_RUNNING];
    size_t bytes;
};

anima_decodes *anima_decodes_new(const anima_service_env *env, const anima_utterances *utterances,
                                 void (*on_done)(void *context), void *context)
{
    anima_decodes *decodes = ANIMA_ALLOC(anima_decodes, env, utterances, on_done, context);
    if (decodes)
        TAILQ_INIT(&decodes->all);
    return decodes;
}

size_t anima_decodes_bytes(const anima_decodes *decodes)
{
    return decodes->bytes;
}

/* Running ------------------------------------------------------------------------------------- */

static void drop(anima_decodes *decodes, anima_decode *decode)
{
    TAILQ_REMOVE(&decodes->all, decode, link);
    decodes->bytes -= decode->bytes;
    anima_charge_release(&decode->charge);
    anima_decoded_audio_free(&decode->decoded);
    free(decode->before.items);
    free(decode->base64);
    free(decode);
}

static const anima_audio_state *state_of(const anima_decodes *decodes, const char *avatar)
{
    static const anima_audio_state none;
    const anima_utterance *utterance =
        anima_utterance_of(decodes->utterances, anima_world_find(decodes->env->world, avatar));
    return utterance ? &utterance->audio : &none;
}

/* Returns the state that the avatar's previous piece will leave, or else its present state. */
static const anima_audio_state *expected_state(const anima_decode *decode)
{
    anima_tick now = anima_world_tick(decode->decodes->env->world);
    anima_tick due = decode->tick > now ? decode->tick : now;
    const anima_decode *latest = NULL;
    for (const anima_decode *earlier = TAILQ_FIRST(&decode->decodes->all); earlier != decode;
         earlier = TAILQ_NEXT(earlier, link))
        if (earlier->phase == DONE && earlier->err.code == ANIMA_OK && earlier->tick <= due &&
            (!latest || earlier->tick >= latest->tick || latest->tick <= now) &&
            strcmp(earlier->avatar, decode->avatar) == 0)
            latest = earlier;
    return latest ? &latest->decoded.state : state_of(decode->decodes, decode->avatar);
}

void anima_decode_run(anima_decode *decode, const atomic_bool *cancelled)
{
    decode->digest = anima_audio_request_digest(&decode->request);
    decode->request.piece.cancelled = cancelled;
    if (decode->err.code == ANIMA_OK)
        decode->err.code =
            anima_audio_request_decode(&decode->decodes->env->host, &decode->request,
                                       &decode->before, &decode->decoded, &decode->err);
    if (decode->err.code != ANIMA_OK)
        anima_decoded_audio_free(&decode->decoded);
    free(decode->base64);
    decode->request.base64 = decode->base64 = NULL;
}

static void mark_done(anima_decode *decode)
{
    anima_decodes *decodes = decode->decodes;
    const anima_decoded_audio *decoded = &decode->decoded;
    decode->phase = DONE;
    decode->bytes = decoded->voice.keys.count * sizeof *decoded->voice.keys.items +
                    decoded->state.count + decode->before.count + sizeof *decode;
    decodes->bytes += decode->bytes;
    anima_charge_set(&decode->charge, decode->charge.account, ANIMA_SHARED_AUDIO_BYTES,
                     decode->bytes);
    if (decode->ticket == 0 && !decode->scheduled)
        drop(decodes, decode);
}

static void start(anima_decode *decode, anima_decode **slot)
{
    const anima_decodes *decodes = decode->decodes;
    const anima_service_env *env = decodes->env;
    const anima_audio_state *before = decode->request.starts ? NULL : expected_state(decode);
    if (before && !anima_audio_state_copy(&decode->before, before->items, before->count))
        (void)anima_no_memory(&decode->err);
    if (decodes->bytes > env->limits.scheduled_bytes)
        anima_error_set(&decode->err, ANIMA_LIMIT,
                        "the decoded audio that waits is past the limit of %u bytes",
                        env->limits.scheduled_bytes);
    else /* a refusal stays in the piece's error, until its request runs */
        (void)anima_account_check(decode->charge.account, ANIMA_SHARED_AUDIO_BYTES, 0,
                                  env->limits.scheduled_bytes, &decode->err);
    decode->phase = RUNNING;
    if (!env->host.start_decode) {
        anima_decode_run(decode, NULL);
    } else if (env->host.start_decode(env->host.context, decode)) {
        *slot = decode;
        return;
    }
    mark_done(decode);
}

/* An avatar's pieces run one at a time, since each starts from the state that the last leaves. */
void anima_decodes_start(anima_decodes *decodes)
{
    for (anima_decode *decode = TAILQ_FIRST(&decodes->all), *next; decode; decode = next) {
        next = TAILQ_NEXT(decode, link);
        anima_decode **slot = NULL;
        bool may_start = decode->phase == WAITING;
        for (size_t i = 0; i < MOST_RUNNING && may_start; i++) {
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
    anima_decodes *decodes = decode->decodes;
    for (size_t i = 0; i < MOST_RUNNING; i++)
        if (decodes->running[i] == decode)
            decodes->running[i] = NULL;
    mark_done(decode);
    anima_decodes_start(decodes);
    decodes->on_done(decodes->context);
}

bool anima_decodes_are_busy(const anima_decodes *decodes, uint64_t connection)
{
    const anima_decode *decode;
    TAILQ_FOREACH_REVERSE(decode, &decodes->all, decode_list, link)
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

/* Returns the first finished piece that matches, starting at `decode`; or NULL. */
static anima_decode *find_done(anima_decode *decode, const char *avatar, uint64_t digest)
{
    while (decode && !(decode->phase == DONE && decode->digest == digest &&
                       strcmp(decode->avatar, avatar) == 0))
        decode = TAILQ_NEXT(decode, link);
    return decode;
}

/* An admitted request that comes back to the service where it arrived reuses its first decode. */
static bool take_over(const anima_call *call, const anima_audio_request *request, uint64_t ticket)
{
    const char *avatar = anima_call_avatar_name(call);
    anima_decode *decode = TAILQ_FIRST(&call->modules->decodes->all);
    for (uint64_t digest = decode ? anima_audio_request_digest(request) : 0;
         (decode = find_done(decode, avatar, digest)); decode = TAILQ_NEXT(decode, link)) {
        if (!decode->admitted && !decode->scheduled && decode->connection == call->connection) {
            decode->ticket = ticket;
            return decode->admitted = true;
        }
    }
    return false;
}

bool anima_decodes_add(const anima_call *call, bool admitted, uint64_t ticket)
{
    anima_decodes *decodes = call->modules->decodes;
    const char *avatar = anima_call_avatar_name(call);
    anima_audio_request request = anima_audio_request_of(call);
    bool ends_audio =
        !request.starts && (state_of(decodes, avatar)->count > 0 || has_decodes(decodes, avatar));
    if (!anima_call_has_audio(call) && !ends_audio)
        return false;
    if (admitted && take_over(call, &request, ticket))
        return true;
    size_t size = strlen(avatar) + 1;
    anima_decode *decode = calloc(1, sizeof *decode + size);
    if (!decode || !(request.base64 = decode->base64 = strdup(request.base64))) {
        free(decode);
        return false;
    }
    decode->decodes = decodes;
    decode->connection = call->connection;
    decode->ticket = ticket;
    decode->tick = call->tick;
    decode->admitted = admitted;
    decode->scheduled = ticket == 0;
    decode->request = request;
    anima_charge_set(&decode->charge, anima_account_of(call), ANIMA_SHARED_AUDIO_BYTES, 0);
    memcpy(decode->avatar, avatar, size);
    TAILQ_INSERT_TAIL(&decodes->all, decode, link);
    return true;
}

void anima_decodes_release(anima_decodes *decodes, uint64_t ticket)
{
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
    anima_decodes *decodes = call->modules->decodes;
    anima_audio_request request = anima_audio_request_of(call);
    anima_decode *decode = TAILQ_FIRST(&decodes->all);
    uint64_t digest = decode ? anima_audio_request_digest(&request) : 0;
    while ((decode = find_done(decode, anima_call_avatar_name(call), digest)) &&
           (decode->tick > call->tick || !is_same_state(&decode->before, before)))
        decode = TAILQ_NEXT(decode, link);
    if (!decode)
        return anima_audio_request_decode(&call->modules->env->host, &request, before, decoded,
                                          call->err);
    *decoded = decode->decoded;
    *call->err = decode->err;
    decode->decoded = (anima_decoded_audio){0};
    drop(decodes, decode);
    return call->err->code;
}

anima_status anima_schedule_audio(anima_call *call)
{
    anima_audio_request request = anima_audio_request_of(call);
    anima_decode *decode = TAILQ_FIRST(&call->modules->decodes->all);
    uint64_t digest = decode ? anima_audio_request_digest(&request) : 0;
    while ((decode = find_done(decode, anima_call_avatar_name(call), digest)) &&
           (decode->scheduled || decode->tick != call->tick))
        decode = TAILQ_NEXT(decode, link);
    if (!decode)
        return ANIMA_OK;
    /* A piece that continues a speech may still meet a state in which it can be decoded. */
    if (decode->err.code == ANIMA_LIMIT || (decode->err.code != ANIMA_OK && request.starts)) {
        *call->err = decode->err;
        return decode->err.code;
    }
    decode->scheduled = true;
    anima_write_audio_warnings(&decode->decoded, NULL, call->out);
    return ANIMA_OK;
}

void anima_decodes_expire(anima_decodes *decodes)
{
    for (anima_decode *decode = TAILQ_FIRST(&decodes->all), *next; decode; decode = next) {
        next = TAILQ_NEXT(decode, link);
        if (decode->scheduled && decode->phase != RUNNING &&
            decode->tick < anima_world_tick(decodes->env->world))
            drop(decodes, decode);
    }
}

void anima_decodes_free(anima_decodes *decodes)
{
    if (!decodes)
        return;
    for (anima_decode *decode = TAILQ_FIRST(&decodes->all), *next; decode; decode = next) {
        next = TAILQ_NEXT(decode, link);
        drop(decodes, decode);
    }
    free(decodes);
}
