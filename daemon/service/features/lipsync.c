#include "daemon/service/features/lipsync.h"

static const char no_lips[] =
    "the avatar has nothing to speak with, so no mouth moves; name its parameters in the `ids` of "
    "lipsync.set";

const char *anima_why_no_blink(const anima_avatar *avatar)
{
    if (anima_blink_ids(avatar).count > 0)
        return NULL;
    return "the avatar has nothing to blink with, so no eyes close; name their parameters in the "
           "`ids` of blink.set";
}

const char *anima_why_no_lipsync(const anima_avatar *avatar)
{
    return anima_lipsync_ids(avatar).count > 0 ? NULL : no_lips;
}

const char *anima_why_no_speech(const anima_avatar *avatar, bool has_visemes)
{
    const anima_model *model = avatar->model;
    uint32_t vowels[ANIMA_VISEME_OPEN];
    bool moves_vowels = has_visemes && anima_find_vowels(model, vowels) &&
                        !model->params[vowels[ANIMA_VISEME_AA]].inert;
    if (anima_speech_ids(avatar).count == 0 && !moves_vowels)
        return no_lips;
    if (!avatar->lipsync.settings.enabled)
        return "lip sync is off, so no mouth moves; turn it on with `enabled` in lipsync.set";
    return NULL;
}

void anima_write_warning(anima_out *out, const char *warning)
{
    if (!warning)
        return;
    anima_out_array(out, "warnings");
    anima_out_text(out, NULL, warning);
    anima_out_end_array(out);
}
