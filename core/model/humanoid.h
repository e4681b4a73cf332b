/* The bones of the VRM humanoid, as VRM 1.0 spells them. */
#ifndef ANIMA_MODEL_HUMANOID_H
#define ANIMA_MODEL_HUMANOID_H

enum { ANIMA_NO_BONE = -1, ANIMA_HIPS = 0, ANIMA_BONE_COUNT = 55 };

/* A bone's number, whatever the case of its name, or ANIMA_NO_BONE. NULL is allowed. */
int anima_bone_find(const char *name);

const char *anima_bone_name(int bone);

/* The parent in a humanoid that has every bone. The hips give ANIMA_NO_BONE. */
int anima_bone_parent(int bone);

#endif
