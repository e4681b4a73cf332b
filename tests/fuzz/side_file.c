/* Any bytes as the side file of a small humanoid, which must load whatever they are. What follows a
 * NUL byte, if anything does, stands in for the model. */
#include "core/import/import.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define JOINT(name, children)                                                                      \
    "{\"name\":\"" name "\",\"translation\":[0,1,0],\"children\":[" children "]},"

/* clang-format off */
static const char figure[] =
    "{\"asset\":{\"version\":\"2.0\"},\"nodes\":["
    JOINT("Hips", "1,9,12") JOINT("Spine", "2,3,6") JOINT("Head", "15")
    JOINT("LeftArm", "4") JOINT("LeftForeArm", "5") JOINT("LeftHand", "")
    JOINT("RightArm", "7") JOINT("RightForeArm", "8") JOINT("RightHand", "")
    JOINT("LeftUpLeg", "10") JOINT("LeftLeg", "11") JOINT("LeftFoot", "")
    JOINT("RightUpLeg", "13") JOINT("RightLeg", "14") JOINT("RightFoot", "")
    "{\"name\":\"Hat\"}]}";
/* clang-format on */

/* The rig has the report's bones, each on a joint of its own, or else it has none. */
static void check_bones(const anima_model *model)
{
    const anima_bone_report *report = model->bone_report;
    bool is_humanoid = report->verdict == ANIMA_IS_HUMANOID;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int32_t joint = report->map.joints[bone];
        if (joint >= 0 &&
            anima_bone_find(model->rig.joints[joint].bone) != (is_humanoid ? bone : ANIMA_NO_BONE))
            abort();
    }
    if (is_humanoid && model->format == ANIMA_GLTF &&
        anima_bone_map_first_missing(&report->map) != ANIMA_NO_BONE)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, 0, size);
    anima_memory_file files[] = {{"a.anima.json", data, end ? (size_t)(end - data) : size},
                                 {"a.gltf", (const uint8_t *)figure, strlen(figure)}};
    if (end)
        files[1] = (anima_memory_file){"a.gltf", end + 1, size - files[0].size - 1};
    anima_model *model;
    anima_error err;
    if (anima_import_model(&(anima_files){.memory = files, .memory_count = 2}, "a.gltf", "a",
                           &model, &err) == ANIMA_OK)
        check_bones(model);
    else if (!end)
        abort();
    anima_model_release(model);
    return 0;
}
