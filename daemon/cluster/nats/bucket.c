/* Turns each operation on a bucket into a JetStream request, and its reply into a result. */
#include "daemon/cluster/nats/bucket.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_UNDER_WAY = 256,
    LARGEST_VALUE = 256 << 10,
    JSON_BYTES = 512,
    /* JetStream's numbers for errors. */
    ACCOUNT_IS_FULL = 10002,
    SERVER_IS_FULL = 10023,
    NO_SUCH_MESSAGE = 10037,
    STORAGE_IS_FULL = 10047,
    NO_SUCH_STREAM = 10059,
    WRONG_LAST_SEQUENCE = 10071,
    /* From NATS 2.11, while a write with the same id or key is still being replicated. */
    ID_IN_FLIGHT = 10158,
    KEY_IN_FLIGHT = 10164,
};

typedef enum { CALL, OPEN, WRITE, READ } job_kind;

struct anima_kv_job {
    anima_kv_job *next;
    anima_bucket *bucket;
    job_kind kind;
    anima_kv_done *done;
    void *context;
    uint64_t expected;
    bool deletes;
    const char *subject, *note; /* in `bytes`, after the value */
    size_t size;
    char bytes[];
};

uint64_t anima_json_count(const cJSON *object, const char *name)
{
    double number = cJSON_GetNumberValue(anima_json_get(object, name));
    return number > 0 && number < 0x1p63 ? (uint64_t)number : 0;
}

size_t anima_bucket_room(const anima_bucket *bucket)
{
    size_t half = bucket->nats->max_payload / 2; /* a read brings it back in base64 */
    return half < LARGEST_VALUE ? half : LARGEST_VALUE;
}

static void fail(anima_kv_done *done, void *context, const char *failure)
{
    if (done)
        done(context, &(anima_kv_result){ANIMA_KV_UNKNOWN, failure});
}

/* Answers ------------------------------------------------------------------------------------- */

/* Decodes base64 into new memory that ends in a NUL. NULL if the text is not base64, or memory runs
 * out. */
static char *decode(const cJSON *json, size_t *size)
{
    const char *text = cJSON_IsString(json) ? json->valuestring : "";
    size_t length = strlen(text);
    char *bytes = malloc(length + 1);
    if (bytes && sodium_base642bin((unsigned char *)bytes, length, text, length, NULL, size, NULL,
                                   sodium_base64_VARIANT_ORIGINAL) == 0) {
        bytes[*size] = '\0';
        return bytes;
    }
    free(bytes);
    return NULL;
}

static void give_entry(const anima_kv_job *job, const cJSON *message)
{
    static const char note_line[] = "\r\n" ANIMA_NOTE_HEADER ": ";
    anima_kv_entry entry = {.revision = anima_json_count(message, "seq")};
    size_t headers_size;
    char *headers = decode(anima_json_get(message, "hdrs"), &headers_size);
    char *bytes = decode(anima_json_get(message, "data"), &entry.size);
    if (headers && bytes) {
        entry.exists = message && !strstr(headers, "\r\n" ANIMA_OPERATION_HEADER ": ");
        entry.bytes = bytes;
        char *note = strstr(headers, note_line);
        if (note) {
            note += strlen(note_line);
            note[strcspn(note, "\r")] = '\0';
        }
        entry.note = note;
        job->done(job->context, &(anima_kv_result){ANIMA_KV_DONE, .entry = entry});
    } else {
        fail(job->done, job->context, "a stored value could not be decoded");
    }
    free(headers);
    free(bytes);
}

/* The description tells this bucket from any earlier one of its name. The window for duplicates
 * must outlast any write that is still being replicated. */
static void create_stream(anima_bucket *bucket, anima_kv_done *done, void *context)
{
    char json[2 * JSON_BYTES];
    snprintf(json, sizeof json,
             "{\"name\":\"KV_%s\",\"subjects\":[\"$KV.%s.>\"],\"storage\":\"file\","
             "\"num_replicas\":%d,\"max_msgs_per_subject\":1,\"discard\":\"new\","
             "\"allow_rollup_hdrs\":true,\"duplicate_window\":20000000000,"
             "\"description\":\"Anima %08" PRIx32 "\"}",
             bucket->name, bucket->name, bucket->replicas,
             bucket->nats->clock.random(bucket->nats->clock.context));
    anima_bucket_call(bucket, "STREAM.CREATE", json, done, context);
}

/* A rival write that is in flight may yet fail, so callers read the key to learn who has it. */
static bool lost_race(uint64_t code, const cJSON *answer)
{
    return code == WRONG_LAST_SEQUENCE || code == ID_IN_FLIGHT || code == KEY_IN_FLIGHT ||
           cJSON_IsTrue(anima_json_get(answer, "duplicate"));
}

static void conclude(const anima_kv_job *job, const cJSON *json)
{
    const cJSON *error = anima_json_get(json, "error");
    uint64_t code = anima_json_count(error, "err_code");
    const char *failure = anima_json_text(error, "description", NULL);
    anima_kv_result result = {.entry.revision = anima_json_count(json, "seq"), .json = json};
    if (job->kind == OPEN && code == NO_SUCH_STREAM) {
        create_stream(job->bucket, job->done, job->context);
    } else if (lost_race(code, json)) {
        job->done(job->context, &(anima_kv_result){ANIMA_KV_CONFLICT, "another node wrote first"});
    } else if (code == ACCOUNT_IS_FULL || code == SERVER_IS_FULL || code == STORAGE_IS_FULL) {
        job->done(job->context,
                  &(anima_kv_result){ANIMA_KV_UNKNOWN, "NATS's store is full; raise its limit",
                                     .full = true});
    } else if (job->kind == READ && (code == NO_SUCH_MESSAGE || anima_json_get(json, "message"))) {
        give_entry(job, anima_json_get(json, "message"));
    } else if (error || !json || job->kind == READ) {
        fail(job->done, job->context, failure ? failure : "JetStream's answer makes no sense");
    } else {
        job->done(job->context, &result);
    }
}

/* Jobs ---------------------------------------------------------------------------------------- */

static void on_reply(void *context, const anima_nats_message *message, const char *failure);

/* With replicas, NATS 2.9 checks an expected revision only before it replicates a write, so two
 * writes that expect the same one can both pass. It checks ids afterward, so each write takes the
 * revision that it expects as its id, and the second is dropped as a duplicate. */
static bool send_job(anima_kv_job *job)
{
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, job->expected);
    const char *expected = job->expected == ANIMA_ANY_REVISION ? NULL : digits;
    /* clang-format off */
    const char *const headers[] = {
        "Nats-Expected-Last-Subject-Sequence", expected,
        "Nats-Msg-Id", job->expected > 0 ? expected : NULL,
        ANIMA_OPERATION_HEADER, job->deletes ? "DEL" : NULL,
        ANIMA_NOTE_HEADER, job->note,
        NULL};
    /* clang-format on */
    anima_nats_outgoing message = {job->subject, NULL, headers, job->bytes, job->size};
    return anima_nats_send_request(job->bucket->nats, message, on_reply, job);
}

static void start_waiting(anima_bucket *bucket)
{
    while (bucket->waiting && bucket->under_way < MOST_UNDER_WAY) {
        anima_kv_job *job = bucket->waiting;
        bucket->waiting = job->next;
        if (send_job(job)) {
            bucket->under_way++;
        } else {
            fail(job->done, job->context,
                 bucket->nats->connected ? "NATS would not take the message"
                                         : "there is no connection to NATS");
            free(job);
        }
    }
}

/* After a request has failed, each queued job would wait as long for a server that is silent. */
static void fail_waiting(anima_bucket *bucket, const char *failure)
{
    anima_kv_job *job = bucket->waiting;
    bucket->waiting = NULL;
    for (anima_kv_job *next; job; job = next) {
        next = job->next;
        fail(job->done, job->context, failure);
        free(job);
    }
}

static void on_reply(void *context, const anima_nats_message *message, const char *failure)
{
    anima_kv_job *job = context;
    anima_bucket *bucket = job->bucket;
    bucket->under_way--;
    if (!message) {
        fail_waiting(bucket, failure);
        fail(job->done, job->context, failure);
    } else if (job->done) {
        cJSON *json = cJSON_ParseWithLength(message->bytes, message->size);
        conclude(job, json);
        cJSON_Delete(json);
    }
    free(job);
    start_waiting(bucket);
}

static void add_job(anima_kv_job plan, const void *bytes)
{
    size_t subject = strlen(plan.subject) + 1, note = plan.note ? strlen(plan.note) + 1 : 0;
    anima_kv_job *job = malloc(sizeof *job + plan.size + subject + note);
    if (!job) {
        fail(plan.done, plan.context, "out of memory");
        return;
    }
    *job = plan;
    memcpy(job->bytes, bytes, plan.size);
    job->subject = memcpy(job->bytes + plan.size, plan.subject, subject);
    if (plan.note)
        job->note = memcpy(job->bytes + plan.size + subject, plan.note, note);
    anima_bucket *bucket = plan.bucket;
    *(bucket->waiting ? &bucket->last_waiting->next : &bucket->waiting) = job;
    bucket->last_waiting = job;
    start_waiting(bucket);
}

static void call(anima_kv_job plan, const char *verb, const char *json)
{
    char subject[JSON_BYTES];
    snprintf(subject, sizeof subject, "$JS.API.%s.KV_%s", verb, plan.bucket->name);
    plan.subject = subject;
    plan.expected = ANIMA_ANY_REVISION;
    plan.size = strlen(json);
    add_job(plan, json);
}

void anima_bucket_call(anima_bucket *bucket, const char *verb, const char *json,
                       anima_kv_done *done, void *context)
{
    call((anima_kv_job){NULL, bucket, CALL, done, context}, verb, json);
}

void anima_bucket_open(anima_bucket *bucket, anima_kv_done *done, void *context)
{
    call((anima_kv_job){NULL, bucket, OPEN, done, context}, "STREAM.INFO", "");
}

void anima_kv_write(anima_bucket *bucket, const anima_kv_change *change, anima_kv_done *done,
                    void *context)
{
    char subject[ANIMA_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "$KV.%s.%s", bucket->name, change->key);
    add_job((anima_kv_job){NULL, bucket, WRITE, done, context, .expected = change->expected,
                           .deletes = !change->bytes, .subject = subject, .note = change->note,
                           .size = change->bytes ? change->size : 0},
            change->bytes ? change->bytes : "");
}

void anima_kv_read(anima_bucket *bucket, const char *key, anima_kv_done *done, void *context)
{
    char json[ANIMA_SUBJECT_BYTES];
    snprintf(json, sizeof json, "{\"last_by_subj\":\"$KV.%s.%s\"}", bucket->name, key);
    call((anima_kv_job){NULL, bucket, READ, done, context}, "STREAM.MSG.GET", json);
}

void anima_kv_read_revision(anima_bucket *bucket, uint64_t revision, anima_kv_done *done,
                            void *context)
{
    char json[JSON_BYTES];
    snprintf(json, sizeof json, "{\"seq\":%" PRIu64 "}", revision);
    call((anima_kv_job){NULL, bucket, READ, done, context}, "STREAM.MSG.GET", json);
}

void anima_kv_erase(anima_bucket *bucket, uint64_t revision, anima_kv_done *done, void *context)
{
    char json[JSON_BYTES];
    snprintf(json, sizeof json, "{\"seq\":%" PRIu64 ",\"no_erase\":true}", revision);
    anima_bucket_call(bucket, "STREAM.MSG.DELETE", json, done, context);
}
