/* Counts the parameters and bones that an input moves, to warn of an input that moves nothing. */
#include "daemon/adapters/inputs/internal.h"

#include <stdlib.h>
#include <strings.h>

static void give_everything(const anima_tracker *tracker, anima_mocap_frame *mocap)
{
    anima_mocap_frame_clear(mocap);
    int weights = tracker->names_weights ? ANIMA_WEIGHT_COUNT : ANIMA_SHAPE_COUNT;
    for (int weight = 0; weight < weights; weight++)
        anima_signals_set(&mocap->face, (anima_signal)weight, 0);
    anima_set_head_angles(&mocap->face, 0, 0, 0);
    if (tracker->sends_bones)
        mocap->body.given = (UINT64_C(1) << ANIMA_BONE_COUNT) - 1;
    else
        anima_set_head_position(&mocap->face, 0, 0, 0);
    anima_signals_derive(&mocap->face);
}

/* A rule that sweeps or rests by itself follows no tracker. */
static bool follows(const anima_rule *rule, const anima_mocap_frame *mocap)
{
    if (rule->breathes || rule->rests)
        return false;
    if (anima_voice_estimate(rule->voice, &mocap->face, &(float){0}))
        return true;
    if (rule->signal != ANIMA_NO_SIGNAL)
        return mocap->face.given[rule->signal];
    for (uint32_t i = 0; i < mocap->custom_count; i++)
        if (strcasecmp(mocap->customs[i].name, rule->custom) == 0)
            return true;
    return false;
}

static bool count_params(const anima_model *model, const anima_mapping_settings *tuning,
                         const anima_mocap_frame *mocap, uint32_t *count)
{
    anima_rules rules = {0};
    bool *reached = calloc(model->param_count + 1, sizeof *reached);
    bool made = reached && anima_rules_make(model, tuning, &rules);
    for (uint32_t i = 0; made && i < rules.count; i++) {
        const anima_rule *rule = &rules.items[i];
        if (!reached[rule->slot] && !model->params[rule->slot].inert && follows(rule, mocap)) {
            reached[rule->slot] = true;
            ++*count;
        }
    }
    free(rules.items);
    free(reached);
    return made;
}

static uint32_t count_bones(const anima_model *model, const anima_mocap_frame *mocap)
{
    uint64_t given = mocap->body.given;
    if (!given && mocap->face.given[ANIMA_SIGNAL_FaceAngleX])
        given = 1 << ANIMA_NECK | 1 << ANIMA_HEAD;
    uint32_t count = 0;
    for (uint32_t joint = 0; joint < model->rig.joint_count; joint++) {
        int bone = anima_bone_find(model->rig.joints[joint].bone);
        count += bone != ANIMA_NO_BONE && (given >> bone & 1);
    }
    return count;
}

bool anima_input_coverage(const anima_input *input, const anima_model *model,
                          anima_coverage *coverage)
{
    const anima_mapping_settings *tuning = &input->settings.tuning;
    anima_mocap_frame *mocap = &input->inputs->sample.mocap;
    if (anima_input_sees_face(input)) {
        anima_tracking_state_frame(&input->tracking_state, &input->neutral, input->settings.mirror,
                                   mocap);
    } else {
        give_everything(input->settings.tracker, mocap);
        for (uint32_t i = 0; input->settings.tracker->names_weights && i < tuning->mapping_count;
             i++)
            if (tuning->mappings[i].input)
                anima_mocap_frame_set_weight(mocap, tuning->mappings[i].input, 0);
    }
    *coverage = (anima_coverage){.bones = count_bones(model, mocap)};
    return count_params(model, tuning, mocap, &coverage->params);
}

void anima_input_explain_no_coverage(const anima_input *input, const anima_model *model,
                                     anima_error *warning)
{
    const char *cause =
        anima_input_sees_face(input) ? "nothing that it sends is mapped to one"
        : model->vtube.mapping_count > 0
            ? "no mapping in its .vtube.json follows a tracker"
            : "it has no standard parameter, ARKit shape, VRM preset or humanoid head";
    (void)anima_fail(warning, ANIMA_BAD_VALUE,
                     "the tracker reaches no parameter or bone of the model \"%s\": %s; "
                     "give the input `mappings`",
                     model->name, cause);
}
