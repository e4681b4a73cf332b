/* A calibration holds decoded values, so one stored before a decoder was corrected must be
 * corrected in the same way, or else the resting face would be off by twice as much. */
#include "daemon/adapters/inputs/decoders.h"

static void swap(float *a, float *b)
{
    float first = *a;
    *a = *b;
    *b = first;
}

void anima_upgrade_openseeface(anima_signals *neutral)
{
    float *values = neutral->values;
    values[ANIMA_SIGNAL_FaceAngleY] *= -1;
    values[ANIMA_SIGNAL_FaceAngleZ] *= -1;
    swap(&values[ANIMA_SIGNAL_eyeLookUpLeft], &values[ANIMA_SIGNAL_eyeLookDownLeft]);
    swap(&values[ANIMA_SIGNAL_eyeLookUpRight], &values[ANIMA_SIGNAL_eyeLookDownRight]);
}

void anima_upgrade_ifacialmocap(anima_signals *neutral)
{
    neutral->values[ANIMA_SIGNAL_FacePositionX] *= -1;
    neutral->values[ANIMA_SIGNAL_FacePositionZ] *= -1;
}

void anima_upgrade_vts_phone(anima_signals *neutral)
{
    neutral->values[ANIMA_SIGNAL_FaceAngleZ] *= -1;
    neutral->values[ANIMA_SIGNAL_FacePositionX] *= -1;
}
