/* The state and helpers that the steps of the glTF importer share. gltf.c runs the steps. */
#ifndef ANIMA_IMPORT_GLTF_READER_H
#define ANIMA_IMPORT_GLTF_READER_H

#include "core/import/gltf/fields.h"
#include "core/import/gltf/gltf.h"
#include "core/import/side_file.h"

typedef struct {
    const cJSON *json;
    uint32_t parent, joint, mesh; /* each may be ANIMA_GLTF_NONE */
    uint32_t next_user;           /* the scene's next node with the same mesh, or ANIMA_GLTF_NONE */
    bool name_is_unique, is_skin_joint, holds_mesh;
    struct anima_gltf_shape *shapes; /* for each morph target; none outside the scene */
    uint32_t shape_count;
} anima_gltf_node;

typedef struct {
    const cJSON *json, *weights;
    struct anima_gltf_morph *morphs;
    uint32_t target_count;
    uint32_t first_user; /* a node of the scene that shows it, or ANIMA_GLTF_NONE */
} anima_gltf_mesh;

/* The state of one import. */
typedef struct {
    const anima_files *files;
    const char *path;
    const char *file_name; /* for messages: always UTF-8 */
    anima_error *err;
    anima_model *model;
    anima_arena scratch; /* for what the model does not keep */
    uint64_t spent;      /* bytes counted toward ANIMA_GLTF_MAX_ANIMATION_BYTES */

    anima_file file;
    cJSON *document;
    uint64_t chunk_offset, chunk_size; /* of a GLB's binary chunk; the offset is 0 in a .gltf */
    const cJSON *vrm;                  /* its VRM or VRMA extension, or NULL */
    bool is_vrm0;
    anima_side_file side_file;

    struct anima_gltf_buffer *buffers;
    struct anima_gltf_view *views;
    struct anima_gltf_accessor *accessors;
    anima_gltf_node *nodes;
    anima_gltf_mesh *meshes;
    uint32_t buffer_count, view_count, accessor_count, node_count, mesh_count;

    anima_face *face;
    const cJSON *look_at;      /* the settings of its gaze, or NULL */
    const cJSON **expressions; /* the definition of each of the face's expressions, or NULL */
    anima_names param_names;   /* from each id to its anima_param */
    anima_names shape_names;   /* from each text to its anima_gltf_shape_name */
    anima_names channel_names; /* from a user channel's short name to its pointer; "" if shared */
    ANIMA_LIST(struct anima_gltf_bind) binds; /* in the order of the expressions */
} anima_gltf;

/* Counts bytes that are read or made, and fails past the limit, so that a small file cannot ask for
 * endless work. */
anima_status anima_gltf_charge_bytes(anima_gltf *gltf, uint64_t bytes);

/* Gives the model a warning that names the file. */
anima_status anima_gltf_warn(anima_gltf *gltf, const char *format, ...) ANIMA_PRINTF(2);

/* Fails if a model may not have so many parameters. */
anima_status anima_gltf_check_param_count(anima_gltf *gltf, size_t count);

/* Finds the parameter with this id, or adds one with a copy of the id and these bounds. */
anima_status anima_gltf_param(anima_gltf *gltf, const char *id, float min, float max,
                              uint32_t *slot);

/* The steps, in order. */
anima_status anima_gltf_open_container(anima_gltf *gltf);
anima_status anima_gltf_check_buffers(anima_gltf *gltf);
anima_status anima_gltf_find_images(anima_gltf *gltf);
anima_status anima_gltf_check_accessors(anima_gltf *gltf);
anima_status anima_gltf_read_nodes(anima_gltf *gltf);
anima_status anima_gltf_read_humanoid(anima_gltf *gltf);
anima_status anima_gltf_name_joints(anima_gltf *gltf);
anima_status anima_gltf_settle_bones(anima_gltf *gltf);
anima_status anima_gltf_read_bind_pose(anima_gltf *gltf);
anima_status anima_gltf_name_expressions(anima_gltf *gltf);
anima_status anima_gltf_read_meshes(anima_gltf *gltf);
anima_status anima_gltf_read_binds(anima_gltf *gltf);
anima_status anima_gltf_survey_weights(anima_gltf *gltf);
anima_status anima_gltf_add_shape_params(anima_gltf *gltf);
anima_status anima_gltf_read_face(anima_gltf *gltf);
anima_status anima_gltf_find_eyes_and_mouth(anima_gltf *gltf);
anima_status anima_gltf_read_clips(anima_gltf *gltf);
anima_status anima_gltf_convert_vrma(anima_gltf *gltf);

#endif
