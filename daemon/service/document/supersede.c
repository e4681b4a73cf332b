/* What later commands do to kept items. */
#include "core/model/unicode.h"
#include "daemon/service/document/document.h"
#include "daemon/service/state/commit_queue.h"
#include "daemon/service/state/metadata.h"

#include <string.h>

/* A command on its way through an avatar's kept items. */
typedef struct {
    anima_call *call;
    anima_kept *kept;
    bool was_defined; /* before the command, its `name` was a definition's, be it a kept one */
    bool fits;        /* false once memory has run out */
} update;

static cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static bool calls(const anima_call *call, const char *method)
{
    return strcmp(call->method->name, method) == 0;
}

/* Takes `value` over, which is NULL if it could not be made. */
static void put(update *u, cJSON *object, const char *field, cJSON *value)
{
    cJSON *old = member(object, field);
    if (value && cJSON_AddItemToObject(object, field, value)) {
        cJSON_Delete(cJSON_DetachItemViaPointer(object, old));
        return;
    }
    cJSON_Delete(value);
    u->fits = false;
}

/* Each rule below may change an item of its section, and says whether the command ends it. */

/* Plays --------------------------------------------------------------------------------------- */

/* The index among `words` of a field that has been checked. */
static unsigned choice_of(const anima_kept_item *item, const char *field, const char *const *words,
                          unsigned otherwise)
{
    for (unsigned i = 0; words[i]; i++)
        if (anima_kept_names(item, field, words[i]))
            return i;
    return otherwise;
}

static bool is_chosen(const anima_call *call, const anima_kept_item *play)
{
    const anima_arg *id = anima_given(&call->args, "play");
    double layer = anima_kept_number(play, "layer", 0);
    double usual = calls(call, "motion.stop") ? layer : 0;
    return id ? id->play == play->play : anima_number_or(&call->args, "layer", usual) == layer;
}

/* A play that would have lost to the kept one may start, since nothing else is playing there. It
 * gives way when the kept one comes back. */
static bool is_outranked(const anima_call *call, const anima_kept_item *play)
{
    const anima_args *args = &call->args;
    unsigned priority = ANIMA_PRIORITY_IDLE + anima_whole(args, "priority");
    return anima_kept_plays_in(play, anima_whole(args, "layer"), anima_flag(args, "overlay")) &&
           (priority == ANIMA_PRIORITY_FORCE ||
            priority > choice_of(play, "priority", anima_priority_words, ANIMA_PRIORITY_FORCE));
}

static bool displace(update *u, anima_kept_item *play)
{
    return u->call->started != 0 && is_outranked(u->call, play);
}

static bool stop(update *u, anima_kept_item *play)
{
    return is_chosen(u->call, play);
}

static void set_clip_time(update *u, anima_kept_item *play, double time)
{
    put(u, play->params, "time", cJSON_CreateNumber(fmax(0, time)));
    play->as_of = anima_kept_now(u->call->world);
}

static bool seek(update *u, anima_kept_item *play)
{
    if (is_chosen(u->call, play))
        set_clip_time(u, play, anima_number(&u->call->args, "time"));
    return false;
}

/* A paused play that is let go ends by itself, and so is no longer lasting state. */
static bool change_speed(update *u, anima_kept_item *play)
{
    if (!is_chosen(u->call, play))
        return false;
    double speed = anima_number(&u->call->args, "speed");
    set_clip_time(u, play, anima_kept_clip_time(play, anima_kept_now(u->call->world)));
    put(u, play->params, "speed", cJSON_CreateNumber(speed));
    return speed > 0 && !cJSON_IsTrue(member(play->params, "loop")) &&
           !anima_ending_holds(choice_of(play, "end", anima_ending_words, ANIMA_END_FADE));
}

bool anima_touches_kept_play(const anima_call *call)
{
    const anima_kept *kept = anima_kept_of(call);
    bool starts = calls(call, "motion.play");
    bool steers =
        calls(call, "motion.stop") || calls(call, "motion.seek") || calls(call, "motion.speed");
    for (uint32_t i = 0; kept && i < kept->count; i++) {
        const anima_kept_item *item = &kept->items[i];
        if (anima_kept_is(item, "plays") &&
            ((starts && is_outranked(call, item)) || (steers && is_chosen(call, item))))
            return true;
    }
    return false;
}

/* Definitions --------------------------------------------------------------------------------- */

/* Gives the next of an item's objects that plays `name` with no `from`: the item itself, or one of
 * its points. Start with NULL. */
static cJSON *next_use(const anima_kept_item *item, const char *name, const cJSON *after)
{
    const cJSON *points = member(item->params, "points");
    cJSON *use = points ? points->child : item->params;
    if (after)
        use = points ? after->next : NULL;
    for (; use; use = points ? use->next : NULL) {
        const cJSON *motion =
            member(use, anima_kept_is(item, "default_states") ? "idle" : "motion");
        if (cJSON_IsString(motion) && anima_same_name(motion->valuestring, name) &&
            !member(use, "from"))
            return use;
    }
    return NULL;
}

/* A new definition hides the model's motion of its name, which the item goes on meaning. */
static bool name_the_model(update *u, anima_kept_item *item)
{
    const char *name = anima_text(&u->call->args, "name");
    for (cJSON *use = NULL; !u->was_defined && (use = next_use(item, name, use));)
        put(u, use, "from", cJSON_CreateString(u->call->avatar->model->name));
    return false;
}

/* A blend that is defined again stays put, in however many dimensions it now has. */
static bool fit_position(update *u, anima_kept_item *item)
{
    if (!anima_kept_names(item, "name", anima_text(&u->call->args, "name")))
        return false;
    const anima_args *point = anima_arg_at(&u->call->args, "points")->records;
    const cJSON *old = member(item->params, "position"), *x = old->child ? old->child : old;
    double position[] = {x->valuedouble, old->child && x->next ? x->next->valuedouble : 0};
    put(u, item->params, "position",
        cJSON_CreateDoubleArray(position, (int)anima_arg_at(point, "position")->count));
    return false;
}

static anima_status check_unused(const update *u, const char *name)
{
    static const char *const uses[][2] = {{"plays", "playing"},
                                          {"default_states", "a layer's default state"},
                                          {"blends", "part of a blend"}};
    for (uint32_t i = 0; i < u->kept->count; i++)
        for (size_t k = 0; k < ANIMA_COUNT(uses); k++)
            if (anima_kept_is(&u->kept->items[i], uses[k][0]) &&
                next_use(&u->kept->items[i], name, NULL))
                return anima_fail(u->call->err, ANIMA_BAD_VALUE,
                                  "\"%s\" is still %s, in what is kept until the model has it",
                                  name, uses[k][1]);
    return ANIMA_OK;
}

/* Expressions and hotkeys --------------------------------------------------------------------- */

static bool take_off(update *u, anima_kept_item *worn)
{
    const anima_arg *named = anima_arg_at(&u->call->args, "expression");
    return !named->expression && anima_kept_names(worn, "expression", named->json->valuestring);
}

/* The group may be one that the expression had before, and the command leaves out. */
static bool shares_group(const anima_avatar *avatar, const anima_expression *expression,
                         const anima_kept_item *toggle)
{
    const anima_active_expression *added = anima_expression_toggle(avatar, expression);
    return added && anima_kept_names(toggle, "group", added->group);
}

static bool replace_in_group(update *u, anima_kept_item *toggle)
{
    const anima_expression *added = anima_arg_at(&u->call->args, "expression")->expression;
    return shares_group(u->call->avatar, added, toggle);
}

static bool press_hotkey(update *u, anima_kept_item *item)
{
    const anima_avatar *avatar = u->call->avatar;
    const anima_hotkey *hotkey =
        anima_hotkey_find(&avatar->model->vtube, anima_text(&u->call->args, "hotkey"));
    if (hotkey->kind == ANIMA_HOTKEY_PLAY)
        return anima_kept_plays_in(item, 0, true);
    if (hotkey->kind == ANIMA_HOTKEY_CHANGE_IDLE)
        return anima_kept_is(item, "default_states") && anima_kept_number(item, "layer", 0) == 0;
    if (hotkey->kind == ANIMA_HOTKEY_TOGGLE_EXPRESSION)
        return shares_group(
            avatar, anima_names_find(&avatar->model->expression_names, hotkey->target), item);
    return hotkey->kind == ANIMA_HOTKEY_CLEAR_EXPRESSIONS &&
           (anima_kept_is(item, "mood") || anima_kept_is(item, "toggles"));
}

/* One that is fading out still has its place in the stack, should it be added again. */
static bool is_stacked(const update *u, const char *name)
{
    const anima_avatar *avatar = u->call->avatar;
    double rate = anima_world_settings(avatar->world)->rate;
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++) {
        const anima_active_expression *toggle = &avatar->expressions.toggles.items[i];
        if (anima_same_name(toggle->expression->name, name))
            return (double)(anima_world_tick(avatar->world) - toggle->start) / rate < toggle->end;
    }
    return anima_kept_find(u->kept, "toggles", "expression", name) != NULL;
}

/* Forgets expressions that have left, since one that is added again goes on top. */
static void catch_up(const update *u)
{
    for (uint32_t i = u->kept->count; i-- > 0;)
        if (anima_kept_has_run_out(&u->kept->items[i], anima_kept_now(u->call->world)))
            anima_kept_drop(u->kept, i);
    for (uint32_t i = 0; i < u->kept->count; i++) {
        cJSON *above = u->kept->items[i].above;
        for (cJSON *name = above ? above->child : NULL, *next; name; name = next) {
            next = name->next;
            if (!is_stacked(u, name->valuestring))
                cJSON_Delete(cJSON_DetachItemViaPointer(above, name));
        }
    }
}

/* Rules --------------------------------------------------------------------------------------- */

/* A command reaches the items of a section (of any, with NULL) if it gives `with`, does not give
 * `unless`, and agrees with the item on `same` wherever it has that field. It ends them, unless
 * `apply` says otherwise. */
static const struct rule {
    const char *method, *section, *same, *with, *unless;
    bool (*apply)(update *u, anima_kept_item *item);
} rules[] = {
    {"store.save", "copies", "name"},
    {"store.delete", "copies", "name"},
    {"motion.define", "blends", "name"},
    {"motion.define", "blend_positions", "name"},
    {"motion.define", .apply = name_the_model},
    {"blend.define", "blends", "name"},
    {"blend.define", "blend_positions", .apply = fit_position},
    {"blend.define", .apply = name_the_model},
    {"motion.undefine", "blends", "name"},
    {"motion.undefine", "blend_positions", "name"},
    {"layer.set", "layers", "layer", "mask"},
    {"layer.set", "default_states", "layer", "idle"},
    {"motion.play", "plays", .apply = displace},
    {"motion.stop", "plays", .apply = stop},
    {"motion.seek", "plays", .apply = seek},
    {"motion.speed", "plays", .apply = change_speed},
    {"channel.watch", "watches", "channel"},
    {"channel.unwatch", "watches", "channel"},
    {"prop.add", "props", "prop"},
    {"prop.remove", "props", "prop"},
    {"expression.set", "mood"},
    {"expression.clear", "mood", .unless = "group"},
    {"expression.clear", "toggles", "group"},
    {"expression.remove", .apply = take_off},
    {"expression.toggle", .apply = take_off},
    {"expression.toggle", "toggles", .apply = replace_in_group},
    {"expression.add", "toggles", .apply = replace_in_group},
    {"hotkey.trigger", .apply = press_hotkey},
    {"blink.set", "blink", .with = "ids"},
    {"lipsync.set", "lipsync", .with = "ids"},
    {"look.set", "look", .with = "terms"},
    {"breath.set", "breath", .with = "waves"},
    {"physics.set", "physics", .with = "groups"},
};

/* The one number that items are told apart by is `layer`, which is 0 if it is left out. */
static bool agrees(const anima_call *call, const char *field, const anima_kept_item *item)
{
    const anima_arg *arg = anima_given(&call->args, field);
    if (arg && cJSON_IsString(arg->json))
        return anima_kept_names(item, field, arg->json->valuestring);
    return !arg || arg->number == anima_kept_number(item, field, 0);
}

static void follow(update *u, const struct rule *rule)
{
    const cJSON *params = u->call->args.json;
    if ((rule->with && !member(params, rule->with)) ||
        (rule->unless && member(params, rule->unless)))
        return;
    for (uint32_t i = u->kept->count; i-- > 0;) {
        anima_kept_item *item = &u->kept->items[i];
        if ((!rule->section || anima_kept_is(item, rule->section)) &&
            (!rule->same || agrees(u->call, rule->same, item)) &&
            (!rule->apply || rule->apply(u, item)))
            anima_kept_drop(u->kept, i);
    }
}

static void supersede(update *u)
{
    anima_call *call = u->call;
    for (size_t i = 0; i < ANIMA_COUNT(rules); i++)
        if (calls(call, rules[i].method))
            follow(u, &rules[i]);
    u->fits &= anima_kept_follow_store(u->kept, call);
    if (calls(call, "motion.define") || calls(call, "blend.define")) {
        anima_parser reading = {.call = call, .kept = *u->kept};
        u->fits &= anima_resume_kept(&reading) == ANIMA_OK;
        *u->kept = reading.kept;
        anima_names_free(&reading.missing);
    }
}

/* Calls --------------------------------------------------------------------------------------- */

anima_kept *anima_kept_of(const anima_call *call)
{
    bool may_keep = call->avatar && call->method->lasting;
    anima_avatar_meta *meta =
        may_keep ? anima_metadata_find(call->modules->metadata, call->avatar->name) : NULL;
    return meta && meta->kept.count > 0 ? &meta->kept : NULL;
}

/* The call's own JSON stays whole, for the recording and for the rules. */
static anima_status resolve_without_kept_ids(anima_call *call, const anima_kept *kept)
{
    anima_arg *ids = &call->args.items[anima_arg_at(&call->args, "ids") - call->args.items];
    cJSON *list = ANIMA_NEW(call->arena, cJSON, 1);
    if (!list)
        return anima_no_memory(call->err);
    list->type = cJSON_Array;
    for (const cJSON *id = ids->json->child; id; id = id->next)
        if (!anima_kept_has_value(kept, id->valuestring) &&
            !anima_append_json(call->arena, list, id))
            return anima_no_memory(call->err);
    ids->json = list;
    return anima_resolve_args(call, &call->args);
}

anima_status anima_resolve_with_kept(anima_call *call)
{
    anima_status status = anima_resolve_args(call, &call->args);
    anima_kept *kept = anima_kept_of(call);
    if (!kept)
        return status;
    catch_up(&(update){call, kept});
    if (status == ANIMA_UNKNOWN_PARAM && calls(call, "store.reset"))
        return resolve_without_kept_ids(call, kept);
    if (status != ANIMA_UNKNOWN_EXPRESSION ||
        !(calls(call, "expression.remove") || calls(call, "expression.toggle")))
        return status;
    const char *name = anima_text(&call->args, "expression");
    bool is_kept = anima_kept_find(kept, "mood", "expression", name) ||
                   anima_kept_find(kept, "toggles", "expression", name);
    return is_kept ? ANIMA_OK : status;
}

anima_status anima_run_with_kept(anima_call *call)
{
    update u = {call, anima_kept_of(call), .fits = true};
    if (!u.kept || anima_changes_presence(call->method))
        return call->method->run(call);
    bool undefines = calls(call, "motion.undefine"), only_kept = false;
    if (undefines || calls(call, "motion.define") || calls(call, "blend.define")) {
        const char *name = anima_text(&call->args, "name");
        bool is_live = anima_definition_find(call->avatar, name) != NULL;
        u.was_defined = is_live || anima_kept_find(u.kept, "blends", "name", name);
        only_kept = undefines && u.was_defined && !is_live;
        if (only_kept)
            ANIMA_TRY(check_unused(&u, name));
    }
    if (!only_kept)
        ANIMA_TRY(call->method->run(call));
    supersede(&u);
    if (!u.fits)
        anima_commit_queue_warn(call->modules->commits,
                                "what avatar \"%s\" keeps has missed a %s: out of memory",
                                call->avatar->name, call->method->name);
    return ANIMA_OK;
}
