/* Motions and blends that commands add to one avatar. */
#include "daemon/service/features/definitions.h"
#include "core/base/digest.h"
#include "core/model/unicode.h"
#include "daemon/service/features/plays.h"
#include "daemon/service/features/unbound.h"
#include "daemon/service/rpc/prepared.h"
#include "daemon/service/rpc/work.h"
#include "daemon/service/state/avatar_charges.h"

#include <string.h>

static const anima_field define_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_name_type,
     "What to play it as. A name defined again changes at once in plays that loop, hold or are "
     "paused; the others finish as they began.",
     .required = true},
    {"motion", &anima_object_type, "A motion3 document.", .required = true},
    {0},
};

/* Refuses a definition of `bytes` in place of whatever has its name, if that takes more memory
 * than the limits leave. */
static anima_status check_room(const anima_call *call, const char *name, size_t bytes)
{
    const anima_service_limits *limits = call->limits;
    size_t freed = anima_replaced_bytes(call->avatar, name);
    if (call->exempt || bytes <= freed)
        return ANIMA_OK;
    if (anima_avatar_defined_bytes(call->avatar) + bytes - freed > limits->avatar_defined_bytes)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "with %zu bytes more, the avatar's defined motions and blends would pass "
                          "the limit of %u bytes",
                          bytes - freed, limits->avatar_defined_bytes);
    if (anima_world_defined_bytes(call->world) + bytes - freed > limits->defined_bytes)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "with %zu bytes more, the defined motions and blends of all avatars "
                          "would pass the limit of %u bytes",
                          bytes - freed, limits->defined_bytes);
    return anima_account_check(anima_account_of(call), ANIMA_SHARED_DEFINED_BYTES, bytes - freed,
                               limits->defined_bytes, call->err);
}

/* Weighing a blend compares each two of its points, and so does weighing a blend that holds it. */
static size_t pairs_in(const anima_blend *blend)
{
    size_t pairs = (size_t)blend->point_count * blend->point_count;
    for (uint32_t i = 0; i < blend->point_count; i++)
        if (blend->points[i].playlist->entries->blend)
            pairs += pairs_in(blend->points[i].playlist->entries->blend);
    return pairs;
}

/* Counts the work of weighing the avatar's blends again: all of them, or those that may hold the
 * one that has `moved`. */
static void count_weighing(anima_call *call, const anima_blend *moved)
{
    enum { PAIRS_PER_WORK = 200, DEFINITIONS_PER_WORK = 20 };
    const anima_definitions *all = &call->avatar->definitions;
    size_t pairs = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        const anima_blend *blend = &all->items[i]->blend;
        size_t within = pairs_in(blend), own = (size_t)blend->point_count * blend->point_count;
        pairs += !moved || blend == moved || within > own ? within : blend->point_count;
    }
    call->work += pairs / PAIRS_PER_WORK + all->count / DEFINITIONS_PER_WORK;
}

static anima_status read_clip(const anima_call *call, anima_given_clip **given)
{
    return anima_given_clip_of(call, anima_arg_at(&call->args, "motion")->json,
                               anima_text(&call->args, "name"), given);
}

static anima_status check_clip(anima_call *call)
{
    anima_given_clip *given;
    anima_status status = read_clip(call, &given);
    anima_given_clip_release(given);
    return status;
}

static anima_status define_clip(anima_call *call, anima_given_clip *given)
{
    const char *name = anima_text(&call->args, "name");
    const anima_motion *motion;
    ANIMA_TRY(anima_given_clip_bind(given, call->avatar->model, call->err));
    ANIMA_TRY(check_room(call, name, ANIMA_DEFINITION_BYTES + anima_given_clip_bytes(given)));
    if (!anima_charge_clip(given, anima_account_of(call)))
        return anima_no_memory(call->err);
    ANIMA_TRY(anima_define_motion(call->avatar, name, given, &motion, call->err));
    count_weighing(call, NULL);
    anima_out_double(call->out, "duration", motion->duration);
    anima_report_unbound(call, &(anima_entry){.name = name, .motion = motion}, 1);
    return ANIMA_OK;
}

static anima_status on_define(anima_call *call)
{
    anima_given_clip *given;
    anima_status status = read_clip(call, &given);
    if (status == ANIMA_OK)
        status = define_clip(call, given);
    anima_given_clip_release(given);
    return status;
}

static const anima_field undefine_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_text_type, "A defined motion or blend.", .required = true},
    {0},
};

static anima_status on_undefine(anima_call *call)
{
    return anima_undefine(call->avatar, anima_text(&call->args, "name"), call->err);
}

static const anima_field point_fields[] = {
    {"motion", &anima_motion_type, "A motion or another blend.", .required = true},
    {"from", &anima_model_type, "Another model or clip file to take it from."},
    {"position", &anima_point_type, "Where it has all the weight.", .required = true},
    {0},
};

static const anima_field blend_define_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_name_type, "What to play it as.", .required = true},
    {"points", &anima_records_type, "All in one dimension, or all in two.",
     ANIMA_RANGE(1, ANIMA_MAX_BLEND_POINTS), .members = point_fields, .required = true},
    {0},
};

static anima_status check_dimensions(anima_call *call)
{
    const anima_arg *points = anima_arg_at(&call->args, "points");
    for (uint32_t i = 1; i < points->count; i++)
        if (anima_arg_at(&points->records[i], "position")->count !=
            anima_arg_at(&points->records[0], "position")->count)
            return anima_fail(call->err, ANIMA_BAD_VALUE,
                              "points: item %u: position must hold as many numbers as item 0's", i);
    return ANIMA_OK;
}

static anima_status on_blend_define(anima_call *call)
{
    ANIMA_TRY(check_dimensions(call));
    const anima_arg *given = anima_arg_at(&call->args, "points");
    anima_blend_point points[ANIMA_MAX_BLEND_POINTS];
    for (uint32_t i = 0; i < given->count; i++) {
        const float *position = anima_arg_at(&given->records[i], "position")->vector;
        points[i] = (anima_blend_point){anima_arg_at(&given->records[i], "motion")->playlist,
                                        {position[0], position[1]}};
    }
    const char *name = anima_text(&call->args, "name");
    anima_entry defined = {.name = name};
    ANIMA_TRY(check_room(call, name, ANIMA_DEFINITION_BYTES));
    ANIMA_TRY(anima_define_blend(call->avatar, name, points, given->count,
                                 anima_arg_at(&given->records[0], "position")->count, call->err));
    ANIMA_TRY(anima_blend_find(call->avatar, name, &defined.blend, call->err));
    count_weighing(call, NULL);
    anima_report_unbound(call, &defined, 1);
    return ANIMA_OK;
}

static const anima_field blend_set_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_blend_type, "The blend to move.", .required = true},
    {"position", &anima_point_type, "As many numbers as its points have.", .required = true},
    {0},
};

static anima_status on_blend_set(anima_call *call)
{
    const anima_blend *blend = anima_arg_at(&call->args, "name")->blend;
    const anima_arg *position = anima_arg_at(&call->args, "position");
    if (position->count != blend->dimensions)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "position: blend \"%s\" takes %s",
                          anima_text(&call->args, "name"),
                          blend->dimensions == 1 ? "one number" : "two numbers");
    anima_blend_move(call->avatar, blend, position->vector);
    count_weighing(call, blend);
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"motion.define", "Adds a clip to this avatar, without touching the disk.",
     "`duration`; " ANIMA_UNBOUND_RESULT, define_fields, ANIMA_LASTING_CONTROL,
     .creates = ANIMA_CREATES_NAMES, .work = 5, .run = on_define, .precheck = check_clip},
    {"motion.undefine", "Forgets a definition. Refused while a play, a layer or a blend uses it.",
     NULL, undefine_fields, ANIMA_LASTING_CONTROL, .run = on_undefine},
    {"blend.define",
     "Makes a blend, which plays like a motion and keeps its clips in phase. It starts at its "
     "first point.",
     ANIMA_UNBOUND_RESULT, blend_define_fields, ANIMA_LASTING_CONTROL,
     .creates = ANIMA_CREATES_NAMES, .work = 4, .run = on_blend_define,
     .precheck = check_dimensions},
    {"blend.set", "Moves a blend among its points.", NULL, blend_set_fields, ANIMA_LASTING_CONTROL,
     .run = on_blend_set},
    {0},
};

anima_status anima_read_given_clip(anima_given_clip *given, anima_error *err)
{
    enum { DEEPEST = 1024 };
    anima_arena arena = {0};
    const cJSON *document;
    anima_status status =
        anima_read_json(given->document, strlen(given->document), DEEPEST, &arena, &document, err);
    if (status == ANIMA_OK)
        status = anima_import_motion(document, &given->arena, &given->clip, err);
    anima_arena_free(&arena);
    return status;
}

/* Writing -------------------------------------------------------------------------------------- */

/* The model that a motion must be asked of, or NULL if its name is enough. */
static const char *origin_of(const anima_avatar *avatar, const char *name,
                             const anima_playlist *playlist)
{
    const char *from = playlist->from;
    for (uint32_t i = 0; !from && i < avatar->definitions.count; i++) {
        const anima_playlist *defined = &avatar->definitions.items[i]->playlist;
        if (defined != playlist && strcmp(defined->name, name) == 0)
            from = avatar->model->name;
    }
    return from;
}

uint64_t anima_stamp_motion_name(uint64_t stamp, const anima_avatar *avatar,
                                 const anima_playlist *playlist)
{
    stamp = anima_stamp_text(stamp, playlist->name);
    return anima_stamp_text(stamp, origin_of(avatar, playlist->name, playlist));
}

void anima_write_motion_name(const anima_avatar *avatar, const char *key, const char *name,
                             const anima_playlist *playlist, anima_out *out)
{
    const char *from = origin_of(avatar, name, playlist);
    anima_out_text(out, key, name);
    if (from)
        anima_out_text(out, "from", from);
    if (playlist->variant.mirror)
        anima_out_bool(out, "mirror", true);
    if (playlist->variant.retarget != ANIMA_RETARGET_IF_NEEDED)
        anima_out_bool(out, "retarget", playlist->variant.retarget == ANIMA_RETARGET_ALWAYS);
}

static void write_points(const anima_avatar *avatar, const anima_blend *blend, bool with_from,
                         anima_out *out)
{
    anima_out_array(out, "points");
    for (const anima_blend_point *point = blend->points; point < blend->points + blend->point_count;
         point++) {
        anima_out_object(out, NULL);
        if (with_from)
            anima_write_motion_name(avatar, "motion", point->playlist->name, point->playlist, out);
        else
            anima_out_text(out, "motion", point->playlist->name);
        anima_out_floats(out, "position", point->position, blend->dimensions);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void inspect(anima_call *call)
{
    anima_out *out = call->out;
    anima_out_array(out, "definitions");
    for (uint32_t i = 0; i < call->avatar->definitions.count; i++) {
        const anima_definition *definition = call->avatar->definitions.items[i];
        const anima_defined_motion *motion = definition->motion;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", definition->playlist.name);
        anima_out_text(out, "kind", motion ? "motion" : "blend");
        anima_out_double(out, "duration",
                         motion ? motion->motion.duration : definition->blend.duration);
        if (!motion) {
            anima_out_floats(out, "position", definition->blend.position,
                             definition->blend.dimensions);
            write_points(call->avatar, &definition->blend, false, out);
        }
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static uint64_t stamp_motion(const char *name, const anima_given_clip *given)
{
    return anima_stamp_text(given->stamp, name);
}

static void write_motions(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        const anima_definition *definition = avatar->definitions.items[i];
        if (!definition->motion)
            continue;
        uint64_t stamp = stamp_motion(definition->playlist.name, definition->motion->given);
        anima_out *out = anima_begin_stamped_item(writer, stamp);
        if (!out)
            continue;
        anima_out_text(out, "name", definition->playlist.name);
        anima_out_json(out, "motion", definition->motion->given->document);
    }
}

/* How deeply blends nest in this one, counting itself. NULL gives 0. */
static unsigned depth_of(const anima_blend *blend)
{
    unsigned deepest = 0;
    for (uint32_t i = 0; blend && i < blend->point_count; i++) {
        unsigned depth = depth_of(blend->points[i].playlist->entries->blend);
        deepest = depth > deepest ? depth : deepest;
    }
    return blend ? deepest + 1 : 0;
}

typedef struct {
    unsigned depth; /* of the blends that have been passed */
    uint32_t index;
    bool found; /* there is a blend of the next depth */
} blend_walk;

/* Returns the next blend, or NULL. Each comes after the blends that it holds. Start with a zeroed
 * walk. */
static const anima_definition *next_blend(const anima_avatar *avatar, blend_walk *walk)
{
    for (;; *walk = (blend_walk){walk->depth + 1}) {
        while (walk->index < avatar->definitions.count) {
            const anima_definition *definition = avatar->definitions.items[walk->index++];
            if (depth_of(definition->entry.blend) == walk->depth + 1) {
                walk->found = true;
                return definition;
            }
        }
        if (!walk->found)
            return NULL;
    }
}

/* A point's address tells a definition from the model's motion of the same name. */
static uint64_t stamp_blend(uint64_t stamp, const anima_definition *definition)
{
    const anima_blend *blend = &definition->blend;
    stamp = anima_stamp_text(stamp, definition->playlist.name);
    for (const anima_blend_point *point = blend->points; point < blend->points + blend->point_count;
         point++) {
        stamp = anima_stamp_text(stamp ^ (uintptr_t)point->playlist, point->playlist->name);
        stamp = anima_stamp_text(stamp, point->playlist->from);
        stamp = anima_digest(stamp, point->position, blend->dimensions * sizeof *point->position);
    }
    return stamp;
}

static void write_blends(const anima_avatar *avatar, anima_section_writer *writer)
{
    /* A point's `from` depends on which of the model's motions the definitions hide. */
    uint64_t names = anima_stamp_text(0, avatar->model->name);
    for (uint32_t i = 0; i < avatar->definitions.count; i++)
        names = anima_stamp_text(names, avatar->definitions.items[i]->playlist.name);
    blend_walk walk = {0};
    for (const anima_definition *definition; (definition = next_blend(avatar, &walk));) {
        anima_out *out = anima_begin_stamped_item(writer, stamp_blend(names, definition));
        if (!out)
            continue;
        anima_out_text(out, "name", definition->playlist.name);
        write_points(avatar, &definition->blend, true, out);
    }
}

static void write_positions(const anima_avatar *avatar, anima_section_writer *writer)
{
    blend_walk walk = {0};
    for (const anima_definition *definition; (definition = next_blend(avatar, &walk));) {
        anima_out *out = anima_begin_item(writer);
        anima_out_text(out, "name", definition->playlist.name);
        anima_out_floats(out, "position", definition->blend.position, definition->blend.dimensions);
    }
}

/* Unresolved blends ---------------------------------------------------------------------------- */

/* Returns the name of the motion that an item or a blend's point plays, or NULL. */
static const char *motion_in(const cJSON *params)
{
    return anima_json_text(params, "idle", anima_json_text(params, "motion", NULL));
}

static bool knows_point(const anima_importer *importer, const char *name, const cJSON *point)
{
    const anima_playlist *playlist;
    anima_error why;
    anima_status status = anima_avatar_playlist(
        importer->call->avatar, name, anima_json_text(point, "from", NULL), &playlist, &why);
    return (status == ANIMA_OK || status == ANIMA_NO_MEMORY) &&
           !anima_unresolved_blend(importer, point);
}

/* An earlier item of the same name is what was left of this blend after it had lost some points. */
static bool drop_remnant(anima_importer *importer, anima_item *item)
{
    anima_unresolved *list = &importer->unresolved;
    const anima_item *first =
        anima_unresolved_find(list, item->section, "name", anima_item_text(item, "name"));
    if (first != item)
        anima_unresolved_drop(list, (uint32_t)(first - list->items));
    return true;
}

static const anima_document_section motions = {
    "motions", "motion.define", write_motions, .is_list = true, .early = true, .model_free = true};
static const anima_document_section positions = {"blend_positions", "blend.set", write_positions,
                                                 .is_list = true, .early = true};
static const anima_document_section blends = {
    .name = "blends",
    .method = "blend.define",
    .write = write_blends,
    .is_list = true,
    .early = true,
    .key = "name",
    .lists = {{"points", "motion", .knows = knows_point, .needs_one = true}},
    .on_unresolved = drop_remnant,
};

uint64_t anima_motion_part_stamp(const char *name, const anima_given_clip *given)
{
    return anima_part_stamp(motions.name, stamp_motion(name, given));
}

const char *anima_unresolved_blend(const anima_importer *importer, const cJSON *params)
{
    const char *name = motion_in(params);
    const anima_blend *blend;
    anima_error unknown;
    bool hides = !anima_json_text(params, "from", NULL) &&
                 anima_unresolved_find(&importer->unresolved, &blends, "name", name) &&
                 anima_blend_find(importer->call->avatar, name, &blend, &unknown) != ANIMA_OK;
    return hides ? name : NULL;
}

/* A blend that comes back may be a point of another, in any order. */
static anima_status resume_definitions(anima_importer *importer)
{
    const anima_definitions *definitions = &importer->call->avatar->definitions;
    for (uint32_t count = UINT32_MAX; count != definitions->count;) {
        count = definitions->count;
        ANIMA_TRY(anima_resume_section(importer, &motions));
        ANIMA_TRY(anima_resume_section(importer, &blends));
    }
    return ANIMA_OK;
}

/* Returns the next object in an item that plays `name` with no `from`. That is the item itself, or
 * one of its points. Start with NULL for `after`. */
static cJSON *next_use(const anima_item *item, const char *name, const cJSON *after)
{
    const cJSON *points = anima_json_get(item->params, "points");
    cJSON *use = points ? points->child : item->params;
    if (after)
        use = points ? after->next : NULL;
    for (; use; use = points ? use->next : NULL) {
        if (motion_in(use) && anima_same_name(motion_in(use), name) && !anima_json_get(use, "from"))
            return use;
    }
    return NULL;
}

/* A blend that is defined again keeps its position, in however many dimensions it then has. */
static bool fit_position(anima_supersession *command, anima_item *item)
{
    if (!anima_item_names(item, "name", anima_text(&command->call->args, "name")))
        return false;
    const anima_args *point = anima_arg_at(&command->call->args, "points")->records;
    const cJSON *old = anima_json_get(item->params, "position"), *x = old->child ? old->child : old;
    double position[] = {x->valuedouble, old->child && x->next ? x->next->valuedouble : 0};
    anima_replace_member(
        command, item, item->params, "position",
        cJSON_CreateDoubleArray(position, (int)anima_arg_at(point, "position")->count));
    return false;
}

static anima_status define(anima_supersession *command)
{
    anima_call *call = command->call;
    anima_unresolved *list = command->unresolved;
    const char *name = anima_text(&call->args, "name");
    bool is_new = !anima_definition_find(call->avatar, name) &&
                  !anima_unresolved_find(list, &blends, "name", name);
    ANIMA_TRY(anima_run_and_supersede(command));
    /* A new definition hides the model's motion of that name, which the items still mean. */
    for (uint32_t i = 0; is_new && i < list->count; i++)
        for (cJSON *use = NULL; (use = next_use(&list->items[i], name, use));)
            anima_replace_member(command, &list->items[i], use, "from",
                                 cJSON_CreateString(call->avatar->model->name));
    anima_importer importer = {.call = call, .unresolved = *list};
    command->out_of_memory |= anima_resume_unresolved(&importer) != ANIMA_OK;
    *list = importer.unresolved;
    anima_names_free(&importer.missing);
    return ANIMA_OK;
}

/* A blend that is only unresolved can be undefined too, unless an unresolved item uses it. */
static anima_status undefine(anima_supersession *command)
{
    const anima_unresolved *list = command->unresolved;
    const char *name = anima_text(&command->call->args, "name");
    if (anima_definition_find(command->call->avatar, name) ||
        !anima_unresolved_find(list, &blends, "name", name))
        return anima_run_and_supersede(command);
    for (const anima_item *item = list->items; item < list->items + list->count; item++) {
        const char *use = item->section == &anima_plays_section ? "playing"
                          : item->section == &anima_default_states_section
                              ? "a layer's default state"
                          : item->section == &blends ? "part of a blend"
                                                     : NULL;
        if (use && next_use(item, name, NULL))
            return anima_fail(command->call->err, ANIMA_BAD_VALUE,
                              "\"%s\" is still %s, in what is kept until the model has it", name,
                              use);
    }
    anima_apply_rules(command);
    return ANIMA_OK;
}

static const anima_supersede_rule rules[] = {
    {"motion.define", &blends, "name"},
    {"motion.define", &positions, "name"},
    {"blend.define", &blends, "name"},
    {"blend.define", &positions, .apply = fit_position},
    {"motion.undefine", &blends, "name"},
    {"motion.undefine", &positions, "name"},
    {0},
};

static const anima_supersede_hook hooks[] = {
    {"motion.define", define}, {"blend.define", define}, {"motion.undefine", undefine}, {0}};

static bool may_borrow(const anima_avatar *avatar)
{
    return avatar->definitions.count > 0;
}

const anima_feature anima_definitions_feature = {
    .methods = methods,
    .stage = &anima_motions_stage,
    .sections = ANIMA_SECTIONS(&motions, &blends, &positions),
    .rules = rules,
    .hooks = hooks,
    .inspect = inspect,
    .resume_first = resume_definitions,
    .may_borrow = may_borrow,
};
