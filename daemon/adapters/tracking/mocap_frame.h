/* A mocap frame is the face and body pose that every tracker's packets are decoded into. A weight
 * is the strength of one blend shape or preset, from 0 to 1. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_MOCAP_FRAME_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_MOCAP_FRAME_H

#include "daemon/adapters/tracking/body.h"
#include "daemon/adapters/tracking/signals.h"

enum { ANIMA_MAX_CUSTOM_WEIGHTS = 256, ANIMA_CUSTOM_NAME_BYTES = 92 };

typedef struct {
    char name[ANIMA_CUSTOM_NAME_BYTES];
    float value;
} anima_custom_weight;

/* A zeroed frame has no values. Decoders set the face's weights and head; the other signals are
 * derived later. */
typedef struct {
    anima_signals face;
    anima_body body;
    uint32_t custom_count;
    anima_custom_weight customs[ANIMA_MAX_CUSTOM_WEIGHTS];
} anima_mocap_frame;

/* Empties a frame, far more quickly than zeroing all of it. */
void anima_mocap_frame_clear(anima_mocap_frame *mocap);

/* Clamps the weight to [0, 1]. A custom name that is too long, or one too many, is left out. */
void anima_mocap_frame_set_weight(anima_mocap_frame *mocap, const char *name, float value);

/* Sets the head's angles: degrees to the left, upward, and leaning to the left. Any finite angle
 * will do. */
void anima_set_head_angles(anima_signals *face, float left, float up, float lean);

/* Sets the head's position: to the left, upward and away from the camera. The unit is VTube
 * Studio's, about a centimetre. */
void anima_set_head_position(anima_signals *face, float x, float y, float z);

/* The turn of an eye that takes an eyeLook shape, or the gaze, to 1. */
#define ANIMA_FULL_EYE_DEGREES 30.0F

/* Sets an eye's four eyeLook shapes from its angles in degrees, unless any is above 0 already. */
void anima_set_eye_angles(anima_signals *face, bool left_eye, float left, float up);

/* These copy the values that `from` has over those of `to`: the face and custom weights, or the
 * body. */
void anima_mocap_frame_merge_face(anima_mocap_frame *to, const anima_mocap_frame *from);
void anima_mocap_frame_merge_body(anima_mocap_frame *to, const anima_mocap_frame *from);

/* Negates the head's yaw, pitch or roll, in the signals and in the bones of the neck and head. */
void anima_mocap_frame_reverse_head(anima_mocap_frame *mocap, const bool reversed[3]);

typedef enum { ANIMA_FACE_UNREPORTED, ANIMA_FACE_FOUND, ANIMA_FACE_LOST } anima_face_status;

/* What one packet said. Every number in it is finite. */
typedef struct {
    uint64_t sender; /* tells apart the senders that share a port; a decoder leaves it 0 */
    anima_face_status face_status;
    bool timed;
    double time;  /* seconds, on the sender's clock */
    double stamp; /* when it was packed, in seconds on another clock of the sender's; or 0 */
    bool holds;   /* its weights wait for a packet that commits them */
    bool commits; /* this packet commits the weights that were waiting */
    bool flawed;  /* a part of it was dropped, and the rest is good */
    int button;   /* the phone's screen button that is pressed, from 1; else 0 */
    anima_mocap_frame mocap;
} anima_sample;

void anima_sample_clear(anima_sample *sample);

#endif
