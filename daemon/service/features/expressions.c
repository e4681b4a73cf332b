/* Expressions: one mood, and a stack of toggles that are added on top of it. */
#include "daemon/service/features/expressions.h"
#include "core/model/unicode.h"

#include <math.h>

/* clang-format off */
#define EXPRESSION_FIELD {"expression", &anima_expression_type, "Its name.", .required = true}
#define FADE_FIELD {"fade", &anima_number_type, "If left out, the expression's own.", ANIMA_SECONDS}
#define SHOW_FIELDS                                                                                \
    EXPRESSION_FIELD,                                                                              \
    {"weight", &anima_number_type, "How strongly it shows.", ANIMA_SHARE, .fallback = "1"},        \
    FADE_FIELD,                                                                                    \
    {"duration", &anima_number_type, "Seconds until it leaves by itself; 0 to stay.",              \
     ANIMA_SECONDS, .fallback = "0"}
/* clang-format on */

static const anima_field set_fields[] = {ANIMA_AVATAR_FIELD, SHOW_FIELDS, {0}};
static const anima_field add_fields[] = {
    ANIMA_AVATAR_FIELD,
    SHOW_FIELDS,
    {"group", &anima_name_type, "It replaces the others that were added with this group."},
    {0},
};
static const anima_field remove_fields[] = {ANIMA_AVATAR_FIELD, EXPRESSION_FIELD, FADE_FIELD, {0}};
static const anima_field clear_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"group", &anima_name_type, "Only those that were added with this group."},
    FADE_FIELD,
    {0},
};

static double fade_of(const anima_call *call)
{
    return anima_number_or(&call->args, "fade", ANIMA_UNSET);
}

static const anima_expression *expression_of(const anima_call *call)
{
    return anima_arg_at(&call->args, "expression")->expression;
}

static anima_expression_request request_of(const anima_call *call)
{
    return (anima_expression_request){.expression = expression_of(call),
                                      .weight = (float)anima_number(&call->args, "weight"),
                                      .fade = fade_of(call),
                                      .duration = anima_number(&call->args, "duration")};
}

static const anima_expression *mood_of(const anima_avatar *avatar)
{
    const anima_active_expression *mood = anima_expression_mood(avatar);
    return mood ? mood->expression : NULL;
}

static anima_status on_set(anima_call *call)
{
    anima_expression_request request = request_of(call);
    return anima_expression_set(call->avatar, &request, call->err);
}

static anima_status on_add(anima_call *call)
{
    anima_expression_request request = request_of(call);
    request.group = anima_text(&call->args, "group");
    return anima_expression_add(call->avatar, &request, call->err);
}

static anima_status on_remove(anima_call *call)
{
    anima_expression_remove(call->avatar, expression_of(call), fade_of(call));
    return ANIMA_OK;
}

static anima_status on_toggle(anima_call *call)
{
    /* An expression that is only unresolved is NULL here, and counts as on. */
    bool was_on = !expression_of(call) || mood_of(call->avatar) == expression_of(call) ||
                  anima_expression_toggle(call->avatar, expression_of(call));
    anima_out_bool(call->out, "on", !was_on);
    return was_on ? on_remove(call) : on_add(call);
}

static anima_status on_clear(anima_call *call)
{
    anima_expression_clear(call->avatar, anima_text(&call->args, "group"), fade_of(call));
    return ANIMA_OK;
}

static void write_toggles(const anima_expressions *active, anima_out *out)
{
    anima_out_array(out, "toggles");
    for (uint32_t i = 0; i < active->toggles.count; i++) {
        const anima_active_expression *toggle = &active->toggles.items[i];
        if (toggle->leaving)
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "expression", toggle->expression->name);
        anima_out_float(out, "weight", toggle->weight);
        anima_out_text(out, "group", toggle->group);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void inspect(anima_call *call)
{
    anima_out *out = call->out;
    const anima_expressions *active = &call->avatar->expressions;
    const anima_expression *mood = mood_of(call->avatar);
    anima_out_text(out, "mood", mood ? mood->name : NULL);
    anima_out_array(out, "expressions");
    if (mood)
        anima_out_text(out, NULL, mood->name);
    for (uint32_t i = 0; i < active->toggles.count; i++)
        if (!active->toggles.items[i].leaving &&
            !(mood && active->toggles.items[i].expression == mood))
            anima_out_text(out, NULL, active->toggles.items[i].expression->name);
    anima_out_end_array(out);
    write_toggles(active, out);
}

static const anima_method methods[] = {
    {"expression.set", "Cross-fades the one mood, and leaves added expressions alone.", NULL,
     set_fields, ANIMA_LASTING_CONTROL, .run = on_set},
    {"expression.add",
     "Stacks an expression on top, for things like glasses. Adding it twice is harmless.", NULL,
     add_fields, ANIMA_LASTING_CONTROL, .run = on_add},
    {"expression.remove", "Fades an expression out, whether it was added or is the mood.", NULL,
     remove_fields, ANIMA_LASTING_CONTROL, .run = on_remove},
    {"expression.toggle", "Removes an expression if it is on, and else adds it.",
     "`on`, its new state.", add_fields, ANIMA_LASTING_CONTROL, .run = on_toggle},
    {"expression.clear", "Fades out the mood and all added expressions, or one group.", NULL,
     clear_fields, ANIMA_LASTING_CONTROL, .run = on_clear},
    {0},
};

/* The document --------------------------------------------------------------------------------- */

static double age_of(const anima_avatar *avatar, const anima_active_expression *active)
{
    return (double)(anima_world_tick(avatar->world) - active->start) /
           anima_world_settings(avatar->world)->rate;
}

static void write_active(const anima_avatar *avatar, const anima_active_expression *active,
                         anima_out *out)
{
    anima_out_text(out, "expression", active->expression->name);
    anima_out_float(out, "weight", active->weight);
    if (active->fade_out != active->expression->fade_out)
        anima_out_double(out, "fade", active->fade_out);
    if (!isinf(active->expires)) /* never 0, which would mean that it stays */
        anima_out_double(out, "duration",
                         fmax(ANIMA_INSTANT, active->expires - age_of(avatar, active)));
    if (active->group)
        anima_out_text(out, "group", active->group);
}

static void write_mood(const anima_avatar *avatar, anima_section_writer *writer)
{
    const anima_active_expression *mood = anima_expression_mood(avatar);
    if (mood)
        write_active(avatar, mood, anima_begin_item(writer));
}

static void write_stack(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++)
        if (!avatar->expressions.toggles.items[i].leaving)
            write_active(avatar, &avatar->expressions.toggles.items[i], anima_begin_item(writer));
}

/* An unresolved toggle's place in the stack ---------------------------------------------------- */

static bool lists_name(const cJSON *names, const char *name)
{
    for (const cJSON *listed = names ? names->child : NULL; listed; listed = listed->next)
        if (anima_same_name(listed->valuestring, name))
            return true;
    return false;
}

static bool add_name(cJSON *names, const char *name)
{
    return lists_name(names, name) || cJSON_AddItemToArray(names, cJSON_CreateString(name));
}

/* Fills a table with the names in an array, for a list that is searched many times. Returns false
 * when memory runs out. Free the table either way. */
static bool index_names(const cJSON *names, anima_names *index)
{
    *index = ANIMA_UNICODE_NAMES;
    for (const cJSON *listed = names ? names->child : NULL; listed; listed = listed->next)
        if (!anima_names_put(index, listed->valuestring, listed))
            return false;
    return true;
}

/* As add_name, for an array that has an index. */
static bool add_indexed_name(cJSON *names, anima_names *index, const char *name)
{
    if (anima_names_find(index, name))
        return true;
    cJSON *added = cJSON_CreateString(name);
    return cJSON_AddItemToArray(names, added) && anima_names_put(index, added->valuestring, added);
}

/* A toggle without `above` lies on top of all that came before it. With `above`, it lies beneath
 * each earlier unresolved toggle that it does not list. */
static bool stack(anima_importer *importer, anima_item *toggle)
{
    const anima_expression_stack *active = &importer->call->avatar->expressions.toggles;
    bool on_top = !toggle->above;
    if (on_top)
        toggle->above = cJSON_CreateArray();
    anima_names beneath;
    bool fits = index_names(toggle->above, &beneath) && toggle->above;
    for (uint32_t i = 0; fits && on_top && i < active->count; i++)
        fits = add_indexed_name(toggle->above, &beneath, active->items[i].expression->name);
    for (anima_item *other = importer->unresolved.items; fits && other < toggle; other++) {
        const char *name = other->above ? anima_item_text(other, "expression") : NULL;
        if (name && on_top)
            fits = add_indexed_name(toggle->above, &beneath, name);
        else if (name && !anima_names_find(&beneath, name))
            fits = add_name(other->above, anima_item_text(toggle, "expression"));
    }
    anima_names_free(&beneath);
    return fits;
}

static uint32_t restack(anima_importer *importer, uint32_t index)
{
    anima_avatar *avatar = importer->call->avatar;
    const anima_item *toggle = &importer->unresolved.items[index];
    const anima_expression_stack *active = &avatar->expressions.toggles;
    const anima_expression *own =
        anima_names_find(&avatar->model->expression_names, anima_item_text(toggle, "expression"));
    const anima_expression *beneath = NULL;
    for (uint32_t i = 0; i < active->count; i++)
        if (active->items[i].expression != own &&
            lists_name(toggle->above, active->items[i].expression->name))
            beneath = active->items[i].expression;
    anima_expression_restack(avatar, own, beneath);
    return index;
}

/* The name of the toggle at `index`, counting the active toggles and then the unresolved items.
 * NULL if that item is no toggle, or if the toggle is ending. */
static const char *toggle_at(const anima_unresolved *list, const anima_avatar *avatar,
                             uint32_t index)
{
    const anima_expression_stack *active = &avatar->expressions.toggles;
    if (index < active->count)
        return active->items[index].leaving ? NULL : active->items[index].expression->name;
    const anima_item *item = &list->items[index - active->count];
    bool counts = item->above && anima_item_time_left(item, anima_world_time(avatar->world)) > 0;
    return counts ? anima_item_text(item, "expression") : NULL;
}

/* Writes nothing if the toggle lies above all earlier ones in the document, the default. */
static void write_above(const anima_avatar *avatar, const anima_unresolved *list, uint32_t index,
                        anima_out *out)
{
    anima_names beneath;
    out->failed |= !index_names(list->items[index].above, &beneath);
    uint32_t active_count = avatar->expressions.toggles.count;
    bool on_top = true;
    for (uint32_t i = 0; i < active_count + index; i++) {
        const char *name = toggle_at(list, avatar, i);
        on_top &= !name || anima_names_find(&beneath, name);
    }
    if (!on_top) {
        anima_out_array(out, "above");
        for (uint32_t i = 0; i < active_count + list->count; i++) {
            const char *name = toggle_at(list, avatar, i);
            if (name && i != active_count + index && anima_names_find(&beneath, name))
                anima_out_text(out, NULL, name);
        }
        anima_out_end_array(out);
    }
    anima_names_free(&beneath);
}

/* Fills a table with the toggles that have a place in the stack. One that is fading out still has,
 * should it be added again. Returns false when memory runs out. */
static bool index_stack(const anima_avatar *avatar, const anima_unresolved *list,
                        anima_names *index)
{
    bool fits = true;
    for (const anima_item *item = list->items; item < list->items + list->count; item++)
        if (item->section == &anima_toggles_section)
            fits = fits && anima_names_put_first(index, anima_item_text(item, "expression"), item);
    for (uint32_t i = 0; index->count > 0 && i < avatar->expressions.toggles.count; i++) {
        const anima_active_expression *toggle = &avatar->expressions.toggles.items[i];
        if (age_of(avatar, toggle) < toggle->end)
            fits = fits && anima_names_put(index, toggle->expression->name, toggle);
    }
    return fits;
}

/* Takes the toggles that have left out of each `above`, since one that is added again goes on top.
 * When memory runs out, that is left to the next command. */
static size_t forget_departed(const anima_avatar *avatar, const anima_unresolved *list)
{
    enum { NAMES_PER_WORK = 16 };
    anima_names stacked = ANIMA_UNICODE_NAMES;
    bool fits = index_stack(avatar, list, &stacked);
    size_t names = 0;
    for (const anima_item *toggle = list->items; fits && toggle < list->items + list->count;
         toggle++) {
        for (cJSON *name = toggle->above ? toggle->above->child : NULL, *next; name;
             name = next, names++) {
            next = name->next;
            if (!anima_names_find(&stacked, name->valuestring))
                cJSON_Delete(cJSON_DetachItemViaPointer(toggle->above, name));
        }
    }
    anima_names_free(&stacked);
    return names / NAMES_PER_WORK;
}

/* Later commands ------------------------------------------------------------------------------- */

static bool names_item(const anima_call *call, const anima_item *item)
{
    return !expression_of(call) &&
           anima_item_names(item, "expression", anima_text(&call->args, "expression"));
}

bool anima_shares_group(const anima_avatar *avatar, const anima_expression *expression,
                        const anima_item *toggle)
{
    const anima_active_expression *added = anima_expression_toggle(avatar, expression);
    return added && anima_item_names(toggle, "group", added->group);
}

/* The group may be one that the expression had before, and that the command leaves out. */
static bool is_replaced(const anima_call *call, const anima_item *toggle)
{
    return anima_shares_group(call->avatar, expression_of(call), toggle);
}

/* Lets a command take off an expression that is only unresolved. Its argument is then NULL. */
static anima_status allow_unresolved(anima_supersession *command, anima_status status)
{
    const anima_unresolved *list = command->unresolved;
    const char *name = anima_text(&command->call->args, "expression");
    bool is_unresolved = anima_unresolved_find(list, &anima_mood_section, "expression", name) ||
                         anima_unresolved_find(list, &anima_toggles_section, "expression", name);
    return status == ANIMA_UNKNOWN_EXPRESSION && is_unresolved ? ANIMA_OK : status;
}

static const anima_supersede_rule rules[] = {
    {"expression.set", &anima_mood_section},
    {"expression.clear", &anima_mood_section, .unless = "group"},
    {"expression.clear", &anima_toggles_section, "group"},
    {"expression.remove", .reaches = names_item},
    {"expression.toggle", .reaches = names_item},
    {"expression.toggle", &anima_toggles_section, .reaches = is_replaced},
    {"expression.add", &anima_toggles_section, .reaches = is_replaced},
    {0},
};

static const anima_supersede_hook hooks[] = {{"expression.remove", .recover = allow_unresolved},
                                             {"expression.toggle", .recover = allow_unresolved},
                                             {0}};

const anima_document_section anima_mood_section = {"mood", "expression.set", write_mood,
                                                   .clock = ANIMA_COUNTDOWN};

const anima_document_section anima_toggles_section = {
    .name = "toggles",
    .method = "expression.add",
    .write = write_stack,
    .is_list = true,
    .key = "expression",
    .clock = ANIMA_COUNTDOWN,
    .stacked = true,
    .on_unresolved = stack,
    .on_resolved = restack,
    .refresh = forget_departed,
    .write_above = write_above,
};

const anima_feature anima_expressions_feature = {
    .methods = methods,
    .stage = &anima_expressions_stage,
    .sections = ANIMA_SECTIONS(&anima_mood_section, &anima_toggles_section),
    .rules = rules,
    .hooks = hooks,
    .inspect = inspect,
};
