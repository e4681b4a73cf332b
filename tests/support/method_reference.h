/* Turns the method table into a page of the manual. */
#ifndef ANIMA_TESTS_SUPPORT_METHOD_REFERENCE_H
#define ANIMA_TESTS_SUPPORT_METHOD_REFERENCE_H

#include "protocol/json_out.h"

/* Writes what docs/methods.md should hold. */
void write_method_reference(anima_out *out);

#endif
