/* Values that plugins put into input parameters. They reach the avatar through its mapping. */
#include "daemon/adapters/tracking/voice_inputs.h"
#include "daemon/adapters/vts/parameters_internal.h"

#include <math.h>
#include <string.h>

/* Seconds that a value lasts unless it is sent again. */
static const double lifetime = 1;

static bool is_tracked(const anima_vts *vts, const vts_parameter *parameter)
{
    return parameter->signal != ANIMA_NO_SIGNAL &&
           vts->parameters->tracked.given[parameter->signal];
}

static float value_without_plugins(const anima_vts *vts, const vts_parameter *parameter)
{
    if (is_tracked(vts, parameter))
        return vts->parameters->tracked.values[parameter->signal];
    float voice;
    bool is_voice =
        anima_voice_estimate(anima_voice_find(parameter->name), &vts->parameters->tracked, &voice);
    return is_voice ? voice : parameter->resting;
}

float anima_vts_value(const anima_vts *vts, const vts_parameter *parameter)
{
    float value = value_without_plugins(vts, parameter), offset = 0;
    for (uint32_t i = 0; i < parameter->injections.count; i++) {
        const vts_injection *injection = &parameter->injections.items[i];
        if (injection->until <= anima_world_time(vts->world))
            continue;
        if (injection->adds)
            offset += injection->value;
        else
            value = anima_mix(value, injection->value, injection->weight);
    }
    return value + offset;
}

float anima_vts_value_of(const anima_vts *vts, const char *name)
{
    return anima_vts_value(vts, anima_vts_parameter(vts, name));
}

void anima_vts_edit_face(void *context, const char *avatar, anima_signals *face)
{
    anima_vts *vts = context;
    if (!vts->avatar || strcmp(avatar, vts->avatar) != 0)
        return;
    vts->parameters->tracked = *face;
    for (uint32_t i = 0; i < vts->parameters->list.count; i++) {
        const vts_parameter *parameter = vts->parameters->list.items[i];
        if (parameter->injections.count > 0 && is_tracked(vts, parameter))
            face->values[parameter->signal] = anima_vts_value(vts, parameter);
    }
}

/* Drops lapsed injected values, and those of the session `ended`, which may be NULL. */
static void prune(anima_vts *vts, vts_parameter *parameter, const vts_session *ended)
{
    uint32_t before = parameter->injections.count;
    for (uint32_t i = before; i-- > 0;) {
        const vts_injection *injection = &parameter->injections.items[i];
        if (injection->session == ended || injection->until <= anima_world_time(vts->world))
            ANIMA_REMOVE(&parameter->injections, i);
    }
    if (vts->parameters->mapper && before > 0 && parameter->injections.count == 0)
        anima_mapper_unset(vts->parameters->mapper, parameter->name);
}

void anima_vts_end_injections(anima_vts *vts, vts_session *session)
{
    session->face_until = 0;
    for (uint32_t i = 0; i < vts->parameters->list.count; i++)
        prune(vts, vts->parameters->list.items[i], session);
}

void anima_vts_step_injections(anima_vts *vts)
{
    struct vts_parameters *all = vts->parameters;
    for (uint32_t i = 0; i < all->list.count; i++) {
        vts_parameter *parameter = all->list.items[i];
        prune(vts, parameter, NULL);
        if (parameter->injections.count == 0 || !vts->avatar)
            continue;
        if (!all->mapper)
            all->mapper = anima_mapper_new(vts->service, vts->avatar, "vts");
        if (all->mapper && is_tracked(vts, parameter)) /* the tracker's mapper drives it */
            anima_mapper_unset(all->mapper, parameter->name);
        else if (all->mapper)
            anima_mapper_set(all->mapper, parameter->name, anima_vts_value(vts, parameter));
    }
    double now = anima_world_time(vts->world);
    if (all->mapper)
        anima_mapper_step(all->mapper, now - all->stepped_at);
    all->stepped_at = now;
}

void anima_vts_forget_face(anima_vts *vts, bool avatar_has_gone)
{
    vts->parameters->tracked = (anima_signals){0};
    if (avatar_has_gone) {
        anima_mapper_free(vts->parameters->mapper);
        vts->parameters->mapper = NULL;
    }
}

void anima_vts_release(anima_vts *vts, const char *avatar)
{
    if (!anima_vts_bound(vts) || !vts->parameters->mapper || strcmp(vts->avatar, avatar) != 0)
        return;
    anima_mapper_clear(vts->parameters->mapper);
    anima_mapper_step(vts->parameters->mapper, 0);
}

static vts_outcome check_item(vts_request *request, const cJSON *item, bool adds)
{
    const char *id = anima_vts_text(item, "id");
    vts_parameter *parameter = anima_vts_parameter(request->vts, id);
    if (!parameter)
        return vts_refuse(request, VTS_INJECT_UNKNOWN, "there is no input \"%s\"", id);
    if (!(fabs(anima_vts_number(item, "value", NAN)) <= VTS_MAX_VALUE))
        return vts_refuse(request, VTS_INJECT_BAD_VALUE, "%s: value must be within 1,000,000", id);
    double weight = anima_vts_number(item, "weight", 1);
    if (!adds && !(weight >= 0 && weight <= 1))
        return vts_refuse(request, VTS_INJECT_BAD_WEIGHT, "%s: weight must be from 0 to 1", id);
    prune(request->vts, parameter, NULL);
    for (uint32_t i = 0; !adds && i < parameter->injections.count; i++) {
        const vts_injection *other = &parameter->injections.items[i];
        if (!other->adds && other->session != request->session)
            return vts_refuse(request, VTS_INJECT_OWNED, "%s is being set by the plugin \"%s\"", id,
                              other->session->plugin.name);
    }
    return ANIMA_RESERVE(&parameter->injections, 1) ? VTS_OK : vts_no_memory(request);
}

static void take_item(const vts_request *request, const cJSON *item, bool adds, double until)
{
    vts_parameter *parameter = anima_vts_parameter(request->vts, anima_vts_text(item, "id"));
    vts_injection *all = parameter->injections.items;
    uint32_t at = 0;
    while (at < parameter->injections.count &&
           (all[at].session != request->session || all[at].adds != adds))
        at++;
    parameter->injections.count += at == parameter->injections.count;
    all[at] = (vts_injection){request->session, (float)anima_vts_number(item, "value", 0),
                              adds ? 1 : (float)anima_vts_number(item, "weight", 1), adds, until};
}

vts_outcome anima_vts_inject(vts_request *request)
{
    const cJSON *values = anima_json_field(request->data, "parameterValues");
    if (!cJSON_IsArray(values) || !values->child)
        return vts_refuse(request, VTS_INJECT_NO_DATA, "parameterValues is missing or empty");
    const char *mode = anima_vts_text(request->data, "mode");
    bool adds = strcmp(mode, "add") == 0;
    if (*mode && !adds && strcmp(mode, "set") != 0)
        return vts_refuse(request, VTS_INJECT_BAD_MODE, "mode must be \"set\" or \"add\"");
    for (const cJSON *item = values->child; item; item = item->next)
        VTS_TRY(check_item(request, item, adds));
    double until = anima_world_time(request->vts->world) + lifetime;
    for (const cJSON *item = values->child; item; item = item->next)
        take_item(request, item, adds, until);
    if (anima_json_field(request->data, "faceFound"))
        request->session->face_until = anima_vts_flag(request->data, "faceFound") ? until : 0;
    return VTS_OK;
}
