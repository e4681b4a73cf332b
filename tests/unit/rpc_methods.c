#include "core/base/random.h"
#include "daemon/service/feature_list.h"
#include "daemon/service/internal.h"
#include "tests/support/rpc.h"

#define CLIP                                                                                       \
    "{'Meta':{'Duration':1},'Curves':[{'Target':'Parameter','Id':'Tail','Segments':[0,0,0,1,1]},"  \
    "{'Target':'Model','Id':'grip','Segments':[0,0,0,1,1]}]}"

static void play_ids_belong_to_their_epoch(void **state)
{
    (void)state;
    rpc *before = rpc_open(41), *now = rpc_open(42);
    double ids[2];
    for (int i = 0; i < 2; i++) {
        rpc *client = i ? now : before;
        rpc_command(client, "avatar.spawn", "'model':'demo'");
        rpc_command(client, "motion.play", "'motion':'Wave'");
        ids[i] = cJSON_GetNumberValue(json_at(client->reply, "result.play"));
    }
    rpc_step(now, 1200);
    const double stops[] = {ids[1], ids[0], ids[1] + 1000, 0, 1};
    for (size_t i = 0; i < ANIMA_COUNT(stops); i++) {
        rpc_send(now, "{'method':'motion.stop','params':{'avatar':'a','play':%.0f}}", stops[i]);
        if (i == 0)
            assert_json(now->reply, "result", "{'count':0,'tick':1200,'epoch':42}");
        else
            assert_error(now, "unknown_play", "epoch");
    }
    assert_json(now->events, "0.epoch", "42");
    rpc_close(before);
    rpc_close(now);
}

static void avatar_names_fit_in_a_topic(void **state)
{
    rpc *client = *state;
    static const char *const bad[] = {"",     "a b",     "a/b",     "a*",
                                      "a\\n", "\\u007f", "\\u0085", "\u3000"};
    for (size_t i = 0; i < ANIMA_COUNT(bad); i++) {
        rpc_send(client, "{'method':'avatar.spawn','params':{'avatar':'%s','model':'demo'}}",
                 bad[i]);
        assert_error(client, "bad_value", "avatar: ");
    }
    rpc_send(client, "{'method':'avatar.spawn','params':{'avatar':'\u3072\\\"<','model':'demo'}}");
    assert_json(client->reply, "result.avatar", "'\u3072\\\"<'");
}

static void avatars_are_listed_by_pattern_in_pages(void **state)
{
    rpc *client = *state;
    for (int i = 0; i < 3; i++)
        rpc_send(client, "{'method':'avatar.spawn','params':{'avatar':'p%d','model':'demo'}}", i);
    rpc_send(client, "{'method':'avatar.list','params':{'pattern':'p*','limit':2}}");
    assert_json(client->reply, "result.avatars",
                "[{'name':'p0','model':'demo'},{'name':'p1','model':'demo'}]");
    double next = cJSON_GetNumberValue(json_at(client->reply, "result.next"));
    rpc_send(client, "{'method':'avatar.remove','params':{'avatar':'p1'}}");
    rpc_send(client, "{'method':'avatar.list','params':{'pattern':'p*','after':%.0f}}", next);
    assert_json(client->reply, "result.avatars", "[{'name':'p2','model':'demo'}]");
    assert_json(client->reply, "result.next", "null");
}

static void settings_that_are_left_out_keep_their_value(void **state)
{
    rpc *client = *state;
    rpc_command(client, "param.drive", "'values':{'ParamAngleX':1},'pin':true,'fade':0");
    rpc_command(client, "param.drive", "'values':{'ParamAngleY':1e30}");
    rpc_command(client, "blink.set", "'mean':4,'ids':['ParamEyeLOpen','ParamEyeLOpen']");
    rpc_command(client, "blink.set", "'closed':2");
    rpc_command(client, "avatar.move", "'x':3");
    rpc_command(client, "avatar.move", "'y':4");
    rpc_command(client, "layer.set", "'layer':2,'weight':0.5,'idle':'Wave','mask':['ParamAngleZ']");
    rpc_command(client, "layer.set", "'layer':2,'idle':null");
    rpc_step(client, 1);
    rpc_command(client, "avatar.get", "");
    const cJSON *got = json_at(client->reply, "result");
    assert_json(got, "drives.0.pin", "true");
    assert_json(got, "params.ParamAngleX", "1");
    assert_json(got, "frame.params.ParamAngleY", "30");
    assert_json(got, "blink.mean", "4");
    assert_json(got, "blink.ids", "['ParamEyeLOpen']");
    assert_json(got, "place", "{'x':3,'y':4,'scale':1,'rotation':0}");
    assert_json(got, "layers.1.weight", "0.5");
    assert_json(got, "layers.1.mask", "['ParamAngleZ']");
    assert_json(got, "layers.1.idle", "null");
}

static void a_closing_connection_takes_only_what_it_held(void **state)
{
    rpc *client = *state;
    uint64_t leaver = client->caller.connection;
    for (int i = 0; i < 40; i++)
        rpc_send(client,
                 "{'method':'avatar.spawn','params':{'avatar':'p%d','model':'demo','until_"
                 "disconnect':true}}",
                 i);
    rpc_command(client, "param.drive", "'values':{'ParamAngleX':1},'until_disconnect':true");
    rpc_command(client, "param.drive", "'values':{'ParamAngleY':1},'source':'stays'");
    assert_false(anima_avatar_lasts(&client->service->metadata, "p0"));
    client->caller.connection = anima_service_connect(client->service);
    rpc_send(client, "{'method':'avatar.remove','params':{'avatar':'p0'}}");
    rpc_send(client, "{'method':'avatar.spawn','params':{'avatar':'p0','model':'demo'}}");

    anima_service_disconnect(client->service, leaver);
    assert_int_equal(anima_world_avatar_count(anima_service_world(client->service)), 2);
    assert_true(anima_avatar_lasts(&client->service->metadata, "p0"));
    rpc_command(client, "avatar.get", "");
    assert_int_equal(cJSON_GetArraySize(json_at(client->reply, "result.drives")), 1);
    assert_json(client->reply, "result.drives.0.source", "'stays'");
}

static void a_value_that_another_stage_writes_is_reported_and_explained(void **state)
{
    rpc *client = *state;
    rpc_command(client, "lipsync.set", "'level':1");
    rpc_command(client, "param.set", "'values':{'ParamMouthOpenY':0,'ParamAngleX':2}");
    assert_json(client->reply, "result.overridden", "{'ParamMouthOpenY':['lipsync']}");
    rpc_command(client, "avatar.explain", "'param':'ParamMouthOpenY'");
    rpc_step(client, 1);
    assert_json(client->reply, "result.value", "0.8");
    assert_json(client->reply, "result.writer", "'lipsync'");
    assert_json(client->reply, "result.stages.0.value", "0");
}

static void a_keys_interpolation_governs_the_segment_after_it(void **state)
{
    rpc *client = *state;
    rpc_command(client, "motion.define", "'name':'m','motion':" CLIP);
    assert_json(client->reply, "result.unbound", "['Tail']");
    rpc_command(client, "channel.define",
                "'motion':'m','channel':'c','keys':[{'time':0,'value':0,"
                "'interpolation':'step'},{'time':0.5,'value':2},{'time':1,'value':4}]");
    rpc_command(client, "motion.play", "'motion':'m','time':0.25,'speed':30,'end':'hold'");
    for (int tick = 0; tick < 2; tick++) {
        rpc_step(client, 1);
        rpc_command(client, "avatar.get", "");
        assert_json(client->reply, "result.channels.c", tick ? "3" : "0");
    }
}

static const char *pick(anima_random *random, const char *const *items, size_t count)
{
    return items[anima_random_below(random, (uint32_t)count)];
}

/* JSON that the field will probably take, or now and then anything at all. */
static const char *some_value(anima_random *random, const anima_field *field)
{
    static const char *const numbers[] = {"0", "1", "0.5", "2"}, *const flags[] = {"true", "false"};
    static const char *const motions[] = {"'Wave'", "'Idle'", "'m'", "'b'"};
    static const char *const others[] = {
        "'a'",
        "'m'",
        "'b'",
        "'demo'",
        "'grip'",
        "'ParamAngleX'",
        "null",
        "-1",
        "1e999",
        "[1,2]",
        "['ParamAngleX']",
        "['ParamAngleX','x']",
        "{'ParamAngleX':9}",
        "{'ParamAngleY':9,'x':1}",
        "[{'motion':'Wave','position':0},{'motion':'m','position':1}]",
        "[{'motion':'b','position':0}]",
        "[{'time':1,'value':1},{'time':0,'value':0}]",
        (CLIP)};
    const anima_type *type = field->type;
    if (anima_random_below(random, 12) > 0) {
        if (type == &anima_avatar_type)
            return "'a'";
        if (field->max > 0 && !field->members)
            return pick(random, numbers, ANIMA_COUNT(numbers));
        if (type == &anima_flag_type)
            return pick(random, flags, ANIMA_COUNT(flags));
        if (type == &anima_motion_type || type == &anima_blend_type || type == &anima_name_type)
            return pick(random, motions, ANIMA_COUNT(motions));
    }
    return pick(random, others, ANIMA_COUNT(others));
}

static void write_some_request(anima_random *random, const anima_method *method, int tick,
                               anima_out *out)
{
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "method", method->name);
    if (anima_random_below(random, 5) == 0)
        anima_out_integer(out, "at", tick - 1 + (int)anima_random_below(random, 9));
    anima_out_object(out, "params");
    for (const anima_field *field = method->fields; field && field->name; field++)
        if (field->required || anima_random_below(random, 4) == 0)
            anima_out_json(out, field->name, some_value(random, field));
    anima_out_end_object(out);
    anima_out_end_object(out);
}

static void a_refused_command_leaves_later_frames_unchanged(void **state)
{
    (void)state;
    rpc *tried = rpc_open(0), *spared = rpc_open(0);
    rpc *both[] = {tried, spared};
    for (size_t i = 0; i < ANIMA_COUNT(both); i++) {
        rpc_command(both[i], "avatar.spawn", "'model':'demo'");
        rpc_command(both[i], "motion.define", "'name':'m','motion':" CLIP);
    }
    anima_random random = {2024};
    anima_out request = {0};
    int refused = 0, accepted = 0;
    for (int tick = 0; tick < 400; tick++) {
        for (const anima_feature_entry *entry = anima_features; entry->feature; entry++) {
            for (const anima_method *method = entry->feature->methods; method && method->name;
                 method++) {
                if (method->role != ANIMA_ROLE_CONTROL)
                    continue;
                write_some_request(&random, method, tick, &request);
                rpc_send(tried, "%s", request.bytes);
                bool took = json_at(tried->reply, "result") != NULL;
                *(took ? &accepted : &refused) += 1;
                if (took)
                    rpc_send(spared, "%s", request.bytes);
            }
        }
        for (size_t i = 0; i < ANIMA_COUNT(both); i++) {
            rpc_step(both[i], 1);
            rpc_command(both[i], "avatar.get", "");
        }
        assert_string_equal(tried->text.bytes, spared->text.bytes);
    }
    assert_true(refused > 2000 && accepted > 2000);
    anima_out_free(&request);
    rpc_close(tried);
    rpc_close(spared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(play_ids_belong_to_their_epoch),
        RPC_TEST(avatar_names_fit_in_a_topic),
        RPC_TEST(avatars_are_listed_by_pattern_in_pages),
        RPC_TEST(settings_that_are_left_out_keep_their_value),
        RPC_TEST(a_closing_connection_takes_only_what_it_held),
        RPC_TEST(a_value_that_another_stage_writes_is_reported_and_explained),
        RPC_TEST(a_keys_interpolation_governs_the_segment_after_it),
        cmocka_unit_test(a_refused_command_leaves_later_frames_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
