#include "daemon/service/methods/families.h"

/* clang-format off */
#define EXPRESSION_FIELD {"expression", &anima_expression_type, "Its name.", .required = true}
#define FADE_FIELD {"fade", &anima_number_type, "If left out, the expression's own.", ANIMA_SECONDS}
#define WEAR_FIELDS                                                                                \
    EXPRESSION_FIELD,                                                                              \
    {"weight", &anima_number_type, "How strongly it shows.", ANIMA_SHARE, .fallback = "1"},        \
    FADE_FIELD,                                                                                    \
    {"duration", &anima_number_type, "Seconds until it leaves by itself; 0 to stay.",              \
     ANIMA_SECONDS, .fallback = "0"}
/* clang-format on */

static const anima_field set_fields[] = {ANIMA_AVATAR_FIELD, WEAR_FIELDS, {0}};
static const anima_field add_fields[] = {
    ANIMA_AVATAR_FIELD,
    WEAR_FIELDS,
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

static anima_expression_request wear_of(const anima_call *call)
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
    anima_expression_request wear = wear_of(call);
    return anima_expression_set(call->avatar, &wear, call->err);
}

static anima_status on_add(anima_call *call)
{
    anima_expression_request wear = wear_of(call);
    wear.group = anima_text(&call->args, "group");
    return anima_expression_add(call->avatar, &wear, call->err);
}

static anima_status on_remove(anima_call *call)
{
    anima_expression_remove(call->avatar, expression_of(call), fade_of(call));
    return ANIMA_OK;
}

static anima_status on_toggle(anima_call *call)
{
    bool is_kept = !expression_of(call);
    bool was_on = is_kept || mood_of(call->avatar) == expression_of(call) ||
                  anima_expression_toggle(call->avatar, expression_of(call));
    anima_out_bool(call->out, "on", !was_on);
    return was_on ? on_remove(call) : on_add(call);
}

static anima_status on_clear(anima_call *call)
{
    anima_expression_clear(call->avatar, anima_text(&call->args, "group"), fade_of(call));
    return ANIMA_OK;
}

static void write_toggles(const anima_expressions *worn, anima_out *out)
{
    anima_out_array(out, "toggles");
    for (uint32_t i = 0; i < worn->toggles.count; i++) {
        const anima_active_expression *toggle = &worn->toggles.items[i];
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

void anima_write_expressions(anima_call *call)
{
    anima_out *out = call->out;
    const anima_expressions *worn = &call->avatar->expressions;
    const anima_expression *mood = mood_of(call->avatar);
    anima_out_text(out, "mood", mood ? mood->name : NULL);
    anima_out_array(out, "expressions");
    if (mood)
        anima_out_text(out, NULL, mood->name);
    for (uint32_t i = 0; i < worn->toggles.count; i++)
        if (!worn->toggles.items[i].leaving && !(mood && worn->toggles.items[i].expression == mood))
            anima_out_text(out, NULL, worn->toggles.items[i].expression->name);
    anima_out_end_array(out);
    write_toggles(worn, out);
}

const anima_method anima_expression_methods[] = {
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
