#include "core/base/list.h"
#include "core/base/random.h"
#include "protocol/codec/decoder.h"
#include "protocol/codec/encoder.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { EXAMPLE_MESSAGES = 3, EXAMPLE_WIDTH = 3 };

static anima_out example[EXAMPLE_MESSAGES];
static const float example_values[EXAMPLE_MESSAGES][EXAMPLE_WIDTH] = {
    {1.5F, 1, 1}, {2, 1, 1}, {2.375F, 0.5F, 1}};

typedef struct {
    anima_decoder *decoder;
    anima_message_head head;
    unsigned messages, gone, descriptions, poses, events;
} decoding_tally;

static void on_message(void *context, const anima_message_head *head)
{
    decoding_tally *heard = context;
    heard->head = *head;
    heard->messages++;
}

static void on_gone(void *context, anima_decoded_avatar *avatar)
{
    (void)avatar;
    ((decoding_tally *)context)->gone++;
}

static void on_description(void *context, anima_decoded_avatar *avatar)
{
    (void)avatar;
    ((decoding_tally *)context)->descriptions++;
}

static void on_pose(void *context, anima_decoded_avatar *avatar)
{
    (void)avatar;
    ((decoding_tally *)context)->poses++;
}

static void on_event(void *context, const anima_decoded_event *event)
{
    assert_true(event->number == 1 && event->tick == 182);
    assert_string_equal(event->json, "{}");
    ((decoding_tally *)context)->events++;
}

static anima_status feed(decoding_tally *heard, const anima_out *message)
{
    anima_error err;
    return anima_decoder_feed(heard->decoder, message->bytes, message->size, &err);
}

static void assert_shows(const decoding_tally *heard, size_t message, int64_t tick, int64_t held)
{
    const anima_decoded_avatar *avatar = anima_decoder_avatar_at(heard->decoder, 0);
    assert_memory_equal(avatar->values, example_values[message], sizeof *example_values);
    assert_int_equal(avatar->tick, tick);
    assert_int_equal(avatar->held, held);
}

static void the_documented_example_decodes(void **state)
{
    decoding_tally *heard = *state;
    assert_int_equal(feed(heard, &example[0]), ANIMA_OK);
    const anima_description *description = &anima_decoder_avatar_at(heard->decoder, 0)->description;
    assert_string_equal(description->avatar, "a");
    assert_string_equal(description->model, "m");
    assert_string_equal(description->params[1].id, "Eye");
    assert_true(description->params[0].min == -30 && description->params[0].max == 30);
    assert_shows(heard, 0, 120, -1);
    assert_int_equal(feed(heard, &example[1]), ANIMA_OK);
    assert_shows(heard, 1, 180, 177);
    assert_int_equal(feed(heard, &example[2]), ANIMA_OK);
    assert_shows(heard, 2, 183, -1);
    assert_true(heard->head.has_id && heard->head.id == 9 && heard->events == 1);
    assert_true(heard->head.stream == 7 && heard->head.epoch == 1000);
    assert_true(heard->head.tick_rate == 60);
}

/* Sends one avatar's poses in a chain of messages. */
typedef struct {
    const anima_description *description;
    anima_encoder encoder;
    anima_history history;
    anima_out numbers, message;
    float steps[64];
    unsigned depth;
} pose_encoder;

static void start_sender(pose_encoder *from, const anima_description *description)
{
    *from = (pose_encoder){.description = description};
    uint32_t width = anima_layout_of(description).width;
    assert_true(width <= ANIMA_COUNT(from->steps) && anima_history_init(&from->history, width));
    anima_steps_of(description, from->steps);
}

static void free_sender(pose_encoder *from)
{
    anima_encoder_free(&from->encoder);
    anima_history_free(&from->history);
    anima_out_free(&from->numbers);
    anima_out_free(&from->message);
}

static void send_pose(pose_encoder *from, anima_message_head head, const float *values,
                      uint64_t held)
{
    anima_history_advance(&from->history);
    anima_quantise(values, from->steps, from->history.width, from->history.rows[0]);
    anima_out_clear(&from->numbers);
    anima_encode_numbers(&from->numbers, &from->history, from->depth);
    if (head.base == 0)
        anima_encode_description(&from->encoder, 1, from->description);
    anima_pose_head pose = {.handle = 1, .whole = !from->depth, .has_held = held, .held = held};
    anima_encode_pose(&from->encoder, &pose, &from->numbers);
    from->depth = anima_deeper(from->depth);
    anima_out_clear(&from->message);
    anima_encode_message(&from->encoder, &head, &from->message);
    anima_encoder_clear(&from->encoder);
}

static void the_encoder_writes_the_documented_example(void **state)
{
    (void)state;
    anima_described_param params[] = {{"X", -30, 30, anima_shift_for_range(60), true},
                                      {"Eye", 0, 1, anima_shift_for_range(1), true}};
    anima_description description = {"a", "m", params, .param_count = 2, .translation_shift = -12};
    const anima_message_head heads[] = {{1, 0, 120, .stream = 7, .epoch = 1000, .tick_rate = 60},
                                        {2, 1, 180},
                                        {3, 2, 183, .has_id = true, .id = 9}};
    pose_encoder from;
    start_sender(&from, &description);
    for (size_t i = 0; i < EXAMPLE_MESSAGES; i++) {
        if (i == 2)
            anima_encode_event(&from.encoder, 1, 182, &(anima_out){.bytes = "{}", .size = 2});
        send_pose(&from, heads[i], example_values[i], i == 1 ? 3 : 0);
        assert_int_equal(from.message.size, example[i].size);
        assert_memory_equal(from.message.bytes, example[i].bytes, example[i].size);
    }
    free_sender(&from);
}

static void early_and_repeated_messages_are_applied_once_and_in_order(void **state)
{
    decoding_tally *heard = *state;
    const size_t order[] = {2, 1, 2, 0, 1, 0};
    for (size_t i = 0; i < ANIMA_COUNT(order); i++) {
        assert_int_equal(feed(heard, &example[order[i]]), ANIMA_OK);
        assert_int_equal(anima_decoder_has_gap(heard->decoder), i < 3);
        assert_int_equal(anima_decoder_after(heard->decoder), i < 3 ? 0 : 3);
    }
    assert_true(heard->messages == 3 && heard->poses == 3 && heard->events == 1);
    assert_shows(heard, 2, 183, -1);
}

static void a_message_cut_short_or_too_long_is_refused_and_changes_nothing(void **state)
{
    decoding_tally *heard = *state;
    for (size_t i = 0; i < EXAMPLE_MESSAGES; i++) {
        anima_out damaged = example[i];
        for (damaged.size = 0; damaged.size <= example[i].size + 1; damaged.size++)
            if (damaged.size != example[i].size)
                assert_int_equal(feed(heard, &damaged), ANIMA_BAD_MESSAGE);
        assert_true(heard->messages == i && heard->poses == i && heard->gone == 0);
        assert_int_equal(feed(heard, &example[i]), ANIMA_OK);
    }
    assert_shows(heard, 2, 183, -1);
}

static void assert_refused(decoding_tally *heard, const char *bytes, size_t size, const char *cause)
{
    anima_error err;
    assert_int_equal(anima_decoder_feed(heard->decoder, bytes, size, &err), ANIMA_BAD_MESSAGE);
    assert_non_null(strstr(err.message, cause));
}

#define ASSERT_REFUSED(bytes, cause) assert_refused(heard, bytes, sizeof(bytes) - 1, cause)

static void each_kind_of_damage_is_named(void **state)
{
    decoding_tally *heard = *state;
    assert_int_equal(feed(heard, &example[0]), ANIMA_OK);
    ASSERT_REFUSED("\xA2\x00\x02\x01\x00", "not version 1");
    ASSERT_REFUSED("{\"error\":{}}", "not version 1");
    ASSERT_REFUSED("\xA1\x40\x02\x01\x00", "unknown flag");
    ASSERT_REFUSED("\xA1\x04\x02\x01\x02\x00", "not an earlier message");
    ASSERT_REFUSED("\xA1\x00\x02\x01\x01\x10\xB0", "unknown avatar");
    ASSERT_REFUSED("\xA1\x08\x02\x01\x01\x01\x01\x08\xB0", "unknown avatar");
    ASSERT_REFUSED("\xA1\x00\x02\x01\x02\x08\xB0\x08\xB0", "two poses");
    ASSERT_REFUSED("\xA1\x00\x02\x01\x01\x08\xC0", "past the end");
    ASSERT_REFUSED("\xA1\x00\x02\x01\x01\x0A\x02\xB0", "below 0");
    ASSERT_REFUSED("\xA1\x00\x02\x01\x01\x08\0\0\0\0\0\0\0\0", "too long");
    ASSERT_REFUSED("\xA1\x02\x02\x01\x08\xE8\x07\0\0\0\0\0\0\x4E\x40\x00", "another stream");
    assert_int_equal(feed(heard, &example[1]), ANIMA_OK);
    assert_shows(heard, 1, 180, 177);
}

static void a_fresh_start_drops_the_avatars_that_it_leaves_out(void **state)
{
    decoding_tally *heard = *state;
    char start[] = "\xA1\x02\x05\x01\x07\xE8\x07\0\0\0\0\0\0\x4E\x40\x00";
    assert_int_equal(feed(heard, &example[0]), ANIMA_OK);
    assert_int_equal(feed(heard, &(anima_out){start, sizeof start - 1}), ANIMA_OK);
    assert_int_equal(heard->gone, 1);
    assert_null(anima_decoder_avatar_at(heard->decoder, 0));
}

static void the_step_is_the_coarsest_that_keeps_the_error_under_a_2000th(void **state)
{
    (void)state;
    anima_random random = {1};
    for (int i = 0; i < 10000; i++) {
        double range = pow(10, 12 * anima_random_unit(&random) - 6);
        double step = ldexp(1, anima_shift_for_range(range));
        assert_true(step <= 1 && step / 2 < range / 2000);
        assert_true(step == 1 || step >= range / 2000);
    }
}

static float next_value(anima_random *random, float value, double low, double high)
{
    double span = high - low, unit = anima_random_unit(random);
    const double next[] = {value,
                           value,
                           value,
                           value + span * (unit - 0.5) / 100,
                           low,
                           high,
                           low + span * unit,
                           rint(low + span * unit)};
    return (float)fmin(high, fmax(low, next[anima_random_below(random, ANIMA_COUNT(next))]));
}

static void any_values_come_back_within_half_a_step_and_whole_numbers_exactly(void **state)
{
    decoding_tally *heard = *state;
    anima_random random = {2};
    anima_described_param params[24] = {0};
    for (size_t i = 0; i < ANIMA_COUNT(params); i++) {
        float range = powf(10, (float)i / 2 - 4), min = -range * (float)anima_random_unit(&random);
        params[i] =
            (anima_described_param){"p", min, min + range, anima_shift_for_range(range), true};
    }
    anima_description description = {"a",
                                     "m",
                                     params,
                                     .param_count = ANIMA_COUNT(params),
                                     .parts = (const char *[]){"part"},
                                     .part_count = 1,
                                     .channels = &(anima_described_channel){"c", 3},
                                     .channel_count = 1,
                                     .joints = &(anima_described_joint){"j", "hips", -1},
                                     .joint_count = 1,
                                     .props = (const char *[]){"box"},
                                     .prop_count = 1,
                                     .translation_shift = -12,
                                     .placed = true};
    pose_encoder from;
    start_sender(&from, &description);
    float values[ANIMA_COUNT(from.steps)] = {0};
    for (uint64_t seq = 1; seq <= 3000; seq++) {
        for (uint32_t i = 0; i < from.history.width; i++) {
            double most = (double)ANIMA_MAX_STEPS * from.steps[i];
            bool bounded = i < description.param_count;
            values[i] = next_value(&random, values[i], bounded ? params[i].min : -most,
                                   bounded ? params[i].max : most);
        }
        if (anima_random_below(&random, 20) == 0)
            from.depth = 0;
        send_pose(&from, (anima_message_head){seq, seq - 1, .tick_rate = 60}, values, 0);
        assert_int_equal(feed(heard, &from.message), ANIMA_OK);

        const float *shown = anima_decoder_avatar_at(heard->decoder, 0)->values;
        for (uint32_t i = 0; i < from.history.width; i++) {
            assert_true(fabs((double)shown[i] - values[i]) <= from.steps[i] / 2);
            assert_true(values[i] != rintf(values[i]) || shown[i] == values[i]);
            if (i < description.param_count)
                assert_true(shown[i] >= params[i].min && shown[i] <= params[i].max);
        }
    }
    free_sender(&from);
}

static void a_value_too_large_to_send_stops_at_the_bound(void **state)
{
    (void)state;
    int64_t row[2];
    anima_quantise((const float[]){3e38F, -3e38F}, (const float[]){0x1p-16F, 1}, 2, row);
    assert_true(row[0] == ANIMA_MAX_STEPS && row[1] == -ANIMA_MAX_STEPS);
}

/* Each `hex` block of the page is a message. Two spaces end a line's bytes. */
static int read_example(void **state)
{
    (void)state;
    FILE *page = fopen("docs/binary-format.md", "r");
    if (!page)
        return -1;
    size_t count = 0;
    bool inside = false;
    for (char line[512]; fgets(line, sizeof line, page) && count < EXAMPLE_MESSAGES;) {
        if (strncmp(line, "```", 3) == 0) {
            count += inside;
            inside = strcmp(line, "```hex\n") == 0;
            continue;
        }
        for (char *at = line; inside && *at != ' ' && *at != '\0'; at += 3)
            anima_out_raw(&example[count], &(uint8_t){(uint8_t)strtoul(at, NULL, 16)}, 1);
    }
    fclose(page);
    return count == EXAMPLE_MESSAGES ? 0 : -1;
}

static int free_example(void **state)
{
    (void)state;
    for (size_t i = 0; i < EXAMPLE_MESSAGES; i++)
        anima_out_free(&example[i]);
    return 0;
}

static int start_listening(void **state)
{
    static decoding_tally heard;
    anima_decoder_sink sink = {&heard, on_message, on_gone, on_description, on_pose, on_event};
    heard = (decoding_tally){.decoder = anima_decoder_new(&sink)};
    *state = &heard;
    return heard.decoder ? 0 : -1;
}

static int stop_listening(void **state)
{
    anima_decoder_free(((decoding_tally *)*state)->decoder);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_listening, stop_listening)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_documented_example_decodes),
        TEST(the_encoder_writes_the_documented_example),
        TEST(early_and_repeated_messages_are_applied_once_and_in_order),
        TEST(a_message_cut_short_or_too_long_is_refused_and_changes_nothing),
        TEST(each_kind_of_damage_is_named),
        TEST(a_fresh_start_drops_the_avatars_that_it_leaves_out),
        TEST(the_step_is_the_coarsest_that_keeps_the_error_under_a_2000th),
        TEST(any_values_come_back_within_half_a_step_and_whole_numbers_exactly),
        TEST(a_value_too_large_to_send_stops_at_the_bound),
    };
    return cmocka_run_group_tests(tests, read_example, free_example);
}
