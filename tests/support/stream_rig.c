#include "tests/support/stream_rig.h"
#include "tests/support/quotes.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { REQUEST_BYTES = 1024 };

static void on_world_event(void *context, const anima_event *event, const char *json, size_t size)
{
    (void)event, (void)size;
    stream_rig *rig = ((stream_rig *)context)->record;
    assert_true(ANIMA_RESERVE(&rig->events, 1));
    rig->events.items[rig->events.count++] = anima_arena_text(&rig->arena, json);
}

void rig_load_models(stream_rig *rig)
{
    anima_error err;
    anima_model *models[2];
    const anima_files files = {(const char *[]){"config/examples"}, 1};
    assert_int_equal(anima_import_demo(&models[0], &err), ANIMA_OK);
    assert_int_equal(
        anima_import_model(&files, "config/examples/arm/arm.gltf", "arm", &models[1], &err),
        ANIMA_OK);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(anima_world_put_model(anima_service_world(rig->service), models[i], &err),
                         ANIMA_OK);
        anima_model_release(models[i]);
    }
}

void rig_start(stream_rig *rig, const anima_stream_limits *limits)
{
    *rig = (stream_rig){.record = rig};
    anima_service_config config = {.world = {.rate = 60, .limits = ANIMA_DEFAULT_LIMITS},
                                   .epoch = 1,
                                   .host = {.context = rig, .on_event = on_world_event}};
    anima_error err;
    assert_int_equal(anima_service_new(&config, &rig->service, &err), ANIMA_OK);
    if (limits)
        anima_streams_set_limits(anima_service_streams(rig->service), limits);
    rig_load_models(rig);
}

void rig_stop(stream_rig *rig)
{
    anima_service_free(rig->service);
    anima_names_free(&rig->frames);
    anima_arena_free(&rig->arena);
    free(rig->events.items);
}

static int64_t newest_tick(const stream_rig *rig)
{
    return anima_world_tick(anima_service_world(rig->service)) - 1;
}

void rig_step(stream_rig *rig, unsigned ticks)
{
    anima_out out = {0};
    for (; ticks > 0; ticks--) {
        anima_service_step(rig->service);
        const anima_avatar *avatar = anima_world_first_avatar(anima_service_world(rig->service));
        for (; avatar; avatar = avatar->next) {
            anima_out_clear(&out);
            anima_service_write_frame(rig->service, avatar, &out);
            char *key =
                anima_arena_format(&rig->arena, "%" PRId64 " %s", newest_tick(rig), avatar->name);
            assert_true(anima_names_put(&rig->record->frames, key,
                                        anima_arena_text(&rig->arena, out.bytes)));
        }
    }
    anima_out_free(&out);
}

anima_stream_counts rig_counts(const stream_rig *rig)
{
    return anima_streams_count(anima_service_streams(rig->service));
}

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static double number(const cJSON *object, const char *name)
{
    assert_true(cJSON_IsNumber(member(object, name)));
    return cJSON_GetNumberValue(member(object, name));
}

static void keep_reply(void *target, const char *bytes, size_t size)
{
    *(cJSON **)target = cJSON_ParseWithLength(bytes, size);
}

static void send_request(stream_rig *rig, anima_caller caller, const char *method,
                         const char *params)
{
    char request[2 * REQUEST_BYTES];
    int size = snprintf(request, sizeof request, "{'method':'%s','params':%s}", method, params);
    double_the_quotes(request);
    caller.always_answer = true;
    anima_service_receive(rig->service, &caller, request, (size_t)size);
}

static cJSON *reply_to(stream_rig *rig, const char *method, const char *params)
{
    cJSON *reply = NULL;
    send_request(rig, (anima_caller){rig->connection, .answer = keep_reply, .target = &reply},
                 method, params);
    while (!reply && rig->let_time_pass)
        rig->let_time_pass(rig->record);
    assert_non_null(reply);
    return reply;
}

static const char *word_of(stream_rig *rig, const cJSON *reply)
{
    const char *word = cJSON_GetStringValue(member(member(member(reply, "error"), "data"), "code"));
    return word ? anima_arena_text(&rig->arena, word) : "ok";
}

const char *rig_try(stream_rig *rig, const char *method, const char *params, ...)
{
    char text[REQUEST_BYTES];
    va_list arguments;
    va_start(arguments, params);
    vsnprintf(text, sizeof text, params, arguments);
    va_end(arguments);
    cJSON *reply = reply_to(rig, method, text);
    const char *word = word_of(rig, reply);
    cJSON_Delete(reply);
    return word;
}

static cJSON *true_frame(const stream_rig *rig, const char *avatar, int64_t tick)
{
    char key[64];
    snprintf(key, sizeof key, "%" PRId64 " %s", tick, avatar);
    cJSON *frame = cJSON_Parse(anima_names_find(&rig->record->frames, key));
    assert_non_null(frame);
    return frame;
}

/* Checks a number, a boolean, or those in an array or an object. Returns where the row goes on. */
static const float *assert_near(const float *row, const cJSON *truth, double tolerance)
{
    assert_non_null(truth);
    if (cJSON_IsArray(truth) || cJSON_IsObject(truth)) {
        for (const cJSON *item = truth->child; item; item = item->next)
            row = assert_near(row, item, tolerance);
        return row;
    }
    double value = cJSON_IsBool(truth) ? cJSON_IsTrue(truth) : cJSON_GetNumberValue(truth);
    if (!(fabs(*row - value) < tolerance))
        fail_msg("%s is %g, not %g", truth->string ? truth->string : "an item", *row, value);
    return row + 1;
}

static void assert_decoded_shows(const stream_rig *rig, const anima_decoded_avatar *avatar,
                                 int64_t tick)
{
    const double fine = 1.0 / 2000;
    const anima_description *d = &avatar->description;
    cJSON *frame = true_frame(rig, d->avatar, tick);
    const float *row = avatar->values;
    for (uint32_t i = 0; i < d->param_count; i++)
        row =
            assert_near(row, member(member(frame, "params"), d->params[i].id),
                        d->params[i].bounded ? (d->params[i].max - d->params[i].min) * fine : fine);
    for (uint32_t i = 0; i < d->part_count; i++)
        row = assert_near(row, member(member(frame, "parts"), d->parts[i]), fine);
    row = assert_near(row, member(frame, "opacity"), fine);
    if (member(frame, "place"))
        row = assert_near(row, member(frame, "place"), fine);
    for (uint32_t i = 0; i < d->channel_count; i++)
        row = assert_near(row, member(member(frame, "channels"), d->channels[i].name), fine);
    for (uint32_t i = 0; i < d->joint_count; i++)
        row = assert_near(row, member(member(frame, "joints"), d->joints[i].name), fine);
    for (uint32_t i = 0; i < d->prop_count; i++)
        row = assert_near(row, member(member(frame, "props"), d->props[i]), fine);
    assert_int_equal(row - avatar->values, avatar->layout.width);
    assert_int_equal(d->channel_count, cJSON_GetArraySize(member(frame, "channels")));
    assert_int_equal(d->prop_count, cJSON_GetArraySize(member(frame, "props")));
    cJSON_Delete(frame);
}

static void assert_same_values(const stream_rig *rig, const char *avatar, int64_t tick,
                               int64_t other_tick)
{
    cJSON *frames[] = {true_frame(rig, avatar, tick), true_frame(rig, avatar, other_tick)};
    for (size_t i = 0; i < 2; i++) {
        cJSON_DeleteItemFromObject(frames[i], "tick");
        cJSON_DeleteItemFromObject(frames[i], "revision");
    }
    assert_true(cJSON_Compare(frames[0], frames[1], true));
    cJSON_Delete(frames[0]);
    cJSON_Delete(frames[1]);
}

rig_shown_avatar *rig_shown(rig_renderer *renderer, const char *name)
{
    for (size_t i = 0; i < RIG_MAX_AVATARS; i++)
        if (strcmp(renderer->avatars[i].name, name) == 0)
            return &renderer->avatars[i];
    return NULL;
}

static void show(rig_renderer *renderer, const char *name, int64_t tick, int64_t held)
{
    rig_shown_avatar *seen = rig_shown(renderer, name);
    if (!seen)
        seen = rig_shown(renderer, "");
    assert_true(tick >= seen->tick && held < tick && (held < 0 || held >= seen->tick));
    *seen = (rig_shown_avatar){.tick = tick, .held = held, .poses = seen->poses + 1};
    snprintf(seen->name, sizeof seen->name, "%s", name);
}

static void hide(rig_renderer *renderer, const char *name)
{
    rig_shown_avatar *seen = rig_shown(renderer, name);
    renderer->departures++;
    if (seen)
        *seen = (rig_shown_avatar){0};
}

static bool has_taken(const rig_renderer *renderer, uint32_t index)
{
    return index < renderer->taken.count && renderer->taken.items[index];
}

/* The next event of all; or in a cluster, where owners do not take turns, the avatar's next. */
static cJSON *take_expected(rig_renderer *renderer, const cJSON *avatar)
{
    const stream_rig *rig = renderer->rig->record;
    for (uint32_t i = renderer->next_event; i < rig->events.count; i++) {
        cJSON *event = has_taken(renderer, i) ? NULL : cJSON_Parse(rig->events.items[i]);
        if (!event ||
            (rig->let_time_pass && !cJSON_Compare(member(event, "avatar"), avatar, true))) {
            cJSON_Delete(event);
            continue;
        }
        while (renderer->taken.count <= i) {
            assert_true(ANIMA_RESERVE(&renderer->taken, 1));
            renderer->taken.items[renderer->taken.count++] = false;
        }
        renderer->taken.items[i] = true;
        while (has_taken(renderer, renderer->next_event))
            renderer->next_event++;
        return event;
    }
    return NULL;
}

static void take_event(rig_renderer *renderer, const cJSON *event)
{
    const stream_rig *rig = renderer->rig->record;
    uint64_t count = (uint64_t)number(event, "number");
    if (count <= renderer->last_number)
        return;
    renderer->last_number = count;
    if (strcmp(cJSON_GetStringValue(member(event, "event")), "stream.reset") == 0) {
        renderer->resets++;
        renderer->next_event = rig->events.count;
        return;
    }
    cJSON *expected = take_expected(renderer, member(event, "avatar"));
    cJSON_AddNumberToObject(expected, "number", (double)count);
    if (!cJSON_Compare(expected, event, true))
        fail_msg("%s came in place of %s", cJSON_PrintUnformatted(event),
                 expected ? cJSON_PrintUnformatted(expected) : "nothing");
    cJSON_Delete(expected);
}

static void on_message(void *context, const anima_message_head *head)
{
    rig_renderer *renderer = context;
    renderer->after = head->seq;
    renderer->messages++;
}

static void on_gone(void *context, anima_decoded_avatar *avatar)
{
    hide(context, avatar->description.avatar);
}

static void on_description(void *context, anima_decoded_avatar *avatar)
{
    (void)avatar;
    ((rig_renderer *)context)->descriptions++;
}

static void on_pose(void *context, anima_decoded_avatar *avatar)
{
    rig_renderer *renderer = context;
    assert_decoded_shows(renderer->rig, avatar, avatar->tick);
    show(renderer, avatar->description.avatar, avatar->tick, avatar->held);
}

static void on_event(void *context, const anima_decoded_event *event)
{
    cJSON *json = cJSON_Parse(event->json);
    assert_true(number(json, "number") == event->number && number(json, "tick") == event->tick);
    take_event(context, json);
    cJSON_Delete(json);
}

void rig_open(rig_renderer *renderer, stream_rig *rig, bool binary, const char *params)
{
    char text[REQUEST_BYTES];
    snprintf(text, sizeof text, "{%s,'format':'%s'}", params, binary ? "binary" : "json");
    cJSON *reply = reply_to(rig, "stream.open", text);
    *renderer = (rig_renderer){.rig = rig,
                               .connection = rig->connection,
                               .stream = (uint64_t)number(member(reply, "result"), "stream"),
                               .next_event = rig->record->events.count,
                               .refusal = "ok"};
    cJSON_Delete(reply);
    if (binary)
        renderer->decoder = anima_decoder_new(&(anima_decoder_sink){
            renderer, on_message, on_gone, on_description, on_pose, on_event});
}

void rig_close(rig_renderer *renderer)
{
    rig_try(renderer->rig, "stream.close", "{'stream':%" PRIu64 "}", renderer->stream);
    assert_int_equal(renderer->in_flight, 0);
    while (renderer->inbox.count > 0)
        rig_discard(renderer, 0);
    free(renderer->inbox.items);
    free(renderer->taken.items);
    anima_decoder_free(renderer->decoder);
}

static void keep_answer(void *target, const char *bytes, size_t size)
{
    rig_renderer *renderer = target;
    assert_true(ANIMA_RESERVE(&renderer->inbox, 1));
    anima_out *answer = &renderer->inbox.items[renderer->inbox.count++];
    *answer = (anima_out){0};
    anima_out_raw(answer, bytes, size);
    renderer->in_flight--;
}

void rig_grant(rig_renderer *renderer, uint64_t after, bool chain, unsigned credit)
{
    char params[REQUEST_BYTES];
    snprintf(params, sizeof params,
             "{'stream':%" PRIu64 ",'after':%" PRIu64 ",'chain':%s,'credit':%u}", renderer->stream,
             after, chain ? "true" : "false", credit);
    renderer->in_flight += credit;
    send_request(renderer->rig,
                 (anima_caller){renderer->connection, .answer = keep_answer, .target = renderer,
                                .takes_credit = true},
                 "stream.next", params);
}

void rig_pull(rig_renderer *renderer, uint64_t after, bool chain)
{
    rig_grant(renderer, after, chain, 1);
}

static void apply_json(rig_renderer *renderer, const cJSON *message)
{
    uint64_t seq = (uint64_t)number(message, "seq"), base = (uint64_t)number(message, "base");
    if (seq <= renderer->after || base > renderer->after)
        return;
    on_message(renderer, &(anima_message_head){.seq = seq});
    if (base == 0)
        memset(renderer->avatars, 0, sizeof renderer->avatars);
    const cJSON *item;
    cJSON_ArrayForEach(item, member(message, "gone")) hide(renderer, item->valuestring);
    for (item = member(message, "frames")->child; item; item = item->next) {
        const char *name = cJSON_GetStringValue(member(item, "avatar"));
        int64_t tick = (int64_t)number(item, "tick");
        cJSON *truth = true_frame(renderer->rig, name, tick);
        if (!cJSON_Compare(truth, item, true))
            fail_msg("%s came in place of %s", cJSON_PrintUnformatted(item),
                     cJSON_PrintUnformatted(truth));
        cJSON_Delete(truth);
        const cJSON *held = member(member(message, "held"), name);
        if (held)
            assert_same_values(renderer->rig, name, rig_shown(renderer, name)->tick,
                               (int64_t)held->valuedouble);
        show(renderer, name, tick, held ? (int64_t)held->valuedouble : -1);
    }
    for (item = member(message, "events")->child; item; item = item->next)
        take_event(renderer, item);
}

void rig_apply(rig_renderer *renderer, uint32_t index)
{
    const anima_out *answer = &renderer->inbox.items[index];
    anima_error err;
    if (anima_is_binary_message(answer->bytes, answer->size)) {
        if (anima_decoder_feed(renderer->decoder, answer->bytes, answer->size, &err) != ANIMA_OK)
            fail_msg("%s", err.message);
        return;
    }
    cJSON *reply = cJSON_Parse(answer->bytes);
    if (member(reply, "error"))
        renderer->refusal = word_of(renderer->rig, reply);
    else
        apply_json(renderer, member(reply, "result"));
    cJSON_Delete(reply);
}

void rig_discard(rig_renderer *renderer, uint32_t index)
{
    anima_out_free(&renderer->inbox.items[index]);
    ANIMA_REMOVE(&renderer->inbox, index);
}

void rig_drain(rig_renderer *renderer)
{
    while (renderer->inbox.count > 0) {
        rig_apply(renderer, 0);
        rig_discard(renderer, 0);
    }
}

void rig_follow(rig_renderer *renderer, unsigned ticks)
{
    for (; ticks > 0; ticks--) {
        if (renderer->in_flight == 0)
            rig_pull(renderer, renderer->after, false);
        rig_step(renderer->rig, 1);
        rig_drain(renderer);
    }
}

void rig_assert_up_to_date(rig_renderer *renderer)
{
    const stream_rig *rig = renderer->rig;
    uint32_t shown = 0;
    for (const rig_shown_avatar *seen = renderer->avatars;
         seen < renderer->avatars + RIG_MAX_AVATARS; seen++) {
        shown += seen->name[0] != '\0';
        if (seen->name[0] && !renderer->decoder)
            assert_same_values(rig, seen->name, seen->tick, newest_tick(rig));
    }
    const anima_map *map = rig->map;
    assert_int_equal(shown, map ? map->avatars
                                : anima_world_avatar_count(anima_service_world(rig->service)));
    for (uint32_t i = 0; renderer->decoder && i < shown; i++)
        assert_decoded_shows(rig, anima_decoder_avatar_at(renderer->decoder, i), newest_tick(rig));
    assert_int_equal(renderer->next_event, rig->record->events.count);
}
