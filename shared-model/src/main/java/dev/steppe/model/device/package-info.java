/** Devices, such as GPUs: what a node offers, and what a task is given. */
@NullMarked
package dev.steppe.model.device;

import org.jspecify.annotations.NullMarked;
