#include "daemon/service/speech/decodes.h"

#include "daemon/service/base/alloc.h"

#include <string.h>
#include <sys/queue.h>

enum {
    /* For one avatar. Further pieces are decoded when their requests run. */
    MOST_PIECES = 1000,
    /* What the service's own thread may decode for a client: two seconds of 48 kHz stereo. */
    MOST_SAMPLES_HERE = 192000,
    WORK_PER_LEVEL = 20,
};

/* The pieces of one avatar. It is freed with the last of them. */
typedef struct {
    struct anima_decode_list pieces; /* oldest first */
    uint32_t count;
    char avatar[];
} avatar_pieces;

typedef struct anima_decode {
    anima_job job;
    anima_decodes *decodes;
    avatar_pieces *group;
    anima_ticket *ticket; /* NULL once that is released */
    TAILQ_ENTRY(anima_decode) link, in_group, in_ticket;
    enum { WAITING, RUNNING, DONE } phase;
    uint64_t connection;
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
} anima_decode;

struct anima_decodes {
    const anima_service_env *env;
    const anima_utterances *utterances;
    anima_jobs *jobs;
    struct anima_decode_list all;
    anima_names by_avatar;
    size_t bytes;
};

anima_decodes *anima_decodes_new(const anima_service_env *env, const anima_utterances *utterances,
                                 anima_jobs *jobs)
{
    anima_decodes *decodes = ANIMA_ALLOC(anima_decodes, env, utterances, jobs);
    if (decodes)
        TAILQ_INIT(&decodes->all);
    return decodes;
}

size_t anima_decodes_bytes(const anima_decodes *decodes)
{
    return decodes->bytes;
}

/* Running ------------------------------------------------------------------------------------- */

static void start_if_next(anima_decode *decode);

static void leave_ticket(anima_decode *decode)
{
    if (decode->ticket)
        TAILQ_REMOVE(&decode->ticket->pieces, decode, in_ticket);
    decode->ticket = NULL;
}

static void drop(anima_decodes *decodes, anima_decode *decode)
{
    avatar_pieces *group = decode->group;
    anima_decode *next = TAILQ_NEXT(decode, in_group);
    leave_ticket(decode);
    TAILQ_REMOVE(&decodes->all, decode, link);
    TAILQ_REMOVE(&group->pieces, decode, in_group);
    if (--group->count == 0) {
        anima_names_remove(&decodes->by_avatar, group->avatar);
        free(group);
    }
    if (decode->phase == WAITING)
        start_if_next(next);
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
    for (const anima_decode *earlier = TAILQ_FIRST(&decode->group->pieces); earlier != decode;
         earlier = TAILQ_NEXT(earlier, in_group))
        if (earlier->phase == DONE && earlier->err.code == ANIMA_OK && earlier->tick <= due &&
            (!latest || earlier->tick >= latest->tick || latest->tick <= now))
            latest = earlier;
    return latest ? &latest->decoded.state : state_of(decode->decodes, decode->group->avatar);
}

static void run(anima_job *job, const atomic_bool *cancelled)
{
    anima_decode *decode = ANIMA_CONTAINER(job, anima_decode, job);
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
}

static void finish(anima_job *job)
{
    anima_decode *decode = ANIMA_CONTAINER(job, anima_decode, job);
    anima_ticket *ticket = decode->ticket;
    mark_done(decode);
    start_if_next(TAILQ_NEXT(decode, in_group));
    if (ticket && anima_ticket_is_busy(ticket))
        start_if_next(TAILQ_NEXT(decode, in_ticket));
    else if (ticket)
        ticket->on_done(ticket);
    else if (!decode->scheduled)
        drop(decode->decodes, decode);
}

static void start(anima_decode *decode)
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
    if (anima_jobs_are_on(decodes->jobs)) {
        anima_jobs_add(decodes->jobs, &decode->job, strlen(decode->base64));
        return;
    }
    run(&decode->job, NULL);
    mark_done(decode);
}

static bool is_done(const anima_decode *decode)
{
    return !decode || decode->phase == DONE;
}

/* An avatar's pieces go in order, since each starts from the state that the last leaves. A
 * message's do so that it has only one job at a time. `decode` may be NULL. */
static void start_if_next(anima_decode *decode)
{
    if (decode && decode->phase == WAITING &&
        is_done(TAILQ_PREV(decode, anima_decode_list, in_group)) &&
        (!decode->ticket || is_done(TAILQ_PREV(decode, anima_decode_list, in_ticket))))
        start(decode);
}

/* Before a request runs ------------------------------------------------------------------------ */

void anima_ticket_init(anima_ticket *ticket, void (*on_done)(anima_ticket *))
{
    TAILQ_INIT(&ticket->pieces);
    ticket->on_done = on_done;
}

bool anima_ticket_is_busy(const anima_ticket *ticket)
{
    return !is_done(TAILQ_LAST(&ticket->pieces, anima_decode_list));
}

static anima_decode *first_piece(const anima_call *call)
{
    const avatar_pieces *group =
        anima_names_find(&call->modules->decodes->by_avatar, anima_call_avatar_name(call));
    return group ? TAILQ_FIRST(&group->pieces) : NULL;
}

/* Returns the avatar's first finished piece that matches, starting at `decode`; or NULL. */
static anima_decode *find_done(anima_decode *decode, uint64_t digest)
{
    while (decode && !(decode->phase == DONE && decode->digest == digest))
        decode = TAILQ_NEXT(decode, in_group);
    return decode;
}

/* An admitted request that comes back to the service where it arrived reuses its first decode. */
static bool take_over(const anima_call *call, const anima_audio_request *request,
                      anima_ticket *ticket)
{
    anima_decode *decode = first_piece(call);
    for (uint64_t digest = decode ? anima_audio_request_digest(request) : 0;
         (decode = find_done(decode, digest)); decode = TAILQ_NEXT(decode, in_group)) {
        if (!decode->admitted && !decode->scheduled && decode->connection == call->connection) {
            leave_ticket(decode);
            decode->ticket = ticket;
            TAILQ_INSERT_HEAD(&ticket->pieces, decode, in_ticket);
            return decode->admitted = true;
        }
    }
    return false;
}

static bool join_group(anima_decode *decode, const char *avatar)
{
    anima_names *groups = &decode->decodes->by_avatar;
    avatar_pieces *group = anima_names_find(groups, avatar);
    if (!group && (group = ANIMA_NEW_NAMED(groups, avatar_pieces, avatar, avatar)))
        TAILQ_INIT(&group->pieces);
    if (!group || group->count >= MOST_PIECES)
        return false;
    TAILQ_INSERT_TAIL(&group->pieces, decode, in_group);
    group->count++;
    decode->group = group;
    return true;
}

void anima_decodes_add(const anima_call *call, bool admitted, anima_ticket *ticket)
{
    anima_decodes *decodes = call->modules->decodes;
    const char *avatar = anima_call_avatar_name(call);
    anima_audio_request request = anima_audio_request_of(call);
    bool ends_audio =
        !request.starts && (state_of(decodes, avatar)->count > 0 || first_piece(call));
    if ((!anima_call_has_audio(call) && !ends_audio) ||
        (admitted && take_over(call, &request, ticket)))
        return;
    char *base64 = strdup(request.base64);
    request.base64 = base64;
    anima_decode *decode =
        ANIMA_ALLOC(anima_decode, {run, finish}, decodes, .ticket = ticket,
                    .connection = call->connection, .tick = call->tick, .admitted = admitted,
                    .scheduled = !ticket, .request = request, .base64 = base64);
    if (!base64 || !decode || !join_group(decode, avatar)) {
        free(base64);
        free(decode);
        return;
    }
    anima_charge_set(&decode->charge, anima_account_of(call), ANIMA_SHARED_AUDIO_BYTES, 0);
    TAILQ_INSERT_TAIL(&decodes->all, decode, link);
    if (ticket)
        TAILQ_INSERT_TAIL(&ticket->pieces, decode, in_ticket);
    start_if_next(decode);
}

/* The newest goes first, so that none is started only to be dropped. */
void anima_ticket_release(anima_ticket *ticket)
{
    for (anima_decode *decode; (decode = TAILQ_LAST(&ticket->pieces, anima_decode_list));) {
        leave_ticket(decode);
        if (decode->phase != RUNNING && !decode->scheduled)
            drop(decode->decodes, decode);
    }
}

/* When it runs --------------------------------------------------------------------------------- */

static bool is_same_state(const anima_audio_state *a, const anima_audio_state *b)
{
    return a->count == b->count && (a->count == 0 || memcmp(a->items, b->items, a->count) == 0);
}

static anima_status decode_here(anima_call *call, anima_audio_request *request,
                                const anima_audio_state *before, anima_decoded_audio *decoded)
{
    if (call->connection != 0 && anima_jobs_are_on(call->modules->decodes->jobs))
        request->piece.most_samples = MOST_SAMPLES_HERE;
    anima_status status =
        anima_audio_request_decode(&call->modules->env->host, request, before, decoded, call->err);
    call->work += (size_t)decoded->voice.keys.count * WORK_PER_LEVEL;
    if (status == ANIMA_LIMIT && request->piece.most_samples)
        return anima_error_within(call->err, "it did not follow the piece that it was decoded for");
    return status;
}

anima_status anima_decode_audio(anima_call *call, const anima_audio_state *before,
                                anima_decoded_audio *decoded)
{
    anima_decodes *decodes = call->modules->decodes;
    anima_audio_request request = anima_audio_request_of(call);
    anima_decode *decode = first_piece(call);
    uint64_t digest = decode ? anima_audio_request_digest(&request) : 0;
    while ((decode = find_done(decode, digest)) &&
           (decode->tick > call->tick || !is_same_state(&decode->before, before)))
        decode = TAILQ_NEXT(decode, in_group);
    if (!decode)
        return decode_here(call, &request, before, decoded);
    *decoded = decode->decoded;
    *call->err = decode->err;
    decode->decoded = (anima_decoded_audio){0};
    drop(decodes, decode);
    return call->err->code;
}

anima_status anima_schedule_audio(anima_call *call)
{
    anima_audio_request request = anima_audio_request_of(call);
    anima_decode *decode = first_piece(call);
    uint64_t digest = decode ? anima_audio_request_digest(&request) : 0;
    while ((decode = find_done(decode, digest)) &&
           (decode->scheduled || decode->tick != call->tick))
        decode = TAILQ_NEXT(decode, in_group);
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
    for (anima_decode *decode; (decode = TAILQ_LAST(&decodes->all, anima_decode_list));)
        drop(decodes, decode);
    anima_names_free(&decodes->by_avatar);
    free(decodes);
}
