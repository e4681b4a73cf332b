/* What a cluster stores and how it names it. */
#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/storage/avatar_record.h"
#include "daemon/config/nats_urls.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static void any_name_makes_a_key_that_nats_takes_and_comes_back(void **state)
{
    (void)state;
    char every_byte[256] = "";
    for (unsigned i = 1; i < sizeof every_byte; i++)
        every_byte[i - 1] = (char)i;
    const char *const names[] = {"demo", "a.b", ">", "=41", "ひより", every_byte};
    for (size_t i = 0; i < ANIMA_COUNT(names); i++) {
        anima_kv_key key, name;
        assert_true(anima_kv_key_make(&key, "avatar.", names[i]));
        const char *token = key.text + strlen("avatar.");
        assert_int_equal(strspn(token, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789-_="),
                         strlen(token));
        assert_true(anima_kv_key_read(key.text, "avatar.", &name));
        assert_string_equal(name.text, names[i]);
    }
}

static void a_name_has_only_one_key(void **state)
{
    (void)state;
    const char *const others[] = {
        "avatar.=41", "avatar.=2e", "avatar.=2", "avatar.=", "avatar.=00", "avatar.a.b", "page.a"};
    anima_kv_key name;
    for (size_t i = 0; i < ANIMA_COUNT(others); i++)
        assert_false(anima_kv_key_read(others[i], "avatar.", &name));

    char too_long[ANIMA_KEY_BYTES / 3 + 2] = "";
    memset(too_long, '.', sizeof too_long - 1);
    assert_false(anima_kv_key_make(&name, "", too_long));
}

static void numbers_of_every_size_come_back(void **state)
{
    (void)state;
    anima_out out = {0};
    for (unsigned bit = 0; bit < 64; bit++) {
        anima_put_uint(&out, UINT64_C(1) << bit);
        anima_put_uint(&out, UINT64_MAX >> bit);
    }
    anima_cursor cursor = {out.bytes, out.size};
    for (unsigned bit = 0; bit < 64; bit++) {
        assert_int_equal(anima_unpack_number(&cursor), UINT64_C(1) << bit);
        assert_int_equal(anima_unpack_number(&cursor), UINT64_MAX >> bit);
    }
    assert_false(cursor.failed || cursor.left > 0);
    anima_out_free(&out);
}

/* Clusters hold these bytes, so every later release must read them. */
/* clang-format off */
static const char version_1[] =
    "\x01" "\x02\x05\xAC\x02" "\x01\x09"
    "\x03" "key\0" "\x01" "k\0" "\x02" "{}\0"
    "\x06" "avatar\0" "\x02" "me\0" "\x0A" "{\"time\":1}";
/* clang-format on */

static anima_status read_record(anima_avatar_record *stored, const char *bytes, size_t size,
                                anima_error *err)
{
    ANIMA_TRY(anima_avatar_record_read_head(stored, &bytes, &size, err));
    return anima_avatar_record_read_body(stored, bytes, size, err);
}

static void a_record_of_version_1_is_read_and_written_as_it_was(void **state)
{
    (void)state;
    anima_avatar_record stored = {0};
    anima_error err;
    assert_int_equal(read_record(&stored, version_1, sizeof version_1, &err), ANIMA_OK);
    assert_int_equal(stored.key_pages.count, 2);
    assert_int_equal(stored.key_pages.items[1], 300);
    assert_int_equal(stored.overflow.items[0], 9);
    assert_int_equal(stored.entries.count, 2);
    assert_string_equal(stored.entries.items[1].name, "me");
    assert_string_equal(stored.entries.items[1].json, "{\"time\":1}");

    anima_out out = {0};
    anima_avatar_record_write_head(&stored, &out);
    anima_avatar_record_write_body(&stored, NULL, SIZE_MAX, &out);
    assert_int_equal(out.size, sizeof version_1);
    assert_memory_equal(out.bytes, version_1, sizeof version_1);
    anima_out_free(&out);
    anima_avatar_record_free(&stored);

    anima_note note;
    assert_true(anima_note_read("1f2e.0.7.1.Hiyori=2F2", 40, &note));
    assert_int_equal(note.owner, 0x1f2e);
    assert_int_equal(note.since, 40);
    assert_int_equal(note.born, 7);
    assert_true(note.stored && !note.handed);
    assert_string_equal(note.model.text, "Hiyori/2");
}

static void a_newer_or_torn_record_is_refused(void **state)
{
    (void)state;
    anima_avatar_record stored = {0};
    anima_error err;
    assert_int_equal(read_record(&stored, "\x02\0\0", 3, &err), ANIMA_BAD_FILE);
    assert_non_null(strstr(err.message, "newer"));
    assert_int_equal(read_record(&stored, version_1, sizeof version_1 - 1, &err), ANIMA_BAD_FILE);
    assert_non_null(strstr(err.message, "damaged"));
    anima_avatar_record_free(&stored);
}

static void a_change_replaces_only_the_record_of_its_kind_and_name(void **state)
{
    (void)state;
    const anima_record changes[] = {{"key", "1", "a"},        {"scheduled", "1", "b"},
                                    {"key", "2", "c"},        {"key", "1", "d"},
                                    {"scheduled", "1", NULL}, {"scheduled", "2", NULL}};
    anima_avatar_record stored = {0};
    for (size_t i = 0; i < ANIMA_COUNT(changes); i++)
        assert_true(anima_avatar_record_apply(&stored, &changes[i]));
    assert_int_equal(stored.entries.count + stored.commands.count, 2);
    assert_string_equal(stored.entries.items[0].json, "c");
    assert_string_equal(stored.entries.items[1].json, "d");
    anima_avatar_record_free(&stored);
}

static void urls_are_shown_and_refused_without_their_secrets(void **state)
{
    (void)state;
    anima_nats_urls urls;
    anima_error err;
    assert_int_equal(
        anima_nats_urls_parse("nats://me:s@cret@a:1/, tls://[::1]:2,nats://secret@b", &urls, &err),
        ANIMA_OK);
    assert_string_equal(urls.shown, "nats://a:1,tls://[::1]:2,nats://b");
    assert_string_equal(urls.each[0], "nats://me:s@cret@a:1");
    assert_true(urls.tls);

    const char *const bad[] = {"secret",
                               "tcp://secret@a:1",
                               "nats://secret@:1",
                               "nats://secret@a:0",
                               "nats://secret@a:1x",
                               "nats://a,secret",
                               ","};
    for (size_t i = 0; i < ANIMA_COUNT(bad); i++) {
        assert_int_equal(anima_nats_urls_parse(bad[i], &urls, &err), ANIMA_BAD_VALUE);
        assert_null(strstr(err.message, "secret"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_name_makes_a_key_that_nats_takes_and_comes_back),
        cmocka_unit_test(a_name_has_only_one_key),
        cmocka_unit_test(numbers_of_every_size_come_back),
        cmocka_unit_test(a_record_of_version_1_is_read_and_written_as_it_was),
        cmocka_unit_test(a_newer_or_torn_record_is_refused),
        cmocka_unit_test(a_change_replaces_only_the_record_of_its_kind_and_name),
        cmocka_unit_test(urls_are_shown_and_refused_without_their_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
