/* Usage: contend --cluster URL --config FILE
 * Makes a bucket with the file's `replicas`, and races pairs of writes that expect one revision.
 * Prints how many pairs raced, and how many writes NATS accepted. */
#include "daemon/cluster/nats/bucket.h"
#include "daemon/cluster/nats/driver.h"

#include <stdlib.h>

enum { PAIRS = 200, WRITES_IN_A_PAIR = 2, RETRY_MS = 50, PATIENCE_SECONDS = 20 };

typedef struct {
    anima_nats_connection nats;
    anima_bucket bucket;
    uv_timer_t retry;
    uint64_t revision;
    unsigned open, pairs, accepted;
    uint64_t expected; /* by the pair that is under way */
} contest;

static void race(contest *self);

static void on_written(void *context, const anima_kv_result *result)
{
    contest *self = context;
    if (result->outcome == ANIMA_KV_UNKNOWN) {
        fprintf(stderr, "%s\n", result->failure);
        exit(EXIT_FAILURE);
    }
    self->accepted += result->outcome == ANIMA_KV_DONE;
    if (result->entry.revision > self->revision)
        self->revision = result->entry.revision;
    if (--self->open > 0)
        return;
    /* Newer servers may refuse both while they finish with the last winner. */
    self->pairs += self->revision > self->expected;
    race(self);
}

static void race(contest *self)
{
    if (self->pairs == PAIRS) {
        uv_stop(self->retry.loop);
        return;
    }
    self->expected = self->revision;
    self->open = WRITES_IN_A_PAIR;
    anima_kv_change change = {"prize", self->expected, NULL, "mine", sizeof "mine"};
    for (unsigned i = 0; i < WRITES_IN_A_PAIR; i++)
        anima_kv_write(&self->bucket, &change, on_written, self);
}

static void try_to_open(uv_timer_t *timer);

static void on_open(void *context, const anima_kv_result *result)
{
    contest *self = context;
    if (result->outcome == ANIMA_KV_DONE)
        race(self);
    else
        uv_timer_start(&self->retry, try_to_open, RETRY_MS, 0);
}

static void try_to_open(uv_timer_t *timer)
{
    contest *self = timer->data;
    anima_bucket_open(&self->bucket, on_open, self);
}

static void ignore_change(void *context, const anima_error *cause)
{
    (void)context, (void)cause;
}

int main(int count, char **arguments)
{
    anima_config config;
    anima_error err;
    contest self = {{"contend", PATIENCE_SECONDS * ANIMA_SECOND, ignore_change,
                     .clock = {.now = anima_system_now, .random = anima_system_random}},
                    {&self.nats, "contest"}};
    anima_nats_driver driver = {0};
    uv_loop_t *loop = uv_default_loop();
    if (anima_config_init(&config, &err) != ANIMA_OK ||
        anima_config_read_arguments(&config, count, arguments, &err) != ANIMA_OK ||
        anima_nats_driver_open(&driver, &self.nats, loop, &config, &err) != ANIMA_OK) {
        fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    self.bucket.replicas = (int)config.replicas;
    uv_timer_init(loop, &self.retry);
    self.retry.data = &self;
    try_to_open(&self.retry);
    uv_run(loop, UV_RUN_DEFAULT);
    printf("{\"pairs\":%u,\"accepted\":%u}\n", self.pairs, self.accepted);

    anima_nats_close(&self.nats);
    anima_nats_driver_close(&driver);
    uv_close((uv_handle_t *)&self.retry, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    anima_config_free(&config);
    return EXIT_SUCCESS;
}
