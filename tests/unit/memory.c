/* Steps take no memory, and whatever else cannot get any leaves the old state whole. */
#include "daemon/audio/audio.h"
#include "daemon/cluster/node.h"
#include "daemon/models/registry.h"
#include "tests/support/allocations.h"
#include "tests/support/random_commands.h"
#include "tests/support/scene.h"
#include "tests/support/scratch_folder.h"

#include <stdio.h>

static long live_at_start;

static int count_memory(void **state)
{
    (void)state;
    live_at_start = allocations_live();
    return 0;
}

static int check_for_leaks(void **state)
{
    (void)state;
    allocations_recover();
    assert_int_equal(allocations_live(), live_at_start);
    return 0;
}

static void a_step_never_allocates(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 20; seed++) {
        scene *s = scene_open(60, 0);
        anima_avatar *lead = scene_spawn(s, "lead", seed % FIXTURE_KINDS, true);
        anima_random random = {seed};
        for (anima_tick tick = 0; tick < (anima_tick)4 * RANDOM_COMMAND_CYCLE; tick++) {
            uint64_t command_seed = random_command_due(&random, tick);
            if (command_seed)
                random_command_give(lead, command_seed);
            long made = allocations_made(), live = allocations_live();
            anima_world_step(s->world);
            assert_true(allocations_made() == made && allocations_live() == live);
        }
        scene_close(s);
    }
}

typedef anima_status loader(const void *source, anima_model **model, anima_error *err);

static anima_status load_fixture(const void *kind, anima_model **model, anima_error *err)
{
    return fixture_load(*(const fixture_kind *)kind, FIXTURE_ORIGINAL, model, err);
}

static anima_status load_file(const void *source, anima_model **model, anima_error *err)
{
    const anima_memory_file *file = source;
    return anima_import_model(&(anima_files){.memory = file, .memory_count = 1}, file->path, "m",
                              model, err);
}

/* A model that loaded with something missing would pass for a good one. */
static void sweep_load(loader *load, const void *source)
{
    for (long attempt = 2;; attempt++) {
        anima_model *model;
        anima_error err;
        allocations_fail(attempt / 2, attempt % 2);
        anima_status status = load(source, &model, &err);
        bool starved = allocations_recover();
        if (status != (starved ? ANIMA_NO_MEMORY : ANIMA_OK))
            fail_msg("allocation %ld: %s", attempt / 2, status ? err.message : "it loaded");
        anima_model_release(model);
        assert_int_equal(allocations_live(), live_at_start);
        if (!starved)
            return;
    }
}

static void a_load_that_runs_out_of_memory_says_so(void **state)
{
    (void)state;
    for (fixture_kind kind = 0; kind < FIXTURE_KINDS; kind++)
        sweep_load(load_fixture, &kind);
    static const char *const paths[] = {
        "tests/fuzz/seeds/gltf/face.vrm", "tests/fuzz/seeds/gltf/meshopt.glb",
        "tests/fuzz/seeds/gltf/namesakes.vrm", "tests/fuzz/seeds/gltf/old.vrm",
        "tests/fuzz/seeds/gltf/wave.vrma"};
    for (size_t i = 0; i < ANIMA_COUNT(paths); i++) {
        static unsigned char bytes[1 << 16];
        FILE *file = fopen(paths[i], "rb");
        assert_non_null(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        assert_int_equal(fclose(file), 0);
        sweep_load(load_file, &(anima_memory_file){paths[i], bytes, size});
    }
}

static anima_status load_from_disk(const void *path, anima_model **model, anima_error *err)
{
    anima_files files = {.roots = (const char *[]){"."}, .root_count = 1};
    return anima_import_model(&files, path, "m", model, err);
}

static anima_status search_models(anima_registry *registry, const char *name, const char *path)
{
    anima_catalog catalog;
    anima_error err;
    anima_status status = anima_registry_search(registry, (const char *[]){"m"}, 1, &catalog, &err);
    if (status == ANIMA_OK)
        assert_string_equal(anima_catalog_lookup(&catalog, name)->path, path);
    anima_catalog_free(&catalog);
    return status;
}

static void a_search_that_runs_out_of_memory_leaves_the_names_as_they_were(void **state)
{
    (void)state;
    long live = allocations_live();
    anima_registry registry = {0};
    scratch_json("m/pets/cat.glb", "");
    scratch_json("m/gone.glb", "");
    assert_ok(search_models(&registry, "cat", "m/pets/cat.glb"));
    assert_int_equal(remove("m/gone.glb"), 0);
    const char *const added[] = {"m/cat/cat.glb", "m/new/gone.vrm", "m/cat.zip",
                                 "m/old/owl.moc", "m/\x83_.glb",    "m/old/model.json"};
    for (size_t i = 0; i < ANIMA_COUNT(added); i++)
        scratch_json(added[i], "{}");
    for (long nth = 1, starved = true; starved; nth++) {
        allocations_fail(nth, false);
        anima_status status = search_models(&registry, "cat", "m/pets/cat.glb");
        starved = allocations_recover();
        assert_int_equal(status, starved ? ANIMA_NO_MEMORY : ANIMA_OK);
        assert_int_equal(registry.given.names.count, starved ? 2 : 5);
    }
    anima_registry_free(&registry);
    assert_int_equal(allocations_live(), live);
}

static void a_load_of_garbled_and_broken_files_that_runs_out_of_memory_says_so(void **state)
{
    (void)state;
    scratch_json("m.model3.json", "{'Parameters': [{'Id': 'A'}], 'FileReferences': {'Motions': "
                                  "{'Tap': [{'File': 'absent.motion3.json'}]}}}");
    scratch_json("m.vtube.json", "{'Hotkeys': [{'Name': 'a', 'File': '\u30C0.exp3.json'}, "
                                 "{'Name': 'b', 'File': 'absent.exp3.json'}]}");
    scratch_json("\x83_.exp3.json", "{'Parameters': []}");
    scratch_json("cut.motion3.json", "[]");
    live_at_start = allocations_live();
    sweep_load(load_from_disk, "m.model3.json");
}

typedef anima_status action(scene *s, void *argument);

static anima_status give_random_command(scene *s, void *seed)
{
    return random_command_give(scene_lead(s), *(uint64_t *)seed);
}

static anima_status put_model(scene *s, void *model)
{
    anima_error err;
    return anima_world_put_model(s->world, model, &err);
}

static anima_status spawn_extra(scene *s, void *model)
{
    anima_spawn spawn = {.name = "extra", .model = ((anima_model *)model)->name, .idle = true};
    anima_avatar *avatar;
    anima_error err;
    return anima_world_spawn(s->world, &spawn, &avatar, &err);
}

static void step_both(scene *a, scene *b)
{
    anima_world_step(a->world);
    anima_world_step(b->world);
    assert_same_lead(a, b);
}

/* Fails each allocation of an action in turn, while a twin shows how things would have gone on
 * without it. Each is tried thrice, since a failed try may leave lists roomier for the next. */
static long sweep(scene *starved, scene *twin, action *act, void *argument)
{
    for (long attempt = 3;; attempt++) {
        allocations_fail(attempt / 3, attempt % 2);
        anima_status status = act(starved, argument);
        bool failed = allocations_recover();
        if (status != ANIMA_NO_MEMORY) {
            assert_int_equal(act(twin, argument), status);
            step_both(starved, twin);
            return attempt - 3;
        }
        assert_true(failed);
        step_both(starved, twin);
    }
}

static void a_command_or_reload_that_runs_out_of_memory_changes_nothing(void **state)
{
    (void)state;
    long failures = 0;
    for (unsigned seed = 0; seed < 16; seed++) {
        fixture_kind kind = seed % FIXTURE_KINDS;
        scene *starved = scene_open(60, 0), *twin = scene_open(60, 0);
        scene_spawn(starved, "lead", kind, true);
        scene_spawn(twin, "lead", kind, true);
        anima_random random = {seed};
        for (fixture_version version = 0; version < FIXTURE_VERSIONS; version++) {
            for (int i = 0; i < 100; i++)
                failures += sweep(starved, twin, give_random_command,
                                  &(uint64_t){anima_random_bits(&random)});
            anima_model *model;
            anima_error err;
            assert_ok(fixture_load(kind, version, &model, &err));
            failures += sweep(starved, twin, spawn_extra, model);
            failures += sweep(starved, twin, put_model, model);
            anima_model_release(model);
        }
        scene_close(starved);
        scene_close(twin);
    }
    assert_true(failures > 1000);
}

static anima_status read_in_halves(const unsigned char *bytes, size_t size)
{
    anima_decoded_audio first = {0}, second = {0};
    anima_error err;
    anima_status status = anima_read_audio(&(anima_audio_state){0},
                                           &(anima_audio_piece){bytes, size / 2}, &first, &err);
    anima_audio_piece rest = {bytes + size / 2, size - size / 2, .last = true};
    if (status == ANIMA_OK)
        status = anima_read_audio(&first.state, &rest, &second, &err);
    anima_decoded_audio_free(&first);
    anima_decoded_audio_free(&second);
    return status;
}

/* Each file lacks its last byte, so that there is a warning to be lost too. */
static void a_decode_that_runs_out_of_memory_says_so(void **state)
{
    (void)state;
    static const char *const names[] = {"joined.wav", "tagged.mp3", "tone.ogg", "tone.opus",
                                        "tone.flac"};
    for (size_t i = 0; i < ANIMA_COUNT(names); i++) {
        unsigned char bytes[4096];
        char path[64];
        snprintf(path, sizeof path, "tests/fuzz/seeds/audio/%s", names[i]);
        FILE *file = fopen(path, "rb");
        assert_non_null(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        assert_int_equal(fclose(file), 0);
        bool starved = true;
        for (long nth = 1; starved; nth++) {
            allocations_fail(nth, false);
            anima_status status = read_in_halves(bytes, size - 1);
            starved = allocations_recover();
            assert_int_equal(status, starved ? ANIMA_NO_MEMORY : ANIMA_OK);
        }
    }
}

static uint64_t stopped_clock(void *context)
{
    (void)context;
    return 0;
}

static void ignore_turn(void *context)
{
    (void)context;
}

/* The daemon leaves, closes and frees its node, however far the node got. */
static void a_node_that_runs_out_of_memory_in_opening_can_be_shut_down(void **state)
{
    (void)state;
    anima_config config;
    anima_error err;
    anima_ticker ticker = {0};
    anima_service_config settings = {.world = {.rate = 60, .limits = ANIMA_DEFAULT_LIMITS}};
    assert_int_equal(anima_config_init(&config, &err), ANIMA_OK);
    unsigned failures = 0;
    bool starved = true;
    for (long nth = 1; starved; nth++) {
        anima_cluster_host host = {.config = &config, .ticker = &ticker};
        assert_int_equal(anima_service_new(&settings, &host.service, &err), ANIMA_OK);
        anima_cluster *node =
            anima_node_new(&host, &(anima_clock){NULL, stopped_clock, ignore_turn}, UINT64_MAX);
        assert_non_null(node);
        allocations_fail(nth, true);
        anima_status status = anima_node_open(node, &err);
        starved = allocations_recover();
        assert_int_equal(status, starved ? ANIMA_NO_MEMORY : ANIMA_OK);
        failures += starved;
        assert_true(anima_node_poll_leave(node));
        anima_node_close(node);
        anima_service_free(host.service);
        anima_node_free(node);
    }
    assert_true(failures > 0);
    anima_config_free(&config);
}

#define LEAKLESS(test) cmocka_unit_test_setup_teardown(test, count_memory, check_for_leaks)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEAKLESS(a_step_never_allocates),
        LEAKLESS(a_load_that_runs_out_of_memory_says_so),
        scratch_test(a_search_that_runs_out_of_memory_leaves_the_names_as_they_were),
        scratch_test(a_load_of_garbled_and_broken_files_that_runs_out_of_memory_says_so),
        LEAKLESS(a_decode_that_runs_out_of_memory_says_so),
        LEAKLESS(a_command_or_reload_that_runs_out_of_memory_changes_nothing),
        LEAKLESS(a_node_that_runs_out_of_memory_in_opening_can_be_shut_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
