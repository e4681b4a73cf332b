#include "daemon/service/feature_list.h"
#include "tests/support/method_reference.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_sentence(const char *text, const char *owner)
{
    if (!text || !*text || text[strlen(text) - 1] != '.' || strchr(text, '|'))
        fail_msg("%s needs a sentence that fits in a table", owner);
}

static int count_sound_fields(const anima_field *fields)
{
    int count = 0;
    for (const anima_field *field = fields; field && field->name; field++, count++) {
        assert_sentence(field->doc, field->name);
        assert_true(!field->required || !field->fallback);
        if (field->type == &anima_number_type || field->type == &anima_integer_type)
            assert_true(field->min < field->max);
        count_sound_fields(field->members);

        anima_arena arena = {0};
        anima_error err;
        anima_call call = {.limits = &ANIMA_DEFAULT_SERVICE_LIMITS, .arena = &arena, .err = &err};
        const anima_field alone[] = {*field, {0}};
        anima_args args;
        if (field->fallback && anima_check_args(&call, alone, NULL, &args) != ANIMA_OK)
            fail_msg("bad default for %s", err.message);
        anima_arena_free(&arena);
    }
    return count;
}

static void every_row_is_documented_and_discovered(void **state)
{
    rpc *client = *state;
    rpc_send(client, "{'method':'rpc.discover'}");
    assert_json(client->reply, "result.openrpc", "'1.2.6'");
    assert_null(json_at(client->reply, "result.tick"));
    const cJSON *found = json_at(client->reply, "result.methods.0");
    for (const anima_feature_entry *entry = anima_features; entry->feature; entry++) {
        for (const anima_method *method = entry->feature->methods; method && method->name;
             method++, found = found->next) {
            assert_sentence(method->doc, method->name);
            assert_in_range(method->role, ANIMA_ROLE_VIEW, ANIMA_ROLE_ADMIN);
            assert_true(method->role != ANIMA_ROLE_VIEW || !method->lasting);
            assert_string_equal(cJSON_GetStringValue(json_at(found, "name")), method->name);
            assert_int_equal(cJSON_GetArraySize(json_at(found, "params")),
                             count_sound_fields(method->fields));
        }
    }
    assert_null(found);
}

static void the_reference_page_matches_the_table(void **state)
{
    (void)state;
    anima_out page = {0};
    write_method_reference(&page);
    bool update = getenv("UPDATE_DOCS") != NULL;
    FILE *file = fopen("docs/methods.md", update ? "w+" : "r");
    assert_non_null(file);
    if (update)
        assert_int_equal(fwrite(page.bytes, 1, page.size, file), page.size);
    rewind(file);
    size_t same = 0;
    while (same < page.size && fgetc(file) == (unsigned char)page.bytes[same])
        same++;
    bool matches = same == page.size && fgetc(file) == EOF;
    assert_int_equal(fclose(file), 0);
    anima_out_free(&page);
    if (!matches)
        fail_msg("docs/methods.md is out of date; run UPDATE_DOCS=1 make test");
}

static anima_status on_add(anima_call *call)
{
    int *sum = call->context;
    *sum += (int)anima_whole(&call->args, "n");
    anima_out_integer(call->out, "sum", *sum);
    return ANIMA_OK;
}

static void the_host_can_add_methods(void **state)
{
    rpc *client = *state;
    static const anima_field fields[] = {{"n", &anima_integer_type, ANIMA_RANGE(0, 9)}, {0}};
    static const anima_method own[] = {{"host.add", .fields = fields, .run = on_add}, {0}};
    static const anima_method clashing[] = {{"host.other"}, {"motion.play"}, {0}};
    int sum = 1;
    anima_error err;
    assert_int_equal(anima_service_add_methods(client->service, own, &sum, &err), ANIMA_OK);
    assert_int_equal(anima_service_add_methods(client->service, clashing, NULL, &err),
                     ANIMA_EXISTS);
    rpc_send(client, "{'method':'host.add','params':{'n':2}}");
    assert_json(client->reply, "result.sum", "3");
    rpc_send(client, "{'method':'host.add','params':{'n':10}}");
    assert_error(client, "bad_value", "from 0 to 9");
    rpc_send(client, "{'method':'host.other'}");
    assert_error(client, "unknown_method", "host.other");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RPC_TEST(every_row_is_documented_and_discovered),
        cmocka_unit_test(the_reference_page_matches_the_table),
        RPC_TEST(the_host_can_add_methods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
