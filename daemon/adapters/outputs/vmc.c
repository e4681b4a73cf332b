/* Writes the OSC messages of the VMC protocol, and packs them into datagrams. */
#include "daemon/adapters/outputs/vmc.h"

#include "core/base/maths.h"
#include "daemon/adapters/tracking/mapping_rules.h"

#include <arpa/inet.h>
#include <lo/lo.h>
#include <string.h>

/* An OSC bundle starts with this mark, and the time tag that means "at once". */
static const char bundle_header[16] = {'#', 'b', 'u', 'n', 'd', 'l', 'e', [15] = 1};

/* Metres from a usual neck to its head, for receivers that apply positions. */
#define NECK_LENGTH 0.08F

typedef struct {
    const anima_vmc_sender *sender;
    size_t size;
    _Alignas(8) char bytes[ANIMA_VMC_DATAGRAM_BYTES];
} datagram;

static void flush(datagram *out)
{
    if (out->size > 0)
        out->sender->send(out->sender->context, out->bytes, out->size);
    out->size = 0;
}

/* Frees the message. A message that fits in no datagram is left out. */
static void put(datagram *out, const char *address, lo_message message)
{
    size_t size = lo_message_length(message, address);
    uint32_t prefix = htonl((uint32_t)size);
    if (sizeof bundle_header + sizeof prefix + size <= sizeof out->bytes) {
        if (!out->sender->bundles || out->size + sizeof prefix + size > sizeof out->bytes)
            flush(out);
        if (out->sender->bundles && out->size == 0) {
            memcpy(out->bytes, bundle_header, sizeof bundle_header);
            out->size = sizeof bundle_header;
        }
        if (out->sender->bundles) {
            memcpy(out->bytes + out->size, &prefix, sizeof prefix);
            out->size += sizeof prefix;
        }
        lo_message_serialise(message, address, out->bytes + out->size, NULL);
        out->size += size;
    }
    lo_message_free(message);
}

/* `name` may be NULL. */
static void put_floats(datagram *out, const char *address, const char *name, const float *values,
                       size_t count)
{
    lo_message message = lo_message_new();
    bool failed = !message || (name && lo_message_add_string(message, name) != 0);
    for (size_t i = 0; !failed && i < count; i++)
        failed = lo_message_add_float(message, values[i]) != 0;
    if (!failed)
        put(out, address, message);
    else if (message)
        lo_message_free(message);
}

static void put_loaded(datagram *out)
{
    lo_message message = lo_message_new();
    if (message && lo_message_add_int32(message, 1) == 0)
        put(out, "/VMC/Ext/OK", message);
    else if (message)
        lo_message_free(message);
}

static void put_place(datagram *out, const char *address, const char *name, anima_transform place)
{
    anima_turn_reflect(place.r);
    const float *t = place.t, *r = place.r;
    put_floats(out, address, name, (const float[]){0 - t[0], t[1], t[2], r[0], r[1], r[2], r[3]},
               7);
}

static void put_bone(datagram *out, int bone, anima_transform place)
{
    char name[ANIMA_UNITY_BONE_BYTES];
    anima_unity_bone_name(bone, name);
    put_place(out, "/VMC/Ext/Bone/Pos", name, place);
}

static void put_named(datagram *out, const char *name, float value)
{
    put_floats(out, "/VMC/Ext/Blend/Val", name, &value, 1);
}

static void put_preset(datagram *out, anima_signal preset, float value)
{
    put_named(out,
              out->sender->vrm1_names ? anima_signal_name(preset) : anima_signal_vrm0_name(preset),
              anima_clamp(value, 0, 1));
}

static void put_live2d(datagram *out, const anima_model *model, const float *values)
{
    anima_signals signals;
    anima_signals_from_live2d(model, values, &signals);
    if (out->sender->bones) {
        anima_transform head = {.t = {0, NECK_LENGTH, 0}};
        anima_turn_from_angles(&signals.values[ANIMA_SIGNAL_FaceAngleX], head.r);
        put_bone(out, ANIMA_HEAD, head);
    }
    static const struct {
        anima_signal preset, signal;
        float rest, full;
    } presets[] = {
        {ANIMA_SIGNAL_blinkLeft, ANIMA_SIGNAL_EyeOpenLeft, 0.5F, 0},
        {ANIMA_SIGNAL_blinkRight, ANIMA_SIGNAL_EyeOpenRight, 0.5F, 0},
        {ANIMA_SIGNAL_happy, ANIMA_SIGNAL_MouthSmile, 0.5F, 1},
        {ANIMA_SIGNAL_sad, ANIMA_SIGNAL_MouthSmile, 0.5F, 0},
        {ANIMA_SIGNAL_lookLeft, ANIMA_SIGNAL_GazeX, 0, 1},
        {ANIMA_SIGNAL_lookRight, ANIMA_SIGNAL_GazeX, 0, -1},
        {ANIMA_SIGNAL_lookUp, ANIMA_SIGNAL_GazeY, 0, 1},
        {ANIMA_SIGNAL_lookDown, ANIMA_SIGNAL_GazeY, 0, -1},
    };
    for (size_t i = 0; i < ANIMA_COUNT(presets); i++) {
        float rest = presets[i].rest, value = signals.values[presets[i].signal];
        put_preset(out, presets[i].preset,
                   signals.given[presets[i].signal] ? (value - rest) / (presets[i].full - rest)
                                                    : 0);
    }
    for (int vowel = ANIMA_SIGNAL_aa; vowel <= ANIMA_SIGNAL_oh; vowel++)
        if (signals.given[vowel])
            put_preset(out, (anima_signal)vowel, signals.values[vowel]);
}

/* A VRM model's expressions stand for the shapes that they move. Other shapes go by their own
 * names: all of a glTF model's, and those of a VRM or Live2D model that are ARKit's. Of
 * shapes that share a name, only the first is sent. */
static void put_parameters(datagram *out, const anima_model *model, const float *values)
{
    uint32_t expressions = model->face ? model->face->expression_count : 0;
    bool sent[ANIMA_WEIGHT_COUNT] = {0};
    for (uint32_t slot = 0; slot < model->param_count; slot++) {
        const char *alias = slot < expressions ? NULL : model->params[slot].alias;
        if (alias && anima_model_param(model, alias) != slot)
            continue;
        const char *id = alias ? alias : model->params[slot].id;
        anima_signal weight = anima_param_weight(&model->params[slot]);
        bool is_shape = weight != ANIMA_NO_SIGNAL && weight < ANIMA_SHAPE_COUNT;
        if (slot < expressions && !is_shape && weight != ANIMA_NO_SIGNAL &&
            strcmp(id, anima_signal_name(weight)) == 0)
            put_preset(out, weight, values[slot]);
        else if (slot < expressions || model->format == ANIMA_GLTF || (is_shape && !sent[weight]))
            put_named(out, id, values[slot]);
        if (is_shape)
            sent[weight] = true;
    }
}

void anima_vmc_send_frame(const anima_vmc_sender *sender, const anima_snapshot *snapshot,
                          double time)
{
    const anima_model *model = snapshot->shared->model;
    anima_row_layout layout = anima_layout_of(&snapshot->shared->description);
    const anima_transform *joints =
        (const anima_transform *)(snapshot->row +
                                  (sender->normalised ? layout.joints : layout.width));
    datagram out = {.sender = sender};
    put_loaded(&out);
    put_floats(&out, "/VMC/Ext/T", NULL, &(float){(float)time}, 1);
    if (sender->bones && anima_t_pose_has(model->rig.t_pose, ANIMA_HIPS))
        put_place(&out, "/VMC/Ext/Root/Pos", "root", ANIMA_IDENTITY);
    for (int bone = 0; sender->bones && bone < ANIMA_BONE_COUNT; bone++)
        if (anima_t_pose_has(model->rig.t_pose, bone))
            put_bone(&out, bone,
                     sender->normalised ? anima_read_bone(&model->rig, joints, bone)
                                        : anima_read_raw_bone(&model->rig, joints, bone));
    if (model->format == ANIMA_LIVE2D)
        put_live2d(&out, model, snapshot->row);
    put_parameters(&out, model, snapshot->row);
    put_floats(&out, "/VMC/Ext/Blend/Apply", NULL, NULL, 0);
    flush(&out);
}
