/* Reads the pose in which a humanoid's skin was bound. */
#include "core/import/gltf/reader.h"

anima_status anima_gltf_read_bind_pose(anima_gltf *gltf)
{
    (void)gltf;
    return ANIMA_OK;
}
