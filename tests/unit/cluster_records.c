/* What a cluster stores and how it names it. */
#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/storage/note.h"
#include "daemon/cluster/storage/record_format.h"
#include "daemon/config/nats_urls.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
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
static const char version_2[] =
    "\x02" "\x01\x09"
    "\x02" "\x20\x00\x01\x05" "\x20\x00\x01\xAC\x02"
    "\x06" "avatar\0" "\x02" "me\0" "\x0A" "{\"time\":1}\0"
    "\x03" "key\0" "\x01" "k\0" "\x02" "{}";
/* clang-format on */

static anima_status read_record(anima_avatar_record *stored, const char *bytes, size_t size,
                                anima_error *err)
{
    anima_cursor value = {bytes, size};
    unsigned version;
    anima_avatar_record_init(stored);
    ANIMA_TRY(anima_record_read_head(stored, &value, &version, err));
    return anima_record_read_body(stored, value, version, err);
}

static void records_of_both_versions_are_read_and_written_as_version_2(void **state)
{
    (void)state;
    const anima_cursor values[] = {{version_1, sizeof version_1}, {version_2, sizeof version_2}};
    for (size_t i = 0; i < ANIMA_COUNT(values); i++) {
        anima_avatar_record stored;
        anima_error err;
        assert_int_equal(read_record(&stored, values[i].next, values[i].left, &err), ANIMA_OK);
        assert_string_equal(anima_avatar_record_own_json(&stored, "me"), "{\"time\":1}");
        assert_true(anima_avatar_record_names_page(&stored, 300));
        assert_true(anima_avatar_record_names_page(&stored, 9));
        assert_false(anima_avatar_record_names_page(&stored, 10));

        anima_out out = {0};
        anima_record_write_head(&stored, &out);
        anima_record_write_body(&stored, &out);
        assert_int_equal(out.size, sizeof version_2);
        assert_memory_equal(out.bytes, version_2, sizeof version_2);
        anima_out_free(&out);
        anima_avatar_record_clear(&stored);
    }
}

static void a_note_gives_the_owner_and_the_model(void **state)
{
    (void)state;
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
    anima_avatar_record stored;
    anima_error err;
    assert_int_equal(read_record(&stored, "\x03\0\0", 3, &err), ANIMA_BAD_FILE);
    assert_non_null(strstr(err.message, "newer"));
    const anima_cursor torn[] = {
        {version_1, sizeof version_1 - 1}, {version_2, sizeof version_2 - 1}, {version_2, 6}};
    for (size_t i = 0; i < ANIMA_COUNT(torn); i++) {
        assert_int_equal(read_record(&stored, torn[i].next, torn[i].left, &err), ANIMA_BAD_FILE);
        assert_non_null(strstr(err.message, "damaged"));
        anima_avatar_record_clear(&stored);
    }
}

static void a_change_replaces_only_the_record_of_its_kind_and_name(void **state)
{
    (void)state;
    const anima_record changes[] = {{"key", "1", "a"},        {"scheduled", "1", "b"},
                                    {"key", "2", "c"},        {"key", "1", "d"},
                                    {"scheduled", "1", NULL}, {"scheduled", "2", NULL}};
    anima_avatar_record stored;
    anima_avatar_record_init(&stored);
    for (size_t i = 0; i < ANIMA_COUNT(changes); i++)
        assert_true(anima_avatar_record_apply(&stored, &changes[i]));
    anima_record_list entries = {0};
    assert_true(anima_avatar_record_list(&stored, &entries));
    assert_int_equal(entries.count, 2);
    assert_string_equal(entries.items[0].json, "c");
    assert_string_equal(entries.items[1].json, "d");
    free(entries.items);
    anima_avatar_record_clear(&stored);
}

/* Puts an entry with `size` bytes of JSON, or deletes it with 0. Then stores the record, with one
 * page for each new segment, and returns the bytes that this took. */
static size_t change(anima_avatar_record *record, const char *kind, unsigned number, int size)
{
    static uint64_t revision;
    char name[sizeof "4294967295"];
    snprintf(name, sizeof name, "%u", number);
    anima_out out = {0};
    anima_out_format(&out, "%0*d", size, 0);
    assert_true(
        anima_avatar_record_apply(record, &(anima_record){kind, name, size ? out.bytes : NULL}));
    anima_out_clear(&out);
    while (anima_avatar_record_needs_segment(record)) {
        anima_record_segment *segment = anima_segment_fill(record);
        assert_true(segment && ANIMA_APPEND(&segment->pages, ++revision));
        anima_record_write_segment(segment, &out);
        anima_segment_seal(record, segment);
    }
    anima_record_write_body(record, &out);
    size_t stored = out.size;
    anima_out_free(&out);
    return stored;
}

static void a_small_change_stores_little_however_much_the_record_holds(void **state)
{
    (void)state;
    enum { COMMANDS = 2000, MEGABYTE = 1 << 20 };
    anima_avatar_record record;
    anima_avatar_record_init(&record);
    for (unsigned i = 0; i < COMMANDS; i++) {
        assert_in_range(change(&record, "scheduled", i, 100), 1, 16 << 10);
        if (i % 500 == 0)
            assert_in_range(change(&record, "part", i, MEGABYTE), MEGABYTE, MEGABYTE + (16 << 10));
    }
    assert_in_range(change(&record, "avatar", 0, 500), 500, 4 << 10);
    assert_in_range(change(&record, "part", 0, MEGABYTE), 500, 4 << 10); /* which it has already */
    for (unsigned i = 0; i < COMMANDS; i++)
        assert_in_range(change(&record, "scheduled", i * 7 % COMMANDS, 0), 1, 24 << 10);
    assert_int_equal(record.by_id.count, 5);
    anima_avatar_record_clear(&record);
}

static void the_newest_keys_are_kept_and_older_pages_become_garbage(void **state)
{
    (void)state;
    anima_avatar_record record;
    anima_avatar_record_init(&record);
    for (unsigned i = 0; i < 3000; i++)
        assert_in_range(change(&record, "key", i, 120), 1, 4 << 10);
    uint64_t keys = record.keys.count;
    for (const anima_record_segment *segment = TAILQ_FIRST(&record.segments); segment;
         segment = TAILQ_NEXT(segment, link))
        keys += segment->keys;
    assert_in_range(keys, 1024, 1100);
    assert_in_range(record.by_id.count, 0, 32);
    assert_true(record.garbage.count > 0);
    for (uint32_t i = 0; i < record.garbage.count; i++)
        assert_false(anima_avatar_record_names_page(&record, record.garbage.items[i]));
    anima_avatar_record_clear(&record);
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
        cmocka_unit_test(records_of_both_versions_are_read_and_written_as_version_2),
        cmocka_unit_test(a_note_gives_the_owner_and_the_model),
        cmocka_unit_test(a_small_change_stores_little_however_much_the_record_holds),
        cmocka_unit_test(the_newest_keys_are_kept_and_older_pages_become_garbage),
        cmocka_unit_test(a_newer_or_torn_record_is_refused),
        cmocka_unit_test(a_change_replaces_only_the_record_of_its_kind_and_name),
        cmocka_unit_test(urls_are_shown_and_refused_without_their_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
