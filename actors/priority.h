/* How eagerly the kernel runs an executor. */
#pragma once

#include "runtime/base/base.h"

/* Puts a child of this process behind its others. */
void priority_lower(int pid, u32 niceness);
/* For that child. False if it stays lowered: only a privileged process can take its priority back. */
bool priority_restore(int usual);
/* That of this process's parent. */
int priority_usual(void);
