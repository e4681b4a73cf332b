/* Putting items among the kept ones, and giving them to the avatar once its model has them. */
#include "core/model/unicode.h"
#include "daemon/service/document/document.h"

static bool add_name(cJSON *names, const char *name)
{
    return anima_lists_name(names, name) || cJSON_AddItemToArray(names, cJSON_CreateString(name));
}

/* A toggle that is not told its place lies on top of all that came before it. Those that are kept
 * already, and that it does not lie above, lie above it. */
static bool stack(const anima_parser *reading, anima_kept_item *toggle)
{
    const anima_expression_stack *worn = &reading->call->avatar->expressions.toggles;
    bool on_top = !toggle->above;
    if (on_top)
        toggle->above = cJSON_CreateArray();
    bool fits = toggle->above != NULL;
    for (uint32_t i = 0; fits && on_top && i < worn->count; i++)
        fits = add_name(toggle->above, worn->items[i].expression->name);
    for (anima_kept_item *other = reading->kept.items; fits && other < toggle; other++) {
        const char *name = anima_kept_text(other, "expression");
        if (other->above && on_top)
            fits = add_name(toggle->above, name);
        else if (other->above && !anima_lists_name(toggle->above, name))
            fits = add_name(other->above, anima_kept_text(toggle, "expression"));
    }
    return fits;
}

anima_status anima_keep_item(anima_parser *reading, anima_kept_item item)
{
    anima_kept *kept = &reading->kept;
    /* The earlier is what was left of this one, after it had lost some points. */
    const anima_kept_item *remnant =
        anima_kept_is(&item, "blends")
            ? anima_kept_find(kept, "blends", "name", anima_kept_text(&item, "name"))
            : NULL;
    if (remnant)
        anima_kept_drop(kept, (uint32_t)(remnant - kept->items));
    bool fits = anima_kept_add(kept, item);
    if (fits && anima_kept_is(&item, "toggles"))
        fits = stack(reading, &kept->items[kept->count - 1]);
    return fits ? ANIMA_OK : anima_no_memory(reading->call->err);
}

static void restack(anima_avatar *avatar, const anima_kept_item *toggle)
{
    const anima_expression_stack *worn = &avatar->expressions.toggles;
    const anima_expression *own =
        anima_names_find(&avatar->model->expression_names, anima_kept_text(toggle, "expression"));
    const anima_expression *beneath = NULL;
    for (uint32_t i = 0; i < worn->count; i++)
        if (worn->items[i].expression != own &&
            anima_lists_name(toggle->above, worn->items[i].expression->name))
            beneath = worn->items[i].expression;
    anima_expression_restack(avatar, own, beneath);
}

/* Drops the plays that were kept before this one in its layer, and gives its new index. */
static uint32_t displace_earlier(anima_kept *kept, uint32_t index)
{
    const anima_kept_item play = kept->items[index];
    uint32_t layer = (uint32_t)anima_kept_number(&play, "layer", 0);
    bool overlay = anima_kept_plays_in(&play, layer, true);
    for (uint32_t i = index; i-- > 0;) {
        if (anima_kept_plays_in(&kept->items[i], layer, overlay)) {
            anima_kept_drop(kept, i);
            index--;
        }
    }
    return index;
}

/* Moves *index to the next item. One that is refused, by a limit for instance, stays as it is. */
static anima_status resume_item(anima_parser *reading, uint32_t *index)
{
    anima_kept_item *item = &reading->kept.items[*index];
    const cJSON *rest = item->params;
    anima_status status = anima_try_item(reading, item, ANIMA_RESUME_ITEM, &rest);
    if (status == ANIMA_NO_MEMORY)
        return status;
    if (status == ANIMA_OK && !rest) {
        if (item->above)
            restack(reading->call->avatar, item);
        if (anima_kept_is(item, "plays"))
            *index = displace_earlier(&reading->kept, *index);
        anima_kept_drop(&reading->kept, *index);
        return ANIMA_OK;
    }
    ++*index;
    if (status != ANIMA_OK || rest == item->params)
        return ANIMA_OK;
    cJSON *copy = cJSON_Duplicate(rest, true);
    if (!copy)
        return anima_no_memory(reading->call->err);
    cJSON_Delete(item->params);
    item->params = copy;
    return ANIMA_OK;
}

static anima_status resume_section(anima_parser *reading, const anima_section *section)
{
    for (uint32_t i = 0; i < reading->kept.count;) {
        if (reading->kept.items[i].section == section)
            ANIMA_TRY(resume_item(reading, &i));
        else
            i++;
    }
    return ANIMA_OK;
}

anima_status anima_resume_kept(anima_parser *reading)
{
    /* A blend that comes back may be a point of another, in any order. */
    const anima_definitions *definitions = &reading->call->avatar->definitions;
    for (uint32_t count = UINT32_MAX; count != definitions->count;) {
        count = definitions->count;
        ANIMA_TRY(resume_section(reading, anima_section_named("motions")));
        ANIMA_TRY(resume_section(reading, anima_section_named("blends")));
    }
    reading->notes_missing = true;
    for (const anima_section *section = anima_sections; section->name; section++)
        ANIMA_TRY(resume_section(reading, section));
    return ANIMA_OK;
}
