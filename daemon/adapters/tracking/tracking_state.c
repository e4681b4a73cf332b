/* Merges a tracker's packets into one frame, and calibrates and mirrors it. */
#include "daemon/adapters/tracking/tracking_state.h"

#include "core/base/maths.h"

#include <string.h>

/* Seconds without a face before it is lost: in silence, and when the sender says so. Until then the
 * last pose is held, which hides a gap in the network or a hand that passes. */
#define SILENCE 1.0
#define DENIAL 0.25

/* A weight above this was caught in a blink or a word, and is nobody's resting face. */
#define MAX_RESTING_WEIGHT 0.6F

static bool gives_anything(const anima_mocap_frame *mocap)
{
    bool any = mocap->body.given || mocap->custom_count > 0;
    for (int signal = 0; !any && signal < ANIMA_SIGNAL_COUNT; signal++)
        any = mocap->face.given[signal];
    return any;
}

static bool says_anything(const anima_sample *sample)
{
    return sample->timed || sample->commits || sample->holds ||
           sample->face_status != ANIMA_FACE_UNREPORTED || gives_anything(&sample->mocap);
}

/* Forgets the values, after a silence or when a sender stops. Whoever sends next may not send all
 * the same values, and the old ones would stick. */
static void forget(anima_tracking_state *state)
{
    state->commits = false;
    state->changed = true;
    anima_mocap_frame_clear(&state->shown);
    anima_mocap_frame_clear(&state->held);
}

static void take(anima_tracking_state *state, const anima_sample *sample)
{
    state->commits |= sample->commits;
    bool waits = sample->holds && state->commits;
    anima_mocap_frame_merge_body(&state->shown, &sample->mocap);
    anima_mocap_frame_merge_face(waits ? &state->held : &state->shown, &sample->mocap);
    if (sample->commits) {
        anima_mocap_frame_merge_face(&state->shown, &state->held);
        anima_mocap_frame_clear(&state->held);
    }
    state->changed = true;
}

bool anima_tracking_state_update(anima_tracking_state *state, const anima_sample *sample,
                                 double now)
{
    if (!says_anything(sample))
        return true;
    anima_packet_sender *sender = anima_packet_sender_touch(state->senders, sample->sender, now);
    if (anima_packet_is_late(&sender->order, sample, now))
        return false;
    state->seen = anima_tracking_state_has_face(state, now);
    bool was_silent = now - state->heard_at > SILENCE;
    if (anima_packet_senders_note_stopped(state->senders, now - SILENCE) || was_silent)
        forget(state);
    for (int i = 0; was_silent && i < ANIMA_MAX_SENDERS; i++)
        state->senders[i].denies = false;
    if (sample->face_status != ANIMA_FACE_UNREPORTED)
        sender->denies = sample->face_status == ANIMA_FACE_LOST;
    state->denied = sender->denies;
    /* A sender's time, status and commits go on after its tracker has stopped, and keep no face. */
    bool gives = gives_anything(&sample->mocap);
    if (gives || sample->face_status == ANIMA_FACE_LOST)
        state->heard_at = now;
    if (state->denied)
        return true;
    take(state, sample);
    if (gives) {
        state->seen = sender->gives = true;
        state->fresh_at = sender->gave_at = now;
    }
    return true;
}

bool anima_tracking_state_has_face(const anima_tracking_state *state, double now)
{
    return state->seen && now - state->fresh_at <= (state->denied ? DENIAL : SILENCE);
}

/* Returns the face, with the head and eye angles that the bones imply, for models that have no
 * bones. */
static anima_signals face_of(const anima_mocap_frame *mocap)
{
    anima_signals face = mocap->face;
    const anima_body *body = &mocap->body;
    float head[4] = {0, 0, 0, 1}, angles[3];
    if (anima_body_has(body, ANIMA_HEAD) || anima_body_has(body, ANIMA_NECK)) {
        for (int bone = ANIMA_HIPS + 1; bone <= ANIMA_HEAD; bone++)
            if (anima_body_has(body, bone))
                anima_quat_multiply(head, body->turns[bone], head);
        anima_turn_to_angles(head, angles);
        anima_set_head_angles(&face, angles[0], angles[1], angles[2]);
    }
    const int eyes[] = {ANIMA_LEFT_EYE, ANIMA_RIGHT_EYE};
    for (size_t i = 0; i < ANIMA_COUNT(eyes); i++) {
        if (!anima_body_has(body, eyes[i]))
            continue;
        anima_turn_to_angles(body->turns[eyes[i]], angles);
        anima_set_eye_angles(&face, eyes[i] == ANIMA_LEFT_EYE, angles[0], angles[1]);
    }
    return face;
}

anima_signals anima_tracking_state_neutral(const anima_tracking_state *state)
{
    return face_of(&state->shown);
}

/* An eye that rests off centre looks the other way as soon as it comes back toward the centre.
 * `shapes` are the eye's down, in, out and up, so that opposites mirror each other. */
static void calibrate_gaze(float shapes[4], const float sent[4], const float rest[4])
{
    for (int i = 0; i < 4; i++)
        if (rest[i] <= MAX_RESTING_WEIGHT && sent[i] < rest[i])
            shapes[3 - i] = fminf(shapes[3 - i] + rest[i] - sent[i], 1);
}

static void calibrate(anima_mocap_frame *mocap, const anima_signals *neutral)
{
    const anima_signals sent = mocap->face;
    float *values = mocap->face.values;
    for (int signal = 0; signal <= ANIMA_SIGNAL_FacePositionZ; signal++) {
        float rest = neutral->values[signal];
        if (rest == 0 || !mocap->face.given[signal])
            continue;
        if (signal >= ANIMA_SIGNAL_FacePositionX)
            values[signal] -= rest;
        else if (signal >= ANIMA_SIGNAL_FaceAngleX)
            values[signal] = remainderf(values[signal] - rest, 360);
        else if (rest <= MAX_RESTING_WEIGHT)
            values[signal] = anima_clamp((values[signal] - rest) / (1 - rest), 0, 1);
    }
    const anima_signal eyes[] = {ANIMA_SIGNAL_eyeLookDownLeft, ANIMA_SIGNAL_eyeLookDownRight};
    for (size_t i = 0; i < ANIMA_COUNT(eyes); i++)
        if (!memchr(&sent.given[eyes[i]], false, 4))
            calibrate_gaze(&values[eyes[i]], &sent.values[eyes[i]], &neutral->values[eyes[i]]);
    if (neutral->given[ANIMA_SIGNAL_FaceAngleX] && anima_body_has(&mocap->body, ANIMA_HEAD)) {
        float back[4], *head = mocap->body.turns[ANIMA_HEAD];
        anima_turn_from_angles(&neutral->values[ANIMA_SIGNAL_FaceAngleX], back);
        anima_quat_invert(back, back);
        anima_quat_multiply(head, back, head);
    }
}

static void mirror_face(anima_signals *face)
{
    const anima_signals before = *face;
    for (int weight = 0; weight < ANIMA_WEIGHT_COUNT; weight++) {
        anima_signal opposite = anima_weight_opposite((anima_signal)weight);
        face->values[weight] = before.values[opposite];
        face->given[weight] = before.given[opposite];
    }
    face->values[ANIMA_SIGNAL_FaceAngleX] *= -1;
    face->values[ANIMA_SIGNAL_FaceAngleZ] *= -1;
    face->values[ANIMA_SIGNAL_FacePositionX] *= -1;
}

void anima_tracking_state_frame(const anima_tracking_state *state, const anima_signals *neutral,
                                bool mirror, anima_mocap_frame *mocap)
{
    const anima_mocap_frame *shown = &state->shown;
    mocap->face = face_of(shown);
    mocap->body = shown->body;
    mocap->custom_count = shown->custom_count;
    for (uint32_t i = 0; i < shown->custom_count; i++)
        mocap->customs[i] = shown->customs[i];
    calibrate(mocap, neutral);
    if (mirror) {
        mirror_face(&mocap->face);
        anima_body_mirror(&mocap->body);
    }
    anima_signals_derive(&mocap->face);
}
