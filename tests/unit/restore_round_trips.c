/* After any commands and reloads, the live avatar, its import and its restart agree. And once its
 * model is whole again, it agrees with a twin whose model never lacked anything.
 *
 * SEEDS=n tries that many seeds, and SEED=n prints the commands of one. */
#include "core/runtime/stages/channels_internal.h"
#include "daemon/service/features/plays.h"

#include "tests/support/fixtures.h"
#include "tests/support/memory_store.h"
#include "tests/support/model_versions.h"
#include "tests/support/random_requests.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <stdlib.h>

enum { USUAL_SEEDS = 160, MOST_COMMANDS = 80, RATE = 60, CLOCK_AT_START = 1000 };

/* Enough ticks for any fade, tween or play that ends by itself, and for a lap of any loop. */
enum { SETTLING_TICKS = 5 * RATE };

/* Commands ------------------------------------------------------------------------------------ */

#define CLIP                                                                                       \
    "('motion':'(One|Two|Three|clip)'|'motion':'(Two|Three)'|"                                     \
    "'motion':'(One|Two|Three)','from':'(flat|solid)')"
#define MOTION "(" CLIP "|" CLIP "|'motion':'(mix|nest)')"
#define LAYER "(|'layer':$l,)"
#define SPEED "(0|0.5|1|2.3)"
#define PLAY                                                                                       \
    LAYER MOTION "(|,'loop':true|,'loop':true|,'end':'(linger|hold|yield)')(||,'overlay':$b)"      \
                 "(||,'speed':" SPEED ")(|,'time':$s,'weight':$w)(|,'fade_in':$s,'fade_out':$s)"
#define ID "'(A|B|C|D|E)'"
#define EXPRESSION "'expression':'(glad|grim|shy)'"
#define WORN EXPRESSION "(|,'weight':$w)(|,'fade':$s)(||,'duration':(0.509|41.31))"
#define COPY "'name':'(x|y)'"
#define CHANNEL "'channel':'(grip|own|aim)'"
#define POINTS(motion) "'points':[{" motion ",'position':0},{" motion ",'position':1}]"
#define DEFINITION                                                                                 \
    "'motion':{'Meta':{'Duration':(0.6931|0.9163)},'Curves':[{'Target':'Parameter','Id':'(B|C)',"  \
    "'Segments':[0,0,0,0.3,$v,0,0.6,0]}(|,{'Target':'Model','Id':'own','Segments':[0,$w]})]}"

typedef enum {
    ANY_TIME,
    /* What it does depends on plays and fades under way, which a reload drops if they lack. */
    WHEN_SETTLED,
    /* What it does depends on what the model has just then, so no twin can follow. */
    WITHOUT_TWIN,
} timing;

/* In the notation of random_requests.c. */
static const struct form {
    const char *method, *params;
    timing timing;
} forms[] = {
    {"motion.play", PLAY},
    {"motion.play", PLAY},
    {"motion.play", PLAY},
    {"motion.play", PLAY ",'priority':'normal'", WHEN_SETTLED},
    {"motion.play", "'motion':'(One|Two|Three)','loop':true,'priority':'(normal|force)'",
     WHEN_SETTLED},
    {"motion.play", PLAY ",'priority':'(idle|normal)'", WITHOUT_TWIN},
    {"motion.play", LAYER "'motion':'Any','loop':$b", WITHOUT_TWIN},
    {"motion.stop", "(" LAYER "|'play':$y,)'fade_out':(0|$s)"},
    {"motion.seek", "(" LAYER "|'play':$y,)'time':$s"},
    {"motion.seek", LAYER "'time':-$s", WITHOUT_TWIN},
    {"motion.speed", "(" LAYER "|'play':$y,)'speed':" SPEED, WHEN_SETTLED},
    {"motion.speed", LAYER "'speed':0", WITHOUT_TWIN},
    {"motion.speed", LAYER "'speed':" SPEED, WITHOUT_TWIN},
    {"layer.set", LAYER "('weight':(1|$w)|'mask':(null|[" ID "," ID "]|['(hand|foot)']))"},
    {"layer.set", LAYER "'idle':(null|'(One|Two|Three|clip|mix)'|'Three','from':'(flat|solid)')"},
    {"motion.define", "'name':'(clip|clip|Three)'," DEFINITION},
    {"motion.define", "'name':'mix'," DEFINITION, WITHOUT_TWIN},
    {"motion.undefine", "'name':'(clip|Three|mix|nest)'", WHEN_SETTLED},
    {"blend.define", "'name':'mix'," POINTS(CLIP)},
    {"blend.define",
     "'name':'mix','points':[{" CLIP ",'position':[0,0]},{" CLIP ",'position':[1,1]}]"},
    {"blend.define", "'name':'nest'," POINTS("(" CLIP "|'motion':'mix')")},
    {"blend.define", "'name':'(mix|Two)'," POINTS(MOTION), WITHOUT_TWIN},
    {"blend.set", "'name':'(mix|nest)','position':($w|[$w,$w])"},
    {"param.set",
     "('values':{" ID
     ":$v}|'values':{'(D|D|foot/D|tail/D)':$v}|'parts':{'(P|Q)':$w})(|,'duration':$s)"},
    {"param.set", "'values':{'F':$v}(|,'duration':$s)", WITHOUT_TWIN},
    {"store.save", COPY ",'ids':['(D|E|Q)','(D|E|P)']", WHEN_SETTLED},
    {"store.save", COPY, WITHOUT_TWIN},
    {"store.restore", COPY "(||,'ids':[" ID "])(|,'duration':$s)"},
    {"store.reset", "(|'ids':[" ID ",'(P|Q)'],|'ids':[" ID "],)'duration':(0|$s)"},
    {"store.delete", COPY},
    {"expression.set", WORN},
    {"expression.add", WORN "(||,'group':'(g|h)')"},
    {"expression.add", WORN},
    {"expression.toggle", WORN "(|,'group':'g')"},
    {"expression.remove", EXPRESSION},
    {"expression.clear", "(|'group':'g',)'fade':$s"},
    {"hotkey.trigger", "'hotkey':'(hold|once|idle|glad|clear)'"},
    {"channel.watch", CHANNEL ",'threshold':$w"},
    {"channel.unwatch", CHANNEL},
    {"channel.define", "'channel':'(grip|own)'," CLIP ",'keys':[{'time':0,'value':$w}]"},
    {"channel.define", "'channel':'aim'," CLIP ",'keys':[{'time':0,'value':[$v,0]}]"},
    {"prop.add", "'prop':'(cup|hat)','t':[$v,1,0](|,'joint':'(hand|foot)'(|," CHANNEL "))"},
    {"prop.remove", "'prop':'(cup|hat)'"},
    {"ik.set", "'bone':'(leftHand|foot)','target':[$w,$w,$w](|,'pole':(null|[$v,1,1]))"
               "(|,'weight':$w)(|,'fade':$s)(|,'space':'world')"},
    {"ik.release", "(|'bone':'leftHand',|'bone':'rightFoot',)'fade':(0|$s)"},
    {"blink.set", "('ids':[" ID "(|," ID ")]|'auto':$b|'value':$w,'blend':'(add|multiply)')"},
    {"look.set", "('enabled':$b|'terms':[{'id':" ID ",'x':$v},{'id':" ID ",'y':$v}])"},
    {"look.at", "'enabled':$b"},
    {"lipsync.set", "('gain':$w|'ids':[" ID "(|," ID ")]|'enabled':$b)"},
    {"breath.set", "('enabled':$b|'waves':[{'id':" ID ",'amplitude':$w,'period':1$s}])"},
    {"physics.set", "('enabled':$b|'wind':[$w,$w]|'strength':($w|null)|'gusts':($w|null)|"
                    "'groups':[(|{'id':'(hair|tail)','strength':$w})])"},
    {"pose.set", "('enabled':$b|'fade_in':$s)"},
    {"avatar.move", "('x':$v|'scale':$w)(|,'duration':$s)"},
};

/* Services ------------------------------------------------------------------------------------ */

enum { LIVE, TWIN, IMPORTED, RESTARTED, SERVICES };

static const char *const service_names[SERVICES] = {"live avatar", "twin", "import", "restart"};

typedef enum { FLAT, SOLID, SHAPES, LIMBS, KINDS } model_kind;

static anima_model *models[KINDS][MODEL_VERSION_COUNT];

/* In place of a version, for a model that the avatar only borrows from. */
enum { DELETED = MODEL_VERSION_COUNT };

typedef struct {
    unsigned seed;
    anima_random random;
    rpc *services[SERVICES];
    unsigned versions[KINDS];
    memory_store store; /* the live avatar's */
    anima_tick tick;
    /* The newest plays that the live avatar and its twin both started, and still know by id. */
    uint64_t plays[TWIN + 1][4];
    bool has_stand_in; /* a play started that lost in the twin, to one that is only kept here */
} trial;

static bool verbose;

static uint32_t below(trial *t, uint32_t count)
{
    return anima_random_below(&t->random, count);
}

static void commit(trial *t, unsigned which)
{
    memory_store_commit(which == LIVE ? &t->store : NULL, t->services[which]->service);
}

static void put_model(trial *t, unsigned which, model_kind kind)
{
    anima_service *service = t->services[which]->service;
    unsigned version = which == TWIN ? 0 : t->versions[kind];
    anima_model *whole = models[kind][0];
    anima_error err;
    if (version != DELETED)
        assert_int_equal(anima_service_put_model(service, models[kind][version], &err), ANIMA_OK);
    else if (anima_world_find_model(anima_service_world(service), whole->name))
        assert_int_equal(anima_service_drop_model(service, whole, &err), ANIMA_OK);
    commit(t, which);
}

static void open_service(trial *t, unsigned which)
{
    t->services[which] = rpc_open(0);
    memory_store_attach(&t->store, t->services[which]->service);
    for (model_kind kind = 0; kind < KINDS; kind++)
        put_model(t, which, kind);
}

/* Gives the result, or NULL if it was refused. */
static const cJSON *call(trial *t, unsigned which, const char *method, const char *members)
{
    rpc *client = t->services[which];
    rpc_send(client, "{'method':'%s','params':{'avatar':'a'%s%s}}", method, *members ? "," : "",
             members);
    commit(t, which);
    return json_at(client->reply, "result");
}

static anima_avatar *avatar_of(const trial *t, unsigned which)
{
    return anima_world_find(anima_service_world(t->services[which]->service), "a");
}

static void step(trial *t, int ticks)
{
    for (unsigned which = 0; which < SERVICES; which++)
        if (t->services[which])
            rpc_step(t->services[which], ticks);
    t->tick += ticks;
    t->store.now = CLOCK_AT_START + (double)t->tick / RATE;
}

static void reload(trial *t, model_kind kind, unsigned version)
{
    if (t->services[TWIN])
        step(t, SETTLING_TICKS);
    if (verbose)
        printf("%d: version %u of %s\n", (int)t->tick, version, models[kind][0]->name);
    if (t->versions[kind] != 0) /* a play that comes back has a new id */
        memset(t->plays, 0, sizeof t->plays);
    t->versions[kind] = version;
    for (unsigned which = 0; which < SERVICES; which++)
        if (t->services[which] && which != TWIN)
            put_model(t, which, kind);
}

static const cJSON *give(trial *t, unsigned which, const struct form *form, uint64_t seed)
{
    anima_out params = {0};
    request_setting setting = {models[0][0], .plays = t->plays[which], .play_count = 4};
    random_request_fill(&setting, seed, form->params, &params);
    const cJSON *result = call(t, which, form->method, params.bytes);
    if (verbose && result && which == LIVE)
        printf("%d: %s %s\n", (int)t->tick, form->method, params.bytes);
    anima_out_free(&params);
    return result;
}

static void note_plays(trial *t)
{
    const cJSON *ids[TWIN + 1] = {[LIVE] = json_at(t->services[LIVE]->reply, "result.play")};
    for (unsigned which = LIVE + 1; which <= TWIN; which++)
        ids[which] =
            t->services[which] ? json_at(t->services[which]->reply, "result.play") : ids[LIVE];
    t->has_stand_in |= cJSON_IsNumber(ids[LIVE]) && !cJSON_IsNumber(ids[TWIN]);
    for (unsigned which = LIVE; which <= TWIN && cJSON_IsNumber(ids[LIVE]); which++) {
        memmove(t->plays[which], t->plays[which] + 1, 3 * sizeof(uint64_t));
        t->plays[which][3] = (uint64_t)ids[which]->valuedouble;
    }
}

/* Each seed uses only some families of methods, so that their commands often meet. */
static const struct form *pick_form(trial *t)
{
    for (;;) {
        const struct form *form = &forms[below(t, ANIMA_COUNT(forms))];
        anima_random family = {(uint64_t)t->seed << 8 | (unsigned char)form->method[0]};
        if (anima_random_below(&family, 3) == 0 || below(t, 20) == 0)
            return form;
    }
}

/* The twin gets what the live avatar has accepted. */
static void command(trial *t)
{
    const struct form *form = pick_form(t);
    uint64_t seed = anima_random_bits(&t->random);
    bool has_twin = t->services[TWIN] != NULL;
    /* These could end the kept play alone, and leave its stand-in playing. */
    bool singles_out = strstr(form->params, "$y") != NULL;
    if (has_twin && (form->timing == WITHOUT_TWIN || (singles_out && t->has_stand_in)))
        return;
    if (has_twin && form->timing == WHEN_SETTLED)
        step(t, SETTLING_TICKS);
    if (!give(t, LIVE, form, seed))
        return;
    if (has_twin && !give(t, TWIN, form, seed))
        fail_msg("seed %u: only the twin refuses: %s", t->seed, t->services[TWIN]->text.bytes);
    if (strcmp(form->method, "blend.define") == 0) /* which may bring plays back, too */
        memset(t->plays, 0, sizeof t->plays);
    note_plays(t);
}

/* Comparing ----------------------------------------------------------------------------------- */

static bool is_among(const char *name, const char *words)
{
    char spaced[64];
    (void)snprintf(spaced, sizeof spaced, " %s ", name ? name : "");
    return strstr(words, spaced) != NULL;
}

static bool agree(const cJSON *a, const cJSON *b, const char *ignored);

/* Only added expressions have an order that shows. */
static bool covers(const cJSON *a, const cJSON *b, const char *ignored)
{
    const cJSON *facing = b->child;
    for (const cJSON *item = a->child; item; item = item->next) {
        if (is_among(item->string, ignored))
            continue;
        const cJSON *match = item->string ? json_at(b, item->string) : facing;
        if (!item->string && !cJSON_IsNumber(item) && !is_among(a->string, " toggles "))
            for (match = b->child; match && !agree(item, match, ignored);)
                match = match->next;
        if (!match || !agree(item, match, ignored))
            return false;
        facing = facing ? facing->next : NULL;
    }
    return true;
}

static bool agree(const cJSON *a, const cJSON *b, const char *ignored)
{
    if (cJSON_IsNumber(a) && cJSON_IsNumber(b))
        return fabs(a->valuedouble - b->valuedouble) < 1e-5;
    if (a->type != b->type || !(cJSON_IsObject(a) || cJSON_IsArray(a)))
        return cJSON_Compare(a, b, true);
    return covers(a, b, ignored) && covers(b, a, ignored);
}

/* A blend's length and fades are those of the clips that it has at the time. */
static void forget_blend_times(const cJSON *document)
{
    const cJSON *plays = json_at(document, "plays");
    for (cJSON *play = plays ? plays->child : NULL; play; play = play->next) {
        if (!is_among(json_at(play, "motion")->valuestring, " mix nest "))
            continue;
        cJSON_DeleteItemFromObject(play, "time");
        cJSON_DeleteItemFromObject(play, "fade_in");
        cJSON_DeleteItemFromObject(play, "fade_out");
    }
}

static void compare_replies(trial *t, unsigned other, const char *method, const char *ignored)
{
    const cJSON *own = call(t, LIVE, method, ""), *theirs = call(t, other, method, "");
    if (!own || !theirs)
        fail_msg("seed %u: the %s says %s", t->seed, service_names[other],
                 t->services[other]->text.bytes);
    if (other == TWIN) {
        forget_blend_times(json_at(own, "document"));
        forget_blend_times(json_at(theirs, "document"));
    }
    if (agree(own, theirs, ignored))
        return;
    (void)fprintf(stderr, "seed %u: the %s differs:\n%s\n%s\n", t->seed, service_names[other],
                  t->services[LIVE]->text.bytes, t->services[other]->text.bytes);
    fail();
}

/* A restart may divide what is kept into other items. What they bring back is compared later. */
static void compare_settings(trial *t, unsigned other)
{
    static const char *const ignored[SERVICES] = {
        [TWIN] = " tick default_plays ", [IMPORTED] = " tick ", [RESTARTED] = " tick kept "};
    compare_replies(t, other, "avatar.export", ignored[other]);
    compare_replies(t, other, "avatar.get",
                    " tick time frame params parts opacity joints channels props place layers "
                    "unbound on held ");
}

static void compare_numbers(const trial *t, unsigned other, const char *what, const float *own,
                            const float *theirs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(own[i] - theirs[i]) < 1e-3F))
            fail_msg("seed %u: number %zu of the %s is %g, and %g in the %s", t->seed, i, what,
                     (double)own[i], (double)theirs[i], service_names[other]);
}

static void compare_frame(const trial *t, unsigned other)
{
    const anima_avatar *a = avatar_of(t, LIVE), *b = avatar_of(t, other);
    compare_numbers(t, other, "row", a->values, b->values, anima_opacity_slot(a->model) + 1);
    compare_numbers(t, other, "joints", a->joints->t, b->joints->t,
                    a->model->rig.joint_count * sizeof(anima_transform) / sizeof(float));
    for (uint32_t i = 0; i < a->channels.all.count; i++) {
        const anima_channel *own = &a->channels.all.items[i], *theirs;
        anima_error err;
        if (!anima_channel_owner_of(a, own).play) /* it keeps a value that is not stored */
            continue;
        assert_int_equal(anima_channel_find(b, own->name, &theirs, &err), ANIMA_OK);
        compare_numbers(t, other, own->name, own->value, theirs->value, own->width);
    }
}

/* How far a default state has got is not stored, unless its speed was changed. Nor is a
 * humanoid's shifting of its weight, which goes by its age. */
static void restart_default_states(anima_avatar *avatar)
{
    avatar->spawn_tick = anima_world_tick(avatar->world);
    for (uint32_t i = avatar->plays.count; i-- > 0;)
        if (avatar->plays.items[i].idle && !anima_play_lasts(&avatar->plays.items[i]))
            anima_play_stop(avatar, (anima_play_choice){avatar->plays.items[i].id}, 0);
}

/* Nor is the pose that a motion leaves behind. */
static void wipe_left_poses(anima_avatar *avatar)
{
    const anima_model *model = avatar->model;
    for (const char *id = "A\0B\0C\0"; *id; id += 2) {
        uint32_t slot = anima_model_param(model, id);
        bool is_set = slot != ANIMA_NO_SLOT && avatar->asked && !isnan(avatar->asked[slot]);
        if (slot != ANIMA_NO_SLOT)
            avatar->stored[slot] = is_set ? avatar->asked[slot] : model->initial[slot];
    }
    anima_mark_dirty(avatar);
}

static void settle(trial *t, void (*then)(anima_avatar *))
{
    step(t, SETTLING_TICKS);
    for (unsigned which = 0; which < SERVICES; which++)
        if (t->services[which])
            then(avatar_of(t, which));
}

static void compare_frames(trial *t)
{
    /* The phases of these are not stored either. */
    for (unsigned which = 0; which < SERVICES; which++) {
        if (!t->services[which])
            continue;
        call(t, which, "blink.set", "'auto':false");
        call(t, which, "breath.set", "'enabled':false");
        call(t, which, "physics.set", "'enabled':false");
    }
    settle(t, restart_default_states);
    settle(t, wipe_left_poses);
    for (int i = 0; i < 10; i++) {
        step(t, 3);
        compare_frame(t, IMPORTED);
        compare_frame(t, RESTARTED);
    }
}

/* The property -------------------------------------------------------------------------------- */

static void bring_back(trial *t)
{
    anima_error err;
    open_service(t, RESTARTED);
    assert_int_equal(anima_service_restore(t->services[RESTARTED]->service, &err), ANIMA_OK);

    open_service(t, IMPORTED);
    rpc *importer = t->services[IMPORTED];
    anima_out request = {0};
    anima_out_format(&request, "{\"method\":\"avatar.import\",\"params\":{");
    anima_out_value(&request, "document", json_at(call(t, LIVE, "avatar.export", ""), "document"));
    anima_out_format(&request, "}}");
    anima_service_receive(importer->service, &importer->caller, request.bytes, request.size);
    commit(t, IMPORTED);
    if (!json_at(importer->reply, "result"))
        fail_msg("seed %u: %s is refused: %s", t->seed, request.bytes, importer->text.bytes);
    anima_out_free(&request);
}

static void change_version(trial *t, model_kind kind)
{
    bool comes_back = t->versions[kind] != 0 && below(t, 3) > 0;
    bool is_own = strcmp(avatar_of(t, LIVE)->model->name, models[kind][0]->name) == 0;
    reload(t, kind, comes_back ? 0 : 1 + below(t, is_own ? MODEL_VERSION_COUNT - 1 : DELETED));
    if (!t->services[TWIN] || t->versions[FLAT] != 0 || t->versions[SOLID] != 0 ||
        t->versions[LIMBS] != 0)
        return;
    step(t, 1);
    compare_settings(t, TWIN);
}

/* Makes the avatar so large that it is split, and then stays so. */
static void store_in_parts(trial *t, unsigned which)
{
    anima_out params = {0};
    anima_out_format(
        &params, "'name':'large','motion':{'Meta':{'Duration':1,'Note':'%9000s'},'Curves':[]}", "");
    assert_non_null(call(t, which, "motion.define", params.bytes));
    assert_int_not_equal(memory_store_count(&t->store, ANIMA_PART_RECORD), 0);
    anima_out_free(&params);
}

static void try_seed(unsigned seed)
{
    trial t = {.seed = seed, .random = {seed}, .store.now = CLOCK_AT_START};
    model_kind own = (model_kind[]){FLAT, FLAT, FLAT, FLAT, SOLID, SOLID, SHAPES, LIMBS}[seed % 8];
    /* What a bare shape name has saved or listed depends on the version. */
    bool has_twin = seed % 5 < 3 && own != SHAPES;
    char spawn[64];
    (void)snprintf(spawn, sizeof spawn, "'model':'%s','idle':%s", models[own][0]->name,
                   seed % 3 ? "true" : "false");
    for (unsigned which = LIVE; which <= (has_twin ? TWIN : LIVE); which++) {
        open_service(&t, which);
        assert_non_null(call(&t, which, "avatar.spawn", spawn));
        if (seed % 2)
            store_in_parts(&t, which);
    }
    if (own == FLAT && !has_twin) /* beyond the range that most versions give it */
        assert_non_null(call(&t, LIVE, "param.set", "'values':{'F':7}"));
    for (uint32_t left = 1 + below(&t, MOST_COMMANDS); left > 0; left--) {
        command(&t);
        if (below(&t, 6) == 0)
            change_version(&t, below(&t, 5) > 0 ? own : (model_kind)below(&t, SHAPES));
        step(&t, below(&t, 2) ? (int)below(&t, 30) : 0);
    }
    bring_back(&t);
    for (int round = 0; round < 2; round++) {
        step(&t, 1); /* an expression whose time is up leaves in a tick */
        compare_settings(&t, IMPORTED);
        compare_settings(&t, RESTARTED);
        compare_frames(&t);
        for (model_kind kind = 0; round == 0 && kind < KINDS; kind++)
            reload(&t, kind, 0);
    }
    if (t.services[TWIN])
        compare_settings(&t, TWIN);
    for (unsigned which = 0; which < SERVICES; which++)
        if (t.services[which])
            rpc_close(t.services[which]);
    memory_store_free(&t.store);
}

static unsigned setting(const char *name, unsigned otherwise)
{
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

static void the_live_avatar_its_import_and_its_restart_agree(void **state)
{
    (void)state;
    verbose = getenv("SEED") != NULL;
    unsigned first = setting("SEED", 1), count = setting("SEEDS", verbose ? 1 : USUAL_SEEDS);
    for (unsigned seed = first; seed < first + count; seed++)
        try_seed(seed);
}

static int load_models(void **state)
{
    (void)state;
    anima_error err;
    for (unsigned i = 0; i < MODEL_VERSION_COUNT; i++) {
        fixture_version solid = i < FIXTURE_VERSIONS ? (fixture_version)i : FIXTURE_REDUCED;
        if (model_version_load_flat(i, &models[FLAT][i], &err) != ANIMA_OK ||
            model_version_load_shapes(i, &models[SHAPES][i], &err) != ANIMA_OK ||
            model_version_load_limbs(i, &models[LIMBS][i], &err) != ANIMA_OK ||
            fixture_load(FIXTURE_SOLID, solid, &models[SOLID][i], &err) != ANIMA_OK)
            fail_msg("%s", err.message);
    }
    return 0;
}

static int release_models(void **state)
{
    (void)state;
    for (unsigned i = 0; i < KINDS * MODEL_VERSION_COUNT; i++)
        anima_model_release(models[i / MODEL_VERSION_COUNT][i % MODEL_VERSION_COUNT]);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_live_avatar_its_import_and_its_restart_agree)};
    return cmocka_run_group_tests(tests, load_models, release_models);
}
