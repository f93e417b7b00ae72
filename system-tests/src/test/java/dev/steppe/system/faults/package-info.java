/** Breaks a real cluster under load, one part at a time, and checks what must hold all the same. */
@NullMarked
package dev.steppe.system.faults;

import org.jspecify.annotations.NullMarked;
