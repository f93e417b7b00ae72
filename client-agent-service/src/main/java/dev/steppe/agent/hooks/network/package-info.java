/** Gives a group one network namespace, whatever its drivers, and connects it with CNI plug-ins. */
@NullMarked
package dev.steppe.agent.hooks.network;

import org.jspecify.annotations.NullMarked;
