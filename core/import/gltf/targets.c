/* Parses the targets of glTF animation channels, and names the user channels among them. */
#include "core/import/gltf/targets.h"

#include "core/import/gltf/shapes.h"

#include <stdlib.h>
#include <string.h>

/* A pointer of the form /nodes/<node>/<property>. */
typedef struct {
    const char *whole, *property;
    unsigned long node;
} node_pointer;

/* What follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *pointer_of(const cJSON *channel)
{
    const cJSON *target = anima_gltf_object(channel, "target");
    return anima_json_text(anima_gltf_extension(target, "KHR_animation_pointer"), "pointer", "");
}

static bool parse_pointer(const char *text, node_pointer *pointer)
{
    const char *digits = anima_gltf_as_name(text) ? after(text, "/nodes/") : NULL;
    size_t length = digits ? strspn(digits, "0123456789") : 0;
    if (length == 0 || digits[length] != '/')
        return false;
    *pointer = (node_pointer){text, digits + length + 1, strtoul(digits, NULL, 10)};
    return true;
}

/* The path below `extras` in a node's property, or NULL for no property or any other. */
static const char *extras_path(const char *property)
{
    return property ? anima_gltf_as_name(after(property, "extras/")) : NULL;
}

/* The last name of a path, with any array indices after it: "tint/0" for "skin/tint/0". */
static const char *short_name(const char *path)
{
    const char *name = path;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        char stop = slash[1 + strspn(slash + 1, "0123456789")];
        if (stop != '/' && stop != '\0')
            name = slash + 1;
    }
    return name;
}

/* In a pointer, ~1 stands for a slash and ~0 for a tilde. */
static void unescape(char *text)
{
    for (const char *c = text; *c; c++) {
        if (c[0] == '~' && (c[1] == '0' || c[1] == '1'))
            *text++ = *++c == '0' ? '~' : '/';
        else
            *text++ = *c;
    }
    *text = '\0';
}

anima_status anima_gltf_survey_targets(anima_gltf *gltf, const cJSON *animations)
{
    ANIMA_GLTF_EACH (animation, animations) {
        ANIMA_GLTF_EACH (channel, anima_gltf_array(animation, "channels")) {
            node_pointer pointer;
            const char *path =
                parse_pointer(pointer_of(channel), &pointer) ? extras_path(pointer.property) : NULL;
            if (!path)
                continue;
            const char *owner = anima_names_find(&gltf->channel_names, short_name(path));
            bool shared = owner && strcmp(owner, pointer.whole) != 0;
            if (!anima_names_put(&gltf->channel_names, short_name(path),
                                 shared ? "" : pointer.whole))
                return anima_no_memory(gltf->err);
        }
    }
    return ANIMA_OK;
}

/* Whether the value that `path` names below `item` is true or false. */
static anima_status is_boolean(anima_gltf *gltf, const cJSON *item, const char *path, bool *boolean)
{
    while (item && *path) {
        char key[ANIMA_GLTF_MAX_NAME_BYTES + 1];
        size_t length = strcspn(path, "/");
        memcpy(key, path, length);
        key[length] = '\0';
        unescape(key);
        path += length + (path[length] == '/');
        uint32_t count = anima_gltf_count(item);
        ANIMA_TRY(anima_gltf_charge_bytes(gltf, (uint64_t)count * (length + 1)));
        unsigned long index = strtoul(key, NULL, 10);
        item = cJSON_IsArray(item) && index < count ? cJSON_GetArrayItem(item, (int)index)
                                                    : anima_json_field(item, key);
    }
    *boolean = cJSON_IsBool(item);
    return ANIMA_OK;
}

static anima_status name_channel(anima_gltf *gltf, const char *path, anima_gltf_target *target)
{
    anima_model *model = gltf->model;
    uint32_t joint = gltf->nodes[target->node].joint;
    const char *owner = anima_names_find(&gltf->channel_names, short_name(path));
    bool shared = owner && !*owner;
    char *name = anima_arena_text(&model->arena, shared ? path : short_name(path));
    if (!name)
        return anima_no_memory(gltf->err);
    unescape(name);
    if (shared && gltf->nodes[target->node].name_is_unique)
        name = anima_arena_format(&model->arena, "%s/%s", model->rig.joints[joint].name, name);
    else if (shared)
        name = anima_arena_format(&model->arena, "node/%u/%s", target->node, name);
    target->channel = name;
    return name ? anima_gltf_charge_bytes(gltf, strlen(name)) : anima_no_memory(gltf->err);
}

static void read_property(const char *property, anima_gltf_target *target)
{
    static const char *const paths[] = {[ANIMA_TRANSLATION] = "translation",
                                        [ANIMA_ROTATION] = "rotation",
                                        [ANIMA_SCALE] = "scale"};
    target->property = property;
    size_t path = anima_text_index(paths, ANIMA_COUNT(paths), property);
    if (path < ANIMA_COUNT(paths)) {
        target->kind = ANIMA_GLTF_TO_JOINT;
        target->path = (anima_track_path)path;
    } else if (strcmp(property, "weights") == 0) {
        target->kind = ANIMA_GLTF_TO_WEIGHTS;
    } else if (anima_gltf_is_numbered(property, "weights/")) {
        unsigned long weight = strtoul(property + strlen("weights/"), NULL, 10);
        target->kind = ANIMA_GLTF_TO_WEIGHTS;
        target->weight = weight < ANIMA_GLTF_NONE ? (uint32_t)weight : ANIMA_GLTF_NONE - 1;
    }
}

static anima_status parse_pointer_target(const anima_gltf *gltf, const char *text,
                                         anima_gltf_target *target, anima_error *err)
{
    node_pointer pointer;
    target->kind = ANIMA_GLTF_TO_RENDERER;
    if (!parse_pointer(text, &pointer))
        return ANIMA_OK;
    if (pointer.node >= gltf->node_count)
        return anima_fail(err, ANIMA_BAD_FILE, "the node of pointer %s is out of bounds", text);
    target->node = (uint32_t)pointer.node;
    read_property(pointer.property, target);
    return ANIMA_OK;
}

anima_status anima_gltf_parse_target(const anima_gltf *gltf, const cJSON *channel,
                                     anima_gltf_target *target, anima_error *err)
{
    *target = (anima_gltf_target){.kind = ANIMA_GLTF_TO_NOTHING, .weight = ANIMA_GLTF_NONE};
    if (*pointer_of(channel))
        return parse_pointer_target(gltf, pointer_of(channel), target, err);
    const cJSON *json = anima_gltf_object(channel, "target");
    ANIMA_TRY(anima_gltf_optional_index(json, "node", gltf->node_count, &target->node, err));
    if (target->node != ANIMA_GLTF_NONE)
        read_property(anima_json_text(json, "path", ""), target);
    return ANIMA_OK;
}

anima_status anima_gltf_read_target(anima_gltf *gltf, const cJSON *channel,
                                    anima_gltf_target *target)
{
    ANIMA_TRY(anima_gltf_parse_target(gltf, channel, target, gltf->err));
    if (target->kind == ANIMA_GLTF_TO_NOTHING && target->property)
        return anima_gltf_warn(gltf, "a channel was skipped: its path \"%s\" is unknown",
                               target->property);
    const char *path =
        target->kind == ANIMA_GLTF_TO_RENDERER ? extras_path(target->property) : NULL;
    if (!path)
        return ANIMA_OK;
    target->kind = ANIMA_GLTF_TO_EXTRAS;
    ANIMA_TRY(is_boolean(gltf, gltf->nodes[target->node].json, target->property, &target->boolean));
    return name_channel(gltf, path, target);
}

uint32_t anima_gltf_keyed_shapes(const anima_gltf *gltf, const anima_gltf_target *target,
                                 anima_gltf_shape **shapes)
{
    *shapes = NULL;
    uint32_t first = target->weight == ANIMA_GLTF_NONE ? 0 : target->weight;
    if (target->kind != ANIMA_GLTF_TO_WEIGHTS || first >= gltf->nodes[target->node].shape_count)
        return 0;
    *shapes = gltf->nodes[target->node].shapes + first;
    return target->weight == ANIMA_GLTF_NONE ? gltf->nodes[target->node].shape_count : 1;
}
