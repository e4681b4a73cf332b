#include "daemon/config/config.h"
#include "daemon/service/service.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/settings_tables.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

static anima_config config;
static anima_error err;

static int free_config(void **state)
{
    (void)state;
    anima_config_free(&config);
    return 0;
}

static anima_status read_bytes(const char *bytes, size_t size)
{
    anima_config_free(&config);
    assert_int_equal(anima_config_init(&config, &err), ANIMA_OK);
    FILE *file = fmemopen((void *)bytes, size, "rb");
    assert_non_null(file);
    anima_status status = anima_config_read_file(&config, file, "etc/a.conf", &err);
    fclose(file);
    return status;
}

static void assert_read(const char *text)
{
    if (read_bytes(text, strlen(text)) != ANIMA_OK)
        fail_msg("%s", err.message);
}

static void assert_refusal(const char *text, const char *words)
{
    assert_int_not_equal(read_bytes(text, strlen(text)), ANIMA_OK);
    assert_says(err.message, words);
}

/* The caller frees it. */
static char *printed_config(void)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    assert_non_null(file);
    anima_config_print(&config, file);
    fclose(file);
    return text;
}

static void assert_same_config(const char *plain, const char *other, size_t other_size)
{
    assert_read(plain);
    char *expected = printed_config();
    if (read_bytes(other, other_size) != ANIMA_OK)
        fail_msg("%s", err.message);
    char *got = printed_config();
    assert_string_equal(got, expected);
    free(expected);
    free(got);
}

#define ASSERT_SAME_CONFIG(plain, other) assert_same_config(plain, other, sizeof(other) - 1)

static void each_kind_of_value_is_read(void **state)
{
    (void)state;
    assert_read("[clock]\nrate = 59.94\nthreads = 3\nprecise_timer = no\n[control]\nurl = off\n"
                "[publish]\navatars = a, b*\navatars = c\n[log]\nlevel = warning\n");
    assert_true(config.rate == 59.94);
    assert_int_equal(config.threads, 3);
    assert_false(config.precise_timer);
    assert_null(config.control);
    assert_int_equal(config.log_level, 1);
    assert_int_equal(config.publish_avatars.count, 3);
    assert_string_equal(config.publish_avatars.items[0], "a");
    assert_string_equal(config.publish_avatars.items[1], "b*");
}

static void relative_paths_start_from_the_files_folder(void **state)
{
    (void)state;
    setenv("HOME", "/somewhere", 1);
    assert_read("[models]\nfolder = my models\nfolder = /abs\nfolder = ~/x\n");
    assert_string_equal(config.models.items[0], "etc/my models");
    assert_string_equal(config.models.items[1], "/abs");
    assert_string_equal(config.models.items[2], "/somewhere/x");
}

static void each_avatar_has_its_own_settings_even_with_no_keys(void **state)
{
    (void)state;
    assert_read("[avatar a]\nmodel = m\nseed = 9007199254740991\nblink = off\n"
                "[avatar a-name-that-is-longer-than-the-fifty-bytes-libinih-keeps]\n"
                "[avatar c]\nmodel = m\n");
    const anima_declared_avatar *avatars = config.avatars.items;
    assert_int_equal(config.avatars.count, 3);
    assert_int_equal(avatars[0].seed, 9007199254740991);
    assert_true(!avatars[0].blink && avatars[0].idle && avatars[1].blink && avatars[1].seed < 0);
    assert_string_equal(avatars[1].model,
                        "a-name-that-is-longer-than-the-fifty-bytes-libinih-keeps");
}

static void a_file_reads_the_same_however_it_was_saved(void **state)
{
    (void)state;
    const char *plain = "[clock]\nrate = 30\nthreads = 2\n[avatar ミク]\n";
    ASSERT_SAME_CONFIG(plain, "\xEF\xBB\xBF[clock]\r\nrate = 30\r\nthreads = 2\r\n[avatar ミク]");
    ASSERT_SAME_CONFIG(plain, "[clock]\rrate=30\r\rthreads: 2\r[avatar \"ミク\"]\r");
    ASSERT_SAME_CONFIG(plain,
                       " [ Clock ] ; c\n\tRate = \"30\" # c\n\t\tthreads = 2 ; c\n[avatar ミク]");
    ASSERT_SAME_CONFIG("[publish]\navatars = a b", "\u00a0[publish]\navatars =\u00a0a\u00a0b");
    ASSERT_SAME_CONFIG("[avatar 😀]", "\xFF\xFE[\0a\0v\0a\0t\0a\0r\0 \0\x3D\xD8\0\xDE]\0\r\0\n\0");
    ASSERT_SAME_CONFIG("[avatar 😀]", "\xFE\xFF\0[\0a\0v\0a\0t\0a\0r\0 \xD8\x3D\xDE\0\0]");
}

static void an_error_gives_the_file_the_line_and_the_key(void **state)
{
    (void)state;
    assert_refusal("[clock]\r\n\r\nrat = 1",
                   "etc/a.conf:3: unknown key \"rat\"; did you mean \"rate\"?");
    assert_refusal("[clok]\n", ":1: unknown section \"clok\"; did you mean \"clock\"?");
    assert_refusal("rate = 1", "did you mean \"rate\" under [clock]?");
    assert_refusal("[clock]\nrate = nan", ":2: clock.rate: \"nan\" is not a number from 1 to 1000");
    assert_refusal("[clock]\nrate = 59,94", ":2: clock.rate: \"59,94\" is not a number");
    assert_refusal("[clock]\nthreads = 1.5", "is not a whole number from 1 to 64");
    assert_refusal("[clock]\nrate =\n", ":2: clock.rate: the value is missing");
    assert_refusal("[clock]\nrate = 1\nrate = 2", ":3: clock.rate: already set on line 2");
    assert_refusal("[clock]\nrate 60\n\nthreads = 1", ":2: expected key = value");
    assert_refusal("[clock\n", ":1: a heading must end with ]");
    assert_refusal("[clock x]\n", "[clock] takes no name");
    assert_refusal("[avatar]\n", "an avatar needs a name");
    assert_refusal("[avatar a]\n[avatar a]\n", ":2: the avatar \"a\" is declared twice");
    assert_refusal("[avatar a]\nidle = maybe", "avatar.idle: \"maybe\" is not on or off");
    assert_refusal("[log]\nlevel = loud", "is not one of error, warning, info, debug");
}

static void an_address_is_a_host_and_a_port(void **state)
{
    (void)state;
    assert_read("[control]\nurl = tcp://localhost:1\n[publish]\nurl = tcp://0.0.0.0:2");
    assert_read("[control]\nurl = tcp://[::1]:65535");
    assert_read("[control]\nurl = tcp://0.0.0.0:1");
    assert_read("[control]\nurl = tcp://*:1");
    assert_read("[control]\nurl = tcp://[::]:1");
    assert_read("[control]\nurl = tcp://127.0.0.1.example:1");
    assert_refusal("[control]\nurl = tcp://127.0.0.1:1@example:2", "the port");
    assert_refusal("[control]\nurl = tcp://127.0.0.1:65536", "the port \"65536\"");
    assert_refusal("[control]\nurl = tcp://:1", "is not HOST:PORT");
    assert_refusal("[control]\nurl = ipc://a", "ipc:// is not offered");
}

static void a_long_line_is_read_whole_or_refused(void **state)
{
    (void)state;
    char text[ANIMA_MAX_CONFIG_LINE_BYTES + 32] = "[models]\nfolder=/";
    size_t start = strlen(text), fill = ANIMA_MAX_CONFIG_LINE_BYTES - strlen("folder=/");
    memset(text + start, 'x', fill);
    assert_read(text);
    assert_int_equal(strlen(config.models.items[0]), fill + 1);
    text[start + fill] = 'x';
    assert_refusal(text, ":2: the line is longer than the limit of 8000 bytes");
}

static size_t load(const char *path, char *text, size_t room)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(text, 1, room - 1, file);
    assert_true(feof(file));
    fclose(file);
    text[size] = '\0';
    return size;
}

static void the_example_file_shows_the_true_defaults(void **state)
{
    (void)state;
    static char text[1 << 16];
    size_t size = load("config/animad.conf", text, sizeof text);
    for (char *line = text; (line = strstr(line, "\n;"));)
        line[1] = ' ';
    assert_same_config("[avatar demo]", text, size);
}

static void assert_made_by(const char *path, void (*print)(FILE *file))
{
    static const char start_mark[] = "make test -->\n";
    static char page[1 << 16], made[sizeof page];
    load(path, page, sizeof page);
    const char *start = strstr(page, start_mark), *end = strstr(page, "<!-- End of the made part");
    assert_true(start && end);

    bool update = getenv("UPDATE_DOCS");
    FILE *file = update ? fopen(path, "wb") : fmemopen(made, sizeof made, "wb");
    assert_non_null(file);
    fprintf(file, "%.*s%s\n", (int)(start - page), page, start_mark);
    print(file);
    fprintf(file, "\n%s", end);
    fclose(file);
    if (!update && strcmp(made, page) != 0)
        fail_msg("%s is out of date; run UPDATE_DOCS=1 make test", path);
}

static void the_manual_matches_the_table(void **state)
{
    (void)state;
    assert_made_by("docs/configuration.md", print_settings_table);
    assert_made_by("docs/limits.md", print_limits_table);
}

static void the_limits_have_the_defaults_of_the_libraries(void **state)
{
    (void)state;
    anima_limits world = ANIMA_DEFAULT_LIMITS;
    anima_service_limits service = ANIMA_DEFAULT_SERVICE_LIMITS;
    anima_stream_limits streams = ANIMA_DEFAULT_STREAM_LIMITS;
#define ASSERT_DEFAULT(key, target, usual, ...) assert_int_equal(target, usual);
    ANIMA_ENGINE_LIMITS(ASSERT_DEFAULT)
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_value_is_read),
        cmocka_unit_test(relative_paths_start_from_the_files_folder),
        cmocka_unit_test(each_avatar_has_its_own_settings_even_with_no_keys),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(an_error_gives_the_file_the_line_and_the_key),
        cmocka_unit_test(an_address_is_a_host_and_a_port),
        cmocka_unit_test(a_long_line_is_read_whole_or_refused),
        cmocka_unit_test(the_example_file_shows_the_true_defaults),
        cmocka_unit_test(the_manual_matches_the_table),
        cmocka_unit_test(the_limits_have_the_defaults_of_the_libraries),
    };
    return cmocka_run_group_tests(tests, NULL, free_config);
}
