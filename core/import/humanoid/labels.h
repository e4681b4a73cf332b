/* What a joint's name says about its place in a body. */
#ifndef ANIMA_IMPORT_HUMANOID_LABELS_H
#define ANIMA_IMPORT_HUMANOID_LABELS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { ANIMA_NO_SIDE, ANIMA_LEFT_SIDE, ANIMA_RIGHT_SIDE } anima_body_side;

/* The torso's parts are in order from the hips up, and the fingers from the thumb across. */
typedef enum {
    ANIMA_BODY_NONE,
    ANIMA_BODY_HIPS, /* with a side, it is the thigh or the joint above the thigh */
    ANIMA_BODY_SPINE,
    ANIMA_BODY_CHEST,
    ANIMA_BODY_NECK,
    ANIMA_BODY_HEAD,
    ANIMA_BODY_JAW,
    ANIMA_BODY_EYE,
    ANIMA_BODY_SHOULDER, /* the collarbone or the upper arm */
    ANIMA_BODY_ARM,      /* any joint of an arm */
    ANIMA_BODY_UPPER_ARM,
    ANIMA_BODY_LOWER_ARM,
    ANIMA_BODY_HAND,
    ANIMA_BODY_LEG, /* any joint of a leg */
    ANIMA_BODY_UPPER_LEG,
    ANIMA_BODY_LOWER_LEG,
    ANIMA_BODY_ANKLE,
    ANIMA_BODY_FOOT, /* below an ankle, it is the toes */
    ANIMA_BODY_TOES,
    ANIMA_BODY_THUMB,
    ANIMA_BODY_INDEX,
    ANIMA_BODY_MIDDLE,
    ANIMA_BODY_RING,
    ANIMA_BODY_LITTLE,
    ANIMA_BODY_FINGER, /* any finger */
} anima_body_part;

/* Rigify has a copy of the skeleton in each layer: DEF bones move the skin, and follow ORG bones.
 */
typedef enum { ANIMA_NO_LAYER, ANIMA_DEF_LAYER, ANIMA_ORG_LAYER } anima_rigify_layer;

typedef struct {
    anima_body_part part;
    anima_body_side side;
    anima_rigify_layer layer;
    int number;           /* the first after the part's word, or -1 */
    int copy;             /* the 1 of Blender's ".001", or 0 */
    unsigned other_words; /* how many of its words mean nothing to us */
    bool is_helper;       /* a twist bone, an IK target, the end of a chain or the like */
} anima_bone_label;

anima_bone_label anima_bone_label_of(const char *name);

#endif
