/* The order of commands around audio that is decoded elsewhere. The tests end the decodes. */
#include "daemon/audio/audio.h"
#include "daemon/service/internal.h"
#include "tests/support/rpc.h"

#include <string.h>

/* Three samples of raw PCM at 1000 Hz, and a piece that ends in the middle of its second sample. */
#define RAW "'sample_rate':1000,'audio':'AAAAAAAA'"
#define ODD "'audio':'AAAA'"
#define PLAY "{'method':'speech.play','params':{'avatar':'a','more':true," RAW "}}"
#define CANCEL "{'id':7,'method':'speech.cancel','params':{'avatar':'a'}}"

static anima_job *running;
static unsigned reads, reads_in_decodes;

static anima_status count_reads(const anima_audio_state *before, const anima_audio_piece *piece,
                                anima_decoded_audio *decoded, anima_error *err)
{
    reads++;
    return anima_read_audio(before, piece, decoded, err);
}

static const atomic_bool never_cancelled;

static bool start_job(void *context, anima_job *job)
{
    (void)context;
    assert_null(running);
    running = job;
    return true;
}

static void finish_decodes(void)
{
    for (anima_job *job; (job = running);) {
        unsigned before = reads;
        running = NULL;
        job->run(job, &never_cancelled);
        reads_in_decodes += reads - before;
        anima_job_finish(job);
    }
}

static int setup(void **state)
{
    rpc_setup(state);
    anima_host *host = &((rpc *)*state)->service->env.host;
    host->read_audio = count_reads;
    host->start_job = start_job;
    reads = reads_in_decodes = 0;
    return 0;
}

static double number_at(const rpc *client, const char *path)
{
    return cJSON_GetNumberValue(json_at(client->reply, path));
}

static void only_its_own_connection_waits_and_never_its_pulls(void **state)
{
    rpc *client = *state;
    uint64_t speaker = client->caller.connection;
    rpc_send(client, PLAY);
    rpc_send(client, CANCEL);
    assert_null(client->reply);
    rpc_send(client, "{'method':'stream.next','params':{'stream':1}}");
    assert_non_null(client->reply);
    client->caller.connection = anima_service_connect(client->service);
    rpc_send(client, CANCEL);
    assert_json(client->reply, "result.cancelled", "false");
    client->caller.connection = speaker;
    finish_decodes();
    assert_json(client->reply, "result.cancelled", "true");
}

static void a_batch_of_pieces_is_decoded_ahead_even_when_scheduled(void **state)
{
    rpc *client = *state;
    rpc_send(client,
             "[{'method':'speech.play','at':3,'params':{'avatar':'a','more':true," RAW "}},"
             "{'method':'speech.append','at':3,'params':{'avatar':'a','more':true," ODD "}}]");
    finish_decodes();
    rpc_step(client, 4);
    rpc_send(client, "[{'method':'speech.append','params':{'avatar':'a','more':true," ODD "}},"
                     "{'method':'speech.append','params':{'avatar':'a'}}]");
    finish_decodes();
    assert_float_equal(number_at(client, "1.result.duration"), 0.006, 1e-9);
    assert_int_equal(reads, 4);
    assert_int_equal(reads_in_decodes, 4);
    assert_int_equal(anima_decodes_bytes(client->service->modules.decodes), 0);
}

static void a_piece_after_a_refused_one_goes_on_from_the_true_state(void **state)
{
    rpc *client = *state;
    rpc_send(client, "[" PLAY ","
                     "{'method':'speech.append','params':{'avatar':'a','speech':9,'more':true," ODD
                     "}},{'method':'speech.append','params':{'avatar':'a'," ODD "}}]");
    finish_decodes();
    assert_json(client->reply, "1.error.data.code", "'not_found'");
    assert_float_equal(number_at(client, "2.result.duration"), 0.004, 1e-9);
    assert_non_null(strstr(client->text.bytes, "cut short"));
}

static void a_tick_that_passes_during_a_decode_is_late_but_one_before_is_refused(void **state)
{
    rpc *client = *state;
    rpc_step(client, 2);
    rpc_send(client, "[" PLAY ",{'method':'blink.now','at':3,'params':{'avatar':'a'}},"
                     "{'method':'blink.now','at':1,'params':{'avatar':'a'}}]");
    rpc_step(client, 5);
    finish_decodes();
    assert_json(client->reply, "1.result.tick", "7");
    assert_json(client->reply, "1.result.late", "4");
    assert_json(client->reply, "2.error.data.code", "'bad_value'");
}

static void what_waits_is_bounded(void **state)
{
    rpc *client = *state;
    client->service->env.limits.waiting = 1;
    rpc_send(client, PLAY);
    rpc_send(client, CANCEL);
    assert_error(client, "limit", "wait for audio");
    assert_json(client->reply, "id", "7");
    finish_decodes();

    client->service->env.limits.scheduled_bytes = 500;
    for (int i = 0; i < 2; i++) {
        rpc_send(client, "{'method':'speech.play','at':9,'params':{'avatar':'a'," RAW "}}");
        finish_decodes();
    }
    assert_error(client, "limit", "decoded audio");
    rpc_step(client, 10);
    assert_int_equal(anima_decodes_bytes(client->service->modules.decodes), 0);
}

static void nothing_is_decoded_for_a_caller_who_may_not_speak(void **state)
{
    rpc *client = *state;
    client->caller.needs_token = true;
    rpc_send(client, PLAY);
    assert_error(client, "unauthorized", "token");
    assert_null(running);
}

#define AUDIO_TEST(test) cmocka_unit_test_setup_teardown(test, setup, rpc_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        AUDIO_TEST(only_its_own_connection_waits_and_never_its_pulls),
        AUDIO_TEST(a_batch_of_pieces_is_decoded_ahead_even_when_scheduled),
        AUDIO_TEST(a_piece_after_a_refused_one_goes_on_from_the_true_state),
        AUDIO_TEST(a_tick_that_passes_during_a_decode_is_late_but_one_before_is_refused),
        AUDIO_TEST(what_waits_is_bounded),
        AUDIO_TEST(nothing_is_decoded_for_a_caller_who_may_not_speak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
