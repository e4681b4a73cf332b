/* The list of kept items, and its form in a document. */
#include "daemon/service/state/unresolved.h"

#include "core/model/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void free_item(const anima_kept_item *item)
{
    cJSON_Delete(item->params);
    cJSON_Delete(item->above);
}

bool anima_kept_add(anima_kept *kept, anima_kept_item item)
{
    anima_kept_item copy = item;
    copy.params = cJSON_Duplicate(item.params, true);
    copy.above = cJSON_Duplicate(item.above, true);
    if (!copy.params || (item.above && !copy.above) || !ANIMA_RESERVE(kept, 1)) {
        free_item(&copy);
        return false;
    }
    kept->items[kept->count++] = copy;
    return true;
}

void anima_kept_drop(anima_kept *kept, uint32_t index)
{
    free_item(&kept->items[index]);
    ANIMA_REMOVE(kept, index);
}

void anima_kept_free(anima_kept *kept)
{
    for (uint32_t i = 0; i < kept->count; i++)
        free_item(&kept->items[i]);
    free(kept->items);
    *kept = (anima_kept){0};
}

bool anima_kept_is(const anima_kept_item *item, const char *section)
{
    return strcmp(item->section->name, section) == 0;
}

const char *anima_kept_text(const anima_kept_item *item, const char *field)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(item->params, field));
}

double anima_kept_number(const anima_kept_item *item, const char *field, double otherwise)
{
    const cJSON *json = cJSON_GetObjectItemCaseSensitive(item->params, field);
    return cJSON_IsNumber(json) ? json->valuedouble : otherwise;
}

bool anima_kept_names(const anima_kept_item *item, const char *field, const char *name)
{
    const char *own = anima_kept_text(item, field);
    return own && name && anima_same_name(own, name);
}

anima_kept_item *anima_kept_find(const anima_kept *kept, const char *section, const char *field,
                                 const char *name)
{
    for (uint32_t i = 0; i < kept->count; i++)
        if (anima_kept_is(&kept->items[i], section) &&
            anima_kept_names(&kept->items[i], field, name))
            return &kept->items[i];
    return NULL;
}

bool anima_kept_plays_in(const anima_kept_item *play, uint32_t layer, bool overlay)
{
    return anima_kept_is(play, "plays") && anima_kept_number(play, "layer", 0) == layer &&
           cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(play->params, "overlay")) == overlay;
}

bool anima_lists_name(const cJSON *names, const char *name)
{
    for (const cJSON *listed = names ? names->child : NULL; listed; listed = listed->next)
        if (anima_same_name(listed->valuestring, name))
            return true;
    return false;
}

/* Time ---------------------------------------------------------------------------------------- */

double anima_kept_now(const anima_world *world)
{
    return (double)anima_world_tick(world) / anima_world_settings(world)->rate;
}

double anima_kept_clip_time(const anima_kept_item *play, double now)
{
    double passed = (now - play->as_of) * anima_kept_number(play, "speed", 1);
    return fmin(anima_kept_number(play, "time", 0) + passed, ANIMA_MAX_SECONDS);
}

/* Infinite if it has no timer. */
static double time_left(const anima_kept_item *item, double now)
{
    bool is_worn = anima_kept_is(item, "mood") || anima_kept_is(item, "toggles");
    double duration = is_worn ? anima_kept_number(item, "duration", 0) : 0;
    return duration > 0 ? duration - (now - item->as_of) : INFINITY;
}

bool anima_kept_has_run_out(const anima_kept_item *item, double now)
{
    return time_left(item, now) <= 0;
}

/* Writing ------------------------------------------------------------------------------------- */

static void write_params(const anima_kept_item *item, double now, const char *key, anima_out *out)
{
    const char *timed = NULL;
    if (now != item->as_of && anima_kept_is(item, "plays"))
        timed = "time";
    else if (isfinite(time_left(item, now)))
        timed = "duration";
    anima_out_object(out, key);
    for (const cJSON *field = item->params->child; field; field = field->next)
        if (!timed || strcmp(field->string, timed) != 0)
            anima_out_value(out, field->string, field);
    if (timed)
        anima_out_double(out, timed,
                         anima_kept_is(item, "plays") ? anima_kept_clip_time(item, now)
                                                      : time_left(item, now));
    anima_out_end_object(out);
}

/* The name of the added expression at `index`, among the worn ones and then the kept items. NULL if
 * what is there is something else, or is on its way out. */
static const char *toggle_at(const anima_kept *kept, const anima_avatar *avatar, uint32_t index)
{
    const anima_expression_stack *worn = &avatar->expressions.toggles;
    if (index < worn->count)
        return worn->items[index].leaving ? NULL : worn->items[index].expression->name;
    const anima_kept_item *item = &kept->items[index - worn->count];
    bool counts = item->above && !anima_kept_has_run_out(item, anima_kept_now(avatar->world));
    return counts ? anima_kept_text(item, "expression") : NULL;
}

/* Left out if it lies on top of all that the document has before it, as a reader then assumes. */
static void write_above(const anima_kept *kept, uint32_t index, const anima_avatar *avatar,
                        anima_out *out)
{
    const cJSON *above = kept->items[index].above;
    uint32_t worn_count = avatar->expressions.toggles.count;
    bool on_top = true;
    for (uint32_t i = 0; i < worn_count + index; i++) {
        const char *name = toggle_at(kept, avatar, i);
        on_top &= !name || anima_lists_name(above, name);
    }
    if (on_top)
        return;
    anima_out_array(out, "above");
    for (uint32_t i = 0; i < worn_count + kept->count; i++) {
        const char *name = toggle_at(kept, avatar, i);
        if (name && i != worn_count + index && anima_lists_name(above, name))
            anima_out_text(out, NULL, name);
    }
    anima_out_end_array(out);
}

void anima_write_kept(const anima_kept *kept, const anima_avatar *avatar, anima_out *out)
{
    double now = anima_kept_now(avatar->world);
    bool open = false;
    for (uint32_t i = 0; i < kept->count; i++) {
        const anima_kept_item *item = &kept->items[i];
        if (anima_kept_has_run_out(item, now))
            continue;
        if (!open)
            anima_out_array(out, "kept");
        open = true;
        anima_out_object(out, NULL);
        if (item->section->is_list) {
            anima_out_array(out, item->section->name);
            write_params(item, now, NULL, out);
            anima_out_end_array(out);
        } else {
            write_params(item, now, item->section->name, out);
        }
        if (item->above)
            write_above(kept, i, avatar, out);
        anima_out_end_object(out);
    }
    if (open)
        anima_out_end_array(out);
}
