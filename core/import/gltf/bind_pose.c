/* Reads the pose in which a humanoid's skin was bound. A file loads without it, so matrices that
 * are missing or damaged are passed over. */
#include "core/import/gltf/accessors.h"
#include "core/model/t_pose.h"

enum { MATRIX_WIDTH = 16 };

/* The joint that an item of a skin's `joints` names, or -1. */
static int32_t joint_of(const anima_gltf *gltf, const cJSON *item)
{
    double node = cJSON_IsNumber(item) ? item->valuedouble : -1;
    uint32_t joint =
        node >= 0 && node < gltf->node_count ? gltf->nodes[(uint32_t)node].joint : ANIMA_GLTF_NONE;
    return joint == ANIMA_GLTF_NONE ? -1 : (int32_t)joint;
}

static int bone_of(const anima_gltf *gltf, const cJSON *item)
{
    int32_t joint = joint_of(gltf, item);
    return joint < 0 ? ANIMA_NO_BONE : anima_bone_map_find(&gltf->model->bone_report->map, joint);
}

/* Each skin may have a space of its own, so only the one with the most bones is read. */
static const cJSON *choose_skin(const anima_gltf *gltf)
{
    const cJSON *best = NULL;
    uint32_t most = 0;
    ANIMA_GLTF_EACH (skin, anima_gltf_array(gltf->document, "skins")) {
        uint32_t count = 0;
        ANIMA_GLTF_EACH (item, anima_gltf_array(skin, "joints"))
            count += bone_of(gltf, item) != ANIMA_NO_BONE;
        if (count > most) {
            best = skin;
            most = count;
        }
    }
    return best;
}

/* Gives no matrices if they cannot be read. They do not count as animation data. */
static anima_status read_matrices(anima_gltf *gltf, const cJSON *skin, const float **numbers,
                                  uint64_t *count)
{
    uint32_t index;
    anima_error ignored;
    *count = 0;
    if (anima_gltf_index(anima_json_field(skin, "inverseBindMatrices"), "accessor",
                         gltf->accessor_count, &index, &ignored) != ANIMA_OK)
        return ANIMA_OK;
    anima_gltf_accessor *accessor = &gltf->accessors[index];
    if (accessor->width != MATRIX_WIDTH || accessor->base.count > ANIMA_GLTF_MAX_NODES)
        return ANIMA_OK;
    uint64_t spent = gltf->spent;
    anima_status status = anima_gltf_read_accessor(gltf, index, false, numbers);
    gltf->spent = spent;
    if (status == ANIMA_OK)
        *count = accessor->base.count;
    else
        accessor->decoded[0] = NULL;
    return status == ANIMA_NO_MEMORY ? status : ANIMA_OK;
}

static anima_affine matrix_at(const float *numbers, uint64_t at)
{
    anima_affine matrix;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            matrix.m[row][column] = numbers[at * MATRIX_WIDTH + (uint64_t)(4 * column + row)];
    return matrix;
}

/* Returns the joint of the first bone that has a matrix, or -1. */
static int32_t read_bones(const anima_gltf *gltf, const cJSON *skin, const float *numbers,
                          uint64_t count, anima_bind_pose *pose)
{
    int32_t first = -1;
    uint64_t at = 0;
    ANIMA_GLTF_COUNT_EACH (item, anima_gltf_array(skin, "joints"), at) {
        int bone = at < count ? bone_of(gltf, item) : ANIMA_NO_BONE;
        if (bone == ANIMA_NO_BONE)
            continue;
        anima_affine inverse = matrix_at(numbers, at);
        if (!anima_affine_invert(&inverse, &pose->matrices[bone]))
            continue;
        pose->bones |= UINT64_C(1) << bone;
        if (__builtin_ctzll(pose->bones) == bone)
            first = joint_of(gltf, item);
    }
    return first;
}

/* Raises pose->top to the highest of the skin's joints that holds it. */
static void find_top(const anima_gltf *gltf, const cJSON *skin, const float *numbers,
                     uint64_t count, anima_bind_pose *pose)
{
    uint64_t at = 0;
    ANIMA_GLTF_COUNT_EACH (item, anima_gltf_array(skin, "joints"), at) {
        int32_t joint = at < count ? joint_of(gltf, item) : -1;
        if (joint >= 0 && anima_rig_holds(&gltf->model->rig, joint, pose->top)) {
            pose->top = joint;
            pose->to_top = matrix_at(numbers, at);
        }
    }
}

static int32_t find_mesh(const anima_gltf *gltf, const cJSON *skin)
{
    double index = 0;
    for (const cJSON *other = anima_gltf_array(gltf->document, "skins")->child; other != skin;
         other = other->next)
        index++;
    const anima_rig *rig = &gltf->model->rig;
    for (uint32_t joint = 0; joint < rig->joint_count; joint++) {
        const cJSON *used = anima_json_field(gltf->nodes[rig->joints[joint].node].json, "skin");
        if (cJSON_IsNumber(used) && used->valuedouble == index)
            return (int32_t)joint;
    }
    return -1;
}

anima_status anima_gltf_read_bind_pose(anima_gltf *gltf)
{
    const cJSON *skin = gltf->model->format == ANIMA_GLTF ? choose_skin(gltf) : NULL;
    const float *numbers = NULL;
    uint64_t count;
    ANIMA_TRY(read_matrices(gltf, skin, &numbers, &count));
    if (!skin || count == 0)
        return ANIMA_OK;
    anima_bind_pose *pose = ANIMA_NEW(&gltf->model->arena, anima_bind_pose, 1);
    if (!pose)
        return anima_no_memory(gltf->err);
    pose->top = read_bones(gltf, skin, numbers, count, pose);
    if (pose->top < 0)
        return ANIMA_OK;
    find_top(gltf, skin, numbers, count, pose);
    pose->mesh = find_mesh(gltf, skin);
    gltf->model->rig.bind_pose = pose;
    return ANIMA_OK;
}
