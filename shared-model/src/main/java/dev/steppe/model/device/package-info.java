/** Devices, such as GPUs: what a node offers, what a task asks for, and how the two are matched. */
@NullMarked
package dev.steppe.model.device;

import org.jspecify.annotations.NullMarked;
